/* For benchmarks: single commands on IDs that stay on a device, timed by its own clock. */
#ifndef HC_BACKEND_REDUCE_PROBE_H
#define HC_BACKEND_REDUCE_PROBE_H

#include "backend/driver/driver.h"

/* Set `driver`, which it borrows, and leave the rest zero. */
typedef struct {
    hc_driver *driver;
    hc_queue *queue;
    size_t count;
    hc_memory ids;
    hc_memory spare;
    hc_pinned pinned; /* what hc_probe_link sends */
    hc_pinned staged;
    hc_memory registers;
    hc_memory routes;
    hc_memory groups;
    size_t group_count;
} hc_probe;

/* `count` is at most 2^31. */
hc_status hc_probe_load(hc_probe *probe, const uint64_t *ids, size_t count, hc_error *error);
void hc_probe_free(hc_probe *probe);

/* All the IDs, from one place on the device to another. */
hc_status hc_probe_copy(hc_probe *probe, double *seconds, hc_error *error);
/* From pinned memory to the device. */
hc_status hc_probe_link(hc_probe *probe, double *seconds, hc_error *error);

/* Gives each ID a group, of `group_count`. Until then, all are in one sketch. */
hc_status hc_probe_group(hc_probe *probe, const uint32_t *groups, size_t group_count, hc_error *error);
/* The block size that a device takes for `hll` sketches, and whether a block has a copy of their registers. */
unsigned hc_probe_plan(const hc_probe *probe, const hc_shape *shape, const hc_device_tuning *tuning,
                       bool *uses_local_memory);
/* Reduces the IDs into empty registers. `flags` are a job's. */
hc_status hc_probe_reduce(hc_probe *probe, const hc_shape *shape, const hc_device_tuning *tuning, uint32_t flags,
                          double *seconds, hc_error *error);
/* Merges the registers of every group into the `hll` sketch. */
hc_status hc_probe_collect(hc_probe *probe, const hc_shape *shape, hc_sketch *sketch, hc_error *error);

#endif
