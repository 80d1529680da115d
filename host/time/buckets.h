/* The calendar's buckets, and which of them a value falls into. */
#ifndef HC_TIME_BUCKETS_H
#define HC_TIME_BUCKETS_H

#include "time/reading.h"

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
hc_status hc_read_bucket(hc_view form, hc_bucket bucket, const hc_reading *reading, int64_t *number, hc_error *error);

static inline hc_status hc_form_bucket(hc_view form, hc_bucket bucket, int64_t *number, hc_error *error)
{
    return hc_read_bucket(form, bucket, &(hc_reading){0}, number, error);
}

/* The buckets of many timestamps, or of many texts or numbers that all have a clock. Returns false if some value must
 * be left to hc_read_bucket. */
bool hc_find_buckets(const hc_values *values, hc_bucket bucket, const hc_reading *reading, int64_t *numbers);

/* Turns an hour of UTC into the zone's, or fails if it is none. */
hc_status hc_regroup_hour(const hc_zone *zone, int64_t *hour, hc_error *error);

#endif
