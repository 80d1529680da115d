/* The words for what is wrong with a row. Each failure is HC_BAD_INPUT, and still lacks its place. */
#ifndef HC_INPUT_CSV_FAULTS_H
#define HC_INPUT_CSV_FAULTS_H

#include "input/csv/rows/layout.h"

/* These two are as in hc_text_format. */
hc_status hc_csv_fail_bad_row(const hc_csv_layout *layout, const hc_text_top *top, hc_view text, size_t last_lines,
                              hc_error *error);
hc_status hc_csv_check_row_may_end(const hc_csv_layout *layout, const hc_text_top *top, hc_csv_state state, hc_view row,
                                   hc_error *error);
hc_status hc_csv_fail_bad_header(const hc_csv_layout *layout, const hc_text_top *top, hc_view written, hc_error *error);

/* "comma", "tab", "none", or the character. */
hc_shown hc_csv_delimiter_name(uint8_t delimiter);

#endif
