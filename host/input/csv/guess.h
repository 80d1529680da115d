/* A guess at where a chunk's first row starts. A wrong one costs a second scan, never a wrong count. */
#ifndef HC_INPUT_CSV_GUESS_H
#define HC_INPUT_CSV_GUESS_H

#include "input/csv/layout.h"

/* The offset after the likely first row end of a text that starts in an unknown state, or the text's size. */
size_t hc_csv_guess_row_start(const hc_csv_layout *layout, hc_view text);

#endif
