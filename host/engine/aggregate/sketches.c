#include "engine/aggregate/sketches.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/key_order.h"
#include "base/memory/states.h"
#include "base/parallel.h"
#include "engine/query/plan.h"

enum {
    MOST_GROUPS_PER_TASK = 1 << 13,
    BYTES_PER_TASK = 1 << 20
};

hc_status hc_group_create(hc_sketches *sketches, hc_arena *arena, hc_view key, hc_group **group, hc_error *error)
{
    if (key.size > UINT32_MAX)
        return hc_fail(error, HC_BAD_INPUT, "a group's key has %zu bytes, and the limit is 4 GiB", key.size);
    void *memory;
    HC_TRY(hc_arena_take(&sketches->budget, arena, hc_key_offset(sketches) + key.size, &memory, error));
    *group = memory;
    for (size_t column = 0; column < sketches->columns.count; column++)
        (*group)->cells[column] = (hc_cell){0};
    (*group)->key_size = (uint32_t)key.size;
    if (key.size)
        memcpy((uint8_t *)memory + hc_key_offset(sketches), key.data, key.size);
    return HC_OK;
}

void hc_sketches_adopt_memory(hc_sketches *sketches, hc_sketches *other)
{
    assert(sketches->budget.pool == other->budget.pool && sketches->budget.account == other->budget.account);
    hc_arena_adopt(&sketches->arena, &other->arena);
    sketches->budget.used += atomic_exchange(&other->budget.used, 0);
}

hc_status hc_sketches_reserve(hc_sketches *sketches, size_t more, hc_error *error)
{
    size_t capacity = sketches->group_capacity;
    if (sketches->group_count + more <= capacity)
        return HC_OK;
    size_t wanted = HC_MAX(sketches->group_count + more, capacity + capacity / 2);
    void *memory = sketches->groups;
    HC_TRY(
        hc_state_grow(&sketches->budget, capacity * sizeof(hc_group *), wanted * sizeof(hc_group *), &memory, error));
    sketches->groups = memory;
    sketches->group_capacity = wanted;
    return HC_OK;
}

uint64_t hc_sketches_bulk(const hc_sketches *sketches)
{
    uint64_t bulk = sketches->budget.used;
    for (size_t column = 0; sketches->followed && column < sketches->columns.count; column++)
        bulk += sketches->followed[column].ids ? sketches->followed[column].ids->budget.used : 0;
    return bulk + (sketches->shape.kind == HC_KIND_EXACT ? sketches->budget.account->file_size : 0);
}

size_t hc_groups_per_task(const hc_sketches *sketches)
{
    size_t group_size = 1 + hc_sketches_bulk(sketches) / HC_MAX(sketches->group_count, 1);
    return HC_MIN(1 + BYTES_PER_TASK / group_size, MOST_GROUPS_PER_TASK);
}

hc_status hc_group_list_add(hc_sketches *sketches, hc_group_list *list, hc_view key, hc_group **group, hc_error *error)
{
    HC_TRY(hc_group_create(sketches, &list->arena, key, group, error));
    return hc_buffer_append(&list->pointers, group, sizeof(hc_group *), error);
}

void hc_group_list_free(hc_sketches *sketches, hc_group_list *list)
{
    for (size_t i = 0; i < hc_group_list_count(list); i++)
        hc_group_clear(sketches, hc_group_list_items(list)[i]);
    hc_arena_free(&sketches->budget, &list->arena);
    hc_buffer_free(&list->pointers);
}

typedef struct {
    hc_group_list *const *lists;
    hc_group ***places;
} list_copy;

static hc_status copy_list(void *context, size_t index, size_t thread, hc_error *error)
{
    (void)thread;
    (void)error;
    const list_copy *copy = context;
    hc_buffer *pointers = &copy->lists[index]->pointers;
    if (pointers->size)
        memcpy(copy->places[index], pointers->data, pointers->size);
    hc_buffer_free(pointers);
    return HC_OK;
}

hc_status hc_sketches_take(hc_sketches *sketches, hc_group_list *const *lists, size_t count, hc_error *error)
{
    size_t more = 0;
    for (size_t i = 0; i < count; i++)
        more += hc_group_list_count(lists[i]);
    HC_TRY(hc_sketches_reserve(sketches, more + 1, error));
    list_copy copy = {lists, calloc(count, sizeof *copy.places)};
    if (!copy.places)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        copy.places[i] = sketches->groups + sketches->group_count;
        sketches->group_count += hc_group_list_count(lists[i]);
        hc_arena_adopt(&sketches->arena, &lists[i]->arena);
    }
    hc_status status = hc_parallel_for(HC_MIN(sketches->threads, more * sizeof(hc_group *) / BYTES_PER_TASK), count,
                                       copy_list, &copy, error);
    free(copy.places);
    return status;
}

static hc_status append_group(hc_sketches *sketches, hc_view key, hc_error *error)
{
    HC_TRY(hc_sketches_reserve(sketches, 1, error));
    HC_TRY(hc_group_create(sketches, &sketches->arena, key, &sketches->groups[sketches->group_count], error));
    sketches->group_count++;
    return HC_OK;
}

hc_status hc_sketches_group(hc_sketches *sketches, hc_view key, hc_group **group, hc_error *error)
{
    size_t place = 0;
    if (sketches->keys.count) {
        size_t payload;
        sketches->by_key.payload_size = sizeof place;
        HC_TRY(hc_text_set_add(&sketches->budget, &sketches->by_key, &key, 1, &payload, error));
        if (sketches->by_key.count > sketches->group_count) {
            memcpy(sketches->by_key.entries + payload, &sketches->group_count, sizeof place);
            HC_TRY(append_group(sketches, key, error));
        }
        memcpy(&place, sketches->by_key.entries + payload, sizeof place);
    }
    *group = sketches->groups[place];
    return HC_OK;
}

void hc_sketches_sort(hc_sketches *sketches)
{
    hc_text_set_free(&sketches->budget, &sketches->by_key);
    hc_key_order order = {hc_key_offset(sketches), sketches->keys.count, sketches->threads, &sketches->budget, false};
    hc_sort_by_key(&order, sketches->groups, sketches->group_count);
}

static hc_status fill(hc_sketches *sketches, const hc_sketches_layout *layout, hc_error *error)
{
    sketches->shape = layout->shape;
    sketches->shape.budget = &sketches->budget;
    HC_TRY(hc_budget_open(&sketches->budget, layout->memory, layout->account, error));
    sketches->id_rule = layout->id_rule;
    snprintf(sketches->zone, sizeof sketches->zone, "%s", layout->zone ? layout->zone : "");
    sketches->values_unknown = layout->values_unknown;
    sketches->threads = HC_MAX(layout->threads, 1);
    sketches->privacy = layout->privacy;
    if (layout->key_types)
        memcpy(sketches->key_types, layout->key_types, layout->keys->count * sizeof *layout->key_types);
    if (layout->keys->count)
        sketches->budget.pool = layout->pool ? hc_pool_share(layout->pool) : hc_pool_create();
    if (layout->keys->count && !sketches->budget.pool)
        return hc_fail_no_memory(error);
    HC_TRY(hc_names_add_all(&sketches->columns, layout->columns, error));
    HC_TRY(hc_names_add_all(&sketches->keys, layout->keys, error));
    return layout->keys->count ? HC_OK : append_group(sketches, (hc_view){0}, error);
}

hc_status hc_sketches_create(const hc_sketches_layout *layout, hc_sketches **sketches, hc_error *error)
{
    HC_TRY_ALLOC(*sketches = calloc(1, sizeof **sketches), error);
    hc_status status = fill(*sketches, layout, error);
    if (status != HC_OK) {
        hc_sketches_destroy(*sketches);
        *sketches = NULL;
    }
    return status;
}

hc_sketches_layout hc_sketches_layout_of(const hc_sketches *sketches)
{
    return (hc_sketches_layout){sketches->shape,   sketches->id_rule,      sketches->values_unknown, &sketches->columns,
                                &sketches->keys,   sketches->budget.limit, sketches->threads,        sketches->zone,
                                sketches->privacy, sketches->key_types,    sketches->budget.account, NULL};
}

hc_status hc_cell_add_counts(hc_cell *cell, const hc_cell *from, hc_error *error)
{
    uint64_t values;
    uint64_t nulls = HC_UNCOUNTED;
    bool is_counted = cell->nulls != HC_UNCOUNTED && from->nulls != HC_UNCOUNTED;
    if (__builtin_add_overflow(cell->values, from->values, &values) ||
        (is_counted && __builtin_add_overflow(cell->nulls, from->nulls, &nulls)))
        return hc_fail(error, HC_BAD_INPUT, "the values read add up to more than 64 bits hold");
    cell->values = values;
    cell->nulls = nulls;
    return HC_OK;
}

hc_status hc_cell_merge(const hc_shape *shape, hc_cell *cell, const hc_shape *from_shape, const hc_cell *from,
                        hc_error *error)
{
    HC_TRY(hc_cell_add_counts(cell, from, error));
    return hc_sketch_merge(shape, &cell->sketch, from_shape, &from->sketch, error);
}

hc_status hc_cell_absorb(const hc_shape *shape, hc_cell *cell, hc_cell *from, hc_error *error)
{
    /* The one with more values is likely the larger, and is not copied. */
    if (from->sketch.state && (!cell->sketch.state || from->values > cell->values)) {
        hc_cell smaller = *cell;
        *cell = *from;
        *from = smaller;
    }
    hc_status status =
        from->sketch.state ? hc_cell_merge(shape, cell, shape, from, error) : hc_cell_add_counts(cell, from, error);
    hc_cell_clear(shape, from);
    return status;
}

void hc_cell_clear(const hc_shape *shape, hc_cell *cell)
{
    hc_sketch_free(shape, &cell->sketch);
    *cell = (hc_cell){0};
}

void hc_group_clear(const hc_sketches *sketches, hc_group *group)
{
    for (size_t column = 0; column < sketches->columns.count; column++)
        hc_cell_clear(&sketches->shape, &group->cells[column]);
}

hc_status hc_refuse_followed(const hc_sketches *sketches, hc_error *error)
{
    for (size_t i = 0; sketches->followed && i < sketches->columns.count; i++)
        if (sketches->followed[i].ids)
            return hc_fail_having(sketches->followed[i].metric, error);
    return HC_OK;
}

enum {
    GROUPS_CLEARED_AT_ONCE = 1 << 15 /* each costs a cache miss, so these pay for a thread */
};

static hc_status clear_groups(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)thread;
    (void)error;
    const hc_sketches *sketches = context;
    size_t end = hc_task_end(sketches->group_count, GROUPS_CLEARED_AT_ONCE, task);
    for (size_t i = task * GROUPS_CLEARED_AT_ONCE; i < end; i++)
        hc_group_clear(sketches, (hc_group *)hc_walk_to_group(sketches, i));
    return HC_OK;
}

void hc_sketches_destroy(hc_sketches *sketches)
{
    if (!sketches)
        return;
    for (size_t i = 0; sketches->followed && i < sketches->columns.count; i++) {
        hc_sketches_destroy(sketches->followed[i].ids);
        free(sketches->followed[i].metric);
    }
    free(sketches->followed);
    hc_error unused;
    (void)hc_parallel_for(sketches->threads, hc_task_count(sketches->group_count, GROUPS_CLEARED_AT_ONCE), clear_groups,
                          sketches, &unused);
    hc_state_free(&sketches->budget, sketches->groups, sketches->group_capacity * sizeof(hc_group *));
    hc_text_set_free(&sketches->budget, &sketches->by_key);
    hc_arena_free(&sketches->budget, &sketches->arena);
    hc_budget_close(&sketches->budget);
    hc_names_free(&sketches->columns);
    hc_names_free(&sketches->keys);
    hc_lineages_free(&sketches->lineages);
    free(sketches);
}
