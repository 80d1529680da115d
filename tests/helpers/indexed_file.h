/* A Parquet file of optional INT64 columns, with statistics and a page index. */
#ifndef HC_TESTS_CONDITIONS_INDEXED_FILE_H
#define HC_TESTS_CONDITIONS_INDEXED_FILE_H

#include "base/buffer.h"

enum {
    COLUMNS = 4, /* named a, b, c and d */
    ROWS = 3000
};

#define NULL_CELL INT64_MIN

typedef struct {
    int64_t cells[COLUMNS][ROWS];
} table;

/* Each column has pages of another size. The caller frees it. */
hc_buffer write_indexed_file(const table *rows, size_t *index_start);

#endif
