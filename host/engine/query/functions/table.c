/* The functions that a user can name, and what all of them use. */
#include <assert.h>

#include "engine/query/functions/functions.h"

static const hc_function *const functions[] = {
    &hc_coalesce_function,  &hc_nullif_function,     &hc_lower_function,          &hc_uuid_function,
    &hc_concat_function,    &hc_split_part_function, &hc_regexp_extract_function, &hc_make_date_function,
    &hc_timestamp_function, &hc_number_function,     &hc_filename_function,       &hc_column_function,
};

static hc_status pass_on(hc_call *call, hc_error *error)
{
    (void)error;
    call->result = call->arguments->values;
    return HC_OK;
}

const hc_function hc_column_function = {"column", "a", 1, 1, .passes_values = true, .apply = pass_on};
const hc_function hc_filename_function = {.name = "filename", .usage = ""};

const hc_function *hc_function_named(hc_view name)
{
    for (size_t i = 0; i < HC_LENGTH(functions); i++)
        if (hc_loosely_equals(name, hc_view_of(functions[i]->name)))
            return functions[i];
    return NULL;
}

void hc_error_append_functions(hc_error *error)
{
    for (size_t i = 0; i < HC_LENGTH(functions); i++)
        hc_error_append(error, "%s %s", i ? "," : "\n  The functions:", functions[i]->name);
}

void hc_function_memory_free(hc_function_memory *memory)
{
    hc_buffer_free(&memory->values);
    hc_buffer_free(&memory->text);
    hc_buffer_free(&memory->forms[0]);
    hc_buffer_free(&memory->forms[1]);
    hc_buffer_free(&memory->scratch);
    hc_identifier_free(&memory->identifier);
    hc_matcher_free(&memory->matcher);
}

hc_status hc_call_apply(const hc_function *function, hc_call *call, hc_error *error)
{
    memset(call->states, HC_IS_VALUE, call->count);
    call->odd_value = SIZE_MAX;
    HC_TRY(function->apply(call, error));
    assert(call->result.count == call->count);
    /* What a file says of a column holds for its values and for their pieces. */
    size_t sources = function->passes_values || (hc_type_is_text(call->result.type) && !call->result.type.traits)
                         ? call->argument_count
                         : 0;
    for (size_t i = 0; i < sources; i++)
        call->result.type.traits |= call->arguments[i].values.type.traits;
    return HC_OK;
}

hc_status hc_call_start(hc_call *call, hc_type type, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&call->memory->values, call->count * type.width, error));
    call->result = (hc_values){type, call->memory->values.data, call->count};
    return HC_OK;
}

hc_status hc_call_start_texts(hc_call *call, hc_error *error)
{
    call->memory->text.size = 0;
    HC_TRY(hc_buffer_reserve(&call->memory->text, 0, error));
    return hc_call_start(call, HC_TYPE_TEXT, error);
}

void hc_call_finish_texts(hc_call *call)
{
    hc_view *views = (hc_view *)call->memory->values.data;
    for (size_t i = 0, start = 0; i < call->count; start += views[i++].size)
        views[i] = (hc_view){call->memory->text.data + start, views[i].size - start};
}

hc_status hc_call_form(hc_call *call, size_t argument, size_t index, hc_view *form, hc_error *error)
{
    hc_buffer *bytes = &call->memory->forms[argument];
    bytes->size = 0;
    HC_TRY(hc_id_append_form(&call->memory->identifier, &call->arguments[argument].values, index, bytes, error));
    *form = hc_buffer_view(bytes);
    return HC_OK;
}
