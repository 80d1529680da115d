/* The stand-in's streams and events. A command waits in its stream until the host waits for it. */
#include <stdlib.h>

#include "base/clock.h"
#include "state.h"

typedef struct command {
    struct command *next;
    void *to; /* a copy, or a fill if `from` is NULL */
    const void *from;
    size_t size;
    unsigned fill;
    CUevent event;
    stand_in_launch launch; /* if it has blocks */
} command;

struct CUstream_st {
    CUstream next;
    command *pending;
    long queries; /* since it was last drained */
};

struct CUevent_st {
    CUstream stream; /* while it is pending */
    double time;
};

static struct CUstream_st legacy_stream;
static CUstream streams = &legacy_stream;
static size_t downloaded_bytes;
static size_t launches[HC_KERNEL_COUNT];
static size_t most_busy_streams;

size_t stand_in_launches(hc_kernel kernel)
{
    return launches[kernel];
}

size_t stand_in_most_busy_streams(void)
{
    return most_busy_streams;
}

size_t stand_in_downloaded_bytes(void)
{
    return downloaded_bytes;
}

static CUstream stream_named(CUstream handle)
{
    return handle == CU_STREAM_LEGACY ? &legacy_stream : handle;
}

static bool lies_in(const void *at, const void *memory, size_t size)
{
    return (uintptr_t)at - (uintptr_t)memory < size;
}

bool stand_in_has_command_on(const void *memory, size_t size)
{
    bool found = false;
    for (CUstream stream = streams; stream; stream = stream->next)
        for (const command *work = stream->pending; work; work = work->next) {
            found |= lies_in(work->to, memory, size) || lies_in(work->from, memory, size);
            for (size_t i = 0; i < HC_MOST_KERNEL_BUFFERS; i++)
                found |= lies_in(work->launch.buffers[i], memory, size);
        }
    return found;
}

static void refuse_early_read(CUstream reader, const stand_in_launch *launch)
{
    for (size_t i = 0; i < HC_MOST_KERNEL_BUFFERS; i++) {
        hc_view memory = launch->allocations[i];
        for (CUstream stream = streams; stream; stream = stream->next)
            for (const command *work = stream->pending; work && stream != reader; work = work->next)
                stand_in_require(!lies_in(work->to, memory.data, memory.size),
                                 "memory is read before its producer has written it");
    }
}

static CUresult enqueue(CUstream stream, command work)
{
    stream = stream_named(stream);
    size_t busy = 1;
    bool is_known = false;
    for (CUstream other = streams; other; other = other->next) {
        is_known |= other == stream;
        busy += other != stream && other->pending;
    }
    stand_in_require(is_known, "no such stream");
    most_busy_streams = HC_MAX(most_busy_streams, busy);
    command **link = &stream->pending;
    while (*link)
        link = &(*link)->next;
    *link = stand_in_create(sizeof work);
    **link = work;
    return CUDA_SUCCESS;
}

static void run(const command *work)
{
    if (work->launch.blocks) {
        launches[work->launch.kernel]++;
        stand_in_run_grid(&work->launch);
    } else if (work->from) {
        memcpy(work->to, work->from, work->size);
    } else {
        for (size_t i = 0; i < work->size / 4; i++)
            ((uint32_t *)work->to)[i] = work->fill;
    }
}

/* Up to the event, or to the end if it is NULL. After a failure, the commands are dropped. */
static CUresult drain(CUstream stream, CUevent until, CUresult result)
{
    while (stream && stream->pending && (!until || until->stream)) {
        command *work = stream->pending;
        stream->pending = work->next;
        stream->queries = 0;
        if (work->event)
            *work->event = (struct CUevent_st){.time = hc_now()};
        else if (result == CUDA_SUCCESS)
            run(work);
        stand_in_destroy(work);
    }
    return result;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount, CUstream hStream)
{
    CALL_OR_FAIL(true);
    void *to = stand_in_device_range(dstDevice, ByteCount);
    return enqueue(hStream, (command){.to = to, .from = srcHost, .size = ByteCount});
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    CALL_OR_FAIL(true);
    const void *from = stand_in_device_range(srcDevice, ByteCount);
    downloaded_bytes += ByteCount;
    return enqueue(hStream, (command){.to = dstHost, .from = from, .size = ByteCount});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    CALL_OR_FAIL(true);
    void *to = stand_in_device_range(dstDevice, ByteCount);
    const void *from = stand_in_device_range(srcDevice, ByteCount);
    return enqueue(hStream, (command){.to = to, .from = from, .size = ByteCount});
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream)
{
    CALL_OR_FAIL(true);
    stand_in_require(dstDevice % 4 == 0, "a fill is not aligned");
    return enqueue(hStream, (command){.to = stand_in_device_range(dstDevice, 4 * N), .size = 4 * N, .fill = ui});
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,
                        unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra)
{
    CALL_OR_FAIL(true);
    stand_in_require(gridDimY * gridDimZ * blockDimY * blockDimZ == 1 && !extra, "a new shape of launch");
    if (!gridDimX || !blockDimX || blockDimX > stand_in_most_threads() || sharedMemBytes > f->most_local_bytes)
        return CUDA_ERROR_INVALID_VALUE;
    stand_in_launch launch = {
        .kernel = f->kernel, .code = f->code, .blocks = gridDimX, .threads = blockDimX, .local_bytes = sharedMemBytes};
    memcpy(launch.job, kernelParams[0], f->code->job_size);
    for (unsigned i = 0; i < f->code->buffer_count; i++) {
        CUdeviceptr address = hc_load_le64(kernelParams[1 + i]);
        launch.buffers[i] = address ? stand_in_device_range(address, 1) : NULL;
        launch.allocations[i] = stand_in_allocation_around(launch.buffers[i]);
    }
    refuse_early_read(hStream, &launch);
    return enqueue(hStream, (command){.launch = launch});
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    CALL_OR_FAIL(true);
    stand_in_require(Flags == CU_STREAM_NON_BLOCKING, "a stream that would wait for the caller's default stream");
    *phStream = stand_in_create(sizeof **phStream);
    (*phStream)->next = streams;
    streams = *phStream;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
    CALL_OR_FAIL(true);
    if (hStream->pending && hStream->queries++ < stand_in_setting("HC_STAND_IN_BUSY", 0))
        return CUDA_ERROR_NOT_READY;
    return drain(hStream, NULL, CUDA_SUCCESS);
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    CALL(result, true);
    return drain(stream_named(hStream), NULL, result);
}

CUresult cuStreamDestroy(CUstream hStream)
{
    CALL(result, true);
    stand_in_require(!hStream->pending, "a stream is destroyed with commands that nothing waited for");
    CUstream *link = &streams;
    while (*link != hStream)
        link = &(*link)->next;
    *link = hStream->next;
    stand_in_destroy(hStream);
    return result;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    CALL_OR_FAIL(true);
    stand_in_require(!(Flags & CU_EVENT_DISABLE_TIMING), "an event that cannot be timed");
    *phEvent = stand_in_create(sizeof **phEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    CALL_OR_FAIL(true);
    stand_in_require(!hEvent->stream, "an event is recorded again before anything waited for it");
    *hEvent = (struct CUevent_st){.stream = stream_named(hStream)};
    return enqueue(hStream, (command){.event = hEvent});
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    CALL(result, true);
    return drain(hEvent->stream, hEvent, result);
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    CALL_OR_FAIL(true);
    if (hStart->time == 0 || hEnd->time == 0)
        return CUDA_ERROR_NOT_READY;
    *pMilliseconds = (float)(1e3 * (hEnd->time - hStart->time));
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    CALL(result, true);
    stand_in_require(!hEvent->stream, "an event is destroyed while it is pending");
    stand_in_destroy(hEvent);
    return result;
}
