/* One thread's way to the groups: through a counting sort, or through a device.
 *
 * An `exact` count without keys is one huge group. So its IDs are spread over pieces, which are groups to the
 * partitions. */
#ifndef HC_ENGINE_AGGREGATE_ROUTER_H
#define HC_ENGINE_AGGREGATE_ROUTER_H

#include "engine/aggregate/device_groups.h"
#include "engine/aggregate/partitions/row_sort.h"
#include "id/staged_forms.h"
#include "input/batch.h"

typedef struct {
    hc_scatter scatter;
    hc_channel *channel;
    hc_device_groups *device; /* or NULL, and then: */
    hc_row_sort sort;
    uint64_t pieces; /* or 0 */
    uint64_t codes[HC_BATCH_ROWS];
    union {
        uint64_t counters[HC_BATCH_ROWS];
        hc_packed_uuid uuids[HC_BATCH_ROWS];
    };
} hc_router;

/* `scatter` is one that is not yet open. A router that is not NULL must be destroyed, even after a failure. */
hc_status hc_router_create(const hc_sketches *sketches, const hc_scatter *scatter, hc_channel *channel,
                           hc_device_groups *device, hc_router **router, hc_error *error);
void hc_router_destroy(hc_router *router);

/* Up to a batch of rows, as for hc_scatter_rows. A constant code names no kind. */
hc_status hc_router_add(hc_router *router, hc_row_codes cells, const void *values, size_t count, hc_error *error);
/* For `exact`: IDs that are no whole numbers, each staged with its cell code as its place. Clears the stage. */
hc_status hc_router_add_forms(hc_router *router, hc_staged_forms *forms, hc_error *error);
/* Up to a batch, if there are pieces. Then none of this cell's UUIDs may come as a form. */
hc_status hc_router_add_uuids(hc_router *router, uint64_t code, const hc_packed_uuid *uuids, size_t count,
                              hc_error *error);
/* Hands all that it holds to the partitions. */
hc_status hc_router_flush(hc_router *router, hc_error *error);

#endif
