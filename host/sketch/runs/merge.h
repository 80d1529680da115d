/* Reads many sorted runs as one, with a small buffer for each that is on disk. */
#ifndef HC_SKETCH_RUNS_MERGE_H
#define HC_SKETCH_RUNS_MERGE_H

#include "sketch/runs/run.h"

typedef struct {
    size_t sketch; /* the `owner` of its runs */
    uint64_t rows; /* only under hc_shape.counts_rows */
} hc_holder;

/* Lent for one call. */
typedef struct {
    uint64_t hash;
    hc_view text; /* its data is NULL if the ID goes by its hash */
    const hc_holder *holders;
    size_t holder_count;
} hc_walked_id;

typedef hc_status hc_id_visitor(void *context, const hc_walked_id *id, hc_error *error);

/* Visits each ID once, in the runs' order, up to `most` of them. The runs' owners must not descend, and an ID's
 * holders then ascend. */
hc_status hc_walk_runs(const hc_shape *shape, const hc_sorted_run *runs, size_t count, uint64_t most,
                       hc_id_visitor *visit, void *context, hc_error *error);

/* The distinct IDs in the runs of one sketch. */
hc_status hc_count_runs(const hc_shape *shape, const hc_run_list *list, hc_id_counts *counts, hc_error *error);
/* Replaces the runs from `first` on by one with their first `most` IDs. After a failure they are as they were. */
hc_status hc_merge_runs(const hc_shape *shape, hc_run_list *list, size_t first, uint64_t most, bool to_disk,
                        hc_error *error);
/* Merges the smaller runs on disk once there are many, which bounds the memory that it takes to keep and read them. */
hc_status hc_limit_runs(const hc_shape *shape, hc_run_list *list, hc_error *error);

#endif
