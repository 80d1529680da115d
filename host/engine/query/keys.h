/* What rows are grouped by, and the bytes that name a group.
 *
 * A group's key has a part for each KEY: a varint size, then the value's form (id/identity.h), or nothing for null.
 * The form of an hour, day, week or month is that of its number. A quarter or a year has the form of its label, so once
 * it is stored it is a key like any other, and so is a column whose own name ends in :quarter or :year. */
#ifndef HC_ENGINE_QUERY_KEYS_H
#define HC_ENGINE_QUERY_KEYS_H

#include "base/key_order.h"
#include "base/text/text.h"
#include "time/times.h"

enum {
    HC_MOST_KEYS = 32,
    HC_INTEGER_FORM_SIZE = 9
};

/* "country" or "ts:day". The column's name is a view of the text. */
typedef struct {
    hc_view column;
    hc_bucket bucket;
    hc_reading reading;
} hc_key;

/* Of a stored key. */
hc_key hc_parse_key(hc_view text);
/* Of one that a user asks for, which may also be a quarter or a year. `names` are the real columns', or NULL. */
hc_key hc_parse_asked_key(hc_view text, const hc_names *names);
hc_status hc_check_keys(const hc_names *keys, hc_error *error);

typedef struct {
    uint8_t bytes[32];
} hc_bucket_form;

/* Returns a view of `space`. */
hc_view hc_form_of_bucket(int64_t number, hc_bucket_form *space);
/* The same for a bucket of any size, and the way back. */
hc_view hc_part_of_bucket(hc_bucket bucket, int64_t number, hc_bucket_form *space);
bool hc_bucket_of_part(hc_bucket bucket, hc_view form, int64_t *number);

/* How a stored key holds its times. All zeros is a plain value. */
typedef struct {
    hc_bucket bucket;
    bool is_utc_hour; /* and another zone is asked for */
} hc_stored_time;

/* The key's bucket for a value. */
hc_status hc_key_bucket(const hc_key *key, hc_stored_time stored, hc_view form, int64_t *number, hc_error *error);
static inline void hc_key_advise(const hc_key *key, hc_view form, hc_error *error)
{
    (void)key, (void)form, (void)error;
}

/* An empty form is null. */
hc_status hc_key_append_part(hc_buffer *key, hc_view form, hc_error *error);
void hc_key_split(hc_view key, size_t count, hc_view *parts);

hc_status hc_key_append_label(hc_key key, hc_view form, hc_buffer *text, hc_error *error);

#endif
