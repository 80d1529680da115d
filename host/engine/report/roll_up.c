/* Each group that passes gets its new key. Those are sorted, and neighbours with one key are merged. */
#include "engine/report/roll_up.h"

#include <stdlib.h>

#include "base/key_order.h"
#include "base/parallel.h"
#include "engine/query/group_filter.h"
#include "engine/query/warnings.h"
#include "engine/store/sketch_file.h"

enum {
    TASKS_PER_THREAD = 4 /* when merging; each leaves a group that may have to be merged again */
};

typedef struct {
    uint32_t key_size;
    const hc_group *from;
    uint8_t key[];
} rekeyed_group;

typedef struct {
    _Alignas(64) hc_arena arena;
    hc_buffer rekeyed; /* pointers, for the task at hand */
    hc_buffer key;
    hc_buffer scratch;
    hc_group_list merged;
} roller_thread;

typedef struct {
    const hc_sketches *from;
    hc_sketches *into;
    hc_group_filter *filter;
    hc_key_source sources[HC_MOST_KEYS];
    size_t groups_per_task;
    roller_thread *threads;
    hc_buffer rekeyed; /* pointers */
} roller;

static hc_status bucket_of_part(const hc_key_source *source, hc_view form, int64_t *number, hc_error *error)
{
    hc_status status = hc_key_bucket(&source->key, source->stored, form, number, error);
    if (status != HC_OK && source->stored.bucket == HC_BUCKET_NONE)
        hc_key_advise(&source->key, form, error);
    if (status != HC_OK)
        hc_error_prepend(error, "key '%s': ", hc_show(source->key.column).text);
    return status;
}

static hc_status make_key(const roller *self, hc_view stored, hc_buffer *key, hc_error *error)
{
    hc_view parts[HC_MOST_KEYS];
    hc_key_split(stored, self->from->keys.count, parts);
    key->size = 0;
    for (const hc_key_source *source = self->sources; source < self->sources + self->into->keys.count; source++) {
        hc_view form = parts[source->part];
        hc_bucket_form space;
        if (form.size && (source->key.bucket != source->stored.bucket || source->stored.is_utc_hour)) {
            int64_t number;
            HC_TRY(bucket_of_part(source, form, &number, error));
            form = hc_part_of_bucket(source->key.bucket, number, &space);
        }
        HC_TRY(hc_key_append_part(key, form, error));
    }
    return HC_OK;
}

static hc_status rekey_groups(void *context, size_t task, size_t thread, hc_error *error)
{
    const roller *self = context;
    roller_thread *mine = &self->threads[thread];
    mine->rekeyed.size = 0;
    size_t end = hc_task_end(self->from->group_count, self->groups_per_task, task);
    for (size_t i = task * self->groups_per_task; i < end; i++) {
        const hc_group *from = hc_walk_to_group(self->from, i);
        bool passes;
        HC_TRY(hc_group_filter_test(self->filter, hc_group_key(self->from, from), &mine->scratch, &passes, error));
        if (!passes)
            continue;
        HC_TRY(make_key(self, hc_group_key(self->from, from), &mine->key, error));
        void *memory;
        HC_TRY(
            hc_arena_alloc(&self->into->budget, &mine->arena, sizeof(rekeyed_group) + mine->key.size, &memory, error));
        rekeyed_group *rekeyed = memory;
        *rekeyed = (rekeyed_group){(uint32_t)mine->key.size, from};
        if (mine->key.size)
            memcpy(rekeyed->key, mine->key.data, mine->key.size);
        HC_TRY(hc_buffer_append(&mine->rekeyed, &memory, sizeof memory, error));
    }
    return HC_OK;
}

static hc_status list_rekeyed(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)task;
    roller *self = context;
    return hc_buffer_append(&self->rekeyed, self->threads[thread].rekeyed.data, self->threads[thread].rekeyed.size,
                            error);
}

static size_t rekeyed_count(const roller *self)
{
    return self->rekeyed.size / sizeof(rekeyed_group *);
}

static hc_status merge_neighbours(void *context, size_t task, size_t thread, hc_error *error)
{
    const roller *self = context;
    hc_sketches *into = self->into;
    rekeyed_group *const *rekeyed = (rekeyed_group *const *)self->rekeyed.data;
    hc_group *group = NULL;
    size_t end = hc_task_end(rekeyed_count(self), self->groups_per_task, task);
    for (size_t i = task * self->groups_per_task; i < end; i++) {
        if (i + HC_GROUPS_AHEAD < end) {
            __builtin_prefetch(rekeyed[i + HC_GROUPS_AHEAD]);
            hc_group_prefetch(self->from, rekeyed[i + HC_GROUPS_AHEAD / 2]->from);
        }
        hc_view key = {rekeyed[i]->key, rekeyed[i]->key_size};
        if (!group || !hc_view_equals(hc_group_key(into, group), key))
            HC_TRY(hc_group_list_add(into, &self->threads[thread].merged, key, &group, error));
        for (size_t column = 0; column < into->columns.count; column++)
            HC_TRY(hc_cell_merge(&into->shape, &group->cells[column], &self->from->shape,
                                 &rekeyed[i]->from->cells[column], error));
    }
    return HC_OK;
}

/* A task's first group may be the last of the task before. */
static hc_status add_merged(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)task;
    const roller *self = context;
    hc_sketches *into = self->into;
    hc_group_list *merged = &self->threads[thread].merged;
    hc_group *first = hc_group_list_items(merged)[0];
    hc_group *last = into->group_count ? into->groups[into->group_count - 1] : NULL;
    if (last && hc_view_equals(hc_group_key(into, last), hc_group_key(into, first))) {
        for (size_t column = 0; column < into->columns.count; column++)
            HC_TRY(hc_cell_absorb(&into->shape, &first->cells[column], &last->cells[column], error));
        into->group_count--;
    }
    return hc_sketches_take(into, &merged, 1, error);
}

static hc_status prepare(roller *self, const hc_names *keys, const hc_options *options, hc_error *error)
{
    HC_TRY(hc_check_keys(keys, error));
    HC_TRY(hc_group_filter_bind(options, hc_keys_of(self->from), &self->filter, error));
    for (size_t i = 0; i < keys->count; i++)
        HC_TRY(hc_group_filter_find(self->filter, keys->items[i], &self->sources[i], error));
    hc_sketches_layout layout = hc_sketches_layout_of(self->from);
    layout.keys = keys;
    hc_key_type types[HC_MOST_KEYS] = {0};
    for (size_t i = 0; i < keys->count; i++)
        if (self->sources[i].key.bucket == HC_BUCKET_NONE)
            types[i] = self->from->key_types[self->sources[i].part];
    layout.key_types = types;
    if (options->time_zone.count)
        layout.zone = options->time_zone.items[0];
    layout.memory = hc_options_memory(options);
    HC_TRY(hc_sketches_create(&layout, &self->into, error));
    self->threads = aligned_alloc(_Alignof(roller_thread), self->into->threads * sizeof *self->threads);
    if (!self->threads)
        return hc_fail_no_memory(error);
    memset(self->threads, 0, self->into->threads * sizeof *self->threads);
    return HC_OK;
}

static hc_status roll(roller *self, const hc_options *options, hc_error *error)
{
    hc_sketches *into = self->into;
    self->groups_per_task = hc_groups_per_task(self->from);
    HC_TRY(hc_parallel_in_order(into->threads, hc_task_count(self->from->group_count, self->groups_per_task),
                                rekey_groups, list_rekeyed, self, error));
    size_t count = rekeyed_count(self);
    hc_key_order order = {offsetof(rekeyed_group, key), into->keys.count, into->threads, &into->budget, false};
    hc_sort_by_key(&order, self->rekeyed.data, count);
    self->groups_per_task = HC_MAX(self->groups_per_task, count / into->threads / TASKS_PER_THREAD);
    HC_TRY(hc_parallel_in_order(into->threads, hc_task_count(count, self->groups_per_task), merge_neighbours,
                                add_merged, self, error));
    hc_group_filter_warn(self->filter, options);
    if (self->from->group_count && !count)
        hc_warn_once(options, "no group passes --where");
    return HC_OK;
}

hc_status hc_roll_up(const hc_sketches *sketches, const hc_names *keys, const hc_options *options, hc_sketches **rolled,
                     hc_error *error)
{
    roller self = {.from = sketches};
    hc_status status = prepare(&self, keys, options, error);
    if (status == HC_OK)
        status = roll(&self, options, error);
    for (roller_thread *each = self.threads; each && each < self.threads + self.into->threads; each++) {
        hc_arena_free(&self.into->budget, &each->arena);
        hc_buffer_free(&each->rekeyed);
        hc_buffer_free(&each->key);
        hc_buffer_free(&each->scratch);
        hc_group_list_free(self.into, &each->merged);
    }
    free(self.threads);
    hc_buffer_free(&self.rekeyed);
    hc_group_filter_destroy(self.filter);
    if (status != HC_OK)
        hc_sketches_destroy(self.into);
    *rolled = status == HC_OK ? self.into : NULL;
    return status;
}
