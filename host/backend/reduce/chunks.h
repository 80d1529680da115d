/* Counters that the host has made, on their way to the device: one thread fills a pinned chunk, while the device
 * copies and reduces the others. A chunk holds runs, or pairs of a target and a counter, or Morris events. */
#ifndef HC_BACKEND_REDUCE_CHUNKS_H
#define HC_BACKEND_REDUCE_CHUNKS_H

#include "backend/reduce/reducer.h"

typedef struct {
    hc_reducer reducer;
    uint64_t *pinned_counters;
    uint32_t *pinned_targets;
    size_t count;
    hc_routes runs; /* none, unless it holds runs */
    hc_memory counters;
    hc_memory targets;
} hc_counter_chunk;

typedef struct {
    hc_pipeline *pipeline;
    size_t capacity; /* of a chunk, in counters */
    hc_pinned pinned;
    hc_counter_chunk ring[HC_IN_FLIGHT];
    size_t filling;
} hc_counter_chunks;

/* They take nothing from the device until they are used. The targets of pairs are those of `routes`. */
void hc_counter_chunks_init(hc_counter_chunks *chunks, hc_pipeline *pipeline, hc_routes *routes);
void hc_counter_chunks_free(hc_counter_chunks *chunks);

/* `counters` may be unaligned. */
hc_status hc_send_run(hc_counter_chunks *chunks, const void *counters, hc_run run, hc_error *error);
/* Rows whose target is HC_NONE are left out. */
hc_status hc_send_pairs(hc_counter_chunks *chunks, const uint32_t *targets, const void *counters, size_t count,
                        hc_error *error);
hc_status hc_send_events(hc_counter_chunks *chunks, const uint64_t *indices, size_t count, uint64_t first_event,
                         hc_error *error);
hc_status hc_counter_chunks_flush(hc_counter_chunks *chunks, hc_error *error);

#endif
