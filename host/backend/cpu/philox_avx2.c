#include "backend/cpu/philox.h"

#ifdef HC_X86
#include <immintrin.h>

#define LANES_FUNCTION HC_TARGET_AVX2 HC_ALWAYS_INLINE

enum {
    LANES = 4,
    VECTORS = 8
};

typedef uint64_t lanes __attribute__((vector_size(8 * LANES)));

LANES_FUNCTION lanes multiply_low_half(lanes a, uint32_t b)
{
    return (lanes)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(b));
}

LANES_FUNCTION lanes swap_halves(lanes a)
{
    return (lanes)_mm256_shuffle_epi32((__m256i)a, _MM_SHUFFLE(2, 3, 0, 1));
}

LANES_FUNCTION lanes join_low_halves(lanes low, lanes high)
{
    return (lanes)_mm256_blend_epi32((__m256i)low, (__m256i)swap_halves(high), 0xaa);
}

LANES_FUNCTION lanes xor_three(lanes a, lanes b, lanes c)
{
    return a ^ b ^ c;
}

LANES_FUNCTION uint8_t eight_lanes_without(const lanes *words, uint32_t bits)
{
    __m256 lows = _mm256_shuffle_ps((__m256)words[0], (__m256)words[1], _MM_SHUFFLE(2, 0, 2, 0));
    __m256i ordered = _mm256_permute4x64_epi64((__m256i)lows, _MM_SHUFFLE(3, 1, 2, 0));
    __m256i without = _mm256_cmpeq_epi32(ordered & _mm256_set1_epi32((int)bits), _mm256_setzero_si256());
    return (uint8_t)_mm256_movemask_ps((__m256)without);
}

#include "backend/cpu/philox_lanes.h"

HC_TARGET_AVX2 void hc_hash_counters_avx2(const uint8_t *counters, size_t count, uint32_t key, uint64_t *hashes)
{
    hash_counters(counters, count, key, hashes);
}

HC_TARGET_AVX2 void hc_sift_counters_avx2(const uint8_t *counters, size_t count, uint32_t key, uint32_t zeros,
                                          uint64_t *passed)
{
    sift_counters(counters, count, key, zeros, passed);
}

HC_TARGET_AVX2 void hc_morris_draws_avx2(uint64_t first_event, size_t count, uint32_t copy, uint32_t seed,
                                         uint64_t *draws)
{
    morris_draws(first_event, count, copy, seed, draws);
}
#endif
