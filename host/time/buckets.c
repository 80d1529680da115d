#include "time/buckets.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "id/calendar.h"
#include "id/canonical.h"
#include "id/text.h"

/* 1970-01-01 was a Thursday, and ISO weeks start on Monday. */
enum {
    MONDAY_TO_THURSDAY = 3,
    YEAR_DIGITS = 4,
    SECONDS_IN_A_SPAN = 900, /* no bucket starts within a quarter of an hour */
    NANOSECOND_SCALE = 9
};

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
        if (hc_bucket_nests(fine, bucket) && hc_parse_bucket_label(fine, hc_view_from(form, 1), number)) {
            *number = hc_bucket_of(bucket, hc_bucket_start(fine, *number));
            return true;
        }
    return false;
}

hc_status hc_read_bucket(hc_view form, hc_bucket bucket, const hc_reading *reading, int64_t *number, hc_error *error)
{
    hc_instant instant;
    HC_TRY(hc_check_zone(reading, error));
    hc_time_reading found = hc_parse_time(form, reading, &instant);
    if (found != HC_TIME_READ)
        return found == HC_NO_TIME && read_label(form, bucket, number) ? HC_OK
                                                                       : hc_fail_time(form, reading, found, error);
    *number = hc_bucket_of(bucket,
                           instant.seconds + (instant.has_clock ? hc_zone_offset(reading->zone, instant.seconds) : 0));
    return HC_OK;
}

/* Most exports are in order of time, so a timestamp is first compared with the span of the one before it. `numbers` may
 * be the timestamps themselves. */
HC_ALWAYS_INLINE void find_buckets_of_ticks(const hc_values *timestamps, int64_t per_second, hc_bucket bucket,
                                            const hc_zone *zone, int64_t *numbers)
{
    const uint8_t *data = timestamps->data;
    int64_t span = SECONDS_IN_A_SPAN * per_second;
    int64_t regular_since = hc_zone_regular_since(zone);
    int64_t start = 0;
    int64_t end = 0;
    int64_t number = 0;
    for (size_t i = 0, count = timestamps->count; i < count; i++) {
        int64_t ticks = (int64_t)hc_load_le64(data + i * sizeof ticks);
        if (ticks < start || ticks >= end) {
            int64_t seconds = hc_floor_divide(ticks, per_second);
            number = hc_bucket_of(bucket, seconds + (zone ? hc_zone_offset(zone, seconds) : 0));
            if (seconds - SECONDS_IN_A_SPAN < regular_since ||
                __builtin_mul_overflow(hc_floor_divide(ticks, span), span, &start) ||
                __builtin_add_overflow(start, span, &end))
                start = end = 0;
        }
        numbers[i] = number;
    }
}

/* Timestamps in whole seconds reach further than the calendar does, so they are checked one by one, as texts are. */
bool hc_find_buckets(const hc_values *values, hc_bucket bucket, const hc_reading *reading, int64_t *numbers)
{
    hc_type type = values->type;
    if (!values->count || (type.traits & HC_TRAIT_OWN_ZONE && !reading->has_zone))
        return false;
    int32_t scale = type.storage == HC_STORED_INT64 && hc_holds_instants(type, reading) ? type.scale : 0;
    if (scale == 3) {
        find_buckets_of_ticks(values, 1000, bucket, reading->zone, numbers);
    } else if (scale == 6) {
        find_buckets_of_ticks(values, 1000000, bucket, reading->zone, numbers);
    } else {
        /* The first value shows a column of dates, which are few, and better remembered than parsed. */
        hc_values first = hc_values_slice(values, 0, 1);
        if (scale != NANOSECOND_SCALE &&
            (hc_read_instants(&first, reading, numbers) || hc_read_instants(values, reading, numbers)))
            return false;
        hc_values instants = {.data = scale == NANOSECOND_SCALE ? values->data : (const uint8_t *)numbers,
                              values->count};
        find_buckets_of_ticks(&instants, HC_NANOSECONDS_PER_SECOND, bucket, reading->zone, numbers);
    }
    return true;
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
