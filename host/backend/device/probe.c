#include "backend/device/probe.h"

#include "backend/device/pipeline.h"

enum {
    MOST_PINNED_BYTES = 256 << 20
};

hc_status hc_probe_load(hc_probe *probe, const uint64_t *ids, size_t count, hc_error *error)
{
    hc_driver *driver = probe->driver;
    size_t size = count * sizeof *ids;
    probe->count = count;
    HC_TRY(driver->create_queue(driver, &probe->queue, error));
    HC_TRY(hc_memory_reserve(driver, &probe->ids, size, error));
    HC_TRY(hc_memory_reserve(driver, &probe->spare, size, error));
    HC_TRY(hc_memory_reserve(driver, &probe->run, sizeof(hc_device_run), error));
    HC_TRY(hc_pinned_reserve(driver, &probe->pinned, HC_MIN(size, MOST_PINNED_BYTES), error));
    hc_device_run *run = (hc_device_run *)probe->pinned.data;
    *run = (hc_device_run){.end = (uint32_t)count, .slot = 1};
    HC_TRY(probe->queue->upload(probe->queue, probe->run, 0, run, sizeof *run, error));
    HC_TRY(probe->queue->upload(probe->queue, probe->ids, 0, ids, size, error));
    HC_TRY(probe->queue->wait(probe->queue, error));
    memcpy(probe->pinned.data, ids, probe->pinned.size);
    return HC_OK;
}

void hc_probe_free(hc_probe *probe)
{
    if (probe->queue)
        probe->queue->destroy(probe->queue);
    hc_memory_free(probe->driver, &probe->ids);
    hc_memory_free(probe->driver, &probe->spare);
    hc_memory_free(probe->driver, &probe->registers);
    hc_memory_free(probe->driver, &probe->run);
    hc_pinned_free(probe->driver, &probe->pinned);
}

hc_status hc_probe_copy(hc_probe *probe, double *seconds, hc_error *error)
{
    hc_queue *queue = probe->queue;
    HC_TRY(queue->start_timer(queue, error));
    HC_TRY(queue->copy(queue, probe->spare, probe->ids, probe->ids.size, error));
    return queue->stop_timer(queue, seconds, error);
}

hc_status hc_probe_link(hc_probe *probe, double *seconds, hc_error *error)
{
    hc_queue *queue = probe->queue;
    HC_TRY(queue->start_timer(queue, error));
    HC_TRY(queue->upload(queue, probe->spare, 0, probe->pinned.data, probe->pinned.size, error));
    return queue->stop_timer(queue, seconds, error);
}

static hc_launch launch_for(hc_driver *driver, const hc_device_tuning *tuning, const hc_reduce_job *job, uint64_t count)
{
    hc_pipeline settings = {.driver = driver, .tuning = *tuning};
    hc_launch launch = hc_bank_launch_for(&settings, job, count);
    return launch.blocks ? launch : hc_launch_for(&settings, HC_KERNEL_reduce_runs, count);
}

unsigned hc_probe_plan(hc_driver *driver, const hc_shape *shape, const hc_device_tuning *tuning, uint64_t count,
                       bool *uses_local_memory)
{
    hc_reduce_job job = hc_reduce_job_of(shape, HC_REDUCE_MAX_RANK);
    hc_launch launch = launch_for(driver, tuning, &job, count);
    *uses_local_memory = launch.kernel == HC_KERNEL_reduce_blocks;
    return launch.threads;
}

static hc_status collect(hc_probe *probe, const hc_shape *shape, const hc_reduce_job *job, size_t sets,
                         hc_buffer *words, hc_sketch *sketch, hc_error *error)
{
    size_t size = sets * job->words * sizeof(uint32_t);
    HC_TRY(hc_buffer_reserve(words, size, error));
    HC_TRY(probe->queue->download(probe->queue, words->data, probe->registers, 0, size, error));
    HC_TRY(probe->queue->wait(probe->queue, error));
    hc_merge_blocks((uint32_t *)words->data, job, sets);
    for (size_t i = 0; i < job->words; i++)
        words->data[i] = words->data[i * sizeof(uint32_t)];
    return hc_sketch_merge_ranks(shape, sketch, words->data, error);
}

hc_status hc_probe_reduce(hc_probe *probe, const hc_shape *shape, const hc_device_tuning *tuning, uint32_t flags,
                          hc_sketch *sketch, double *seconds, hc_error *error)
{
    hc_queue *queue = probe->queue;
    hc_reduce_job job = hc_reduce_job_of(shape, HC_REDUCE_MAX_RANK);
    job.count = (uint32_t)probe->count;
    job.flags = flags;
    job.run_count = 1;
    hc_launch launch = launch_for(probe->driver, tuning, &job, job.count);
    bool has_banks = launch.kernel == HC_KERNEL_reduce_blocks;
    size_t sets = has_banks ? launch.blocks : 1;
    size_t size = sets * job.words * sizeof(uint32_t);
    HC_TRY(hc_memory_reserve(probe->driver, &probe->registers, size, error));
    launch.job = &job;
    launch.buffers[0] = probe->ids;
    launch.buffers[1] = has_banks ? probe->registers : probe->run;
    launch.buffers[2] = probe->registers;
    HC_TRY(queue->clear(queue, probe->registers, 0, size, error));
    HC_TRY(queue->start_timer(queue, error));
    HC_TRY(queue->launch(queue, &launch, error));
    HC_TRY(queue->stop_timer(queue, seconds, error));

    hc_buffer words = {0};
    hc_status status = collect(probe, shape, &job, sets, &words, sketch, error);
    if (status != HC_OK)
        queue->wait(queue, &(hc_error){0}); /* a copy into `words` may be under way */
    hc_buffer_free(&words);
    return status;
}
