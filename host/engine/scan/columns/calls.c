#include "engine/scan/columns/calls.h"

#include <stdlib.h>

#include "engine/scan/columns/compaction.h"
#include "engine/scan/filter/selection.h"

enum {
    /* Of the entries of several dictionaries. More would cost more than the rows of a few batches do. */
    MOST_COMBINATIONS = 2 * HC_BATCH_ROWS
};

typedef struct {
    const hc_column *column;
    uint64_t dictionary;
    hc_compaction compaction;
    hc_buffer gathered;
} argument;

struct hc_caller {
    const hc_origin *origin;
    hc_isa isa;
    argument *arguments;
    hc_column *plain; /* the arguments as the function gets them */
    hc_function_memory memory;
    hc_call call;
    hc_buffer states;
    bool has_gaps;   /* some results are no values */
    bool has_faults; /* and some of those are faults */
    hc_buffer kept;  /* the other results */
    hc_values values;

    bool knows_entries;   /* the results are those of the arguments' present dictionaries */
    hc_buffer renumbered; /* for each of those results, its index among the kept ones */
    hc_buffer indices;
    hc_buffer kept_indices;

    /* Of the batch. */
    const uint8_t *complete; /* the rows in which no argument is null, or NULL for all */
    size_t complete_count;
    uint8_t all_valid[HC_BATCH_ROWS + HC_PADDING];
    uint8_t row_states[HC_BATCH_ROWS + HC_PADDING];
    uint8_t valid[HC_BATCH_ROWS + HC_PADDING];
    uint8_t faults[HC_BATCH_ROWS + HC_PADDING];
};

hc_status hc_caller_create(const hc_origin *origin, const hc_identifier *identifier, hc_caller **caller,
                           hc_error *error)
{
    hc_caller *self = HC_TRY_ALLOC(*caller = calloc(1, sizeof *self), error);
    self->origin = origin;
    self->isa = identifier->isa;
    self->memory.identifier = (hc_identifier){
        .rule = identifier->rule, .isa = identifier->isa, .refuses_rounded = identifier->refuses_rounded};
    self->plain = calloc(origin->argument_count, sizeof *self->plain);
    self->arguments = calloc(origin->argument_count, sizeof *self->arguments);
    self->call.argument_count = self->arguments ? origin->argument_count : 0;
    return self->plain && self->arguments ? HC_OK : hc_fail_no_memory(error);
}

void hc_caller_destroy(hc_caller *caller)
{
    if (!caller)
        return;
    for (size_t i = 0; i < caller->call.argument_count; i++) {
        hc_compaction_free(&caller->arguments[i].compaction);
        hc_buffer_free(&caller->arguments[i].gathered);
    }
    hc_function_memory_free(&caller->memory);
    hc_buffer_free(&caller->states);
    hc_buffer_free(&caller->kept);
    hc_buffer_free(&caller->renumbered);
    hc_buffer_free(&caller->indices);
    hc_buffer_free(&caller->kept_indices);
    free(caller->arguments);
    free(caller->plain);
    free(caller);
}

void hc_caller_set_argument(hc_caller *caller, size_t index, const hc_column *column, uint64_t dictionary)
{
    argument *given = &caller->arguments[index];
    caller->knows_entries &= column->indices && dictionary == given->dictionary;
    given->column = column;
    given->dictionary = dictionary;
}

static hc_status apply(hc_caller *self, size_t count, bool explains, hc_error *error)
{
    const hc_origin *origin = self->origin;
    HC_TRY(hc_buffer_reserve(&self->states, count, error));
    self->call = (hc_call){.expression = origin->expression,
                           .context = origin->context,
                           .arguments = self->plain,
                           .argument_count = origin->argument_count,
                           .count = count,
                           .memory = &self->memory,
                           .explains = explains,
                           .states = self->states.data};
    return hc_call_apply(origin->function, &self->call, error);
}

/* Leaves only the results that are values, and 1 or 0 as `is_value` for each. */
static hc_status close_gaps(hc_caller *self, hc_buffer *is_value, hc_error *error)
{
    const uint8_t *states = self->call.states;
    size_t count = self->call.count;
    hc_values *values = &self->values;
    *values = self->call.result;
    self->has_faults = memchr(states, HC_IS_FAULT, count) != NULL;
    self->has_gaps = self->has_faults || memchr(states, HC_IS_NULL_RESULT, count);
    if (!self->has_gaps)
        return HC_OK;
    HC_TRY(hc_buffer_reserve(&self->kept, count * values->type.width, error));
    if (self->has_faults) {
        HC_TRY(hc_buffer_reserve(is_value, count, error));
        for (size_t i = 0; i < count; i++)
            is_value->data[i] = states[i] == HC_IS_VALUE;
        states = is_value->data;
    }
    values->count = hc_keep_selected(self->isa, values->data, values->type.width, states, count, self->kept.data);
    values->data = self->kept.data;
    return HC_OK;
}

static hc_status gather(argument *into, const hc_values *entries, const uint32_t *indices, size_t count,
                        hc_column *plain, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&into->gathered, count * entries->type.width, error));
    hc_gather(entries->data, entries->type.width, indices, count, into->gathered.data);
    *plain = (hc_column){.values = {entries->type, into->gathered.data, count}, .present = count};
    return HC_OK;
}

static void find_complete_rows(hc_caller *self, size_t rows)
{
    self->complete = NULL;
    self->complete_count = rows;
    for (size_t i = 0; i < self->origin->argument_count; i++) {
        const hc_column *column = self->arguments[i].column;
        if (column->present == rows)
            continue;
        if (self->complete && self->complete != self->all_valid)
            self->complete = memcpy(self->all_valid, self->complete, rows);
        self->complete_count = self->complete ? hc_intersect(self->all_valid, column->valid, rows) : column->present;
        self->complete = self->complete ? self->complete : column->valid;
    }
}

/* An argument's values or indices in the complete rows. */
static hc_status in_complete_rows(hc_caller *self, argument *given, size_t rows, hc_column *column, hc_error *error)
{
    *column = *given->column;
    return column->present == self->complete_count
               ? HC_OK
               : hc_compact(self->isa, &given->compaction, self->complete, rows, self->complete_count, column, error);
}

static hc_status run_on_rows(hc_caller *self, size_t rows, hc_column *result, hc_error *error)
{
    for (size_t i = 0; i < self->origin->argument_count; i++) {
        hc_column column = self->plain[i] = *self->arguments[i].column;
        if (self->origin->function->takes_nulls)
            continue;
        HC_TRY(in_complete_rows(self, &self->arguments[i], rows, &column, error));
        self->plain[i] = (hc_column){.values = column.values, .present = column.present};
        if (column.indices)
            HC_TRY(gather(&self->arguments[i], &column.values, column.indices, column.present, &self->plain[i], error));
    }
    self->knows_entries = false;
    HC_TRY(apply(self, self->complete_count, false, error));
    HC_TRY(close_gaps(self, &self->renumbered, error));
    *result = (hc_column){.values = self->values, .present = self->values.count};
    return HC_OK;
}

/* False unless all arguments have dictionaries, and few enough combinations of entries. */
static bool count_combinations(const hc_caller *self, size_t *count)
{
    *count = 1;
    for (size_t i = 0; i < self->origin->argument_count; i++) {
        const hc_column *column = self->arguments[i].column;
        size_t entries = column->values.count;
        if (!column->indices || (*count > 1 && entries > 1 && *count * entries > MOST_COMBINATIONS))
            return false;
        *count *= entries;
    }
    return !self->origin->function->takes_nulls;
}

/* A combination's number has a digit for each argument, the first one lowest, in the base of that dictionary's size. */
static hc_status apply_to_entries(hc_caller *self, size_t count, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&self->renumbered, count * sizeof(uint32_t), error));
    uint32_t *numbers = (uint32_t *)self->renumbered.data;
    for (size_t i = 0, stride = 1; i < self->origin->argument_count; i++) {
        const hc_values *entries = &self->arguments[i].column->values;
        self->plain[i] = (hc_column){.values = *entries, .present = count};
        for (size_t number = 0; entries->count != count && number < count; number++)
            numbers[number] = (uint32_t)(number / stride % entries->count);
        if (entries->count != count)
            HC_TRY(gather(&self->arguments[i], entries, numbers, count, &self->plain[i], error));
        stride *= entries->count;
    }
    HC_TRY(apply(self, count, false, error));
    HC_TRY(close_gaps(self, &self->kept_indices, error));
    for (uint32_t i = 0, kept = 0; self->has_gaps && i < count; kept += self->call.states[i++] == HC_IS_VALUE)
        numbers[i] = kept;
    self->knows_entries = true;
    return HC_OK;
}

static hc_status number_rows(hc_caller *self, size_t rows, const uint32_t **numbers, hc_error *error)
{
    size_t count = self->complete_count;
    HC_TRY(hc_buffer_reserve(&self->indices, count * sizeof **numbers, error));
    uint32_t *sums = (uint32_t *)self->indices.data;
    for (size_t i = 0, stride = 1; i < self->origin->argument_count; i++) {
        hc_column column;
        if (i && self->arguments[i].column->values.count == 1)
            continue;
        HC_TRY(in_complete_rows(self, &self->arguments[i], rows, &column, error));
        for (size_t row = 0; stride > 1 && row < count; row++)
            sums[row] = (*numbers)[row] + column.indices[row] * (uint32_t)stride;
        *numbers = stride > 1 ? sums : column.indices;
        stride *= column.values.count;
    }
    return HC_OK;
}

/* Leaves the complete rows' states in `row_states`, if there are gaps. */
static hc_status run_on_entries(hc_caller *self, size_t rows, size_t combinations, hc_column *result, hc_error *error)
{
    bool is_new = !self->knows_entries;
    if (is_new)
        HC_TRY(apply_to_entries(self, combinations, error));
    size_t count = self->complete_count;
    *result = (hc_column){.values = self->values, .present = count, .new_dictionary = is_new};
    HC_TRY(number_rows(self, rows, &result->indices, error));
    if (!self->has_gaps)
        return HC_OK;
    HC_TRY(hc_buffer_reserve(&self->kept_indices, count * sizeof(uint32_t), error));
    hc_look_up_bytes(self->isa, self->call.states, combinations, result->indices, count, self->row_states);
    const uint32_t *renumbered = (const uint32_t *)self->renumbered.data;
    uint32_t *kept = (uint32_t *)self->kept_indices.data;
    size_t present = 0;
    for (size_t i = 0; i < count; present += self->row_states[i++] == HC_IS_VALUE)
        kept[present] = renumbered[result->indices[i]];
    result->indices = kept;
    result->present = present;
    return HC_OK;
}

/* `states` are those of the complete rows. */
static void mark_rows(hc_caller *self, const uint8_t *states, size_t rows, hc_column *result)
{
    result->valid = self->complete;
    if (result->present == self->complete_count)
        return;
    if (self->complete)
        hc_spread_bytes(self->isa, states, self->complete, rows, HC_IS_NULL_RESULT, self->valid);
    result->valid = self->complete ? self->valid : memcpy(self->valid, states, rows);
    if (!self->has_faults || !memchr(self->valid, HC_IS_FAULT, rows))
        return;
    for (size_t row = 0; row < rows; row++) {
        self->faults[row] = self->valid[row] == HC_IS_FAULT;
        self->valid[row] = self->valid[row] == HC_IS_VALUE;
    }
    result->faults = self->faults;
}

/* A function that takes nulls needs an argument only where those before it are null. */
static void inherit_faults(hc_caller *self, size_t rows, hc_column *result)
{
    for (size_t i = 0; i < self->origin->argument_count; i++) {
        const uint8_t *faults = self->arguments[i].column->faults;
        if (faults && !result->faults)
            result->faults = memset(self->faults, 0, rows);
        for (size_t row = 0; faults && row < rows; row++) {
            bool is_needed = faults[row];
            for (size_t before = 0; is_needed && self->origin->function->takes_nulls && before < i; before++)
                is_needed = self->arguments[before].column->valid && !self->arguments[before].column->valid[row];
            self->faults[row] |= is_needed;
        }
    }
}

hc_status hc_caller_run(hc_caller *caller, size_t rows, hc_column *result, hc_error *error)
{
    caller->complete = NULL;
    caller->complete_count = rows;
    if (!caller->origin->function->takes_nulls)
        find_complete_rows(caller, rows);
    size_t combinations;
    bool has_entries = count_combinations(caller, &combinations);
    HC_TRY(has_entries ? run_on_entries(caller, rows, combinations, result, error)
                       : run_on_rows(caller, rows, result, error));
    mark_rows(caller, has_entries ? caller->row_states : caller->call.states, rows, result);
    inherit_faults(caller, rows, result);
    return HC_OK;
}

bool hc_caller_warns(hc_caller *caller, hc_error *warning)
{
    hc_view form;
    size_t odd = caller->call.odd_value;
    caller->call.odd_value = SIZE_MAX;
    return odd != SIZE_MAX && hc_call_form(&caller->call, 0, odd, &form, warning) == HC_OK &&
           hc_fail_form(form, caller->origin->function->warning, warning) == HC_BAD_INPUT;
}

hc_status hc_caller_explain(hc_caller *caller, size_t row, hc_error *error)
{
    for (size_t i = 0; i < caller->origin->argument_count; i++) {
        const hc_column *column = caller->arguments[i].column;
        caller->plain[i] =
            (hc_column){.values = hc_values_slice(&column->values, hc_value_of_row(column, row), 1), .present = 1};
    }
    caller->knows_entries = false;
    const hc_expression *expression = caller->origin->expression;
    return hc_name_flag(expression->typed_in, apply(caller, 1, true, error), error);
}
