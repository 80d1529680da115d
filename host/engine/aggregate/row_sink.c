/* Whole rows, for groups and tuples. */
#include <stdlib.h>

#include "engine/aggregate/codes/group_coder.h"
#include "engine/aggregate/sink.h"
#include "engine/scan/columns/compaction.h"
#include "engine/scan/filter/selection.h"

/* Where a tuple's form would have its hc_id_tag. Sketch files of kind `exact` store it. */
enum {
    TUPLE_TAG = 0x80
};

enum {
    RECENT_GROUP_BITS = 12
};

/* The rows of a batch that one metric counts. */
typedef struct {
    size_t rows;
    const hc_column *parts;
    size_t part_count;
    hc_buffer *dictionaries; /* its parts' */
    hc_row_codes groups;
} metric_rows;

typedef struct {
    hc_count_sink common;
    hc_group_coder groups;
    const uint32_t *numbers; /* of the batch's groups in the decoding channel; NULL until they are needed */
    hc_buffer *dictionaries; /* for each counted column's part: the counters of its entries, or empty */
    hc_buffer form;
    hc_staged_forms forms;
    size_t *failed_row; /* the reader's, for the batch at hand */

    hc_column selected_parts[HC_MOST_KEYS];
    hc_compaction compactions[HC_MOST_KEYS];
    uint64_t selected_codes[HC_BATCH_ROWS + HC_PADDING];
    uint64_t recent_groups[1 << RECENT_GROUP_BITS]; /* that are known to exist; each is the complement of a code */

    uint64_t (*parts)[HC_BATCH_ROWS];
    uint64_t counters[HC_BATCH_ROWS];
    uint64_t cell_codes[HC_BATCH_ROWS];
    uint64_t cell_list[HC_BATCH_ROWS / HC_ROWS_PER_LISTED];
    uint32_t selected_numbers[HC_BATCH_ROWS + HC_PADDING];
} row_sink;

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
    const void *entries = dictionary->data;
    if (!dictionary->size) {
        size_t size = column->values.count * sizeof *counters;
        HC_TRY(hc_buffer_reserve(dictionary, size, error));
        HC_TRY(hc_id_counters(hc_count_sink_identifier(&sink->common), &column->values, (uint64_t *)dictionary->data,
                              &entries, error));
        /* Integers are their own counters, and are read where they lie. */
        dictionary->size = entries == dictionary->data ? size : 0;
    }
    hc_gather_words(entries, column->indices, column->present, counters);
    return HC_OK;
}

/* A counter for each row; that of a null is arbitrary. */
static hc_status row_counters(row_sink *sink, const metric_rows *batch, size_t part, uint64_t *counters,
                              hc_error *error)
{
    const hc_column *column = &batch->parts[part];
    hc_status status = HC_OK;
    if (column->present)
        status = column->indices ? look_up_counters(sink, column, &batch->dictionaries[part], counters, error)
                                 : copy_counters(sink, &column->values, counters, error);
    if (status == HC_BAD_INPUT && !column->indices)
        *sink->failed_row = hc_row_of_value(column->valid, sink->common.identifier.failed_index);
    HC_TRY(status);
    hc_spread_over_rows(column, batch->rows, 0, counters);
    return HC_OK;
}

static hc_status tuple_counters(row_sink *sink, const metric_rows *batch, uint64_t *counters, hc_error *error)
{
    for (size_t i = 0; i < batch->part_count; i++)
        HC_TRY(row_counters(sink, batch, i, sink->parts[i], error));
    _Static_assert((int)HC_MOST_KEYS <= (int)HC_MOST_TUPLE_PARTS,
                   "the grammar allows no longer tuple than can be hashed");
    hc_id_tuple_counters(sink->common.identifier.isa, (const uint64_t *)sink->parts, HC_BATCH_ROWS, batch->part_count,
                         batch->rows, counters);
    return HC_OK;
}

static bool has_nulls(const metric_rows *batch)
{
    for (size_t part = 0; part < batch->part_count; part++)
        if (batch->parts[part].present < batch->rows)
            return true;
    return false;
}

/* The codes of the rows' cells, in the same form as those of their groups. */
static hc_row_codes cells_of(hc_row_codes groups, size_t column, size_t rows, uint64_t *restrict codes)
{
    size_t count = groups.is_constant ? 1 : groups.places ? groups.list_size : rows;
    const uint64_t *restrict from = groups.codes;
    /* In fixed steps, so that compilers use vectors. */
    for (size_t first = 0; column && first < count; first += 4)
        for (size_t i = 0; i < 4; i++)
            codes[first + i] = hc_cell_code(from[first + i], column);
    groups.codes = column ? codes : from;
    return groups;
}

/* A row in which a part is null becomes a record of nulls. A row that is passed over keeps HC_CODE_FAULT. */
static void find_cell_codes(row_sink *sink, const metric_rows *batch, size_t column)
{
    size_t rows = batch->rows;
    uint64_t *codes = sink->cell_codes;
    bool is_short = batch->groups.is_constant || batch->groups.places;
    const uint64_t *spelled =
        hc_spell_out(cells_of(batch->groups, column, rows, is_short ? sink->cell_list : codes), rows, codes);
    if (spelled != codes)
        memcpy(codes, spelled, rows * sizeof *codes);
    for (size_t part = 0; part < batch->part_count; part++) {
        if (batch->parts[part].present == rows)
            continue;
        const uint8_t *valid = batch->parts[part].valid;
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++)
            codes[row] |= (uint64_t)(valid[row] ^ 1) * HC_RECORD_NULLS;
    }
}

/* Leaves out the rows that have HC_CODE_FAULT, if there may be any. */
static hc_status route_rows(row_sink *sink, const uint8_t *counters, size_t rows, bool has_faults, hc_error *error)
{
    size_t kept = 0;
    uint64_t *codes = sink->cell_codes;
    hc_tally_enter(sink->common.tally, HC_STAGE_GROUP);
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        uint64_t counter = hc_load_le64(counters + row * sizeof counter);
        sink->counters[row] = codes[row] & HC_RECORD_NULLS ? 1 : counter;
    }
    for (size_t row = 0; has_faults && row < rows; row++)
        if (codes[row] != HC_CODE_FAULT) {
            sink->counters[kept] = sink->counters[row];
            codes[kept++] = codes[row];
        }
    return hc_router_add(sink->common.router, (hc_row_codes){codes}, sink->counters, has_faults ? kept : rows, error);
}

/* `places` says where each part's next value is. */
static size_t index_of(const hc_column *parts, const size_t *places, size_t part)
{
    return parts[part].indices ? parts[part].indices[places[part]] : places[part];
}

static hc_status stage_tuple(row_sink *sink, const hc_column *parts, size_t part_count, const size_t *places,
                             uint64_t cell, hc_error *error)
{
    hc_buffer *bytes = &sink->forms.bytes;
    size_t start = bytes->size;
    HC_TRY(hc_buffer_append_le(bytes, TUPLE_TAG, 1, error));
    for (size_t i = 0; i < part_count; i++) {
        sink->form.size = 0;
        HC_TRY(hc_id_append_form(&sink->common.identifier, &parts[i].values, index_of(parts, places, i), &sink->form,
                                 error));
        HC_TRY(hc_append_sized(bytes, hc_buffer_view(&sink->form), error));
    }
    return hc_stage_appended(&sink->forms, start, cell, error);
}

/* For `exact`: gives whole numbers their counters, and routes every other ID at once, as its form. */
static hc_status route_forms(row_sink *sink, const metric_rows *batch, hc_error *error)
{
    const hc_column *parts = batch->parts;
    size_t places[HC_MOST_KEYS] = {0};
    size_t plain = 0; /* rows */
    if (batch->part_count == 1 && !parts->indices && !has_nulls(batch) && !sink->groups.skipped)
        HC_TRY(hc_stage_plain_texts(&sink->forms, &parts->values, &plain, batch->rows, sink->cell_codes, error));
    for (; places[0] < plain; places[0]++)
        sink->cell_codes[places[0]] = HC_CODE_FAULT;
    for (size_t row = plain; row < batch->rows; row++) {
        uint64_t *cell = &sink->cell_codes[row];
        if (hc_kind_of_code(*cell) == HC_RECORD_COUNTER) {
            bool is_whole = false;
            HC_TRY(batch->part_count > 1 ? stage_tuple(sink, parts, batch->part_count, places, *cell, error)
                                         : hc_stage_unless_whole(&sink->forms, &sink->common.identifier, &parts->values,
                                                                 index_of(parts, places, 0), *cell, &is_whole,
                                                                 &sink->counters[row], error));
            *cell = is_whole ? *cell : HC_CODE_FAULT;
        }
        for (size_t i = 0; i < batch->part_count; i++)
            places[i] += !parts[i].valid || parts[i].valid[row];
    }
    return hc_router_add_forms(sink->common.router, &sink->forms, error);
}

/* A counter for each row, perhaps in the batch's own memory. */
static hc_status column_counters(row_sink *sink, const metric_rows *batch, const void **counters, hc_error *error)
{
    const hc_column *column = batch->parts;
    *counters = sink->counters;
    if (batch->part_count > 1)
        return tuple_counters(sink, batch, sink->counters, error);
    if (column->indices || column->present < batch->rows)
        return row_counters(sink, batch, 0, sink->counters, error);
    hc_status status =
        hc_id_counters(hc_count_sink_identifier(&sink->common), &column->values, sink->counters, counters, error);
    if (status == HC_BAD_INPUT)
        *sink->failed_row = sink->common.identifier.failed_index;
    return status;
}

static hc_status route_column(row_sink *sink, const metric_rows *batch, size_t column, hc_error *error)
{
    const hc_count_plan *plan = sink->common.plan;
    hc_tally_enter(sink->common.tally, HC_STAGE_IDENTIFY);
    for (size_t part = 0; part < batch->part_count; part++)
        if (batch->parts[part].new_dictionary)
            batch->dictionaries[part].size = 0;
    if (!batch->rows)
        return HC_OK;
    if (hc_needs_forms(&plan->sketches->shape, batch->part_count > 1 ? HC_TYPE_TEXT : batch->parts->values.type)) {
        find_cell_codes(sink, batch, column);
        HC_TRY(route_forms(sink, batch, error));
        return route_rows(sink, (const uint8_t *)sink->counters, batch->rows, true, error);
    }
    const void *counters;
    HC_TRY(column_counters(sink, batch, &counters, error));
    hc_tally_enter(sink->common.tally, HC_STAGE_GROUP);
    if (!sink->groups.skipped && !has_nulls(batch))
        return hc_router_add(sink->common.router, cells_of(batch->groups, column, batch->rows, sink->cell_codes),
                             counters, batch->rows, error);
    find_cell_codes(sink, batch, column);
    return route_rows(sink, counters, batch->rows, sink->groups.skipped, error);
}

static hc_status select_rows(row_sink *sink, const uint8_t *selection, metric_rows *rows, hc_error *error)
{
    hc_isa isa = sink->common.identifier.isa;
    size_t all = rows->rows;
    hc_row_codes *groups = &rows->groups;
    if (groups->is_constant) {
        rows->rows = hc_keep_selected(isa, selection, 1, selection, all, sink->selected_codes);
    } else if (groups->places) {
        rows->rows =
            hc_keep_selected(isa, groups->places, sizeof *groups->places, selection, all, sink->selected_numbers);
        groups->places = sink->selected_numbers;
    } else {
        rows->rows = hc_keep_selected(isa, groups->codes, sizeof *groups->codes, selection, all, sink->selected_codes);
        groups->codes = sink->selected_codes;
    }
    for (size_t i = 0; i < rows->part_count; i++) {
        sink->selected_parts[i] = rows->parts[i];
        HC_TRY(hc_compact(isa, &sink->compactions[i], selection, all, rows->rows, &sink->selected_parts[i], error));
    }
    rows->parts = sink->selected_parts;
    return HC_OK;
}

/* The device has the IDs, and gets a group's number for each row that the metric counts. All metrics share those. */
static hc_status count_on_device(row_sink *sink, const hc_values *rows, const uint8_t *selection, size_t metric,
                                 hc_error *error)
{
    hc_count_sink *common = &sink->common;
    hc_channel *channel = common->decoding_channel;
    hc_group_coder_drop_list(&sink->groups, rows->count);
    bool is_constant = sink->groups.coded.is_constant;
    if (!sink->numbers)
        HC_TRY(hc_device_groups_number(common->plan->device_groups, common->thread, channel, sink->groups.coded.codes,
                                       is_constant ? 1 : rows->count, &sink->numbers, error));
    channel->decoder->is_unwanted =
        channel->decoder->is_optional && !hc_device_groups_are_few(common->plan->device_groups);
    const uint32_t *numbers = sink->numbers;
    hc_row_groups groups = {(uint32_t)metric, is_constant ? NULL : numbers, numbers[0]};
    if (selection) {
        for (size_t row = 0; row < rows->count; row++)
            sink->selected_numbers[row] = selection[row] ? numbers[is_constant ? 0 : row] : HC_NO_GROUP;
        groups.groups = sink->selected_numbers;
    }
    return channel->decoder->count_rows(channel->decoder, rows, groups, error);
}

static hc_status route_metric(row_sink *sink, const hc_batch *batch, size_t index, hc_error *error)
{
    const hc_metric *metric = &sink->common.plan->query->metrics[index];
    const uint8_t *selection = batch->selections ? batch->selections[index] : NULL;
    const hc_values *ids = &batch->columns[metric->first_column].values;
    if (hc_is_on_device(ids))
        return count_on_device(sink, ids, selection, index, error);
    metric_rows rows = {batch->rows, batch->columns + metric->first_column, metric->part_count,
                        sink->dictionaries + metric->first_column, sink->groups.coded};
    if (selection)
        HC_TRY(select_rows(sink, selection, &rows, error));
    hc_status status = route_column(sink, &rows, index, error);
    if (status != HC_OK && *sink->failed_row < rows.rows)
        *sink->failed_row = hc_row_of_value(selection, *sink->failed_row);
    return status;
}

/* A group exists even if no metric counts a row of it. A record of no nulls says so. */
static hc_status make_groups_exist(row_sink *sink, size_t rows, hc_error *error)
{
    size_t count = 0;
    hc_group_coder_drop_list(&sink->groups, rows);
    for (size_t row = 0; row < (sink->groups.coded.is_constant ? 1 : rows); row++) {
        uint64_t code = sink->groups.coded.codes[row];
        uint64_t *recent = &sink->recent_groups[code * HC_SPREAD >> (64 - RECENT_GROUP_BITS)];
        if (code != HC_CODE_FAULT && *recent != ~code) {
            *recent = ~code;
            sink->counters[count] = 0;
            sink->cell_codes[count++] = code | HC_RECORD_NULLS;
        }
    }
    return hc_router_add(sink->common.router, (hc_row_codes){sink->cell_codes}, sink->counters, count, error);
}

static hc_status take_rows(hc_sink *base, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    row_sink *sink = (row_sink *)base;
    const hc_plan *plan = sink->common.plan->query;
    sink->failed_row = failed_row;
    sink->numbers = NULL;
    hc_stage stage = hc_tally_enter(sink->common.tally, HC_STAGE_GROUP);
    HC_TRY(hc_group_coder_code(&sink->groups, batch->columns + plan->first_key, batch->rows, failed_row, error));
    sink->common.tally->skipped_rows += sink->groups.skipped;
    bool all_select = batch->selections && plan->key_count;
    for (size_t i = 0; i < plan->metric_count; i++) {
        HC_TRY(route_metric(sink, batch, i, error));
        all_select = all_select && batch->selections[i];
    }
    if (all_select)
        HC_TRY(make_groups_exist(sink, batch->rows, error));
    hc_tally_enter(sink->common.tally, stage);
    return HC_OK;
}

static void destroy(hc_count_sink *common)
{
    row_sink *sink = (row_sink *)common;
    hc_group_coder_free(&sink->groups);
    for (size_t part = 0; sink->dictionaries && part < common->plan->query->first_key; part++)
        hc_buffer_free(&sink->dictionaries[part]);
    free(sink->dictionaries);
    for (size_t i = 0; i < HC_MOST_KEYS; i++)
        hc_compaction_free(&sink->compactions[i]);
    hc_buffer_free(&sink->form);
    hc_staged_forms_free(&sink->forms);
    free(sink->parts);
    free(sink);
}

hc_status hc_row_sink_create(const hc_count_sink *common, hc_count_sink **created, hc_error *error)
{
    hc_count_plan *plan = common->plan;
    row_sink *sink = HC_TRY_ALLOC(calloc(1, sizeof *sink), error);
    *created = &sink->common;
    sink->common = *common;
    sink->common.base.take_rows = take_rows;
    sink->common.destroy = destroy;
    HC_TRY(hc_group_coder_init(&sink->groups, &plan->codes, plan->query, error));
    sink->dictionaries = calloc(plan->query->first_key, sizeof *sink->dictionaries);
    sink->parts = calloc(hc_plan_has_tuples(plan->query) ? HC_MOST_KEYS : 1, sizeof *sink->parts);
    return sink->dictionaries && sink->parts ? HC_OK : hc_fail_no_memory(error);
}
