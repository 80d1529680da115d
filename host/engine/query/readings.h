/* The flags that say how values are read, loaded and compiled once. */
#ifndef HC_ENGINE_QUERY_READINGS_H
#define HC_ENGINE_QUERY_READINGS_H

#include "engine/query/options.h"
#include "time/reading.h"

/* It never changes once it is loaded, so threads may share it. All zeros holds nothing. */
typedef struct {
    hc_reading common; /* all but a column and its format */
    hc_names declared; /* the texts of --time-format, which are borrowed */
    hc_zone *zone;
    hc_zone *data_zone;
    hc_time_format *formats; /* for each of those */
} hc_readings;

/* The name of --time-zone, which is empty for UTC. */
static inline const char *hc_options_zone(const hc_options *options)
{
    return options->time_zone.count ? options->time_zone.items[0] : "";
}

/* `zone` is a name, or NULL for that of the options. Needs hc_readings_free even after a failure. */
hc_status hc_readings_load(const hc_options *options, const char *zone, hc_readings *readings, hc_error *error);
void hc_readings_free(hc_readings *readings);

/* It has the column's own format, or else the one for all columns. */
hc_reading hc_reading_of(const hc_readings *readings, hc_view column);
bool hc_has_own_format(const hc_readings *readings, hc_view column);

#endif
