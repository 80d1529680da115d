#include "engine/scan/executor.h"

#include <stdlib.h>

#include "engine/scan/columns/compaction.h"
#include "engine/scan/filter/selection.h"
#include "engine/scan/selector.h"

/* What is kept for one of the sink's columns. */
typedef struct {
    hc_compaction compaction;
    uint64_t dictionary; /* the one that the sink knows */
    hc_buffer given;     /* for take_values: a byte for each of its entries, 1 once the sink has had it */
} output;

struct hc_executor {
    hc_sink base;
    hc_row_filter filter;
    hc_sink *sink;
    hc_type_watcher watcher;
    hc_sink *next; /* the one or the other */
    hc_executor_job *job;
    const hc_plan *plan;

    const hc_open_input *input;
    hc_operands operands;
    hc_selector selector;
    bool *tested; /* these two by the places of the selected fields */
    bool *needed;

    output *outputs;
    hc_column *columns;
    const uint8_t **selections;
    hc_buffer compacted_selections;
    hc_buffer entries;
    uint32_t new_entries[HC_BATCH_ROWS + 1];
};

static hc_executor *executor_of_filter(hc_row_filter *filter)
{
    return (hc_executor *)((uint8_t *)filter - offsetof(hc_executor, filter));
}

/* All threads read the flag, so it is written only once. */
static void raise_flag(atomic_bool *flag)
{
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        *flag = true;
}

static hc_status judge_rows(hc_executor *self, const hc_bounds *of_places, hc_verdict *verdict, hc_error *error)
{
    for (size_t place = 0; place < self->input->selection.count; place++)
        self->needed[place] = place < self->input->wanted_places;
    return hc_selector_judge(&self->selector, of_places, self->needed, verdict, error);
}

static hc_status judge(hc_row_filter *filter, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error)
{
    hc_executor *self = executor_of_filter(filter);
    HC_TRY(judge_rows(self, bounds, verdict, error));
    raise_flag(&self->job->saw_a_row);
    /* Rows that no metric wants are never read, so it stays unknown whether --where would have kept one. */
    if (self->selector.is_unwanted)
        raise_flag(&self->job->kept_a_row);
    return HC_OK;
}

/* Leaves the selected rows of one of the plan's columns in `columns`. */
static hc_status fetch_selected(hc_executor *self, size_t index, const hc_row_selection *selection,
                                hc_compaction *memory, hc_error *error)
{
    const hc_expression *expression = self->plan->columns[index].expression;
    const hc_column *fetched;
    uint64_t dictionary;
    HC_TRY(hc_operands_fetch(&self->operands, hc_origin_of(self->input, expression), &fetched, &dictionary, error));
    hc_column *column = &self->columns[index];
    *column = *fetched;
    column->new_dictionary = column->indices && self->outputs[index].dictionary != dictionary;
    if (column->indices)
        self->outputs[index].dictionary = dictionary;
    size_t rows = self->operands.rows;
    return selection->count == rows
               ? HC_OK
               : hc_compact(self->plan->reading.isa, memory, selection->rows, rows, selection->count, column, error);
}

/* The entries that the column uses, and that the sink has not had yet. */
static hc_status take_new_entries(hc_executor *self, output *from, const hc_column *column, hc_values *values,
                                  hc_error *error)
{
    if (column->new_dictionary) {
        HC_TRY(hc_buffer_reserve(&from->given, column->values.count, error));
        memset(from->given.data, 0, column->values.count);
    }
    uint8_t *given = from->given.data;
    const uint32_t *indices = column->indices;
    uint32_t *entries = self->new_entries;
    size_t count = 0;
    for (size_t i = 0, present = column->present; i < present; i++) {
        uint32_t entry = entries[count] = indices[i];
        count += !given[entry];
        given[entry] = 1;
    }
    HC_TRY(hc_buffer_reserve(&self->entries, count * column->values.type.width, error));
    hc_gather(column->values.data, column->values.type.width, entries, count, self->entries.data);
    *values = (hc_values){column->values.type, self->entries.data, count};
    return HC_OK;
}

/* Each column is done with before the next one needs the memory. */
static hc_status give_values(hc_executor *self, size_t index, size_t *failed_row, hc_error *error)
{
    const hc_row_selection *selection = hc_rows_of_column(&self->selector, index);
    if (!selection->count)
        return HC_OK;
    HC_TRY(fetch_selected(self, index, selection, &self->outputs->compaction, error));
    const hc_column *column = &self->columns[index];
    hc_values values = column->values;
    if (column->indices)
        HC_TRY(take_new_entries(self, &self->outputs[index], column, &values, error));
    hc_sink *next = self->next;
    next->failed_value = SIZE_MAX;
    hc_status status =
        next->take_values(next, index, &values, column->present, selection->count - column->present, error);
    if (status != HC_OK && !column->indices && next->failed_value < values.count)
        *failed_row = hc_row_of_value(selection->rows, hc_row_of_value(column->valid, next->failed_value));
    return status;
}

/* A metric's selection is one of the rows that the sink gets. */
static hc_status list_selections(hc_executor *self, hc_error *error)
{
    const hc_row_selection *passing = &self->selector.passing;
    size_t rows = self->operands.rows;
    size_t room = passing->count + HC_PADDING;
    HC_TRY(hc_buffer_reserve(&self->compacted_selections, self->plan->selection_count * room, error));
    for (size_t i = 0; i < self->plan->selection_count; i++) {
        const hc_row_selection *own = &self->selector.selections[i];
        uint8_t *compacted = self->compacted_selections.data + i * room;
        self->selections[i] = !own->test || own->count == passing->count ? NULL
                              : passing->count == rows                   ? own->rows
                                                                         : compacted;
        if (self->selections[i] == compacted)
            hc_keep_selected(self->plan->reading.isa, own->rows, 1, passing->rows, rows, compacted);
    }
    return HC_OK;
}

/* Rows that fail --where are left out, so that no key of theirs is worked out. A metric's filter only selects. */
static hc_status give_rows(hc_executor *self, size_t *failed_row, hc_error *error)
{
    const hc_row_selection *passing = &self->selector.passing;
    for (size_t i = 0; i < self->plan->column_count; i++)
        HC_TRY(fetch_selected(self, i, passing, &self->outputs[i].compaction, error));
    HC_TRY(list_selections(self, error));
    hc_batch batch = {passing->count, self->columns, self->selections};
    hc_status status = self->next->take_rows(self->next, &batch, failed_row, error);
    if (status != HC_OK && *failed_row < passing->count)
        *failed_row = hc_row_of_value(passing->rows, *failed_row);
    return status;
}

static hc_status run(hc_executor *self, uint64_t first_row, size_t *failed_row, hc_error *error)
{
    if (!self->operands.rows)
        return HC_OK;
    raise_flag(&self->job->saw_a_row);
    HC_TRY(hc_selector_run(&self->selector, first_row, failed_row, error));
    if (!self->selector.passing.count)
        return HC_OK;
    raise_flag(&self->job->kept_a_row);
    if (self->job->request.aligned)
        return give_rows(self, failed_row, error);
    for (size_t i = 0; i < self->plan->column_count; i++)
        HC_TRY(give_values(self, i, failed_row, error));
    return HC_OK;
}

static hc_status take_candidates(hc_row_filter *filter, hc_candidates *candidates, size_t *failed_row, hc_error *error)
{
    hc_executor *self = executor_of_filter(filter);
    hc_operands_from_candidates(&self->operands, candidates);
    return run(self, candidates->first_row, failed_row, error);
}

static hc_status take_rows(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    hc_executor *self = (hc_executor *)sink;
    hc_operands_from_batch(&self->operands, batch);
    return run(self, 0, failed_row, error);
}

static hc_status take_values(hc_sink *sink, size_t place, const hc_values *values, uint64_t value_count,
                             uint64_t null_count, hc_error *error)
{
    hc_executor *self = (hc_executor *)sink;
    const hc_open_input *input = self->input;
    hc_sink *next = self->next;
    uint64_t rows = value_count + null_count;
    for (size_t column = input->first_users[place]; column != SIZE_MAX; column = input->next_users[column]) {
        const hc_origin *origin = hc_origin_of(input, self->plan->columns[column].expression);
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

static hc_status find_decoder(hc_sink *sink, double saved_per_byte, hc_decoder **decoder, hc_error *error)
{
    hc_sink *next = ((hc_executor *)sink)->next;
    return next->find_decoder(next, saved_per_byte, decoder, error);
}

hc_status hc_executor_bare_rows(hc_executor *executor, uint64_t first_row, size_t rows, hc_error *error)
{
    const hc_open_input *input = executor->input;
    const uint64_t *deleted = input->reader->deleted_rows;
    hc_status status;
    if (input->selection.aligned) {
        size_t failed_row = SIZE_MAX;
        hc_operands_from_batch(&executor->operands, &(hc_batch){.rows = rows});
        status = run(executor, first_row, &failed_row, error);
    } else {
        if (deleted)
            rows = hc_select_clear_bits(executor->plan->reading.isa, deleted, first_row, rows,
                                        executor->selector.passing.rows);
        status = take_values(&executor->base, input->selection.count, NULL, 0, rows, error);
    }
    return hc_at_path(status, input->name, error);
}

hc_status hc_executor_create(hc_executor_job *job, hc_sink *next, hc_tally *tally, hc_executor **executor,
                             hc_error *error)
{
    hc_executor *self = HC_TRY_ALLOC(*executor = calloc(1, sizeof *self), error);
    const hc_plan *plan = self->plan = job->request.plan;
    self->base = (hc_sink){.take_values = take_values, .take_rows = take_rows};
    self->base.find_decoder = next->find_decoder ? find_decoder : NULL;
    self->sink = next;
    self->job = job;
    self->operands = (hc_operands){.plan = plan, .has_warned = &job->has_warned};
    self->selector = (hc_selector){.operands = &self->operands, .tally = tally};
    self->outputs = calloc(plan->column_count, sizeof *self->outputs);
    self->columns = calloc(plan->column_count, sizeof *self->columns);
    self->selections = calloc(plan->selection_count, sizeof *self->selections);
    if (!self->outputs || !self->columns || !self->selections)
        return hc_fail_no_memory(error);
    return hc_selector_init(&self->selector, error);
}

void hc_executor_destroy(hc_executor *executor)
{
    if (!executor)
        return;
    for (size_t i = 0; executor->outputs && i < executor->plan->column_count; i++) {
        hc_compaction_free(&executor->outputs[i].compaction);
        hc_buffer_free(&executor->outputs[i].given);
    }
    hc_selector_free(&executor->selector);
    hc_operands_free(&executor->operands);
    hc_buffer_free(&executor->compacted_selections);
    hc_buffer_free(&executor->entries);
    free(executor->tested);
    free(executor->outputs);
    free(executor->columns);
    free(executor->selections);
    free(executor);
}

hc_status hc_executor_start(hc_executor *executor, const hc_open_input *input, hc_sink **sink, hc_error *error)
{
    bool filters = executor->selector.has_tests || input->reader->deleted_rows;
    executor->input = input;
    executor->sink->from_text = input->reader->is_text;
    executor->next = hc_watch_types(&executor->watcher, executor->job->request.plan, executor->job->mixed_types, input,
                                    executor->sink);
    executor->base.filter = filters ? &executor->filter : NULL;
    bool is_direct = input->is_direct && input->selection.aligned == executor->job->request.aligned;
    *sink = filters || !is_direct ? &executor->base : executor->next;
    if (*sink == executor->next || !input->selection.aligned)
        return HC_OK;
    size_t places = input->selection.count;
    free(executor->tested);
    HC_TRY_ALLOC(executor->tested = calloc(2 * places + 1, sizeof *executor->tested), error);
    executor->needed = executor->tested + places;
    executor->filter = (hc_row_filter){executor->tested, executor->needed, judge, take_candidates};
    HC_TRY(hc_operands_start(&executor->operands, input, error));
    hc_selector_mark_tested(&executor->selector, executor->tested);
    hc_verdict verdict;
    return judge_rows(executor, NULL, &verdict, error);
}
