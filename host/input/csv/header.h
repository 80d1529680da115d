/* The first row of delimited text: the dialect, and the names of the columns. */
#ifndef HC_INPUT_CSV_HEADER_H
#define HC_INPUT_CSV_HEADER_H

#include "input/csv/layout.h"

typedef struct {
    hc_csv_layout layout;
    hc_field *fields;
    size_t field_count;
    uint64_t line;   /* of the first row */
    bool is_in_file; /* the first row is the names */

    hc_error advice;   /* how else the first row could be read; or empty */
    bool is_ambiguous; /* no row may be counted until the advice is followed */

    hc_buffer names;
} hc_csv_header;

/* `header` starts as zeros, and is to be freed after a failure too. It points into `top`, which moves on to the rows,
 * and may then read no further. */
hc_status hc_csv_header_read(hc_text_top *top, hc_csv_header *header, hc_error *error);
void hc_csv_header_free(hc_csv_header *header);

#endif
