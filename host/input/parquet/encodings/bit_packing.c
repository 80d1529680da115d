/* A vector's worth of numbers starts on a byte. Each lane picks the bytes or words that its number straddles and shifts
 * it into place, so one loop serves every width, with no tables. */
#include "input/parquet/encodings/bit_packing.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

static uint32_t low_bits(unsigned width)
{
    return (uint32_t)((UINT64_C(1) << width) - 1);
}

static uint32_t narrow_number(const uint8_t *packed, unsigned width, size_t index)
{
    size_t bit = index * width;
    return (uint32_t)(hc_load_le64(packed + bit / 8) >> bit % 8) & low_bits(width);
}

static uint32_t unpack_portable(const uint8_t *packed, unsigned width, size_t count, uint32_t *numbers)
{
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = narrow_number(packed, width, i);
        greatest = HC_MAX(greatest, numbers[i]);
    }
    return greatest;
}

static uint32_t extend_portable(const uint32_t *numbers, size_t count, uint32_t next)
{
    uint32_t extended = next;
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] > extended)
            return next;
        extended += numbers[i] == extended;
    }
    return extended;
}

/* The numbers of a group lie at the same bits in every group, so unrolled, each has one shift that never changes. */
HC_ALWAYS_INLINE void unpack_wide_portable(const uint8_t *packed, unsigned width, size_t count, uint64_t *numbers)
{
    size_t done = 0;
    for (; done + 8 <= count; done += 8, packed += width)
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            numbers[done + i] = hc_pq_packed_number(packed, width, i);
    for (size_t i = 0; done + i < count; i++)
        numbers[done + i] = hc_pq_packed_number(packed, width, i);
}

#ifdef HC_X86

/* AVX2 cannot pick among eight 64-bit words, but its CPUs have quicker shifts. */
HC_TARGET_AVX2 static void unpack_wide_avx2(const uint8_t *packed, unsigned width, size_t count, uint64_t *numbers)
{
    unpack_wide_portable(packed, width, count, numbers);
}

enum {
    /* Indices are mostly read from the mapped file, and a CPU does not look ahead into the next page by itself. */
    PREFETCH_DISTANCE = 2048,
    WIDEST_IN_FOUR_BYTES = 25
};

HC_TARGET_AVX2 HC_ALWAYS_INLINE uint32_t greatest_lane(__m256i lanes)
{
    __m128i half = _mm_max_epu32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    half = _mm_max_epu32(half, _mm_srli_si128(half, 8));
    return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu32(half, _mm_srli_si128(half, 4)));
}

/* Each half of the vector is loaded from the byte in which its first number starts. */
HC_TARGET_AVX2 static uint32_t unpack_avx2(const uint8_t *packed, unsigned width, size_t count, uint32_t *numbers)
{
    typedef uint32_t lanes __attribute__((vector_size(32)));
    unsigned middle = width / 2;
    lanes bits = (lanes){0, 1, 2, 3, 4, 5, 6, 7} * width - (lanes){0, 0, 0, 0, 8, 8, 8, 8} * middle;
    lanes bytes = bits / 8 * 0x01010101 + 0x03020100;
    lanes shifts = bits % 8;
    __m256i greatest = _mm256_setzero_si256();
#pragma GCC unroll 2
    for (const uint32_t *end = numbers + count / 8 * 8; numbers < end; packed += width, numbers += 8) {
        __builtin_prefetch(packed + PREFETCH_DISTANCE);
        __m256i halves = _mm256_loadu2_m128i((const __m128i *)(packed + middle), (const __m128i *)packed);
        __m256i group = (__m256i)((lanes)_mm256_shuffle_epi8(halves, (__m256i)bytes) >> shifts & low_bits(width));
        _mm256_storeu_si256((__m256i *)numbers, group);
        greatest = _mm256_max_epu32(greatest, group);
    }
    uint32_t of_groups = greatest_lane(greatest);
    uint32_t of_rest = unpack_portable(packed, width, count % 8, numbers);
    return HC_MAX(of_groups, of_rest);
}

/* Each number is compared with the running maximum of those before it. */
HC_TARGET_AVX2 static uint32_t extend_avx2(const uint32_t *numbers, size_t count, uint32_t next)
{
    if (!count || numbers[0] > next)
        return next;
    __m256i greatest = _mm256_set1_epi32((int)next - 1);
    __m256i steepest = _mm256_setzero_si256();
    size_t done = 0;
    for (; done + 8 < count; done += 8) {
        __m256i before = _mm256_loadu_si256((const __m256i *)(numbers + done));
        before = _mm256_max_epi32(before, _mm256_shuffle_epi32(before, _MM_SHUFFLE(2, 1, 0, 0)));
        before = _mm256_max_epi32(before, _mm256_shuffle_epi32(before, _MM_SHUFFLE(1, 0, 1, 0)));
        __m256i of_halves = _mm256_shuffle_epi32(before, _MM_SHUFFLE(3, 3, 3, 3));
        __m256i swapped = _mm256_permute2x128_si256(of_halves, of_halves, 1);
        before = _mm256_max_epi32(_mm256_max_epi32(before, _mm256_blend_epi32(before, swapped, 0xf0)), greatest);
        greatest = _mm256_max_epi32(greatest, _mm256_max_epi32(of_halves, swapped));
        __m256i rises = _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)(numbers + done + 1)), before);
        steepest = _mm256_max_epi32(steepest, rises);
    }
    if (greatest_lane(steepest) > 1)
        return next;
    uint32_t extended = (uint32_t)_mm256_cvtsi256_si32(greatest) + 1;
    for (; done < count && numbers[done] <= extended; done++)
        extended += numbers[done] == extended;
    return done == count ? extended : next;
}

typedef struct {
    __m512i low_word, high_word, right, left, mask;
} layout_avx512;

HC_TARGET_AVX512 HC_ALWAYS_INLINE layout_avx512 lay_out_avx512(unsigned width)
{
    __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    __m512i bit = _mm512_mullo_epi16(lanes, _mm512_set1_epi32((int)width));
    __m512i word = _mm512_srli_epi32(bit, 5);
    __m512i shift = _mm512_and_si512(bit, _mm512_set1_epi32(31));
    return (layout_avx512){word, _mm512_add_epi32(word, _mm512_set1_epi32(1)), shift,
                           _mm512_sub_epi32(_mm512_set1_epi32(32), shift), _mm512_set1_epi32((int)low_bits(width))};
}

HC_TARGET_AVX512 HC_ALWAYS_INLINE __m512i load_avx512(const layout_avx512 *layout, const uint8_t *packed)
{
    __m512i words = _mm512_loadu_si512(packed);
    __m512i low = _mm512_srlv_epi32(_mm512_permutexvar_epi32(layout->low_word, words), layout->right);
    __m512i high = _mm512_sllv_epi32(_mm512_permutexvar_epi32(layout->high_word, words), layout->left);
    return _mm512_and_si512(_mm512_or_si512(low, high), layout->mask);
}

HC_TARGET_AVX512 HC_ALWAYS_INLINE __mmask16 first_lanes(size_t count)
{
    return (__mmask16)_bzhi_u32(0xffff, (unsigned)HC_MIN(count, 16));
}

HC_TARGET_AVX512 static uint32_t unpack_avx512(const uint8_t *packed, unsigned width, size_t count, uint32_t *numbers)
{
    layout_avx512 layout = lay_out_avx512(width);
    __m512i greatest = _mm512_setzero_si512();
    for (size_t i = 0; i < count; i += 16, packed += 2 * (size_t)width) {
        __builtin_prefetch(packed + PREFETCH_DISTANCE);
        __m512i group = load_avx512(&layout, packed);
        _mm512_storeu_si512(numbers + i, group);
        greatest = _mm512_mask_max_epu32(greatest, first_lanes(count - i), greatest, group);
    }
    return _mm512_reduce_max_epu32(greatest);
}

HC_TARGET_AVX512 static void unpack_wide_avx512(const uint8_t *packed, unsigned width, size_t count, uint64_t *numbers)
{
    __m512i bit = _mm512_mul_epu32(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0), _mm512_set1_epi64(width));
    __m512i low_word = _mm512_srli_epi64(bit, 6);
    __m512i high_word = _mm512_add_epi64(low_word, _mm512_set1_epi64(1));
    __m512i right = _mm512_and_si512(bit, _mm512_set1_epi64(63));
    __m512i left = _mm512_sub_epi64(_mm512_set1_epi64(64), right);
    __m512i mask = _mm512_set1_epi64((long long)_bzhi_u64(UINT64_MAX, width));
    for (size_t i = 0; i < count; i += 8, packed += width) {
        __m512i words = _mm512_loadu_si512(packed);
        __m512i low = _mm512_srlv_epi64(_mm512_permutexvar_epi64(low_word, words), right);
        __m512i high = _mm512_sllv_epi64(_mm512_permutexvar_epi64(high_word, words), left);
        _mm512_storeu_si512(numbers + i, _mm512_and_si512(_mm512_or_si512(low, high), mask));
    }
}

#endif

uint32_t hc_pq_unpack(hc_isa isa, const uint8_t *packed, unsigned width, size_t count, uint32_t *numbers)
{
#ifdef HC_X86
    if (isa == HC_ISA_AVX512)
        return unpack_avx512(packed, width, count, numbers);
    if (isa == HC_ISA_AVX2 && width <= WIDEST_IN_FOUR_BYTES)
        return unpack_avx2(packed, width, count, numbers);
#endif
    (void)isa;
    return unpack_portable(packed, width, count, numbers);
}

uint32_t hc_pq_extend_prefix(hc_isa isa, const uint32_t *numbers, size_t count, uint32_t next)
{
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2)
        return extend_avx2(numbers, count, next);
#endif
    (void)isa;
    return extend_portable(numbers, count, next);
}

void hc_pq_unpack_wide(hc_isa isa, const uint8_t *packed, unsigned width, size_t count, uint64_t *numbers)
{
#ifdef HC_X86
    if (isa != HC_ISA_PORTABLE) {
        (isa == HC_ISA_AVX512 ? unpack_wide_avx512 : unpack_wide_avx2)(packed, width, count, numbers);
        return;
    }
#endif
    (void)isa;
    unpack_wide_portable(packed, width, count, numbers);
}
