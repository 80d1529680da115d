/* A queue that times each upload and launch of another, by the device's own clock. It waits for each. */
#include <stdlib.h>

#include "backend/driver/driver.h"

typedef struct {
    hc_queue queue;
    hc_queue *inner;
    hc_device_times *times;
} timed_queue;

static hc_queue *inner_of(hc_queue *queue)
{
    return ((timed_queue *)queue)->inner;
}

static hc_status charge(hc_queue *queue, hc_device_stage stage, hc_error *error)
{
    double seconds = 0;
    HC_TRY(inner_of(queue)->stop_timer(inner_of(queue), &seconds, error));
    ((timed_queue *)queue)->times->seconds[stage] += seconds;
    return HC_OK;
}

static hc_status upload(hc_queue *queue, hc_memory to, size_t offset, const void *from, size_t size, hc_error *error)
{
    HC_TRY(inner_of(queue)->start_timer(inner_of(queue), error));
    HC_TRY(inner_of(queue)->upload(inner_of(queue), to, offset, from, size, error));
    ((timed_queue *)queue)->times->uploaded_bytes += size;
    return charge(queue, HC_DEVICE_UPLOAD, error);
}

static hc_status launch(hc_queue *queue, const hc_launch *work, hc_error *error)
{
    HC_TRY(inner_of(queue)->start_timer(inner_of(queue), error));
    HC_TRY(inner_of(queue)->launch(inner_of(queue), work, error));
    if (work->kernel == HC_KERNEL_reduce_one || work->kernel == HC_KERNEL_reduce_pairs ||
        work->kernel == HC_KERNEL_reduce_segments)
        return charge(queue, HC_DEVICE_REDUCE, error);
    return charge(queue, work->kernel == HC_KERNEL_expand_snappy ? HC_DEVICE_DECOMPRESS : HC_DEVICE_DECODE, error);
}

static hc_status download(hc_queue *queue, void *to, hc_memory from, size_t offset, size_t size, hc_error *error)
{
    return inner_of(queue)->download(inner_of(queue), to, from, offset, size, error);
}

static hc_status clear(hc_queue *queue, hc_memory memory, size_t offset, size_t size, hc_error *error)
{
    return inner_of(queue)->clear(inner_of(queue), memory, offset, size, error);
}

static hc_status wait_for_all(hc_queue *queue, hc_error *error)
{
    return inner_of(queue)->wait(inner_of(queue), error);
}

static hc_status signal_fence(hc_queue *queue, hc_fence *fence, hc_error *error)
{
    return inner_of(queue)->signal(inner_of(queue), fence, error);
}

static hc_status await(hc_queue *queue, hc_fence fence, hc_error *error)
{
    return inner_of(queue)->await(inner_of(queue), fence, error);
}

static hc_status is_busy(hc_queue *queue, bool *busy, hc_error *error)
{
    return inner_of(queue)->is_busy(inner_of(queue), busy, error);
}

static void destroy(hc_queue *queue)
{
    inner_of(queue)->destroy(inner_of(queue));
    free(queue);
}

hc_status hc_queue_create(hc_driver *driver, hc_device_times *times, hc_queue **queue, hc_error *error)
{
    if (!times)
        return driver->create_queue(driver, queue, error);
    hc_queue *inner;
    HC_TRY(driver->create_queue(driver, &inner, error));
    timed_queue *timed = malloc(sizeof *timed);
    if (!timed) {
        inner->destroy(inner);
        return hc_fail_no_memory(error);
    }
    *timed = (timed_queue){
        {upload, download, .clear = clear, launch, wait_for_all, signal_fence, await, is_busy, .destroy = destroy},
        inner,
        times};
    *queue = &timed->queue;
    return HC_OK;
}
