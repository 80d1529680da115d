/* How a column's values are read as times and numbers: by the run's flags, and by what their file says of them. */
#ifndef HC_TIME_READING_H
#define HC_TIME_READING_H

#include "id/number_text.h"
#include "time/time_format.h"
#include "time/zone.h"

/* Times further out, such as a database's "infinity" in seconds, would overflow the calendar's arithmetic. */
#define HC_FURTHEST_SECOND (INT64_C(1) << 60)

/* It borrows all that it points to. All zeros is a run without flags. */
typedef struct {
    hc_view column;               /* for messages */
    const hc_time_format *format; /* or NULL */
    const hc_zone *zone;          /* of buckets, and of the query's own times */
    const hc_zone *data_zone;     /* of the data's times that have no offset */
    bool has_zone;                /* these two tell a flag that says UTC from none */
    bool has_data_zone;
    bool skips_bad_rows;
    char decimal_mark; /* or 0 */
    uint32_t traits;
} hc_reading;

static inline hc_reading hc_reading_for(hc_reading reading, hc_type type)
{
    reading.traits = type.traits;
    return reading;
}

/* The status of a value with two meanings. It is a bad row, but passing over it would give a wrong count. */
static inline hc_status hc_status_of_ambiguity(const hc_reading *reading)
{
    return reading->skips_bad_rows ? HC_BAD_USAGE : HC_BAD_INPUT;
}

/* What the values in a text file's head say of the rest of their column. */
uint32_t hc_traits_of_head(const hc_values *texts);

typedef enum {
    HC_TIME_READ,
    HC_NO_TIME,
    HC_UNSURE_TIME, /* day or month first; seconds or YYYYMMDDHH */
    HC_WRONG_UNIT,
    HC_UNSURE_ZONE
} hc_time_reading;

/* The time that an ID's form stands for: an instant, or a date, which belongs to no zone. */
hc_time_reading hc_parse_time(hc_view form, const hc_reading *reading, hc_instant *instant);
/* The error for what hc_parse_time has found, with the flag for each meaning. */
hc_status hc_fail_time(hc_view form, const hc_reading *reading, hc_time_reading found, hc_error *error);
/* Both in one. */
hc_status hc_read_time(hc_view form, const hc_reading *reading, hc_instant *instant, hc_error *error);
/* Fails if the column has a zone of its own, and the run names none. Its days could then be of either. */
hc_status hc_check_zone(const hc_reading *reading, hc_error *error);

/* Without any flag. */
static inline bool hc_form_instant(hc_view form, hc_instant *instant)
{
    return hc_parse_time(form, &(hc_reading){0}, instant) == HC_TIME_READ;
}

#define HC_NO_INSTANT INT64_MIN

/* Whether a column's timestamps are instants as they stand. */
bool hc_holds_instants(hc_type type, const hc_reading *reading);
/* The nanoseconds since 1970 of many texts, integers or timestamps. HC_NO_INSTANT leaves a value to hc_parse_time: a
 * date, a fault, or a time outside 1678 to 2261. Returns how many those are. */
size_t hc_read_instants(const hc_values *values, const hc_reading *reading, int64_t *nanoseconds);

/* A text as a number, which borrows it. */
hc_status hc_read_number(hc_view text, const hc_reading *reading, hc_number *number, hc_error *error);

/* "'VALUE' COMPLAINT", as bad input. */
hc_status hc_fail_form(hc_view form, const char *complaint, hc_error *error);

#endif
