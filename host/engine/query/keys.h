/* What rows are grouped by, and the bytes that name a group.
 *
 * A group's key has a part for each KEY: a varint size, then the value's form (id/identity.h), or nothing for null.
 * The form of an hour, day, week or month is that of its number. A quarter or a year has the form of its label, so once
 * it is stored it is a key like any other, and so is a column whose own name ends in :quarter or :year.
 *
 * Sketches know a key by one text:
 *
 *   country         a column, a call, or any key without a bucket that AS has named
 *   ts:day          a bucket
 *   ts:day AS day   a bucket that has a name
 *   "a:day"         a plain key whose name would read as one of the last two */
#ifndef HC_ENGINE_QUERY_KEYS_H
#define HC_ENGINE_QUERY_KEYS_H

#include "base/key_order.h"
#include "engine/query/expression.h"

enum {
    HC_MOST_KEYS = 32,
    HC_INTEGER_FORM_SIZE = 9
};

typedef struct {
    hc_view column; /* the text of its expression */
    hc_bucket bucket;
    hc_reading reading;
    const hc_expression *expression; /* NULL for a stored key */
    hc_view name;                    /* the heading of a stored key; of a parsed one, what follows AS */
    bool is_named;
} hc_key;

/* Of a stored key. It has views of the text. */
hc_key hc_parse_key(hc_view text);
/* The same, but a quarter or a year, which is stored as a label, counts as a bucket too. */
hc_key hc_parse_labelled_key(hc_view text);
/* The name under which results show a stored key. */
const char *hc_key_heading(const char *stored);
/* Adds the text by which sketches know a parsed key. */
hc_status hc_add_stored_key(hc_names *keys, const hc_key *key, hc_error *error);
/* Of stored keys: fails if they are too many, or if two have one heading. */
hc_status hc_check_keys(const hc_names *keys, hc_error *error);
/* In double quotes. */
hc_status hc_append_quoted_name(hc_view name, hc_buffer *text, hc_error *error);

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

void hc_key_split(hc_view key, size_t count, hc_view *parts);

hc_status hc_key_append_label(hc_key key, hc_view form, hc_buffer *text, hc_error *error);

#endif
