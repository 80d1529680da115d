#include "backend/opencl/api.h"

#include <dlfcn.h>
#include <stdio.h>

#define SYMBOL(name) {#name, offsetof(hc_opencl_api, name)},

enum {
    MOST_PLATFORMS = 32,
    MOST_DEVICES = 64 /* of one type on one platform */
};

static hc_fault fault_of(cl_int result)
{
    switch (result) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_INVALID_BUFFER_SIZE:
        return HC_FAULT_NO_MEMORY;
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return HC_FAULT_LOST;
    default:
        return HC_FAULT_OTHER;
    }
}

hc_status hc_opencl_check(cl_int result, const char *call, hc_error *error)
{
    if (result == CL_SUCCESS)
        return HC_OK;
    char code[32];
    snprintf(code, sizeof code, "error %d", result);
    hc_describe_fault(error, "OpenCL", fault_of(result), call, code);
    if (result == CL_OUT_OF_RESOURCES)
        hc_error_append(error, "\n  The device is out of resources, or was lost. To go on without it: --backend cpu");
    return HC_DEVICE_FAILED;
}

/* A platform that cannot list its devices has none: an installed driver whose card is absent says so in many ways. */
static hc_status append_devices(const hc_opencl_api *api, cl_platform_id platform, cl_device_type type,
                                hc_buffer *devices, hc_error *error)
{
    cl_device_id found[MOST_DEVICES];
    cl_uint count = 0;
    if (api->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, found, &count) != CL_SUCCESS)
        return HC_OK;
    for (cl_uint i = 0; i < HC_MIN(count, MOST_DEVICES); i++) {
        cl_device_type its_type;
        HC_TRY(HC_OPENCL_CALL(api, clGetDeviceInfo, found[i], CL_DEVICE_TYPE, sizeof its_type, &its_type, NULL));
        if ((its_type & CL_DEVICE_TYPE_GPU) == type)
            HC_TRY(hc_buffer_append(devices, &found[i], sizeof(cl_device_id), error));
    }
    return HC_OK;
}

hc_status hc_opencl_api_load(hc_opencl_api *api, hc_buffer *devices, hc_error *error)
{
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {HC_OPENCL_FUNCTIONS(SYMBOL)};

    /* It stays loaded: its drivers have threads of their own, which outlive their contexts. */
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return hc_fail(error, HC_DEVICE_FAILED, "no OpenCL loader is installed (%s)", dlerror());
    for (size_t i = 0; i < HC_LENGTH(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return hc_fail(error, HC_DEVICE_FAILED, "the OpenCL loader is older than 1.2: it has no %s",
                           symbols[i].name);
        memcpy((char *)api + symbols[i].offset, &function, sizeof function);
    }

    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (api->clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    count = HC_MIN(count, MOST_PLATFORMS);
    for (cl_uint i = 0; i < count; i++)
        HC_TRY(append_devices(api, platforms[i], CL_DEVICE_TYPE_GPU, devices, error));
    for (cl_uint i = 0; i < count; i++)
        HC_TRY(append_devices(api, platforms[i], 0, devices, error));
    if (!devices->size)
        return hc_fail(error, HC_DEVICE_FAILED, "the OpenCL loader finds no device");
    return HC_OK;
}
