#include "id/blocks/text_block.h"

#ifdef HC_X86
#include <immintrin.h>

#include "id/blocks/numbers.h"
#include "id/text.h"

#define LANES_FUNCTION HC_TARGET_AVX2 HC_ALWAYS_INLINE

enum {
    LANES = 4
};

typedef uint64_t lanes __attribute__((vector_size(8 * LANES)));

LANES_FUNCTION unsigned lanes_equal(lanes a, uint64_t b)
{
    return (unsigned)_mm256_movemask_pd((__m256d)_mm256_cmpeq_epi64((__m256i)a, _mm256_set1_epi64x((long long)b)));
}

LANES_FUNCTION unsigned lanes_above(lanes a, uint32_t b)
{
    return (unsigned)_mm256_movemask_pd((__m256d)_mm256_cmpgt_epi64((__m256i)a, _mm256_set1_epi64x(b)));
}

LANES_FUNCTION lanes choose(unsigned which, lanes chosen, lanes otherwise)
{
    lanes signs = (lanes){which, which, which, which} << (lanes){63, 62, 61, 60};
    return (lanes)_mm256_blendv_pd((__m256d)otherwise, (__m256d)chosen, (__m256d)signs);
}

LANES_FUNCTION lanes choose_above(lanes a, uint32_t b, lanes chosen, lanes otherwise)
{
    return (lanes)_mm256_blendv_pd((__m256d)otherwise, (__m256d)chosen, (__m256d)(b - a));
}

LANES_FUNCTION lanes shift_left(lanes bits, lanes by)
{
    return (lanes)_mm256_sllv_epi64((__m256i)bits, (__m256i)by);
}

LANES_FUNCTION lanes shift_right(lanes bits, lanes by)
{
    return (lanes)_mm256_srlv_epi64((__m256i)bits, (__m256i)by);
}

LANES_FUNCTION lanes multiply_low_half(lanes a, uint32_t b)
{
    return (lanes)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(b));
}

/* One multiply of 32-bit lanes gives both cross products. The compiler would use two, and more shifts. */
LANES_FUNCTION lanes multiply(lanes a, uint64_t b)
{
    __m256i crossed = _mm256_mullo_epi32((__m256i)a, _mm256_set1_epi64x((long long)(b << 32 | b >> 32)));
    lanes high = ((lanes)crossed & ~(uint64_t)UINT32_MAX) + ((lanes)crossed << 32);
    return multiply_low_half(a, (uint32_t)b) + high;
}

LANES_FUNCTION lanes bytes_excess(lanes bytes, uint8_t limit)
{
    return (lanes)_mm256_subs_epu8((__m256i)bytes, _mm256_set1_epi8((char)limit));
}

LANES_FUNCTION lanes bytes_outside(lanes bytes, uint8_t first, uint8_t last)
{
    return bytes_excess((lanes)_mm256_sub_epi8((__m256i)bytes, _mm256_set1_epi8((char)first)), last - first);
}

LANES_FUNCTION lanes bytes_least(lanes a, lanes b)
{
    return (lanes)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

LANES_FUNCTION lanes join_digits_in_fours(lanes digits)
{
    __m256i pairs = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(1 << 8 | 10));
    return (lanes)_mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
}

LANES_FUNCTION __m256i load_two(const void *low, const void *high)
{
    return _mm256_loadu2_m128i(high, low);
}

LANES_FUNCTION void load_views(const hc_view *views, lanes *starts, lanes *sizes)
{
    __m256i even = load_two(views, views + 2);
    __m256i odd = load_two(views + 1, views + 3);
    *starts = (lanes)_mm256_unpacklo_epi64(even, odd);
    *sizes = (lanes)_mm256_unpackhi_epi64(even, odd);
}

LANES_FUNCTION void load_words(const uint8_t *const *at, size_t count, lanes words[4])
{
#pragma GCC unroll 2
    for (size_t word = 0; word < count; word += 2) {
        __m256i even = load_two(at[0] + 8 * word, at[2] + 8 * word);
        __m256i odd = load_two(at[1] + 8 * word, at[3] + 8 * word);
        words[word] = (lanes)_mm256_unpacklo_epi64(even, odd);
        words[word + 1] = (lanes)_mm256_unpackhi_epi64(even, odd);
    }
}

LANES_FUNCTION void load_two_words(const hc_view *views, lanes words[2])
{
    __m256i even = load_two(views[0].data, views[2].data);
    __m256i odd = load_two(views[1].data, views[3].data);
    words[0] = (lanes)_mm256_unpacklo_epi64(even, odd);
    words[1] = (lanes)_mm256_unpackhi_epi64(even, odd);
}

#include "id/blocks/text_lanes.h"

HC_TARGET_AVX2 uint64_t hc_count_text_block_avx2(const hc_view *texts, hc_id_rule rule, uint64_t *counters)
{
    return count_text_block(texts, rule, counters);
}

/* The payload of each double's form: see HC_TAG_FLOAT. */
LANES_FUNCTION lanes payloads_of(lanes bits)
{
    const lanes backwards = {0x0001020304050607, 0x08090a0b0c0d0e0f, 0x0001020304050607, 0x08090a0b0c0d0e0f};
    lanes ordered = bits ^ ((0 - (bits >> 63)) | UINT64_C(1) << 63);
    return (lanes)_mm256_shuffle_epi8((__m256i)ordered, (__m256i)backwards);
}

/* For whole numbers below 2^53. The exponent says how far the point stands from the significand's end. */
LANES_FUNCTION lanes integers_of(lanes bits)
{
    const uint64_t exponent_of_2_to_63 = 1023 + 63;
    lanes magnitude = shift_right(bits << 11 | UINT64_C(1) << 63, exponent_of_2_to_63 - (bits << 1 >> 53));
    return (magnitude ^ (0 - (bits >> 63))) + (bits >> 63);
}

HC_TARGET_AVX2 uint64_t hc_count_real_block_avx2(const hc_values *values, uint64_t *counters)
{
    bool is_narrow = values->type.storage == HC_STORED_FLOAT;
    __m256d limit = _mm256_set1_pd(is_narrow ? 0x1p24 : 0x1p53);
    const void *data = values->data;
    lanes payloads[HC_NUMBER_BLOCK / LANES];
    lanes is_fraction[HC_NUMBER_BLOCK / LANES];
    lanes any_fraction = {0};
    uint64_t left = 0;
    for (size_t i = 0; i < HC_NUMBER_BLOCK; i += LANES) {
        __m256d numbers = is_narrow ? _mm256_cvtps_pd(_mm_loadu_ps((const float *)data + i))
                                    : _mm256_loadu_pd((const double *)data + i);
        __m256d sizes = _mm256_andnot_pd(_mm256_set1_pd(-0.0), numbers);
        left |= (uint64_t)_mm256_movemask_pd(_mm256_cmp_pd(sizes, limit, _CMP_NLT_UQ)) << i;
        __m256d whole = _mm256_round_pd(numbers, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
        any_fraction |= is_fraction[i / LANES] = (lanes)_mm256_cmp_pd(numbers, whole, _CMP_NEQ_OQ);
        payloads[i / LANES] = payloads_of((lanes)numbers);
        _mm256_storeu_si256((__m256i_u *)(counters + i), (__m256i)integers_of((lanes)numbers));
    }
    if (lanes_equal(any_fraction, 0) == EVERY_LANE)
        return left;
    /* The ordinary multiplier keeps some vectors ahead. */
    const size_t ahead = 4;
    for (size_t v = 0; v < ahead; v++)
        payloads[v] = xxh_round(all_lanes(0), payloads[v]);
    for (size_t v = 0; v < HC_LENGTH(payloads); v++) {
        if (v + ahead < HC_LENGTH(payloads))
            round_beside(0, &payloads[v + ahead], &payloads[v + ahead]);
        lanes hashes = avalanche(mix_round(all_lanes(HC_TAG_FLOAT + PRIME5 + sizeof(double)), payloads[v]));
        __m256i_u *found = (__m256i_u *)(counters + v * LANES);
        *found = _mm256_blendv_epi8(*found, (__m256i)hashes, (__m256i)is_fraction[v]);
    }
    return left;
}

/* The bytes that `order` names, with a dash where it has -1. */
LANES_FUNCTION __m128i with_dashes(__m128i hex, __m128i order)
{
    return _mm_blendv_epi8(_mm_shuffle_epi8(hex, order), _mm_set1_epi8('-'), order);
}

HC_TARGET_AVX2 void hc_spell_uuids_avx2(const uint8_t *uuids, size_t count, uint8_t *texts)
{
    const __m128i digits = _mm_loadu_si128((const __m128i_u *)"0123456789abcdef");
    const __m128i nibble = _mm_set1_epi8(15);
    const __m128i first_order = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, -1, 8, 9, 10, 11, -1, 12, 13);
    const __m128i second_order = _mm_setr_epi8(0, 1, -1, 2, 3, 4, 5, -1, 6, 7, 8, 9, 10, 11, 12, 13);
    for (size_t i = 0; i < count; i++, texts += HC_UUID_LENGTH) {
        __m128i bytes = _mm_loadu_si128((const __m128i_u *)(uuids + i * HC_UUID_BYTES));
        __m128i high = _mm_shuffle_epi8(digits, _mm_srli_epi16(bytes, 4) & nibble);
        __m128i low = _mm_shuffle_epi8(digits, bytes & nibble);
        __m128i front = _mm_unpacklo_epi8(high, low);
        __m128i back = _mm_unpackhi_epi8(high, low);
        int last = _mm_extract_epi32(back, 3);
        _mm_storeu_si128((__m128i_u *)texts, with_dashes(front, first_order));
        _mm_storeu_si128((__m128i_u *)(texts + 16), with_dashes(_mm_alignr_epi8(back, front, 14), second_order));
        memcpy(texts + 32, &last, sizeof last);
    }
}
#endif
