/* The CUDA back end of a build that had no nvcc. */
#include "backend/cuda/cuda.h"

static hc_status refuse(hc_error *error)
{
    return hc_fail(error, HC_DEVICE_FAILED,
                   "this build has no CUDA back end, because it was made without nvcc\n"
                   "  Install the CUDA toolkit and build again, or use --backend opencl");
}

static hc_status open_driver(size_t device_index, hc_driver **driver, hc_error *error)
{
    (void)device_index, (void)driver;
    return refuse(error);
}

static hc_status list_devices(hc_buffer *list, hc_error *error)
{
    (void)list;
    return refuse(error);
}

static hc_status create_device(const hc_device_options *options, hc_device **device, hc_error *error)
{
    (void)options, (void)device;
    return refuse(error);
}

hc_status hc_cuda_open_at(uint64_t address, size_t *device_index, hc_driver **driver, hc_error *error)
{
    (void)address, (void)driver;
    *device_index = 0;
    return refuse(error);
}

hc_status hc_cuda_check_reach(hc_driver *driver, uint64_t address, hc_error *error)
{
    (void)driver, (void)address;
    return refuse(error);
}

hc_status hc_cuda_download(hc_driver *driver, void *to, uint64_t address, size_t size, hc_error *error)
{
    (void)driver, (void)to, (void)address, (void)size;
    return refuse(error);
}

hc_status hc_cuda_await(uint64_t address, hc_cuda_readiness readiness, hc_error *error)
{
    (void)address, (void)readiness;
    return refuse(error);
}

const hc_backend hc_cuda_backend = {"cuda", list_devices, create_device, open_driver, NULL};
