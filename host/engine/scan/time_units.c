#include "engine/scan/time_units.h"

#include <stdlib.h>

#include "time/time_format.h"

enum {
    SAMPLED_VALUES = 16 /* of each batch: enough that true times of 1970 among others raise no doubt */
};

static void note_key(hc_time_units *units, hc_key key, const hc_names *columns, size_t first_column)
{
    hc_epoch epoch;
    if (!hc_epoch_of_format(key.reading.format, &epoch) || !epoch.scale)
        return;
    units->has_any = true;
    for (size_t i = 0; i < columns->count; i++)
        if (hc_view_equals(key.column, hc_view_of(columns->items[i])))
            units->keys[first_column + i] = key;
}

hc_status hc_time_units_find(hc_time_units *units, const hc_names *wanted, const hc_key *by,
                             const hc_condition *condition, const hc_options *options, hc_error *error)
{
    units->keys = calloc(wanted->count + condition->columns.count + 1, sizeof *units->keys);
    if (!units->keys)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < options->by.count; i++) {
        hc_key key = by[i];
        key.reading.format = hc_time_format_of(&options->time_formats, key.column, NULL);
        if (key.bucket != HC_BUCKET_NONE)
            note_key(units, key, wanted, 0);
    }
    for (size_t i = 0; i < condition->predicate_count; i++)
        if (hc_predicate_wants_time(condition->predicates[i]))
            note_key(units, condition->predicates[i]->key, &condition->columns, wanted->count);
    return HC_OK;
}

/* The coarser unit by which the value is a time from 2000 to 2099; or NULL. */
static const char *likelier_unit(hc_view form, const char *declared)
{
    hc_instant instant;
    for (const char *const *unit = hc_epoch_units; strcmp(*unit, declared) != 0; unit++)
        if (hc_form_by_format(form, *unit, &instant) &&
            instant.seconds >= hc_bucket_start(HC_BUCKET_YEAR, 2000 - 1970) &&
            instant.seconds < hc_bucket_start(HC_BUCKET_YEAR, 2100 - 1970))
            return *unit;
    return NULL;
}

/* Zero is a common mark for no time, and says nothing. */
static hc_status sample(const hc_column *batch, const char *declared, hc_identifier *identifier, hc_buffer *form,
                        const char **unit, hc_error *error)
{
    for (size_t i = 0; i < HC_MIN(batch->present, SAMPLED_VALUES); i++) {
        hc_subject subject;
        HC_TRY(hc_subject_of_value(identifier, &batch->values, batch->indices ? batch->indices[i] : i, form, &subject,
                                   error));
        bool is_zero = form->data[0] == HC_TAG_INTEGER && !hc_id_form_integer(subject.form);
        if (!is_zero && !(*unit = likelier_unit(subject.form, declared)))
            break;
    }
    return HC_OK;
}

hc_status hc_time_units_check(hc_time_units *units, size_t column, const hc_column *batch, const hc_warner *warner,
                              hc_error *error)
{
    const hc_key *key = &units->keys[column];
    if (!key->reading.format || units->has_warned)
        return HC_OK;
    hc_identifier identifier = {0};
    hc_buffer form = {0};
    const char *unit = NULL;
    hc_status status = sample(batch, key->reading.format, &identifier, &form, &unit, error);
    hc_identifier_free(&identifier);
    hc_buffer_free(&form);
    if (status == HC_OK && unit && !atomic_exchange(&units->has_warned, true))
        hc_warn(warner, "time unit",
                "column '%s': read as %s, its times fall in the first weeks of 1970\n"
                "  If they are of this century: --time-format '%s=%s'",
                hc_show(key->column).text, key->reading.format, hc_show(key->column).text, unit);
    /* A bad value is reported where its row is counted. */
    return status == HC_BAD_INPUT ? HC_OK : status;
}
