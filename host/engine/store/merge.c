#include "engine/store/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory/states.h"
#include "base/parallel.h"
#include "sketch/interchange/profile.h"

enum {
    SAMPLED_GROUPS = 16
};

static hc_status fail_unlike(const char *what, const char *a, const char *b, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "the sketches differ in %s: %s and %s\n  Count one of them again to match",
                   what, a, b);
}

hc_status hc_sketches_check_alike(const hc_sketches *a, const hc_sketches *b, bool allow_downgrade, hc_error *error)
{
    if (a->shape.kind != b->shape.kind)
        return fail_unlike("kind (--sketch)", hc_kind_facts_of(a->shape.kind)->name,
                           hc_kind_facts_of(b->shape.kind)->name, error);
    if (a->shape.profile != b->shape.profile)
        return fail_unlike("hash (--hash)", hc_profile_name(a->shape.profile), hc_profile_name(b->shape.profile),
                           error);
    if (a->id_rule != b->id_rule)
        return fail_unlike("identity rule (--id)", hc_id_rule_name(a->id_rule), hc_id_rule_name(b->id_rule), error);
    if (a->shape.seed != b->shape.seed)
        return hc_fail(error, HC_BAD_INPUT,
                       "the sketches differ in seed (--seed): %" PRIu32 " and %" PRIu32
                       "\n  Count one of them again to match",
                       a->shape.seed, b->shape.seed);
    if (a->shape.precision != b->shape.precision && !hc_profile_can_downgrade(&a->shape))
        return hc_fail(error, HC_BAD_INPUT,
                       "the sketches differ in precision (-p): %u and %u, and those of --hash %s cannot be downgraded",
                       a->shape.precision, b->shape.precision, hc_profile_name(a->shape.profile));
    if (a->shape.precision != b->shape.precision && !allow_downgrade)
        return hc_fail(
            error, HC_BAD_INPUT,
            "the sketches differ in precision (-p): %u and %u\n  To go on at the lower one: --allow-downgrade",
            a->shape.precision, b->shape.precision);
    return HC_OK;
}

static hc_status fail_names(const char *what, const hc_names *a, const hc_names *b, hc_error *error)
{
    hc_status status = hc_fail(error, HC_BAD_INPUT, "the sketches differ in their %s: one has", what);
    hc_error_append_names(error, a);
    hc_error_append(error, ", the other");
    hc_error_append_names(error, b);
    return status;
}

hc_status hc_check_same_grouping(const hc_sketches *a, const hc_sketches *b, bool allow_downgrade, hc_error *error)
{
    HC_TRY(hc_sketches_check_alike(a, b, allow_downgrade, error));
    if (strcmp(a->zone, b->zone) != 0)
        return fail_unlike("time zone (--time-zone)", *a->zone ? a->zone : "UTC", *b->zone ? b->zone : "UTC", error);
    return hc_names_equal(&a->keys, &b->keys) ? HC_OK : fail_names("keys (--by)", &a->keys, &b->keys, error);
}

static size_t find_column(const hc_sketches *sketches, const char *name, size_t likely)
{
    bool is_there = likely < sketches->columns.count && strcmp(sketches->columns.items[likely], name) == 0;
    return is_there ? likely : hc_names_find(&sketches->columns, name);
}

hc_status hc_check_same_columns(const hc_sketches *a, const hc_sketches *b, const hc_options *options, hc_error *error)
{
    bool have_one_each = a->columns.count == 1 && b->columns.count == 1;
    if (options->join_as.count)
        return have_one_each
                   ? HC_OK
                   : hc_fail(error, HC_BAD_INPUT, "--join-as joins sketches of one column, and these have %zu",
                             HC_MAX(a->columns.count, b->columns.count));
    bool are_same = a->columns.count == b->columns.count;
    for (size_t i = 0; are_same && i < a->columns.count; i++)
        are_same = find_column(b, a->columns.items[i], i) != SIZE_MAX;
    if (are_same)
        return HC_OK;
    hc_status status = fail_names("columns", &a->columns, &b->columns, error);
    if (have_one_each)
        hc_error_append(error, "\n  If both hold the same kind of ID, name their union: --join-as NAME");
    return status;
}

hc_status hc_rename(hc_names *names, size_t index, const char *name, hc_error *error)
{
    char *copy = HC_TRY_ALLOC(strdup(name), error);
    free(names->items[index]);
    names->items[index] = copy;
    return HC_OK;
}

/* `spare` has room for all the items. */
static void reorder(void *items, size_t size, const size_t *order, size_t count, uint8_t *spare)
{
    memcpy(spare, items, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy((uint8_t *)items + i * size, spare + order[i] * size, size);
}

hc_status hc_sort_columns(hc_sketches *sketches, hc_error *error)
{
    hc_names *names = &sketches->columns;
    bool is_sorted = true;
    for (size_t i = 1; i < names->count; i++)
        is_sorted &= strcmp(names->items[i - 1], names->items[i]) < 0;
    if (is_sorted)
        return HC_OK;
    size_t *order = hc_names_order(names);
    uint8_t *spare = order ? calloc(names->count, sizeof(hc_cell)) : NULL;
    hc_status status = spare ? HC_OK : hc_fail_no_memory(error);
    if (spare)
        reorder((void *)names->items, sizeof *names->items, order, names->count, spare);
    for (size_t i = 0; spare && i < sketches->group_count; i++)
        reorder(sketches->groups[i]->cells, sizeof(hc_cell), order, names->count, spare);
    free(order);
    free(spare);
    return status;
}

static hc_status downgrade(hc_sketches *sketches, unsigned precision, hc_error *error)
{
    hc_shape lower = sketches->shape;
    lower.precision = precision;
    hc_status status = HC_OK;
    /* After a failure the rest are emptied, so that all sketches still have the one shape. */
    for (size_t i = 0; i < sketches->group_count; i++)
        for (size_t column = 0; column < sketches->columns.count; column++) {
            hc_sketch *sketch = &sketches->groups[i]->cells[column].sketch;
            hc_sketch coarse = {0};
            if (status == HC_OK)
                status = hc_sketch_merge(&lower, &coarse, &sketches->shape, sketch, error);
            hc_sketch_free(&sketches->shape, sketch);
            *sketch = coarse;
        }
    sketches->shape = lower;
    return status;
}

/* Where one of the other's groups belongs. */
typedef struct {
    size_t place;    /* among the groups that there were */
    hc_group *added; /* NULL if the group at that place is the same */
} placed_group;

typedef struct {
    hc_sketches *into;
    const hc_sketches *other;
    size_t *column_in_other; /* SIZE_MAX for one that it lacks */
    bool moves;              /* the other's groups, whose memory `into` has taken over */
    size_t groups_per_task;
    placed_group *placed;
    hc_arena *arenas; /* for each thread */
} merger;

static int compare_at(const hc_sketches *sketches, size_t place, hc_view key)
{
    return place < sketches->group_count ? hc_key_compare(hc_group_key(sketches, sketches->groups[place]), key) : 1;
}

/* The first group from `low` on whose key is not less. The steps double, since it is usually near. */
static size_t find_place(const hc_sketches *sketches, size_t low, hc_view key)
{
    size_t high = low;
    for (size_t step = 1; compare_at(sketches, high, key) < 0; step *= 2) {
        low = high + 1;
        high = HC_MIN(high + step, sketches->group_count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_at(sketches, middle, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static hc_status merge_cells(const merger *self, hc_group *group, hc_group *from, hc_error *error)
{
    const hc_shape *shape = &self->into->shape;
    for (size_t column = 0; column < self->into->columns.count; column++) {
        size_t same = self->column_in_other[column];
        if (same == SIZE_MAX)
            group->cells[column].nulls = HC_UNCOUNTED;
        else if (self->moves)
            HC_TRY(hc_cell_absorb(shape, &group->cells[column], &from->cells[same], error));
        else
            HC_TRY(hc_cell_merge(shape, &group->cells[column], &self->other->shape, &from->cells[same], error));
    }
    return HC_OK;
}

static hc_status merge_some(void *context, size_t task, size_t thread, hc_error *error)
{
    const merger *self = context;
    hc_sketches *into = self->into;
    const hc_sketches *other = self->other;
    size_t end = hc_task_end(other->group_count, self->groups_per_task, task);
    for (size_t i = task * self->groups_per_task, place = 0; i < end; i++) {
        hc_view key = hc_group_key(other, hc_walk_to_group(other, i));
        placed_group *placed = &self->placed[i];
        placed->place = place = find_place(into, place, key);
        bool is_new = compare_at(into, place, key) != 0;
        if (is_new && self->moves) {
            placed->added = other->groups[i];
            continue;
        }
        if (is_new)
            HC_TRY(hc_group_create(into, &self->arenas[thread], key, &placed->added, error));
        HC_TRY(merge_cells(self, is_new ? placed->added : into->groups[place++], other->groups[i], error));
    }
    return HC_OK;
}

/* From the back, so that each pointer moves once. */
static void insert_added(const merger *self, size_t added)
{
    hc_group **groups = self->into->groups;
    size_t end = self->into->group_count;
    const placed_group *placed = self->placed + self->other->group_count;
    self->into->group_count += added;
    while (added)
        if ((--placed)->added) {
            memmove(groups + placed->place + added, groups + placed->place, (end - placed->place) * sizeof(hc_group *));
            end = placed->place;
            groups[end + --added] = placed->added;
        }
}

static hc_status merge_groups(merger *self, hc_error *error)
{
    hc_sketches *into = self->into;
    size_t count = self->other->group_count;
    hc_status status =
        hc_parallel_for(into->threads, hc_task_count(count, self->groups_per_task), merge_some, self, error);
    size_t added = 0;
    for (size_t i = 0; i < count; i++)
        added += self->placed[i].added != NULL;
    if (status == HC_OK)
        status = hc_sketches_reserve(into, added, error);
    if (status == HC_OK)
        insert_added(self, added);
    for (size_t i = 0; status != HC_OK && i < count; i++)
        if (self->moves || self->placed[i].added)
            hc_group_clear(into, self->moves ? self->other->groups[i] : self->placed[i].added);
    for (size_t thread = 0; thread < into->threads; thread++)
        hc_arena_adopt(&into->arena, &self->arenas[thread]);
    return status;
}

static hc_status merge_head(hc_sketches *into, const hc_sketches *other, hc_column_match match, hc_error *error)
{
    HC_TRY(hc_check_key_types(into, other, error));
    if (match == HC_MATCH_THE_ONE)
        hc_lineages_free(&into->lineages);
    for (size_t i = 0; match == HC_MATCH_BY_NAME && i < other->lineages.count; i++) {
        const hc_lineage *lineage = &other->lineages.items[i];
        HC_TRY(hc_lineages_add(&into->lineages, hc_view_of(lineage->metric), lineage, error));
    }
    into->values_unknown |= other->values_unknown;
    into->shard = (hc_shard){0};
    hc_privacy_join(&into->privacy, &other->privacy);
    for (size_t i = 0; i < into->keys.count; i++)
        into->key_types[i] = hc_key_type_join(into->key_types[i], other->key_types[i]);
    return other->shape.precision < into->shape.precision ? downgrade(into, other->shape.precision, error) : HC_OK;
}

/* `moved` is `other` if its groups are to be moved, and otherwise NULL. */
static hc_status merge(hc_sketches *into, const hc_sketches *other, hc_column_match match, hc_sketches *moved,
                       hc_error *error)
{
    HC_TRY(merge_head(into, other, match, error));
    merger self = {into,
                   other,
                   calloc(into->columns.count, sizeof *self.column_in_other),
                   moved != NULL,
                   moved ? HC_MAX(other->group_count, 1) : hc_groups_per_task(other),
                   calloc(other->group_count + 1, sizeof *self.placed),
                   calloc(into->threads, sizeof *self.arenas)};
    hc_status status = self.column_in_other && self.placed && self.arenas ? HC_OK : hc_fail_no_memory(error);
    for (size_t i = 0; status == HC_OK && match == HC_MATCH_BY_NAME && i < into->columns.count; i++)
        self.column_in_other[i] = find_column(other, into->columns.items[i], i);
    if (status == HC_OK) {
        if (moved)
            hc_sketches_adopt_memory(into, moved);
        status = merge_groups(&self, error);
        if (moved) {
            hc_state_free(&into->budget, (void *)moved->groups, moved->group_capacity * sizeof(hc_group *));
            moved->groups = NULL;
            moved->group_count = moved->group_capacity = 0;
        }
    }
    free(self.column_in_other);
    free(self.placed);
    free(self.arenas);
    return status;
}

hc_status hc_merge_copy(hc_sketches *into, const hc_sketches *other, hc_column_match match, hc_error *error)
{
    return merge(into, other, match, NULL, error);
}

static bool has_mostly_new_groups(const hc_sketches *into, const hc_sketches *other)
{
    size_t new_groups = 0;
    for (size_t i = 0; other->group_count && i < SAMPLED_GROUPS; i++) {
        hc_view key = hc_group_key(other, other->groups[i * other->group_count / SAMPLED_GROUPS]);
        new_groups += compare_at(into, find_place(into, 0, key), key) != 0;
    }
    return new_groups > SAMPLED_GROUPS / 2;
}

/* An arena moves whole, and keeps the room of the groups that are merged away. So it moves only if most of them stay.
 */
hc_status hc_merge_move(hc_sketches *into, hc_sketches *other, hc_column_match match, hc_error *error)
{
    bool moves = into->budget.pool && into->budget.pool == other->budget.pool &&
                 into->budget.account == other->budget.account && into->shape.precision == other->shape.precision &&
                 (match == HC_MATCH_THE_ONE || hc_names_equal(&into->columns, &other->columns)) &&
                 has_mostly_new_groups(into, other);
    return merge(into, other, match, moves ? other : NULL, error);
}

hc_status hc_merge(hc_sketches *into, const hc_sketches *other, const hc_options *options, hc_error *error)
{
    options = hc_options_or_defaults(options);
    HC_TRY(hc_refuse_followed(into, error));
    HC_TRY(hc_refuse_followed(other, error));
    HC_TRY(hc_check_same_grouping(into, other, options->allow_downgrade, error));
    HC_TRY(hc_check_same_columns(into, other, options, error));
    if (!options->join_as.count)
        return hc_merge_copy(into, other, HC_MATCH_BY_NAME, error);
    HC_TRY(hc_rename(&into->columns, 0, options->join_as.items[0], error));
    return hc_merge_copy(into, other, HC_MATCH_THE_ONE, error);
}
