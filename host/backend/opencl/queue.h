/* A queue, as an in-order OpenCL command queue. */
#ifndef HC_BACKEND_OPENCL_QUEUE_H
#define HC_BACKEND_OPENCL_QUEUE_H

#include "backend/driver/driver.h"

hc_status hc_opencl_queue_create(hc_driver *driver, hc_queue **created, hc_error *error);

#endif
