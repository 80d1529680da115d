/* A set of UUIDs that lie in the table itself: one cache miss for each, where a set of texts has two. */
#ifndef HC_SKETCH_SETS_UUID_SET_H
#define HC_SKETCH_SETS_UUID_SET_H

#include "base/memory/budget.h"
#include "id/packed_uuid.h"

/* All zeros is empty. */
typedef struct {
    hc_packed_uuid *slots; /* the nil UUID marks an empty one */
    unsigned slot_bits;
    bool has_nil;
    size_t count;
} hc_uuid_set;

static inline size_t hc_uuid_set_size(const hc_uuid_set *set)
{
    return set->slots ? sizeof *set->slots << set->slot_bits : 0;
}

void hc_uuid_set_free(hc_budget *budget, hc_uuid_set *set);
hc_status hc_uuid_set_add(hc_budget *budget, hc_uuid_set *set, const hc_packed_uuid *uuids, size_t count,
                          hc_error *error);
/* `*position` starts at zero. */
bool hc_uuid_set_next(const hc_uuid_set *set, size_t *position, hc_packed_uuid *uuid);

#endif
