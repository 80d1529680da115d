/* An array of Morris counters on a back end. It can grow at both ends, and several threads can increment it. */
#ifndef HC_ENGINE_FREQUENCY_MORRIS_STORE_H
#define HC_ENGINE_FREQUENCY_MORRIS_STORE_H

#include "engine/aggregate/backends.h"
#include "sketch/morris.h"

/* Set the first three fields, which it borrows, and leave the rest zero. */
typedef struct {
    hc_resources resources;
    const hc_morris_rule *rule;
    hc_budget *budget;

    uint64_t ids;
    hc_morris_array array; /* up to date only after hc_morris_store_fetch */
    hc_backends *backends;
    hc_channel **channels;
} hc_morris_store;

hc_morris_rule hc_options_morris_rule(const hc_options *options);

/* Threads may call this at once, each with a number of its own, while no other function here runs. */
hc_status hc_morris_store_increment(hc_morris_store *store, size_t thread, const uint64_t *indices, size_t count,
                                    uint64_t first_event, hc_error *error);

/* Takes the array to the back end, if it is not there. Needed before an increment. */
hc_status hc_morris_store_open(hc_morris_store *store, hc_error *error);
/* Brings the array up to date for reading. */
hc_status hc_morris_store_fetch(hc_morris_store *store, hc_error *error);
/* The same for writing too: leaves the back end, and adds who did the work to `stats`, which may be NULL. */
hc_status hc_morris_store_close(hc_morris_store *store, hc_stats *stats, hc_error *error);
/* While it is closed: adds IDs without events. Those in front move every index up. */
hc_status hc_morris_store_grow(hc_morris_store *store, uint64_t in_front, uint64_t behind, hc_error *error);
void hc_morris_store_free(hc_morris_store *store);

static inline uint8_t *hc_morris_store_at(const hc_morris_store *store, uint64_t index)
{
    return store->array.counters + index * store->array.copies;
}

/* How many more IDs the budget has room for. */
static inline uint64_t hc_morris_store_room(const hc_morris_store *store)
{
    return hc_budget_room(store->budget) / store->rule->copies;
}

#endif
