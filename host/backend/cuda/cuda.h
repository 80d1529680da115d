/* The CUDA back end, as far as it needs no header of NVIDIA's. A build without nvcc has absent.c behind it. */
#ifndef HC_BACKEND_CUDA_CUDA_H
#define HC_BACKEND_CUDA_CUDA_H

#include "backend/driver/driver.h"

extern const hc_backend hc_cuda_backend;

/* The rest is for memory that another library owns. Addresses are those of CUDA's unified address space. */

/* Opens the device, and the context, that the memory belongs to. */
hc_status hc_cuda_open_at(uint64_t address, size_t *device_index, hc_driver **driver, hc_error *error);
/* Fails unless the driver's kernels can read that memory. */
hc_status hc_cuda_check_reach(hc_driver *driver, uint64_t address, hc_error *error);
/* Waits for the copy. */
hc_status hc_cuda_download(hc_driver *driver, void *to, uint64_t address, size_t size, hc_error *error);

/* What the memory's producer says must come before any read. */
typedef struct {
    const void *event; /* to a CUevent; or NULL */
    uintptr_t stream;  /* a CUstream, of which 1 is the legacy default and 2 this thread's; or 0 */
} hc_cuda_readiness;

hc_status hc_cuda_await(uint64_t address, hc_cuda_readiness readiness, hc_error *error);

#endif
