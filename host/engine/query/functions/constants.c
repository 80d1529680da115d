#include "engine/query/functions/constants.h"

#include <stdlib.h>

hc_status hc_constants_reset(hc_constants *constants, hc_error *error)
{
    size_t count = constants->expressions->count;
    if (!constants->folded && !(constants->folded = calloc(count + 1, sizeof(hc_folded))))
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        const hc_expression *expression = constants->expressions->items[i];
        hc_folded *folded = &constants->folded[i];
        folded->is_known = expression->kind == HC_LITERAL;
        folded->value = (hc_values){HC_TYPE_TEXT, (const uint8_t *)&expression->value, folded->is_known};
        folded->memory.identifier.rule = constants->identifier.rule;
    }
    return HC_OK;
}

/* All arguments are known. A null is left out, and makes the result null unless the function takes nulls. */
static hc_status apply(hc_constants *self, const hc_expression *expression, bool insists, hc_error *error)
{
    const hc_function *function = expression->function;
    hc_folded *folded = &self->folded[expression->number];
    HC_TRY(hc_buffer_reserve(&self->arguments, expression->argument_count * sizeof(hc_column), error));
    hc_column *arguments = (hc_column *)self->arguments.data;
    uint8_t states[HC_PADDING];
    hc_call call = {.expression = expression,
                    .arguments = arguments,
                    .count = 1,
                    .memory = &folded->memory,
                    .explains = insists,
                    .states = states};
    bool has_null = false;
    for (size_t i = 0; i < expression->argument_count; i++) {
        hc_values value = self->folded[expression->arguments[i]->number].value;
        has_null |= !value.count;
        if (value.count && !hc_parameter_at(function, i).is_literal)
            arguments[call.argument_count++] = (hc_column){.values = value, .present = 1};
    }
    folded->is_known = function->takes_nulls ? !call.argument_count : has_null;
    if (folded->is_known)
        return HC_OK;
    hc_status status = hc_call_apply(function, &call, error);
    if (status != HC_OK)
        return insists || status == HC_OUT_OF_MEMORY ? hc_name_flag(expression->typed_in, status, error) : HC_OK;
    folded->is_known = states[0] != HC_IS_FAULT;
    folded->value = call.result;
    folded->value.count = states[0] == HC_IS_VALUE;
    return HC_OK;
}

hc_status hc_constants_fold(hc_constants *constants, const hc_expression *expression, bool insists, hc_error *error)
{
    if (constants->folded[expression->number].is_known || !expression->argument_count)
        return HC_OK;
    for (size_t i = 0; i < expression->argument_count; i++) {
        HC_TRY(hc_constants_fold(constants, expression->arguments[i], insists, error));
        if (!constants->folded[expression->arguments[i]->number].is_known)
            return HC_OK;
    }
    return apply(constants, expression, insists, error);
}

void hc_constants_free(hc_constants *constants)
{
    for (size_t i = 0; constants->folded && i < constants->expressions->count; i++)
        hc_function_memory_free(&constants->folded[i].memory);
    free(constants->folded);
    hc_buffer_free(&constants->arguments);
}
