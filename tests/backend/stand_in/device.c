/* The stand-in's device, context, module and memory, and its injected failures. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "state.h"

enum {
    MEMORY_BYTES = 1 << 30,
    FREE_BYTES = 64 << 20, /* as reported, which keeps the pool small; allocations may go beyond it */
    UNASKED_LOCAL_BYTES = 48 << 10,
    MOST_LOCAL_BYTES = 64 << 10
};

#define FAT_BINARY_MAGIC 0xba55ed50U

typedef struct allocation {
    struct allocation *next;
    uint8_t *data;
    size_t size;
    bool is_pinned;
    CUcontext context; /* NULL if it is from a pool */
} allocation;

struct CUmod_st {
    struct CUfunc_st functions[HC_KERNEL_COUNT];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int pushed_contexts;
static _Thread_local CUcontext current; /* the last that was pushed */
static char own_context;                /* stands for one that is not the primary */
static struct CUctx_st {
    bool started;
    int retained;
    size_t objects;
    allocation *allocations;
    size_t allocated;
    long calls_until_failure; /* from 1; 0: none is planned */
    CUresult planned;
    bool has_failed;
    bool is_lost;
} state;

_Noreturn void stand_in_abort(const char *fault)
{
    fprintf(stderr, "stand-in driver: %s\n", fault);
    abort();
}

long stand_in_setting(const char *name, long usual)
{
    const char *given = getenv(name);
    return given ? strtol(given, NULL, 10) : usual;
}

void stand_in_fail_after(long calls, int result)
{
    state.calls_until_failure = calls + 1;
    state.planned = (CUresult)result;
    state.has_failed = false;
}

bool stand_in_has_failed(void)
{
    return state.has_failed;
}

bool stand_in_is_released(void)
{
    return state.retained == 0;
}

CUresult stand_in_enter(const char *function, bool needs_context)
{
    pthread_mutex_lock(&mutex);
    stand_in_require(state.started || strcmp(function, "cuInit") == 0, "a call before cuInit");
    stand_in_require(!needs_context || (pushed_contexts && state.retained), "a call with no current context");
    const char *named = getenv("HC_STAND_IN_FAIL");
    if (named && strncmp(named, function, strlen(function)) == 0 && named[strlen(function)] == ':')
        return (CUresult)strtol(named + strlen(function) + 1, NULL, 10);
    bool cannot_fail = state.planned == CUDA_ERROR_OUT_OF_MEMORY && strstr(function, "cuMemFree");
    if (state.calls_until_failure && !cannot_fail && --state.calls_until_failure == 0) {
        state.has_failed = true;
        state.is_lost = state.retained && state.planned != CUDA_ERROR_OUT_OF_MEMORY;
        return state.planned;
    }
    return state.is_lost ? state.planned : CUDA_SUCCESS;
}

void stand_in_leave(const CUresult *result)
{
    (void)result;
    pthread_mutex_unlock(&mutex);
}

void *stand_in_create(size_t size)
{
    void *object = calloc(1, size);
    stand_in_require(object, "out of host memory");
    state.objects++;
    return object;
}

void stand_in_destroy(void *object)
{
    state.objects--;
    free(object);
}

CUresult cuInit(unsigned Flags)
{
    CALL_OR_FAIL(false);
    stand_in_require(Flags == 0, "cuInit takes no flags");
    state.started = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = (int)stand_in_setting("HC_STAND_IN_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY   ? "CUDA_ERROR_OUT_OF_MEMORY"
            : error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED"
                                                : NULL;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count)
{
    CALL_OR_FAIL(false);
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    CALL_OR_FAIL(false);
    *device = ordinal;
    return ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    CALL_OR_FAIL(false);
    snprintf(name, (size_t)len, "stand-in driver %d (no GPU)", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    CALL_OR_FAIL(false);
    *bytes = MEMORY_BYTES;
    return dev == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    CALL_OR_FAIL(false);
    bool units = attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
    stand_in_require(units || attrib == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, "a new attribute");
    *pi = units ? 2 : MOST_LOCAL_BYTES;
    return dev == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    CALL_OR_FAIL(false);
    stand_in_require(dev == 0, "no such device");
    static bool had_context;
    stand_in_require(state.retained || !had_context || !getenv("HC_STAND_IN_ONE_CONTEXT"), "a second context is made");
    had_context = true;
    state.retained++;
    *pctx = &state;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    CALL(result, false);
    stand_in_require(dev == 0 && state.retained > 0, "a context is released that was not retained");
    if (--state.retained == 0) {
        stand_in_require(pushed_contexts == 0, "the context is still current");
        stand_in_require(state.objects == 0, "memory, a module, a stream or an event has leaked");
        state.is_lost = false;
    }
    return result;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    stand_in_require(ctx == &state || ctx == (CUcontext)&own_context, "no such context");
    current = ctx;
    pushed_contexts++;
    return CUDA_SUCCESS;
}

void *stand_in_other_context(void)
{
    return &own_context;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    stand_in_require(pushed_contexts-- > 0, "no context is current");
    *pctx = &state;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    CALL_OR_FAIL(true);
    if ((uintptr_t)image % 8 || hc_load_le32(image) != FAT_BINARY_MAGIC)
        return CUDA_ERROR_INVALID_IMAGE;
    *module = stand_in_create(sizeof **module);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    CALL(result, true);
    stand_in_destroy(hmod);
    return result;
}

static CUresult find_kernel(struct CUfunc_st *function, hc_kernel kernel, const char *name, size_t job_size,
                            unsigned buffer_count)
{
    const stand_in_kernel *code = stand_in_kernels;
    while (code->name && strcmp(code->name, name) != 0)
        code++;
    if (!code->name)
        return CUDA_ERROR_NOT_FOUND;
    stand_in_require(code->job_size == job_size && code->buffer_count == buffer_count,
                     "the host and nvcc disagree about a kernel's parameters");
    *function = (struct CUfunc_st){kernel, UNASKED_LOCAL_BYTES, code};
    return CUDA_SUCCESS;
}

#define FIND_KERNEL(kernel, job, buffers)                                                      \
    if (strcmp(name, "hc_" #kernel) == 0) {                                                    \
        _Static_assert(sizeof(job) <= STAND_IN_JOB_BYTES, "a launch keeps a copy of its job"); \
        *hfunc = &hmod->functions[HC_KERNEL_##kernel];                                         \
        return find_kernel(*hfunc, HC_KERNEL_##kernel, name, sizeof(job), (buffers));          \
    }

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    CALL_OR_FAIL(true);
    HC_KERNELS(FIND_KERNEL)
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    CALL_OR_FAIL(true);
    stand_in_require(hfunc && attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, "a new attribute");
    *pi = (int)stand_in_most_threads();
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    CALL_OR_FAIL(true);
    if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > MOST_LOCAL_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    hfunc->most_local_bytes = (size_t)value;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize)
{
    CALL_OR_FAIL(true);
    stand_in_require(blockSize <= stand_in_most_threads() && dynamicSMemSize <= func->most_local_bytes,
                     "no block can run");
    *numBlocks = 2 * dynamicSMemSize <= MOST_LOCAL_BYTES ? 2 : 1;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    CALL_OR_FAIL(true);
    *free = FREE_BYTES;
    *total = MEMORY_BYTES;
    return CUDA_SUCCESS;
}

static CUresult allocate(size_t size, bool is_pinned, void **data)
{
    if (size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (size > MEMORY_BYTES - state.allocated || posix_memalign(data, 256, size) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(*data, 0xa5, size);
    allocation *made = stand_in_create(sizeof *made);
    *made = (allocation){state.allocations, *data, size, is_pinned, current};
    state.allocations = made;
    state.allocated += size;
    return CUDA_SUCCESS;
}

static void release(uintptr_t address, bool is_pinned)
{
    allocation **link = &state.allocations;
    while (*link && ((uintptr_t)(*link)->data != address || (*link)->is_pinned != is_pinned))
        link = &(*link)->next;
    allocation *found = *link;
    if (!found)
        stand_in_abort("memory is freed that was not allocated in that way");
    stand_in_require(!stand_in_has_command_on(found->data, found->size), "memory is freed while a command uses it");
    *link = found->next;
    state.allocated -= found->size;
    free(found->data);
    stand_in_destroy(found);
}

static allocation *allocation_at(CUdeviceptr address)
{
    allocation *memory = state.allocations;
    while (memory && address - (uintptr_t)memory->data >= memory->size)
        memory = memory->next;
    return memory;
}

void *stand_in_device_range(CUdeviceptr address, size_t size)
{
    const allocation *memory = allocation_at(address);
    uintptr_t offset = memory ? address - (uintptr_t)memory->data : 0;
    if (!memory || memory->is_pinned || !size || size > memory->size - offset)
        stand_in_abort("a range is empty, or outside device memory");
    stand_in_require(!memory->context || memory->context == current, "memory is used in another context than its own");
    return memory->data + offset;
}

hc_view stand_in_allocation_around(const void *at)
{
    const allocation *memory = allocation_at((uintptr_t)at);
    return memory ? (hc_view){memory->data, memory->size} : (hc_view){0};
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data, CUdeviceptr ptr)
{
    CALL_OR_FAIL(false);
    const allocation *memory = allocation_at(ptr);
    for (unsigned i = 0; i < numAttributes; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *(CUcontext *)data[i] = memory ? memory->context : NULL;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)data[i] = memory ? CU_MEMORYTYPE_DEVICE : 0;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)data[i] = memory ? 0 : CU_DEVICE_INVALID;
        else
            stand_in_abort("a new attribute");
    }
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream)
{
    (void)hStream;
    CUresult result = cuMemAlloc(dptr, bytesize);
    if (result == CUDA_SUCCESS)
        allocation_at(*dptr)->context = NULL;
    return result;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    CALL_OR_FAIL(true);
    void *data = NULL;
    CUresult result = allocate(bytesize, false, &data);
    *dptr = (uintptr_t)data;
    return result;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    CALL(result, true);
    release(dptr, false);
    return result;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    CALL_OR_FAIL(true);
    stand_in_require(Flags == 0, "new flags for pinned memory");
    return allocate(bytesize, true, pp);
}

CUresult cuMemFreeHost(void *p)
{
    CALL(result, true);
    release((uintptr_t)p, true);
    return result;
}
