/* The sketches of a count: a cell for each group and column. */
#ifndef HC_ENGINE_AGGREGATE_SKETCHES_H
#define HC_ENGINE_AGGREGATE_SKETCHES_H

#include "base/memory/arena.h"
#include "base/privacy.h"
#include "engine/aggregate/lineage.h"
#include "engine/query/key_type.h"
#include "engine/query/keys.h"
#include "engine/query/options.h"
#include "sketch/sets/text_set.h"

typedef struct {
    hc_sketch sketch;
    uint64_t values;
    uint64_t nulls; /* or HC_UNCOUNTED */
} hc_cell;

/* Marks a cell that lacks some of its rows: a store gained its column after their exports were deleted. Such a cell has
 * no answer, and neither has any that it is merged into. */
#define HC_UNCOUNTED UINT64_MAX

/* It lies in an arena. Its key (engine/query/keys.h) follows its cells. */
typedef struct {
    uint32_t key_size;
    hc_cell cells[]; /* one for each column */
} hc_group;

enum {
    HC_GROUPS_AHEAD = 16 /* how far to prefetch */
};

typedef struct {
    uint64_t index;
    uint64_t count;
} hc_shard;

/* The IDs of a metric with HAVING, as following.h counts them. Its own cells stay empty. */
typedef struct {
    hc_sketches *ids; /* NULL for any other metric */
    char *metric;     /* as typed */
    bool is_tuple;
} hc_followed;

struct hc_sketches {
    hc_shape shape; /* its budget is the one below */
    hc_id_rule id_rule;
    bool values_unknown; /* imported, so the cells' values and nulls mean nothing */
    hc_names columns;
    hc_names keys;  /* as typed; without any, there is one group, whose key is empty */
    char zone[64];  /* the name of the time zone; empty for UTC */
    hc_shard shard; /* which part of a split input this is; zeros for a whole one, and after a merge */
    size_t threads; /* for work on all groups */
    hc_key_type key_types[HC_MOST_KEYS];
    hc_lineages lineages;
    hc_privacy privacy;    /* of the inputs, which a saved file gets too */
    hc_followed *followed; /* for each column; NULL if none has a HAVING */

    hc_group **groups; /* sorted by key whenever a user holds the sketches */
    size_t group_count;

    hc_budget budget;
    size_t group_capacity;
    hc_arena arena;
    hc_text_set by_key; /* only for hc_sketches_group */
};
HC_DEFINE_OWNED(hc_sketches)

typedef struct {
    hc_shape shape;
    hc_id_rule id_rule;
    bool values_unknown;
    const hc_names *columns;
    const hc_names *keys;
    uint64_t memory;
    size_t threads;   /* 0 for one */
    const char *zone; /* NULL for UTC */
    hc_privacy privacy;
    const hc_key_type *key_types; /* NULL if all are text */
    hc_account *account;          /* the options'; NULL if `memory` is for these sketches alone */
    hc_pool *pool;                /* the options'; NULL for one of their own */
} hc_sketches_layout;

hc_status hc_sketches_create(const hc_sketches_layout *layout, hc_sketches **sketches, hc_error *error);
hc_sketches_layout hc_sketches_layout_of(const hc_sketches *sketches);

/* For filling new sketches on one thread, in any order: finds the group, or adds it. Sort them afterwards. */
hc_status hc_sketches_group(hc_sketches *sketches, hc_view key, hc_group **group, hc_error *error);
void hc_sketches_sort(hc_sketches *sketches);

/* An empty group, in an arena that the sketches must adopt. Safe on any thread that has its own arena. */
hc_status hc_group_create(hc_sketches *sketches, hc_arena *arena, hc_view key, hc_group **group, hc_error *error);
/* Takes over the arena of sketches with the same pool and account, and pays for all they hold from now on. */
void hc_sketches_adopt_memory(hc_sketches *sketches, hc_sketches *other);
/* Makes room in `groups` for so many more. */
hc_status hc_sketches_reserve(hc_sketches *sketches, size_t more, hc_error *error);
/* The bytes that a pass over all their IDs would read, in memory or spilled. */
uint64_t hc_sketches_bulk(const hc_sketches *sketches);
/* How many groups make a task for one thread: some thousands, or a megabyte of large ones. */
size_t hc_groups_per_task(const hc_sketches *sketches);

/* Groups that one thread has made. All zeros is empty. */
typedef struct {
    hc_arena arena;
    hc_buffer pointers;
} hc_group_list;

static inline hc_group **hc_group_list_items(const hc_group_list *list)
{
    return (hc_group **)list->pointers.data;
}

static inline size_t hc_group_list_count(const hc_group_list *list)
{
    return list->pointers.size / sizeof(hc_group *);
}

hc_status hc_group_list_add(hc_sketches *sketches, hc_group_list *list, hc_view key, hc_group **group, hc_error *error);
void hc_group_list_free(hc_sketches *sketches, hc_group_list *list);
/* Appends the groups of the lists, which are empty afterwards. */
hc_status hc_sketches_take(hc_sketches *sketches, hc_group_list *const *lists, size_t count, hc_error *error);

static inline size_t hc_key_offset(const hc_sketches *sketches)
{
    return sizeof(hc_group) + sketches->columns.count * sizeof(hc_cell);
}

static inline hc_view hc_group_key(const hc_sketches *sketches, const hc_group *group)
{
    return (hc_view){(const uint8_t *)group + hc_key_offset(sketches), group->key_size};
}

HC_ALWAYS_INLINE void hc_group_prefetch(const hc_sketches *sketches, const hc_group *group)
{
    __builtin_prefetch(group);
    __builtin_prefetch((const uint8_t *)group + hc_key_offset(sketches) + HC_INTEGER_FORM_SIZE);
}

/* For a walk over all groups, which in the order of their keys lie anywhere in memory. */
HC_ALWAYS_INLINE const hc_group *hc_walk_to_group(const hc_sketches *sketches, size_t index)
{
    if (index + HC_GROUPS_AHEAD < sketches->group_count)
        hc_group_prefetch(sketches, sketches->groups[index + HC_GROUPS_AHEAD]);
    return sketches->groups[index];
}

/* The same, for a walk that reads the sets themselves. */
HC_ALWAYS_INLINE const hc_group *hc_walk_to_sets(const hc_sketches *sketches, size_t index)
{
    if (index + HC_GROUPS_AHEAD < sketches->group_count)
        hc_sketch_prefetch(&sketches->groups[index + HC_GROUPS_AHEAD / 2]->cells[0].sketch);
    return hc_walk_to_group(sketches, index);
}

/* Adds the values and nulls alone. */
hc_status hc_cell_add_counts(hc_cell *cell, const hc_cell *from, hc_error *error);
/* `from_shape` may have a higher precision. */
hc_status hc_cell_merge(const hc_shape *shape, hc_cell *cell, const hc_shape *from_shape, const hc_cell *from,
                        hc_error *error);
/* Merges a cell of the same sketches, and leaves it empty. */
hc_status hc_cell_absorb(const hc_shape *shape, hc_cell *cell, hc_cell *from, hc_error *error);
void hc_cell_clear(const hc_shape *shape, hc_cell *cell);
void hc_group_clear(const hc_sketches *sketches, hc_group *group);

/* Sketches with a HAVING can only be reported. */
hc_status hc_refuse_followed(const hc_sketches *sketches, hc_error *error);

#endif
