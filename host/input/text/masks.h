/* Where a byte stands among 64, as one bit each, for every instruction set. */
#ifndef HC_INPUT_TEXT_MASKS_H
#define HC_INPUT_TEXT_MASKS_H

#include "base/isa.h"
#include "base/view.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    HC_MASK_BYTES = 64
};

typedef uint64_t hc_match_function(const uint8_t *block, uint8_t byte);

static inline uint64_t hc_match_portable(const uint8_t *block, uint8_t byte)
{
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7fU;
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < HC_MASK_BYTES; at += 8) {
        uint64_t difference = hc_load_le64(block + at) ^ (0x0101010101010101U * byte);
        uint64_t top_bit_of_zeros = ~(((difference & low_bits) + low_bits) | difference | low_bits);
        mask |= (top_bit_of_zeros * 0x0002040810204081U) >> 56 << at;
    }
    return mask;
}

#ifdef HC_X86
HC_TARGET_AVX2 static inline __m256i hc_load_half(const uint8_t *block, size_t half)
{
    return _mm256_loadu_si256((const __m256i_u *)block + half);
}

HC_TARGET_AVX2 static inline uint64_t hc_compare_halves(const uint8_t *block, __m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(hc_load_half(block, 0), low)) |
           (uint64_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(hc_load_half(block, 1), high)) << 32;
}

HC_TARGET_AVX2 static inline uint64_t hc_match_avx2(const uint8_t *block, uint8_t byte)
{
    return hc_compare_halves(block, _mm256_set1_epi8((char)byte), _mm256_set1_epi8((char)byte));
}

HC_TARGET_AVX512 static inline uint64_t hc_match_avx512(const uint8_t *block, uint8_t byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)byte));
}
#endif

#endif
