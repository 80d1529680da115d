#include "engine/scan/mixed_types.h"

#include "id/text.h"

enum {
    TIMES_OF_A_BATCH = 16, /* a writer spells a column one way throughout */
    LONGEST_TIME = 63
};

static bool may_have_thousands(const hc_reading *reading)
{
    return reading->decimal_mark ? reading->decimal_mark == ','
                                 : reading->traits & (HC_TRAIT_DECIMAL_COMMA | HC_TRAIT_SEMICOLONS);
}

/* The rules of identity make 1.000 the ID 1, whatever the decimal mark is. */
static bool loses_thousands(hc_view text, const hc_reading *reading)
{
    size_t ending = strlen(".000");
    hc_number thousands;
    hc_number read;
    return text.size > ending && memcmp(text.data + text.size - ending, ".000", ending) == 0 &&
           hc_without_zero_fraction(text).size < text.size && hc_parse_number_with(text, ',', &thousands) &&
           (hc_parse_number(text, reading->decimal_mark, reading->traits, &read) != HC_NUMBER_READ ||
            read.magnitude == thousands.magnitude);
}

static hc_status check_thousands(const hc_values *texts, const hc_reading *reading, const char *name, hc_error *error)
{
    for (size_t i = 0; i < texts->count; i++) {
        hc_view text = ((const hc_view *)texts->data)[i];
        if (!loses_thousands(text, reading))
            continue;
        return hc_fail(error, HC_BAD_USAGE,
                       "'%s' holds '%s', which as an ID or a key is %s, though its point may part thousands\n"
                       "  If it does: number(%s) in place of the column, with --decimal ,\n"
                       "  If it is a decimal point: --decimal .\n"
                       "  To take each text as it is: --id text",
                       hc_show_name(name).text, hc_show(text).text, hc_show(hc_without_zero_fraction(text)).text,
                       hc_show_name(name).text);
    }
    return HC_OK;
}

static bool has_local_time(const hc_values *texts, hc_reading reading)
{
    /* Under these flags, a time is unsure exactly if it has no offset. */
    reading.zone = reading.data_zone;
    reading.has_data_zone = false;
    for (size_t i = 0; i < HC_MIN(texts->count, TIMES_OF_A_BATCH); i++) {
        hc_view text = ((const hc_view *)texts->data)[i];
        if (!text.size || text.size > LONGEST_TIME)
            continue;
        uint8_t form[1 + LONGEST_TIME + HC_PADDING] = {HC_TAG_TEXT};
        memcpy(form + 1, text.data, text.size);
        if (hc_parse_time((hc_view){form, 1 + text.size}, &reading, &(hc_instant){0}) == HC_UNSURE_ZONE)
            return true;
    }
    return false;
}

/* Sketches keep a plain key's values as they are, and of all zones only that of --time-zone. A report under that zone
 * asks for --data-zone when it meets a text without an offset, so such a text is safe there. */
static hc_status check_zone(const hc_values *values, const hc_reading *reading, const char *name, hc_error *error)
{
    bool is_timestamp = values->type.meaning == HC_MEANS_TIMESTAMP;
    if (is_timestamp && hc_check_zone(reading, error) != HC_OK) {
        hc_error_prepend(error, "the key '%s': ", hc_show_name(name).text);
        return HC_BAD_USAGE;
    }
    if (is_timestamp ? hc_holds_instants(values->type, reading)
                     : !hc_type_is_text(values->type) || hc_is_on_device(values) || !reading->data_zone ||
                           reading->zone || !has_local_time(values, *reading))
        return HC_OK;
    return hc_fail(error, HC_BAD_USAGE,
                   "the key '%s' holds times without a zone, and its sketches would not know in which zone to read "
                   "them\n  Group by timestamp(%s) or %s:hour%s",
                   hc_show_name(name).text, hc_show_name(name).text, hc_show_name(name).text,
                   reading->has_data_zone ? "" : ", and give their zone with --data-zone");
}

hc_status hc_check_meaning(const hc_plan *plan, size_t column, const hc_values *values, hc_error *error)
{
    bool is_key = column >= plan->first_key && column - plan->first_key < plan->key_count;
    const hc_key *key = is_key ? &plan->keys[column - plan->first_key] : NULL;
    if (key && key->bucket != HC_BUCKET_NONE)
        return HC_OK;
    const char *name = plan->columns[column].expression->text;
    hc_reading reading = hc_reading_for(key ? key->reading : plan->readings.common, values->type);
    bool drops_zeros = plan->identifier.rule == HC_ID_AUTO && (key || plan->identifier.profile == HC_HASH_PHILOX);
    if (drops_zeros && may_have_thousands(&reading) && hc_type_is_text(values->type) && !hc_is_on_device(values))
        HC_TRY(check_thousands(values, &reading, name, error));
    return key && plan->may_be_saved ? check_zone(values, &reading, name, error) : HC_OK;
}

bool hc_meaning_needs_texts(const hc_plan *plan)
{
    bool has_plain_key = false;
    for (size_t i = 0; i < plan->key_count; i++)
        has_plain_key |= plan->keys[i].bucket == HC_BUCKET_NONE;
    return plan->readings.common.decimal_mark == ',' ||
           (has_plain_key && plan->readings.data_zone && !plan->readings.zone);
}
