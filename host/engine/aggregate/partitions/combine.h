/* Combines a partition's waiting records with its groups: sorts them by cell, hashes them, and writes every group anew,
 * with its small sets right behind it. So a partition has no gaps and keeps no table, and this runs in the cache. */
#ifndef HC_ENGINE_AGGREGATE_PARTITIONS_COMBINE_H
#define HC_ENGINE_AGGREGATE_PARTITIONS_COMBINE_H

#include "engine/aggregate/codes/group_codes.h"
#include "engine/aggregate/partitions/records.h"

/* All zeros is empty. */
typedef struct {
    size_t count;
    hc_buffer codes;
    hc_group_list groups; /* in the order of `codes`; without keys, until the last combining */
    hc_buffer rows;       /* in their place, if the sketches have no columns: the sum of each group's records */
    size_t size;          /* the bytes that combining goes through, which longer waits would repay */
    size_t charged;       /* for the arrays */
} hc_partition_groups;

static inline const uint64_t *hc_partition_codes(const hc_partition_groups *partition)
{
    return (const uint64_t *)partition->codes.data;
}

void hc_partition_groups_free(hc_sketches *sketches, hc_partition_groups *partition);

/* One thread's room for the work. */
typedef struct hc_combiner hc_combiner;

hc_status hc_combiner_create(hc_sketches *sketches, const hc_group_codes *codes, hc_isa isa, hc_combiner **combiner,
                             hc_error *error);
void hc_combiner_destroy(hc_combiner *combiner);
/* The IDs that it has hashed. */
uint64_t hc_combiner_hashed(const hc_combiner *combiner);

typedef struct {
    bool spills;  /* exact sets go to disk */
    bool is_last; /* the codes are frozen, and the groups get their keys */
} hc_combining;

/* The blocks can only be freed afterwards. */
hc_status hc_combine(hc_combiner *combiner, hc_partition_groups *partition, hc_block *blocks, hc_combining how,
                     hc_error *error);

#endif
