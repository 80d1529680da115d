/* Linear probing from the top bits of a hash, so that growing reads and writes in order. */
#include "sketch/sets/uuid_set.h"

#include "base/memory/states.h"

enum {
    LEAST_SLOT_BITS = 4,
    SLOTS_PER_LINE = HC_CACHE_LINE / sizeof(hc_packed_uuid),
    UUIDS_AHEAD = 16
};

static size_t slot_count(const hc_uuid_set *set)
{
    return set->slots ? (size_t)1 << set->slot_bits : 0;
}

void hc_uuid_set_free(hc_budget *budget, hc_uuid_set *set)
{
    hc_state_free(budget, set->slots, hc_uuid_set_size(set));
    *set = (hc_uuid_set){0};
}

static bool is_nil(hc_packed_uuid uuid)
{
    return !(uuid.words[0] | uuid.words[1]);
}

/* UUIDs that count up differ in a few bits of one word. */
static size_t home_of(hc_packed_uuid uuid, unsigned slot_bits)
{
    uint64_t mixed = uuid.words[0] * HC_SPREAD;
    mixed = (mixed ^ mixed >> 32 ^ uuid.words[1]) * HC_SPREAD;
    return (mixed ^ mixed >> 32) * HC_SPREAD >> (64 - slot_bits);
}

/* Probes often run on into the next cache line. */
HC_ALWAYS_INLINE void prefetch_probes(const hc_uuid_set *set, hc_packed_uuid uuid)
{
    size_t home = home_of(uuid, set->slot_bits);
    __builtin_prefetch(&set->slots[home], 1);
    __builtin_prefetch(&set->slots[(home + SLOTS_PER_LINE) & (slot_count(set) - 1)], 1);
}

/* Whether it was new. */
static inline bool insert(hc_packed_uuid *slots, unsigned slot_bits, hc_packed_uuid uuid)
{
    size_t at = home_of(uuid, slot_bits);
    while (!is_nil(slots[at]) & (((slots[at].words[0] ^ uuid.words[0]) | (slots[at].words[1] ^ uuid.words[1])) != 0))
        at = (at + 1) & (((size_t)1 << slot_bits) - 1);
    bool is_new = is_nil(slots[at]);
    slots[at] = uuid;
    return is_new;
}

static hc_status reserve(hc_budget *budget, hc_uuid_set *set, size_t count, hc_error *error)
{
    if (count <= slot_count(set) / 4 * 3)
        return HC_OK;
    hc_uuid_set grown = {NULL, LEAST_SLOT_BITS, set->has_nil, set->count};
    while (count > ((size_t)3 << grown.slot_bits) / 4)
        grown.slot_bits++;
    void *memory;
    HC_TRY(hc_state_alloc(budget, sizeof *set->slots << grown.slot_bits, &memory, error));
    grown.slots = memory;
    for (size_t at = 0; at < slot_count(set); at++)
        if (!is_nil(set->slots[at]))
            insert(grown.slots, grown.slot_bits, set->slots[at]);
    hc_uuid_set_free(budget, set);
    *set = grown;
    return HC_OK;
}

hc_status hc_uuid_set_add(hc_budget *budget, hc_uuid_set *set, const hc_packed_uuid *uuids, size_t count,
                          hc_error *error)
{
    HC_TRY(reserve(budget, set, set->count + count, error));
    hc_uuid_set into = *set;
    for (size_t ahead = 0; ahead < count + UUIDS_AHEAD; ahead++) {
        size_t i = ahead - UUIDS_AHEAD;
        if (ahead < count)
            prefetch_probes(&into, uuids[ahead]);
        if (i >= count)
            continue;
        into.count += is_nil(uuids[i]) ? !into.has_nil : insert(into.slots, into.slot_bits, uuids[i]);
        into.has_nil |= is_nil(uuids[i]);
    }
    *set = into;
    return HC_OK;
}

bool hc_uuid_set_next(const hc_uuid_set *set, size_t *position, hc_packed_uuid *uuid)
{
    while (*position < slot_count(set))
        if (!is_nil(*uuid = set->slots[(*position)++]))
            return true;
    *uuid = (hc_packed_uuid){0};
    return set->has_nil && (*position)++ == slot_count(set);
}
