/* One thread's ring of chunks: it fills one while the device copies and reduces the others. */
#include <stdlib.h>

#include "backend/device/pipeline.h"

static hc_status send(hc_device_lane *lane, hc_error *error)
{
    hc_chunk *chunk = &lane->chunks[lane->filling];
    if (!chunk->count || chunk->in_flight)
        return HC_OK;
    lane->filling = (lane->filling + 1) % HC_CHUNKS_IN_FLIGHT;
    chunk->in_flight = true;
    HC_TRY(chunk->queue->upload(chunk->queue, chunk->counters, 0, chunk->pinned.data, chunk->count * sizeof(uint64_t),
                                error));
    lane->lane.hashed += chunk->count;
    return hc_chunk_reduce(lane->pipeline, chunk, chunk->counters, 0, error);
}

/* A chunk with room for another run. */
static hc_status chunk_to_fill(hc_device_lane *lane, hc_chunk **chunk, hc_error *error)
{
    hc_pipeline *pipeline = lane->pipeline;
    const hc_chunk *current = &lane->chunks[lane->filling];
    if (current->count == pipeline->chunk_counters || current->run_count == pipeline->chunk_runs)
        HC_TRY(send(lane, error));
    *chunk = &lane->chunks[lane->filling];
    HC_TRY(hc_chunk_prepare(pipeline, *chunk, error));
    return hc_chunk_retire(lane, *chunk, error);
}

static hc_status add(hc_lane *base, const void *counters, const hc_run *runs, size_t run_count, hc_error *error)
{
    hc_device_lane *lane = (hc_device_lane *)base;
    const uint8_t *next = counters;
    for (const hc_run *run = runs; run < runs + run_count; run++) {
        for (size_t left = run->count; left;) {
            hc_chunk *chunk;
            HC_TRY(chunk_to_fill(lane, &chunk, error));
            size_t count = HC_MIN(left, lane->pipeline->chunk_counters - chunk->count);
            memcpy(chunk->pinned.data + chunk->count * sizeof(uint64_t), next, count * sizeof(uint64_t));
            next += count * sizeof(uint64_t);
            left -= count;
            chunk->count += count;
            if (!chunk->run_count || chunk->targets[chunk->run_count - 1] != run->target)
                chunk->targets[chunk->run_count++] = run->target;
            hc_chunk_runs(lane->pipeline, chunk)[chunk->run_count - 1].end = (uint32_t)chunk->count;
        }
    }
    return HC_OK;
}

static hc_status flush(hc_lane *base, hc_error *error)
{
    hc_device_lane *lane = (hc_device_lane *)base;
    HC_TRY(send(lane, error));
    for (size_t i = 0; i < HC_CHUNKS_IN_FLIGHT; i++) {
        HC_TRY(hc_chunk_retire(lane, &lane->chunks[i], error));
        HC_TRY(hc_banks_collect(lane, &lane->chunks[i], error));
    }
    return HC_OK;
}

static void destroy(hc_lane *base)
{
    hc_device_lane *lane = (hc_device_lane *)base;
    for (size_t i = 0; i < HC_CHUNKS_IN_FLIGHT; i++)
        hc_chunk_free(lane->pipeline, &lane->chunks[i]);
    hc_buffer_free(&lane->words);
    hc_buffer_free(&lane->sorted);
    free(lane);
}

hc_status hc_device_lane_create(hc_device *device, hc_lane **created, hc_error *error)
{
    hc_device_lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return hc_fail_no_memory(error);
    lane->lane = (hc_lane){.add = add, .flush = flush, .destroy = destroy};
    lane->pipeline = (hc_pipeline *)device;
    *created = &lane->lane;
    return HC_OK;
}
