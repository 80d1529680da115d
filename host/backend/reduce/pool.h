/* The registers of sketches in device memory, a slot for each target. All the channels of a device share them. */
#ifndef HC_BACKEND_REDUCE_POOL_H
#define HC_BACKEND_REDUCE_POOL_H

#include <pthread.h>

#include "backend/driver/driver.h"

typedef struct {
    hc_driver *driver;
    hc_shape shape;
    hc_reduce_job job; /* for any launch that raises registers, but for its counters and its slot */
    size_t most_slots;

    pthread_mutex_t mutex; /* for the fields below, and taken after a target's lock */
    hc_queue *queue;       /* borrowed */
    hc_memory registers;   /* allocated for the first target, and then fixed */
    hc_buffer targets;     /* the hc_target pointer of each slot in use */
} hc_register_pool;

hc_reduce_job hc_reduce_job_of(const hc_shape *shape, hc_reduction reduction);

void hc_register_pool_init(hc_register_pool *pool, hc_driver *driver, hc_queue *queue,
                           const hc_device_options *options);
/* After its queue. */
void hc_register_pool_free(hc_register_pool *pool);

/* Where the target's hashes go now; it leaves the route's `end`. A sketch gets a slot, while there are any, if it is
 * dense or `may_be_dense` soon. */
hc_status hc_register_pool_route(hc_register_pool *pool, hc_target *target, bool may_be_dense, hc_route *route,
                                 hc_error *error);
/* Merges every slot into its sketch, and empties the pool. All hashes that were emitted must have reached theirs. */
hc_status hc_register_pool_collect(hc_register_pool *pool, hc_error *error);

#endif
