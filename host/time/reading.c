#include "time/reading.h"

#include <math.h>

#include "id/calendar.h"
#include "id/canonical.h"
#include "id/text.h"
#include "time/epoch.h"
#include "time/fixed_layout.h"
#include "time/time_format.h"

enum {
    SHORTEST_DATE = 8
};

uint32_t hc_traits_of_head(const hc_values *texts)
{
    uint32_t traits = 0;
    int64_t least = INT64_MAX;
    int64_t greatest = 0;
    for (size_t i = 0; i < texts->count; i++) {
        hc_view text = ((const hc_view *)texts->data)[i];
        int64_t count;
        hc_view whole = hc_without_zero_fraction(text);
        if (!hc_parse_plain_int64(whole, &count))
            count = -1;
        least = HC_MIN(least, count);
        greatest = HC_MAX(greatest, count);
        if (count >= 0 && whole.size == text.size)
            continue;
        uint32_t orders = text.size >= SHORTEST_DATE ? hc_possible_date_orders(text) : 0;
        traits |= orders == (HC_TRAIT_MONTH_FIRST | HC_TRAIT_DAY_FIRST) ? 0 : orders;
        traits |= hc_traits_of_number(text);
    }
    return traits | hc_traits_of_counts(least, greatest);
}

static inline hc_time_reading place_in_zone(const hc_reading *reading, hc_instant *instant)
{
    if (!instant->has_clock || instant->has_offset)
        return HC_TIME_READ;
    if (reading->data_zone)
        instant->seconds = hc_zone_instant(reading->data_zone, instant->seconds);
    return reading->zone && !reading->has_data_zone ? HC_UNSURE_ZONE : HC_TIME_READ;
}

static inline hc_time_reading parse_count(int64_t count, double fraction, const hc_reading *reading,
                                          hc_instant *instant)
{
    hc_time_unit unit = reading->format ? reading->format->unit : hc_infer_unit(count);
    if (unit == HC_UNIT_NONE)
        return !reading->format && fraction == 0 && hc_instant_of_digits(count, instant) ? HC_TIME_READ : HC_NO_TIME;
    if (!hc_instant_of_count(count, fraction, unit, instant))
        return HC_NO_TIME;
    if (!reading->format)
        return fraction == 0 && hc_reads_as_an_hour(count) ? HC_UNSURE_TIME : HC_TIME_READ;
    bool is_wrong = instant->seconds < (int64_t)365 * HC_SECONDS_PER_DAY &&
                    (hc_is_of_coarser_unit(count, unit) ||
                     (reading->traits & hc_trait_of_1970(unit) && hc_is_in_january_1970(count, unit)));
    return is_wrong ? HC_WRONG_UNIT : HC_TIME_READ;
}

static hc_time_reading parse_real(double count, const hc_reading *reading, hc_instant *instant)
{
    return fabs(count) < 0x1p63 ? parse_count((int64_t)floor(count), count - floor(count), reading, instant)
                                : HC_NO_TIME;
}

static inline bool has_pattern(const hc_reading *reading)
{
    return reading->format && reading->format->unit == HC_UNIT_NONE;
}

/* Beside a format, only ISO 8601 is read. */
static inline hc_time_reading parse_text(hc_view text, const hc_reading *reading, hc_instant *instant)
{
    int64_t count;
    hc_number number;
    if (has_pattern(reading))
        return hc_parse_by_pattern(text, reading->format, instant) || hc_parse_instant(text, instant)
                   ? place_in_zone(reading, instant)
                   : HC_NO_TIME;
    if (hc_parse_plain_int64(text, &count))
        return parse_count(count, 0, reading, instant);
    if (reading->format ? hc_parse_instant(text, instant) : hc_parse_any_instant(text, reading->traits, instant))
        return place_in_zone(reading, instant);
    if (hc_parse_plain_number(text, &number) && (reading->format || !hc_is_rounded_number(text)))
        return parse_real(hc_number_to_real(&number), reading, instant);
    return !reading->format && hc_possible_date_orders(text) ? HC_UNSURE_TIME : HC_NO_TIME;
}

static inline hc_time_reading parse_integer(int64_t number, const hc_reading *reading, hc_instant *instant)
{
    if (!has_pattern(reading) || number < 0)
        return parse_count(number, 0, reading, instant);
    uint8_t digits[HC_MOST_INT64_DIGITS];
    const uint8_t *start = hc_spell_unsigned((uint64_t)number, digits + sizeof digits);
    return parse_text((hc_view){start, (size_t)(digits + sizeof digits - start)}, reading, instant);
}

static hc_time_reading parse_timestamp(int64_t seconds, uint32_t nanoseconds, const hc_reading *reading,
                                       hc_instant *instant)
{
    *instant = (hc_instant){seconds, nanoseconds, true, !(reading->traits & HC_TRAIT_NO_ZONE)};
    return seconds > -HC_FURTHEST_SECOND && seconds < HC_FURTHEST_SECOND ? place_in_zone(reading, instant) : HC_NO_TIME;
}

hc_time_reading hc_parse_time(hc_view form, const hc_reading *reading, hc_instant *instant)
{
    switch (form.data[0]) {
    case HC_TAG_INSTANT:
        return parse_timestamp(hc_id_form_integer(form), hc_load_be32(form.data + 1 + sizeof(int64_t)), reading,
                               instant);
    case HC_TAG_INTEGER:
        return parse_integer(hc_id_form_integer(form), reading, instant);
    case HC_TAG_FLOAT:
        return parse_real(hc_id_form_float(form), reading, instant);
    case HC_TAG_TEXT:
        return parse_text(hc_view_from(form, 1), reading, instant);
    default:
        return HC_NO_TIME;
    }
}

bool hc_holds_instants(hc_type type, const hc_reading *reading)
{
    return type.meaning == HC_MEANS_TIMESTAMP &&
           (!(type.traits & HC_TRAIT_NO_ZONE) || (!reading->data_zone && (!reading->zone || reading->has_data_zone)));
}

static inline int64_t nanoseconds_of(hc_time_reading found, const hc_instant *instant)
{
    int64_t ticks = 0;
    bool is_left = found != HC_TIME_READ || !instant->has_clock ||
                   __builtin_mul_overflow(instant->seconds, HC_NANOSECONDS_PER_SECOND, &ticks) ||
                   __builtin_add_overflow(ticks, instant->nanoseconds, &ticks);
    return is_left ? HC_NO_INSTANT : ticks;
}

static int64_t read_in_full(hc_type type, const uint8_t *value, const hc_reading *reading)
{
    hc_instant instant;
    hc_time_reading found = HC_NO_TIME;
    hc_id id;
    hc_error ignored;
    if (hc_type_is_text(type))
        found = parse_text(hc_bytes_of_value(type, value), reading, &instant);
    else if (hc_type_is_integer(type))
        found = parse_integer(hc_signed_of_value(type, value), reading, &instant);
    else if (type.storage == HC_STORED_DOUBLE)
        found = parse_real(hc_real_of_value(type, value), reading, &instant);
    else if (type.meaning == HC_MEANS_TIMESTAMP &&
             hc_id_of_value(&(hc_identifier){0}, type, value, &id, &ignored) == HC_OK)
        found = parse_timestamp(id.whole, id.nanoseconds, reading, &instant);
    return nanoseconds_of(found, &instant);
}

static inline bool parse_whole(hc_type type, const uint8_t *value, int64_t *count)
{
    if (hc_type_is_integer(type))
        *count = hc_signed_of_value(type, value);
    return hc_type_is_integer(type) ||
           (hc_type_is_text(type) && hc_parse_plain_int64(hc_bytes_of_value(type, value), count));
}

static void read_counts(const hc_values *values, hc_sure_counts sure, const hc_reading *reading, int64_t *nanoseconds)
{
    const hc_values all = *values;
    for (size_t i = 0; i < all.count; i++) {
        const uint8_t *value = all.data + i * all.type.width;
        int64_t count;
        bool is_sure = parse_whole(all.type, value, &count) && count >= sure.least && count <= sure.greatest;
        nanoseconds[i] = is_sure ? count * sure.nanoseconds : read_in_full(all.type, value, reading);
    }
}

static void learn_layout(hc_view sample, const hc_reading *reading, hc_fixed_layout *layout)
{
    hc_instant instant = {0};
    const char *order = "";
    if (has_pattern(reading) && hc_parse_by_pattern(sample, reading->format, &instant))
        order = reading->format->order;
    else if (reading->format ? !has_pattern(reading) && hc_parse_instant(sample, &instant)
                             : hc_parse_any_instant(sample, reading->traits, &instant))
        order = hc_order_of_numbers(sample, reading->traits);
    hc_learn_layout(sample, order, instant, layout);
}

static void read_texts(const hc_values *values, const hc_reading *reading, int64_t *restrict nanoseconds)
{
    const hc_view *texts = (const hc_view *)values->data;
    hc_fixed_layout layout;
    learn_layout(texts[0], reading, &layout);
    for (size_t i = 0, count = values->count; i < count; i++) {
        hc_instant instant;
        nanoseconds[i] = hc_read_by_layout(&layout, texts[i], &instant)
                             ? nanoseconds_of(place_in_zone(reading, &instant), &instant)
                             : read_in_full(values->type, (const uint8_t *)&texts[i], reading);
    }
}

size_t hc_read_instants(const hc_values *values, const hc_reading *reading, int64_t *nanoseconds)
{
    const hc_reading own = hc_reading_for(*reading, values->type);
    int64_t first;
    if (values->count > 1 && !has_pattern(&own) && parse_whole(values->type, values->data, &first))
        read_counts(values, hc_find_sure_counts(first, own.format), &own, nanoseconds);
    else if (values->count > 1 && hc_type_is_text(values->type))
        read_texts(values, &own, nanoseconds);
    else
        for (size_t i = 0; i < values->count; i++)
            nanoseconds[i] = read_in_full(values->type, values->data + i * values->type.width, &own);
    size_t left = 0;
    for (size_t i = 0; i < values->count; i++)
        left += nanoseconds[i] == HC_NO_INSTANT;
    return left;
}

hc_status hc_fail_form(hc_view form, const char *complaint, hc_error *error)
{
    HC_SCOPED(hc_buffer) label = {0};
    HC_TRY(hc_id_append_label(form, &label, error));
    return hc_fail(error, HC_BAD_INPUT, "'%s' %s", hc_show(hc_buffer_view(&label)).text, complaint);
}

static hc_status fail_zone(hc_view form, const hc_reading *reading, hc_error *error)
{
    bool is_typed = form.data[0] == HC_TAG_INSTANT;
    hc_status status = is_typed ? hc_fail(error, HC_BAD_INPUT, "its timestamps have no zone")
                                : hc_fail_form(form, "has no offset", error);
    hc_error_append(error, ", so --time-zone cannot tell the day\n"
                           "  If the times are in UTC: --data-zone UTC\n"
                           "  If they are local times: --data-zone and their zone, which may be that of --time-zone");
    return status != HC_BAD_INPUT ? status : is_typed ? HC_BAD_USAGE : hc_status_of_ambiguity(reading);
}

hc_status hc_fail_time(hc_view form, const hc_reading *reading, hc_time_reading found, hc_error *error)
{
    if (found == HC_UNSURE_ZONE)
        return fail_zone(form, reading, error);
    const char *complaint = "is not a date or time that is read without a flag";
    if (found == HC_WRONG_UNIT)
        complaint = "falls into the first weeks of 1970 under";
    else if (reading->format)
        complaint = "is not an ISO 8601 date or time, and does not fit";
    else if (found == HC_UNSURE_TIME && form.data[0] == HC_TAG_TEXT && !hc_form_instant(form, &(hc_instant){0}))
        complaint = "may have its day or its month first";
    else if (found == HC_UNSURE_TIME)
        complaint = form.data[0] == HC_TAG_TEXT ? "has its day and month in another order than the first rows have"
                                                : "may be seconds since 1970, or a date and an hour";
    hc_status status = hc_fail_form(form, complaint, error);
    if (status != HC_BAD_INPUT || (found == HC_NO_TIME && reading->skips_bad_rows))
        return status;
    if (reading->format)
        hc_error_append(error, " --time-format '%s'", hc_show_name(reading->format->text).text);
    if (form.data[0] != HC_TAG_INSTANT && form.data[0] != HC_TAG_TIME)
        hc_advise_on_time_format(form, reading->column, reading->format, error);
    return found == HC_NO_TIME ? HC_BAD_INPUT : hc_status_of_ambiguity(reading);
}

hc_status hc_read_time(hc_view form, const hc_reading *reading, hc_instant *instant, hc_error *error)
{
    hc_time_reading found = hc_parse_time(form, reading, instant);
    return found == HC_TIME_READ ? HC_OK : hc_fail_time(form, reading, found, error);
}

hc_status hc_check_zone(const hc_reading *reading, hc_error *error)
{
    if (reading->has_zone || !(reading->traits & HC_TRAIT_OWN_ZONE))
        return HC_OK;
    return hc_fail(error, HC_BAD_USAGE,
                   "its timestamps have a zone of their own, so their days may be that zone's or UTC's\n"
                   "  Say which: --time-zone with that zone's name, or --time-zone UTC");
}

static void offer_mark(hc_view text, char mark, hc_error *error)
{
    hc_number number;
    hc_buffer plain = {0};
    hc_error ignored;
    if (hc_parse_number_with(text, mark, &number) && hc_number_append(&number, &plain, &ignored) == HC_OK)
        hc_error_append(error, "\n  If it is %s: --decimal %c", hc_show(hc_buffer_view(&plain)).text, mark);
    hc_buffer_free(&plain);
}

static bool starts_with_full_width_digit(hc_view text)
{
    hc_view first = {text.data, HC_MIN(text.size, strlen("\uff10"))};
    return hc_view_compare(first, hc_view_of("\uff10")) >= 0 && hc_view_compare(first, hc_view_of("\uff19")) <= 0;
}

hc_status hc_read_number(hc_view text, const hc_reading *reading, hc_number *number, hc_error *error)
{
    hc_number_reading found = hc_parse_number(text, reading->decimal_mark, reading->traits, number);
    if (found == HC_NUMBER_READ)
        return HC_OK;
    if (found == HC_NO_NUMBER && starts_with_full_width_digit(text))
        return hc_fail(error, HC_BAD_INPUT, "'%s' has full-width digits\n  Write numbers with 0 to 9",
                       hc_show(text).text);
    if (found == HC_NO_NUMBER)
        return hc_fail(error, HC_BAD_INPUT, "'%s' is not a number%s", hc_show(text).text,
                       reading->decimal_mark && hc_traits_of_number(text) ? " with the mark of --decimal" : "");
    hc_error_set(error, "'%s' %s", hc_show(text).text,
                 hc_traits_of_number(text) ? "has another decimal mark than the first rows have" : "has two meanings");
    offer_mark(text, '.', error);
    offer_mark(text, ',', error);
    return hc_status_of_ambiguity(reading);
}
