/* A numbered list of targets: which way each one's hashes take, and what becomes of those that come back. */
#ifndef HC_BACKEND_REDUCE_ROUTES_H
#define HC_BACKEND_REDUCE_ROUTES_H

#include "backend/reduce/pipeline.h"

/* The numbers from `first` to before `end`. */
typedef struct {
    size_t first;
    size_t end;
} hc_span;

/* Set `pool` and `metrics`, and leave the rest zero. */
typedef struct {
    hc_register_pool *pool;
    uint32_t metrics; /* a group's targets are so many in a row */
    size_t count;
    hc_buffer targets; /* for each number: an hc_target pointer, */
    hc_buffer routes;  /* an hc_route, */
    hc_buffer rows;    /* and a uint64_t: the rows that it has not been told of */
    uint32_t last_slot;
    hc_span stale[2 * HC_IN_FLIGHT]; /* in each copy of the routes on the device */

    /* For sorting emitted hashes by their target. */
    hc_buffer starts; /* all zeros between uses */
    hc_buffer touched;
    hc_buffer sorted;
} hc_routes;

void hc_routes_free(hc_routes *routes);

static inline hc_route *hc_route_of(const hc_routes *routes, size_t number)
{
    return (hc_route *)routes->routes.data + number;
}

static inline hc_target *hc_target_of(const hc_routes *routes, size_t number)
{
    return ((hc_target **)routes->targets.data)[number];
}

hc_status hc_routes_add(hc_routes *routes, hc_target *target, hc_error *error);
/* Forgets every target. */
void hc_routes_clear(hc_routes *routes);
/* Looks at the target's sketch again. */
hc_status hc_routes_renew(hc_routes *routes, size_t number, hc_error *error);

/* These two note rows on their way to the device, so that a target with many has a slot before they arrive. The second
 * writes the target of each of `count` rows, or HC_NONE, and adds those that have one to `*counted`. */
hc_status hc_routes_expect(hc_routes *routes, size_t number, uint64_t rows, hc_error *error);
hc_status hc_routes_expect_each(hc_routes *routes, hc_row_groups groups, size_t count, uint32_t *targets,
                                uint64_t *counted, hc_error *error);
/* So many of those rows have turned out to be null. */
void hc_routes_note_nulls(const hc_routes *routes, size_t number, uint64_t nulls);

/* Gives emitted hashes to their sketches, whose routes may change by that. */
hc_status hc_routes_deliver(hc_routes *routes, const uint64_t *hashes, const uint32_t *targets, size_t count,
                            hc_error *error);
/* With nothing in flight: tells the targets of their rows, and forgets their slots, since the pool may be emptied. */
void hc_routes_flush(hc_routes *routes);

#endif
