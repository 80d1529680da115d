#include "backend/reduce/probe.h"

#include "backend/reduce/reducer.h"

enum {
    MOST_PINNED_BYTES = 256 << 20,
    COLLECTED_AT_ONCE = 8 << 20
};

static hc_status route_to_slots(hc_probe *probe, size_t count, hc_error *error)
{
    hc_queue *queue = probe->queue;
    HC_TRY(hc_pinned_reserve(probe->driver, &probe->staged, count * sizeof(hc_route), error));
    HC_TRY(hc_memory_reserve(probe->driver, &probe->routes, count * sizeof(hc_route), error));
    for (uint32_t i = 0; i < count; i++)
        ((hc_route *)probe->staged.data)[i] = (hc_route){.slot = i + 1, .is_dense = true};
    HC_TRY(queue->upload(queue, probe->routes, 0, probe->staged.data, count * sizeof(hc_route), error));
    return queue->wait(queue, error);
}

hc_status hc_probe_load(hc_probe *probe, const uint64_t *ids, size_t count, hc_error *error)
{
    hc_driver *driver = probe->driver;
    size_t size = count * sizeof *ids;
    probe->count = count;
    HC_TRY(driver->create_queue(driver, &probe->queue, error));
    HC_TRY(hc_memory_reserve(driver, &probe->ids, size, error));
    HC_TRY(hc_memory_reserve(driver, &probe->spare, size, error));
    HC_TRY(hc_pinned_reserve(driver, &probe->pinned, HC_MIN(size, MOST_PINNED_BYTES), error));
    HC_TRY(probe->queue->upload(probe->queue, probe->ids, 0, ids, size, error));
    HC_TRY(probe->queue->wait(probe->queue, error));
    memcpy(probe->pinned.data, ids, probe->pinned.size);
    return route_to_slots(probe, 1, error);
}

hc_status hc_probe_group(hc_probe *probe, const uint32_t *groups, size_t group_count, hc_error *error)
{
    probe->group_count = group_count;
    HC_TRY(hc_memory_reserve(probe->driver, &probe->groups, probe->count * sizeof *groups, error));
    HC_TRY(probe->queue->upload(probe->queue, probe->groups, 0, groups, probe->count * sizeof *groups, error));
    HC_TRY(probe->queue->wait(probe->queue, error));
    return route_to_slots(probe, group_count, error);
}

void hc_probe_free(hc_probe *probe)
{
    if (probe->queue)
        probe->queue->destroy(probe->queue);
    hc_memory_free(probe->driver, &probe->ids);
    hc_memory_free(probe->driver, &probe->spare);
    hc_memory_free(probe->driver, &probe->registers);
    hc_memory_free(probe->driver, &probe->routes);
    hc_memory_free(probe->driver, &probe->groups);
    hc_pinned_free(probe->driver, &probe->staged);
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

static hc_status plan(const hc_probe *probe, const hc_shape *shape, const hc_device_tuning *tuning, hc_reduce_job *job,
                      hc_launch *launch, hc_error *error)
{
    *job = hc_reduce_job_of(shape, HC_REDUCE_MAX_RANK);
    job->count = (uint32_t)probe->count;
    job->slot = (uint32_t)HC_MAX(probe->group_count, 1);
    job->run_count = 1;
    hc_pipeline settings = {.driver = probe->driver, .options.tuning = *tuning};
    return hc_plan_reduction(&settings, job, !probe->group_count, launch, error);
}

unsigned hc_probe_plan(const hc_probe *probe, const hc_shape *shape, const hc_device_tuning *tuning,
                       bool *uses_local_memory)
{
    hc_reduce_job job;
    hc_launch launch;
    (void)plan(probe, shape, tuning, &job, &launch, &(hc_error){0}); /* only the number of blocks can fail */
    *uses_local_memory = launch.local_bytes > 0;
    return launch.threads;
}

hc_status hc_probe_reduce(hc_probe *probe, const hc_shape *shape, const hc_device_tuning *tuning, uint32_t flags,
                          double *seconds, hc_error *error)
{
    hc_queue *queue = probe->queue;
    hc_reduce_job job;
    hc_launch launch;
    HC_TRY(plan(probe, shape, tuning, &job, &launch, error));
    job.flags = flags;
    size_t size = (size_t)job.slot << shape->precision;
    HC_TRY(hc_memory_reserve(probe->driver, &probe->registers, size, error));
    hc_memory of_one[] = {probe->ids, probe->registers};
    hc_memory of_pairs[] = {probe->routes, probe->registers, [HC_REDUCER_BUFFERS] = probe->ids, probe->groups};
    if (launch.kernel == HC_KERNEL_reduce_one)
        memcpy(launch.buffers, of_one, sizeof of_one);
    else
        memcpy(launch.buffers, of_pairs, sizeof of_pairs);
    HC_TRY(queue->clear(queue, probe->registers, 0, size, error));
    HC_TRY(queue->start_timer(queue, error));
    HC_TRY(queue->launch(queue, &launch, error));
    return queue->stop_timer(queue, seconds, error);
}

hc_status hc_probe_collect(hc_probe *probe, const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    hc_queue *queue = probe->queue;
    size_t one = (size_t)1 << shape->precision;
    size_t all = HC_MAX(probe->group_count, 1) * one;
    size_t at_once = HC_MIN(all, HC_MAX(one, COLLECTED_AT_ONCE)); /* a power of two, unless it is all */
    HC_TRY(hc_pinned_reserve(probe->driver, &probe->staged, at_once + HC_PADDING, error));
    for (size_t done = 0; done < all; done += at_once) {
        size_t size = HC_MIN(at_once, all - done);
        HC_TRY(queue->download(queue, probe->staged.data, probe->registers, done, size, error));
        HC_TRY(queue->wait(queue, error));
        for (size_t at = 0; at < size; at += one)
            HC_TRY(hc_sketch_merge_ranks(shape, sketch, probe->staged.data + at, error));
    }
    return HC_OK;
}
