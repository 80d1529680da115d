/* One sketch to and from the bytes of another system. docs/interchange.md has the rules. */
#ifndef HC_SKETCH_INTERCHANGE_INTERCHANGE_H
#define HC_SKETCH_INTERCHANGE_INTERCHANGE_H

#include "sketch/interchange/codec.h"

/* What some systems store beside the state. */
typedef struct {
    hc_postgres_type postgres_type; /* its precision is at most the shape's */
    uint64_t values;                /* for BigQuery: how many were read */
    unsigned id_types; /* for BigQuery: those of the sketch's whole column, so that an empty one has a type too */
} hc_foreign_details;

/* Appends the bytes that the system of `shape->profile` reads. `scratch` is only for its memory. */
hc_status hc_foreign_encode(const hc_shape *shape, const hc_sketch *sketch, const hc_foreign_details *details,
                            hc_foreign_sketch *scratch, hc_buffer *bytes, hc_error *error);
/* The bytes are untrusted, and need no padding. */
hc_status hc_foreign_decode(hc_hash_profile profile, hc_view bytes, hc_foreign_sketch *foreign, hc_error *error);
/* For a shape of the same kind, with a precision up to `most_precision`. Uses `foreign` up. */
hc_status hc_foreign_merge(const hc_shape *shape, hc_sketch *sketch, hc_foreign_sketch *foreign, hc_error *error);

#endif
