/* The first row of delimited text: the dialect, and the names of the columns. */
#ifndef HC_INPUT_CSV_HEADER_H
#define HC_INPUT_CSV_HEADER_H

#include "input/csv/header_or_data.h"
#include "input/csv/rows/layout.h"

typedef struct {
    hc_csv_layout layout;
    hc_field *fields;
    size_t field_count;
    uint64_t line; /* of the first row */
    hc_csv_verdict verdict;
    hc_buffer names;
} hc_csv_header;

/* `header` starts as zeros, and is to be freed after a failure too. It points into `top`, which moves on to the rows,
 * and may then read no further. */
hc_status hc_csv_header_read(hc_text_top *top, hc_csv_header *header, hc_error *error);
void hc_csv_header_free(hc_csv_header *header);

#endif
