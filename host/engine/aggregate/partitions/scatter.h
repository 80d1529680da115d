/* One thread's way to the partitions. Short records gather in a buffer for each, so that they share a lock's cost. */
#ifndef HC_ENGINE_AGGREGATE_PARTITIONS_SCATTER_H
#define HC_ENGINE_AGGREGATE_PARTITIONS_SCATTER_H

#include "engine/aggregate/partitions/partitions.h"
#include "id/packed_uuid.h"

/* Set the first three fields, and leave the rest zero. */
typedef struct {
    hc_partitioned_groups *groups;
    unsigned cell_bits;
    size_t thread;
    uint8_t *buffers;
    uint32_t sizes[HC_PARTITIONS];
} hc_scatter;

/* A record for each cell code, of the kind that it names, with 8 bytes of `values`; or with 1, if that is NULL. */
hc_status hc_scatter_rows(hc_scatter *scatter, const uint64_t *codes, const void *values, size_t count,
                          hc_error *error);

/* The codes of these name no kind. */
hc_status hc_scatter_run(hc_scatter *scatter, uint64_t code, const void *counters, size_t count, hc_error *error);
hc_status hc_scatter_uuids(hc_scatter *scatter, uint64_t code, const hc_packed_uuid *uuids, size_t count,
                           hc_error *error);
hc_status hc_scatter_form(hc_scatter *scatter, uint64_t code, hc_view form, hc_error *error);
/* Takes the sketch over, or leaves it to the caller after some failures. It needs no flush. */
hc_status hc_scatter_sketch(hc_scatter *scatter, uint64_t code, hc_sketch *sketch, uint64_t values, hc_error *error);

/* Hands in what the buffers hold, and frees them. More may be scattered afterwards. */
hc_status hc_scatter_flush(hc_scatter *scatter, hc_error *error);
/* Drops it instead. */
void hc_scatter_free(hc_scatter *scatter);

#endif
