#include "backend/cuda/card.h"

#include <stdlib.h>

#include "backend/driver/embed.h"

HC_EMBED(hc_fat_binary, "kernels.fatbin");

static hc_status describe(const hc_cuda_api *api, size_t index, CUdevice *device, hc_device_facts *facts,
                          hc_error *error)
{
    size_t bytes;
    int units;
    *facts = (hc_device_facts){.is_gpu = true};
    HC_TRY(HC_CUDA_ASK(api, cuDeviceGet, device, (int)index));
    HC_TRY(HC_CUDA_ASK(api, cuDeviceGetName, facts->name, (int)sizeof facts->name - 1, *device));
    HC_TRY(HC_CUDA_ASK(api, cuDeviceTotalMem, &bytes, *device));
    HC_TRY(HC_CUDA_ASK(api, cuDeviceGetAttribute, &units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, *device));
    facts->memory_bytes = bytes;
    facts->compute_units = (unsigned)units;
    return HC_OK;
}

hc_status hc_cuda_list_devices(hc_buffer *list, hc_error *error)
{
    hc_cuda_api api;
    size_t count;
    HC_TRY(hc_cuda_api_load(&api, &count, error));
    for (size_t index = 0; index < count; index++) {
        CUdevice device;
        hc_device_facts facts;
        HC_TRY(describe(&api, index, &device, &facts, error));
        HC_TRY(hc_buffer_append(list, &facts, sizeof facts, error));
    }
    return HC_OK;
}

static hc_status allocate(hc_driver *driver, size_t size, hc_memory *memory, hc_error *error)
{
    CUdeviceptr address = 0;
    HC_TRY(HC_CUDA_CALL((hc_cuda *)driver, cuMemAlloc, &address, size));
    *memory = (hc_memory){.address = address, .size = size};
    return HC_OK;
}

static void release(hc_driver *driver, hc_memory memory)
{
    HC_CUDA_RESULT((hc_cuda *)driver, cuMemFree, memory.address);
}

static hc_status pin(hc_driver *driver, size_t size, hc_pinned *pinned, hc_error *error)
{
    void *data = NULL;
    HC_TRY(HC_CUDA_CALL((hc_cuda *)driver, cuMemHostAlloc, &data, size, 0));
    *pinned = (hc_pinned){.data = data, .size = size};
    return HC_OK;
}

static void unpin(hc_driver *driver, hc_pinned pinned)
{
    HC_CUDA_RESULT((hc_cuda *)driver, cuMemFreeHost, pinned.data);
}

static hc_status occupancy(hc_driver *driver, const hc_launch *launch, unsigned *blocks, hc_error *error)
{
    hc_cuda *cuda = (hc_cuda *)driver;
    int found = 0;
    HC_TRY(HC_CUDA_CALL(cuda, cuOccupancyMaxActiveBlocksPerMultiprocessor, &found, cuda->functions[launch->kernel],
                        (int)launch->threads, launch->local_bytes));
    *blocks = (unsigned)found;
    return HC_OK;
}

static void destroy(hc_driver *driver)
{
    hc_cuda *cuda = (hc_cuda *)driver;
    if (cuda->module)
        HC_CUDA_RESULT(cuda, cuModuleUnload, cuda->module);
    if (cuda->context && !cuda->borrows_context)
        cuda->api.cuDevicePrimaryCtxRelease(cuda->device);
    free(cuda);
}

static hc_status find_kernel(hc_cuda *cuda, hc_kernel kernel, hc_error *error)
{
    CUfunction *function = &cuda->functions[kernel];
    int threads = 0;
    HC_TRY(HC_CUDA_CALL(cuda, cuModuleGetFunction, function, cuda->module, hc_kernel_facts_of(kernel)->name));
    HC_TRY(HC_CUDA_CALL(cuda, cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, *function));
    cuda->driver.most_threads[kernel] = (unsigned)threads;
    /* More than 48 KB has to be asked for. No kernel has static shared memory to count against the limit. */
    return HC_CUDA_CALL(cuda, cuFuncSetAttribute, *function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                        (int)cuda->driver.local_bytes);
}

static hc_status load_kernels(hc_cuda *cuda, hc_error *error)
{
    CUmodule module = NULL;
    HC_TRY(HC_CUDA_CALL(cuda, cuModuleLoadData, &module, hc_fat_binary));
    cuda->module = module;
    int local_bytes;
    HC_TRY(HC_CUDA_ASK(&cuda->api, cuDeviceGetAttribute, &local_bytes,
                       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, cuda->device));
    cuda->driver.local_bytes = (size_t)local_bytes;
    for (hc_kernel kernel = 0; kernel < HC_KERNEL_COUNT; kernel++)
        HC_TRY(find_kernel(cuda, kernel, error));
    return HC_OK;
}

static hc_status open_device(hc_cuda *cuda, size_t index, hc_error *error)
{
    hc_cuda_api api;
    size_t count;
    HC_TRY(hc_cuda_api_load(&api, &count, error));
    cuda->api = api;
    HC_TRY(hc_check_device_index("CUDA", index, count, error));
    HC_TRY(describe(&cuda->api, index, &cuda->device, &cuda->driver.facts, error));
    CUcontext context = cuda->context;
    if (!context)
        HC_TRY(HC_CUDA_ASK(&cuda->api, cuDevicePrimaryCtxRetain, &context, cuda->device));
    cuda->context = context;
    HC_TRY(load_kernels(cuda, error));

    size_t free_bytes = 0;
    size_t total_bytes = 0;
    HC_TRY(HC_CUDA_CALL(cuda, cuMemGetInfo, &free_bytes, &total_bytes));
    cuda->driver.free_bytes = free_bytes;
    cuda->driver.largest_allocation = total_bytes;
    return HC_OK;
}

hc_status hc_cuda_open(size_t device_index, CUcontext context, hc_driver **driver, hc_error *error)
{
    hc_cuda *cuda = HC_TRY_ALLOC(calloc(1, sizeof *cuda), error);
    cuda->driver = (hc_driver){.has_addresses = true,
                               .allocate = allocate,
                               .release = release,
                               .pin = pin,
                               .unpin = unpin,
                               .create_queue = hc_cuda_queue_create,
                               .occupancy = occupancy,
                               .destroy = destroy};
    cuda->context = context;
    cuda->borrows_context = context != NULL;
    hc_status status = open_device(cuda, device_index, error);
    if (status == HC_OK)
        *driver = &cuda->driver;
    else
        destroy(&cuda->driver);
    return status;
}
