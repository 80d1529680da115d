/* A zone's file if it starts as one; or else a time format, a line end, and a value. */
#include <stdlib.h>

#include "engine/query/keys.h"
#include "fuzzer.h"
#include "id/identity.h"
#include "time/time_format.h"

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
    hc_key key = {.column = hc_view_of("ts")};
    if (hc_check_time_format(format, &(hc_names){0}, &error) == HC_OK)
        key.reading.format = format;
    for (key.bucket = HC_BUCKET_HOUR; key.bucket <= HC_BUCKET_YEAR; key.bucket++) {
        int64_t number;
        if (hc_read_bucket(form, key.bucket, key.reading, &number, &error) == HC_OK &&
            hc_bucket_of(key.bucket, hc_bucket_start(key.bucket, number)) != number)
            abort();
    }
    hc_error_set(&error, "no time");
    hc_key_advise(&key, form, &error);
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
    free(format);
    free(form);
    return 0;
}
