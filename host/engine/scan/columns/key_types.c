#include "engine/scan/columns/binding.h"

#include <stdlib.h>

#include "engine/scan/columns/missing_columns.h"

void hc_key_types_start(const hc_plan *plan, hc_key_type *types)
{
    for (size_t i = 0; i < plan->key_count; i++)
        types[i] = (hc_key_type){plan->keys[i].bucket == HC_BUCKET_NONE ? HC_KEY_UNSEEN : HC_KEY_TEXT, 0};
}

static hc_status find_type(const hc_open_input *input, const hc_origin *origin, hc_type *type, hc_error *error);

/* A function's type follows from its arguments' types, so a call on no values tells it. */
static hc_status find_call_type(const hc_open_input *input, const hc_origin *origin, hc_type *type, hc_error *error)
{
    _Alignas(hc_view) static const uint8_t no_values[HC_PADDING];
    hc_column *arguments = calloc(origin->argument_count + 1, sizeof *arguments);
    hc_status status = arguments ? HC_OK : hc_fail_no_memory(error);
    for (size_t i = 0; status == HC_OK && i < origin->argument_count; i++) {
        arguments[i].values.data = no_values;
        status = find_type(input, origin->arguments[i], &arguments[i].values.type, error);
    }
    hc_function_memory memory = {0};
    uint8_t states[HC_PADDING];
    hc_call call = {origin->expression,     origin->context,   arguments,
                    origin->argument_count, .memory = &memory, .states = states};
    if (status == HC_OK)
        status = hc_call_apply(origin->function, &call, error);
    *type = call.result.type;
    hc_function_memory_free(&memory);
    free(arguments);
    return status;
}

static hc_status find_type(const hc_open_input *input, const hc_origin *origin, hc_type *type, hc_error *error)
{
    if (origin->kind == HC_FROM_CALL)
        return find_call_type(input, origin, type, error);
    *type = origin->kind == HC_FROM_FIELD ? input->reader->fields[input->fields[origin->place]].type
                                          : origin->constant.type;
    *type = type->width ? *type : HC_TYPE_TEXT;
    return HC_OK;
}

static bool has_no_say(const hc_open_input *input, const hc_origin *origin)
{
    if (origin->expression->kind != HC_COLUMN)
        return origin->is_always_null;
    /* A path into a text that holds JSON is text, whether or not any row has it. */
    return origin->kind != HC_FROM_CALL && hc_open_input_lacks(input, origin->expression->text);
}

hc_status hc_key_types_add(const hc_plan *plan, const hc_open_input *input, hc_key_type *types, hc_error *error)
{
    for (size_t i = 0; i < plan->key_count; i++) {
        const hc_origin *origin = hc_origin_of(input, plan->keys[i].expression);
        if (types[i].kind == HC_KEY_TEXT || has_no_say(input, origin))
            continue;
        hc_type type;
        HC_TRY(find_type(input, origin, &type, error));
        types[i] = hc_key_type_join(types[i], hc_key_type_of(type));
    }
    return HC_OK;
}
