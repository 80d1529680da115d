/* Another system's sketch, between its bytes and our state. */
#ifndef HC_SKETCH_INTERCHANGE_FOREIGN_SKETCH_H
#define HC_SKETCH_INTERCHANGE_FOREIGN_SKETCH_H

#include "sketch/sketch.h"

/* What every system's bytes come down to: either hashes or registers. All zeros is ready for use, and for reuse. */
typedef struct {
    hc_kind kind;
    unsigned precision;      /* the one that suits it best */
    unsigned most_precision; /* the highest that it knows enough for */
    bool is_sample;          /* the last hash is only a threshold */
    bool has_only_ranks;     /* the hashes are made up, and right only in their registers and ranks */
    unsigned id_types;       /* for BigQuery; 0 if unknown */
    hc_buffer hashes;        /* laid out as ours (id/foreign/foreign.h) */
    hc_buffer ranks;         /* a byte for each of 2^precision registers, in the system's order; or empty */
} hc_foreign_sketch;

void hc_foreign_sketch_free(hc_foreign_sketch *foreign);

/* Gives it 2^precision registers, all zero. */
hc_status hc_foreign_start_ranks(hc_foreign_sketch *foreign, unsigned precision, hc_error *error);
/* Makes registers of the hashes, unless it has registers already. */
hc_status hc_foreign_make_dense(hc_hash_profile profile, hc_foreign_sketch *foreign, hc_error *error);

static inline size_t hc_foreign_hash_count(const hc_foreign_sketch *foreign)
{
    return foreign->hashes.size / sizeof(uint64_t);
}

static inline uint64_t *hc_foreign_hashes_of(const hc_foreign_sketch *foreign)
{
    return (uint64_t *)(void *)foreign->hashes.data;
}

/* Sorts the hashes, and drops any that come twice. */
void hc_foreign_sort_hashes(hc_foreign_sketch *foreign);

/* From our order of the registers to the system's, and back. */
void hc_foreign_swap_order(hc_hash_profile profile, hc_foreign_sketch *foreign);
/* Of registers that are in the system's order. */
void hc_foreign_lower_precision(hc_hash_profile profile, hc_foreign_sketch *foreign, unsigned precision);

/* Appends `size` zeros, and points at them. */
hc_status hc_append_zeros(hc_buffer *bytes, size_t size, uint8_t **zeros, hc_error *error);

#endif
