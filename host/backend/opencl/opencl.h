/* An OpenCL device: its facts, its kernels and its memory. */
#ifndef HC_BACKEND_OPENCL_OPENCL_H
#define HC_BACKEND_OPENCL_OPENCL_H

#include "backend/driver/driver.h"

extern const hc_backend hc_opencl_backend;

/* `source` is hc_opencl_source(), or a test's changed copy of it. */
hc_status hc_opencl_driver_create(size_t device_index, const char *source, hc_driver **driver, hc_error *error);
const char *hc_opencl_source(void);

#endif
