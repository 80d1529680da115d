/* hc_merge, hc_estimate and hc_bounds, which take BLOBs that hold sketch files. */
#include <stdlib.h>

#include "duckdb/extension.h"
#include "engine/aggregate/answer.h"
#include "engine/report/report.h"

hc_status hc_sql_set_blob(duckdb_vector vector, idx_t row, const hc_sketches *sketches, hc_error *error)
{
    if (!sketches) {
        hc_sql_set_null(vector, row);
        return HC_OK;
    }
    void *bytes;
    size_t size;
    HC_TRY(hc_sketches_to_bytes(sketches, &bytes, &size, error));
    if (size <= UINT32_MAX)
        duckdb_vector_assign_string_element_len(vector, row, bytes, size);
    free(bytes);
    return size <= UINT32_MAX ? HC_OK : hc_fail(error, HC_BAD_INPUT, "the sketch is larger than a BLOB's 4 GiB");
}

hc_status hc_sql_set_cell(duckdb_vector vector, idx_t row, const hc_sketches *settings, const char *column,
                          const hc_cell *cell, hc_error *error)
{
    /* Sketches that own nothing, and are only written. */
    union {
        hc_group group;
        uint8_t space[sizeof(hc_group) + sizeof(hc_cell)];
    } sole = {0};
    sole.group.cells[0] = *cell;
    hc_sketches lent = {.shape = settings->shape,
                        .id_rule = settings->id_rule,
                        .values_unknown = settings->values_unknown,
                        .columns = {(char **)&column, 1},
                        .threads = 1,
                        .groups = &(hc_group *){&sole.group},
                        .group_count = 1,
                        .budget.account = settings->budget.account};
    return hc_sql_set_blob(vector, row, &lent, error);
}

/* NULL for a null. */
static hc_status read_blob(duckdb_vector vector, idx_t row, const hc_options *options, hc_sketches **sketches,
                           hc_error *error)
{
    *sketches = NULL;
    if (hc_sql_is_null(duckdb_vector_get_validity(vector), row))
        return HC_OK;
    hc_view bytes = hc_sql_bytes((const duckdb_string_t *)duckdb_vector_get_data(vector) + row);
    return hc_sketches_from_bytes(bytes.data, bytes.size, options, sketches, error);
}

/* The state of hc_merge: NULL until there is a sketch. */
static hc_sketches **merged_of(duckdb_aggregate_state state)
{
    return (hc_sketches **)state;
}

static idx_t state_size(duckdb_function_info info)
{
    (void)info;
    return sizeof(hc_sketches *);
}

static void init(duckdb_function_info info, duckdb_aggregate_state state)
{
    (void)info;
    *merged_of(state) = NULL;
}

static hc_status merge(hc_sketches **merged, const hc_sketches *other, hc_error *error)
{
    if (!other)
        return HC_OK;
    if (!*merged) {
        hc_sketches_layout layout = hc_sketches_layout_of(other);
        HC_TRY(hc_sketches_create(&layout, merged, error));
    }
    /* The query has chosen to merge them, so they are joined whatever their names, under the one that sorts first. */
    const hc_names *names =
        strcmp(other->columns.items[0], (*merged)->columns.items[0]) < 0 ? &other->columns : &(*merged)->columns;
    hc_options options = *hc_options_or_defaults(NULL);
    if (other->columns.count == 1 && (*merged)->columns.count == 1)
        options.join_as = *names;
    return hc_merge(*merged, other, &options, error);
}

static void update(duckdb_function_info info, duckdb_data_chunk rows, duckdb_aggregate_state *states)
{
    hc_error error;
    hc_status status = HC_OK;
    hc_options options = hc_sql_options();
    for (idx_t row = 0; status == HC_OK && row < duckdb_data_chunk_get_size(rows); row++) {
        hc_sketches *sketches;
        status = read_blob(duckdb_data_chunk_get_vector(rows, 0), row, &options, &sketches, &error);
        if (status == HC_OK)
            status = merge(merged_of(states[row]), sketches, &error);
        hc_sketches_destroy(sketches);
    }
    hc_sql_aggregate_fails(info, status, &error);
}

static void combine(duckdb_function_info info, duckdb_aggregate_state *sources, duckdb_aggregate_state *targets,
                    idx_t count)
{
    hc_error error;
    hc_status status = HC_OK;
    for (idx_t i = 0; status == HC_OK && i < count; i++)
        status = merge(merged_of(targets[i]), *merged_of(sources[i]), &error);
    hc_sql_aggregate_fails(info, status, &error);
}

static void finalize(duckdb_function_info info, duckdb_aggregate_state *states, duckdb_vector result, idx_t count,
                     idx_t offset)
{
    hc_error error;
    hc_status status = HC_OK;
    for (idx_t i = 0; status == HC_OK && i < count; i++)
        status = hc_sql_set_blob(result, offset + i, *merged_of(states[i]), &error);
    hc_sql_aggregate_fails(info, status, &error);
}

static void destroy(duckdb_aggregate_state *states, idx_t count)
{
    for (idx_t i = 0; i < count; i++) {
        hc_sketches_destroy(*merged_of(states[i]));
        *merged_of(states[i]) = NULL;
    }
}

const hc_sql_aggregate hc_sql_merge = {state_size, init, update, combine, finalize, destroy};

/* For all groups together. */
static hc_status answer_of(const hc_sketches *sketches, const hc_options *options, hc_answer *answer, hc_error *error)
{
    if (sketches->columns.count != 1)
        return hc_fail(error, HC_BAD_INPUT, "the sketch holds %zu columns, so it has no single answer",
                       sketches->columns.count);
    HC_OWNED(hc_sketches) total = NULL;
    if (sketches->keys.count)
        HC_TRY(hc_roll_up(sketches, &(hc_names){0}, options, false, &total, error));
    const hc_sketches *whole = total ? total : sketches;
    return hc_answer_of_cell(whole, whole->groups[0]->cells, (hc_estimator)options->estimator, answer, error);
}

static void set_count(duckdb_vector vector, idx_t row, const uint64_t *count)
{
    if (count)
        ((int64_t *)duckdb_vector_get_data(vector))[row] = (int64_t)HC_MIN(*count, INT64_MAX);
    else
        hc_sql_set_null(vector, row);
}

/* The answer is NULL for a null, and for a sketch that lacks some of its rows. */
typedef void answer_writer(duckdb_vector output, idx_t row, const hc_answer *answer);

static void write_estimate(duckdb_vector output, idx_t row, const hc_answer *answer)
{
    set_count(output, row, answer ? &answer->estimate : NULL);
}

static void write_bounds(duckdb_vector output, idx_t row, const hc_answer *answer)
{
    set_count(duckdb_struct_vector_get_child(output, 0), row, answer ? &answer->low : NULL);
    set_count(duckdb_struct_vector_get_child(output, 1), row, answer ? &answer->high : NULL);
    if (!answer)
        hc_sql_set_null(output, row);
}

static void answer_rows(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output, answer_writer *write)
{
    hc_error error;
    hc_status status = HC_OK;
    hc_options options = hc_sql_options();
    for (idx_t row = 0; status == HC_OK && row < duckdb_data_chunk_get_size(input); row++) {
        hc_sketches *sketches;
        hc_answer answer;
        status = read_blob(duckdb_data_chunk_get_vector(input, 0), row, &options, &sketches, &error);
        if (status == HC_OK && sketches)
            status = answer_of(sketches, &options, &answer, &error);
        if (status == HC_OK)
            write(output, row, sketches && !hc_answer_is_unknown(&answer) ? &answer : NULL);
        hc_sketches_destroy(sketches);
    }
    hc_sql_scalar_fails(info, status, &error);
}

void hc_sql_estimate(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    answer_rows(info, input, output, write_estimate);
}

void hc_sql_bounds(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output)
{
    answer_rows(info, input, output, write_bounds);
}
