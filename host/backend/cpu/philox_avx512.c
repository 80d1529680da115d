/* Each word of Philox sits in the low half of a 64-bit lane. The multiply ignores the high half, so nothing clears it.
 */
#include "backend/cpu/philox.h"

#ifdef HC_X86
#include <immintrin.h>

#include "kernels/hash.h"

enum {
    LANES = 8,
    VECTORS = HC_PHILOX_AVX512_STEP / LANES,
    XOR_OF_THREE = 0x96,
    HIGH_HALVES = 0xaaaa
};

HC_TARGET_AVX512 HC_ALWAYS_INLINE void hash_step(const uint8_t *counters, const __m512i *keys, __m512i *hashes)
{
    const __m512i multiplier = _mm512_set1_epi64(HC_PHILOX_MULTIPLIER);
    __m512i word0[VECTORS];
    __m512i word1[VECTORS];
#pragma GCC unroll 16
    for (size_t v = 0; v < VECTORS; v++) {
        word0[v] = _mm512_loadu_si512(counters + sizeof(__m512i) * v);
        word1[v] = _mm512_shuffle_epi32(word0[v], _MM_PERM_CDAB);
    }
#pragma GCC unroll 16
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++) {
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS; v++) {
            __m512i product = _mm512_mul_epu32(word0[v], multiplier);
            __m512i high = _mm512_shuffle_epi32(product, _MM_PERM_CDAB);
            word0[v] = _mm512_ternarylogic_epi32(high, word1[v], keys[round], XOR_OF_THREE);
            word1[v] = product;
        }
    }
#pragma GCC unroll 16
    for (size_t v = 0; v < VECTORS; v++)
        hashes[v] = _mm512_mask_shuffle_epi32(word0[v], HIGH_HALVES, word1[v], _MM_PERM_CDAB);
}

HC_TARGET_AVX512 size_t hc_hash_counters_avx512(const uint8_t *counters, size_t count, uint32_t key, hc_filter filter,
                                                uint64_t *hashes)
{
    __m512i keys[HC_PHILOX_ROUNDS];
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++, key += HC_PHILOX_KEY_STEP)
        keys[round] = _mm512_set1_epi32((int)key);
    const __m512i mask = _mm512_set1_epi64((long long)filter.mask);
    const __m512i limit = _mm512_set1_epi64((long long)filter.limit);
    size_t kept = 0;
    for (size_t at = 0; at < count; at += HC_PHILOX_AVX512_STEP) {
        __m512i hashed[VECTORS];
        hash_step(counters + 8 * at, keys, hashed);
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS; v++) {
            __mmask8 passed = _mm512_cmple_epu64_mask(_mm512_and_si512(hashed[v], mask), limit);
            _mm512_storeu_si512(hashes + kept, _mm512_maskz_compress_epi64(passed, hashed[v]));
            kept += (size_t)__builtin_popcount(passed);
        }
    }
    return kept;
}
#endif
