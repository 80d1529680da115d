#include <stdlib.h>

#include "backend/opencl/api.h"

enum {
    MOST_PENDING = 64
};

typedef struct {
    hc_queue queue;
    hc_opencl *opencl;
    const hc_opencl_api *api;
    cl_command_queue commands;
    cl_event pending[MOST_PENDING]; /* of the commands that have not been waited for */
    cl_uint pending_count;
    hc_fence ended;   /* the number of commands before those */
    cl_event last;    /* of the latest command */
    cl_event first;   /* of the first command since the timer started */
    bool timer_armed; /* the next command is that one */
} opencl_queue;

static void keep_event(const hc_opencl_api *api, cl_event *kept, cl_event event)
{
    if (event)
        api->clRetainEvent(event);
    if (*kept)
        api->clReleaseEvent(*kept);
    *kept = event;
}

static void drop_pending(opencl_queue *queue, cl_uint count)
{
    for (cl_uint i = 0; i < count; i++)
        queue->api->clReleaseEvent(queue->pending[i]);
    queue->pending_count -= count;
    queue->ended += count;
    memmove(queue->pending, queue->pending + count, queue->pending_count * sizeof(cl_event));
}

static hc_status signal_fence(hc_queue *base, hc_fence *fence, hc_error *error)
{
    (void)error;
    const opencl_queue *queue = (const opencl_queue *)base;
    *fence = queue->ended + queue->pending_count;
    return HC_OK;
}

/* Only its own event is sure to report a command that failed: clFinish does not, and later commands need not. */
static hc_status await(hc_queue *base, hc_fence fence, hc_error *error)
{
    opencl_queue *queue = (opencl_queue *)base;
    if (fence <= queue->ended)
        return HC_OK;
    cl_uint count = (cl_uint)(fence - queue->ended);
    hc_status status = HC_OPENCL_CALL(queue->api, clWaitForEvents, count, queue->pending);
    drop_pending(queue, count);
    return status;
}

static hc_status wait_for_all(hc_queue *base, hc_error *error)
{
    const opencl_queue *queue = (const opencl_queue *)base;
    return await(base, queue->ended + queue->pending_count, error);
}

/* Notes a command's event, and sends the command on its way, which a driver may otherwise put off until a wait. */
static hc_status submit(opencl_queue *queue, hc_status enqueued, cl_event *event, hc_error *error)
{
    HC_TRY(enqueued);
    keep_event(queue->api, &queue->last, *event);
    if (queue->timer_armed)
        keep_event(queue->api, &queue->first, *event);
    queue->timer_armed = false;
    queue->pending[queue->pending_count++] = *event;
    if (queue->pending_count == MOST_PENDING)
        HC_TRY(await(&queue->queue, queue->ended + MOST_PENDING / 2, error));
    return HC_OPENCL_CALL(queue->api, clFlush, queue->commands);
}

/* Needs a cl_event named `event`. */
#define ENQUEUE(queue, name, ...) \
    submit(queue, HC_OPENCL_CALL((queue)->api, name, (queue)->commands, __VA_ARGS__, &event), &event, error)

static hc_status upload(hc_queue *base, hc_memory to, size_t offset, const void *from, size_t size, hc_error *error)
{
    cl_event event;
    return ENQUEUE((opencl_queue *)base, clEnqueueWriteBuffer, to.object, CL_FALSE, offset, size, from, 0, NULL);
}

static hc_status download(hc_queue *base, void *to, hc_memory from, size_t offset, size_t size, hc_error *error)
{
    cl_event event;
    return ENQUEUE((opencl_queue *)base, clEnqueueReadBuffer, from.object, CL_FALSE, offset, size, to, 0, NULL);
}

static hc_status copy(hc_queue *base, hc_memory to, hc_memory from, size_t size, hc_error *error)
{
    cl_event event;
    return ENQUEUE((opencl_queue *)base, clEnqueueCopyBuffer, from.object, to.object, 0, 0, size, 0, NULL);
}

static hc_status clear(hc_queue *base, hc_memory memory, size_t offset, size_t size, hc_error *error)
{
    static const cl_uint zero = 0;
    cl_event event;
    return ENQUEUE((opencl_queue *)base, clEnqueueFillBuffer, memory.object, &zero, sizeof zero, offset, size, 0, NULL);
}

static hc_status set_arguments(const hc_opencl_api *api, cl_kernel kernel, const hc_launch *work, hc_error *error)
{
    const hc_kernel_facts *facts = hc_kernel_facts_of(work->kernel);
    HC_TRY(HC_OPENCL_CALL(api, clSetKernelArg, kernel, 0, facts->job_size, work->job));
    for (unsigned i = 0; i < facts->buffer_count; i++)
        HC_TRY(HC_OPENCL_CALL(api, clSetKernelArg, kernel, 1 + i, sizeof(cl_mem), &work->buffers[i].object));
    /* Local memory of no bytes is an error. */
    return HC_OPENCL_CALL(api, clSetKernelArg, kernel, 1 + facts->buffer_count, HC_MAX(work->local_bytes, 4), NULL);
}

/* OpenCL leaves it undefined what two queues do to one buffer at once, so launches that share memory take turns.
 * On a CPU all launches do: PoCL 3 aborts now and then if one kernel runs on grids of two sizes at once. */
static hc_status launch_alone(opencl_queue *queue, const hc_launch *work, hc_error *error)
{
    hc_opencl *opencl = queue->opencl;
    cl_kernel kernel = opencl->kernels[work->kernel];
    size_t block = work->threads;
    size_t grid = block * work->blocks;
    bool takes_turns = work->shares_memory || !opencl->driver.facts.is_gpu;
    cl_uint waits = takes_turns && opencl->last_in_turn;
    cl_event event;
    HC_TRY(set_arguments(queue->api, kernel, work, error));
    HC_TRY(ENQUEUE(queue, clEnqueueNDRangeKernel, kernel, 1, NULL, &grid, &block, waits,
                   waits ? &opencl->last_in_turn : NULL));
    if (takes_turns)
        keep_event(queue->api, &opencl->last_in_turn, queue->last);
    return HC_OK;
}

static hc_status launch(hc_queue *base, const hc_launch *work, hc_error *error)
{
    opencl_queue *queue = (opencl_queue *)base;
    pthread_mutex_lock(&queue->opencl->mutex);
    hc_status status = launch_alone(queue, work, error);
    pthread_mutex_unlock(&queue->opencl->mutex);
    return status;
}

/* A command that failed has a status below CL_COMPLETE, and the wait reports it. */
static hc_status is_busy(hc_queue *base, bool *busy, hc_error *error)
{
    opencl_queue *queue = (opencl_queue *)base;
    cl_int state = CL_COMPLETE;
    if (queue->pending_count)
        HC_TRY(HC_OPENCL_CALL(queue->api, clGetEventInfo, queue->last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                              &state, NULL));
    *busy = state > CL_COMPLETE;
    return HC_OK;
}

static hc_status start_timer(hc_queue *base, hc_error *error)
{
    (void)error;
    ((opencl_queue *)base)->timer_armed = true;
    return HC_OK;
}

static hc_status stop_timer(hc_queue *base, double *seconds, hc_error *error)
{
    opencl_queue *queue = (opencl_queue *)base;
    cl_ulong start;
    cl_ulong end;
    HC_TRY(wait_for_all(base, error));
    HC_TRY(HC_OPENCL_CALL(queue->api, clGetEventProfilingInfo, queue->first, CL_PROFILING_COMMAND_START, sizeof start,
                          &start, NULL));
    HC_TRY(HC_OPENCL_CALL(queue->api, clGetEventProfilingInfo, queue->last, CL_PROFILING_COMMAND_END, sizeof end, &end,
                          NULL));
    *seconds = 1e-9 * (double)(end - start);
    return HC_OK;
}

static void destroy(hc_queue *base)
{
    opencl_queue *queue = (opencl_queue *)base;
    queue->api->clFinish(queue->commands);
    drop_pending(queue, queue->pending_count);
    keep_event(queue->api, &queue->last, NULL);
    keep_event(queue->api, &queue->first, NULL);
    queue->api->clReleaseCommandQueue(queue->commands);
    free(queue);
}

hc_status hc_opencl_queue_create(hc_driver *driver, hc_queue **created, hc_error *error)
{
    opencl_queue *queue = HC_TRY_ALLOC(calloc(1, sizeof *queue), error);
    queue->queue = (hc_queue){upload,       download, copy,    clear,       launch,     wait_for_all,
                              signal_fence, await,    is_busy, start_timer, stop_timer, destroy};
    queue->opencl = (hc_opencl *)driver;
    queue->api = &queue->opencl->api;
    cl_int result;
    queue->commands = queue->api->clCreateCommandQueue(queue->opencl->context, queue->opencl->device,
                                                       CL_QUEUE_PROFILING_ENABLE, &result);
    if (result == CL_SUCCESS)
        *created = &queue->queue;
    else
        free(queue);
    return hc_opencl_check(result, "clCreateCommandQueue", error);
}
