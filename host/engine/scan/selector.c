#include "engine/scan/selector.h"

#include <stdlib.h>

#include "engine/scan/columns/compaction.h"
#include "engine/scan/filter/selection.h"

static const hc_plan *plan_of(const hc_selector *self)
{
    return self->operands->plan;
}

/* `passing` at 0, and then the plan's. */
static hc_row_selection *selection_at(hc_selector *self, size_t index)
{
    return index ? &self->selections[index - 1] : &self->passing;
}

hc_status hc_selector_init(hc_selector *selector, hc_error *error)
{
    const hc_plan *plan = plan_of(selector);
    selector->selections = calloc(plan->selection_count, sizeof *selector->selections);
    selector->bounds = calloc(plan->expressions.count, sizeof *selector->bounds);
    if (!selector->selections || !selector->bounds)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i <= plan->selection_count; i++) {
        hc_row_selection *selection = selection_at(selector, i);
        selection->condition = i ? plan->selections[i - 1] : &plan->filter;
        bool has_test = selection->condition->root != NULL;
        if ((has_test || !i) && !(selection->rows = malloc(HC_BATCH_ROWS + HC_PADDING)))
            return hc_fail_no_memory(error);
        if (has_test)
            HC_TRY(hc_row_test_create(selection->condition, plan->reading.isa, &selection->test, error));
        selector->has_tests |= has_test;
    }
    return HC_OK;
}

void hc_selector_free(hc_selector *selector)
{
    for (size_t i = 0; selector->selections && i <= plan_of(selector)->selection_count; i++) {
        hc_row_test_destroy(selection_at(selector, i)->test);
        free(selection_at(selector, i)->rows);
    }
    free(selector->selections);
    free(selector->bounds);
}

static const hc_origin *tested_origin(const hc_selector *self, const hc_condition *condition, size_t column)
{
    return hc_origin_of(self->operands->input, condition->expressions[column]);
}

void hc_selector_mark_tested(const hc_selector *selector, bool *places)
{
    const hc_plan *plan = plan_of(selector);
    for (size_t i = 0; i <= plan->selection_count; i++) {
        const hc_condition *condition = i ? plan->selections[i - 1] : &plan->filter;
        for (size_t column = 0; column < condition->columns.count; column++)
            hc_origin_mark_places(tested_origin(selector, condition, column), places);
    }
}

static hc_status judge(hc_selector *self, const hc_row_selection *selection, const hc_bounds *of_places, bool *needed,
                       hc_verdict *verdict, hc_error *error)
{
    const hc_condition *condition = selection->condition;
    *verdict = HC_PASSES;
    if (!selection->test)
        return HC_OK;
    for (size_t i = 0; i < condition->columns.count; i++)
        self->bounds[i] = hc_origin_bounds(tested_origin(self, condition, i), of_places);
    HC_TRY(hc_row_test_judge(selection->test, self->bounds, verdict, error));
    for (size_t i = 0; i < condition->columns.count; i++)
        if (hc_row_test_needs(selection->test)[i])
            hc_origin_mark_places(tested_origin(self, condition, i), needed);
    return HC_OK;
}

hc_status hc_selector_judge(hc_selector *selector, const hc_bounds *of_places, bool *needed, hc_verdict *verdict,
                            hc_error *error)
{
    const hc_plan *plan = plan_of(selector);
    HC_TRY(judge(selector, &selector->passing, of_places, needed, verdict, error));
    /* With keys, a row that no metric wants still makes its group. */
    bool is_wanted = plan->key_count > 0;
    for (size_t i = 0; i < plan->selection_count; i++) {
        hc_verdict own;
        HC_TRY(judge(selector, &selector->selections[i], of_places, needed, &own, error));
        is_wanted |= own != HC_FAILS;
    }
    selector->is_unwanted = !is_wanted && *verdict != HC_FAILS;
    *verdict = is_wanted ? *verdict : HC_FAILS;
    return HC_OK;
}

/* One batch on its way through the tests. */
typedef struct {
    hc_selector *selector;
    size_t rows;
    size_t *failed_row;
    const hc_condition *condition; /* that is being tested */
    bool has_skipped;
} batch_test;

static hc_status fetch_tested(void *context, size_t column, const hc_column **fetched, uint64_t *dictionary,
                              hc_error *error)
{
    const batch_test *batch = context;
    hc_selector *self = batch->selector;
    return hc_operands_fetch(self->operands, tested_origin(self, batch->condition, column), fetched, dictionary, error);
}

/* False if the run has to stop at this row. */
static bool skip_bad_row(batch_test *batch, size_t row)
{
    hc_selector *self = batch->selector;
    if (!plan_of(self)->reading.skip_bad_rows) {
        *batch->failed_row = row;
        return false;
    }
    self->tally->skipped_rows += self->passing.rows[row];
    self->passing.count -= self->passing.rows[row];
    self->passing.rows[row] = 0;
    batch->has_skipped = true;
    return true;
}

static hc_status explain_undecided(batch_test *batch, hc_row_test *test, size_t row, hc_error *error)
{
    for (size_t i = 0; i < batch->condition->columns.count; i++)
        HC_TRY(hc_operands_explain(batch->selector->operands, tested_origin(batch->selector, batch->condition, i), row,
                                   error));
    return hc_row_test_explain(test, &(hc_tested_rows){batch->rows, fetch_tested, batch}, row, error);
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

static hc_status run_test(batch_test *batch, hc_row_selection *selection, hc_error *error)
{
    const hc_row_selection *passing = &batch->selector->passing;
    size_t rows = batch->rows;
    if (selection != passing)
        memcpy(selection->rows, passing->rows, rows);
    selection->count = passing->count;
    if (!selection->count)
        return HC_OK;
    batch->condition = selection->condition;
    uint8_t *verdicts;
    HC_TRY(hc_row_test_run(selection->test, &(hc_tested_rows){rows, fetch_tested, batch}, &verdicts, error));
    const uint8_t *undecided = memchr(verdicts, HC_UNDECIDED, rows);
    for (size_t row = undecided ? (size_t)(undecided - verdicts) : rows; row < rows; row++)
        if (verdicts[row] == HC_UNDECIDED && selection->rows[row] && !skip_bad_row(batch, row))
            return explain_undecided(batch, selection->test, row, error);
    selection->count = keep_passing(selection->rows, verdicts, rows);
    return HC_OK;
}

static hc_status check_call(batch_test *batch, const hc_origin *call, const hc_row_selection *needed_in,
                            hc_error *error)
{
    hc_operands *operands = batch->selector->operands;
    const hc_column *column;
    uint64_t dictionary;
    HC_TRY(hc_operands_fetch(operands, call, &column, &dictionary, error));
    for (size_t row = 0; column->faults && row < batch->rows; row++)
        if (column->faults[row] && needed_in->rows[row] && !skip_bad_row(batch, row))
            return hc_operands_explain(operands, call, row, error);
    return HC_OK;
}

hc_status hc_selector_run(hc_selector *selector, uint64_t first_row, size_t *failed_row, hc_error *error)
{
    const hc_plan *plan = plan_of(selector);
    const hc_open_input *input = selector->operands->input;
    const uint64_t *deleted = input->reader->deleted_rows;
    hc_row_selection *passing = &selector->passing;
    size_t rows = passing->count = selector->operands->rows;
    if (deleted)
        passing->count = hc_select_clear_bits(plan->reading.isa, deleted, first_row, rows, passing->rows);
    else
        memset(passing->rows, 1, rows);
    batch_test batch = {.selector = selector, .rows = rows, .failed_row = failed_row};
    for (size_t i = 0; i <= plan->selection_count; i++)
        if (selection_at(selector, i)->test)
            HC_TRY(run_test(&batch, selection_at(selector, i), error));
    for (size_t i = 0; i < plan->column_count; i++) {
        const hc_origin *origin = hc_origin_of(input, plan->columns[i].expression);
        if (origin->kind == HC_FROM_CALL && hc_rows_of_column(selector, i)->count)
            HC_TRY(check_call(&batch, origin, hc_rows_of_column(selector, i), error));
    }
    for (hc_row_selection *own = selector->selections;
         batch.has_skipped && own < selector->selections + plan->selection_count; own++)
        if (own->test)
            own->count = hc_intersect(own->rows, passing->rows, rows);
    return HC_OK;
}
