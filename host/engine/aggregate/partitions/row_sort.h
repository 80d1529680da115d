/* Gathers one thread's rows, with a dense number for each one's cell, and passes them on as a run for each cell: a
 * counting sort. A run is hashed by vectors and finds its sketch in the cache, and takes half the room of its rows. */
#ifndef HC_ENGINE_AGGREGATE_PARTITIONS_ROW_SORT_H
#define HC_ENGINE_AGGREGATE_PARTITIONS_ROW_SORT_H

#include "engine/aggregate/codes/group_numbers.h"
#include "engine/aggregate/codes/words.h"
#include "engine/aggregate/partitions/scatter.h"

typedef struct {
    hc_scatter *scatter;
    size_t most_rows;
    size_t rows;
    size_t earlier_rows; /* these two: when there were half as many rows */
    size_t earlier_cells;
    size_t rows_to_pass_by; /* unsorted, since the last sort found nearly a cell for each row */
    hc_group_numbers cells;
    hc_buffer sizes;    /* for each cell: its rows, and then where its run ends */
    hc_buffer numbers;  /* for each row */
    hc_buffer counters; /* the same */
    hc_buffer sorted;
} hc_row_sort;

/* The scatter is borrowed. */
hc_row_sort hc_row_sort_start(const hc_sketches *sketches, hc_scatter *scatter);
void hc_row_sort_free(hc_row_sort *sort);

/* Up to a batch of rows, as for hc_scatter_rows. `values` is NULL in all calls, or in none. The codes are not constant,
 * nor listed while rows are passed by. */
hc_status hc_row_sort_add(hc_row_sort *sort, hc_row_codes cells, const void *values, size_t count, hc_error *error);
/* Scatters all that it holds. */
hc_status hc_row_sort_flush(hc_row_sort *sort, hc_error *error);

#endif
