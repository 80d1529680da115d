/* What a file's head settles for all its rows. */
#ifndef HC_INPUT_CSV_LAYOUT_H
#define HC_INPUT_CSV_LAYOUT_H

#include "input/csv/echo.h"
#include "input/text/staging.h"

typedef struct {
    hc_csv_dialect dialect;
    size_t least_fields;
    size_t most_fields;  /* more than the least if the header ends in separators; any after these must be empty */
    size_t usual_fields; /* those of the first rows; the vector scan takes only rows that have as many */
    hc_csv_echo_finder echoes;
} hc_csv_layout;

static inline bool hc_csv_row_fits(const hc_csv_layout *layout, const hc_csv_row *row)
{
    return !row->spoiled_field && row->fields >= layout->least_fields && row->filled <= layout->most_fields;
}

#endif
