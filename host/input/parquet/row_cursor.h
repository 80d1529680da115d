/* Reads one column row by row, or a list entry by entry. Errors name the place. */
#ifndef HC_PARQUET_ROW_CURSOR_H
#define HC_PARQUET_ROW_CURSOR_H

#include "input/parquet/column.h"

/* All zeros at first. Its memory is kept from chunk to chunk. */
typedef struct hc_pq_row_cursor {
    hc_pq_column column;
    hc_pq_page_finder finder;
    hc_pq_page page;
    size_t rows_left; /* in the page */
    size_t values_left;
    bool dictionary_given;
    uint64_t released; /* the offset up to which the chunk has been let go */
    hc_buffer indices;
    hc_buffer valid;
} hc_pq_row_cursor;

/* Starts at the page that `cursor->finder` is before, and passes over the rows before `row` of the row group. */
hc_status hc_pq_row_cursor_start(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, hc_error *error);
/* While the chunk has rows: lowers `*rows` to what one read can give, which is at least 1. */
hc_status hc_pq_row_cursor_limit(const hc_pq_step *step, hc_pq_row_cursor *cursor, size_t *rows, hc_error *error);
hc_status hc_pq_row_cursor_read(const hc_pq_step *step, hc_pq_row_cursor *cursor, size_t rows, hc_column *column,
                                hc_error *error);
void hc_pq_row_cursor_finish(const hc_pq_step *step, hc_pq_row_cursor *cursor);
void hc_pq_row_cursor_free(hc_pq_row_cursor *cursor);

#endif
