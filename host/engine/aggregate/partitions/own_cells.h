/* One thread's copies of the first cells that it finds to have registers. If all threads raised the same few sketches,
 * they would wait for each other, and the registers would move from core to core with every run. */
#ifndef HC_ENGINE_AGGREGATE_PARTITIONS_OWN_CELLS_H
#define HC_ENGINE_AGGREGATE_PARTITIONS_OWN_CELLS_H

#include "engine/aggregate/sketches.h"

enum {
    HC_OWN_SLOT_BITS = 9,
    HC_OWN_SLOTS = 1 << HC_OWN_SLOT_BITS
};

typedef struct {
    uint64_t code;
    hc_cell cell;
} hc_own_cell;

/* All zeros is empty. */
typedef struct {
    size_t count;
    hc_own_cell slots[HC_OWN_SLOTS];
} hc_own_cells;

static inline bool hc_own_slot_is_free(const hc_own_cell *slot)
{
    return !slot->cell.sketch.state;
}

/* The slot that has this code, or the free one where it belongs. */
static inline hc_own_cell *hc_own_slot_of(hc_own_cells *own, uint64_t code)
{
    size_t at = code * HC_SPREAD >> (64 - HC_OWN_SLOT_BITS);
    while (own->slots[at].code != code && !hc_own_slot_is_free(&own->slots[at]))
        at = (at + 1) % HC_OWN_SLOTS;
    return &own->slots[at];
}

/* Copies the sketch, for a code that has no copy yet, if it has registers and the copies stay within `most_bytes`. */
static inline hc_status hc_own_cells_offer(hc_own_cells *own, const hc_shape *shape, uint64_t code,
                                           const hc_sketch *sketch, size_t most_bytes, hc_error *error)
{
    if (hc_sketch_reduction(shape, sketch) == HC_REDUCE_EMIT || own->count == HC_OWN_SLOTS / 2 ||
        (own->count + 1) * hc_sketch_size(shape, sketch) > most_bytes)
        return HC_OK;
    hc_own_cell *slot = hc_own_slot_of(own, code);
    slot->code = code;
    own->count++;
    return hc_sketch_merge(shape, &slot->cell.sketch, shape, sketch, error);
}

#endif
