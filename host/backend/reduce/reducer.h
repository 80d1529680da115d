/* A queue, with all that a launch of kernels/targets.h writes. Each chunk and each batch has one, so that its copies
 * overlap the others' kernels, and no kernel reads a route while it changes. */
#ifndef HC_BACKEND_REDUCE_REDUCER_H
#define HC_BACKEND_REDUCE_REDUCER_H

#include "backend/reduce/routes.h"

enum {
    HC_REDUCER_BUFFERS = 7, /* the first ones of both kernels */
    HC_PAIRS_PER_RUN = 32,  /* a chunk of shorter runs is sent before it is full */
    HC_SUMMARY_BYTES = HC_RESULT_PAGES * sizeof(uint32_t)
};

/* Set the first three fields, and leave the rest zero. */
typedef struct {
    hc_pipeline *pipeline;
    hc_routes *routes; /* the channel's */
    size_t copy;       /* which copy of those this one has */

    hc_queue *queue;
    bool in_flight;
    hc_fence done;
    uint32_t *summary;   /* HC_SUMMARY_BYTES of its owner's pinned memory, for the start of the results */
    hc_routes *emitting; /* whose targets the launch in flight may emit hashes for; or NULL */

    hc_memory block; /* the one allocation that the others, and its owner's, are parts of */
    hc_memory route_copy;
    hc_memory run_routes;
    hc_memory emitted;
    hc_memory emitted_targets;
    hc_memory seen;
    hc_memory tallies;
    hc_memory results;
    bool has_routes; /* `route_copy` has been written, and `seen` and `tallies` cleared */
    uint64_t emitted_since_clearing;
    hc_buffer sent_routes;
    hc_buffer received[2];
} hc_reducer;

/* With nothing in flight: allocates at once the owner's memory, and its own for so many pairs and pages. It will only
 * get runs unless it `has_groups`. What a later launch needs beyond that is allocated then. */
hc_status hc_reducer_allocate(hc_reducer *reducer, const hc_memory_request *owners, size_t count, size_t pairs,
                              size_t pages, bool has_groups, hc_error *error);
/* Waits for the queue, and drops its work. The owner's memory is to be freed after this, or never used again. */
void hc_reducer_free(hc_reducer *reducer);

/* Clears the results, and makes `job` and the launch's first buffers ready for so many pairs. Their targets are
 * `runs`, or if that is NULL the channel's. */
hc_status hc_reducer_begin(hc_reducer *reducer, hc_routes *runs, size_t pairs, size_t pages, hc_reduce_job *job,
                           hc_memory *buffers, hc_error *error);
/* After the last launch, whether or not there was a beginning. */
hc_status hc_reducer_end(hc_reducer *reducer, hc_error *error);
/* Waits, and gives the targets their hashes and nulls. Adds the number of those to `*nulls`. */
hc_status hc_reducer_retire(hc_reducer *reducer, uint64_t *nulls, hc_error *error);

/* All of so many counters, aligned to 16 bytes, into the registers of a slot; false if those are too large for it. */
hc_status hc_reducer_add_to_slot(hc_reducer *reducer, hc_memory counters, uint64_t first, size_t count, uint32_t slot,
                                 bool *is_launched, hc_error *error);

#endif
