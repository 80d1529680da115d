#include "backend/cuda/cuda.h"

#include "backend/cuda/card.h"
#include "backend/device/device.h"

static hc_status open_driver(size_t device_index, hc_driver **driver, hc_error *error)
{
    return hc_cuda_open(device_index, NULL, driver, error);
}

static hc_status create_device(const hc_device_options *options, hc_device **device, hc_error *error)
{
    return hc_device_create(&hc_cuda_backend, options, device, error);
}

const hc_backend hc_cuda_backend = {"cuda", hc_cuda_list_devices, create_device, open_driver, hc_cuda_has_driver};

typedef struct {
    int device;
    CUcontext context; /* NULL for memory from a pool, which every context of the device can read */
} owner;

static hc_status find_owner(const hc_cuda_api *api, uint64_t address, owner *found, hc_error *error)
{
    unsigned type = 0;
    *found = (owner){0};
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                    CU_POINTER_ATTRIBUTE_CONTEXT};
    void *answers[] = {&type, &found->device, &found->context};
    HC_TRY(HC_CUDA_ASK(api, cuPointerGetAttributes, HC_LENGTH(wanted), wanted, answers, address));
    if (!type)
        return hc_fail(error, HC_BAD_INPUT,
                       "it is said to be in CUDA memory, but the driver does not know its address");
    return HC_OK;
}

static hc_status find_owner_anew(hc_cuda_api *api, uint64_t address, owner *found, hc_error *error)
{
    HC_TRY(hc_cuda_api_load(api, &(size_t){0}, error));
    return find_owner(api, address, found, error);
}

hc_status hc_cuda_open_at(uint64_t address, size_t *device_index, hc_driver **driver, hc_error *error)
{
    hc_cuda_api api;
    owner found;
    HC_TRY(find_owner_anew(&api, address, &found, error));
    *device_index = (size_t)found.device;
    return hc_cuda_open(*device_index, found.context, driver, error);
}

hc_status hc_cuda_check_reach(hc_driver *driver, uint64_t address, hc_error *error)
{
    const hc_cuda *cuda = (const hc_cuda *)driver;
    owner found;
    CUdevice device;
    HC_TRY(find_owner(&cuda->api, address, &found, error));
    HC_TRY(HC_CUDA_ASK(&cuda->api, cuDeviceGet, &device, found.device));
    if (device != cuda->device || (found.context && found.context != cuda->context))
        return hc_fail(
            error, HC_BAD_INPUT,
            "it lies on more than one CUDA device or context\n  Count the part on each, and merge the sketches");
    return HC_OK;
}

/* A stream takes microseconds to make, which is nothing beside a copy of a million rows. */
hc_status hc_cuda_download(hc_driver *driver, void *to, uint64_t address, size_t size, hc_error *error)
{
    hc_queue *queue;
    HC_TRY(driver->create_queue(driver, &queue, error));
    hc_status status = queue->download(queue, to, hc_foreign_memory(address), 0, size, error);
    if (status == HC_OK)
        status = queue->wait(queue, error);
    queue->destroy(queue);
    return status;
}

static hc_status await_in_context(const hc_cuda *cuda, hc_cuda_readiness readiness, hc_error *error)
{
    CUstream stream;
    memcpy(&stream, &readiness.stream, sizeof readiness.stream);
    if (readiness.event)
        HC_TRY(HC_CUDA_CALL(cuda, cuEventSynchronize, *(const CUevent *)readiness.event));
    return stream ? HC_CUDA_CALL(cuda, cuStreamSynchronize, stream) : HC_OK;
}

/* The thread itself waits, which holds back all the streams of a count at once. It has nothing else to do. */
hc_status hc_cuda_await(uint64_t address, hc_cuda_readiness readiness, hc_error *error)
{
    hc_cuda cuda = {0};
    owner found;
    HC_TRY(find_owner_anew(&cuda.api, address, &found, error));
    cuda.context = found.context;
    if (cuda.context)
        return await_in_context(&cuda, readiness, error);
    HC_TRY(HC_CUDA_ASK(&cuda.api, cuDeviceGet, &cuda.device, found.device));
    HC_TRY(HC_CUDA_ASK(&cuda.api, cuDevicePrimaryCtxRetain, &cuda.context, cuda.device));
    hc_status status = await_in_context(&cuda, readiness, error);
    cuda.api.cuDevicePrimaryCtxRelease(cuda.device);
    return status;
}
