/* The one way to follow IDs, for overlap, retention and HAVING: a pass over the IDs that sketches keep, each with the
 * sketches that hold it. It serves small sets, the samples of `kmv`, and exact sets, spilled or not.
 *
 * The IDs come in the order of their hashes, and then, for `exact`, its texts in bytewise order. The pass needs a
 * sorted copy of what is in memory, which goes to disk if there is no room for it. */
#ifndef HC_SKETCH_WALK_H
#define HC_SKETCH_WALK_H

#include "sketch/runs/merge.h"

/* The sketch is known in full. */
#define HC_NO_THRESHOLD UINT64_MAX

/* A sketch is known below its threshold, which for a full `kmv` is its k-th hash. Its runs hold no ID from there up. */
typedef struct {
    hc_run_list runs;
    uint64_t threshold;
} hc_sorted_sketch;

typedef struct {
    const hc_shape *shape;
    hc_sorted_sketch *sketches;
    size_t count;
} hc_id_walk;

/* False for registers, which keep no IDs. */
bool hc_sketch_keeps_ids(const hc_sketch *sketch);

/* All the sketches must keep their IDs. They are not needed afterwards, but the shape is. The walk must be closed,
 * even after a failure. */
hc_status hc_id_walk_open(hc_id_walk *walk, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                          size_t threads, hc_error *error);
void hc_id_walk_close(hc_id_walk *walk);

/* A share of a walk, for one thread. */
typedef struct {
    const size_t *sketches; /* NULL for all. Otherwise, an ID's holders are places in this list. */
    size_t sketch_count;
    uint64_t first_hash;
    uint64_t last_hash; /* the texts go with UINT64_MAX */
    uint64_t most_ids;
} hc_walk_share;

/* Visits each ID of the share once, in order. */
hc_status hc_walk_some(const hc_id_walk *walk, hc_walk_share share, hc_id_visitor *visit, void *context,
                       hc_error *error);
/* Visits every ID once, in no order. Each thread has its own of `contexts`, which are `context_size` bytes apart. */
hc_status hc_walk_all(const hc_id_walk *walk, size_t threads, hc_id_visitor *visit, void *contexts, size_t context_size,
                      hc_error *error);

/* How many IDs a sketch of `kmv` has below a threshold that is not above its own. */
hc_status hc_walk_count_below(const hc_id_walk *walk, size_t sketch, uint64_t threshold, uint64_t *count,
                              hc_error *error);

/* How many IDs there are, if so many of them have hashes below the threshold. */
hc_estimate hc_estimate_below(double found, uint64_t threshold);

static inline bool hc_is_below_threshold(uint64_t hash, uint64_t threshold)
{
    return hash < threshold || threshold == HC_NO_THRESHOLD;
}

#endif
