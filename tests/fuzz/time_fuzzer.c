/* A zone's file if it starts as one; or else a time format, a line end, and a value to read as a time and a number. */
#include <stdlib.h>

#include "fuzz/fuzzer.h"
#include "id/identity.h"
#include "time/buckets.h"

static void try_zone(hc_view tzif)
{
    hc_error error;
    hc_zone *zone;
    if (hc_zone_parse(tzif, &zone, &error) != HC_OK)
        return;
    for (int64_t seconds = HC_FURTHEST_SECOND; seconds; seconds /= -3)
        if (labs(hc_zone_instant(zone, seconds) - seconds) >= (int64_t)24 * HC_SECONDS_PER_HOUR)
            abort();
    hc_zone_destroy(zone);
}

static void try_value(const char *format, hc_view form)
{
    hc_error error;
    hc_time_format compiled;
    hc_reading reading = {.column = hc_view_of("ts"),
                          .format = hc_time_format_compile(format, &compiled) ? NULL : &compiled};
    hc_view text = hc_view_from(form, 1);
    reading.traits = hc_traits_of_head(&(hc_values){HC_TYPE_TEXT, (const uint8_t *)&text, 1});
    for (hc_bucket bucket = HC_BUCKET_HOUR; bucket <= HC_BUCKET_YEAR; bucket++) {
        int64_t number;
        if (hc_read_bucket(form, bucket, &reading, &number, &error) == HC_OK &&
            hc_bucket_of(bucket, hc_bucket_start(bucket, number)) != number)
            abort();
    }
}

/* A number's plain spelling is the same number, and the quick way to its double gives the one that strtod does. */
static void try_number(hc_view text, char mark)
{
    hc_error error;
    hc_number number;
    hc_number again;
    hc_buffer plain = {0};
    double real;
    if (hc_read_number(text, &(hc_reading){.decimal_mark = mark}, &number, &error) != HC_OK)
        return;
    if (hc_number_append(&number, &plain, &error) != HC_OK || !hc_parse_plain_number(hc_buffer_view(&plain), &again) ||
        hc_number_compare(&number, &again) || hc_parse_nearest_real(text, mark, 0, &real) != HC_NUMBER_READ ||
        hc_buffer_append(&plain, "", 1, &error) != HC_OK || real != strtod((const char *)plain.data, NULL))
        abort();
    hc_buffer_free(&plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (hc_view_starts_with((hc_view){data, size}, hc_view_of("TZif"))) {
        try_zone((hc_view){data, size});
        return 0;
    }
    const uint8_t *line_end = size ? memchr(data, '\n', size) : NULL;
    if (!line_end)
        return 0;
    size_t format_size = (size_t)(line_end - data);
    char *format = strndup((const char *)data, format_size);
    uint8_t *form = malloc(size - format_size);
    if (!format || !form)
        abort();
    memcpy(form, line_end, size - format_size);
    form[0] = HC_TAG_TEXT;
    try_value(format, (hc_view){form, size - format_size});
    for (size_t i = 0; i < 3; i++)
        try_number((hc_view){form + 1, size - format_size - 1}, ".,"[i]);
    free(format);
    free(form);
    return 0;
}
