/* Counters for a whole batch: the shortest way that its type allows. */
#include "id/canonical.h"
#include "id/foreign.h"

void hc_identifier_free(hc_identifier *identifier)
{
    hc_buffer_free(&identifier->scratch);
}

static bool is_signed_integer(hc_type type, hc_storage storage)
{
    return type.storage == storage &&
           (type.meaning == HC_MEANS_ITSELF || (type.meaning == HC_MEANS_DECIMAL && type.scale == 0));
}

static hc_status count_one_by_one(hc_identifier *identifier, const hc_values *values, uint64_t *counters,
                                  hc_error *error)
{
    for (size_t i = 0; i < values->count; i++) {
        hc_id id;
        identifier->failed_index = i;
        HC_TRY(hc_id_of_value(identifier, values->type, values->data + i * values->type.width, &id, error));
        counters[i] = hc_id_counter(&id);
    }
    return HC_OK;
}

hc_status hc_id_counters(hc_identifier *identifier, const hc_values *values, uint64_t *space, const void **counters,
                         hc_error *error)
{
    *counters = space;
    identifier->failed_index = 0;
    if (identifier->profile != HC_HASH_PHILOX)
        return hc_foreign_hashes(identifier, values, space, error);
    if (is_signed_integer(values->type, HC_STORED_INT64) && values->type.width == 8) {
        *counters = values->data;
        return HC_OK;
    }
    return count_one_by_one(identifier, values, space, error);
}
