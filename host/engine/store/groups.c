#include "engine/store/groups.h"

#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

static bool has_rows(const hc_sketches *sketches, const hc_group *group)
{
    bool has_some = sketches->keys.count;
    for (size_t column = 0; column < sketches->columns.count; column++)
        has_some |= group->cells[column].values || group->cells[column].nulls;
    return has_some;
}

static uint64_t hash_of(const hc_sketches *sketches, const hc_group *group)
{
    hc_view key = hc_group_key(sketches, group);
    return XXH64(key.data, key.size, 0);
}

hc_status hc_group_set_add(hc_group_set *set, const hc_sketches *sketches, hc_error *error)
{
    set->is_sorted = false;
    for (size_t i = 0; i < sketches->group_count; i++) {
        const hc_group *group = hc_walk_to_group(sketches, i);
        if (has_rows(sketches, group))
            HC_TRY(hc_buffer_append_le(&set->hashes, hash_of(sketches, group), sizeof(uint64_t), error));
    }
    return HC_OK;
}

const hc_group *hc_group_set_find_any(hc_group_set *set, const hc_sketches *sketches)
{
    size_t count = set->hashes.size / sizeof(uint64_t);
    if (count && !set->is_sorted)
        qsort(set->hashes.data, count, sizeof(uint64_t), hc_order_of_uint64);
    set->is_sorted = true;
    for (size_t i = 0; count && i < sketches->group_count; i++) {
        const hc_group *group = hc_walk_to_group(sketches, i);
        uint64_t hash = hash_of(sketches, group);
        if (has_rows(sketches, group) && bsearch(&hash, set->hashes.data, count, sizeof hash, hc_order_of_uint64))
            return group;
    }
    return NULL;
}

typedef struct {
    hc_sketches *old;
    const hc_sketches *fresh;
    hc_buffer encodings[2];
} comparison;

/* A set of IDs has one encoding. An exact one may be too large to hold twice, and its size tells as much. */
static hc_status append_state(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error)
{
    bytes->size = 0;
    if (shape->kind != HC_KIND_EXACT)
        return hc_sketch_encode(shape, sketch, bytes, error);
    hc_estimate size;
    HC_TRY(hc_sketch_estimate(shape, sketch, HC_ESTIMATOR_DEFAULT, 0, &size, error));
    return hc_buffer_append(bytes, &size.value, sizeof size.value, error);
}

/* `fresh` is NULL if there is no such group. */
static hc_status compare_group(comparison *self, hc_group *old, const hc_group *fresh, bool *adds_ids, hc_error *error)
{
    static const hc_sketch empty;
    for (size_t column = 0; column < self->old->columns.count && !*adds_ids; column++) {
        size_t same = hc_names_find(&self->fresh->columns, self->old->columns.items[column]);
        const hc_sketch *now = fresh && same != SIZE_MAX ? &fresh->cells[same].sketch : &empty;
        hc_sketch *both = &old->cells[column].sketch;
        HC_TRY(hc_sketch_merge(&self->old->shape, both, &self->fresh->shape, now, error));
        HC_TRY(append_state(&self->old->shape, both, &self->encodings[0], error));
        HC_TRY(append_state(&self->fresh->shape, now, &self->encodings[1], error));
        *adds_ids = !hc_view_equals(hc_buffer_view(&self->encodings[0]), hc_buffer_view(&self->encodings[1]));
    }
    return HC_OK;
}

hc_status hc_find_lost_group(hc_sketches *old, const hc_sketches *fresh, const hc_group **lost, hc_error *error)
{
    assert(old->keys.count == fresh->keys.count);
    comparison self = {.old = old, .fresh = fresh};
    hc_status status = HC_OK;
    *lost = NULL;
    for (size_t i = 0, at = 0; status == HC_OK && !*lost && i < old->group_count; i++) {
        hc_view key = hc_group_key(old, old->groups[i]);
        int order = 1;
        while (at < fresh->group_count && (order = hc_key_compare(hc_group_key(fresh, fresh->groups[at]), key)) < 0)
            at++;
        bool adds_ids = false;
        status = compare_group(&self, old->groups[i], order == 0 ? fresh->groups[at] : NULL, &adds_ids, error);
        *lost = adds_ids ? old->groups[i] : NULL;
    }
    hc_buffer_free(&self.encodings[0]);
    hc_buffer_free(&self.encodings[1]);
    return status;
}

static hc_status describe_group(const hc_sketches *sketches, hc_view key, hc_buffer *text, hc_error *error)
{
    for (size_t i = 0; i < sketches->keys.count; i++) {
        const char *name = sketches->keys.items[i];
        hc_view form = hc_key_take_part(&key);
        HC_TRY(hc_buffer_print(text, error, "%s%s=%s", i ? ", " : " in the group ", name, form.size ? "" : "null"));
        if (form.size)
            HC_TRY(hc_key_append_label(hc_parse_key(hc_view_of(name)), form, text, error));
    }
    return HC_OK;
}

hc_shown hc_show_group(const hc_sketches *sketches, const hc_group *group)
{
    hc_buffer text = {0};
    hc_error ignored;
    hc_shown shown = {""};
    if (describe_group(sketches, hc_group_key(sketches, group), &text, &ignored) == HC_OK &&
        hc_buffer_append(&text, "", 1, &ignored) == HC_OK)
        shown = hc_show_name((const char *)text.data);
    hc_buffer_free(&text);
    return shown;
}
