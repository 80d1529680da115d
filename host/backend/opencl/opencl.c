#include "backend/opencl/opencl.h"

#include <stdlib.h>

#include "backend/device/device.h"
#include "backend/driver/embed.h"
#include "backend/opencl/api.h"

HC_EMBED(hc_kernel_text, "kernels.cl");

#define ASK_DEVICE(api, device, what, answer) \
    HC_OPENCL_CALL(api, clGetDeviceInfo, device, what, sizeof(answer), &(answer), NULL)

const char *hc_opencl_source(void)
{
    return hc_kernel_text;
}

static hc_status describe(const hc_opencl_api *api, cl_device_id device, hc_device_facts *facts, hc_error *error)
{
    cl_device_type type;
    cl_bool unified;
    *facts = (hc_device_facts){0};
    HC_TRY(ASK_DEVICE(api, device, CL_DEVICE_NAME, facts->name));
    HC_TRY(ASK_DEVICE(api, device, CL_DEVICE_TYPE, type));
    HC_TRY(ASK_DEVICE(api, device, CL_DEVICE_GLOBAL_MEM_SIZE, facts->memory_bytes));
    HC_TRY(ASK_DEVICE(api, device, CL_DEVICE_MAX_COMPUTE_UNITS, facts->compute_units));
    HC_TRY(ASK_DEVICE(api, device, CL_DEVICE_HOST_UNIFIED_MEMORY, unified));
    facts->shares_host_memory = unified;
    /* A simulator claims to be of every type. */
    facts->is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    return HC_OK;
}

static hc_status list_devices(hc_buffer *list, hc_error *error)
{
    hc_opencl_api api;
    HC_SCOPED(hc_buffer) devices = {0};
    HC_TRY(hc_opencl_api_load(&api, &devices, error));
    for (size_t i = 0; i < devices.size / sizeof(cl_device_id); i++) {
        hc_device_facts facts;
        HC_TRY(describe(&api, ((cl_device_id *)devices.data)[i], &facts, error));
        HC_TRY(hc_buffer_append(list, &facts, sizeof facts, error));
    }
    return HC_OK;
}

static hc_status create_buffer(hc_opencl *opencl, cl_mem_flags flags, size_t size, cl_mem *buffer, hc_error *error)
{
    cl_int result;
    *buffer = opencl->api.clCreateBuffer(opencl->context, CL_MEM_READ_WRITE | flags, size, NULL, &result);
    return hc_opencl_check(result, "clCreateBuffer", error);
}

static hc_status allocate(hc_driver *driver, size_t size, hc_memory *memory, hc_error *error)
{
    cl_mem buffer;
    HC_TRY(create_buffer((hc_opencl *)driver, 0, size, &buffer, error));
    *memory = (hc_memory){.object = buffer, .size = size};
    return HC_OK;
}

static void release(hc_driver *driver, hc_memory memory)
{
    ((hc_opencl *)driver)->api.clReleaseMemObject(memory.object);
}

/* OpenCL has no call for pinned memory. Drivers pin a host-side buffer, and know its mapping when it is copied. */
static hc_status pin(hc_driver *driver, size_t size, hc_pinned *pinned, hc_error *error)
{
    hc_opencl *opencl = (hc_opencl *)driver;
    cl_mem buffer;
    cl_int result;
    HC_TRY(create_buffer(opencl, CL_MEM_ALLOC_HOST_PTR, size, &buffer, error));
    pthread_mutex_lock(&opencl->mutex);
    void *data = opencl->api.clEnqueueMapBuffer(opencl->mapping, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size,
                                                0, NULL, NULL, &result);
    pthread_mutex_unlock(&opencl->mutex);
    if (result == CL_SUCCESS)
        *pinned = (hc_pinned){data, buffer, size};
    else
        opencl->api.clReleaseMemObject(buffer);
    return hc_opencl_check(result, "clEnqueueMapBuffer", error);
}

static void unpin(hc_driver *driver, hc_pinned pinned)
{
    hc_opencl *opencl = (hc_opencl *)driver;
    pthread_mutex_lock(&opencl->mutex);
    opencl->api.clEnqueueUnmapMemObject(opencl->mapping, pinned.object, pinned.data, 0, NULL, NULL);
    opencl->api.clFinish(opencl->mapping);
    pthread_mutex_unlock(&opencl->mutex);
    opencl->api.clReleaseMemObject(pinned.object);
}

/* OpenCL cannot be asked. A GPU's unit runs some 2,048 threads, and a CPU's one block. */
static hc_status occupancy(hc_driver *driver, const hc_launch *launch, unsigned *blocks, hc_error *error)
{
    (void)error;
    *blocks = driver->facts.is_gpu ? 2048 / launch->threads : 1;
    return HC_OK;
}

static void destroy(hc_driver *driver)
{
    hc_opencl *opencl = (hc_opencl *)driver;
    if (opencl->last_in_turn)
        opencl->api.clReleaseEvent(opencl->last_in_turn);
    for (size_t i = 0; i < HC_KERNEL_COUNT; i++)
        if (opencl->kernels[i])
            opencl->api.clReleaseKernel(opencl->kernels[i]);
    if (opencl->program)
        opencl->api.clReleaseProgram(opencl->program);
    if (opencl->mapping)
        opencl->api.clReleaseCommandQueue(opencl->mapping);
    if (opencl->context)
        opencl->api.clReleaseContext(opencl->context);
    pthread_mutex_destroy(&opencl->mutex);
    free(opencl);
}

static hc_status choose_device(hc_opencl *opencl, size_t index, hc_error *error)
{
    HC_SCOPED(hc_buffer) devices = {0};
    hc_opencl_api api;
    HC_TRY(hc_opencl_api_load(&api, &devices, error));
    opencl->api = api;
    HC_TRY(hc_check_device_index("OpenCL", index, devices.size / sizeof(cl_device_id), error));
    opencl->device = ((cl_device_id *)devices.data)[index];
    return HC_OK;
}

static hc_status create_context(hc_opencl *opencl, hc_error *error)
{
    const hc_opencl_api *api = &opencl->api;
    cl_bool is_little_endian;
    HC_TRY(ASK_DEVICE(api, opencl->device, CL_DEVICE_ENDIAN_LITTLE, is_little_endian));
    if (!is_little_endian)
        return hc_fail(error, HC_DEVICE_FAILED, "the OpenCL device is big-endian, which the kernels do not support");
    cl_platform_id platform;
    HC_TRY(HC_OPENCL_CALL(api, clGetDeviceInfo, opencl->device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                          NULL));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_int result;
    opencl->context = api->clCreateContext(properties, 1, &opencl->device, NULL, NULL, &result);
    HC_TRY(hc_opencl_check(result, "clCreateContext", error));
    opencl->mapping = api->clCreateCommandQueue(opencl->context, opencl->device, 0, &result);
    return hc_opencl_check(result, "clCreateCommandQueue", error);
}

static hc_status create_kernel(hc_opencl *opencl, hc_kernel kernel, size_t widest_block, hc_error *error)
{
    const hc_opencl_api *api = &opencl->api;
    cl_int result;
    size_t threads;
    opencl->kernels[kernel] = api->clCreateKernel(opencl->program, hc_kernel_facts_of(kernel)->name, &result);
    HC_TRY(hc_opencl_check(result, "clCreateKernel", error));
    HC_TRY(HC_OPENCL_CALL(api, clGetKernelWorkGroupInfo, opencl->kernels[kernel], opencl->device,
                          CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads, NULL));
    opencl->driver.most_threads[kernel] = (unsigned)HC_MIN(threads, widest_block);
    return HC_OK;
}

static hc_status find_limits(hc_opencl *opencl, hc_error *error)
{
    const hc_opencl_api *api = &opencl->api;
    cl_ulong local_bytes;
    cl_ulong taken; /* by the implementation, before any argument is set */
    HC_TRY(ASK_DEVICE(api, opencl->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, opencl->driver.largest_allocation));
    HC_TRY(ASK_DEVICE(api, opencl->device, CL_DEVICE_LOCAL_MEM_SIZE, local_bytes));
    HC_TRY(HC_OPENCL_CALL(api, clGetKernelWorkGroupInfo, opencl->kernels[HC_KERNEL_reduce_one], opencl->device,
                          CL_KERNEL_LOCAL_MEM_SIZE, sizeof taken, &taken, NULL));
    opencl->driver.local_bytes = local_bytes - HC_MIN(taken, local_bytes);
    opencl->driver.free_bytes = opencl->driver.facts.memory_bytes;
    return HC_OK;
}

static hc_status open_device(hc_opencl *opencl, size_t index, const char *source, hc_error *error)
{
    size_t block_limits[16]; /* one for each dimension */
    HC_TRY(choose_device(opencl, index, error));
    HC_TRY(describe(&opencl->api, opencl->device, &opencl->driver.facts, error));
    HC_TRY(ASK_DEVICE(&opencl->api, opencl->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, block_limits));
    HC_TRY(create_context(opencl, error));
    HC_TRY(hc_opencl_build_program(opencl, source, source == hc_kernel_text, error));
    for (hc_kernel kernel = 0; kernel < HC_KERNEL_COUNT; kernel++)
        HC_TRY(create_kernel(opencl, kernel, block_limits[0], error));
    return find_limits(opencl, error);
}

hc_status hc_opencl_driver_create(size_t device_index, const char *source, hc_driver **driver, hc_error *error)
{
    hc_opencl *opencl = HC_TRY_ALLOC(calloc(1, sizeof *opencl), error);
    opencl->driver = (hc_driver){.allocate = allocate,
                                 .release = release,
                                 .pin = pin,
                                 .unpin = unpin,
                                 .create_queue = hc_opencl_queue_create,
                                 .occupancy = occupancy,
                                 .destroy = destroy};
    pthread_mutex_init(&opencl->mutex, NULL);
    hc_status status = open_device(opencl, device_index, source, error);
    if (status == HC_OK)
        *driver = &opencl->driver;
    else
        destroy(&opencl->driver);
    return status;
}

static hc_status open_driver(size_t device_index, hc_driver **driver, hc_error *error)
{
    return hc_opencl_driver_create(device_index, hc_kernel_text, driver, error);
}

static hc_status create_device(const hc_device_options *options, hc_device **device, hc_error *error)
{
    return hc_device_create(&hc_opencl_backend, options, device, error);
}

const hc_backend hc_opencl_backend = {"opencl", list_devices, create_device, open_driver, NULL};
