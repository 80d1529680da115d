#include "sketch/bytes.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

hc_byte_range hc_byte_range_of(const uint8_t *bytes, size_t count)
{
    uint8_t least[HC_BYTE_LANES];
    uint8_t most[HC_BYTE_LANES] = {0};
    memset(least, UINT8_MAX, sizeof least);
    for (size_t at = 0; at < count; at += HC_BYTE_LANES) {
        for (size_t lane = 0; lane < HC_BYTE_LANES; lane++) {
            least[lane] = HC_MIN(least[lane], bytes[at + lane]);
            most[lane] = HC_MAX(most[lane], bytes[at + lane]);
        }
    }
    hc_byte_range range = {UINT8_MAX, 0};
    for (size_t lane = 0; lane < HC_BYTE_LANES; lane++)
        range = (hc_byte_range){HC_MIN(range.least, least[lane]), HC_MAX(range.most, most[lane])};
    return range;
}

/* Four tables, so that equal neighbours do not wait for each other's increment. */
static void histogram_portable(const uint8_t *bytes, size_t count, uint32_t histogram[256])
{
    uint32_t parts[4][256] = {{0}};
    for (size_t at = 0; at < count; at += 4) {
        parts[0][bytes[at]]++;
        parts[1][bytes[at + 1]]++;
        parts[2][bytes[at + 2]]++;
        parts[3][bytes[at + 3]]++;
    }
    for (size_t value = 0; value < 256; value++)
        histogram[value] = parts[0][value] + parts[1][value] + parts[2][value] + parts[3][value];
}

#ifdef HC_X86
enum {
    VALUES_AT_ONCE = 7,
    STRETCH = 128 * 32, /* few enough vectors for 8-bit tallies */
    WIDEST_RANGE = 6 * VALUES_AT_ONCE
};

HC_TARGET_AVX2 static uint32_t sum_of_bytes(__m256i bytes)
{
    uint64_t sums[4];
    _mm256_storeu_si256((__m256i *)sums, _mm256_sad_epu8(bytes, _mm256_setzero_si256()));
    return (uint32_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

HC_TARGET_AVX2 static void count_values_avx2(const uint8_t *bytes, size_t count, unsigned first, uint32_t *histogram)
{
    __m256i tallies[VALUES_AT_ONCE] = {0};
    for (size_t at = 0; at < count; at += 32) {
        __m256i block = _mm256_loadu_si256((const __m256i *)(bytes + at));
#pragma GCC unroll 7
        for (unsigned i = 0; i < VALUES_AT_ONCE; i++)
            tallies[i] = _mm256_sub_epi8(tallies[i], _mm256_cmpeq_epi8(block, _mm256_set1_epi8((char)(first + i))));
    }
#pragma GCC unroll 7
    for (unsigned i = 0; i < VALUES_AT_ONCE; i++)
        histogram[(first + i) % 256] += sum_of_bytes(tallies[i]);
}

/* Ranks take only some twenty values, so comparing with each is faster than an increment for each register. */
static bool histogram_avx2(const uint8_t *bytes, size_t count, uint32_t histogram[256])
{
    hc_byte_range range = hc_byte_range_of(bytes, count);
    if (range.most - range.least >= WIDEST_RANGE)
        return false;
    memset(histogram, 0, 256 * sizeof *histogram);
    for (size_t at = 0; at < count; at += STRETCH)
        for (unsigned first = range.least; first <= range.most; first += VALUES_AT_ONCE)
            count_values_avx2(bytes + at, HC_MIN(count - at, STRETCH), first, histogram);
    return true;
}
#endif

void hc_byte_histogram(const uint8_t *bytes, size_t count, hc_isa isa, uint32_t histogram[256])
{
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2 && count % 32 == 0 && histogram_avx2(bytes, count, histogram))
        return;
#endif
    (void)isa;
    histogram_portable(bytes, count, histogram);
}

void hc_or_words(uint64_t *restrict words, const void *restrict others, size_t count)
{
    const uint8_t *bytes = others;
    size_t at = 0;
    for (; at + 2 <= count; at += 2) {
        words[at] |= hc_load_le64(bytes + 8 * at);
        words[at + 1] |= hc_load_le64(bytes + 8 * at + 8);
    }
    if (at < count)
        words[at] |= hc_load_le64(bytes + 8 * at);
}
