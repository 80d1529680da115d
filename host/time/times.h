/* The calendar's buckets, and which of them a value falls into. */
#ifndef HC_TIME_TIMES_H
#define HC_TIME_TIMES_H

#include "base/buffer.h"
#include "time/time_text.h"
#include "time/zone.h"

/* Times further out, such as a database's "infinity" in seconds, would overflow the calendar's arithmetic. */
#define HC_FURTHEST_SECOND (INT64_C(1) << 60)

/* From fine to coarse. Buckets are numbered from the one that holds 1970-01-01T00, by the local clock. */
typedef enum {
    HC_BUCKET_NONE,
    HC_BUCKET_HOUR,
    HC_BUCKET_DAY,
    HC_BUCKET_WEEK,
    HC_BUCKET_MONTH,
    HC_BUCKET_QUARTER,
    HC_BUCKET_YEAR
} hc_bucket;

/* How one column's values are read as times. All zeros is UTC, and the spellings that need no flag. */
typedef struct {
    const hc_zone *zone;
    const char *format; /* from --time-format */
} hc_time_reading;

/* The instant that an ID's form stands for. Beside a format, only timestamps, dates and ISO 8601 text are read. */
bool hc_read_instant(hc_view form, const char *format, hc_instant *instant);

static inline bool hc_form_instant(hc_view form, hc_instant *instant)
{
    return hc_read_instant(form, NULL, instant);
}

const char *hc_bucket_name(hc_bucket bucket);
int64_t hc_bucket_of(hc_bucket bucket, int64_t seconds);
int64_t hc_bucket_start(hc_bucket bucket, int64_t number);
/* Whether a bucket's number is one that some time has. */
bool hc_bucket_exists(hc_bucket bucket, int64_t number);
/* Whether each `fine` bucket lies within one `coarse` bucket. */
bool hc_bucket_nests(hc_bucket fine, hc_bucket coarse);

hc_status hc_bucket_append_label(hc_bucket bucket, int64_t number, hc_buffer *text, hc_error *error);
bool hc_parse_bucket_label(hc_bucket bucket, hc_view text, int64_t *number);
const char *hc_bucket_example(hc_bucket bucket);

/* The bucket that holds an ID's instant, or that it names; otherwise an error that shows the value. */
hc_status hc_read_bucket(hc_view form, hc_bucket bucket, hc_time_reading reading, int64_t *number, hc_error *error);

static inline hc_status hc_form_bucket(hc_view form, hc_bucket bucket, int64_t *number, hc_error *error)
{
    return hc_read_bucket(form, bucket, (hc_time_reading){0}, number, error);
}

/* Turns an hour of UTC into the zone's, or fails if it is none. */
hc_status hc_regroup_hour(const hc_zone *zone, int64_t *hour, hc_error *error);
/* "'VALUE' COMPLAINT", as bad input. */
hc_status hc_fail_form(hc_view form, const char *complaint, hc_error *error);

#endif
