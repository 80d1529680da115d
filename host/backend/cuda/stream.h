/* A queue, as a CUDA stream. */
#ifndef HC_BACKEND_CUDA_STREAM_H
#define HC_BACKEND_CUDA_STREAM_H

#include "backend/driver/driver.h"

hc_status hc_cuda_queue_create(hc_driver *driver, hc_queue **created, hc_error *error);

#endif
