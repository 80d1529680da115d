/* The CUDA and OpenCL back ends, written once over a driver. */
#ifndef HC_BACKEND_DEVICE_DEVICE_H
#define HC_BACKEND_DEVICE_DEVICE_H

#include "backend/backend.h"

/* Over a driver that it opens for itself unless the options have one, and over one that it borrows. */
hc_status hc_device_create(const hc_backend *backend, const hc_device_options *options, hc_device **device,
                           hc_error *error);
hc_status hc_device_create_on(hc_driver *driver, const hc_device_options *options, hc_device **device, hc_error *error);

#endif
