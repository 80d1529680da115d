/* What the files of the DuckDB extension share. It uses only DuckDB's stable C interface for extensions. */
#ifndef HC_DUCKDB_EXTENSION_H
#define HC_DUCKDB_EXTENSION_H

#include <duckdb_extension.h>

#include "engine/aggregate/sketches.h"

DUCKDB_EXTENSION_EXTERN

typedef struct {
    duckdb_aggregate_state_size state_size;
    duckdb_aggregate_init_t init;
    duckdb_aggregate_update_t update;
    duckdb_aggregate_combine_t combine;
    duckdb_aggregate_finalize_t finalize;
    duckdb_aggregate_destroy_t destroy;
} hc_sql_aggregate;

extern const hc_sql_aggregate hc_sql_count;
extern const hc_sql_aggregate hc_sql_sketch;
extern const hc_sql_aggregate hc_sql_merge;

bool hc_sql_add_read(duckdb_connection connection);

void hc_sql_estimate(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);
void hc_sql_bounds(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output);

/* For reading and writing BLOBs. Making them asks the system for its memory, so do it once for a chunk. */
hc_options hc_sql_options(void);
hc_status hc_sql_set_blob(duckdb_vector vector, idx_t row, const hc_sketches *sketches, hc_error *error);
/* A sketch file of one cell, without groups. Of `settings` it takes how the IDs were hashed. */
hc_status hc_sql_set_cell(duckdb_vector vector, idx_t row, const hc_sketches *settings, const char *column,
                          const hc_cell *cell, hc_error *error);
/* The error's message, for SQL. */
const char *hc_sql_message(const char *function, hc_error *error);
/* These stop the query, unless the status is HC_OK. */
void hc_sql_aggregate_fails(duckdb_function_info info, hc_status status, hc_error *error);
void hc_sql_scalar_fails(duckdb_function_info info, hc_status status, hc_error *error);

static inline bool hc_sql_is_null(const uint64_t *validity, idx_t row)
{
    return validity && !(validity[row / 64] >> row % 64 & 1);
}

static inline void hc_sql_set_null(duckdb_vector vector, idx_t row)
{
    duckdb_vector_ensure_validity_writable(vector);
    duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
}

static inline hc_view hc_sql_bytes(const duckdb_string_t *string)
{
    size_t size = string->value.inlined.length;
    bool is_inlined = size <= sizeof string->value.inlined.inlined;
    return (hc_view){(const uint8_t *)(is_inlined ? string->value.inlined.inlined : string->value.pointer.ptr), size};
}

#endif
