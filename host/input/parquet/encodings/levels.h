/* Repetition and definition levels, which tell values from nulls and from empty lists. */
#ifndef HC_PARQUET_LEVELS_H
#define HC_PARQUET_LEVELS_H

#include "input/parquet/encodings/runs.h"
#include "input/parquet/metadata/page_finder.h"

typedef struct {
    size_t values;
    size_t nulls;
    size_t rows; /* that start in this page */
    hc_pq_runs repetitions;
    hc_pq_runs definitions;
} hc_pq_levels;

/* Takes a data page's levels from the front of `bytes`, and checks and counts them. `memory` backs the result. */
hc_status hc_pq_levels_take(hc_view *bytes, const hc_pq_page *page, const hc_pq_leaf *leaf, hc_isa isa,
                            hc_buffer *memory, hc_pq_levels *levels, hc_error *error);
/* For the next `count` rows of a column outside lists: 1 for a value and 0 for a null. `valid` has HC_PADDING to
 * spare. */
hc_status hc_pq_levels_read_valid(hc_pq_levels *levels, const hc_pq_leaf *leaf, size_t count, uint8_t *valid,
                                  size_t *present, hc_error *error);

#endif
