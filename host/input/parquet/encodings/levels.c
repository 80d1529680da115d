#include "input/parquet/encodings/levels.h"

#include "base/cursor.h"

enum {
    UNPACKED_AT_ONCE = 1024
};

static unsigned bits_for(uint32_t greatest)
{
    return greatest ? 32 - (unsigned)__builtin_clz(greatest) : 0;
}

/* BIT_PACKED fills each byte from its highest bit. It is rare, so it is rewritten as one run of the usual kind. */
static hc_status take_bit_packed(hc_view *bytes, size_t count, unsigned width, hc_buffer *memory, hc_view *runs,
                                 hc_error *error)
{
    hc_view packed;
    HC_TRY(hc_take(bytes, (count * width + 7) / 8, &packed, error));
    memory->size = 0;
    HC_TRY(hc_buffer_append_varint(memory, (count + 7) / 8 << 1 | 1, error));
    HC_TRY(hc_buffer_reserve(memory, memory->size + packed.size, error));
    uint8_t *turned = memset(memory->data + memory->size, 0, packed.size);
    for (size_t from = 0; from < count * width; from++) {
        size_t to = from - from % width + (width - 1 - from % width);
        turned[to / 8] |= (uint8_t)((packed.data[from / 8] >> (7 - from % 8) & 1) << to % 8);
    }
    *runs = (hc_view){memory->data, memory->size + packed.size};
    return HC_OK;
}

static hc_status take_runs(hc_view *bytes, const hc_pq_page *page, bool definitions, unsigned width, hc_buffer *memory,
                           hc_view *runs, hc_error *error)
{
    if (page->type == HC_PQ_DATA_PAGE_V2)
        return hc_take(bytes, (uint64_t)(definitions ? page->definition_size : page->repetition_size), runs, error);
    *runs = (hc_view){bytes->data, 0};
    if (!width || !page->entries)
        return HC_OK;
    int32_t encoding = definitions ? page->definition_encoding : page->repetition_encoding;
    if (encoding == HC_PQ_BIT_PACKED)
        return take_bit_packed(bytes, (size_t)page->entries, width, memory, runs, error);
    if (encoding != HC_PQ_RLE)
        return hc_fail(error, HC_BAD_INPUT, "the encoding of its levels, number %d, is not one for levels", encoding);
    uint64_t size = 0;
    HC_TRY(hc_take_le(bytes, sizeof(uint32_t), &size, error));
    return hc_take(bytes, size, runs, error);
}

HC_ALWAYS_INLINE size_t count_ones(const uint8_t *bits, size_t count)
{
    size_t ones = 0;
    for (; count >= 64; count -= 64, bits += 8)
        ones += (size_t)__builtin_popcountll(hc_load_le64(bits));
    return ones + (size_t)__builtin_popcountll(hc_load_le64(bits) & ((UINT64_C(1) << count) - 1));
}

/* Levels of two bits are those of most lists and structs. `least` is from 1 to 3. */
static size_t count_pairs_from(const uint8_t *packed, size_t count, uint32_t least)
{
    size_t reached = 0;
    for (size_t done = 0; done < count; done += 32, packed += 8) {
        uint64_t low = hc_load_le64(packed) << 2 * (32 - HC_MIN(count - done, 32));
        uint64_t high = low >> 1;
        uint64_t ones = (least == 1 ? low | high : least == 2 ? high : low & high) & 0x5555555555555555U;
        uint64_t twos = (ones + (ones >> 2)) & 0x3333333333333333U;
        reached += ((twos + (twos >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56;
    }
    return reached;
}

/* How many levels of a run reach `least`. */
static size_t count_from(const hc_pq_runs *runs, const hc_pq_run *run, uint32_t least)
{
    if (!run->packed || !least)
        return run->repeated >= least ? run->count : 0;
    if (least >> runs->width)
        return 0;
    if (runs->width <= 2)
        return runs->width == 1 ? count_ones(run->packed, run->count)
                                : count_pairs_from(run->packed, run->count, least);
    uint32_t reached = 0;
    uint32_t levels[UNPACKED_AT_ONCE + HC_PQ_UNPACK_SLACK];
    for (size_t done = 0; done < run->count; done += UNPACKED_AT_ONCE) {
        size_t count = HC_MIN(run->count - done, UNPACKED_AT_ONCE);
        if (hc_pq_unpack(runs->isa, run->packed + done / 8 * runs->width, runs->width, count, levels) < least)
            continue;
        /* In whole groups, which compilers turn into vector code. */
        memset(levels + count, 0, 8 * sizeof *levels);
        for (const uint32_t *group = levels; group < levels + count; group += 8)
            for (size_t i = 0; i < 8; i++)
                reached += group[i] >= least;
    }
    return reached;
}

#ifdef HC_X86

/* Scattered nulls in a flat column make a short run every few bytes. This takes whole runs of one-bit levels for as
 * long as they are sound and have a header of one byte, lowers `*count` by their length, and returns their ones. */
HC_TARGET_AVX2 static size_t take_short_runs(hc_view *rest, size_t *count)
{
    const uint8_t *at = rest->data;
    size_t size = rest->size;
    size_t left = *count;
    size_t ones = 0;
    while (size >= 2 && at[0] < 0x80) {
        bool packed = at[0] & 1;
        size_t length = packed ? (size_t)(at[0] >> 1) * 8 : (size_t)(at[0] >> 1);
        size_t run_size = packed ? 1 + length / 8 : 2;
        if (length > left || run_size > size || (!packed && at[1] > 1))
            break;
        ones += packed ? count_ones(at + 1, length) : at[1] * length;
        left -= length;
        at += run_size;
        size -= run_size;
    }
    *rest = (hc_view){at, size};
    *count = left;
    return ones;
}

#endif

/* The portable path leaves every run to the general code, which makes it this one's oracle. */
static size_t skim_runs(hc_pq_runs *runs, size_t *count)
{
#ifdef HC_X86
    if (runs->isa >= HC_ISA_AVX2 && runs->width == 1 && !runs->left)
        return take_short_runs(&runs->rest, count);
#endif
    (void)runs;
    (void)count;
    return 0;
}

typedef struct {
    size_t from_middle;
    size_t at_top;
} level_counts;

static hc_status count_levels(hc_pq_runs runs, size_t count, uint32_t middle, uint32_t top, level_counts *counts,
                              hc_error *error)
{
    *counts = (level_counts){.from_middle = middle ? 0 : count};
    for (hc_pq_run run; count; count -= run.count) {
        size_t ones = skim_runs(&runs, &count);
        counts->at_top += ones;
        counts->from_middle += middle ? ones : 0;
        if (!count)
            break;
        HC_TRY(hc_pq_runs_next(&runs, count, &run, error));
        if (count_from(&runs, &run, top + 1))
            return hc_fail(error, HC_BAD_INPUT, "it has a level above the %" PRIu32 " that the schema allows", top);
        size_t at_top = count_from(&runs, &run, top);
        counts->at_top += at_top;
        if (middle)
            counts->from_middle += middle == top ? at_top : count_from(&runs, &run, middle);
    }
    return HC_OK;
}

hc_status hc_pq_levels_take(hc_view *bytes, const hc_pq_page *page, const hc_pq_leaf *leaf, hc_isa isa,
                            hc_buffer *memory, hc_pq_levels *levels, hc_error *error)
{
    size_t entries = (size_t)page->entries;
    hc_view runs;
    level_counts counts;
    unsigned width = bits_for(leaf->list_depth);
    HC_TRY(take_runs(bytes, page, false, width, memory, &runs, error));
    levels->repetitions = hc_pq_runs_of(runs, width, isa);
    HC_TRY(count_levels(levels->repetitions, entries, 1, leaf->list_depth, &counts, error));
    levels->rows = entries - counts.from_middle;

    width = bits_for(leaf->value_level);
    HC_TRY(take_runs(bytes, page, true, width, memory, &runs, error));
    levels->definitions = hc_pq_runs_of(runs, width, isa);
    HC_TRY(count_levels(levels->definitions, entries, leaf->null_level, leaf->value_level, &counts, error));
    levels->values = counts.at_top;
    levels->nulls = counts.from_middle - counts.at_top;

    /* In nested columns, writers differ on what this field counts, and Arrow has left it at 0 in any column. */
    if (page->nulls > 0 && leaf->value_level <= 1 && !leaf->list_depth && (size_t)page->nulls != levels->nulls)
        return hc_fail(error, HC_BAD_INPUT, "its header states %d nulls, but its levels have %zu", page->nulls,
                       levels->nulls);
    return HC_OK;
}

/* Eight bits become eight bytes: each byte keeps one bit of a copy, and an addition carries that to its top. */
static void spread_bits(const uint8_t *bits, size_t count, uint8_t *bytes)
{
    const uint64_t ones = 0x0101010101010101U;
    for (size_t i = 0; i < count; i += 8) {
        uint64_t spread = (((bits[i / 8] * ones & 0x8040201008040201U) + 0x7f * ones) >> 7) & ones;
        memcpy(bytes + i, &spread, sizeof spread);
    }
}

static size_t mark_valid(const hc_pq_runs *runs, const hc_pq_run *run, uint32_t value_level, uint8_t *valid)
{
    if (!run->packed) {
        memset(valid, run->repeated == value_level, run->count);
        return run->repeated == value_level ? run->count : 0;
    }
    if (runs->width == 1) {
        spread_bits(run->packed, run->count, valid);
        return count_ones(run->packed, run->count);
    }
    uint32_t levels[UNPACKED_AT_ONCE + HC_PQ_UNPACK_SLACK];
    hc_pq_unpack(runs->isa, run->packed, runs->width, run->count, levels);
    size_t present = 0;
    for (size_t i = 0; i < run->count; i++)
        present += valid[i] = levels[i] == value_level;
    return present;
}

hc_status hc_pq_levels_read_valid(hc_pq_levels *levels, const hc_pq_leaf *leaf, size_t count, uint8_t *valid,
                                  size_t *present, hc_error *error)
{
    *present = 0;
    for (hc_pq_run run; count; count -= run.count, valid += run.count) {
        HC_TRY(hc_pq_runs_next(&levels->definitions, HC_MIN(count, UNPACKED_AT_ONCE), &run, error));
        *present += mark_valid(&levels->definitions, &run, leaf->value_level, valid);
    }
    return HC_OK;
}
