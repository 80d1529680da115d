/* Each group that passes gets its new key. Those are sorted, and neighbours with one key make a list. */
#include <stdlib.h>

#include "base/memory/states.h"
#include "base/parallel.h"
#include "engine/report/levels/level.h"

enum {
    GROUPS_PER_TASK = 1 << 12
};

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_arena arena;
    hc_buffer key;
    hc_buffer scratch;
    hc_constants constants;
    size_t passed; /* in the task at hand */
} lister_thread;

typedef struct {
    hc_level *level;
    const hc_key_source *keys;
    const hc_group_filter *filter;
    lister_thread *threads;
    size_t member_count;
} lister;

static bool changes_bucket(const hc_key_source *source)
{
    return source->key.bucket != source->stored.bucket || source->stored.is_utc_hour;
}

static hc_status make_key(const lister *self, hc_view old, lister_thread *mine, hc_error *error)
{
    hc_buffer *key = &mine->key;
    hc_view parts[HC_MOST_KEYS];
    hc_key_split(old, self->level->parent->key_count, parts);
    key->size = 0;
    for (const hc_key_source *source = self->keys; source < self->keys + self->level->key_count; source++) {
        hc_view form;
        if (source->part == HC_COMPUTED)
            HC_TRY(hc_key_source_compute(source, old, &mine->constants, &form, error));
        else
            form = parts[source->part];
        hc_bucket_form space;
        if (form.size && changes_bucket(source)) {
            int64_t number;
            HC_TRY(hc_at(hc_key_bucket(&source->key, source->stored, form, &number, error), error,
                         "key '%s': ", hc_show(source->key.column).text));
            form = hc_part_of_bucket(source->key.bucket, number, &space);
        }
        HC_TRY(hc_append_sized(key, form, error));
    }
    return HC_OK;
}

/* The members go where the task's groups start, and close_gap then moves them up to those of the task before. */
static hc_status make_members(void *context, size_t task, size_t thread, hc_error *error)
{
    const lister *self = context;
    const hc_level *parent = self->level->parent;
    lister_thread *mine = &self->threads[thread];
    size_t first = task * GROUPS_PER_TASK;
    mine->passed = 0;
    for (size_t group = first, end = hc_task_end(parent->group_count, GROUPS_PER_TASK, task); group < end; group++) {
        hc_view old = hc_level_key(parent, group);
        bool passes = true;
        if (self->filter)
            HC_TRY(hc_group_filter_test(self->filter, old, &mine->scratch, &passes, error));
        if (!passes)
            continue;
        HC_TRY(make_key(self, old, mine, error));
        void *memory;
        HC_TRY(hc_arena_take(parent->source->shape->budget, &mine->arena, sizeof(hc_member) + mine->key.size, &memory,
                             error));
        hc_member *member = self->level->lists.members[first + mine->passed++] = memory;
        *member = (hc_member){(uint32_t)mine->key.size, (uint32_t)group};
        if (mine->key.size)
            memcpy(member->key, mine->key.data, mine->key.size);
    }
    return HC_OK;
}

static hc_status close_gap(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)error;
    lister *self = context;
    hc_member **members = self->level->lists.members;
    size_t passed = self->threads[thread].passed;
    if (self->member_count < task * GROUPS_PER_TASK)
        memmove(members + self->member_count, members + task * GROUPS_PER_TASK, passed * sizeof(hc_member *));
    self->member_count += passed;
    return HC_OK;
}

bool hc_keys_come_first(const hc_key_source *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i].part != i || changes_bucket(&keys[i]))
            return false;
    return true;
}

static void find_starts(hc_level *level, size_t member_count)
{
    hc_member *const *members = level->lists.members;
    size_t count = !level->key_count;
    level->lists.starts[0] = 0;
    for (size_t i = 0; level->key_count && i < member_count; i++) {
        if (i + HC_GROUPS_AHEAD < member_count)
            __builtin_prefetch(members[i + HC_GROUPS_AHEAD]);
        if (!i || !hc_view_equals((hc_view){members[i]->key, members[i]->key_size},
                                  (hc_view){members[i - 1]->key, members[i - 1]->key_size}))
            level->lists.starts[count++] = i;
    }
    level->lists.starts[count] = member_count;
    level->group_count = count;
}

static hc_status list(lister *self, hc_error *error)
{
    hc_level *level = self->level;
    const hc_level_source *source = level->source;
    size_t old_count = level->parent->group_count;
    if (old_count > UINT32_MAX)
        return hc_fail(error, HC_BAD_INPUT, "there are %zu groups, and a report merges at most 2^32", old_count);
    void *memory;
    size_t capacity = old_count + 2;
    HC_TRY(hc_state_take(source->shape->budget, capacity * (sizeof(hc_member *) + sizeof(size_t)), &memory, error));
    level->lists = (hc_group_lists){memory, (size_t *)((hc_member **)memory + capacity), capacity, {0}};
    HC_TRY(hc_parallel_in_order(source->threads, hc_task_count(old_count, GROUPS_PER_TASK), make_members, close_gap,
                                self, error));
    hc_key_order order = {offsetof(hc_member, key), level->key_count, source->threads, source->shape->budget, false};
    if (!hc_keys_come_first(self->keys, level->key_count))
        hc_sort_by_key(&order, level->lists.members, self->member_count);
    find_starts(level, self->member_count);
    return HC_OK;
}

hc_status hc_level_list(const hc_level *parent, const hc_key_source *keys, size_t key_count,
                        const hc_group_filter *filter, hc_level *level, hc_error *error)
{
    size_t threads = parent->source->threads;
    *level = (hc_level){parent->source, parent, .key_count = key_count};
    lister self = {level, keys, filter, hc_calloc_lines(threads, sizeof *self.threads), 0};
    if (!self.threads)
        return hc_fail_no_memory(error);
    hc_status status = list(&self, error);
    for (lister_thread *each = self.threads; each < self.threads + threads; each++) {
        hc_arena_adopt(&level->lists.arena, &each->arena);
        hc_buffer_free(&each->key);
        hc_buffer_free(&each->scratch);
        hc_constants_free(&each->constants);
    }
    free(self.threads);
    return status;
}
