/* Merges the cells of each list. The members are shared evenly among the tasks, so a long list has several threads. */
#include "engine/report/levels/level.h"

#include <stdlib.h>

#include "base/memory/states.h"
#include "base/parallel.h"

enum {
    TASKS_PER_THREAD = 8 /* each may leave a part of a list, which has to be merged again */
};

typedef struct {
    hc_level *level;
    size_t members_per_task;
    hc_cell *carried; /* for each thread and metric: its part of a list that an earlier task has begun */
} merger;

static size_t task_count(const hc_level_source *source)
{
    return source->threads > 1 ? source->threads * TASKS_PER_THREAD : 1;
}

static bool owns_cells(const hc_level *level, size_t group)
{
    return level->source->always_copies || level->lists.starts[group + 1] - level->lists.starts[group] != 1;
}

static size_t group_of_member(const hc_level *level, size_t member)
{
    size_t low = 0;
    for (size_t high = level->group_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(level->lists.starts[middle] <= member ? &low : &high) = middle;
    }
    return low;
}

/* The members lie anywhere in memory, and so do their groups, and the sets of those. */
static void prefetch(const hc_level *level, size_t member, size_t end)
{
    hc_member *const *members = level->lists.members + member;
    if (member + HC_GROUPS_AHEAD >= end)
        return;
    __builtin_prefetch(members[HC_GROUPS_AHEAD]);
    __builtin_prefetch(hc_level_cell(level->parent, members[HC_GROUPS_AHEAD / 2]->group, 0));
    hc_sketch_prefetch(&hc_level_cell(level->parent, members[HC_GROUPS_AHEAD / 4]->group, 0)->sketch);
}

static hc_status merge_members(void *context, size_t task, size_t thread, hc_error *error)
{
    const merger *self = context;
    const hc_level *level = self->level;
    const hc_level_source *source = level->source;
    size_t first = task * self->members_per_task;
    size_t end = hc_task_end(hc_level_member_count(level), self->members_per_task, task);
    for (size_t member = first, group = group_of_member(level, first); member < end; member++) {
        prefetch(level, member, end);
        group += member == level->lists.starts[group + 1];
        hc_cell *cells = level->lists.starts[group] < first ? self->carried + thread * source->metric_count
                                                            : level->cells + group * source->metric_count;
        for (size_t metric = 0; metric < source->metric_count; metric++) {
            const hc_cell *from = hc_level_cell(level->parent, level->lists.members[member]->group, metric);
            if (owns_cells(level, group))
                HC_TRY(hc_cell_merge(source->shape, &cells[metric], source->shape, from, error));
            else
                cells[metric] = *from;
        }
    }
    return HC_OK;
}

static hc_status add_carried(void *context, size_t task, size_t thread, hc_error *error)
{
    const merger *self = context;
    const hc_level *level = self->level;
    size_t metrics = level->source->metric_count;
    size_t first = task * self->members_per_task;
    size_t group = group_of_member(level, first);
    for (size_t metric = 0; level->lists.starts[group] < first && metric < metrics; metric++)
        HC_TRY(hc_cell_absorb(level->source->shape, &level->cells[group * metrics + metric],
                              &self->carried[thread * metrics + metric], error));
    return HC_OK;
}

static size_t cells_size(const hc_level *level)
{
    return level->group_count * level->source->metric_count * sizeof(hc_cell);
}

hc_status hc_level_merge(hc_level *level, hc_error *error)
{
    const hc_level_source *source = level->source;
    void *cells;
    HC_TRY(hc_state_alloc(source->shape->budget, cells_size(level), &cells, error));
    level->cells = cells;
    size_t members = hc_level_member_count(level);
    size_t carried_count = source->threads * source->metric_count;
    merger self = {level, 1 + members / task_count(source), calloc(carried_count + 1, sizeof(hc_cell))};
    if (!self.carried)
        return hc_fail_no_memory(error);
    hc_status status = hc_parallel_in_order(source->threads, hc_task_count(members, self.members_per_task),
                                            merge_members, add_carried, &self, error);
    for (size_t i = 0; i < carried_count; i++)
        hc_cell_clear(source->shape, &self.carried[i]);
    free(self.carried);
    return status;
}

void hc_level_free(hc_level *level)
{
    if (!level->parent)
        return;
    const hc_level_source *source = level->source;
    hc_budget *budget = source->shape->budget;
    for (size_t group = 0; level->cells && group < level->group_count; group++)
        for (size_t metric = 0; owns_cells(level, group) && metric < source->metric_count; metric++)
            hc_cell_clear(source->shape, &level->cells[group * source->metric_count + metric]);
    hc_state_free(budget, level->cells, cells_size(level));
    hc_state_free(budget, level->lists.members, level->lists.capacity * (sizeof(hc_member *) + sizeof(size_t)));
    hc_arena_free(budget, &level->lists.arena);
    *level = (hc_level){0};
}

size_t hc_level_task_size(const hc_level *level)
{
    size_t even_share = 1 + level->group_count / task_count(level->source);
    return HC_MIN(even_share, hc_groups_per_task(level->source->sketches));
}
