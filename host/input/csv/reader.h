/* Delimited text behind the interface of all readers. */
#ifndef HC_INPUT_CSV_READER_H
#define HC_INPUT_CSV_READER_H

#include "input/csv/rows/layout.h"
#include "input/text/top.h"

/* It may take `top` over, and then leaves it empty. */
hc_status hc_csv_reader_create(hc_text_top *top, hc_reader **reader, hc_error *error);

/* borders.c: where rows start in the middle of a file, without parsing up to there. */

/* For a chunk: the offset after the likely first row end of a text that starts in an unknown state, or the text's
 * size. A wrong guess costs a second scan, never a wrong count. */
size_t hc_csv_guess_row_start(const hc_csv_layout *layout, hc_view text);
/* For a shard of a plain file: the grammar's state at `offset`, proven. The rows begin at `body`. */
hc_status hc_csv_find_state(hc_source *source, const hc_csv_dialect *dialect, uint64_t body, uint64_t offset,
                            hc_csv_state *state, hc_error *error);

/* faults.c: the words for what is wrong with a row. Each failure is HC_BAD_INPUT, and still lacks its place. */

/* These two are as in hc_text_format. */
hc_status hc_csv_fail_bad_row(const hc_csv_layout *layout, const hc_text_top *top, hc_view text, size_t last_lines,
                              hc_error *error);
hc_status hc_csv_check_row_may_end(const hc_csv_layout *layout, const hc_text_top *top, hc_csv_state state, hc_view row,
                                   hc_error *error);
hc_status hc_csv_fail_bad_header(const hc_csv_layout *layout, const hc_text_top *top, hc_view written, hc_error *error);

/* "comma", "tab", "none", or the character. */
hc_shown hc_csv_delimiter_name(uint8_t delimiter);

#endif
