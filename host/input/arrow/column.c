#include "input/arrow/column.h"

enum {
    MOST_PREPARED_ENTRIES = 1 << 20 /* each takes about 25 bytes in each thread */
};

void hc_arrow_column_start(hc_arrow_column *column, const struct ArrowArray *batch, size_t slice_rows)
{
    column->most_entries = 0;
    column->dictionary_known = false;
    hc_arrow_column_resume(column, batch, slice_rows);
}

void hc_arrow_column_resume(hc_arrow_column *column, const struct ArrowArray *batch, size_t slice_rows)
{
    column->batch = batch;
    column->most_entries = HC_MIN(column->most_entries + slice_rows, MOST_PREPARED_ENTRIES);
}

/* None yet, of the array at a level of the column's leaf. */
static hc_status start_picks(hc_arrow_column *column, const struct ArrowArray *array, const hc_arrow_level *level,
                             hc_arrow_picks *picks, hc_error *error)
{
    hc_buffer *list = &column->lists[level - column->leaf->levels];
    HC_TRY(hc_buffer_reserve(list, HC_BATCH_ROWS * sizeof *picks->list, error));
    *picks = (hc_arrow_picks){.array = array, .level = level, .list = (int64_t *)list->data};
    return HC_OK;
}

static hc_status pick_rows(hc_arrow_column *column, int64_t first, size_t rows, hc_arrow_picks *picks, hc_error *error)
{
    HC_TRY(start_picks(column, column->batch, column->leaf->levels, picks, error));
    picks->first = first;
    picks->count = rows;
    return HC_OK;
}

static bool has_small_dictionary(const hc_arrow_column *column, const hc_arrow_picks *picks)
{
    return picks->repeats && (uint64_t)picks->array->length <= column->most_entries;
}

/* Goes down to the leaf or a list, and drops the nulls. If that is a small dictionary, `*is_indexed` is set, and the
 * column's `indices` have the picks. */
static hc_status descend(hc_arrow_column *column, hc_arrow_picks *picks, bool *is_indexed, hc_error *error)
{
    HC_TRY(hc_arrow_take_indices(picks, column->most_entries, &column->indices, column->valid, is_indexed, error));
    if (*is_indexed)
        return HC_OK;
    HC_TRY(hc_arrow_descend(picks, error));
    hc_arrow_drop_nulls(picks, column->valid);
    /* A sink's dictionary has no nulls. */
    *is_indexed =
        picks->level->layout > HC_ARROW_NULLS && has_small_dictionary(column, picks) && !hc_arrow_may_hold_nulls(picks);
    for (size_t i = 0; *is_indexed && i < picks->count; i++)
        column->indices.space[i] = (uint32_t)picks->list[i];
    column->indices.entries = column->indices.space;
    return HC_OK;
}

/* Leaves only the picks whose entry the sink has not had yet. */
static hc_status drop_seen(hc_arrow_column *column, hc_arrow_picks *picks, hc_error *error)
{
    if (!column->dictionary_known) {
        HC_TRY(hc_buffer_reserve(&column->seen, (size_t)picks->array->length, error));
        memset(column->seen.data, 0, (size_t)picks->array->length);
        column->dictionary_known = true;
    }
    uint8_t *seen = column->seen.data;
    size_t kept = 0;
#pragma GCC unroll 4
    for (const uint32_t *entry = column->indices.entries, *end = entry + picks->count; entry < end; entry++)
        if (__builtin_expect(!seen[*entry], 0)) {
            seen[*entry] = 1;
            picks->list[kept++] = *entry;
        }
    picks->count = kept;
    return HC_OK;
}

static hc_status send(hc_arrow_column *column, hc_arrow_picks picks, hc_sink *sink, hc_error *error);

static hc_status send_elements(hc_arrow_column *column, const hc_arrow_picks *lists, hc_sink *sink, hc_error *error)
{
    hc_arrow_picks elements;
    HC_TRY(start_picks(column, lists->array->children[0], lists->level + 1, &elements, error));
    elements.listed = true;
    for (size_t i = 0; i < lists->count; i++) {
        int64_t next;
        int64_t end;
        HC_TRY(hc_arrow_list_range(lists, i, &next, &end, error));
        for (; next < end; next++) {
            elements.list[elements.count++] = next;
            if (elements.count == HC_BATCH_ROWS) {
                HC_TRY(send(column, elements, sink, error));
                elements.count = 0;
            }
        }
    }
    return elements.count ? send(column, elements, sink, error) : HC_OK;
}

static hc_status send(hc_arrow_column *column, hc_arrow_picks picks, hc_sink *sink, hc_error *error)
{
    size_t picked = picks.count;
    bool is_indexed;
    HC_TRY(descend(column, &picks, &is_indexed, error));
    /* A null list is nothing, not a null. */
    if (picks.level->layout < HC_ARROW_NULLS)
        return send_elements(column, &picks, sink, error);
    size_t present = picks.count;
    if (is_indexed)
        HC_TRY(drop_seen(column, &picks, error));
    hc_values values;
    HC_TRY(hc_arrow_gather(&column->gatherer, &picks, column->leaf->type, &values, error));
    return sink->take_values(sink, column->number, &values, present, picked - present, error);
}

hc_status hc_arrow_column_send(hc_arrow_column *column, int64_t first, size_t rows, hc_sink *sink, hc_error *error)
{
    hc_arrow_picks picks;
    HC_TRY(pick_rows(column, first, rows, &picks, error));
    return send(column, picks, sink, error);
}

hc_status hc_arrow_column_align(hc_arrow_column *column, int64_t first, size_t rows, hc_column *aligned,
                                hc_error *error)
{
    hc_arrow_picks picks;
    HC_TRY(pick_rows(column, first, rows, &picks, error));
    if (column->lookup.keys)
        HC_TRY(hc_arrow_look_up(&column->lookup, column->leaf, &picks, error));
    bool is_indexed;
    HC_TRY(descend(column, &picks, &is_indexed, error));
    *aligned = (hc_column){.valid = picks.count < rows ? column->valid : NULL, .present = picks.count};
    if (!is_indexed) {
        /* The gatherer's memory, where the dictionary was, is used again. */
        column->dictionary_known = false;
        return hc_arrow_gather(&column->gatherer, &picks, column->leaf->type, &aligned->values, error);
    }

    if (!column->dictionary_known) {
        hc_arrow_picks entries = {.array = picks.array, .level = picks.level, .count = (size_t)picks.array->length};
        HC_TRY(hc_arrow_gather(&column->gatherer, &entries, column->leaf->type, &column->dictionary, error));
        column->dictionary_known = aligned->new_dictionary = true;
    }
    aligned->values = column->dictionary;
    aligned->indices = column->indices.entries;
    return HC_OK;
}

void hc_arrow_column_free(hc_arrow_column *column)
{
    hc_buffer_free(&column->seen);
    hc_arrow_gatherer_free(&column->gatherer);
    hc_arrow_lookup_free(&column->lookup);
    for (size_t i = 0; i < HC_LENGTH(column->lists); i++)
        hc_buffer_free(&column->lists[i]);
}
