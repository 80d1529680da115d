/* One chunk's trip: choose a tier for each of its runs, launch, and take in the hashes that come back. */
#include <stdlib.h>

#include "backend/device/pipeline.h"

static uint32_t *emitted_count_of(const hc_pipeline *pipeline, const hc_chunk *chunk)
{
    return (uint32_t *)(hc_chunk_runs(pipeline, chunk) + pipeline->chunk_runs);
}

hc_status hc_chunk_prepare(hc_pipeline *pipeline, hc_chunk *chunk, hc_error *error)
{
    if (chunk->targets)
        return HC_OK;
    hc_driver *driver = pipeline->driver;
    size_t counter_bytes = pipeline->chunk_counters * sizeof(uint64_t);
    size_t run_bytes = pipeline->chunk_runs * sizeof(hc_device_run);
    if (!chunk->queue)
        HC_TRY(hc_queue_create(driver, pipeline->tuning.times, &chunk->queue, error));
    HC_TRY(hc_pinned_reserve(driver, &chunk->pinned, counter_bytes + run_bytes + sizeof(uint32_t), error));
    HC_TRY(hc_memory_reserve(driver, &chunk->counters, counter_bytes, error));
    HC_TRY(hc_memory_reserve(driver, &chunk->runs, run_bytes, error));
    chunk->targets = calloc(pipeline->chunk_runs, sizeof(hc_target *));
    return chunk->targets ? HC_OK : hc_fail_no_memory(error);
}

static hc_status route(hc_pipeline *pipeline, hc_target *target, hc_device_run *run, hc_reduction *pooled,
                       hc_error *error)
{
    hc_status status = HC_OK;
    hc_lock_acquire(&target->lock);
    hc_reduction reduction = hc_sketch_reduction(&pipeline->shape, &target->sketch);
    hc_filter filter = hc_sketch_filter(&pipeline->shape, &target->sketch);
    if (reduction != HC_REDUCE_EMIT && !target->device_slot)
        status = hc_pool_admit(pipeline, target, reduction, error);
    *run = (hc_device_run){filter.mask, filter.limit, run->end, target->device_slot};
    hc_lock_release(&target->lock);
    if (run->slot)
        *pooled = reduction;
    return status;
}

static hc_status prepare_to_emit(hc_pipeline *pipeline, hc_chunk *chunk, hc_error *error)
{
    size_t most = pipeline->chunk_counters;
    HC_TRY(hc_memory_reserve(pipeline->driver, &chunk->emitted, most * sizeof(uint64_t), error));
    HC_TRY(hc_memory_reserve(pipeline->driver, &chunk->owners, (1 + most) * sizeof(uint32_t), error));
    return chunk->queue->clear(chunk->queue, chunk->owners, 0, sizeof(uint32_t), error);
}

static hc_status reduce_runs(hc_pipeline *pipeline, hc_chunk *chunk, hc_memory counters, size_t first, hc_error *error)
{
    hc_queue *queue = chunk->queue;
    hc_device_run *runs = hc_chunk_runs(pipeline, chunk);
    hc_reduction pooled = HC_REDUCE_EMIT;
    for (size_t i = 0; i < chunk->run_count; i++) {
        HC_TRY(route(pipeline, chunk->targets[i], &runs[i], &pooled, error));
        chunk->emits |= !runs[i].slot;
    }
    HC_TRY(queue->upload(queue, chunk->runs, 0, runs, chunk->run_count * sizeof *runs, error));
    if (chunk->emits)
        HC_TRY(prepare_to_emit(pipeline, chunk, error));

    hc_reduce_job job = hc_reduce_job_of(&pipeline->shape, pooled);
    job.first = first;
    job.count = (uint32_t)chunk->count;
    job.run_count = (uint32_t)chunk->run_count;
    hc_launch launch = hc_launch_for(pipeline, HC_KERNEL_reduce_runs, chunk->count);
    launch.job = &job;
    launch.shares_memory = pooled != HC_REDUCE_EMIT;
    launch.buffers[0] = counters;
    launch.buffers[1] = chunk->runs;
    launch.buffers[2] = launch.shares_memory ? pipeline->pool : (hc_memory){0};
    launch.buffers[3] = chunk->emitted;
    launch.buffers[4] = chunk->owners;
    HC_TRY(queue->launch(queue, &launch, error));
    if (!chunk->emits)
        return HC_OK;
    return queue->download(queue, emitted_count_of(pipeline, chunk), chunk->owners, 0, sizeof(uint32_t), error);
}

hc_status hc_chunk_reduce(hc_pipeline *pipeline, hc_chunk *chunk, hc_memory counters, size_t first, hc_error *error)
{
    bool taken = false;
    chunk->in_flight = true;
    if (chunk->run_count == 1)
        HC_TRY(hc_bank_reduce(pipeline, chunk, chunk->targets[0], counters, first, chunk->count, &taken, error));
    return taken ? HC_OK : reduce_runs(pipeline, chunk, counters, first, error);
}

static hc_status add_hashes(hc_pipeline *pipeline, hc_target *target, const uint64_t *hashes, size_t count,
                            hc_error *error)
{
    hc_lock_acquire(&target->lock);
    hc_status status = hc_sketch_add(&pipeline->shape, &target->sketch, hashes, count, error);
    hc_lock_release(&target->lock);
    return status;
}

/* Hashes come back in no order. Each moves to where its run's counters were, where there is room for all of them. */
static hc_status add_by_run(hc_device_lane *lane, hc_chunk *chunk, const uint64_t *hashes, const uint32_t *owners,
                            size_t count, hc_error *error)
{
    hc_device_run *runs = hc_chunk_runs(lane->pipeline, chunk);
    HC_TRY(hc_buffer_reserve(&lane->sorted, chunk->count * sizeof(uint64_t), error));
    uint64_t *sorted = (uint64_t *)lane->sorted.data;
    /* `slot` has done its job, and now counts the run's hashes. */
    for (size_t i = 0; i < chunk->run_count; i++)
        runs[i].slot = 0;
    for (size_t i = 0; i < count; i++) {
        hc_device_run *run = &runs[owners[i]];
        sorted[run->end - ++run->slot] = hashes[i];
    }
    for (size_t i = 0; i < chunk->run_count; i++)
        if (runs[i].slot)
            HC_TRY(add_hashes(lane->pipeline, chunk->targets[i], sorted + runs[i].end - runs[i].slot, runs[i].slot,
                              error));
    return HC_OK;
}

static hc_status take_emitted(hc_device_lane *lane, hc_chunk *chunk, size_t count, hc_error *error)
{
    hc_queue *queue = chunk->queue;
    uint64_t *hashes = (uint64_t *)chunk->pinned.data;
    HC_TRY(queue->download(queue, hashes, chunk->emitted, 0, count * sizeof *hashes, error));
    if (chunk->run_count == 1) {
        HC_TRY(queue->wait(queue, error));
        return add_hashes(lane->pipeline, chunk->targets[0], hashes, count, error);
    }
    HC_TRY(hc_buffer_reserve(&lane->words, count * sizeof(uint32_t), error));
    HC_TRY(queue->download(queue, lane->words.data, chunk->owners, sizeof(uint32_t), count * sizeof(uint32_t), error));
    HC_TRY(queue->wait(queue, error));
    return add_by_run(lane, chunk, hashes, (const uint32_t *)lane->words.data, count, error);
}

hc_status hc_chunk_retire(hc_device_lane *lane, hc_chunk *chunk, hc_error *error)
{
    if (!chunk->in_flight)
        return HC_OK;
    HC_TRY(chunk->queue->wait(chunk->queue, error));
    size_t emitted = chunk->emits ? *emitted_count_of(lane->pipeline, chunk) : 0;
    hc_status status = emitted ? take_emitted(lane, chunk, emitted, error) : HC_OK;
    chunk->count = 0;
    chunk->run_count = 0;
    chunk->in_flight = false;
    chunk->emits = false;
    return status;
}

void hc_chunk_free(hc_pipeline *pipeline, hc_chunk *chunk)
{
    hc_driver *driver = pipeline->driver;
    if (chunk->queue)
        chunk->queue->destroy(chunk->queue);
    hc_pinned_free(driver, &chunk->pinned);
    hc_memory_free(driver, &chunk->counters);
    hc_memory_free(driver, &chunk->runs);
    hc_memory_free(driver, &chunk->emitted);
    hc_memory_free(driver, &chunk->owners);
    for (size_t i = 0; i < HC_BANKS_PER_CHUNK; i++)
        hc_memory_free(driver, &chunk->banks[i].registers);
    free(chunk->targets);
}
