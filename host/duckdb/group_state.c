#include "duckdb/group_state.h"

#include <assert.h>
#include <stdlib.h>

#include "backend/cpu/philox.h"
#include "sketch/sets/hash_set.h"

enum {
    SPARE_PLACES = 6 * HC_SQL_FEW_IDS, /* beyond twice what a list needs, so that a short one is not moved often */
    SLOTS_PER_ID = 8 /* so that a probe seldom meets another ID, which would be a mispredicted branch */
};

/* So that the list exists, and can hold `count`. */
static hc_status reserve(hc_sql_group *group, size_t count, hc_error *error)
{
    assert(count <= HC_SQL_LONGEST_LIST);
    if (group->list && count <= group->list_capacity)
        return HC_OK;
    size_t capacity = HC_MIN(2 * count + SPARE_PLACES, HC_SQL_LONGEST_LIST);
    hc_sql_list *list = realloc(group->list, sizeof *list + capacity * sizeof *list->ids);
    if (!list)
        return hc_fail_no_memory(error);
    if (!group->list) {
        unsigned precision = group->precision ? group->precision : hc_kind_facts_of(HC_KIND_HLL)->default_precision;
        list->counter =
            (hc_counter){.kind = HC_KIND_HLL, .precision = (uint8_t)precision, .isa = (uint8_t)hc_best_isa()};
    }
    group->list = list;
    group->list_capacity = (uint16_t)capacity;
    return HC_OK;
}

static hc_status add_to_counter(hc_sql_group *group, const uint64_t *ids, size_t count, hc_error *error)
{
    hc_counter *counter = &group->list->counter;
    /* A full list touches nearly every line of the registers. In order, they come sooner than one miss at a time. */
    const uint8_t *ranks = counter->body ? hc_sketch_ranks(&counter->body->cell.sketch) : NULL;
    size_t lines = ((size_t)1 << counter->precision) / HC_CACHE_LINE;
    for (size_t line = 0; ranks && lines <= count && line < lines; line++)
        __builtin_prefetch(ranks + line * HC_CACHE_LINE, 1);
    return hc_counter_add_integers(counter, (const int64_t *)ids, count, error);
}

/* So that `count` more fit at the list's end. */
static hc_status make_room_in_list(hc_sql_group *group, size_t count, hc_error *error)
{
    if (group->list_count + count > HC_SQL_LONGEST_LIST) {
        HC_TRY(add_to_counter(group, group->list->ids, group->list_count, error));
        group->list_count = 0;
    }
    return reserve(group, group->list_count + count, error);
}

hc_status hc_sql_group_make_room(hc_sql_group *group, hc_error *error)
{
    if (group->list_count + HC_SQL_FEW_IDS > group->list_capacity)
        HC_TRY(make_room_in_list(group, HC_SQL_FEW_IDS, error));
    memcpy(group->list->ids + group->list_count, group->few, sizeof group->few);
    group->list_count += HC_SQL_FEW_IDS;
    group->few_count = 0;
    return HC_OK;
}

hc_status hc_sql_group_add_many(hc_sql_group *group, const uint64_t *ids, size_t count, hc_error *error)
{
    if (count <= HC_SQL_FEW_IDS) {
        for (size_t i = 0; i < count; i++)
            HC_TRY(hc_sql_group_add(group, ids[i], error));
        return HC_OK;
    }
    if (count >= HC_SQL_LONGEST_LIST) {
        HC_TRY(reserve(group, 0, error));
        return hc_counter_add_integers(&group->list->counter, (const int64_t *)ids, count, error);
    }
    HC_TRY(make_room_in_list(group, count, error));
    memcpy(group->list->ids + group->list_count, ids, count * sizeof *ids);
    group->list_count += count;
    return HC_OK;
}

hc_status hc_sql_group_add_null(hc_sql_group *group, hc_error *error)
{
    HC_TRY(reserve(group, 0, error));
    HC_TRY(hc_counter_need_body(&group->list->counter, error));
    group->list->counter.body->cell.nulls++;
    return HC_OK;
}

static bool has_only_listed_ids(const hc_sql_group *group)
{
    return !group->list || !group->list->counter.body;
}

hc_status hc_sql_group_merge(hc_sql_group *group, const hc_sql_group *other, hc_error *error)
{
    HC_TRY(hc_sql_group_add_many(group, other->few, other->few_count, error));
    if (other->list)
        HC_TRY(hc_sql_group_add_many(group, other->list->ids, other->list_count, error));
    if (has_only_listed_ids(other))
        return HC_OK;
    HC_TRY(reserve(group, 0, error));
    return hc_counter_merge(&group->list->counter, &other->list->counter, error);
}

/* Copies the listed IDs without their repeats, and returns how many that leaves. */
static size_t copy_distinct(const hc_sql_group *group, uint64_t *distinct)
{
    /* Each slot holds 0, or one more than an index into `distinct`. */
    uint16_t slots[SLOTS_PER_ID * HC_SQL_LONGEST_LIST];
    unsigned bits = 64 - (unsigned)__builtin_clzll(SLOTS_PER_ID * HC_MAX(group->list_count, HC_SQL_FEW_IDS) - 1);
    memset(slots, 0, sizeof *slots << bits);
    size_t count = 0;
    for (size_t i = 0; i < (size_t)group->few_count + group->list_count; i++) {
        uint64_t id = i < group->few_count ? group->few[i] : group->list->ids[i - group->few_count];
        size_t slot = (id ^ id >> 32) * HC_SPREAD >> (64 - bits);
        while (slots[slot] && distinct[slots[slot] - 1] != id)
            slot = (slot + 1) & (((size_t)1 << bits) - 1);
        if (!slots[slot]) {
            distinct[count++] = id;
            slots[slot] = (uint16_t)count;
        }
    }
    return count;
}

static hc_status hash_all(hc_sql_group *group, hc_error *error)
{
    HC_TRY(reserve(group, 0, error));
    HC_TRY(hc_counter_need_body(&group->list->counter, error));
    HC_TRY(add_to_counter(group, group->list->ids, group->list_count, error));
    HC_TRY(add_to_counter(group, group->few, group->few_count, error));
    group->list_count = group->few_count = 0;
    return hc_counter_flush(&group->list->counter, error);
}

hc_status hc_sql_group_estimate(hc_sql_group *group, uint64_t *estimate, hc_error *error)
{
    /* Philox is a bijection, and a sketch of the default precision is exact for more IDs than can be listed. */
    assert(!group->precision);
    uint64_t distinct[HC_SQL_MOST_LISTED];
    if (has_only_listed_ids(group)) {
        *estimate = copy_distinct(group, distinct);
        return HC_OK;
    }
    HC_TRY(hash_all(group, error));
    return hc_counter_estimate(&group->list->counter, estimate, NULL, NULL, error);
}

hc_status hc_sql_group_cell(hc_sql_group *group, uint64_t space[HC_SQL_MOST_LISTED], hc_cell *cell, hc_error *error)
{
    size_t values = (size_t)group->few_count + group->list_count;
    if (has_only_listed_ids(group) && values && values <= hc_small_set_limit(HC_KIND_HLL, group->precision)) {
        size_t count = copy_distinct(group, space);
        hc_hash_counters(hc_best_isa(), space, count, 0, space);
        *cell = (hc_cell){hc_borrowed_set(space, count), values, 0};
        return HC_OK;
    }
    HC_TRY(hash_all(group, error));
    *cell = group->list->counter.body->cell;
    return HC_OK;
}

void hc_sql_group_free(hc_sql_group *group)
{
    if (!has_only_listed_ids(group))
        hc_counter_clear(&group->list->counter);
    free(group->list);
    group->list = NULL;
}
