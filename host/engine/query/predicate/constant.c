#include "engine/query/predicate/constant.h"

#include <stdlib.h>

#include "id/text.h"
#include "time/epoch.h"

static bool is_among(hc_view text, const char *const *words)
{
    while (*words && !hc_loosely_equals(text, hc_view_of(*words)))
        words++;
    return *words;
}

bool hc_parse_boolean(hc_view text, bool *truth)
{
    static const char *const truths[] = {"true", "t", "yes", "y", "1", NULL};
    static const char *const falsehoods[] = {"false", "f", "no", "n", "0", NULL};
    *truth = text.size <= strlen("true") && is_among(text, truths);
    return *truth || (text.size <= strlen("false") && is_among(text, falsehoods));
}

/* Only in small letters, since NO is Norway. */
static bool is_meant_as_boolean(hc_view text)
{
    return text.size > strlen("yes") || hc_view_equals(text, hc_view_of("yes")) ||
           hc_view_equals(text, hc_view_of("no"));
}

static void read_as_id(hc_constant *constant, hc_id_rule rule)
{
    hc_view text = hc_buffer_view(&constant->text);
    uint8_t lower[HC_UUID_LENGTH];
    constant->id_size = (uint32_t)(rule == HC_ID_AUTO ? hc_without_zero_fraction(text) : text).size;
    constant->is_uuid = rule == HC_ID_AUTO && hc_fold_uuid(text, lower);
    constant->is_integer = hc_parse_plain_int64(hc_constant_id(constant), &constant->whole);
}

static bool read_digits_as_time(hc_constant *constant, const hc_time_format *format)
{
    hc_time_unit unit = format ? format->unit : hc_infer_unit(constant->whole);
    return constant->is_integer && (hc_instant_of_digits(constant->whole, &constant->instant) ||
                                    (unit != HC_UNIT_NONE && (format || !hc_reads_as_an_hour(constant->whole)) &&
                                     hc_instant_of_count(constant->whole, 0, unit, &constant->instant)));
}

/* Returns whether it is written as the column's times are, or in ISO 8601. Then quotes leave it a time. */
static bool read_as_time(hc_constant *constant, const hc_constant_use *use)
{
    hc_view text = hc_buffer_view(&constant->text);
    bool is_number = constant->readings & HC_READS_AS_NUMBER;
    const hc_time_format *format = !is_number || use->holds_times ? use->reading->format : NULL;
    bool is_standard =
        (!is_number && hc_parse_instant(text, &constant->instant)) ||
        (format && format->unit == HC_UNIT_NONE && hc_parse_by_pattern(text, format, &constant->instant));
    if (!is_standard &&
        !(is_number ? read_digits_as_time(constant, format) : hc_parse_any_instant(text, 0, &constant->instant)))
        return false;
    constant->readings = use->holds_times ? HC_READS_AS_TIME : constant->readings | HC_READS_AS_TIME;
    constant->zoned = constant->instant.seconds;
    if (!constant->instant.has_offset)
        constant->zoned = hc_zone_instant(use->reading->zone, constant->zoned);
    return is_standard || (is_number && use->holds_times);
}

static void read_as_clock_or_period(hc_constant *constant)
{
    hc_view text = hc_buffer_view(&constant->text);
    int64_t ignored;
    if (hc_parse_clock(text, &constant->instant))
        constant->readings |= HC_READS_AS_CLOCK;
    for (hc_bucket period = HC_BUCKET_WEEK; period <= HC_BUCKET_QUARTER; period++)
        if (hc_parse_bucket_label(period, text, &ignored)) {
            constant->readings |= HC_READS_AS_PERIOD;
            constant->period = (uint8_t)period;
        }
}

/* By their bytes, these would sort, or differ, against what the user means. */
static hc_status refuse_near_miss(const hc_constant *constant, bool is_ordered, hc_error *error)
{
    hc_view text = hc_buffer_view(&constant->text);
    if (is_ordered && hc_looks_like_a_date(text))
        return hc_fail(error, HC_BAD_USAGE, "this value has no sure order\n  Write a date as 2026-01-31");
    hc_number number;
    if (is_ordered && (hc_parse_number_with(text, '.', &number) || hc_parse_number_with(text, ',', &number)))
        return hc_fail(error, HC_BAD_USAGE, "this value has no sure order\n  Write a number as 1200.5");
    if (!constant->quoted && hc_possible_date_orders(text))
        return hc_fail(error, HC_BAD_USAGE,
                       "'%s' may have its day or its month first\n"
                       "  Write a date as 2026-01-31. For that very text, put it in quotes",
                       hc_show(text).text);
    return HC_OK;
}

hc_status hc_constant_read(hc_constant *constant, const hc_constant_use *use, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&constant->text, constant->text.size, error));
    hc_view text = hc_buffer_view(&constant->text);
    read_as_id(constant, use->rule);
    bool is_number = hc_parse_plain_number(text, &constant->number);
    if (is_number) {
        constant->readings = HC_READS_AS_NUMBER;
        constant->real = hc_number_to_real(&constant->number);
    }
    bool is_time_in_quotes = read_as_time(constant, use);
    if (!(constant->readings & HC_READS_AS_TIME) && (!is_number || text.size == strlen("08")))
        read_as_clock_or_period(constant);
    constant->text_readings = constant->readings & (is_number ? ~HC_READS_AS_CLOCK : ~0);
    if (constant->quoted && !use->is_ordered && !is_time_in_quotes)
        constant->text_readings &= HC_READS_AS_PERIOD;
    if (hc_parse_boolean(text, &constant->truth)) {
        constant->readings |= HC_READS_AS_BOOLEAN;
        constant->text_readings |= !constant->quoted && is_meant_as_boolean(text) ? HC_READS_AS_BOOLEAN : 0;
    }
    return constant->readings ? HC_OK : refuse_near_miss(constant, use->is_ordered, error);
}

void hc_constant_free(hc_constant *constant)
{
    hc_buffer_free(&constant->text);
    free(constant->spelling);
}
