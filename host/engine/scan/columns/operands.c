#include "engine/scan/columns/operands.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/scan/columns/calls.h"

typedef struct hc_operand {
    hc_column column;
    uint64_t batch; /* that it is of */
    uint64_t dictionary;
    hc_caller *caller; /* of a call, made on first use */
} operand;

hc_status hc_operands_start(hc_operands *operands, const hc_open_input *input, hc_error *error)
{
    hc_operands_free(operands);
    operands->input = input;
    HC_TRY_ALLOC(operands->slots = calloc(input->selection.count + input->made_count, sizeof(operand)), error);
    operands->slot_count = input->selection.count + input->made_count;
    for (size_t i = 0; i < operands->slot_count; i++)
        operands->slots[i].dictionary = ++operands->dictionaries;
    return HC_OK;
}

void hc_operands_free(hc_operands *operands)
{
    for (size_t i = 0; i < operands->slot_count; i++)
        hc_caller_destroy(operands->slots[i].caller);
    free(operands->slots);
    operands->slots = NULL;
    operands->slot_count = 0;
}

static operand *slot_of(const hc_operands *operands, const hc_origin *origin)
{
    assert(origin->kind != HC_UNBOUND);
    return &operands->slots[origin->place + (origin->kind == HC_FROM_FIELD ? 0 : operands->input->selection.count)];
}

static void accept(hc_operands *operands, operand *slot)
{
    slot->batch = operands->batch;
    if (slot->column.new_dictionary)
        slot->dictionary = ++operands->dictionaries;
}

static void accept_field(hc_operands *operands, size_t place)
{
    operands->slots[place].column.faults = NULL;
    accept(operands, &operands->slots[place]);
}

void hc_operands_from_batch(hc_operands *operands, const hc_batch *batch)
{
    operands->batch++;
    operands->rows = batch->rows;
    for (size_t place = 0; place < operands->input->selection.count; place++) {
        operands->slots[place].column = batch->columns[place];
        accept_field(operands, place);
    }
}

void hc_operands_from_candidates(hc_operands *operands, hc_candidates *candidates)
{
    operands->batch++;
    operands->rows = candidates->rows;
    operands->candidates = candidates;
}

static hc_column repeat(const hc_values *constant, size_t rows)
{
    static const uint32_t zeros[HC_BATCH_ROWS + HC_PADDING];
    return (hc_column){.values = *constant,
                       .indices = zeros,
                       .valid = constant->count ? NULL : (const uint8_t *)zeros,
                       .present = constant->count ? rows : 0};
}

/* Whether the part's values end up in the IDs. What is read as a time is no ID any more. */
static bool goes_into(const hc_expression *part, const hc_expression *ids)
{
    if (ids->function == &hc_timestamp_function || ids->function == &hc_make_date_function ||
        ids->function == &hc_bucket_function)
        return false;
    bool found = part == ids;
    for (size_t i = 0; !found && i < ids->argument_count; i++)
        found = goes_into(part, ids->arguments[i]);
    return found;
}

/* These two functions spell a value anew, after which nothing shows that it was rounded. */
static bool respells_ids(const hc_plan *plan, const hc_origin *origin)
{
    if (origin->function != &hc_label_function && origin->function != &hc_number_function)
        return false;
    for (size_t i = 0; i < plan->column_count; i++) {
        bool is_key = i >= plan->first_key && i < plan->first_key + plan->key_count;
        if (!is_key && goes_into(origin->expression, plan->columns[i].expression))
            return true;
    }
    return false;
}

static hc_status work_out(hc_operands *operands, const hc_origin *origin, operand *slot, hc_error *error)
{
    if (!slot->caller) {
        hc_identifier identifier = operands->plan->identifier;
        identifier.refuses_rounded &= respells_ids(operands->plan, origin);
        HC_TRY(hc_caller_create(origin, &identifier, &slot->caller, error));
    }
    for (size_t i = 0; i < origin->argument_count; i++) {
        const hc_column *argument;
        uint64_t dictionary;
        HC_TRY(hc_operands_fetch(operands, origin->arguments[i], &argument, &dictionary, error));
        hc_caller_set_argument(slot->caller, i, argument, dictionary);
    }
    HC_TRY(hc_caller_run(slot->caller, operands->rows, &slot->column, error));
    hc_error warning;
    if (!*operands->has_warned && hc_caller_warns(slot->caller, &warning) &&
        !atomic_exchange(operands->has_warned, true))
        hc_warn(&operands->plan->reading.warner, "odd value", "%s: %s", hc_show_name(operands->input->name).text,
                warning.message);
    return HC_OK;
}

static hc_status load(hc_operands *operands, const hc_origin *origin, operand *slot, hc_error *error)
{
    if (origin->kind == HC_FROM_FIELD) {
        HC_TRY(operands->candidates->decode(operands->candidates, origin->place, &slot->column, error));
        accept_field(operands, origin->place);
        return HC_OK;
    }
    if (origin->kind == HC_FROM_CONSTANT)
        slot->column = repeat(&origin->constant, operands->rows);
    else
        HC_TRY(work_out(operands, origin, slot, error));
    accept(operands, slot);
    return HC_OK;
}

hc_status hc_operands_fetch(hc_operands *operands, const hc_origin *origin, const hc_column **column,
                            uint64_t *dictionary, hc_error *error)
{
    operand *slot = slot_of(operands, origin);
    if (slot->batch != operands->batch)
        HC_TRY(load(operands, origin, slot, error));
    *column = &slot->column;
    *dictionary = slot->dictionary;
    return HC_OK;
}

hc_status hc_operands_explain(hc_operands *operands, const hc_origin *origin, size_t row, hc_error *error)
{
    const operand *slot = slot_of(operands, origin);
    if (slot->batch != operands->batch || !slot->column.faults || !slot->column.faults[row])
        return HC_OK;
    for (size_t i = 0; i < origin->argument_count; i++)
        HC_TRY(hc_operands_explain(operands, origin->arguments[i], row, error));
    return hc_caller_explain(slot->caller, row, error);
}

hc_bounds hc_origin_bounds(const hc_origin *origin, const hc_bounds *of_places)
{
    if (origin->kind == HC_FROM_CONSTANT)
        return hc_bounds_of_constant(origin->constant);
    return of_places && origin->kind == HC_FROM_FIELD ? of_places[origin->place] : (hc_bounds){0};
}

void hc_origin_mark_places(const hc_origin *origin, bool *places)
{
    if (origin->kind == HC_FROM_FIELD)
        places[origin->place] = true;
    for (size_t i = 0; i < origin->argument_count; i++)
        hc_origin_mark_places(origin->arguments[i], places);
}
