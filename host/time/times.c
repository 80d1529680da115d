#include "time/times.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "id/calendar.h"
#include "id/identity.h"
#include "id/text.h"
#include "time/time_format.h"

/* 1970-01-01 was a Thursday, and ISO weeks start on Monday. */
enum {
    MONDAY_TO_THURSDAY = 3,
    YEAR_DIGITS = 4
};

static hc_view payload_of(hc_view form)
{
    return (hc_view){form.data + 1, form.size - 1};
}

bool hc_read_instant(hc_view form, const char *format, hc_instant *instant)
{
    if (form.data[0] == HC_TAG_INSTANT) {
        *instant = (hc_instant){hc_id_form_integer(form), hc_load_be32(form.data + 1 + sizeof(int64_t)), true, true};
        return instant->seconds > -HC_FURTHEST_SECOND && instant->seconds < HC_FURTHEST_SECOND;
    }
    if (format && hc_form_by_format(form, format, instant))
        return true;
    if (form.data[0] == HC_TAG_TEXT)
        return (format ? hc_parse_instant : hc_parse_any_instant)(payload_of(form), instant);
    return !format && form.data[0] == HC_TAG_INTEGER && hc_instant_of_digits(hc_id_form_integer(form), instant);
}

const char *hc_bucket_name(hc_bucket bucket)
{
    static const char *const names[] = {"", "hour", "day", "week", "month", "quarter", "year"};
    return names[bucket];
}

const char *hc_bucket_example(hc_bucket bucket)
{
    static const char *const examples[] = {"", "2026-01-31T08", "2026-01-31", "2026-W05", "2026-01", "2026-Q1", "2026"};
    return examples[bucket];
}

static int months_in(hc_bucket bucket)
{
    return bucket == HC_BUCKET_YEAR ? 12 : bucket == HC_BUCKET_QUARTER ? 3 : 1;
}

int64_t hc_bucket_of(hc_bucket bucket, int64_t seconds)
{
    if (bucket == HC_BUCKET_HOUR)
        return hc_floor_divide(seconds, HC_SECONDS_PER_HOUR);
    int64_t days = hc_floor_divide(seconds, HC_SECONDS_PER_DAY);
    if (bucket == HC_BUCKET_WEEK)
        return hc_floor_divide(days + MONDAY_TO_THURSDAY, 7);
    if (bucket < HC_BUCKET_MONTH)
        return days;
    hc_date date = hc_date_from_days(days);
    int64_t months = (date.year - 1970) * 12 + date.month - 1;
    return bucket == HC_BUCKET_MONTH ? months : hc_floor_divide(months, months_in(bucket));
}

int64_t hc_bucket_start(hc_bucket bucket, int64_t number)
{
    if (bucket == HC_BUCKET_HOUR)
        return number * HC_SECONDS_PER_HOUR;
    if (bucket == HC_BUCKET_WEEK)
        return (number * 7 - MONDAY_TO_THURSDAY) * HC_SECONDS_PER_DAY;
    if (bucket < HC_BUCKET_MONTH)
        return number * HC_SECONDS_PER_DAY;
    number *= months_in(bucket);
    int64_t years = hc_floor_divide(number, 12);
    return hc_days_from_date((hc_date){1970 + years, (int)(number - 12 * years) + 1, 1}) * HC_SECONDS_PER_DAY;
}

bool hc_bucket_exists(hc_bucket bucket, int64_t number)
{
    return number >= hc_bucket_of(bucket, -HC_FURTHEST_SECOND) && number <= hc_bucket_of(bucket, HC_FURTHEST_SECOND);
}

bool hc_bucket_nests(hc_bucket fine, hc_bucket coarse)
{
    return fine == coarse || (fine < coarse && fine != HC_BUCKET_WEEK);
}

/* A week belongs to the year of its Thursday. */
static int64_t first_week_of(int64_t year)
{
    return hc_bucket_of(HC_BUCKET_WEEK, hc_days_from_date((hc_date){year, 1, 4}) * HC_SECONDS_PER_DAY);
}

hc_status hc_bucket_append_label(hc_bucket bucket, int64_t number, hc_buffer *text, hc_error *error)
{
    int64_t days = hc_bucket_of(HC_BUCKET_DAY, hc_bucket_start(bucket, number));
    hc_date date = hc_date_from_days(days + (bucket == HC_BUCKET_WEEK ? MONDAY_TO_THURSDAY : 0));
    if (bucket == HC_BUCKET_YEAR)
        return hc_buffer_print(text, error, "%" PRId64, date.year);
    /* Days and hours are many, and printf would cost more than counting their groups. */
    if (bucket <= HC_BUCKET_DAY && date.year >= 0 && date.year <= 9999) {
        int64_t hour = number - 24 * days;
        HC_TRY(hc_append_date(days, text, error));
        const char clock[] = {'T', (char)('0' + hour / 10), (char)('0' + hour % 10)};
        return hc_buffer_append(text, clock, bucket == HC_BUCKET_HOUR ? sizeof clock : 0, error);
    }
    HC_TRY(hc_buffer_print(text, error, "%.4" PRId64 "-", date.year));
    if (bucket == HC_BUCKET_QUARTER)
        return hc_buffer_print(text, error, "Q%d", (date.month + 2) / 3);
    if (bucket == HC_BUCKET_WEEK)
        return hc_buffer_print(text, error, "W%02" PRId64, number - first_week_of(date.year) + 1);
    if (bucket == HC_BUCKET_MONTH)
        return hc_buffer_print(text, error, "%02d", date.month);
    HC_TRY(hc_buffer_print(text, error, "%02d-%02d", date.month, date.day));
    return bucket == HC_BUCKET_HOUR ? hc_buffer_print(text, error, "T%02" PRId64, number - 24 * days) : HC_OK;
}

bool hc_parse_bucket_label(hc_bucket bucket, hc_view text, int64_t *number)
{
    if (bucket == HC_BUCKET_HOUR || bucket == HC_BUCKET_DAY) {
        hc_instant instant;
        if (!hc_parse_instant(text, &instant) || instant.has_clock != (bucket == HC_BUCKET_HOUR))
            return false;
        *number = hc_bucket_of(bucket, instant.seconds);
        return hc_bucket_start(bucket, *number) == instant.seconds && !instant.nanoseconds;
    }
    uint64_t digits;
    if (text.size < YEAR_DIGITS || !hc_parse_count((hc_view){text.data, YEAR_DIGITS}, &digits))
        return false;
    int64_t year = (int64_t)digits;
    *number = year - 1970;
    if (bucket == HC_BUCKET_YEAR)
        return text.size == YEAR_DIGITS;
    hc_view mark = hc_view_of(bucket == HC_BUCKET_WEEK ? "-W" : bucket == HC_BUCKET_QUARTER ? "-Q" : "-");
    size_t start = YEAR_DIGITS + mark.size;
    if (text.size != start + (bucket == HC_BUCKET_QUARTER ? 1 : 2) ||
        memcmp(text.data + YEAR_DIGITS, mark.data, mark.size) != 0 ||
        !hc_parse_count((hc_view){text.data + start, text.size - start}, &digits) || !digits)
        return false;
    int64_t within = (int64_t)digits - 1;
    if (bucket == HC_BUCKET_WEEK) {
        *number = first_week_of(year) + within;
        return *number < first_week_of(year + 1);
    }
    *number = *number * 12 / months_in(bucket) + within;
    return within < 12 / months_in(bucket);
}

hc_status hc_fail_form(hc_view form, const char *complaint, hc_error *error)
{
    hc_buffer label = {0};
    hc_status status = hc_id_append_label(form, &label, error);
    if (status == HC_OK)
        status = hc_fail(error, HC_BAD_INPUT, "'%s' %s", hc_show(hc_buffer_view(&label)).text, complaint);
    hc_buffer_free(&label);
    return status;
}

/* A label names its own bucket, and those that it lies in. */
static bool read_label(hc_view form, hc_bucket bucket, int64_t *number)
{
    if (form.data[0] == HC_TAG_INTEGER) {
        int64_t year = hc_id_form_integer(form);
        if (bucket != HC_BUCKET_YEAR || year < 1000 || year > 9999)
            return false;
        *number = year - 1970;
        return true;
    }
    for (hc_bucket fine = HC_BUCKET_WEEK; form.data[0] == HC_TAG_TEXT && fine <= bucket; fine++)
        if (hc_bucket_nests(fine, bucket) && hc_parse_bucket_label(fine, payload_of(form), number)) {
            *number = hc_bucket_of(bucket, hc_bucket_start(fine, *number));
            return true;
        }
    return false;
}

hc_status hc_read_bucket(hc_view form, hc_bucket bucket, hc_time_reading reading, int64_t *number, hc_error *error)
{
    hc_instant instant;
    if (hc_read_instant(form, reading.format, &instant)) {
        int32_t offset = instant.has_clock && reading.zone ? hc_zone_offset(reading.zone, instant.seconds) : 0;
        *number = hc_bucket_of(bucket, instant.seconds + offset);
        return HC_OK;
    }
    return read_label(form, bucket, number) ? HC_OK : hc_fail_form(form, "is not an ISO 8601 date or time", error);
}

hc_status hc_regroup_hour(const hc_zone *zone, int64_t *hour, hc_error *error)
{
    int64_t start = *hour * HC_SECONDS_PER_HOUR;
    int32_t offset = hc_zone_offset(zone, start);
    if (offset % HC_SECONDS_PER_HOUR || offset != hc_zone_offset(zone, start + HC_SECONDS_PER_HOUR - 1))
        return hc_fail(error, HC_BAD_INPUT,
                       "the stored hours are UTC's, and do not start when those of --time-zone do\n"
                       "  Count again with that --time-zone");
    *hour += offset / HC_SECONDS_PER_HOUR;
    return HC_OK;
}
