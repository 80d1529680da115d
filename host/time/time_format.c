#include "time/time_format.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "id/calendar.h"
#include "id/identity.h"

#define FIRST_SECOND INT64_C(-62167219200)
#define END_SECOND INT64_C(253402300800)

const char *const hc_epoch_units[4] = {"s", "ms", "us", "ns"};

static int64_t ticks_per_second(int32_t scale)
{
    static const int64_t ticks[] = {1, 1000, 1000000, 1000000000};
    return ticks[scale / 3];
}

bool hc_epoch_of_format(const char *format, hc_epoch *epoch)
{
    for (size_t i = 0; format && i < HC_LENGTH(hc_epoch_units); i++) {
        if (format[0] != hc_epoch_units[i][0] || strcmp(format, hc_epoch_units[i]) != 0)
            continue;
        *epoch = (hc_epoch){3 * (int32_t)i, INT64_MIN + 1, INT64_MAX};
        int64_t ticks = ticks_per_second(epoch->scale);
        if (ticks < HC_NANOSECONDS_PER_SECOND)
            *epoch = (hc_epoch){epoch->scale, FIRST_SECOND * ticks, END_SECOND * ticks - 1};
        return true;
    }
    return false;
}

/* A pattern may hold an equals sign too, but not before its first directive. */
static const char *split(const char *text, hc_view *column)
{
    const char *equals = memrchr(text, '=', strcspn(text, "%"));
    *column = (hc_view){(const uint8_t *)text, equals ? (size_t)(equals - text) : 0};
    return equals ? equals + 1 : text;
}

hc_view hc_time_format_column(const char *text)
{
    hc_view column;
    split(text, &column);
    return column;
}

const char *hc_time_format_of(const hc_names *declared, hc_view column, bool *is_own)
{
    const char *found = NULL;
    bool own = false;
    for (size_t i = 0; i < declared->count && !own; i++) {
        hc_view named;
        const char *format = split(declared->items[i], &named);
        own = named.size && hc_loosely_equals(named, column);
        found = own || !named.size ? format : found;
    }
    if (is_own)
        *is_own = own;
    return found;
}

/* The first of the directives, at its %; or NULL. */
static const char *find_directive(const char *pattern, const char *letters)
{
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (strchr(letters, at[1 + strspn(at + 1, "-_0^#EO")]))
            return at;
    return NULL;
}

const char *hc_time_format_fault(const char *format)
{
    hc_epoch epoch;
    if (hc_epoch_of_format(format, &epoch))
        return NULL;
    if (strlen(format) > HC_LONGEST_TIME_PATTERN)
        return "a pattern has at most 127 bytes";
    if (find_directive(format, "s"))
        return "for seconds since 1970, write s";
    if (find_directive(format, "Z"))
        return "%Z would pass over a zone's name, which has no one meaning. %z reads an offset";
    if (find_directive(format, "GgVUW"))
        return "a pattern cannot read weeks";
    if (find_directive(format, "Il") && !find_directive(format, "pP"))
        return "%I needs %p. For 24 hours, write %H";
    if (find_directive(format, "Hk") && find_directive(format, "pP"))
        return "%p needs %I in place of %H";
    if (!find_directive(format, "YyFDcx") || !find_directive(format, "mbBhjFDcx"))
        return "it takes s, ms, us or ns since 1970, or a pattern with a year and a month, such as '%d/%m/%Y %H:%M'";
    return NULL;
}

hc_status hc_check_time_format(const char *text, const hc_names *declared, hc_error *error)
{
    hc_view column;
    const char *fault = hc_time_format_fault(split(text, &column));
    for (size_t i = 0; i < declared->count && !fault; i++)
        if (hc_loosely_equals(hc_time_format_column(declared->items[i]), column))
            fault = "a column has only one format. Name each, as in ts=ms";
    return fault ? hc_fail(error, HC_BAD_USAGE, "--time-format cannot be '%s': %s", hc_show_name(text).text, fault)
                 : HC_OK;
}

/* strptime has no %f. So what comes before it is read first, and then it is cut out of both texts. */
static bool cut_fraction(char *text, char *pattern, locale_t plain, uint32_t *nanoseconds)
{
    const char *found = find_directive(pattern, "f");
    if (!found)
        return true;
    char *directive = pattern + (found - pattern);
    struct tm ignored = {0};
    *directive = '\0';
    char *digits = strptime_l(text, pattern, &ignored, plain);
    size_t count = digits ? strspn(digits, "0123456789") : 0;
    if (!count)
        return false;
    for (size_t place = 0; place < 9; place++)
        *nanoseconds = *nanoseconds * 10 + (place < count ? (uint32_t)(digits[place] - '0') : 0);
    memmove(digits, digits + count, strlen(digits + count) + 1);
    memmove(directive, directive + 2, strlen(directive + 2) + 1);
    return true;
}

bool hc_text_by_pattern(hc_view text, const char *pattern, hc_instant *instant)
{
    char spelled[HC_LONGEST_TIME_PATTERN + 1] = "";
    char layout[HC_LONGEST_TIME_PATTERN + 1] = "";
    size_t pattern_size = strlen(pattern);
    if (!text.size || text.size > HC_LONGEST_TIME_PATTERN || pattern_size > HC_LONGEST_TIME_PATTERN ||
        memchr(text.data, 0, text.size))
        return false;
    memcpy(spelled, text.data, text.size);
    memcpy(layout, pattern, pattern_size + 1);
    /* The program around the library may have other names for the months. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    struct tm fields = {.tm_mday = 1};
    uint32_t nanoseconds = 0;
    const char *end =
        cut_fraction(spelled, layout, plain, &nanoseconds) ? strptime_l(spelled, layout, &fields, plain) : NULL;
    freelocale(plain);
    int64_t days;
    /* %Y takes 26 for the year 26. */
    if (!end || *end || fields.tm_year + 1900 < 100 ||
        !hc_day_of_date(fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday, &days))
        return false;
    int clock = fields.tm_hour * HC_SECONDS_PER_HOUR + fields.tm_min * 60 + HC_MIN(fields.tm_sec, 59);
    bool has_clock = find_directive(pattern, "HIklTRrXc");
    *instant = (hc_instant){days * HC_SECONDS_PER_DAY + (has_clock ? clock - fields.tm_gmtoff : 0), nanoseconds,
                            has_clock, has_clock && find_directive(pattern, "z")};
    return true;
}

/* Whole ticks, and what is left of one. */
static bool split_ticks(hc_view form, int64_t *ticks, double *fraction)
{
    *fraction = 0;
    if (form.data[0] == HC_TAG_INTEGER) {
        *ticks = hc_id_form_integer(form);
        return true;
    }
    double real = form.data[0] == HC_TAG_FLOAT ? hc_id_form_float(form) : NAN;
    if (form.data[0] == HC_TAG_TEXT && !hc_parse_real((hc_view){form.data + 1, form.size - 1}, &real))
        return false;
    if (!(fabs(real) < 0x1p63))
        return false;
    *ticks = (int64_t)floor(real);
    *fraction = real - floor(real);
    return true;
}

static bool form_by_epoch(hc_view form, hc_epoch epoch, hc_instant *instant)
{
    int64_t ticks;
    double fraction;
    if (!split_ticks(form, &ticks, &fraction) || ticks < epoch.least || ticks > epoch.greatest)
        return false;
    int64_t per_second = ticks_per_second(epoch.scale);
    int64_t tick = HC_NANOSECONDS_PER_SECOND / per_second;
    int64_t seconds = hc_floor_divide(ticks, per_second);
    uint64_t rest = (uint64_t)ticks - (uint64_t)seconds * (uint64_t)per_second;
    /* A double holds a time of these years to a quarter of a microsecond, so no finer part of it is believed. */
    int64_t within_tick = HC_MIN(llround(fraction * (double)tick / 1000) * 1000, tick - 1);
    *instant = (hc_instant){seconds, (uint32_t)(rest * (uint64_t)tick) + (uint32_t)within_tick, true, true};
    return true;
}

bool hc_form_by_format(hc_view form, const char *format, hc_instant *instant)
{
    hc_epoch epoch;
    if (hc_epoch_of_format(format, &epoch))
        return form_by_epoch(form, epoch, instant);
    if (form.data[0] != HC_TAG_INTEGER)
        return form.data[0] == HC_TAG_TEXT &&
               hc_text_by_pattern((hc_view){form.data + 1, form.size - 1}, format, instant);
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, hc_id_form_integer(form));
    return hc_text_by_pattern(hc_view_of(digits), format, instant);
}
