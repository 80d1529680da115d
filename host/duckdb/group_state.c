#include "duckdb/group_state.h"

#include <assert.h>
#include <stdlib.h>

#include "backend/cpu/philox.h"
#include "engine/aggregate/answer.h"
#include "sketch/sets/hash_set.h"

enum {
    SPARE_PLACES = 6 * HC_SQL_FEW_IDS, /* beyond twice what a list needs, so that a short one is not moved often */
    SLOTS_PER_ID = 8 /* so that a probe seldom meets another ID, which would be a mispredicted branch */
};

hc_shape hc_sql_group_shape(const hc_sql_group *group)
{
    unsigned precision = group->precision ? group->precision : hc_kind_facts_of(HC_KIND_HLL)->default_precision;
    return (hc_shape){.kind = HC_KIND_HLL, .precision = precision};
}

static bool has_registers(const hc_sql_group *group)
{
    return group->few_count == HC_SQL_HAS_REGISTERS;
}

/* So that the list exists, and can hold `count`. */
static hc_status reserve(hc_sql_group *group, size_t count, hc_error *error)
{
    assert(count <= HC_SQL_LONGEST_LIST);
    if (group->list && count <= group->list_capacity)
        return HC_OK;
    size_t capacity = count ? HC_MIN(2 * count + SPARE_PLACES, HC_SQL_LONGEST_LIST) : 0;
    hc_sql_list *list = HC_TRY_ALLOC(realloc(group->list, sizeof *list + capacity * sizeof *list->hashes), error);
    if (!group->list)
        list->cell = (hc_cell){0};
    group->list = list;
    group->list_capacity = (uint16_t)capacity;
    return HC_OK;
}

static hc_status add_to_cell(hc_sql_group *group, const uint64_t *hashes, size_t count, hc_error *error)
{
    hc_shape shape = hc_sql_group_shape(group);
    HC_TRY(reserve(group, 0, error));
    group->list->cell.values += count;
    return hc_sketch_add(&shape, &group->list->cell.sketch, hashes, count, error);
}

/* Afterwards the cell knows of every row. */
static hc_status empty_into_cell(hc_sql_group *group, hc_error *error)
{
    HC_TRY(reserve(group, 0, error));
    if (!has_registers(group)) {
        HC_TRY(add_to_cell(group, group->list->hashes, group->list_count, error));
        HC_TRY(add_to_cell(group, group->few, group->few_count, error));
        group->list_count = group->few_count = 0;
        group->registers.values = 0;
    }
    group->list->cell.values += group->registers.values;
    group->registers.values = 0;
    /* Raising a register keeps all that the sketch knows of them true, and they never move. */
    group->registers.ranks = (uint8_t *)hc_sketch_ranks(&group->list->cell.sketch);
    group->registers.precision = hc_sql_group_shape(group).precision;
    group->few_count = group->registers.ranks ? HC_SQL_HAS_REGISTERS : 0;
    return HC_OK;
}

hc_status hc_sql_group_make_room(hc_sql_group *group, hc_error *error)
{
    if (group->list_count + HC_SQL_FEW_IDS > HC_SQL_LONGEST_LIST)
        return empty_into_cell(group, error);
    HC_TRY(reserve(group, group->list_count + HC_SQL_FEW_IDS, error));
    memcpy(group->list->hashes + group->list_count, group->few, sizeof group->few);
    group->list_count += HC_SQL_FEW_IDS;
    group->few_count = 0;
    return HC_OK;
}

static hc_status add_hashes(hc_sql_group *group, const uint64_t *hashes, size_t count, hc_error *error)
{
    if (count <= HC_SQL_FEW_IDS) {
        for (size_t i = 0; i < count; i++)
            HC_TRY(hc_sql_group_add(group, hashes[i], error));
        return HC_OK;
    }
    if (has_registers(group) || group->list_count + count > HC_SQL_LONGEST_LIST) {
        HC_TRY(add_to_cell(group, hashes, count, error));
        return empty_into_cell(group, error);
    }
    HC_TRY(reserve(group, group->list_count + count, error));
    memcpy(group->list->hashes + group->list_count, hashes, count * sizeof *hashes);
    group->list_count += count;
    return HC_OK;
}

hc_status hc_sql_group_add_counters(hc_sql_group *group, const uint64_t *counters, size_t count, hc_error *error)
{
    assert(count <= HC_SQL_LONGEST_LIST);
    uint64_t hashes[HC_SQL_LONGEST_LIST];
    hc_shape shape = hc_sql_group_shape(group);
    hc_filter filter = hc_sketch_filter(&shape, group->list ? &group->list->cell.sketch : &(hc_sketch){0});
    size_t kept = hc_hash_and_filter(hc_best_isa(), counters, count, shape.seed, filter, hashes);
    if (group->list)
        group->list->cell.values += count - kept;
    return add_hashes(group, hashes, kept, error);
}

hc_status hc_sql_group_add_null(hc_sql_group *group, hc_error *error)
{
    HC_TRY(reserve(group, 0, error));
    group->list->cell.nulls++;
    return HC_OK;
}

static bool is_only_listed(const hc_sql_group *group)
{
    return !group->list || (!group->list->cell.values && !group->list->cell.nulls);
}

hc_status hc_sql_group_merge(hc_sql_group *group, const hc_sql_group *other, hc_error *error)
{
    if (!is_only_listed(other)) {
        hc_shape shape = hc_sql_group_shape(group);
        HC_TRY(reserve(group, 0, error));
        HC_TRY(hc_cell_merge(&shape, &group->list->cell, &shape, &other->list->cell, error));
    }
    if (has_registers(other)) {
        group->list->cell.values += other->registers.values;
        return empty_into_cell(group, error);
    }
    if (other->list)
        HC_TRY(add_hashes(group, other->list->hashes, other->list_count, error));
    return add_hashes(group, other->few, other->few_count, error);
}

/* Appends those that `distinct` lacks, and returns its new count. A slot holds 0, or one more than an index into it. */
HC_ALWAYS_INLINE size_t append_distinct(const uint64_t *hashes, size_t count, uint16_t *restrict slots, unsigned bits,
                                        uint64_t *restrict distinct, size_t found)
{
    for (size_t i = 0; i < count; i++) {
        size_t slot = hashes[i] >> (64 - bits);
        while (slots[slot] && distinct[slots[slot] - 1] != hashes[i])
            slot = (slot + 1) & (((size_t)1 << bits) - 1);
        if (!slots[slot]) {
            distinct[found++] = hashes[i];
            slots[slot] = (uint16_t)found;
        }
    }
    return found;
}

/* Copies the listed hashes without their repeats, and returns how many that leaves. */
static size_t copy_distinct(const hc_sql_group *group, uint64_t *distinct)
{
    uint16_t slots[SLOTS_PER_ID * HC_SQL_LONGEST_LIST];
    unsigned bits = 64 - (unsigned)__builtin_clzll(SLOTS_PER_ID * HC_MAX(group->list_count, HC_SQL_FEW_IDS) - 1);
    memset(slots, 0, sizeof *slots << bits);
    size_t found = append_distinct(group->few, group->few_count, slots, bits, distinct, 0);
    return group->list ? append_distinct(group->list->hashes, group->list_count, slots, bits, distinct, found) : found;
}

hc_status hc_sql_group_cell(hc_sql_group *group, uint64_t space[HC_SQL_MOST_LISTED], hc_cell *cell, hc_error *error)
{
    size_t values = (size_t)group->few_count + group->list_count;
    hc_shape shape = hc_sql_group_shape(group);
    if (is_only_listed(group) && values && values <= hc_small_set_limit(shape.kind, shape.precision)) {
        *cell = (hc_cell){hc_borrowed_set(space, copy_distinct(group, space)), values, 0};
        return HC_OK;
    }
    HC_TRY(empty_into_cell(group, error));
    *cell = group->list->cell;
    return HC_OK;
}

hc_status hc_sql_group_estimate(hc_sql_group *group, uint64_t *estimate, hc_error *error)
{
    /* A sketch of the default precision is exact for more IDs than can be listed. */
    assert(!group->precision);
    uint64_t distinct[HC_SQL_MOST_LISTED];
    if (is_only_listed(group)) {
        *estimate = copy_distinct(group, distinct);
        return HC_OK;
    }
    hc_shape shape = hc_sql_group_shape(group);
    hc_estimate found;
    HC_TRY(empty_into_cell(group, error));
    const hc_cell *cell = &group->list->cell;
    HC_TRY(hc_sketch_estimate(&shape, &cell->sketch, HC_ESTIMATOR_DEFAULT, cell->values, &found, error));
    *estimate = hc_answer_of_estimate(&found, cell->values).estimate;
    return HC_OK;
}

void hc_sql_group_free(hc_sql_group *group)
{
    if (!group->list)
        return;
    hc_shape shape = hc_sql_group_shape(group);
    hc_cell_clear(&shape, &group->list->cell);
    free(group->list);
    group->list = NULL;
}
