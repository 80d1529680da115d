/* The calendar, against libc's. */
#include <stdio.h>
#include <time.h>

#include "helpers/check_main.h"
#include "time/buckets.h"

enum {
    DAY = 24 * HC_SECONDS_PER_HOUR
};

static const char *const formats[] = {[HC_BUCKET_HOUR] = "%4Y-%m-%dT%H",
                                      [HC_BUCKET_DAY] = "%4Y-%m-%d",
                                      [HC_BUCKET_WEEK] = "%4G-W%V",
                                      [HC_BUCKET_MONTH] = "%4Y-%m"};

typedef struct {
    char text[48];
} spelling;

static spelling spell(int64_t seconds, const char *format)
{
    struct tm fields;
    spelling spelled;
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    strftime(spelled.text, sizeof spelled.text, format, gmtime_r(&(time_t){seconds}, &fields));
    return spelled;
}

/* From the year 2 to the year 9998. */
static int64_t random_second(uint64_t *seed)
{
    return (int64_t)(next_random(seed) % (UINT64_C(9996) * 365 * DAY)) - INT64_C(1968) * 365 * DAY;
}

static void check_bucket(hc_bucket bucket, int64_t seconds, hc_buffer *label)
{
    hc_error error;
    int64_t number = hc_bucket_of(bucket, seconds);
    int64_t start = hc_bucket_start(bucket, number);
    int64_t parsed;
    label->size = 0;
    spelling wanted = spell(seconds, formats[bucket]);
    bool right = hc_bucket_append_label(bucket, number, label, &error) == HC_OK &&
                 hc_view_equals(hc_buffer_view(label), hc_view_of(wanted.text)) &&
                 hc_parse_bucket_label(bucket, hc_view_of(wanted.text), &parsed) && parsed == number &&
                 strcmp(spell(start, formats[bucket]).text, wanted.text) == 0 &&
                 strcmp(spell(start - 1, formats[bucket]).text, wanted.text) != 0 &&
                 hc_bucket_of(bucket, start - 1) == number - 1 && hc_bucket_exists(bucket, number);
    if (!right)
        ck_abort_msg("%s, at second %jd", wanted.text, (intmax_t)seconds);
}

START_TEST(buckets_have_the_labels_and_the_borders_of_strftime)
{
    hc_buffer label = {0};
    uint64_t seed = 1;
    for (int64_t day = -800; day < 22000; day++) {
        check_bucket((hc_bucket)_i, day * DAY - (day & 1), &label);
        check_bucket((hc_bucket)_i, random_second(&seed), &label);
    }
    hc_buffer_free(&label);
}
END_TEST

START_TEST(times_with_any_offset_are_read_back)
{
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        int64_t seconds = random_second(&seed);
        int minutes = (int)(next_random(&seed) % (24 * UINT64_C(60)));
        int sign = round % 2 ? -1 : 1;
        char text[96];
        snprintf(text, sizeof text, "%s.%03d%c%02d%s%02d",
                 spell(seconds + (int64_t)sign * minutes * 60, round % 3 ? "%4Y-%m-%dT%T" : "%4Y-%m-%d %T").text,
                 round % 1000, sign < 0 ? '-' : '+', minutes / 60, round % 5 ? ":" : "", minutes % 60);
        hc_instant instant;
        if (!hc_parse_instant(hc_view_of(text), &instant) || instant.seconds != seconds ||
            instant.nanoseconds != round % 1000 * 1000000U)
            ck_abort_msg("%s", text);
    }
}
END_TEST

START_TEST(a_date_is_read_only_if_timegm_keeps_it)
{
    static const int years[] = {1900, 2000, 2023, 2024};
    for (int month = 0; month <= 13; month++)
        for (int day = 0; day <= 32; day++) {
            struct tm fields = {.tm_year = years[_i] - 1900, .tm_mon = month - 1, .tm_mday = day};
            time_t seconds = timegm(&fields);
            char text[40];
            snprintf(text, sizeof text, "%d-%02d-%02d", years[_i], month, day);
            hc_instant instant;
            bool read = hc_parse_instant(hc_view_of(text), &instant);
            ck_assert_msg(read == (fields.tm_mon == month - 1 && fields.tm_mday == day), "%s", text);
            ck_assert(!read || (instant.seconds == seconds && !instant.has_clock));
        }
}
END_TEST

START_TEST(malformed_clocks_and_zones_are_refused)
{
    static const char *const endings[] = {"T",          "T8:15",         "T24:00",     "T08:60",     "T08:15:61",
                                          "T08:15:",    "T08:15:00.",    "T08:15.5",   "T0815",      "T08:15+2",
                                          "T08:15+02:", "T08:15+02:000", "T08:15 CET", "T08:15Z+01", "x"};
    hc_instant instant;
    for (size_t i = 0; i < HC_LENGTH(endings); i++) {
        char text[40];
        snprintf(text, sizeof text, "2026-01-31%s", endings[i]);
        ck_assert_msg(!hc_parse_instant(hc_view_of(text), &instant), "%s", text);
    }
}
END_TEST

START_TEST(a_leap_second_stays_in_its_day)
{
    hc_instant instant;
    ck_assert(hc_parse_instant(hc_view_of("2016-12-31T23:59:60Z"), &instant));
    ck_assert_str_eq(spell(instant.seconds, "%F").text, "2016-12-31");
}
END_TEST

START_TEST(labels_of_no_bucket_are_refused)
{
    int64_t number;
    ck_assert(!hc_parse_bucket_label(HC_BUCKET_WEEK, hc_view_of("2025-W53"), &number));
    ck_assert(!hc_parse_bucket_label(HC_BUCKET_WEEK, hc_view_of("2026-05"), &number));
    ck_assert(!hc_parse_bucket_label(HC_BUCKET_MONTH, hc_view_of("2026-13"), &number));
    ck_assert(!hc_parse_bucket_label(HC_BUCKET_DAY, hc_view_of("2026-01-31T00"), &number));
    ck_assert(!hc_parse_bucket_label(HC_BUCKET_HOUR, hc_view_of("2026-01-31T08:30"), &number));
}
END_TEST

static int64_t instant_in_full(hc_view text, const hc_reading *reading)
{
    int64_t nanoseconds;
    hc_read_instants(
        &(hc_values){{HC_STORED_VIEW, .width = sizeof text, .traits = reading->traits}, (const uint8_t *)&text, 1},
        reading, &nanoseconds);
    return nanoseconds;
}

/* Each sample is followed by copies of it in which two bytes are changed. */
START_TEST(the_shortcuts_for_many_times_read_each_as_the_parser_does)
{
    static const struct {
        const char *text;
        const char *format;
        uint32_t traits;
    } samples[] = {{"2024-02-28 23:15:07"},
                   {"2024-02-28T08:15:07.120+05:30"},
                   {"2024-12-31T08+01:00"},
                   {"2024-03-01 08:15Z"},
                   {"03.04.2024 08:15 UTC"},
                   {"2024/03/04 12:15 AM"},
                   {"03/04/2024 08:15:07", NULL, HC_TRAIT_MONTH_FIRST},
                   {"13/04/2024 08:15"},
                   {"03/04/2024 08:15:07", NULL, HC_TRAIT_DAY_FIRST},
                   {"03.04.2024 08:15:07", "%m.%d.%Y %T"},
                   {"20240304081507", "%Y%m%d%H%M%S"},
                   {"08:15.25 -0100 2024-03-04", "%H:%M.%f %z %F"},
                   {"1970010100"},
                   {"1767225600000"},
                   {"1767225600000", "ms"},
                   {"1767225600", "ms"}};
    enum {
        COPIES = 400,
        ROOM = 40
    };
    uint64_t random = 3;
    size_t read = 0;
    for (size_t i = 0; i < HC_LENGTH(samples); i++) {
        hc_time_format format;
        ck_assert(!samples[i].format || !hc_time_format_compile(samples[i].format, &format));
        hc_reading reading = {.format = samples[i].format ? &format : NULL, .traits = samples[i].traits};
        static uint8_t bytes[COPIES * ROOM + HC_PADDING];
        hc_view texts[COPIES];
        size_t size = strlen(samples[i].text);
        for (size_t copy = 0; copy < COPIES; copy++) {
            texts[copy] = (hc_view){memcpy(bytes + copy * ROOM, samples[i].text, size), size};
            for (size_t change = 0; copy && change < 2; change++)
                bytes[copy * ROOM + next_random(&random) % size] =
                    (uint8_t) "0011223456789:-P"[next_random(&random) % 16];
        }
        int64_t found[COPIES];
        hc_type type = {HC_STORED_VIEW, .width = sizeof *texts, .traits = reading.traits};
        read += COPIES - hc_read_instants(&(hc_values){type, (const uint8_t *)texts, COPIES}, &reading, found);
        for (size_t copy = 0; copy < COPIES; copy++)
            if (found[copy] != instant_in_full(texts[copy], &reading))
                ck_abort_msg("%s after %s", hc_show(texts[copy]).text, samples[i].text);
    }
    ck_assert_uint_gt(read, 1000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_shortcuts_for_many_times_read_each_as_the_parser_does);
    tcase_add_loop_test(tests, buckets_have_the_labels_and_the_borders_of_strftime, HC_BUCKET_HOUR,
                        HC_BUCKET_MONTH + 1);
    tcase_add_test(tests, times_with_any_offset_are_read_back);
    tcase_add_loop_test(tests, a_date_is_read_only_if_timegm_keeps_it, 0, 4);
    tcase_add_test(tests, malformed_clocks_and_zones_are_refused);
    tcase_add_test(tests, a_leap_second_stays_in_its_day);
    tcase_add_test(tests, labels_of_no_bucket_are_refused);
}
