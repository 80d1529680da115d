/* One pass over the IDs that sketches keep: small sets, the samples of `kmv`, and exact sets, spilled or not.
 *
 * The IDs come in the order of their hashes, and then, for `exact`, its texts in bytewise order. The pass needs a
 * sorted copy of what is in memory, which goes to disk if there is no room for it. */
#ifndef HC_SKETCH_WALK_H
#define HC_SKETCH_WALK_H

#include "sketch/runs/merge.h"

/* The sketch is known in full. */
#define HC_NO_THRESHOLD UINT64_MAX

typedef struct {
    const hc_shape *shape;
    hc_run_list runs;
    /* For each sketch. It is known below its threshold, which for a full `kmv` is its k-th hash, and holds no ID from
     * there up. */
    uint64_t *thresholds;
} hc_id_walk;

/* None of the sketches may be registers. They are not needed afterwards, but the shape is. The walk must be closed,
 * even after a failure. */
hc_status hc_id_walk_open(hc_id_walk *walk, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                          hc_error *error);
void hc_id_walk_close(hc_id_walk *walk);

/* Visits each ID once, with the ascending indices of the sketches that hold it. */
static inline hc_status hc_walk_ids(const hc_id_walk *walk, hc_id_visitor *visit, void *context, hc_error *error)
{
    return hc_walk_runs(walk->shape, walk->runs.items, walk->runs.count, UINT64_MAX, visit, context, error);
}

static inline bool hc_is_below_threshold(uint64_t hash, uint64_t threshold)
{
    return hash < threshold || threshold == HC_NO_THRESHOLD;
}

#endif
