/* Whole rows, for groups, tuples and tests.
 *
 * Counters are staged with their group's number and then sorted by it, so that the back end gets long runs: each
 * sketch is locked once, and comes into cache once, for many IDs. */
#include <stdlib.h>

#include "engine/grouper.h"

enum {
    STAGED_ROWS = 1 << 16
};

/* Where a tuple's form would have its hc_id_tag. Sketch files of kind `exact` store it. */
enum {
    TUPLE_TAG = 0x80
};

typedef struct {
    hc_count_sink common;
    hc_grouper grouper;
    hc_buffer *dictionaries; /* for each counted column's part: the counters of its entries, or empty */
    hc_buffer form;
    hc_buffer tuple_form;
    size_t *failed_row; /* the reader's, for the batch at hand */

    size_t capacity; /* rows staged for each column */
    size_t staged;
    uint64_t *counters;
    uint32_t *numbers;
    uint64_t *sorted;
    uint32_t *group_rows; /* by number; zeros between uses */
    hc_run *runs;

    uint64_t (*parts)[HC_BATCH_ROWS];
    uint32_t row_numbers[HC_BATCH_ROWS];
} row_sink;

static hc_cell *cell_of(const row_sink *sink, uint32_t number, size_t column)
{
    return &sink->grouper.groups[number]->cells[column];
}

static hc_status flush_column(row_sink *sink, size_t column, hc_error *error)
{
    const uint64_t *counters = sink->counters + column * sink->capacity;
    const uint32_t *numbers = sink->numbers + column * sink->capacity;
    uint32_t *next = sink->group_rows;
    size_t staged = sink->staged;
    for (size_t i = 0; i < staged; i++)
        next[numbers[i]]++;

    size_t run_count = 0;
    uint32_t start = 0;
    for (uint32_t number = HC_DROPPED + 1; number < sink->grouper.used; number++) {
        uint32_t rows = next[number];
        if (!rows)
            continue;
        hc_cell *cell = cell_of(sink, number, column);
        atomic_fetch_add_explicit(&cell->values, rows, memory_order_relaxed);
        sink->runs[run_count++] = (hc_run){&cell->target, rows};
        next[number] = start;
        start += rows;
    }
    next[HC_DROPPED] = start;

    uint64_t *sorted = sink->sorted;
    for (size_t i = 0; i < staged; i++)
        sorted[next[numbers[i]]++] = counters[i];
    memset(next, 0, sink->grouper.used * sizeof *next);
    hc_tally_enter(sink->common.tally, HC_STAGE_HASH);
    return run_count ? sink->common.lane->add(sink->common.lane, sorted, sink->runs, run_count, error) : HC_OK;
}

static hc_status flush(hc_count_sink *common, hc_error *error)
{
    row_sink *sink = (row_sink *)common;
    for (size_t column = 0; column < common->plan->sketches->columns.count; column++) {
        hc_tally_enter(common->tally, HC_STAGE_GROUP);
        HC_TRY(flush_column(sink, column, error));
    }
    sink->staged = 0;
    return HC_OK;
}

static hc_status copy_counters(row_sink *sink, const hc_values *values, uint64_t *into, hc_error *error)
{
    const void *counters;
    HC_TRY(hc_id_counters(hc_count_sink_identifier(&sink->common), values, into, &counters, error));
    if (counters != into)
        memcpy(into, counters, values->count * sizeof *into);
    return HC_OK;
}

static hc_status look_up_counters(row_sink *sink, const hc_column *column, hc_buffer *dictionary, uint64_t *counters,
                                  hc_error *error)
{
    if (!dictionary->size) {
        HC_TRY(hc_buffer_reserve(dictionary, column->values.count * sizeof *counters, error));
        HC_TRY(copy_counters(sink, &column->values, (uint64_t *)dictionary->data, error));
        dictionary->size = column->values.count * sizeof *counters;
    }
    const uint64_t *entries = (const uint64_t *)dictionary->data;
    const uint32_t *indices = column->indices;
    for (size_t i = 0, present = column->present; i < present; i++)
        counters[i] = entries[indices[i]];
    return HC_OK;
}

/* A counter for each row; that of a null is arbitrary. */
static hc_status row_counters(row_sink *sink, const hc_batch *batch, size_t part, uint64_t *counters, hc_error *error)
{
    const hc_column *column = &batch->columns[part];
    hc_status status = HC_OK;
    if (column->present)
        status = column->indices ? look_up_counters(sink, column, &sink->dictionaries[part], counters, error)
                                 : copy_counters(sink, &column->values, counters, error);
    if (status == HC_BAD_INPUT && !column->indices)
        *sink->failed_row = hc_row_of_value(column->valid, sink->common.identifier.failed_index);
    HC_TRY(status);
    for (size_t row = batch->rows, left = column->present; row > left; row--)
        counters[row - 1] = column->valid[row - 1] ? counters[--left] : 0;
    return HC_OK;
}

static hc_status tuple_counters(row_sink *sink, const hc_batch *batch, const hc_counted *counted, uint64_t *counters,
                                hc_error *error)
{
    for (size_t i = 0; i < counted->count; i++)
        HC_TRY(row_counters(sink, batch, counted->first + i, sink->parts[i], error));
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t parts[HC_MOST_KEYS];
        for (size_t i = 0; i < counted->count; i++)
            parts[i] = sink->parts[i][row];
        counters[row] = hc_id_tuple_counter(parts, counted->count);
    }
    return HC_OK;
}

/* Counts the rows in which a part is null, and drops them. */
static void drop_nulls(row_sink *sink, const hc_batch *batch, size_t column, uint32_t *numbers)
{
    const hc_counted *counted = &sink->common.plan->counted[column];
    bool any = false;
    for (const hc_column *part = batch->columns + counted->first;
         part < batch->columns + counted->first + counted->count; part++)
        for (size_t row = 0; part->present < batch->rows && row < batch->rows; row++)
            if (!part->valid[row]) {
                sink->group_rows[numbers[row]]++;
                numbers[row] = HC_DROPPED;
                any = true;
            }
    sink->group_rows[HC_DROPPED] = 0;
    for (size_t row = 0; any && row < batch->rows; row++) {
        uint32_t number = sink->row_numbers[row];
        if (sink->group_rows[number])
            atomic_fetch_add_explicit(&cell_of(sink, number, column)->nulls, sink->group_rows[number],
                                      memory_order_relaxed);
        sink->group_rows[number] = 0;
    }
}

/* `places` says where each part's next value is. */
static hc_status form_of_row(row_sink *sink, const hc_column *parts, size_t part_count, const size_t *places,
                             hc_view *form, hc_error *error)
{
    sink->tuple_form.size = 0;
    HC_TRY(hc_buffer_append_le(&sink->tuple_form, TUPLE_TAG, 1, error));
    for (size_t i = 0; i < part_count; i++) {
        size_t index = parts[i].indices ? parts[i].indices[places[i]] : places[i];
        sink->form.size = 0;
        HC_TRY(hc_id_append_form(&sink->common.identifier, &parts[i].values, index, &sink->form, error));
        if (part_count > 1)
            HC_TRY(hc_key_append_part(&sink->tuple_form, hc_buffer_view(&sink->form), error));
    }
    *form = hc_buffer_view(part_count > 1 ? &sink->tuple_form : &sink->form);
    return HC_OK;
}

/* For `exact`: stages whole numbers, and adds every other ID at once, as its form. */
static hc_status add_forms(row_sink *sink, const hc_batch *batch, size_t column, uint64_t *counters, uint32_t *numbers,
                           hc_error *error)
{
    const hc_counted *counted = &sink->common.plan->counted[column];
    const hc_column *parts = batch->columns + counted->first;
    size_t places[HC_MOST_KEYS] = {0};
    for (size_t row = 0; row < batch->rows; row++) {
        counters[row] = 0;
        if (numbers[row] != HC_DROPPED) {
            hc_view form;
            HC_TRY(form_of_row(sink, parts, counted->count, places, &form, error));
            if (form.data[0] == HC_TAG_INTEGER) {
                counters[row] = hc_id_form_counter(form);
            } else {
                hc_cell *cell = cell_of(sink, numbers[row], column);
                HC_TRY(hc_target_add_forms(&sink->common.plan->sketches->shape, &cell->target, &form, 1, error));
                cell->values++;
                numbers[row] = HC_DROPPED;
            }
        }
        for (size_t i = 0; i < counted->count; i++)
            places[i] += !parts[i].valid || parts[i].valid[row];
    }
    return HC_OK;
}

static hc_status stage_column(row_sink *sink, const hc_batch *batch, size_t column, hc_error *error)
{
    const hc_counted *counted = &sink->common.plan->counted[column];
    const hc_shape *shape = &sink->common.plan->sketches->shape;
    uint64_t *counters = sink->counters + column * sink->capacity + sink->staged;
    uint32_t *numbers = sink->numbers + column * sink->capacity + sink->staged;
    for (size_t part = counted->first; part < counted->first + counted->count; part++)
        if (batch->columns[part].new_dictionary)
            sink->dictionaries[part].size = 0;
    memcpy(numbers, sink->row_numbers, batch->rows * sizeof *numbers);
    drop_nulls(sink, batch, column, numbers);
    if (hc_needs_forms(shape, counted->count > 1 ? HC_TYPE_TEXT : batch->columns[counted->first].values.type))
        return add_forms(sink, batch, column, counters, numbers, error);
    return counted->count > 1 ? tuple_counters(sink, batch, counted, counters, error)
                              : row_counters(sink, batch, counted->first, counters, error);
}

static hc_status take_rows(hc_sink *base, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    row_sink *sink = (row_sink *)base;
    hc_tally *tally = sink->common.tally;
    hc_stage stage = tally->stage;
    sink->failed_row = failed_row;
    bool full = hc_grouper_is_full(&sink->grouper);
    if (full || sink->staged + batch->rows > sink->capacity)
        HC_TRY(flush(&sink->common, error));
    hc_tally_enter(tally, HC_STAGE_GROUP);
    if (full)
        hc_grouper_reset(&sink->grouper);
    HC_TRY(hc_grouper_number(&sink->grouper, batch, sink->row_numbers, tally, failed_row, error));
    hc_tally_enter(tally, HC_STAGE_IDENTIFY);
    for (size_t column = 0; column < sink->common.plan->sketches->columns.count; column++) {
        HC_TRY(stage_column(sink, batch, column, error));
        hc_count_sink_note_damage(&sink->common, column);
    }
    sink->staged += batch->rows;
    hc_tally_enter(tally, stage);
    return HC_OK;
}

static void destroy(hc_count_sink *common)
{
    row_sink *sink = (row_sink *)common;
    hc_grouper_free(&sink->grouper);
    for (size_t part = 0; sink->dictionaries && part < common->plan->first_key; part++)
        hc_buffer_free(&sink->dictionaries[part]);
    free(sink->dictionaries);
    hc_buffer_free(&sink->form);
    hc_buffer_free(&sink->tuple_form);
    free(sink->counters);
    free(sink->numbers);
    free(sink->sorted);
    free(sink->group_rows);
    free(sink->runs);
    free(sink->parts);
    free(sink);
}

hc_status hc_row_sink_create(const hc_count_sink *common, hc_count_sink **created, hc_error *error)
{
    hc_count_plan *plan = common->plan;
    size_t columns = plan->sketches->columns.count;
    row_sink *sink = calloc(1, sizeof *sink);
    if (!sink)
        return hc_fail_no_memory(error);
    *created = &sink->common;
    sink->common = *common;
    sink->common.base.take_rows = take_rows;
    sink->common.flush = flush;
    sink->common.destroy = destroy;
    HC_TRY(hc_grouper_init(&sink->grouper, plan, error));
    sink->capacity = HC_MAX(STAGED_ROWS / columns, HC_BATCH_ROWS);
    sink->dictionaries = calloc(plan->first_key, sizeof *sink->dictionaries);
    sink->counters = calloc(columns * sink->capacity, sizeof *sink->counters);
    sink->numbers = calloc(columns * sink->capacity, sizeof *sink->numbers);
    sink->sorted = calloc(sink->capacity, sizeof *sink->sorted);
    sink->group_rows = calloc(sink->grouper.capacity, sizeof *sink->group_rows);
    sink->runs = calloc(sink->capacity, sizeof *sink->runs);
    sink->parts = calloc(plan->options->tuples.count ? HC_MOST_KEYS : 1, sizeof *sink->parts);
    bool allocated = sink->dictionaries && sink->counters && sink->numbers && sink->sorted && sink->group_rows &&
                     sink->runs && sink->parts;
    return allocated ? HC_OK : hc_fail_no_memory(error);
}
