/* Whole rows: batches that are aligned across columns. */
#ifndef HC_PARQUET_ROW_SCAN_H
#define HC_PARQUET_ROW_SCAN_H

#include "input/parquet/column.h"
#include "input/parquet/metadata/statistics.h"

typedef struct hc_pq_row_scan hc_pq_row_scan;

/* One thread's; all zeros at first. */
typedef struct {
    struct hc_pq_row_cursor *cursors;
    hc_column *batch_columns;
    hc_bounds *bounds;
    hc_pq_bound_views *bound_views;
    size_t capacity;
    hc_pq_window index_window;
} hc_pq_row_memory;

hc_status hc_pq_row_scan_create(const hc_pq_file *file, hc_pq_row_scan **scan, hc_error *error);
hc_status hc_pq_row_scan_step(hc_pq_row_scan *scan, hc_pq_step *step, hc_pq_row_memory *memory, bool *exhausted,
                              hc_error *error);
void hc_pq_row_scan_destroy(hc_pq_row_scan *scan);
void hc_pq_row_memory_free(hc_pq_row_memory *memory);

#endif
