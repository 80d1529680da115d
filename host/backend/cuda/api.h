/* The CUDA driver's functions, found at run time so that the library starts where there is none. */
#ifndef HC_BACKEND_CUDA_API_H
#define HC_BACKEND_CUDA_API_H

#include <cuda.h>

#include "backend/driver/driver.h"

/* cuda.h renames some of these, cuMemAlloc to cuMemAlloc_v2. The fields and the names that are looked up both go
 * through its macros: the plain names are older functions with other arguments. */
#define HC_CUDA_FUNCTIONS(X)                       \
    X(cuInit)                                      \
    X(cuDriverGetVersion)                          \
    X(cuGetErrorName)                              \
    X(cuDeviceGetCount)                            \
    X(cuDeviceGet)                                 \
    X(cuDeviceGetName)                             \
    X(cuDeviceGetAttribute)                        \
    X(cuDeviceTotalMem)                            \
    X(cuDevicePrimaryCtxRetain)                    \
    X(cuDevicePrimaryCtxRelease)                   \
    X(cuCtxPushCurrent)                            \
    X(cuCtxPopCurrent)                             \
    X(cuModuleLoadData)                            \
    X(cuModuleUnload)                              \
    X(cuModuleGetFunction)                         \
    X(cuFuncGetAttribute)                          \
    X(cuFuncSetAttribute)                          \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(cuPointerGetAttributes)                      \
    X(cuMemGetInfo)                                \
    X(cuMemAlloc)                                  \
    X(cuMemFree)                                   \
    X(cuMemHostAlloc)                              \
    X(cuMemFreeHost)                               \
    X(cuMemcpyHtoDAsync)                           \
    X(cuMemcpyDtoHAsync)                           \
    X(cuMemcpyDtoDAsync)                           \
    X(cuMemsetD32Async)                            \
    X(cuLaunchKernel)                              \
    X(cuStreamCreate)                              \
    X(cuStreamQuery)                               \
    X(cuStreamSynchronize)                         \
    X(cuStreamDestroy)                             \
    X(cuEventCreate)                               \
    X(cuEventRecord)                               \
    X(cuEventSynchronize)                          \
    X(cuEventElapsedTime)                          \
    X(cuEventDestroy)

#define HC_CUDA_FIELD(name) __typeof__(name) *(name);
typedef struct {
    HC_CUDA_FUNCTIONS(HC_CUDA_FIELD)
} hc_cuda_api;

typedef struct {
    hc_driver driver;
    hc_cuda_api api;
    CUdevice device;
    CUcontext context;
    bool borrows_context;
    CUmodule module;
    CUfunction functions[HC_KERNEL_COUNT];
} hc_cuda;

/* Loads and starts the driver, and fails unless it has a device. */
hc_status hc_cuda_api_load(hc_cuda_api *api, size_t *device_count, hc_error *error);
bool hc_cuda_has_driver(void);
hc_status hc_cuda_check(const hc_cuda_api *api, CUresult result, const char *call, hc_error *error);

/* The context is current only during a call, which leaves a caller that uses CUDA itself undisturbed. */
static inline CUresult hc_cuda_leave(const hc_cuda *cuda, CUresult result)
{
    CUcontext left;
    cuda->api.cuCtxPopCurrent(&left);
    return result;
}

#define HC_CUDA_RESULT(cuda, name, ...)                                                               \
    __extension__({                                                                                   \
        CUresult hc_entered = (cuda)->api.cuCtxPushCurrent((cuda)->context);                          \
        hc_entered == CUDA_SUCCESS ? hc_cuda_leave(cuda, (cuda)->api.name(__VA_ARGS__)) : hc_entered; \
    })
/* Both need an hc_error pointer named `error`. */
#define HC_CUDA_CALL(cuda, name, ...) hc_cuda_check(&(cuda)->api, HC_CUDA_RESULT(cuda, name, __VA_ARGS__), #name, error)
#define HC_CUDA_ASK(api, name, ...) hc_cuda_check(api, (api)->name(__VA_ARGS__), #name, error)

#endif
