/* Small sets as plain lists in an arena: 8 bytes for each ID, and no block to allocate or free. Such a sketch is like
 * any other while its arena lasts; one that is changed in another way first takes a copy of its own. */
#ifndef HC_SKETCH_SETS_COMPACT_SET_H
#define HC_SKETCH_SETS_COMPACT_SET_H

#include "base/memory/arena.h"
#include "sketch/sets/hash_set.h"

enum {
    HC_MOST_IN_COMPACT_SET = 16384,
    HC_SET_BUILDER_BITS = 17
};

/* One thread's room for uniting a list with new hashes. */
typedef struct {
    size_t most;
    unsigned most_slot_bits;
    uint32_t first_place; /* lower ones are those of earlier sets, so the table is seldom cleared */
    uint16_t places[1 << HC_SET_BUILDER_BITS];
    uint64_t list[HC_MOST_IN_COMPACT_SET + 1];
} hc_set_builder;

/* Or empty. */
static inline bool hc_is_compact(const hc_sketch *sketch)
{
    return !sketch->state || hc_hash_set_is_borrowed(sketch);
}

/* It starts as zeros. */
void hc_set_builder_init(hc_set_builder *builder, const hc_shape *shape);

/* As hc_sketch_add, but an empty or compact set is written anew in `arena`, even for no hashes. */
hc_status hc_sketch_add_compactly(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                                  hc_set_builder *builder, hc_arena *arena, hc_error *error);
/* As hc_sketch_decode. Without an arena, a small set is only checked. */
hc_status hc_sketch_decode_compactly(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_arena *arena,
                                     hc_error *error);

#endif
