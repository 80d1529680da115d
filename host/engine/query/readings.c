#include "engine/query/readings.h"

#include <stdlib.h>

hc_status hc_readings_load(const hc_options *options, const char *zone, hc_readings *readings, hc_error *error)
{
    const hc_names *declared = &options->time_formats;
    *readings = (hc_readings){.declared = *declared};
    HC_TRY(hc_zone_load(zone ? zone : hc_options_zone(options), &readings->zone, error));
    if (options->data_zone.count)
        HC_TRY(hc_zone_load(options->data_zone.items[0], &readings->data_zone, error));
    readings->common = (hc_reading){.zone = readings->zone,
                                    .data_zone = readings->data_zone,
                                    .has_zone = readings->zone || options->time_zone.count,
                                    .has_data_zone = options->data_zone.count,
                                    .skips_bad_rows = options->skip_bad_rows,
                                    .decimal_mark = options->decimal_mark};
    if (declared->count && !(readings->formats = calloc(declared->count, sizeof *readings->formats)))
        return hc_fail_no_memory(error);
    /* Each was checked when it was set. */
    for (size_t i = 0; i < declared->count; i++)
        hc_time_format_compile(hc_time_format_split(declared->items[i], &(hc_view){0}), &readings->formats[i]);
    return HC_OK;
}

void hc_readings_free(hc_readings *readings)
{
    hc_zone_destroy(readings->zone);
    hc_zone_destroy(readings->data_zone);
    free(readings->formats);
    *readings = (hc_readings){0};
}

/* The empty name finds the format for all columns. */
static const hc_time_format *find_format(const hc_readings *readings, hc_view column)
{
    const hc_names *declared = &readings->declared;
    for (size_t i = 0; i < declared->count; i++) {
        hc_view named;
        hc_time_format_split(declared->items[i], &named);
        if (hc_loosely_equals(named, column))
            return &readings->formats[i];
    }
    return NULL;
}

hc_reading hc_reading_of(const hc_readings *readings, hc_view column)
{
    const hc_time_format *own = find_format(readings, column);
    hc_reading reading = readings->common;
    reading.column = column;
    reading.format = own ? own : find_format(readings, hc_view_of(""));
    return reading;
}

bool hc_has_own_format(const hc_readings *readings, hc_view column)
{
    return find_format(readings, column);
}
