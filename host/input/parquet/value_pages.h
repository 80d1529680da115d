/* Decodes the pages of one chunk on the host, and gives their values to the sink with no regard to rows. */
#ifndef HC_PARQUET_VALUE_PAGES_H
#define HC_PARQUET_VALUE_PAGES_H

#include "input/parquet/used_entries.h"

/* One thread's; all zeros at first. */
typedef struct {
    hc_pq_column column;
    hc_pq_used_entries used;
} hc_pq_page_reader;

/* After its column's start. */
void hc_pq_page_reader_start(hc_pq_page_reader *reader);
/* `dictionary` is that of the chunk's hc_pq_page_finder. Adds the rows that start in the page to `*rows`. */
hc_status hc_pq_read_page(const hc_pq_step *step, hc_pq_page_reader *reader, const hc_pq_page *dictionary,
                          const hc_pq_page *page, uint64_t *rows, hc_error *error);
/* Hands over the dictionary's entries that the pages have used. */
hc_status hc_pq_page_reader_finish(const hc_pq_step *step, hc_pq_page_reader *reader, const hc_pq_page *dictionary,
                                   hc_error *error);
void hc_pq_page_reader_free(hc_pq_page_reader *reader);

#endif
