/* The entry point, which registers the SQL functions, and the way their errors reach DuckDB. */
#include "duckdb/extension.h"

#include <stdlib.h>

/* Older releases hand an aggregate too few states under OVER (), and crash (duckdb/duckdb, issue 21537). */
enum {
    OLDEST_SAFE_MAJOR = 2
};

hc_options hc_sql_options(void)
{
    hc_options options = *hc_options_or_defaults(NULL);
    options.memory = hc_options_memory(&options);
    options.threads = 1;
    return options;
}

/* The library's advice names the command's flags, which SQL does not have. */
const char *hc_sql_message(const char *function, hc_error *error)
{
    char *advice = strchr(error->message, '\n');
    if (advice)
        *advice = '\0';
    hc_error_prepend(error, "%s: ", function);
    return error->message;
}

void hc_sql_aggregate_fails(duckdb_function_info info, hc_status status, hc_error *error)
{
    if (status != HC_OK)
        duckdb_aggregate_function_set_error(info,
                                            hc_sql_message(duckdb_aggregate_function_get_extra_info(info), error));
}

void hc_sql_scalar_fails(duckdb_function_info info, hc_status status, hc_error *error)
{
    if (status != HC_OK)
        duckdb_scalar_function_set_error(info, hc_sql_message(duckdb_scalar_function_get_extra_info(info), error));
}

/* Registers an overload for the first parameter, and one more for each further one. */
static bool add_aggregate(duckdb_connection connection, const char *name, const hc_sql_aggregate *steps,
                          duckdb_logical_type result, const duckdb_logical_type *parameters, size_t parameter_count)
{
    duckdb_aggregate_function_set overloads = duckdb_create_aggregate_function_set(name);
    duckdb_aggregate_function function = duckdb_create_aggregate_function();
    duckdb_aggregate_function_set_name(function, name);
    duckdb_aggregate_function_set_extra_info(function, (void *)name, NULL);
    duckdb_aggregate_function_set_return_type(function, result);
    duckdb_aggregate_function_set_functions(function, steps->state_size, steps->init, steps->update, steps->combine,
                                            steps->finalize);
    duckdb_aggregate_function_set_destructor(function, steps->destroy);
    duckdb_aggregate_function_set_special_handling(function); /* a sketch counts its nulls */
    bool added = true;
    for (size_t i = 0; i < parameter_count; i++) {
        duckdb_aggregate_function_add_parameter(function, parameters[i]);
        added &= duckdb_add_aggregate_function_to_set(overloads, function) == DuckDBSuccess;
    }
    added = added && duckdb_register_aggregate_function_set(connection, overloads) == DuckDBSuccess;
    duckdb_destroy_aggregate_function(&function);
    duckdb_destroy_aggregate_function_set(&overloads);
    return added;
}

static bool add_scalar(duckdb_connection connection, const char *name, duckdb_scalar_function_t compute,
                       duckdb_logical_type result, duckdb_logical_type parameter)
{
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, name);
    duckdb_scalar_function_set_extra_info(function, (void *)name, NULL);
    duckdb_scalar_function_set_return_type(function, result);
    duckdb_scalar_function_add_parameter(function, parameter);
    duckdb_scalar_function_set_function(function, compute);
    bool added = duckdb_register_scalar_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&function);
    return added;
}

static bool add_functions(duckdb_connection connection)
{
    duckdb_logical_type any = duckdb_create_logical_type(DUCKDB_TYPE_ANY);
    duckdb_logical_type number = duckdb_create_logical_type(DUCKDB_TYPE_BIGINT);
    duckdb_logical_type blob = duckdb_create_logical_type(DUCKDB_TYPE_BLOB);
    duckdb_logical_type bounds =
        duckdb_create_struct_type((duckdb_logical_type[]){number, number}, (const char *[]){"low", "high"}, 2);
    bool added =
        add_aggregate(connection, "hc_count", &hc_sql_count, number, &any, 1) &&
        add_aggregate(connection, "hc_sketch", &hc_sql_sketch, blob, (duckdb_logical_type[]){any, number}, 2) &&
        add_aggregate(connection, "hc_merge", &hc_sql_merge, blob, &blob, 1) &&
        add_scalar(connection, "hc_estimate", hc_sql_estimate, number, blob) &&
        add_scalar(connection, "hc_bounds", hc_sql_bounds, bounds, blob) && hc_sql_add_read(connection);
    duckdb_destroy_logical_type(&any);
    duckdb_destroy_logical_type(&number);
    duckdb_destroy_logical_type(&blob);
    duckdb_destroy_logical_type(&bounds);
    return added;
}

DUCKDB_CAPI_ENTRY_VISIBILITY bool headcount_init_c_api(duckdb_extension_info info,
                                                       struct duckdb_extension_access *access);

DUCKDB_EXTENSION_ENTRYPOINT(duckdb_connection connection, duckdb_extension_info info,
                            struct duckdb_extension_access *access)
{
    const char *version = duckdb_library_version();
    hc_error error;
    if (strtol(version + 1, NULL, 10) < OLDEST_SAFE_MAJOR)
        hc_error_set(&error, "headcount needs DuckDB %d.0 or later: %s would crash in a query with OVER ()",
                     OLDEST_SAFE_MAJOR, version);
    else if (!add_functions(connection))
        hc_error_set(&error, "headcount could not register its functions");
    else
        return true;
    access->set_error(info, error.message);
    return false;
}
