#include "engine/scan/relay.h"

#include <stdlib.h>

#include "engine/scan/filter/row_test.h"
#include "engine/scan/filter/selection.h"
#include "engine/scan/operands.h"

/* The selected rows of one wanted column. */
typedef struct {
    hc_buffer items; /* values or indices */
    hc_buffer valid;
    uint64_t dictionary; /* the one that the sink knows */
    hc_buffer given;     /* for the short way: a byte for each of its entries, 1 once the sink has had it */
} outlet;

struct hc_relay {
    hc_sink base;
    hc_row_filter filter;
    hc_sink *next;
    hc_tally *tally;
    const hc_request *request;
    const hc_read_options *options;
    hc_row_test *test; /* NULL without --where */
    bool saw_a_row;
    bool kept_a_row;

    const hc_open_input *input;
    hc_operands operands;
    bool *tested; /* these two by place in the selection */
    bool *needed;
    hc_bounds *bounds; /* for each tested column */

    outlet *outlets;
    hc_column *columns;
    hc_buffer entries;
    uint8_t selected[HC_BATCH_ROWS + HC_PADDING];
    uint8_t selected_values[HC_BATCH_ROWS + HC_PADDING];
    uint32_t new_entries[HC_BATCH_ROWS + 1];
};

static size_t wanted_count(const hc_relay *relay)
{
    return relay->request->wanted.columns->count;
}

static const hc_origin *tested_origin(const hc_relay *relay, size_t column)
{
    return &relay->input->origins[wanted_count(relay) + column];
}

static hc_relay *relay_of_filter(hc_row_filter *filter)
{
    return (hc_relay *)((uint8_t *)filter - offsetof(hc_relay, filter));
}

/* `of_places` may be NULL, if nothing is known. */
static hc_status judge_rows(hc_relay *relay, const hc_bounds *of_places, hc_verdict *verdict, hc_error *error)
{
    const hc_open_input *input = relay->input;
    size_t tested_count = relay->request->condition->columns.count;
    for (size_t i = 0; i < tested_count; i++)
        relay->bounds[i] = hc_origin_bounds(tested_origin(relay, i), of_places);
    *verdict = HC_PASSES;
    if (relay->test)
        HC_TRY(hc_row_test_judge(relay->test, relay->bounds, verdict, error));
    for (size_t place = 0; place < input->selection.count; place++)
        relay->needed[place] = place < input->wanted_places;
    for (size_t i = 0; i < tested_count; i++)
        if (hc_row_test_needs(relay->test)[i])
            hc_origin_mark_places(tested_origin(relay, i), relay->needed);
    return HC_OK;
}

static hc_status judge(hc_row_filter *filter, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error)
{
    hc_relay *relay = relay_of_filter(filter);
    relay->saw_a_row = true;
    return judge_rows(relay, bounds, verdict, error);
}

static hc_status fetch_tested(void *context, size_t column, const hc_column **fetched, uint64_t *dictionary,
                              hc_error *error)
{
    hc_relay *relay = context;
    return hc_operands_fetch(&relay->operands, tested_origin(relay, column), fetched, dictionary, error);
}

static hc_status settle_faults(hc_relay *relay, const hc_tested_rows *tested, const uint8_t *verdicts,
                               size_t *failed_row, hc_error *error)
{
    for (size_t row = 0; row < tested->rows; row++) {
        if (verdicts[row] != HC_UNDECIDED || !relay->selected[row])
            continue;
        if (!relay->options->skip_bad_rows) {
            *failed_row = row;
            return hc_row_test_explain(relay->test, tested, row, error);
        }
        relay->tally->skipped_rows++;
    }
    return HC_OK;
}

/* In whole blocks, which compilers turn into vector code. Returns how many rows stay. */
static size_t keep_passing(uint8_t *restrict selected, const uint8_t *restrict verdicts, size_t rows)
{
    size_t count = 0;
    memset(selected + rows, 0, HC_PADDING);
    for (size_t block = 0; block < rows; block += HC_PADDING) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < HC_PADDING; i++)
            in_block += selected[block + i] &= verdicts[block + i] == HC_PASSES;
        count += in_block;
    }
    return count;
}

static hc_status select_rows(hc_relay *relay, size_t rows, uint64_t first_row, size_t *count, size_t *failed_row,
                             hc_error *error)
{
    const uint64_t *deleted = relay->input->reader->deleted_rows;
    uint8_t *selected = deleted ? relay->selected : memset(relay->selected, 1, rows);
    *count = deleted ? hc_select_clear_bits(relay->options->isa, deleted, first_row, rows, selected) : rows;
    if (!relay->test || !*count)
        return HC_OK;
    hc_tested_rows tested = {rows, fetch_tested, relay};
    uint8_t *verdicts;
    HC_TRY(hc_row_test_run(relay->test, &tested, &verdicts, error));
    if (memchr(verdicts, HC_UNDECIDED, rows))
        HC_TRY(settle_faults(relay, &tested, verdicts, failed_row, error));
    *count = keep_passing(selected, verdicts, rows);
    return HC_OK;
}

/* Leaves only the `count` selected ones of a column's rows. */
static hc_status compact(hc_relay *relay, outlet *into, size_t rows, size_t count, hc_column *column, hc_error *error)
{
    hc_isa isa = relay->options->isa;
    const uint8_t *selected = relay->selected;
    if (column->present < rows) {
        HC_TRY(hc_buffer_reserve(&into->valid, count, error));
        hc_keep_selected(isa, column->valid, 1, selected, rows, into->valid.data);
        hc_keep_selected(isa, selected, 1, column->valid, rows, relay->selected_values);
        selected = relay->selected_values;
    }
    size_t width = column->indices ? sizeof *column->indices : column->values.type.width;
    HC_TRY(hc_buffer_reserve(&into->items, count * width, error));
    const void *items = column->indices ? (const void *)column->indices : column->values.data;
    column->present = hc_keep_selected(isa, items, width, selected, column->present, into->items.data);
    column->valid = column->present < count ? into->valid.data : NULL;
    if (column->indices)
        column->indices = (const uint32_t *)into->items.data;
    else
        column->values = (hc_values){column->values.type, into->items.data, column->present};
    return HC_OK;
}

/* The entries that the column uses, and that the sink has not had yet. */
static hc_status take_new_entries(hc_relay *relay, outlet *from, const hc_column *column, hc_values *values,
                                  hc_error *error)
{
    if (column->new_dictionary) {
        HC_TRY(hc_buffer_reserve(&from->given, column->values.count, error));
        memset(from->given.data, 0, column->values.count);
    }
    uint8_t *given = from->given.data;
    const uint32_t *indices = column->indices;
    uint32_t *entries = relay->new_entries;
    size_t count = 0;
    for (size_t i = 0, present = column->present; i < present; i++) {
        uint32_t entry = entries[count] = indices[i];
        count += !given[entry];
        given[entry] = 1;
    }
    HC_TRY(hc_buffer_reserve(&relay->entries, count * column->values.type.width, error));
    hc_gather(column->values.data, column->values.type.width, entries, count, relay->entries.data);
    *values = (hc_values){column->values.type, relay->entries.data, count};
    return HC_OK;
}

static hc_status give_values(hc_relay *relay, size_t wanted, size_t rows, size_t *failed_row, hc_error *error)
{
    const hc_column *column = &relay->columns[wanted];
    hc_values values = column->values;
    if (column->indices)
        HC_TRY(take_new_entries(relay, &relay->outlets[wanted], column, &values, error));
    hc_sink *next = relay->next;
    next->failed_value = SIZE_MAX;
    hc_status status = next->take_values(next, wanted, &values, column->present, rows - column->present, error);
    if (status != HC_OK && !column->indices && next->failed_value < values.count)
        *failed_row = hc_row_of_value(column->valid, next->failed_value);
    return status;
}

static hc_status give_selected(hc_relay *relay, size_t rows, size_t count, size_t *failed_row, hc_error *error)
{
    bool aligned = relay->request->wanted.aligned;
    for (size_t i = 0; i < wanted_count(relay); i++) {
        const hc_column *fetched;
        uint64_t dictionary;
        HC_TRY(hc_operands_fetch(&relay->operands, &relay->input->origins[i], &fetched, &dictionary, error));
        hc_column *column = &relay->columns[i];
        *column = *fetched;
        column->new_dictionary = column->indices && relay->outlets[i].dictionary != dictionary;
        if (column->indices)
            relay->outlets[i].dictionary = dictionary;
        /* On the short way, each column is done with before the next one needs the memory. */
        if (count < rows)
            HC_TRY(compact(relay, &relay->outlets[aligned ? i : 0], rows, count, column, error));
        if (!aligned)
            HC_TRY(give_values(relay, i, count, failed_row, error));
    }
    return aligned ? relay->next->take_rows(relay->next, &(hc_batch){count, relay->columns}, failed_row, error) : HC_OK;
}

static hc_status relay_rows(hc_relay *relay, size_t rows, uint64_t first_row, size_t *failed_row, hc_error *error)
{
    size_t count = rows;
    if (relay->base.filter && rows) {
        relay->saw_a_row = true;
        HC_TRY(select_rows(relay, rows, first_row, &count, failed_row, error));
    }
    if (!count)
        return HC_OK;
    relay->kept_a_row = true;
    hc_status status = give_selected(relay, rows, count, failed_row, error);
    if (status != HC_OK && *failed_row < count && count < rows)
        *failed_row = hc_row_of_value(relay->selected, *failed_row);
    return status;
}

static hc_status take_candidates(hc_row_filter *filter, hc_candidates *candidates, size_t *failed_row, hc_error *error)
{
    hc_relay *relay = relay_of_filter(filter);
    hc_operands_from_candidates(&relay->operands, candidates);
    return relay_rows(relay, candidates->rows, candidates->first_row, failed_row, error);
}

static hc_status take_rows(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    hc_relay *relay = (hc_relay *)sink;
    hc_operands_from_batch(&relay->operands, batch);
    return relay_rows(relay, batch->rows, 0, failed_row, error);
}

static hc_status take_values(hc_sink *sink, size_t place, const hc_values *values, uint64_t value_count,
                             uint64_t null_count, hc_error *error)
{
    hc_relay *relay = (hc_relay *)sink;
    const hc_open_input *input = relay->input;
    hc_sink *next = relay->next;
    uint64_t rows = value_count + null_count;
    for (size_t column = input->first_users[place]; column != SIZE_MAX; column = input->origins[column].next_user) {
        const hc_origin *origin = &input->origins[column];
        const hc_values *constant = &origin->constant;
        if (origin->kind == HC_FROM_FIELD) {
            next->failed_value = SIZE_MAX;
            hc_status status = next->take_values(next, column, values, value_count, null_count, error);
            sink->failed_value = next->failed_value;
            HC_TRY(status);
        } else if (rows) {
            HC_TRY(next->take_values(next, column, constant, constant->count ? rows : 0, constant->count ? 0 : rows,
                                     error));
        }
    }
    return HC_OK;
}

hc_status hc_relay_bare_rows(hc_relay *relay, uint64_t first_row, size_t rows, hc_error *error)
{
    const hc_open_input *input = relay->input;
    const uint64_t *deleted = input->reader->deleted_rows;
    hc_status status;
    if (input->selection.aligned) {
        size_t failed_row = SIZE_MAX;
        hc_operands_from_batch(&relay->operands, &(hc_batch){.rows = rows});
        status = relay_rows(relay, rows, first_row, &failed_row, error);
    } else {
        if (deleted)
            rows = hc_select_clear_bits(relay->options->isa, deleted, first_row, rows, relay->selected);
        status = take_values(&relay->base, input->selection.count, NULL, 0, rows, error);
    }
    if (status != HC_OK)
        hc_error_prepend(error, "%s: ", hc_show_name(input->name).text);
    return status;
}

hc_status hc_relay_create(const hc_request *request, const hc_read_options *options, hc_sink *next, hc_tally *tally,
                          hc_relay **relay, hc_error *error)
{
    hc_relay *made = *relay = calloc(1, sizeof *made);
    if (!made)
        return hc_fail_no_memory(error);
    made->base = (hc_sink){.take_values = take_values, .take_rows = take_rows};
    made->next = next;
    made->tally = tally;
    made->request = request;
    made->options = options;
    made->operands.has_warned = request->has_warned_of_uuid;
    made->bounds = calloc(request->condition->columns.count + 1, sizeof *made->bounds);
    made->outlets = calloc(wanted_count(made), sizeof *made->outlets);
    made->columns = calloc(wanted_count(made), sizeof *made->columns);
    if (!made->bounds || !made->outlets || !made->columns)
        return hc_fail_no_memory(error);
    return request->condition->root ? hc_row_test_create(request->condition, options->isa, &made->test, error) : HC_OK;
}

void hc_relay_destroy(hc_relay *relay)
{
    if (!relay)
        return;
    for (size_t i = 0; relay->outlets && i < wanted_count(relay); i++) {
        hc_buffer_free(&relay->outlets[i].items);
        hc_buffer_free(&relay->outlets[i].valid);
        hc_buffer_free(&relay->outlets[i].given);
    }
    hc_row_test_destroy(relay->test);
    hc_operands_free(&relay->operands);
    hc_buffer_free(&relay->entries);
    free(relay->tested);
    free(relay->bounds);
    free(relay->outlets);
    free(relay->columns);
    free(relay);
}

hc_status hc_relay_start(hc_relay *relay, const hc_open_input *input, hc_sink **sink, hc_error *error)
{
    bool filters = relay->test || input->reader->deleted_rows;
    relay->input = input;
    relay->next->from_text = input->reader->is_text;
    relay->base.filter = filters ? &relay->filter : NULL;
    *sink = filters || input->needs_relaying ? &relay->base : relay->next;
    if (*sink == relay->next || !input->selection.aligned)
        return HC_OK;
    size_t places = input->selection.count;
    free(relay->tested);
    relay->tested = calloc(2 * places + 1, sizeof *relay->tested);
    if (!relay->tested)
        return hc_fail_no_memory(error);
    relay->needed = relay->tested + places;
    relay->filter = (hc_row_filter){relay->tested, relay->needed, judge, take_candidates};
    for (size_t i = 0; i < relay->request->condition->columns.count; i++)
        hc_origin_mark_places(tested_origin(relay, i), relay->tested);
    HC_TRY(hc_operands_start(&relay->operands, input, relay->options, error));
    hc_verdict verdict;
    return judge_rows(relay, NULL, &verdict, error);
}

bool hc_relay_saw_a_row(const hc_relay *relay)
{
    return relay->saw_a_row;
}

bool hc_relay_kept_a_row(const hc_relay *relay)
{
    return relay->kept_a_row;
}
