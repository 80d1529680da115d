/* Groups on a device. Each thread numbers them for its own channel, and all share one target for each group and metric.
 * The partitions get the finished sketches. */
#ifndef HC_ENGINE_AGGREGATE_DEVICE_GROUPS_H
#define HC_ENGINE_AGGREGATE_DEVICE_GROUPS_H

#include "backend/backend.h"
#include "engine/aggregate/partitions/scatter.h"

typedef struct hc_device_groups hc_device_groups;

hc_status hc_device_groups_create(hc_sketches *sketches, hc_device_groups **groups, hc_error *error);
/* After the back ends. */
void hc_device_groups_destroy(hc_device_groups *groups);

/* These three are safe on any thread, which must always bring the same channel. */

/* Gives up to a batch of group codes the channel's numbers, which last until the thread calls this again. */
hc_status hc_device_groups_number(hc_device_groups *groups, size_t thread, hc_channel *channel, const uint64_t *codes,
                                  size_t count, const uint32_t **numbers, hc_error *error);
/* Up to a batch of counters of one metric, each with its cell code. */
hc_status hc_device_groups_add(hc_device_groups *groups, size_t thread, hc_channel *channel, const uint64_t *codes,
                               const void *counters, size_t count, hc_error *error);
/* Whether the groups are still so few that a device counts them faster than the CPU, and within the memory. */
bool hc_device_groups_are_few(const hc_device_groups *groups);

/* After the back ends have finished. */
hc_status hc_device_groups_hand_in(hc_device_groups *groups, hc_scatter *scatter, hc_error *error);

#endif
