/* The OpenCL loader's functions, found at run time so that the library starts where there is none. */
#ifndef HC_BACKEND_OPENCL_API_H
#define HC_BACKEND_OPENCL_API_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>

#include "backend/driver/driver.h"

#define HC_OPENCL_FUNCTIONS(X)   \
    X(clGetPlatformIDs)          \
    X(clGetDeviceIDs)            \
    X(clGetDeviceInfo)           \
    X(clCreateContext)           \
    X(clReleaseContext)          \
    X(clCreateProgramWithSource) \
    X(clCreateProgramWithBinary) \
    X(clGetProgramInfo)          \
    X(clBuildProgram)            \
    X(clGetProgramBuildInfo)     \
    X(clReleaseProgram)          \
    X(clCreateKernel)            \
    X(clGetKernelWorkGroupInfo)  \
    X(clSetKernelArg)            \
    X(clReleaseKernel)           \
    X(clCreateBuffer)            \
    X(clReleaseMemObject)        \
    X(clCreateCommandQueue)      \
    X(clReleaseCommandQueue)     \
    X(clEnqueueMapBuffer)        \
    X(clEnqueueUnmapMemObject)   \
    X(clEnqueueWriteBuffer)      \
    X(clEnqueueReadBuffer)       \
    X(clEnqueueCopyBuffer)       \
    X(clEnqueueFillBuffer)       \
    X(clEnqueueNDRangeKernel)    \
    X(clFlush)                   \
    X(clFinish)                  \
    X(clWaitForEvents)           \
    X(clGetEventInfo)            \
    X(clGetEventProfilingInfo)   \
    X(clRetainEvent)             \
    X(clReleaseEvent)

#define HC_OPENCL_FIELD(name) __typeof__(name) *(name);
typedef struct {
    HC_OPENCL_FUNCTIONS(HC_OPENCL_FIELD)
} hc_opencl_api;

typedef struct {
    hc_driver driver;
    hc_opencl_api api;
    cl_device_id device;
    cl_context context;
    cl_program program;
    cl_command_queue mapping; /* for pinned memory */
    pthread_mutex_t mutex;    /* for the fields below; a kernel's arguments are state too */
    cl_kernel kernels[HC_KERNEL_COUNT];
    cl_event last_in_turn; /* the latest of the launches that take turns with those of other queues */
} hc_opencl;

/* Loads the loader, and appends the cl_device_id of every device, GPUs first. Fails if there is none. */
hc_status hc_opencl_api_load(hc_opencl_api *api, hc_buffer *devices, hc_error *error);
hc_status hc_opencl_check(cl_int result, const char *call, hc_error *error);

/* Needs an hc_error pointer named `error`. */
#define HC_OPENCL_CALL(api, name, ...) hc_opencl_check((api)->name(__VA_ARGS__), #name, error)

/* program.c: compiles the kernels for a device, which takes some drivers many seconds. So the binary is kept in the
 * user's cache folder, after a checksum, under a name that covers all that went into it. Without a usable file, it is
 * compiled. */
hc_status hc_opencl_build_program(hc_opencl *opencl, const char *source, bool may_cache, hc_error *error);

/* queue.c: a queue, as an in-order OpenCL command queue. */
hc_status hc_opencl_queue_create(hc_driver *driver, hc_queue **created, hc_error *error);

#endif
