#include "id/blocks/text_block.h"

#ifdef HC_X86
#include <immintrin.h>

#define LANES_FUNCTION HC_TARGET_AVX512 HC_ALWAYS_INLINE

enum {
    LANES = 8
};

typedef uint64_t lanes __attribute__((vector_size(8 * LANES)));

LANES_FUNCTION unsigned lanes_equal(lanes a, uint64_t b)
{
    return _mm512_cmpeq_epi64_mask((__m512i)a, _mm512_set1_epi64((long long)b));
}

LANES_FUNCTION unsigned lanes_above(lanes a, uint32_t b)
{
    return _mm512_cmpgt_epi64_mask((__m512i)a, _mm512_set1_epi64(b));
}

LANES_FUNCTION lanes choose(unsigned which, lanes chosen, lanes otherwise)
{
    return (lanes)_mm512_mask_mov_epi64((__m512i)otherwise, (__mmask8)which, (__m512i)chosen);
}

LANES_FUNCTION lanes choose_above(lanes a, uint32_t b, lanes chosen, lanes otherwise)
{
    return choose(lanes_above(a, b), chosen, otherwise);
}

LANES_FUNCTION lanes shift_left(lanes bits, lanes by)
{
    return (lanes)_mm512_sllv_epi64((__m512i)bits, (__m512i)by);
}

LANES_FUNCTION lanes shift_right(lanes bits, lanes by)
{
    return (lanes)_mm512_srlv_epi64((__m512i)bits, (__m512i)by);
}

LANES_FUNCTION lanes multiply(lanes a, uint64_t b)
{
    return a * b;
}

LANES_FUNCTION lanes multiply_low_half(lanes a, uint32_t b)
{
    return (lanes)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(b));
}

LANES_FUNCTION lanes bytes_excess(lanes bytes, uint8_t limit)
{
    return (lanes)_mm512_subs_epu8((__m512i)bytes, _mm512_set1_epi8((char)limit));
}

LANES_FUNCTION lanes bytes_outside(lanes bytes, uint8_t first, uint8_t last)
{
    return bytes_excess((lanes)_mm512_sub_epi8((__m512i)bytes, _mm512_set1_epi8((char)first)), last - first);
}

LANES_FUNCTION lanes bytes_least(lanes a, lanes b)
{
    return (lanes)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

LANES_FUNCTION lanes join_digits_in_fours(lanes digits)
{
    __m512i pairs = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(1 << 8 | 10));
    return (lanes)_mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 100));
}

LANES_FUNCTION void load_views(const hc_view *views, lanes *starts, lanes *sizes)
{
    const lanes even = {0, 2, 4, 6, 8, 10, 12, 14};
    __m512i first = _mm512_loadu_si512(views);
    __m512i second = _mm512_loadu_si512(views + LANES / 2);
    *starts = (lanes)_mm512_permutex2var_epi64(first, (__m512i)even, second);
    *sizes = (lanes)_mm512_permutex2var_epi64(first, (__m512i)(even + 1), second);
}

LANES_FUNCTION __m512i load_two(const uint8_t *low, const uint8_t *high)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu_si256((const __m256i_u *)low)),
                              _mm256_loadu_si256((const __m256i_u *)high), 1);
}

LANES_FUNCTION void load_words(const uint8_t *const *at, size_t count, lanes words[4])
{
    (void)count;
    const lanes front = {0, 1, 4, 5, 8, 9, 12, 13};
    __m512i rows[] = {load_two(at[0], at[2]), load_two(at[1], at[3]), load_two(at[4], at[6]), load_two(at[5], at[7])};
    __m512i even[] = {_mm512_unpacklo_epi64(rows[0], rows[1]), _mm512_unpacklo_epi64(rows[2], rows[3])};
    __m512i odd[] = {_mm512_unpackhi_epi64(rows[0], rows[1]), _mm512_unpackhi_epi64(rows[2], rows[3])};
    words[0] = (lanes)_mm512_permutex2var_epi64(even[0], (__m512i)front, even[1]);
    words[1] = (lanes)_mm512_permutex2var_epi64(odd[0], (__m512i)front, odd[1]);
    words[2] = (lanes)_mm512_permutex2var_epi64(even[0], (__m512i)(front + 2), even[1]);
    words[3] = (lanes)_mm512_permutex2var_epi64(odd[0], (__m512i)(front + 2), odd[1]);
}

LANES_FUNCTION __m512i load_every_other(const hc_view *views)
{
    __m512i four = _mm512_castsi128_si512(_mm_loadu_si128((const __m128i_u *)views[0].data));
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const __m128i_u *)views[2].data), 1);
    four = _mm512_inserti32x4(four, _mm_loadu_si128((const __m128i_u *)views[4].data), 2);
    return _mm512_inserti32x4(four, _mm_loadu_si128((const __m128i_u *)views[6].data), 3);
}

LANES_FUNCTION void load_two_words(const hc_view *views, lanes words[2])
{
    __m512i even = load_every_other(views);
    __m512i odd = load_every_other(views + 1);
    words[0] = (lanes)_mm512_unpacklo_epi64(even, odd);
    words[1] = (lanes)_mm512_unpackhi_epi64(even, odd);
}

#include "id/blocks/text_lanes.h"

HC_TARGET_AVX512 uint64_t hc_count_text_block_avx512(const hc_view *texts, hc_id_rule rule, uint64_t *counters)
{
    return count_text_block(texts, rule, counters);
}
#endif
