/* A chunk's OffsetIndex and ColumnIndex: where its pages lie, and their statistics. One that makes no sense is passed
 * over, since the pages can be read without it. */
#ifndef HC_PARQUET_PAGE_INDEX_H
#define HC_PARQUET_PAGE_INDEX_H

#include "input/parquet/metadata/file.h"
#include "input/parquet/metadata/statistics.h"

typedef struct {
    uint64_t offset;
    uint64_t end;
    uint64_t first_row; /* in the row group */
    uint64_t end_row;
    hc_pq_statistics statistics;
} hc_pq_indexed_page;

/* All zeros at first. The pages follow one another, lie within the chunk, and cover its rows. */
typedef struct {
    size_t count; /* 0: there is none */
    bool has_statistics;
    hc_buffer pages;
    hc_buffer column_index; /* which the statistics point into */
} hc_pq_page_index;

/* If the statistics are wanted and the chunk has none, it reads nothing. */
hc_status hc_pq_page_index_read(const hc_pq_file *file, const hc_pq_chunk *chunk, bool with_statistics,
                                hc_pq_window *window, hc_pq_page_index *index, hc_error *error);
void hc_pq_page_index_free(hc_pq_page_index *index);

const hc_pq_indexed_page *hc_pq_page_index_find(const hc_pq_page_index *index, uint64_t row);

#endif
