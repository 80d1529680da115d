/* Reads a lookup (input/lookup.h) row by row, from the chunks of its keys and of its values.
 *
 * To the row scan it is one flat column, whose chunk has no pages or statistics of its own. A page's header does not
 * tell how many rows start in a list's page, so a row group with a lookup is read from its start, by one thread. */
#ifndef HC_PARQUET_LOOKUP_H
#define HC_PARQUET_LOOKUP_H

#include "input/parquet/row_cursor.h"

typedef struct hc_pq_lookup_cursor hc_pq_lookup_cursor;

/* As hc_pq_footer_chunks, for a selection that has lookups. Their chunks point into `stored`. */
hc_status hc_pq_lookup_chunks(const hc_pq_file *file, const hc_selection *selection, hc_buffer *stored,
                              hc_buffer *chunks, hc_error *error);

/* `*cursor` starts as NULL, and keeps its memory from chunk to chunk. */
hc_status hc_pq_lookup_start(hc_pq_lookup_cursor **cursor, const hc_pq_file *file, const hc_pq_chunk *chunk,
                             hc_error *error);
/* `row` never goes back. */
hc_status hc_pq_lookup_read(const hc_pq_step *step, hc_pq_lookup_cursor *cursor, uint64_t row, size_t rows,
                            hc_column *column, hc_error *error);
void hc_pq_lookup_finish(const hc_pq_step *step, hc_pq_lookup_cursor *cursor);
void hc_pq_lookup_destroy(hc_pq_lookup_cursor *cursor);

#endif
