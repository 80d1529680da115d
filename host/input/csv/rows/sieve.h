/* A faster index for tidy text, on processors that can pack bytes (AVX-512 VBMI2). */
#ifndef HC_INPUT_CSV_ROWS_SIEVE_H
#define HC_INPUT_CSV_ROWS_SIEVE_H

#include "input/csv/rows/index.h"

enum {
    HC_CSV_LONGEST_SIEVED = 16 << 10
};

bool hc_csv_can_sieve(hc_isa isa);
/* As hc_csv_index_text, or false, with the index undefined. It declines a text with an irregular row, an escape, or a
 * quote that is not right at the border of a field. */
bool hc_csv_sieve_text(hc_isa isa, const hc_csv_dialect *dialect, const hc_csv_pattern *pattern, hc_view text,
                       hc_csv_index *index);

#endif
