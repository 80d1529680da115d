/* What hc_count and hc_sketch keep for one group.
 *
 * DuckDB may make a state for nearly every row, and combine them later. So a state only lists the hashes of its IDs,
 * repeats and all. The newest few lie within it, and move together to a list on the heap, which saves a cache miss for
 * each. A full list is added to a sketch. Most groups never fill one, and are counted from their hashes alone. Once the
 * sketch has registers, each row raises its own at once. */
#ifndef HC_DUCKDB_GROUP_STATE_H
#define HC_DUCKDB_GROUP_STATE_H

#include "engine/aggregate/sketches.h"
#include "kernels/hash.h"

enum {
    HC_SQL_FEW_IDS = 14, /* a state then takes two cache lines */
    HC_SQL_LONGEST_LIST = 1024,
    HC_SQL_MOST_LISTED = HC_SQL_LONGEST_LIST + HC_SQL_FEW_IDS,
    HC_SQL_HAS_REGISTERS = UINT16_MAX
};

typedef struct {
    hc_cell cell; /* knows nothing of the listed hashes */
    uint64_t hashes[];
} hc_sql_list;

/* An empty one has zeros before `few`. */
typedef struct {
    uint16_t few_count; /* or HC_SQL_HAS_REGISTERS; nothing is listed then */
    uint16_t list_count;
    uint16_t list_capacity;
    uint8_t precision; /* 0 for the default */
    hc_sql_list *list;
    union {
        uint64_t few[HC_SQL_FEW_IDS];
        struct {
            uint8_t *ranks; /* those of the list's cell */
            uint64_t precision;
            uint64_t values; /* beyond the cell's */
        } registers;
    };
} hc_sql_group;

/* For when all places of `few` are taken. */
hc_status hc_sql_group_make_room(hc_sql_group *group, hc_error *error);

HC_ALWAYS_INLINE hc_status hc_sql_group_add(hc_sql_group *group, uint64_t hash, hc_error *error)
{
    if (__builtin_expect(group->few_count == HC_SQL_FEW_IDS, 0))
        HC_TRY(hc_sql_group_make_room(group, error));
    if (group->few_count != HC_SQL_HAS_REGISTERS) {
        group->few[group->few_count++] = hash;
        return HC_OK;
    }
    uint32_t precision = (uint32_t)group->registers.precision;
    uint8_t *highest = &group->registers.ranks[hc_register_of(hash, precision)];
    uint8_t rank = (uint8_t)hc_rank_of(hash, precision);
    group->registers.values++;
    *highest = HC_MAX(*highest, rank);
    return HC_OK;
}

hc_shape hc_sql_group_shape(const hc_sql_group *group);
/* Takes counters (id/identity.h) in place of hashes, and no more than a list holds. */
hc_status hc_sql_group_add_counters(hc_sql_group *group, const uint64_t *counters, size_t count, hc_error *error);
hc_status hc_sql_group_add_null(hc_sql_group *group, hc_error *error);
/* `other` stays as it is: a window's threads share it. */
hc_status hc_sql_group_merge(hc_sql_group *group, const hc_sql_group *other, hc_error *error);
hc_status hc_sql_group_estimate(hc_sql_group *group, uint64_t *estimate, hc_error *error);
/* The cell is lent, and may lie in `space`. */
hc_status hc_sql_group_cell(hc_sql_group *group, uint64_t space[HC_SQL_MOST_LISTED], hc_cell *cell, hc_error *error);
void hc_sql_group_free(hc_sql_group *group);

static inline bool hc_sql_group_has_rows(const hc_sql_group *group)
{
    return group->few_count || group->list;
}

#endif
