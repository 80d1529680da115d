/* Which values are the same ID, and the 64-bit counter that stands for each. docs/identity.md has the rules. */
#ifndef HC_ID_IDENTITY_H
#define HC_ID_IDENTITY_H

#include "base/buffer.h"
#include "base/isa.h"
#include "id/values.h"

/* Sketch files store the numbers of these three enums and of hc_id_tag. */
typedef enum {
    HC_ID_AUTO = 0,
    HC_ID_TEXT = 1
} hc_id_rule;

typedef enum {
    HC_HASH_PHILOX = 0,
    HC_HASH_DATASKETCHES = 1,
    HC_HASH_POSTGRES = 2,
    HC_HASH_REDIS = 3,
    HC_HASH_BIGQUERY = 4,
    HC_HASH_COUNT
} hc_hash_profile;

/* What text stands for, under a profile that tells 42 from "42". */
typedef enum {
    HC_TEXT_UNSAID = 0,
    HC_TEXT_AS_TEXT = 1,
    HC_TEXT_AS_INT32 = 2,
    HC_TEXT_AS_INT64 = 3
} hc_text_as;

/* One for each thread. Set the fields before `failed_index`, and leave the rest zero. */
typedef struct {
    hc_id_rule rule;
    hc_hash_profile profile;
    hc_text_as text_as;
    unsigned register_bits; /* for HC_HASH_DATASKETCHES: the precision of `hll`, or 0 for `kmv` */
    hc_isa isa;
    bool refuses_rounded; /* a value that shows signs of rounding is bad input */
    size_t failed_index;  /* after hc_id_counters has failed: the value at fault */
    hc_buffer scratch;
} hc_identifier;

void hc_identifier_free(hc_identifier *identifier);

/* One counter for each value. `*counters` becomes `space`, or the values themselves where they already are their
 * counters, so it may be unaligned. Under another system's profile, the counter is the finished hash. */
hc_status hc_id_counters(hc_identifier *identifier, const hc_values *values, uint64_t *space, const void **counters,
                         hc_error *error);

enum {
    HC_MOST_TUPLE_PARTS = 32
};

/* The counter of each row's ordered tuple, from those of its parts: a row's i-th is `parts[i * stride + row]`. */
void hc_id_tuple_counters(hc_isa isa, const uint64_t *parts, size_t stride, size_t part_count, size_t rows,
                          uint64_t *counters);

/* The canonical form of an ID is a tag and a payload. Two values are the same ID exactly when their forms are
 * equal, and forms of one tag sort bytewise in their natural order. */
typedef enum {
    HC_TAG_INTEGER = 1, /* 8 bytes: the int64, big-endian, with its sign bit flipped */
    HC_TAG_FLOAT = 2,   /* 8 bytes: the double, big-endian; all bits flipped if negative, else the sign bit */
    HC_TAG_INSTANT = 3, /* seconds since 1970 as for INTEGER, then 4 bytes of nanoseconds, big-endian */
    HC_TAG_TIME = 4,    /* the same, since midnight */
    HC_TAG_TEXT = 5     /* the bytes, folded */
} hc_id_tag;

/* Appends the form of the value at `index`, by `identifier->rule` whatever the profile. */
hc_status hc_id_append_form(hc_identifier *identifier, const hc_values *values, size_t index, hc_buffer *forms,
                            hc_error *error);
/* Whether untrusted bytes have a known tag and a payload that fits it. The functions below need such a form. */
bool hc_id_form_is_valid(hc_view form);
uint64_t hc_id_form_counter(hc_view form);
/* Appends the ID as people read it: digits, text, the shortest double that reads back, ISO 8601 in UTC. */
hc_status hc_id_append_label(hc_view form, hc_buffer *text, hc_error *error);

/* The number in an INTEGER, or the seconds in an INSTANT or a TIME. */
static inline int64_t hc_id_form_integer(hc_view form)
{
    return (int64_t)(hc_load_be64(form.data + 1) ^ (UINT64_C(1) << 63));
}

double hc_id_form_float(hc_view form);

#endif
