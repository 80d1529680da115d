#include "backend/reduce/chunks.h"

void hc_counter_chunks_init(hc_counter_chunks *chunks, hc_pipeline *pipeline, hc_routes *routes)
{
    *chunks = (hc_counter_chunks){.pipeline = pipeline, .capacity = pipeline->options.chunk_size / sizeof(uint64_t)};
    for (size_t i = 0; i < HC_IN_FLIGHT; i++) {
        chunks->ring[i].reducer = (hc_reducer){.pipeline = pipeline, .routes = routes, .copy = i};
        chunks->ring[i].runs = (hc_routes){.pool = &pipeline->pool, .metrics = 1};
    }
}

void hc_counter_chunks_free(hc_counter_chunks *chunks)
{
    hc_driver *driver = chunks->pipeline->driver;
    for (hc_counter_chunk *chunk = chunks->ring; chunk < chunks->ring + HC_IN_FLIGHT; chunk++) {
        hc_reducer_free(&chunk->reducer);
        hc_memory_free(driver, &chunk->counters);
        hc_memory_free(driver, &chunk->targets);
        hc_routes_free(&chunk->runs);
    }
    hc_pinned_free(driver, &chunks->pinned);
}

/* In the pinned memory each chunk has its counters, then their targets, then its summary. */
static hc_status allocate(hc_counter_chunks *chunks, hc_counter_chunk *chunk, bool has_groups, hc_error *error)
{
    size_t capacity = chunks->capacity;
    size_t size = capacity * (sizeof(uint64_t) + sizeof(uint32_t)) + HC_CACHE_LINE;
    HC_TRY(hc_pinned_reserve(chunks->pipeline->driver, &chunks->pinned, HC_IN_FLIGHT * size, error));
    hc_memory_request own[] = {{&chunk->counters, capacity * sizeof(uint64_t)},
                               {&chunk->targets, capacity * sizeof(uint32_t)}};
    HC_TRY(hc_reducer_allocate(&chunk->reducer, own, HC_LENGTH(own), capacity, 0, has_groups, error));
    chunk->pinned_counters = (uint64_t *)(chunks->pinned.data + (size_t)(chunk - chunks->ring) * size);
    chunk->pinned_targets = (uint32_t *)(chunk->pinned_counters + capacity);
    chunk->reducer.summary = chunk->pinned_targets + capacity;
    return HC_OK;
}

/* A Morris chunk holds two numbers for each event. */
static hc_status step_counters(const hc_pipeline *pipeline, hc_counter_chunk *chunk, hc_error *error)
{
    const hc_morris_array *morris = pipeline->options.morris;
    hc_morris_job job = {(uint32_t)(chunk->count / 2), morris->copies, morris->seed};
    hc_launch launch = hc_launch_for(pipeline, HC_KERNEL_step_counters, job.count);
    launch.job = &job;
    launch.shares_memory = true;
    launch.buffers[0] = chunk->counters;
    launch.buffers[1] = pipeline->thresholds;
    launch.buffers[2] = pipeline->morris_counters;
    return chunk->reducer.queue->launch(chunk->reducer.queue, &launch, error);
}

static hc_status reduce_pairs(const hc_pipeline *pipeline, hc_counter_chunk *chunk, hc_routes *runs, hc_error *error)
{
    hc_queue *queue = chunk->reducer.queue;
    hc_reduce_job job;
    hc_memory buffers[HC_REDUCER_BUFFERS];
    hc_launch launch;
    HC_TRY(hc_reducer_begin(&chunk->reducer, runs, chunk->count, 0, &job, buffers, error));
    HC_TRY(hc_plan_reduction(pipeline, &job, false, &launch, error));
    memcpy(launch.buffers, buffers, sizeof buffers);
    launch.buffers[HC_REDUCER_BUFFERS] = chunk->counters;
    launch.shares_memory = job.slot != 0;
    if (!runs) {
        launch.buffers[HC_REDUCER_BUFFERS + 1] = chunk->targets;
        HC_TRY(queue->upload(queue, chunk->targets, 0, chunk->pinned_targets, chunk->count * sizeof(uint32_t), error));
    }
    return queue->launch(queue, &launch, error);
}

static hc_status reduce_runs(const hc_pipeline *pipeline, hc_counter_chunk *chunk, hc_error *error)
{
    for (size_t i = 0; i < chunk->runs.count; i++)
        HC_TRY(hc_routes_renew(&chunk->runs, i, error));
    const hc_route *first = hc_route_of(&chunk->runs, 0);
    bool is_launched = false;
    if (chunk->runs.count == 1 && first->is_dense)
        HC_TRY(hc_reducer_add_to_slot(&chunk->reducer, chunk->counters, 0, chunk->count, first->slot, &is_launched,
                                      error));
    return is_launched ? HC_OK : reduce_pairs(pipeline, chunk, &chunk->runs, error);
}

static hc_status send(hc_counter_chunks *chunks, hc_error *error)
{
    hc_counter_chunk *chunk = &chunks->ring[chunks->filling];
    hc_queue *queue = chunk->reducer.queue;
    if (!chunk->count || chunk->reducer.in_flight)
        return HC_OK;
    chunks->filling = (chunks->filling + 1) % HC_IN_FLIGHT;
    HC_TRY(queue->upload(queue, chunk->counters, 0, chunk->pinned_counters, chunk->count * sizeof(uint64_t), error));
    HC_TRY(chunks->pipeline->options.morris ? step_counters(chunks->pipeline, chunk, error)
           : chunk->runs.count              ? reduce_runs(chunks->pipeline, chunk, error)
                                            : reduce_pairs(chunks->pipeline, chunk, NULL, error));
    return hc_reducer_end(&chunk->reducer, error);
}

static hc_status retire(hc_counter_chunk *chunk, hc_error *error)
{
    if (!chunk->reducer.in_flight)
        return HC_OK;
    hc_status status = hc_reducer_retire(&chunk->reducer, &(uint64_t){0}, error);
    chunk->count = 0;
    hc_routes_clear(&chunk->runs);
    return status;
}

/* A chunk with room for another run, or else for counters that are in none. */
static hc_status chunk_to_fill(hc_counter_chunks *chunks, bool for_run, hc_counter_chunk **chunk, hc_error *error)
{
    const hc_counter_chunk *current = &chunks->ring[chunks->filling];
    if (current->count == chunks->capacity || current->runs.count == chunks->capacity / HC_PAIRS_PER_RUN ||
        for_run != (current->runs.count > 0))
        HC_TRY(send(chunks, error));
    *chunk = &chunks->ring[chunks->filling];
    if (!(*chunk)->pinned_counters)
        return allocate(chunks, *chunk, !for_run && !chunks->pipeline->options.morris, error);
    return retire(*chunk, error);
}

hc_status hc_send_run(hc_counter_chunks *chunks, const void *counters, hc_run run, hc_error *error)
{
    for (size_t done = 0, count; done < run.count; done += count) {
        hc_counter_chunk *chunk;
        HC_TRY(chunk_to_fill(chunks, true, &chunk, error));
        hc_routes *runs = &chunk->runs;
        if (!runs->count || hc_target_of(runs, runs->count - 1) != run.target)
            HC_TRY(hc_routes_add(runs, run.target, error));
        count = HC_MIN(run.count - done, chunks->capacity - chunk->count);
        memcpy(chunk->pinned_counters + chunk->count, (const uint8_t *)counters + done * sizeof(uint64_t),
               count * sizeof(uint64_t));
        chunk->count += count;
        hc_route_of(runs, runs->count - 1)->end = (uint32_t)chunk->count;
    }
    return HC_OK;
}

hc_status hc_send_pairs(hc_counter_chunks *chunks, const uint32_t *targets, const void *counters, size_t count,
                        hc_error *error)
{
    for (size_t done = 0; done < count;) {
        hc_counter_chunk *chunk;
        HC_TRY(chunk_to_fill(chunks, false, &chunk, error));
        size_t filled = chunk->count;
        for (size_t end = HC_MIN(count, done + chunks->capacity - filled); done < end; done++) {
            chunk->pinned_targets[filled] = targets[done];
            chunk->pinned_counters[filled] = hc_load_le64((const uint8_t *)counters + done * sizeof(uint64_t));
            filled += targets[done] != HC_NONE;
        }
        chunk->count = filled;
    }
    return HC_OK;
}

hc_status hc_send_events(hc_counter_chunks *chunks, const uint64_t *indices, size_t count, uint64_t first_event,
                         hc_error *error)
{
    for (size_t done = 0; done < count;) {
        hc_counter_chunk *chunk;
        HC_TRY(chunk_to_fill(chunks, false, &chunk, error));
        for (; done < count && chunk->count < chunks->capacity; done++) {
            chunk->pinned_counters[chunk->count++] = indices[done];
            chunk->pinned_counters[chunk->count++] = first_event + done;
        }
    }
    return HC_OK;
}

hc_status hc_counter_chunks_flush(hc_counter_chunks *chunks, hc_error *error)
{
    HC_TRY(send(chunks, error));
    for (size_t i = 0; i < HC_IN_FLIGHT; i++)
        HC_TRY(retire(&chunks->ring[i], error));
    return HC_OK;
}
