/* hc_read, which gives a store or sketch files as rows: the keys, the metric's name, and its sketch. */
#include <stdlib.h>

#include "duckdb/extension.h"
#include "engine/output/keys.h"
#include "engine/output/printer.h"

enum {
    /* Large sketches have many kilobytes each, so a chunk gets fewer rows than it could hold. */
    ROWS_PER_CHUNK = 256,
    MOST_DECIMAL_DIGITS = 38,
    MILLISECOND_SCALE = 3,
    NANOSECOND_SCALE = 9
};

typedef struct {
    hc_sketches *sketches;
    hc_table *keys; /* a row for each group; then the fields "metric" and "sketch", which only lend their names */
} stored_rows;

typedef struct {
    size_t next_row;
    size_t column_count;
    idx_t columns[]; /* those that the query uses */
} scan;

static void destroy_rows(void *data)
{
    stored_rows *rows = data;
    hc_table_destroy(rows->keys);
    hc_sketches_destroy(rows->sketches);
    free(rows);
}

/* The library opens the files itself, so DuckDB's own guard would not stop it. */
static hc_status check_access(duckdb_bind_info info, hc_error *error)
{
    duckdb_client_context context;
    duckdb_table_function_get_client_context(info, &context);
    duckdb_value external = duckdb_client_context_get_config_option(context, "enable_external_access", NULL);
    bool is_allowed = external && duckdb_get_bool(external);
    duckdb_destroy_value(&external);
    duckdb_destroy_client_context(&context);
    return is_allowed ? HC_OK : hc_fail(error, HC_BAD_USAGE, "it reads files, and enable_external_access is off");
}

static hc_status add_path(duckdb_value value, hc_names *paths, hc_error *error)
{
    bool is_text =
        !duckdb_is_null_value(value) && duckdb_get_type_id(duckdb_get_value_type(value)) == DUCKDB_TYPE_VARCHAR;
    char *path = is_text ? duckdb_get_varchar(value) : NULL;
    hc_status status = path ? hc_names_add(paths, hc_view_of(path), error)
                            : hc_fail(error, HC_BAD_USAGE, "it takes a path, or a list of paths");
    duckdb_free(path);
    return status;
}

static hc_status read_paths(duckdb_value value, hc_names *paths, hc_error *error)
{
    if (duckdb_is_null_value(value) || duckdb_get_type_id(duckdb_get_value_type(value)) != DUCKDB_TYPE_LIST)
        return add_path(value, paths, error);
    hc_status status = HC_OK;
    for (idx_t i = 0; status == HC_OK && i < duckdb_get_list_size(value); i++) {
        duckdb_value element = duckdb_get_list_child(value, i);
        status = add_path(element, paths, error);
        duckdb_destroy_value(&element);
    }
    return status;
}

static hc_status load(duckdb_bind_info info, hc_sketches **sketches, hc_error *error)
{
    HC_TRY(check_access(info, error));
    hc_options options = *hc_options_or_defaults(NULL);
    duckdb_value partial = duckdb_bind_get_named_parameter(info, "allow_partial");
    options.allow_partial = partial && !duckdb_is_null_value(partial) && duckdb_get_bool(partial);
    duckdb_destroy_value(&partial);
    duckdb_value named = duckdb_bind_get_parameter(info, 0);
    hc_names paths = {0};
    hc_status status = read_paths(named, &paths, error);
    if (status == HC_OK)
        status = hc_sketches_load((const char *const *)paths.items, paths.count, &options, sketches, error);
    hc_names_free(&paths);
    duckdb_destroy_value(&named);
    return status;
}

static hc_status make_keys(stored_rows *rows, hc_error *error)
{
    const hc_sketches *sketches = rows->sketches;
    hc_table *table = hc_table_create();
    hc_table_add_keys(table, "group.", sketches);
    hc_table_add_field(table, HC_FIELD_TEXT, "metric");
    hc_table_add_field(table, HC_FIELD_TEXT, "sketch");
    for (size_t i = 0; i < sketches->group_count; i++) {
        hc_table_repeat_keys(table, hc_group_key(sketches, hc_walk_to_group(sketches, i)), 1);
        hc_table_put_null(table);
        hc_table_put_null(table);
    }
    HC_TRY(hc_table_finish(table, HC_OK, &rows->keys, error));
    for (size_t key = 0; key < sketches->keys.count; key++)
        HC_TRY(hc_field_refuse_misfits(&rows->keys->fields[key], error));
    return HC_OK;
}

static duckdb_logical_type type_of(const hc_table_field *field)
{
    static const duckdb_type types[] = {[HC_CELL_TEXT] = DUCKDB_TYPE_VARCHAR,
                                        [HC_CELL_BYTES] = DUCKDB_TYPE_BLOB,
                                        [HC_CELL_BOOLEAN] = DUCKDB_TYPE_BOOLEAN,
                                        [HC_CELL_INTEGER] = DUCKDB_TYPE_BIGINT,
                                        [HC_CELL_UNSIGNED] = DUCKDB_TYPE_UBIGINT,
                                        [HC_CELL_REAL] = DUCKDB_TYPE_DOUBLE,
                                        [HC_CELL_DATE] = DUCKDB_TYPE_DATE,
                                        [HC_CELL_TIME] = DUCKDB_TYPE_TIME,
                                        [HC_CELL_INSTANT] = DUCKDB_TYPE_TIMESTAMP_TZ,
                                        [HC_CELL_LOCAL_TIME] = DUCKDB_TYPE_TIMESTAMP};
    if (field->type == HC_CELL_DECIMAL)
        return duckdb_create_decimal_type(MOST_DECIMAL_DIGITS, field->scale);
    if (field->scale == NANOSECOND_SCALE)
        return duckdb_create_logical_type(field->type == HC_CELL_TIME ? DUCKDB_TYPE_TIME_NS
                                                                      : DUCKDB_TYPE_TIMESTAMP_TZ_NS);
    return duckdb_create_logical_type(types[field->type]);
}

static void bind(duckdb_bind_info info)
{
    hc_error error;
    stored_rows *rows = calloc(1, sizeof *rows);
    if (rows)
        duckdb_bind_set_bind_data(info, rows, destroy_rows);
    hc_status status = rows ? load(info, &rows->sketches, &error) : hc_fail_no_memory(&error);
    if (status != HC_OK || make_keys(rows, &error) != HC_OK) {
        bool is_partial = strstr(error.message, "--allow-partial");
        hc_sql_message("hc_read", &error);
        hc_error_append(&error, "%s", is_partial ? ". To read the rest: allow_partial := true" : "");
        duckdb_bind_set_error(info, error.message);
        return;
    }
    for (size_t field = 0; field < rows->keys->field_count; field++) {
        duckdb_logical_type type = field + 1 < rows->keys->field_count ? type_of(&rows->keys->fields[field])
                                                                       : duckdb_create_logical_type(DUCKDB_TYPE_BLOB);
        duckdb_bind_add_result_column(info, hc_table_heading(rows->keys, field), type);
        duckdb_destroy_logical_type(&type);
    }
    duckdb_bind_set_cardinality(info, rows->sketches->group_count * rows->sketches->columns.count, true);
}

/* It runs on one thread, which keeps the rows in the order of their keys. */
static void start_scan(duckdb_init_info info)
{
    size_t count = duckdb_init_get_column_count(info);
    scan *state = calloc(1, sizeof *state + count * sizeof *state->columns);
    if (!state) {
        duckdb_init_set_error(info, "hc_read: out of memory");
        return;
    }
    for (; state->column_count < count; state->column_count++)
        state->columns[state->column_count] = duckdb_init_get_column_index(info, state->column_count);
    duckdb_init_set_init_data(info, state, free);
}

static hc_status set_text(duckdb_vector vector, idx_t row, hc_view text, hc_error *error)
{
    duckdb_error_data fault = duckdb_valid_utf8_check((const char *)text.data, text.size);
    if (fault) {
        duckdb_destroy_error_data(&fault);
        return hc_fail(error, HC_BAD_INPUT, "'%s' is not UTF-8, which DuckDB's texts must be", hc_show(text).text);
    }
    duckdb_unsafe_vector_assign_string_element_len(vector, row, (const char *)text.data, text.size);
    return HC_OK;
}

static hc_status set_key(duckdb_vector vector, idx_t row, const hc_table_field *field, size_t group, hc_error *error)
{
    if (hc_field_is_null(field, group)) {
        hc_sql_set_null(vector, row);
        return HC_OK;
    }
    if (hc_field_has_texts(field))
        return set_text(vector, row, hc_field_text(field, group), error);
    void *value = memcpy((uint8_t *)duckdb_vector_get_data(vector) + row * field->width, hc_field_cell(field, group),
                         field->width);
    /* DuckDB has no instants in milliseconds. */
    if (field->type == HC_CELL_INSTANT && field->scale == MILLISECOND_SCALE &&
        __builtin_mul_overflow(*(int64_t *)value, 1000, (int64_t *)value))
        return hc_fail(error, HC_BAD_INPUT, "a key lies outside the range of DuckDB's timestamps");
    return HC_OK;
}

static hc_status set_value(const stored_rows *rows, size_t index, idx_t column, duckdb_vector vector, idx_t row,
                           hc_error *error)
{
    const hc_sketches *sketches = rows->sketches;
    size_t group = index / sketches->columns.count;
    size_t metric = index % sketches->columns.count;
    const hc_cell *cell = &sketches->groups[group]->cells[metric];
    if (column < sketches->keys.count)
        return set_key(vector, row, &rows->keys->fields[column], group, error);
    if (column == sketches->keys.count)
        return set_text(vector, row, hc_view_of(sketches->columns.items[metric]), error);
    return hc_sql_set_cell(vector, row, sketches, sketches->columns.items[metric], cell, error);
}

static void give_rows(duckdb_function_info info, duckdb_data_chunk output)
{
    const stored_rows *rows = duckdb_function_get_bind_data(info);
    scan *state = duckdb_function_get_init_data(info);
    size_t total = rows->sketches->group_count * rows->sketches->columns.count;
    size_t count = HC_MIN(total - state->next_row, ROWS_PER_CHUNK);
    hc_error error;
    hc_status status = HC_OK;
    /* For count(*), DuckDB asks for a column that we do not have. */
    for (size_t i = 0; i < state->column_count && state->columns[i] < rows->keys->field_count; i++)
        for (size_t row = 0; row < count && status == HC_OK; row++)
            status = set_value(rows, state->next_row + row, state->columns[i], duckdb_data_chunk_get_vector(output, i),
                               row, &error);
    state->next_row += count;
    duckdb_data_chunk_set_size(output, count);
    if (status != HC_OK)
        duckdb_function_set_error(info, hc_sql_message("hc_read", &error));
}

bool hc_sql_add_read(duckdb_connection connection)
{
    duckdb_logical_type any = duckdb_create_logical_type(DUCKDB_TYPE_ANY);
    duckdb_logical_type boolean = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN);
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_table_function_set_name(function, "hc_read");
    duckdb_table_function_add_parameter(function, any);
    duckdb_table_function_add_named_parameter(function, "allow_partial", boolean);
    duckdb_table_function_supports_projection_pushdown(function, true);
    duckdb_table_function_set_bind(function, bind);
    duckdb_table_function_set_init(function, start_scan);
    duckdb_table_function_set_function(function, give_rows);
    bool added = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_table_function(&function);
    duckdb_destroy_logical_type(&any);
    duckdb_destroy_logical_type(&boolean);
    return added;
}
