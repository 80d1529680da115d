/* The kind `exact`: the IDs themselves. Integers are kept as their hashes, which is lossless because Philox is a
 * bijection; every other ID is kept as its form.
 *
 * New IDs go into hash tables. When memory is short, the tables are emptied into sorted runs on disk, and an ID may
 * then be in several places until they are read together. */
#ifndef HC_SKETCH_EXACT_EXACT_H
#define HC_SKETCH_EXACT_EXACT_H

#include "sketch/family.h"
#include "sketch/runs/run.h"

extern const hc_family hc_exact_family;

hc_status hc_exact_add_forms(const hc_shape *shape, hc_sketch *sketch, const hc_view *forms, size_t count,
                             hc_error *error);
hc_status hc_exact_take_pieces(const hc_shape *shape, hc_sketch *sketch, hc_sketch *const *pieces, size_t count,
                               hc_error *error);
/* Shares runs that are on disk. */
hc_status hc_exact_add_runs(const hc_shape *shape, hc_sketch *sketch, const hc_sorted_run *runs, size_t count,
                            hc_error *error);
hc_status hc_exact_spill(const hc_shape *shape, hc_sketch *sketch, hc_error *error);
size_t hc_exact_memory(const hc_sketch *sketch);

/* Adds runs with all its IDs. */
hc_status hc_exact_runs(const hc_shape *shape, const hc_sketch *sketch, hc_run_list *list, hc_error *error);
/* The first call after a change reads all that has been spilled. */
hc_status hc_exact_counts(const hc_shape *shape, const hc_sketch *sketch, hc_id_counts *counts, hc_error *error);
/* At once: no less than its encoding takes, but for a few bytes. */
uint64_t hc_exact_size_bound(const hc_shape *shape, const hc_sketch *sketch);

/* The family's hc_sketch_encode and hc_sketch_decode, in encoding.c. */
hc_status hc_exact_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error);
hc_status hc_exact_decode(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error);

#endif
