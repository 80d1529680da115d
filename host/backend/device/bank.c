/* Per-block registers: they stay on the device from chunk to chunk, and the host merges them at the end. */
#include "backend/device/pipeline.h"

enum {
    GPU_BLOCK_THREADS = 1024,   /* local memory allows few blocks on a unit, so each is as wide as can be */
    MOST_LOCAL_BYTES = 1 << 18, /* a CPU's OpenCL offers megabytes, which only adds copying */
    BLOCKS_PER_UNIT = 2,
    COUNTERS_PER_WORD = 2, /* a block loads and stores all its registers, which fewer counters would not repay */
    COUNTERS_PER_THREAD = 8
};

hc_launch hc_bank_launch_for(const hc_pipeline *pipeline, const hc_reduce_job *job, uint64_t count)
{
    const hc_driver *driver = pipeline->driver;
    size_t allowed = pipeline->tuning.most_local_bytes ? pipeline->tuning.most_local_bytes : MOST_LOCAL_BYTES;
    hc_launch launch = hc_launch_for(pipeline, HC_KERNEL_reduce_blocks, count);
    if (driver->facts.is_gpu && !pipeline->tuning.block_threads)
        launch.threads = HC_MIN(GPU_BLOCK_THREADS, driver->most_threads[launch.kernel]);
    launch.job = job;
    launch.local_bytes = job->words * sizeof(uint32_t);
    uint64_t share = HC_MAX((uint64_t)job->words * COUNTERS_PER_WORD, (uint64_t)launch.threads * COUNTERS_PER_THREAD);
    uint64_t blocks = HC_MAX(1, HC_MIN(count / share, (uint64_t)driver->facts.compute_units * BLOCKS_PER_UNIT));
    launch.blocks = launch.local_bytes <= HC_MIN(allowed, driver->local_bytes) ? (unsigned)blocks : 0;
    return launch;
}

/* The target's bank, or else a free one, or else NULL. Banks are taken in order and freed together. */
static hc_bank *find_bank(hc_chunk *chunk, const hc_target *target)
{
    for (size_t i = 0; i < HC_BANKS_PER_CHUNK; i++)
        if (chunk->banks[i].target == target || !chunk->banks[i].target)
            return &chunk->banks[i];
    return NULL;
}

hc_status hc_bank_reduce(hc_pipeline *pipeline, hc_chunk *chunk, hc_target *target, hc_memory counters, size_t first,
                         size_t count, bool *taken, hc_error *error)
{
    hc_lock_acquire(&target->lock);
    hc_reduction reduction = hc_sketch_reduction(&pipeline->shape, &target->sketch);
    hc_lock_release(&target->lock);
    hc_reduce_job job = hc_reduce_job_of(&pipeline->shape, reduction);
    hc_launch launch = hc_bank_launch_for(pipeline, &job, pipeline->chunk_counters);
    hc_bank *bank = find_bank(chunk, target);
    *taken = reduction != HC_REDUCE_EMIT && launch.blocks && bank;
    if (!*taken)
        return HC_OK;

    if (!bank->target) {
        size_t size = launch.blocks * launch.local_bytes;
        HC_TRY(hc_memory_reserve(pipeline->driver, &bank->registers, size, error));
        HC_TRY(chunk->queue->clear(chunk->queue, bank->registers, 0, size, error));
        bank->target = target;
        bank->reduction = reduction;
    }
    job.first = first;
    job.count = (uint32_t)count;
    launch.buffers[0] = counters;
    launch.buffers[1] = bank->registers;
    return chunk->queue->launch(chunk->queue, &launch, error);
}

void hc_merge_blocks(uint32_t *registers, const hc_reduce_job *job, size_t blocks)
{
    for (size_t block = 1; block < blocks; block++) {
        const uint32_t *other = registers + block * job->words;
        for (size_t i = 0; i < job->words; i++)
            registers[i] = job->sink == HC_SINK_MAX_RANK ? HC_MAX(registers[i], other[i]) : registers[i] | other[i];
    }
}

hc_status hc_banks_collect(hc_device_lane *lane, hc_chunk *chunk, hc_error *error)
{
    hc_pipeline *pipeline = lane->pipeline;
    for (hc_bank *bank = chunk->banks; bank < chunk->banks + HC_BANKS_PER_CHUNK && bank->target; bank++) {
        hc_reduce_job job = hc_reduce_job_of(&pipeline->shape, bank->reduction);
        hc_launch launch = hc_bank_launch_for(pipeline, &job, pipeline->chunk_counters);
        size_t size = launch.blocks * launch.local_bytes;
        HC_TRY(hc_buffer_reserve(&lane->words, size, error));
        HC_TRY(chunk->queue->download(chunk->queue, lane->words.data, bank->registers, 0, size, error));
        HC_TRY(chunk->queue->wait(chunk->queue, error));
        hc_merge_blocks((uint32_t *)lane->words.data, &job, launch.blocks);
        hc_lock_acquire(&bank->target->lock);
        hc_sketch_absorb(&pipeline->shape, &bank->target->sketch, (const uint32_t *)lane->words.data);
        hc_lock_release(&bank->target->lock);
        bank->target = NULL;
    }
    return HC_OK;
}
