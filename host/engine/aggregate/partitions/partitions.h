/* The groups of a run, spread over partitions by their codes. Records wait at a partition until they repay the
 * rewriting of its groups. The thread that finds this so becomes the partition's owner for a while, and combines them.
 * No thread has groups of its own, so more threads take little more memory. */
#ifndef HC_ENGINE_AGGREGATE_PARTITIONS_PARTITIONS_H
#define HC_ENGINE_AGGREGATE_PARTITIONS_PARTITIONS_H

#include "engine/aggregate/partitions/combine.h"

enum {
    HC_PARTITION_BITS = 8, /* few enough for a thread to keep a buffer in the cache for each */
    HC_PARTITIONS = 1 << HC_PARTITION_BITS
};

typedef struct hc_partitioned_groups hc_partitioned_groups;

static inline size_t hc_partition_of(uint64_t cell_code, unsigned cell_bits)
{
    return (cell_code >> cell_bits) * HC_SPREAD >> (64 - HC_PARTITION_BITS);
}

/* Both are borrowed. If the sketches have no columns, each group only sums the values of its records. */
hc_status hc_partitioned_groups_create(hc_sketches *sketches, hc_group_codes *codes, hc_isa isa,
                                       hc_partitioned_groups **groups, hc_error *error);
void hc_partitioned_groups_destroy(hc_partitioned_groups *groups);

/* What each thread may take for a buffer of its own, which shrinks with --memory. */
size_t hc_thread_buffer_size(const hc_sketches *sketches);

/* These three are safe on any thread, and may set it to combining or spilling. The first copies whole records. */
hc_status hc_partition_receive(hc_partitioned_groups *groups, size_t index, size_t thread, hc_view records,
                               hc_error *error);
/* One record of bytes. That of a cell takes its sketch over, and leaves it empty. */
hc_status hc_partition_receive_bytes(hc_partitioned_groups *groups, size_t thread, uint64_t cell_code,
                                     hc_record_content content, hc_view bytes, hc_error *error);
/* Adds many counters to their cell at once, if that is cheaper than letting them wait; `added` says whether. */
hc_status hc_partition_add_at_once(hc_partitioned_groups *groups, size_t thread, uint64_t cell_code,
                                   const void *counters, size_t count, bool *added, hc_error *error);

/* After the last record: combines every partition, and gives the sketches their groups, in no order. */
hc_status hc_partitioned_groups_finish(hc_partitioned_groups *groups, uint64_t *hashed, hc_error *error);
/* Afterwards, for sketches without columns. */
const hc_partition_groups *hc_partition_at(const hc_partitioned_groups *groups, size_t index);

#endif
