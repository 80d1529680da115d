/* A CUDA device: its facts, its kernels and its memory. */
#ifndef HC_BACKEND_CUDA_CARD_H
#define HC_BACKEND_CUDA_CARD_H

#include "backend/cuda/api.h"

hc_status hc_cuda_list_devices(hc_buffer *list, hc_error *error);
/* In the given context, or with NULL in the device's primary one. */
hc_status hc_cuda_open(size_t device_index, CUcontext context, hc_driver **driver, hc_error *error);

/* stream.c: a queue, as a CUDA stream. */
hc_status hc_cuda_queue_create(hc_driver *driver, hc_queue **created, hc_error *error);

#endif
