#include "engine/scan/filter/selection.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    BLOCK = 64,
    /* A table of bytes that one shuffle looks up in. */
    SMALL_TABLE = 16,
    /* Items may lie in a mapped file, and the CPU's own prefetching stops at the end of each small page. */
    BYTES_AHEAD = 4096,
    /* With under one row in so many selected, it is quicker to visit only those. */
    SPARSE_SHARE = 8,
    MOST_LISTED_ROWS = 8192
};

HC_ALWAYS_INLINE size_t keep_of_width(const uint8_t *items, size_t width, const uint8_t *selected, size_t count,
                                      uint8_t *kept)
{
    size_t taken = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(kept + taken * width, items + i * width, width);
        taken += selected[i];
    }
    return taken;
}

static size_t keep_portable(const uint8_t *items, size_t width, const uint8_t *selected, size_t count, uint8_t *kept)
{
    if (width == 1)
        return keep_of_width(items, 1, selected, count, kept);
    if (width == 4)
        return keep_of_width(items, 4, selected, count, kept);
    if (width == 8)
        return keep_of_width(items, 8, selected, count, kept);
    if (width == 16)
        return keep_of_width(items, 16, selected, count, kept);
    size_t taken = 0;
    for (size_t i = 0; i < count; i++)
        if (selected[i])
            memcpy(kept + taken++ * width, items + i * width, width);
    return taken;
}

static void spread_portable(const uint8_t *bytes, const uint8_t *selected, size_t count, uint8_t filler,
                            uint8_t *spread)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = *bytes;
        spread[i] = selected[i] ? byte : filler;
        bytes += selected[i];
    }
}

static void look_up_portable(const uint8_t *restrict table, const uint32_t *restrict indices, size_t count,
                             uint8_t *restrict found)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        found[i] = table[indices[i]];
}

/* For a block of rows, or the `count` that are left. */
HC_ALWAYS_INLINE uint64_t clear_bits(const uint64_t *bits, uint64_t first, size_t count)
{
    uint64_t set = bits[first / BLOCK] >> first % BLOCK | bits[first / BLOCK + 1] << 1 << (BLOCK - 1 - first % BLOCK);
    return ~set & UINT64_MAX >> (BLOCK - HC_MIN(count, BLOCK));
}

/* Eight bits become eight bytes: each byte keeps one bit of a copy, and an addition carries that to its top. */
static size_t select_portable(const uint64_t *bits, uint64_t first, size_t count, uint8_t *selected)
{
    const uint64_t ones = 0x0101010101010101U;
    size_t taken = 0;
    for (size_t block = 0; block < count; block += BLOCK) {
        uint64_t mask = clear_bits(bits, first + block, count - block);
        taken += (size_t)__builtin_popcountll(mask);
        for (size_t i = 0; i < BLOCK; i += 8) {
            uint64_t bytes = ((((mask >> i & 0xff) * ones & 0x8040201008040201U) + 0x7f * ones) >> 7) & ones;
            memcpy(selected + block + i, &bytes, sizeof bytes);
        }
    }
    return taken;
}

#ifdef HC_X86

HC_TARGET_AVX512 static size_t select_avx512(const uint64_t *bits, uint64_t first, size_t count, uint8_t *selected)
{
    size_t taken = 0;
    for (size_t block = 0; block < count; block += BLOCK) {
        uint64_t mask = clear_bits(bits, first + block, count - block);
        taken += (size_t)__builtin_popcountll(mask);
        _mm512_storeu_si512(selected + block, _mm512_maskz_set1_epi8(mask, 1));
    }
    return taken;
}

HC_TARGET_AVX2 static size_t select_avx2(const uint64_t *bits, uint64_t first, size_t count, uint8_t *selected)
{
    const uint64_t ones = 0x0101010101010101U;
    const __m256i byte_of_row = _mm256_setr_epi64x(0, (int64_t)ones, (int64_t)(2 * ones), (int64_t)(3 * ones));
    const __m256i bit_of_row = _mm256_set1_epi64x((int64_t)0x8040201008040201U);
    size_t taken = 0;
    for (size_t block = 0; block < count; block += BLOCK) {
        uint64_t mask = clear_bits(bits, first + block, count - block);
        taken += (size_t)__builtin_popcountll(mask);
        for (size_t i = 0; i < BLOCK; i += 32) {
            __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int32_t)(mask >> i)), byte_of_row);
            _mm256_storeu_si256((__m256i *)(selected + block + i),
                                _mm256_min_epu8(_mm256_and_si256(bytes, bit_of_row), _mm256_set1_epi8(1)));
        }
    }
    return taken;
}

/* The vector routines take whole steps of rows, and leave the rest to the portable ones. */

HC_TARGET_AVX2 static size_t keep_bytes_avx2(const uint8_t *items, const uint8_t *selected, size_t count, uint8_t *kept)
{
    size_t taken = 0;
    for (size_t i = 0; i < count; i += 8) {
        uint64_t ones = hc_load_le64(selected + i);
        uint64_t packed = _pext_u64(hc_load_le64(items + i), ones * 0xff);
        memcpy(kept + taken, &packed, sizeof packed);
        taken += (size_t)__builtin_popcountll(ones);
    }
    return taken;
}

HC_TARGET_AVX2 static size_t spread_avx2(const uint8_t *bytes, const uint8_t *selected, size_t count, uint8_t filler,
                                         uint8_t *spread)
{
    size_t taken = 0;
    for (size_t i = 0; i < count; i += 8) {
        uint64_t ones = hc_load_le64(selected + i);
        uint64_t step = _pdep_u64(hc_load_le64(bytes + taken), ones * 0xff) | (ones ^ 0x0101010101010101U) * filler;
        memcpy(spread + i, &step, sizeof step);
        taken += (size_t)__builtin_popcountll(ones);
    }
    return taken;
}

/* Only for a small table: AVX2's gathers are no quicker than single loads. */
HC_TARGET_AVX2 static void look_up_avx2(const uint8_t *table, const uint32_t *indices, size_t count, uint8_t *found)
{
    __m128i small = _mm_loadu_si128((const __m128i *)table);
    for (size_t i = 0; i < count; i += 16) {
        __m256i words = _mm256_packs_epi32(_mm256_loadu_si256((const __m256i *)(indices + i)),
                                           _mm256_loadu_si256((const __m256i *)(indices + i + 8)));
        __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
        _mm_storeu_si128((__m128i *)(found + i),
                         _mm_shuffle_epi8(small, _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0))));
    }
}

/* An item is one or two 32-bit lanes. The numbers of the lanes that stay are packed as bytes would be. */
HC_TARGET_AVX2 HC_ALWAYS_INLINE size_t keep_words_avx2(const uint8_t *items, size_t words, const uint8_t *selected,
                                                       size_t count, uint8_t *kept)
{
    uint8_t *at = kept;
    for (size_t i = 0; i < count; i += 8 / words) {
        uint64_t lanes = words == 1 ? hc_load_le64(selected + i) * 0xff
                                    : _pdep_u64(hc_load_le32(selected + i), 0x00ff00ff00ff00ffU) * 0xffff;
        __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)_pext_u64(0x0706050403020100U, lanes)));
        __m256i vector = _mm256_loadu_si256((const __m256i *)(items + i * 4 * words));
        __builtin_prefetch(items + i * 4 * words + BYTES_AHEAD);
        _mm256_storeu_si256((__m256i *)at, _mm256_permutevar8x32_epi32(vector, order));
        at += __builtin_popcountll(lanes) / 2;
    }
    return (size_t)(at - kept) / (4 * words);
}

HC_TARGET_AVX2 static size_t keep_avx2(const uint8_t *items, size_t width, const uint8_t *selected, size_t count,
                                       uint8_t *kept)
{
    return width == 4 ? keep_words_avx2(items, 1, selected, count, kept)
                      : keep_words_avx2(items, 2, selected, count, kept);
}

HC_TARGET_AVX2 HC_ALWAYS_INLINE uint64_t selected_bits(const uint8_t *selected)
{
    const __m256i *halves = (const __m256i *)selected;
    return (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(_mm256_loadu_si256(halves), 7)) |
           (uint64_t)_mm256_movemask_epi8(_mm256_slli_epi16(_mm256_loadu_si256(halves + 1), 7)) << 32;
}

/* Lists the selected rows of whole blocks, four at a time so that few branches are mispredicted. It gives up, with
 * SIZE_MAX, once they prove to be many. */
HC_TARGET_AVX2 static size_t list_few_avx2(const uint8_t *selected, size_t count, uint32_t *rows)
{
    size_t found = 0;
    for (size_t block = 0; block < count; block += BLOCK) {
        uint64_t bits = selected_bits(selected + block);
        volatile uint32_t *next = rows + found;
        found += (size_t)__builtin_popcountll(bits);
        if (found > block / SPARSE_SHARE + BLOCK)
            return SIZE_MAX;
        do {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++, bits &= bits - 1)
                *next++ = (uint32_t)(block + _tzcnt_u64(bits));
        } while (bits);
    }
    return found;
}

/* An item is `words` 32-bit lanes, which share its bit of the mask. */
HC_TARGET_AVX512 HC_ALWAYS_INLINE size_t keep_words_avx512(const uint8_t *items, size_t words, const uint8_t *selected,
                                                           size_t count, uint8_t *kept)
{
    uint8_t *at = kept;
    for (size_t block = 0; block < count; block += BLOCK) {
        __m512i bytes = _mm512_loadu_si512(selected + block);
        uint64_t mask = _mm512_test_epi8_mask(bytes, bytes);
        if (!mask)
            continue;
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK; i += 16 / words) {
            uint32_t firsts = words == 1 ? 0xffff : words == 2 ? 0x5555 : 0x1111;
            uint32_t lanes = _pdep_u32((uint32_t)(mask >> i), firsts) * ((1U << words) - 1);
            __m512i vector = _mm512_loadu_si512(items + (block + i) * 4 * words);
            _mm512_storeu_si512(at, _mm512_maskz_compress_epi32((__mmask16)lanes, vector));
            at += 4 * (size_t)__builtin_popcount(lanes);
        }
    }
    return (size_t)(at - kept) / (4 * words);
}

HC_TARGET_AVX512 static size_t keep_avx512(const uint8_t *items, size_t width, const uint8_t *selected, size_t count,
                                           uint8_t *kept)
{
    if (width == 4)
        return keep_words_avx512(items, 1, selected, count, kept);
    return width == 8 ? keep_words_avx512(items, 2, selected, count, kept)
                      : keep_words_avx512(items, 4, selected, count, kept);
}

HC_TARGET_AVX512 static void look_up_avx512(const uint8_t *table, size_t table_size, const uint32_t *indices,
                                            size_t count, uint8_t *found)
{
    __m128i small = _mm_loadu_si128((const __m128i *)table);
    for (size_t i = 0; i < count; i += 16) {
        __m512i places = _mm512_loadu_si512(indices + i);
        __m128i step = table_size <= SMALL_TABLE ? _mm_shuffle_epi8(small, _mm512_cvtepi32_epi8(places))
                                                 : _mm512_cvtepi32_epi8(_mm512_i32gather_epi32(places, table, 1));
        _mm_storeu_si128((__m128i *)(found + i), step);
    }
}

#endif

size_t hc_select_clear_bits(hc_isa isa, const uint64_t *bits, uint64_t first, size_t count, uint8_t *selected)
{
#ifdef HC_X86
    if (isa == HC_ISA_AVX512)
        return select_avx512(bits, first, count, selected);
    if (isa == HC_ISA_AVX2)
        return select_avx2(bits, first, count, selected);
#endif
    (void)isa;
    return select_portable(bits, first, count, selected);
}

size_t hc_keep_selected(hc_isa isa, const void *items, size_t width, const uint8_t *selected, size_t count, void *kept)
{
    size_t done = 0;
    size_t taken = 0;
#ifdef HC_X86
    uint32_t rows[MOST_LISTED_ROWS / SPARSE_SHARE + 2 * BLOCK];
    bool may_list = isa == HC_ISA_AVX2 && width > 1 && count <= MOST_LISTED_ROWS;
    size_t few = may_list ? list_few_avx2(selected, count - count % BLOCK, rows) : SIZE_MAX;
    if (few != SIZE_MAX) {
        hc_gather(items, width, rows, taken = few, kept);
        done = count - count % BLOCK;
    } else if (isa >= HC_ISA_AVX2 && width == 1)
        taken = keep_bytes_avx2(items, selected, done = count - count % 8, kept);
    else if (isa == HC_ISA_AVX512 && (width == 4 || width == 8 || width == 16))
        taken = keep_avx512(items, width, selected, done = count - count % BLOCK, kept);
    else if (isa == HC_ISA_AVX2 && (width == 4 || width == 8))
        taken = keep_avx2(items, width, selected, done = count - count % 8, kept);
#endif
    (void)isa;
    return taken + keep_portable((const uint8_t *)items + done * width, width, selected + done, count - done,
                                 (uint8_t *)kept + taken * width);
}

void hc_spread_bytes(hc_isa isa, const uint8_t *bytes, const uint8_t *selected, size_t count, uint8_t filler,
                     uint8_t *spread)
{
    size_t done = 0;
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2)
        bytes += spread_avx2(bytes, selected, done = count - count % 8, filler, spread);
#endif
    (void)isa;
    spread_portable(bytes, selected + done, count - done, filler, spread + done);
}

void hc_look_up_bytes(hc_isa isa, const uint8_t *table, size_t table_size, const uint32_t *indices, size_t count,
                      uint8_t *found)
{
    size_t done = 0;
#ifdef HC_X86
    if (isa == HC_ISA_AVX512 && table_size <= INT32_MAX)
        look_up_avx512(table, table_size, indices, done = count - count % 16, found);
    else if (isa == HC_ISA_AVX2 && table_size <= SMALL_TABLE)
        look_up_avx2(table, indices, done = count - count % 16, found);
#endif
    (void)isa;
    (void)table_size;
    look_up_portable(table, indices + done, count - done, found + done);
}

/* In whole blocks, which compilers turn into vector code. */
void hc_join_verdicts(bool needs_all, uint8_t *restrict verdicts, const uint8_t *restrict more, size_t count)
{
    uint8_t any = needs_all ? 0 : UINT8_MAX;
    for (size_t block = 0; block < count; block += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            verdicts[block + i] =
                (verdicts[block + i] & more[block + i]) | ((verdicts[block + i] | more[block + i]) & any);
}

HC_ALWAYS_INLINE void gather_of_width(const uint8_t *restrict table, size_t width, const uint32_t *restrict indices,
                                      size_t count, uint8_t *restrict found)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(found + i * width, table + indices[i] * width, width);
}

void hc_gather(const void *table, size_t width, const uint32_t *indices, size_t count, void *found)
{
    if (width == 4)
        gather_of_width(table, 4, indices, count, found);
    else if (width == 8)
        gather_of_width(table, 8, indices, count, found);
    else if (width == 16)
        gather_of_width(table, 16, indices, count, found);
    else
        gather_of_width(table, width, indices, count, found);
}
