/* What the files of partitions.h share. */
#ifndef HC_ENGINE_AGGREGATE_PARTITIONS_STATE_H
#define HC_ENGINE_AGGREGATE_PARTITIONS_STATE_H

#include <pthread.h>

#include "base/lock.h"
#include "engine/aggregate/partitions/partitions.h"

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_lock lock; /* guards the next three */
    hc_arena waiting;
    hc_block *first;
    hc_block *last;
    _Atomic size_t waiting_size;
    _Atomic size_t wanted_size; /* of the records that should wait, if there is room */
    _Atomic size_t groups_size;
    atomic_bool is_used;
    atomic_bool is_busy;   /* its owner has much to do */
    pthread_mutex_t owner; /* guards `combined` */
    hc_partition_groups combined;
} partition;

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_combiner *combiner; /* from its first use */
    uint64_t hashed;
    struct hc_run_room *runs; /* the same */
} thread_room;

struct hc_partitioned_groups {
    partition partitions[HC_PARTITIONS];
    hc_sketches *sketches;
    hc_group_codes *codes;
    hc_isa isa;
    thread_room *threads;
    _Atomic size_t used_count; /* of partitions */

    /* When memory is short, all threads go through the partitions and spill their exact sets. */
    _Atomic uint64_t spill_mark; /* of the budget's total; UINT64_MAX during such a round, and for other kinds */
    _Atomic size_t next_to_spill;
    _Atomic size_t spilled_count;
    atomic_bool has_spilled;
};

static inline hc_cell *cell_at(const partition *part, size_t place, size_t column)
{
    return &hc_group_list_items(&part->combined.groups)[place]->cells[column];
}

hc_status hc_spill_if_due(hc_partitioned_groups *groups, size_t thread, hc_error *error);

/* These are long_runs.c's. `room` may be NULL. */
hc_status hc_hand_in_own_cells(hc_partitioned_groups *groups, size_t thread, hc_error *error);
void hc_run_room_destroy(const hc_shape *shape, struct hc_run_room *room);

#endif
