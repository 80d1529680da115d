/* Gives pages to a device's decoder as they are stored, where their values are only hashed. Those that it cannot take
 * the host decodes as usual. */
#ifndef HC_PARQUET_OFFLOAD_H
#define HC_PARQUET_OFFLOAD_H

#include "input/parquet/row_cursor.h"

/* The CPU time, in seconds, that a device would save on the chunk; 0 unless that is clearly worth feeding one. */
double hc_pq_device_saving(const hc_pq_file *file, const hc_pq_chunk *chunk);
/* Sets the step's decoder. `share` of the file's rows will be read. */
hc_status hc_pq_find_decoder(hc_pq_step *step, double share, hc_error *error);

/* With no regard to rows: if `*taken`, the device counts the whole page. `dictionary` is a finder's. */
hc_status hc_pq_offload_page(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *dictionary,
                             const hc_pq_page *page, bool *taken, hc_error *error);

/* Before each batch of rows: sets `is_on_device` in every cursor. Those that are `needed` have found their pages, and
 * so have all if that is NULL. */
hc_status hc_pq_choose_sides(const hc_pq_step *step, hc_pq_row_cursor *cursors, const bool *needed, hc_error *error);
/* In place of hc_pq_row_cursor_read: the column gets the rows' positions on the device. */
hc_status hc_pq_offload_rows(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, size_t rows,
                             hc_column *column, hc_error *error);

#endif
