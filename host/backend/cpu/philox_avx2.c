/* Each word of Philox sits in the low half of a 64-bit lane. The multiply ignores the high half, so nothing clears it.
 */
#include "backend/cpu/philox.h"

#ifdef HC_X86
#include <immintrin.h>

#include "kernels/hash.h"

enum {
    LANES = 4,
    VECTORS = HC_PHILOX_AVX2_STEP / LANES,
    SWAP_HALVES = 0xb1,
    HIGH_HALVES = 0xaa
};

HC_TARGET_AVX2 HC_ALWAYS_INLINE void hash_step(const uint8_t *counters, const __m256i *keys, __m256i *hashes)
{
    const __m256i multiplier = _mm256_set1_epi64x(HC_PHILOX_MULTIPLIER);
    __m256i word0[VECTORS];
    __m256i word1[VECTORS];
#pragma GCC unroll 16
    for (size_t v = 0; v < VECTORS; v++) {
        word0[v] = _mm256_loadu_si256((const __m256i_u *)(counters + sizeof(__m256i) * v));
        word1[v] = _mm256_shuffle_epi32(word0[v], SWAP_HALVES);
    }
#pragma GCC unroll 16
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++) {
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS; v++) {
            __m256i product = _mm256_mul_epu32(word0[v], multiplier);
            word0[v] = _mm256_shuffle_epi32(product, SWAP_HALVES) ^ (word1[v] ^ keys[round]);
            word1[v] = product;
        }
    }
#pragma GCC unroll 16
    for (size_t v = 0; v < VECTORS; v++)
        hashes[v] = _mm256_blend_epi32(word0[v], _mm256_shuffle_epi32(word1[v], SWAP_HALVES), HIGH_HALVES);
}

HC_TARGET_AVX2 size_t hc_hash_counters_avx2(const uint8_t *counters, size_t count, uint32_t key, hc_filter filter,
                                            uint64_t *hashes)
{
    __m256i keys[HC_PHILOX_ROUNDS];
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++, key += HC_PHILOX_KEY_STEP)
        keys[round] = _mm256_set1_epi32((int)key);
    const __m256i sign = _mm256_set1_epi64x(INT64_MIN);
    const __m256i mask = _mm256_set1_epi64x((long long)filter.mask);
    const __m256i limit = _mm256_set1_epi64x((long long)filter.limit) ^ sign;
    size_t kept = 0;
    for (size_t at = 0; at < count; at += HC_PHILOX_AVX2_STEP) {
        __m256i hashed[VECTORS];
        uint64_t step[HC_PHILOX_AVX2_STEP];
        hash_step(counters + 8 * at, keys, hashed);
        unsigned failed = 0;
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS; v++) {
            __m256i above = _mm256_cmpgt_epi64((hashed[v] & mask) ^ sign, limit);
            failed |= (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(above)) << LANES * v;
            _mm256_storeu_si256((__m256i_u *)(step + LANES * v), hashed[v]);
        }
        for (unsigned passed = failed ^ 0xffff; passed; passed &= passed - 1)
            hashes[kept++] = step[__builtin_ctz(passed)];
    }
    return kept;
}
#endif
