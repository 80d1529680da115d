#include "input/arrow/picks.h"

#include <assert.h>

enum {
    BLOCK = 64 /* rows: a word of a bitmap, and a fixed number, of which compilers make vector code */
};

hc_status hc_arrow_fail_damaged(const char *cause, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "the array is damaged: %s", cause);
}

static int64_t least_buffers(hc_arrow_layout layout)
{
    switch (layout) {
    case HC_ARROW_NULLS:
    case HC_ARROW_RUNS:
        return 0;
    case HC_ARROW_STRUCT:
    case HC_ARROW_FIXED_LIST:
        return 1;
    case HC_ARROW_LIST_VIEW:
    case HC_ARROW_OFFSETS:
    case HC_ARROW_VIEWS:
        return 3;
    default:
        return 2;
    }
}

static bool has_buffers(const struct ArrowArray *array, hc_arrow_layout layout)
{
    int64_t buffers = least_buffers(layout);
    if (!array || array->length < 0 || array->offset < 0 || array->offset > INT64_MAX - array->length ||
        array->n_buffers < buffers || (array->n_buffers && !array->buffers))
        return false;
    return !array->length || buffers < 2 || (array->buffers[1] && (layout != HC_ARROW_LIST_VIEW || array->buffers[2]));
}

bool hc_arrow_fits(const struct ArrowArray *array, const hc_arrow_level *level)
{
    if (!has_buffers(array, level->layout))
        return false;
    if (level->layout == HC_ARROW_DICTIONARY)
        return array->dictionary != NULL;
    if (level->layout >= HC_ARROW_NULLS)
        return true;
    if (array->n_children <= level->child || !array->children || !array->children[level->child])
        return false;
    return level->layout != HC_ARROW_RUNS || has_buffers(array->children[0], HC_ARROW_PLAIN);
}

static void list_picks(hc_arrow_picks *picks)
{
    int64_t *list = picks->list;
    int64_t first = picks->first;
    for (size_t i = 0, count = picks->listed ? 0 : picks->count; i < count; i++)
        list[i] = first + (int64_t)i;
    picks->listed = true;
}

static void mark_nulls(hc_arrow_picks *picks)
{
    if (!hc_arrow_may_hold_nulls(picks))
        return;
    list_picks(picks);
    const void *bitmap = picks->array->buffers[0];
    int64_t offset = picks->array->offset;
    for (int64_t *pick = picks->list, *end = pick + picks->count; pick < end; pick++)
        if (*pick != HC_ARROW_NULL)
            *pick = hc_arrow_bit(bitmap, offset + *pick) ? *pick : HC_ARROW_NULL;
}

static hc_status enter_struct(hc_arrow_picks *picks, const struct ArrowArray *child, hc_error *error)
{
    int64_t offset = picks->array->offset;
    if (child->length < offset + picks->array->length)
        return hc_arrow_fail_damaged("a field is shorter than its struct", error);
    picks->first += offset;
    for (size_t i = 0; offset && picks->listed && i < picks->count; i++)
        picks->list[i] += picks->list[i] == HC_ARROW_NULL ? 0 : offset;
    return HC_OK;
}

static hc_status enter_dictionary(hc_arrow_picks *picks, const struct ArrowArray *dictionary, hc_error *error)
{
    list_picks(picks);
    const void *indices = picks->array->buffers[1];
    int64_t offset = picks->array->offset;
    int64_t entries = dictionary->length;
    hc_arrow_level level = *picks->level;
    for (int64_t *pick = picks->list, *end = pick + picks->count; pick < end; pick++) {
        if (*pick == HC_ARROW_NULL)
            continue;
        *pick = hc_arrow_integer(indices, offset + *pick, level.width, level.is_unsigned);
        if (*pick < (level.marks_nulls ? HC_ARROW_NULL : 0) || *pick >= entries)
            return hc_arrow_fail_damaged("an index lies outside its dictionary", error);
    }
    return HC_OK;
}

static int64_t end_of_run(const hc_arrow_picks *picks, int64_t run)
{
    const struct ArrowArray *ends = picks->array->children[0];
    return hc_arrow_integer(ends->buffers[1], ends->offset + run, picks->level->width, false);
}

/* The first of the runs that ends after the slot, or their number. */
static int64_t find_run(const hc_arrow_picks *picks, int64_t runs, int64_t slot)
{
    int64_t low = 0;
    for (int64_t high = runs; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (end_of_run(picks, middle) > slot)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static hc_status enter_runs(hc_arrow_picks *picks, const struct ArrowArray *values, hc_error *error)
{
    list_picks(picks);
    int64_t runs = HC_MIN(picks->array->children[0]->length, values->length);
    int64_t run = 0;
    int64_t known_from = 0;
    int64_t known_to = 0;
    for (size_t i = 0; i < picks->count; i++) {
        if (picks->list[i] == HC_ARROW_NULL)
            continue;
        int64_t slot = hc_arrow_slot(picks, i);
        if (slot < known_from || slot >= known_to) {
            run = find_run(picks, runs, slot);
            if (run >= runs)
                return hc_arrow_fail_damaged("its runs end too early", error);
            known_from = slot;
            known_to = end_of_run(picks, run);
        }
        picks->list[i] = run;
    }
    return HC_OK;
}

hc_status hc_arrow_descend(hc_arrow_picks *picks, hc_error *error)
{
    for (;; picks->level++) {
        const struct ArrowArray *array = picks->array;
        hc_arrow_layout layout = picks->level->layout;
        if (!hc_arrow_fits(array, picks->level))
            return hc_arrow_fail_damaged("it does not fit its schema", error);
        if (layout >= HC_ARROW_LIST)
            return HC_OK;
        const struct ArrowArray *child =
            layout == HC_ARROW_DICTIONARY ? array->dictionary : array->children[picks->level->child];
        mark_nulls(picks);
        HC_TRY(layout == HC_ARROW_STRUCT       ? enter_struct(picks, child, error)
               : layout == HC_ARROW_DICTIONARY ? enter_dictionary(picks, child, error)
                                               : enter_runs(picks, child, error));
        picks->repeats |= layout != HC_ARROW_STRUCT;
        picks->array = child;
    }
}

HC_ALWAYS_INLINE void widen_of_width(const uint8_t *restrict from, const hc_arrow_picks *codes, uint32_t width,
                                     bool is_unsigned, uint32_t *restrict indices)
{
    size_t count = codes->count;
    size_t done = 0;
    for (const int64_t *list = codes->list; codes->listed && done < count; done++)
        indices[done] = (uint32_t)hc_arrow_integer(from, list[done], width, is_unsigned);
    from += codes->first * width;
    for (; done + BLOCK <= count; done += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            indices[done + i] = (uint32_t)hc_arrow_integer(from, (int64_t)(done + i), width, is_unsigned);
    for (; done < count; done++)
        indices[done] = (uint32_t)hc_arrow_integer(from, (int64_t)done, width, is_unsigned);
}

/* Not inlined, or compilers forget that the two arrays lie apart. */
__attribute__((noinline)) static void widen_apart(const uint8_t *restrict from, const hc_arrow_picks *codes,
                                                  uint32_t *restrict indices)
{
    uint32_t width = codes->level->width;
    if (width == 4)
        widen_of_width(from, codes, 4, true, indices);
    else if (codes->level->is_unsigned)
        width == 2 ? widen_of_width(from, codes, 2, true, indices) : widen_of_width(from, codes, 1, true, indices);
    else
        width == 2 ? widen_of_width(from, codes, 2, false, indices) : widen_of_width(from, codes, 1, false, indices);
}

void hc_arrow_widen(const hc_arrow_picks *picks, uint32_t *numbers)
{
    widen_apart((const uint8_t *)picks->array->buffers[1] + picks->array->offset * picks->level->width, picks, numbers);
}

/* They make whole blocks, or zeros follow them. */
static const uint32_t *find_indices(const hc_arrow_picks *codes, uint32_t *space)
{
    uint32_t width = codes->level->width;
    const uint8_t *from = (const uint8_t *)codes->array->buffers[1] + codes->array->offset * width;
    size_t after = (size_t)(codes->array->length - codes->first) - codes->count;
    if (width == sizeof *space && (uintptr_t)from % width == 0 && !codes->listed && codes->count % BLOCK == 0 &&
        after * width >= HC_PADDING)
        return (const uint32_t *)(const void *)from + codes->first;
    hc_arrow_widen(codes, space);
    memset(space + codes->count, 0, BLOCK * sizeof *space);
    return space;
}

/* An index that is negative, or beyond the last entry, sets a sign bit. It reads whole blocks. */
static bool any_lies_outside(const uint32_t *indices, size_t count, uint32_t entries)
{
    uint32_t signs = 0;
    for (size_t first = 0; first < count; first += BLOCK)
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK; i++)
            signs |= indices[first + i] | (entries - 1 - indices[first + i]);
    return signs >> 31;
}

hc_status hc_arrow_take_indices(hc_arrow_picks *picks, size_t most_entries, hc_arrow_indices *indices, uint8_t *valid,
                                bool *taken, hc_error *error)
{
    hc_arrow_picks codes = *picks;
    *taken = false;
    for (;; codes.level++) {
        if (codes.listed || !codes.count || !hc_arrow_fits(codes.array, codes.level))
            return HC_OK;
        if (codes.level->layout != HC_ARROW_STRUCT || hc_arrow_may_hold_nulls(&codes))
            break;
        const struct ArrowArray *child = codes.array->children[codes.level->child];
        HC_TRY(enter_struct(&codes, child, error));
        codes.array = child;
    }
    hc_arrow_picks entries = {codes.array->dictionary, codes.level + 1, .listed = true, .list = picks->list,
                              .repeats = true};
    *taken = codes.level->layout == HC_ARROW_DICTIONARY && codes.level->width <= sizeof(uint32_t) &&
             entries.level->layout > HC_ARROW_NULLS && hc_arrow_fits(entries.array, entries.level) &&
             (uint64_t)entries.array->length <= most_entries && !hc_arrow_may_hold_nulls(&entries);
    if (!*taken)
        return HC_OK;
    hc_arrow_drop_nulls(&codes, valid);
    entries.count = codes.count;
    *picks = entries;
    indices->entries = find_indices(&codes, indices->space);
    if (any_lies_outside(indices->entries, codes.count, (uint32_t)entries.array->length))
        return hc_arrow_fail_damaged("an index lies outside its dictionary", error);
    return HC_OK;
}

/* NULL unless only structs lie above it, and the leaf is its entries. */
static const struct ArrowArray *dictionary_of(const struct ArrowArray *array, const hc_arrow_level **level)
{
    for (; (*level)->layout == HC_ARROW_STRUCT && hc_arrow_fits(array, *level); ++*level)
        array = array->children[(*level)->child];
    if ((*level)->layout != HC_ARROW_DICTIONARY || !hc_arrow_fits(array, (*level)++))
        return NULL;
    return (*level)->layout > HC_ARROW_NULLS && hc_arrow_fits(array->dictionary, *level) ? array->dictionary : NULL;
}

bool hc_arrow_share_dictionary(const struct ArrowArray *batch, const struct ArrowArray *other,
                               const hc_arrow_leaf *leaf)
{
    const hc_arrow_level *level = leaf->levels;
    const struct ArrowArray *ours = dictionary_of(batch, &level);
    const struct ArrowArray *theirs = ours ? dictionary_of(other, &(const hc_arrow_level *){leaf->levels}) : NULL;
    if (!theirs || ours->length != theirs->length || ours->offset != theirs->offset ||
        ours->n_buffers != theirs->n_buffers || !ours->null_count != !theirs->null_count)
        return false;
    /* The last buffer of views holds the sizes of the others, and producers write it anew for each batch. */
    size_t buffers = (size_t)ours->n_buffers - (level->layout == HC_ARROW_VIEWS);
    return memcmp(ours->buffers, theirs->buffers, buffers * sizeof *ours->buffers) == 0;
}

uint64_t hc_arrow_read_bits(const uint8_t *bitmap, int64_t slot, size_t count)
{
    size_t skipped = (size_t)slot % 8;
    __uint128_t bits = 0;
    if (count == BLOCK && !skipped)
        return hc_load_le64(bitmap + slot / 8);
    memcpy(&bits, bitmap + slot / 8, (skipped + count + 7) / 8);
    return (uint64_t)(bits >> skipped) & UINT64_MAX >> (BLOCK - count);
}

/* A null's mark becomes the value's sign bit. An index has it there already. A float without its sign is NaN if it is
 * above infinity, so adding a fraction of all ones carries into the sign bit. This works on a word of values at once.
 */
HC_ALWAYS_INLINE uint64_t find_unmarked(const uint8_t *values, bool is_real, uint32_t width, size_t count)
{
    uint64_t ones = UINT64_MAX / (UINT64_MAX >> (64 - 8 * width));
    uint64_t signs = ones << (8 * width - 1);
    uint64_t kept = is_real ? ~signs : UINT64_MAX;
    uint64_t added = is_real ? ones * ((UINT64_C(1) << (width == 8 ? 52 : width == 4 ? 23 : 10)) - 1) : 0;
    uint64_t any = count < BLOCK ? signs : 0;
    if (!any)
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK * width / 8; i++)
            any |= (hc_load_le64(values + 8 * i) & kept) + added;
    uint64_t bits = UINT64_MAX >> (BLOCK - count);
    if (any & signs)
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            uint64_t value = (uint64_t)hc_arrow_integer(values, (int64_t)i, width, true);
            bits ^= (((value & kept) + added) >> (8 * width - 1) & 1) << i;
        }
    return bits;
}

/* A bit for each of up to BLOCK picks: whether it has a value. */
static uint64_t find_present(const hc_arrow_picks *picks, size_t first, size_t count)
{
    int64_t slot = hc_arrow_slot(picks, first);
    if (!picks->level->marks_nulls)
        return hc_arrow_read_bits(picks->array->buffers[0], slot, count);
    uint32_t width = picks->level->width;
    bool is_real = picks->level->layout != HC_ARROW_DICTIONARY;
    const uint8_t *values = (const uint8_t *)picks->array->buffers[1] + slot * width;
    return width == 8   ? find_unmarked(values, is_real, 8, count)
           : width == 4 ? find_unmarked(values, is_real, 4, count)
           : width == 2 ? find_unmarked(values, is_real, 2, count)
                        : find_unmarked(values, false, 1, count);
}

/* Each byte keeps one bit of a copy of eight, and an addition carries that to its top. */
void hc_arrow_spread_bits(uint64_t bits, uint8_t *bytes)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK; i += 8) {
        uint64_t eight = (((bits >> i & 0xff) * ones & UINT64_C(0x8040201008040201)) + 0x7f * ones) >> 7 & ones;
        memcpy(bytes + i, &eight, sizeof eight);
    }
}

/* For picks that are rows in a row. They stay so if none is null. */
static void drop_null_rows(hc_arrow_picks *picks, uint8_t *valid)
{
    uint64_t present[HC_BATCH_ROWS / BLOCK];
    bool has_nulls = false;
    size_t count = picks->count;
    assert(count <= HC_BATCH_ROWS);
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t rows = HC_MIN(count - first, BLOCK);
        present[first / BLOCK] = find_present(picks, first, rows);
        has_nulls |= present[first / BLOCK] != UINT64_MAX >> (BLOCK - rows);
    }
    if (!has_nulls)
        return;
    int64_t *next = picks->list;
    for (size_t first = 0; first < count; first += BLOCK) {
        uint64_t bits = present[first / BLOCK];
        hc_arrow_spread_bits(bits, valid + first);
        for (int64_t row = picks->first + (int64_t)first; bits; bits &= bits - 1)
            *next++ = row + __builtin_ctzll(bits);
    }
    picks->count = (size_t)(next - picks->list);
    picks->listed = true;
}

void hc_arrow_drop_nulls(hc_arrow_picks *picks, uint8_t *valid)
{
    size_t count = picks->count;
    if (picks->level->layout == HC_ARROW_NULLS) {
        memset(valid, 0, count);
        picks->count = 0;
    } else if (picks->listed) {
        mark_nulls(picks);
        int64_t *list = picks->list;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t pick = list[i];
            list[kept] = pick;
            kept += valid[i] = pick != HC_ARROW_NULL; /* no branch, since nulls come at random */
        }
        picks->count = kept;
    } else if (picks->level->marks_nulls || hc_arrow_may_hold_nulls(picks)) {
        drop_null_rows(picks, valid);
    }
}

hc_status hc_arrow_list_range(const hc_arrow_picks *lists, size_t pick, int64_t *start, int64_t *end, hc_error *error)
{
    const struct ArrowArray *array = lists->array;
    uint32_t width = lists->level->width;
    int64_t slot = hc_arrow_slot(lists, pick);
    bool overflows = false;
    if (lists->level->layout == HC_ARROW_FIXED_LIST) {
        overflows = __builtin_mul_overflow(slot, width, start) || __builtin_add_overflow(*start, width, end);
    } else {
        *start = hc_arrow_integer(array->buffers[1], slot, width, false);
        if (lists->level->layout == HC_ARROW_LIST)
            *end = hc_arrow_integer(array->buffers[1], slot + 1, width, false);
        else
            overflows = __builtin_add_overflow(*start, hc_arrow_integer(array->buffers[2], slot, width, false), end);
    }
    if (overflows || *start < 0 || *end < *start || *end > array->children[0]->length)
        return hc_arrow_fail_damaged("a list lies outside its elements", error);
    return HC_OK;
}
