#include "input/arrow/picks.h"

#include "base/isa.h"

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
        if (*pick < 0 || *pick >= entries)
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

/* Returns whether any lies outside. A negative index becomes a huge one. Compilers make vector code of whole blocks. */
HC_ALWAYS_INLINE bool narrow_indices(const uint8_t *restrict from, size_t count, uint32_t width, bool is_unsigned,
                                     uint32_t entries, uint32_t *restrict indices)
{
    uint32_t outside = 0;
    size_t done = 0;
    for (; done + HC_PADDING <= count; done += HC_PADDING)
        for (size_t i = 0; i < HC_PADDING; i++)
            outside |= (indices[done + i] =
                            (uint32_t)hc_arrow_integer(from, (int64_t)(done + i), width, is_unsigned)) >= entries;
    for (; done < count; done++)
        outside |= (indices[done] = (uint32_t)hc_arrow_integer(from, (int64_t)done, width, is_unsigned)) >= entries;
    return outside;
}

hc_status hc_arrow_take_indices(hc_arrow_picks *picks, size_t most_entries, uint32_t *indices, bool *taken,
                                hc_error *error)
{
    hc_arrow_picks codes = *picks;
    *taken = false;
    for (; !codes.listed && hc_arrow_fits(codes.array, codes.level) && !hc_arrow_may_hold_nulls(&codes);
         codes.level++) {
        *taken = codes.level->layout == HC_ARROW_DICTIONARY;
        if (codes.level->layout != HC_ARROW_STRUCT)
            break;
        const struct ArrowArray *child = codes.array->children[codes.level->child];
        HC_TRY(enter_struct(&codes, child, error));
        codes.array = child;
    }
    if (!*taken)
        return HC_OK;
    hc_arrow_level level = *codes.level;
    hc_arrow_picks entries = {codes.array->dictionary, codes.level + 1, .listed = true, .list = picks->list,
                              .repeats = true};
    *taken = level.width <= sizeof *indices && entries.level->layout > HC_ARROW_NULLS &&
             hc_arrow_fits(entries.array, entries.level) && (uint64_t)entries.array->length <= most_entries &&
             !hc_arrow_may_hold_nulls(&entries);
    if (!*taken || !codes.count) {
        *taken = false;
        return HC_OK;
    }
    const uint8_t *from = (const uint8_t *)codes.array->buffers[1] + hc_arrow_slot(&codes, 0) * level.width;
    uint32_t length = (uint32_t)entries.array->length;
    bool is_damaged = level.width == 4 ? narrow_indices(from, codes.count, 4, true, length, indices)
                      : level.width == 2
                          ? (level.is_unsigned ? narrow_indices(from, codes.count, 2, true, length, indices)
                                               : narrow_indices(from, codes.count, 2, false, length, indices))
                      : level.is_unsigned ? narrow_indices(from, codes.count, 1, true, length, indices)
                                          : narrow_indices(from, codes.count, 1, false, length, indices);
    *picks = entries;
    return is_damaged ? hc_arrow_fail_damaged("an index lies outside its dictionary", error) : HC_OK;
}

/* Neither loop branches on a null, since nulls come at random. */
void hc_arrow_drop_nulls(hc_arrow_picks *picks, uint8_t *valid)
{
    size_t count = picks->count;
    int64_t *list = picks->list;
    size_t kept = 0;
    if (picks->level->layout == HC_ARROW_NULLS) {
        memset(valid, 0, count);
    } else if (picks->listed) {
        mark_nulls(picks);
        for (size_t i = 0; i < count; i++) {
            int64_t pick = list[i];
            list[kept] = pick;
            kept += valid[i] = pick != HC_ARROW_NULL;
        }
    } else if (hc_arrow_may_hold_nulls(picks)) {
        const void *bitmap = picks->array->buffers[0];
        int64_t offset = picks->array->offset;
        for (int64_t i = 0, first = picks->first; i < (int64_t)count; i++) {
            list[kept] = first + i;
            kept += valid[i] = hc_arrow_bit(bitmap, offset + first + i);
        }
        picks->listed = kept < count;
    } else {
        kept = count;
    }
    picks->count = kept;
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
