#include "engine/query/functions/stored_keys.h"

#include <assert.h>

hc_status hc_constants_set_key(hc_constants *constants, const hc_stored_argument *argument, const hc_subject *stored,
                               hc_error *error)
{
    hc_folded *folded = &constants->folded[argument->expression->number];
    hc_function_memory *memory = &folded->memory;
    hc_bucket bucket = argument->key.bucket;
    folded->is_known = true;
    if (!stored->form.size)
        return HC_OK;
    int64_t number = 0;
    if (bucket != HC_BUCKET_NONE)
        HC_TRY(hc_key_bucket(&argument->key, stored->stored, stored->form, &number, error));
    memory->values.size = memory->text.size = 0;
    if (argument->expression->function == &hc_bucket_function) {
        HC_TRY(hc_buffer_append(&memory->values, &number, sizeof number, error));
        folded->value = (hc_values){HC_TYPE_INTEGER, memory->values.data, 1};
        return HC_OK;
    }
    HC_TRY(hc_buffer_reserve(&memory->text, 0, error));
    HC_TRY(bucket != HC_BUCKET_NONE ? hc_bucket_append_label(bucket, number, &memory->text, error)
                                    : hc_id_append_label(stored->form, &memory->text, error));
    hc_view label = hc_buffer_view(&memory->text);
    HC_TRY(hc_buffer_append(&memory->values, &label, sizeof label, error));
    folded->value = (hc_values){HC_TYPE_TEXT, memory->values.data, 1};
    return HC_OK;
}

hc_status hc_constants_subject(hc_constants *constants, const hc_expression *call, hc_subject *subject, hc_error *error)
{
    hc_folded *folded = &constants->folded[call->number];
    HC_TRY(hc_constants_fold(constants, call, true, error));
    assert(folded->is_known);
    *subject = (hc_subject){.type = HC_TYPE_TEXT};
    return folded->value.count ? hc_subject_of_value(&folded->memory.identifier, &folded->value, 0,
                                                     &folded->memory.forms[0], subject, error)
                               : HC_OK;
}
