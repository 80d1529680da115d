/* What the channels of one CUDA or OpenCL device share. kernels/README.md describes the whole. */
#ifndef HC_BACKEND_REDUCE_PIPELINE_H
#define HC_BACKEND_REDUCE_PIPELINE_H

#include <stdatomic.h>

#include "backend/reduce/pool.h"

enum {
    HC_IN_FLIGHT = 3 /* chunks, or batches, of one channel: one is filled while the device has the others */
};

typedef struct {
    hc_device device;
    hc_driver *driver;
    bool owns_driver;
    hc_device_options options; /* with `chunk_size`, `channels` and `metrics` filled in */
    hc_queue *queue;
    hc_register_pool pool;
    hc_memory morris_counters;
    hc_memory thresholds;
    atomic_long batches_allowed; /* for an optional device: so many more may be started now */
} hc_pipeline;

/* A launch with enough threads for `items`, up to a number that fills the device. */
hc_launch hc_launch_for(const hc_pipeline *pipeline, hc_kernel kernel, uint64_t items);
/* Chooses the kernel and its grid, and how many slots a block copies. `is_one`: all counters go to the job's slot. */
hc_status hc_plan_reduction(const hc_pipeline *pipeline, hc_reduce_job *job, bool is_one, hc_launch *launch,
                            hc_error *error);
/* One channel's part of the device's memory, for each of its chunks or batches. */
uint64_t hc_memory_share(const hc_pipeline *pipeline);

#endif
