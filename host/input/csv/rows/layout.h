/* What a file's head decides for all its rows. */
#ifndef HC_INPUT_CSV_ROWS_LAYOUT_H
#define HC_INPUT_CSV_ROWS_LAYOUT_H

#include "input/csv/rows/repeated_header.h"
#include "input/text/staging.h"

typedef struct {
    const hc_read_options *options;
    hc_csv_dialect dialect;
    size_t least_fields;
    size_t most_fields;  /* more than the least if the header ends in separators; any after these must be empty */
    size_t usual_fields; /* those of the first rows; the vector scan takes only rows that have as many */
    hc_csv_header_matcher header;
} hc_csv_layout;

static inline bool hc_csv_row_fits(const hc_csv_layout *layout, const hc_csv_row *row)
{
    return !row->spoiled_field && row->fields >= layout->least_fields && row->filled <= layout->most_fields;
}

#endif
