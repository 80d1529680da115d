/* One thread's way into a CUDA or OpenCL device. */
#ifndef HC_BACKEND_DEVICE_CHANNEL_H
#define HC_BACKEND_DEVICE_CHANNEL_H

#include "backend/reduce/pipeline.h"

/* `device` is a pipeline's. */
hc_status hc_device_channel_create(hc_device *device, hc_channel **created, hc_error *error);

#endif
