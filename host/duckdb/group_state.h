/* What hc_count and hc_sketch keep for one group.
 *
 * DuckDB may make a state for nearly every row, and combine them later. So a state only lists the counters of its IDs
 * (id/identity.h), repeats and all. The newest few lie within it, and move together to a list on the heap, which saves
 * a cache miss for each. A full list is hashed into an hc_counter. Most groups never fill one, and are counted from
 * their IDs alone. */
#ifndef HC_DUCKDB_GROUP_STATE_H
#define HC_DUCKDB_GROUP_STATE_H

#include "engine/counter/counter.h"

enum {
    HC_SQL_FEW_IDS = 14, /* a state then takes two cache lines */
    HC_SQL_LONGEST_LIST = 1024,
    HC_SQL_MOST_LISTED = HC_SQL_LONGEST_LIST + HC_SQL_FEW_IDS
};

typedef struct {
    hc_counter counter;
    uint64_t ids[];
} hc_sql_list;

/* All zeros is an empty one. */
typedef struct {
    uint16_t few_count;
    uint16_t list_count;
    uint16_t list_capacity;
    uint8_t precision; /* 0 until hc_sketch has seen a row, and for hc_count */
    hc_sql_list *list;
    uint64_t few[HC_SQL_FEW_IDS];
} hc_sql_group;

/* For when all places of `few` are taken. */
hc_status hc_sql_group_make_room(hc_sql_group *group, hc_error *error);

HC_ALWAYS_INLINE hc_status hc_sql_group_add(hc_sql_group *group, uint64_t id, hc_error *error)
{
    if (__builtin_expect(group->few_count == HC_SQL_FEW_IDS, 0))
        HC_TRY(hc_sql_group_make_room(group, error));
    group->few[group->few_count++] = id;
    return HC_OK;
}

hc_status hc_sql_group_add_many(hc_sql_group *group, const uint64_t *ids, size_t count, hc_error *error);
hc_status hc_sql_group_add_null(hc_sql_group *group, hc_error *error);
/* `other` stays as it is: a window's threads share it. */
hc_status hc_sql_group_merge(hc_sql_group *group, const hc_sql_group *other, hc_error *error);
hc_status hc_sql_group_estimate(hc_sql_group *group, uint64_t *estimate, hc_error *error);
/* The cell is lent, and may lie in `space`. */
hc_status hc_sql_group_cell(hc_sql_group *group, uint64_t space[HC_SQL_MOST_LISTED], hc_cell *cell, hc_error *error);
void hc_sql_group_free(hc_sql_group *group);

#endif
