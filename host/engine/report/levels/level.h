/* Merges stored groups into fewer or coarser ones, in two steps: group_lists.c lists the groups that each new one
 * merges, and level.c merges their cells.
 *
 * A level is the groups under one choice of keys. It is made from a parent level, and the root of all is the stored
 * groups themselves. */
#ifndef HC_ENGINE_REPORT_LEVELS_LEVEL_H
#define HC_ENGINE_REPORT_LEVELS_LEVEL_H

#include "engine/aggregate/sketches.h"
#include "engine/query/group_filter.h"
#include "engine/query/plan.h"

typedef struct hc_having hc_having;

/* A stored column, as a report reads it. */
typedef struct {
    const char *name;
    size_t column;
    hc_metric *parsed; /* NULL if it is just a stored name */
    uint8_t *passes;   /* for each stored group, whether it passes the metric's FILTER; NULL without one */
    hc_having *having; /* or NULL */
} hc_stored_metric;

/* What all levels of one question share. */
typedef struct {
    const hc_sketches *sketches;
    const hc_shape *shape; /* of merged cells; its budget pays for the levels too */
    size_t threads;
    const hc_stored_metric *metrics;
    size_t metric_count;
    bool always_copies; /* otherwise, a group that merges only one borrows its cells */
} hc_level_source;

/* A group of the parent level, under its new key. */
typedef struct {
    uint32_t key_size;
    uint32_t group;
    uint8_t key[];
} hc_member;

/* Group i merges the members from starts[i] to before starts[i + 1]. */
typedef struct {
    hc_member **members; /* sorted by key */
    size_t *starts;
    size_t capacity; /* of both arrays */
    hc_arena arena;
} hc_group_lists;

typedef struct hc_level {
    const hc_level_source *source;
    const struct hc_level *parent; /* NULL for the root, which has no lists and no cells of its own */
    size_t key_count;
    size_t group_count;
    hc_group_lists lists;
    hc_cell *cells; /* for each group and metric */
} hc_level;

static inline hc_level hc_root_level(const hc_level_source *source)
{
    return (hc_level){source, .key_count = source->sketches->keys.count, .group_count = source->sketches->group_count};
}

/* The first step. `keys` say where the new keys are among the parent's, and `filter` may be NULL. Without keys there
 * is one group, even if nothing passes. The parent must outlive the level; hc_level_free follows even a failure. */
hc_status hc_level_list(const hc_level *parent, const hc_key_source *keys, size_t key_count,
                        const hc_group_filter *filter, hc_level *level, hc_error *error);
/* Whether the keys are the parent's first ones, unchanged. */
bool hc_keys_come_first(const hc_key_source *keys, size_t count);
/* The second step. */
hc_status hc_level_merge(hc_level *level, hc_error *error);
void hc_level_free(hc_level *level);

/* How many of the level's groups make a task for one thread. */
size_t hc_level_task_size(const hc_level *level);

static inline size_t hc_level_member_count(const hc_level *level)
{
    return level->lists.starts[level->group_count];
}

static inline hc_view hc_level_key(const hc_level *level, size_t group)
{
    if (!level->parent)
        return hc_group_key(level->source->sketches, hc_walk_to_group(level->source->sketches, group));
    if (!level->key_count)
        return hc_view_of("");
    const hc_member *first = level->lists.members[level->lists.starts[group]];
    return (hc_view){first->key, first->key_size};
}

static inline const hc_cell *hc_level_cell(const hc_level *level, size_t group, size_t metric)
{
    static const hc_cell empty;
    const hc_level_source *source = level->source;
    if (level->parent)
        return &level->cells[group * source->metric_count + metric];
    const hc_stored_metric *stored = &source->metrics[metric];
    return stored->passes && !stored->passes[group] ? &empty : &source->sketches->groups[group]->cells[stored->column];
}

#endif
