/* Where rows start in the middle of a file, without parsing up to there. */
#ifndef HC_INPUT_CSV_BORDERS_H
#define HC_INPUT_CSV_BORDERS_H

#include "input/csv/rows/layout.h"

/* For a chunk: the offset after the likely first row end of a text that starts in an unknown state, or the text's
 * size. A wrong guess costs a second scan, never a wrong count. */
size_t hc_csv_guess_row_start(const hc_csv_layout *layout, hc_view text);
/* For a shard of a plain file: the grammar's state at `offset`, proven. The rows begin at `body`. */
hc_status hc_csv_find_state(hc_source *source, const hc_csv_dialect *dialect, uint64_t body, uint64_t offset,
                            hc_csv_state *state, hc_error *error);

#endif
