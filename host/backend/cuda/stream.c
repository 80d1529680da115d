#include "backend/cuda/card.h"

#include <stdlib.h>

#include "backend/cuda/api.h"

enum {
    FENCE_EVENTS = 6 /* an older fence waits for the newer one that has taken its event */
};

typedef struct {
    hc_queue queue;
    const hc_cuda *cuda;
    CUstream stream;
    CUevent started;
    CUevent fences[FENCE_EVENTS];
    hc_fence next_fence;
} cuda_queue;

static hc_status upload(hc_queue *base, hc_memory to, size_t offset, const void *from, size_t size, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    return HC_CUDA_CALL(queue->cuda, cuMemcpyHtoDAsync, to.address + offset, from, size, queue->stream);
}

static hc_status download(hc_queue *base, void *to, hc_memory from, size_t offset, size_t size, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    return HC_CUDA_CALL(queue->cuda, cuMemcpyDtoHAsync, to, from.address + offset, size, queue->stream);
}

static hc_status copy(hc_queue *base, hc_memory to, hc_memory from, size_t size, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    return HC_CUDA_CALL(queue->cuda, cuMemcpyDtoDAsync, to.address, from.address, size, queue->stream);
}

static hc_status clear(hc_queue *base, hc_memory memory, size_t offset, size_t size, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    return HC_CUDA_CALL(queue->cuda, cuMemsetD32Async, memory.address + offset, 0, size / 4, queue->stream);
}

/* Atomics are coherent across streams, so `shares_memory` needs nothing here. */
static hc_status launch(hc_queue *base, const hc_launch *work, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    void *arguments[1 + HC_MOST_KERNEL_BUFFERS] = {(void *)work->job};
    for (size_t i = 0; i < HC_MOST_KERNEL_BUFFERS; i++)
        arguments[1 + i] = (void *)&work->buffers[i].address;
    return HC_CUDA_CALL(queue->cuda, cuLaunchKernel, queue->cuda->functions[work->kernel], work->blocks, 1, 1,
                        work->threads, 1, 1, (unsigned)work->local_bytes, queue->stream, arguments, NULL);
}

static hc_status signal_fence(hc_queue *base, hc_fence *fence, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    *fence = queue->next_fence++;
    CUevent *event = &queue->fences[*fence % FENCE_EVENTS];
    if (!*event)
        HC_TRY(HC_CUDA_CALL(queue->cuda, cuEventCreate, event, CU_EVENT_BLOCKING_SYNC));
    return HC_CUDA_CALL(queue->cuda, cuEventRecord, *event, queue->stream);
}

static hc_status await(hc_queue *base, hc_fence fence, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    return HC_CUDA_CALL(queue->cuda, cuEventSynchronize, queue->fences[fence % FENCE_EVENTS]);
}

/* Waiting on the stream itself would spin, unless the flags of a context that the caller may share were changed. */
static hc_status wait_for_all(hc_queue *base, hc_error *error)
{
    hc_fence fence;
    HC_TRY(signal_fence(base, &fence, error));
    return await(base, fence, error);
}

static hc_status is_busy(hc_queue *base, bool *busy, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    CUresult result = HC_CUDA_RESULT(queue->cuda, cuStreamQuery, queue->stream);
    *busy = result == CUDA_ERROR_NOT_READY;
    return *busy ? HC_OK : hc_cuda_check(&queue->cuda->api, result, "cuStreamQuery", error);
}

static hc_status start_timer(hc_queue *base, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    return HC_CUDA_CALL(queue->cuda, cuEventRecord, queue->started, queue->stream);
}

static hc_status stop_timer(hc_queue *base, double *seconds, hc_error *error)
{
    cuda_queue *queue = (cuda_queue *)base;
    float milliseconds = 0;
    HC_TRY(wait_for_all(base, error));
    CUevent ended = queue->fences[(queue->next_fence - 1) % FENCE_EVENTS];
    HC_TRY(HC_CUDA_CALL(queue->cuda, cuEventElapsedTime, &milliseconds, queue->started, ended));
    *seconds = 1e-3 * milliseconds;
    return HC_OK;
}

static void destroy(hc_queue *base)
{
    cuda_queue *queue = (cuda_queue *)base;
    if (queue->stream) {
        HC_CUDA_RESULT(queue->cuda, cuStreamSynchronize, queue->stream);
        HC_CUDA_RESULT(queue->cuda, cuStreamDestroy, queue->stream);
    }
    if (queue->started)
        HC_CUDA_RESULT(queue->cuda, cuEventDestroy, queue->started);
    for (size_t i = 0; i < FENCE_EVENTS; i++)
        if (queue->fences[i])
            HC_CUDA_RESULT(queue->cuda, cuEventDestroy, queue->fences[i]);
    free(queue);
}

static hc_status open_stream(cuda_queue *queue, hc_error *error)
{
    HC_TRY(HC_CUDA_CALL(queue->cuda, cuStreamCreate, &queue->stream, CU_STREAM_NON_BLOCKING));
    return HC_CUDA_CALL(queue->cuda, cuEventCreate, &queue->started, CU_EVENT_DEFAULT);
}

hc_status hc_cuda_queue_create(hc_driver *driver, hc_queue **created, hc_error *error)
{
    cuda_queue *queue = HC_TRY_ALLOC(calloc(1, sizeof *queue), error);
    queue->queue = (hc_queue){upload,       download, copy,    clear,       launch,     wait_for_all,
                              signal_fence, await,    is_busy, start_timer, stop_timer, destroy};
    queue->cuda = (const hc_cuda *)driver;
    hc_status status = open_stream(queue, error);
    if (status == HC_OK)
        *created = &queue->queue;
    else
        destroy(&queue->queue);
    return status;
}
