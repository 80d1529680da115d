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

LANES_FUNCTION lanes xor_three(lanes a, lanes b, lanes late)
{
    lanes early = a ^ b;
    __asm__("" : "+x"(early)); /* or the compiler reorders the two, and lengthens the chain */
    return early ^ late;
}

/* The one cheap way to gather high halves swaps the middle two of every four words. So word 1 is always in the order
 * that word 0 will have after the next multiply: counters 0 1 4 5 2 3 6 7 and 0 4 1 5 2 6 3 7 take turns. */
LANES_FUNCTION void split_counters(lanes first, lanes second, lanes *word0, lanes *word1)
{
    *word0 = (lanes)_mm256_shuffle_ps((__m256)first, (__m256)second, _MM_SHUFFLE(2, 0, 2, 0));
    *word1 = (lanes)_mm256_blend_epi32((__m256i)(first >> 32), (__m256i)second, 0xaa);
}

LANES_FUNCTION lanes multiply_words(lanes words, uint32_t by, lanes *low)
{
    __m256i factor = _mm256_set1_epi32((int)by);
    __m256i even = _mm256_mul_epu32((__m256i)words, factor);
    __m256i odd = _mm256_mul_epu32((__m256i)swap_halves(words), factor);
    *low = (lanes)_mm256_mullo_epi32((__m256i)words, factor);
    return (lanes)_mm256_shuffle_ps((__m256)even, (__m256)odd, _MM_SHUFFLE(3, 1, 3, 1));
}

LANES_FUNCTION void join_hashes(lanes word0, lanes word1, lanes *first, lanes *second)
{
    __m256i ordered = _mm256_shuffle_epi32((__m256i)word1, _MM_SHUFFLE(3, 1, 2, 0));
    *first = (lanes)_mm256_unpacklo_epi32((__m256i)word0, ordered);
    *second = (lanes)_mm256_unpackhi_epi32((__m256i)word0, ordered);
}

LANES_FUNCTION uint16_t words_without(lanes word1, uint32_t bits)
{
    __m256i ordered = _mm256_permutevar8x32_epi32((__m256i)word1, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    __m256i without = _mm256_cmpeq_epi32(ordered & _mm256_set1_epi32((int)bits), _mm256_setzero_si256());
    return (uint16_t)_mm256_movemask_ps((__m256)without);
}

#include "backend/cpu/philox_lanes.h"

HC_TARGET_AVX2 void hc_hash_counters_avx2(const uint8_t *counters, size_t count, uint32_t seed, uint64_t *hashes)
{
    hash_counters(counters, count, seed, hashes);
}

HC_TARGET_AVX2 void hc_sift_counters_avx2(const uint8_t *counters, size_t count, uint32_t seed, uint32_t zeros,
                                          uint64_t *passed)
{
    sift_counters(counters, count, seed, zeros, passed);
}

HC_TARGET_AVX2 size_t hc_filter_hashes_avx2(uint64_t *hashes, size_t count, hc_filter filter)
{
    /* By a bit for each hash that fails: the others' places, as the two words of each. */
#define WORDS_OF(a, b, c, d)                                                                   \
    {                                                                                          \
        2 * (a), 2 * (a) + 1, 2 * (b), 2 * (b) + 1, 2 * (c), 2 * (c) + 1, 2 * (d), 2 * (d) + 1 \
    }
    _Alignas(32) static const int32_t passing[16][WORDS] = {
        WORDS_OF(0, 1, 2, 3), WORDS_OF(1, 2, 3, 3), WORDS_OF(0, 2, 3, 3), WORDS_OF(2, 3, 3, 3),
        WORDS_OF(0, 1, 3, 3), WORDS_OF(1, 3, 3, 3), WORDS_OF(0, 3, 3, 3), WORDS_OF(3, 3, 3, 3),
        WORDS_OF(0, 1, 2, 3), WORDS_OF(1, 2, 3, 3), WORDS_OF(0, 2, 3, 3), WORDS_OF(2, 3, 3, 3),
        WORDS_OF(0, 1, 3, 3), WORDS_OF(1, 3, 3, 3), WORDS_OF(0, 3, 3, 3), WORDS_OF(3, 3, 3, 3)};
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += LANES) {
        lanes four = (lanes)_mm256_loadu_si256((const __m256i *)(hashes + i));
        unsigned fail = (unsigned)_mm256_movemask_pd((__m256d)((four & filter.mask) > filter.limit));
        __m256i order = _mm256_load_si256((const __m256i *)passing[fail]);
        _mm256_storeu_si256((__m256i *)(hashes + kept), _mm256_permutevar8x32_epi32((__m256i)four, order));
        kept += LANES - (size_t)__builtin_popcount(fail);
    }
    return kept;
}

HC_TARGET_AVX2 void hc_morris_draws_avx2(uint64_t first_event, size_t count, uint32_t copy, uint32_t seed,
                                         uint64_t *draws)
{
    morris_draws(first_event, count, copy, seed, draws);
}
#endif
