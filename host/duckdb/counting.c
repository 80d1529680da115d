/* hc_count and hc_sketch. */
#include <inttypes.h>

#include "backend/cpu/philox.h"
#include "duckdb/group_state.h"
#include "duckdb/ids.h"

enum {
    ROWS_AHEAD = 32 /* how far to prefetch, since the states of many groups lie anywhere in memory */
};

static hc_sql_group *group_of(duckdb_aggregate_state state)
{
    return (hc_sql_group *)state;
}

static idx_t state_size(duckdb_function_info info)
{
    (void)info;
    return sizeof(hc_sql_group);
}

static void init(duckdb_function_info info, duckdb_aggregate_state state)
{
    (void)info;
    memset(group_of(state), 0, offsetof(hc_sql_group, few));
}

static hc_status set_precision(hc_sql_group *group, int64_t precision, hc_error *error)
{
    const hc_kind_facts *facts = hc_kind_facts_of(HC_KIND_HLL);
    if (precision < facts->least_precision || precision > facts->most_precision)
        return hc_fail(error, HC_BAD_USAGE, "the precision is %" PRId64 ", but must be from %u to %u", precision,
                       facts->least_precision, facts->most_precision);
    if (group->precision && group->precision != precision)
        return hc_fail(error, HC_BAD_USAGE, "the precision is %d in one row and %" PRId64 " in another",
                       group->precision, precision);
    group->precision = (uint8_t)precision;
    return HC_OK;
}

/* The stable interface does not show constant arguments at binding, so every row brings the precision. */
static hc_status set_precisions(duckdb_data_chunk rows, duckdb_aggregate_state *states, hc_error *error)
{
    if (duckdb_data_chunk_get_column_count(rows) == 1)
        return HC_OK;
    duckdb_vector vector = duckdb_data_chunk_get_vector(rows, 1);
    const int64_t *precisions = duckdb_vector_get_data(vector);
    const uint64_t *validity = duckdb_vector_get_validity(vector);
    for (size_t row = 0, count = duckdb_data_chunk_get_size(rows); row < count; row++) {
        if (hc_sql_is_null(validity, row))
            return hc_fail(error, HC_BAD_USAGE, "the precision is NULL");
        int64_t precision = precisions[row];
        if (!precision || group_of(states[row])->precision != precision)
            HC_TRY(set_precision(group_of(states[row]), precision, error));
    }
    return HC_OK;
}

typedef struct {
    hc_sql_ids ids;
    const uint64_t *validity;
    duckdb_aggregate_state *states;
    bool counts_nulls;
} chunk;

/* Lists the rows that hold an ID. */
static hc_status select_ids(const chunk *input, uint32_t first, uint32_t end, uint32_t *rows, size_t *count,
                            hc_error *error)
{
    if (!input->validity) {
        /* Always all of them, since a compiler uses vectors for a fixed number. */
        for (uint32_t i = 0; i < HC_SQL_BLOCK; i++)
            rows[i] = first + i;
        *count = end - first;
        return HC_OK;
    }
    size_t found = 0;
    for (uint32_t row = first; row < end; row++) {
        rows[found] = row;
        found += !hc_sql_is_null(input->validity, row);
    }
    *count = found;
    for (uint32_t row = first; input->counts_nulls && found < end - first && row < end; row++)
        if (hc_sql_is_null(input->validity, row))
            HC_TRY(hc_sql_group_add_null(group_of(input->states[row]), error));
    return HC_OK;
}

/* ROWS_AHEAD more states follow the last. */
HC_ALWAYS_INLINE hc_status add_each(const duckdb_aggregate_state *states, const uint64_t *hashes, size_t count,
                                    hc_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const uint8_t *later = (const uint8_t *)states[i + ROWS_AHEAD];
        __builtin_prefetch(later, 1);
        __builtin_prefetch(later + sizeof(hc_sql_group) - 1, 1);
        const hc_sql_group *soon = group_of(states[i + ROWS_AHEAD / 2]);
        if (soon->few_count == HC_SQL_HAS_REGISTERS)
            __builtin_prefetch(soon->registers.ranks + hc_register_of(hashes[HC_MIN(i + ROWS_AHEAD / 2, count - 1)],
                                                                      soon->registers.precision),
                               1);
        HC_TRY(hc_sql_group_add(group_of(states[i]), hashes[i], error));
    }
    return HC_OK;
}

#ifdef HC_X86
/* For lzcnt: on AMD's processors, the older bsr takes longer than all the rest. */
HC_TARGET_AVX2 static hc_status add_each_avx2(const duckdb_aggregate_state *states, const uint64_t *hashes,
                                              size_t count, hc_error *error)
{
    return add_each(states, hashes, count, error);
}
#endif

static hc_status add_block(chunk *input, uint32_t first, uint32_t end, hc_error *error)
{
    uint32_t rows[HC_SQL_BLOCK];
    uint64_t space[HC_SQL_BLOCK];
    const uint64_t *counters;
    size_t count;
    HC_TRY(select_ids(input, first, end, rows, &count, error));
    if (!count)
        return HC_OK;
    HC_TRY(hc_sql_counters(&input->ids, rows, count, space, &counters, error));
    duckdb_aggregate_state *states = input->states;
    bool is_one_group = memcmp(states + first, states + first + 1, (end - first - 1) * sizeof(void *)) == 0;
    if (is_one_group)
        return hc_sql_group_add_counters(group_of(states[first]), counters, count, error);
    duckdb_aggregate_state of_ids[HC_SQL_BLOCK + ROWS_AHEAD];
    memcpy(of_ids, states + first, count * sizeof(void *));
    for (size_t i = count == end - first ? count : 0; i < count + ROWS_AHEAD; i++)
        of_ids[i] = states[rows[HC_MIN(i, count - 1)]];
    hc_isa isa = input->ids.identifier.isa;
    hc_hash_counters(isa, counters, count, 0, space);
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2)
        return add_each_avx2(of_ids, space, count, error);
#endif
    return add_each(of_ids, space, count, error);
}

static hc_status add_rows(duckdb_data_chunk rows, duckdb_aggregate_state *states, bool counts_nulls, hc_error *error)
{
    uint32_t count = (uint32_t)duckdb_data_chunk_get_size(rows);
    duckdb_vector vector = duckdb_data_chunk_get_vector(rows, 0);
    chunk input = {hc_sql_ids_of(vector, hc_options_identifier(hc_options_or_defaults(NULL))),
                   duckdb_vector_get_validity(vector), states, counts_nulls};
    hc_status status = HC_OK;
    for (uint32_t first = 0; status == HC_OK && first < count; first += HC_SQL_BLOCK)
        status = add_block(&input, first, HC_MIN(first + HC_SQL_BLOCK, count), error);
    hc_sql_ids_free(&input.ids);
    return status;
}

static void update_counts(duckdb_function_info info, duckdb_data_chunk rows, duckdb_aggregate_state *states)
{
    hc_error error;
    hc_sql_aggregate_fails(info, add_rows(rows, states, false, &error), &error);
}

static void update_sketches(duckdb_function_info info, duckdb_data_chunk rows, duckdb_aggregate_state *states)
{
    hc_error error;
    hc_status status = set_precisions(rows, states, &error);
    hc_sql_aggregate_fails(info, status == HC_OK ? add_rows(rows, states, true, &error) : status, &error);
}

static hc_status merge(hc_sql_group *into, const hc_sql_group *other, hc_error *error)
{
    if (other->precision && other->precision != into->precision)
        HC_TRY(set_precision(into, other->precision, error));
    return hc_sql_group_merge(into, other, error);
}

static void combine(duckdb_function_info info, duckdb_aggregate_state *sources, duckdb_aggregate_state *targets,
                    idx_t count)
{
    hc_error error;
    hc_status status = HC_OK;
    for (idx_t i = 0; status == HC_OK && i < count; i++) {
        __builtin_prefetch(targets[HC_MIN(i + ROWS_AHEAD, count - 1)], 1);
        status = merge(group_of(targets[i]), group_of(sources[i]), &error);
    }
    hc_sql_aggregate_fails(info, status, &error);
}

static void give_counts(duckdb_function_info info, duckdb_aggregate_state *states, duckdb_vector result, idx_t count,
                        idx_t offset)
{
    hc_error error;
    hc_status status = HC_OK;
    uint64_t *estimates = duckdb_vector_get_data(result);
    for (idx_t i = 0; status == HC_OK && i < count; i++)
        status = hc_sql_group_estimate(group_of(states[i]), &estimates[offset + i], &error);
    hc_sql_aggregate_fails(info, status, &error);
}

static hc_status give_sketch(hc_sql_group *group, duckdb_vector result, idx_t row, hc_error *error)
{
    /* Without a row, the precision is not known. */
    if (!hc_sql_group_has_rows(group))
        return hc_sql_set_blob(result, row, NULL, error);
    uint64_t space[HC_SQL_MOST_LISTED];
    hc_cell cell;
    HC_TRY(hc_sql_group_cell(group, space, &cell, error));
    hc_sketches settings = {.shape = hc_sql_group_shape(group)};
    return hc_sql_set_cell(result, row, &settings, "id", &cell, error);
}

static void give_sketches(duckdb_function_info info, duckdb_aggregate_state *states, duckdb_vector result, idx_t count,
                          idx_t offset)
{
    hc_error error;
    hc_status status = HC_OK;
    for (idx_t i = 0; status == HC_OK && i < count; i++)
        status = give_sketch(group_of(states[i]), result, offset + i, &error);
    hc_sql_aggregate_fails(info, status, &error);
}

static void destroy(duckdb_aggregate_state *states, idx_t count)
{
    for (idx_t i = 0; i < count; i++)
        hc_sql_group_free(group_of(states[i]));
}

const hc_sql_aggregate hc_sql_count = {state_size, init, update_counts, combine, give_counts, destroy};
const hc_sql_aggregate hc_sql_sketch = {state_size, init, update_sketches, combine, give_sketches, destroy};
