/* The back ends (backend/choice/backends.h) in the engine's terms: opened as a plan says, and shown in --stats. */
#ifndef HC_ENGINE_AGGREGATE_BACKENDS_H
#define HC_ENGINE_AGGREGATE_BACKENDS_H

#include "backend/choice/backends.h"
#include "engine/query/options.h"
#include "engine/scan/stats.h"

/* The CPU's, for `auto`. */
const hc_backend *hc_backend_of(hc_backend_choice choice);

/* Zeros for what is unknown. */
typedef struct {
    uint64_t input_bytes;
    size_t metrics;
    size_t most_targets;
} hc_workload;

hc_status hc_backends_create(const hc_resources *resources, const hc_shape *shape, hc_workload workload,
                             hc_backends **backends, hc_error *error);
/* For channels that take `increment`. The array outlives them. */
hc_status hc_backends_create_for_morris(const hc_resources *resources, const hc_morris_array *array,
                                        hc_backends **backends, hc_error *error);
/* Adds the fields of --stats that say who did the work. */
void hc_backends_add_stats(const hc_backends *backends, hc_stats *stats);

#endif
