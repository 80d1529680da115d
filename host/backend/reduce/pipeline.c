#include "backend/reduce/pipeline.h"

enum {
    BLOCK_THREADS = 256,
    BLOCKS_PER_UNIT = 8,
    GPU_REDUCE_THREADS = 512,
    COUNTERS_PER_THREAD = 8,   /* in a sketch kernel, at the least */
    MOST_LOCAL_BYTES = 1 << 18 /* a CPU's OpenCL offers megabytes, which only adds copying */
};

hc_launch hc_launch_for(const hc_pipeline *pipeline, hc_kernel kernel, uint64_t items)
{
    const hc_driver *driver = pipeline->driver;
    unsigned wanted = pipeline->options.tuning.block_threads ? pipeline->options.tuning.block_threads : BLOCK_THREADS;
    unsigned threads = HC_MIN(wanted, driver->most_threads[kernel]);
    uint64_t blocks = HC_MIN((items + threads - 1) / threads, (uint64_t)driver->facts.compute_units * BLOCKS_PER_UNIT);
    return (hc_launch){.kernel = kernel, .blocks = (unsigned)HC_MAX(blocks, 1), .threads = threads};
}

hc_status hc_plan_reduction(const hc_pipeline *pipeline, hc_reduce_job *job, bool is_one, hc_launch *launch,
                            hc_error *error)
{
    hc_driver *driver = pipeline->driver;
    const hc_device_tuning *tuning = &pipeline->options.tuning;
    size_t allowed =
        HC_MIN(tuning->most_local_bytes ? tuning->most_local_bytes : MOST_LOCAL_BYTES, driver->local_bytes);
    uint64_t words = (uint64_t)job->words * (is_one ? 1 : job->slot);
    words = words * sizeof(uint32_t) <= allowed ? words : 0;
    job->copied_slots = words ? job->slot : 0;
    *launch = hc_launch_for(pipeline, is_one && words ? HC_KERNEL_reduce_one : HC_KERNEL_reduce_pairs, 1);
    if (driver->facts.is_gpu && !tuning->block_threads)
        launch->threads = HC_MIN(GPU_REDUCE_THREADS, driver->most_threads[launch->kernel]);
    launch->job = job;
    launch->local_bytes = words * sizeof(uint32_t);

    /* More blocks than run at once would leave the device half idle during the last of them. Each has at least as
     * many counters as it copies words. */
    unsigned at_once;
    HC_TRY(driver->occupancy(driver, launch, &at_once, error));
    uint64_t share = HC_MAX(words, (uint64_t)launch->threads * COUNTERS_PER_THREAD);
    launch->blocks = (unsigned)HC_MAX(1, HC_MIN(job->count / share, (uint64_t)driver->facts.compute_units * at_once));
    return HC_OK;
}

/* All batches together take at most half. The pool has a quarter, and the rest is for chunks and other programs. */
uint64_t hc_memory_share(const hc_pipeline *pipeline)
{
    return pipeline->driver->free_bytes / 2 / HC_IN_FLIGHT / pipeline->options.channels;
}
