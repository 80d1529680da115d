/* Reads one column row by row, or a list entry by entry. Errors name the place. */
#ifndef HC_PARQUET_ROW_CURSOR_H
#define HC_PARQUET_ROW_CURSOR_H

#include "input/parquet/column.h"
#include "input/parquet/metadata/page_index.h"

/* All zeros at first. Its memory is kept from chunk to chunk. */
typedef struct hc_pq_row_cursor {
    hc_pq_column column;
    hc_pq_page_finder finder;
    hc_pq_page page;
    uint64_t page_end_row; /* rows count from the row group's first */
    bool is_open;
    bool is_on_device; /* for the batch at hand */
    uint64_t next_row; /* of the open page */
    size_t values_left;
    hc_pq_page_index index;
    bool dictionary_given;
    uint64_t released; /* the offset up to which the chunk has been let go */
    hc_buffer indices;
    hc_buffer valid;
    struct hc_pq_lookup_cursor *lookup; /* the row scan reads a lookup's chunk with this instead */
} hc_pq_row_cursor;

/* Starts at the page that `cursor->finder` is before. After that, `row` never goes back. */
void hc_pq_row_cursor_start(hc_pq_row_cursor *cursor);
/* Says that the rows from `end_row` on will not be read next, so that their pages are not fetched ahead. */
void hc_pq_row_cursor_aim(hc_pq_row_cursor *cursor, uint64_t end_row);
/* Finds the page that holds `row`, and lowers `*rows` to what one read from there can give, which is at least 1. Pages
 * are not decompressed until they are read. */
hc_status hc_pq_row_cursor_limit(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, size_t *rows,
                                 hc_error *error);
hc_status hc_pq_row_cursor_read(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, size_t rows,
                                hc_column *column, hc_error *error);
void hc_pq_row_cursor_finish(const hc_pq_step *step, hc_pq_row_cursor *cursor);
void hc_pq_row_cursor_free(hc_pq_row_cursor *cursor);

#endif
