/* `kmv` and `exact` under hc_shape.counts_rows: they also know how often each of their IDs has come. */
#ifndef HC_SKETCH_MULTISET_H
#define HC_SKETCH_MULTISET_H

#include "sketch/family.h"
#include "sketch/runs/run.h"

extern const hc_family hc_multiset_family;

hc_status hc_multiset_add_forms(const hc_shape *shape, hc_sketch *sketch, const hc_view *forms, size_t count,
                                hc_error *error);
hc_status hc_multiset_spill(const hc_shape *shape, hc_sketch *sketch, hc_error *error);
size_t hc_multiset_memory(const hc_sketch *sketch);
/* Adds runs with its IDs. A full `kmv` leaves out its k-th hash, and writes that to `threshold`. */
hc_status hc_multiset_runs(const hc_shape *shape, const hc_sketch *sketch, hc_run_list *list, uint64_t *threshold,
                           hc_error *error);

#endif
