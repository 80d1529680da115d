/* Finds the line on which a table starts, below any title or comments, and its separator. */
#ifndef HC_INPUT_CSV_FIRST_ROW_H
#define HC_INPUT_CSV_FIRST_ROW_H

#include "input/csv/rows/grammar.h"

typedef struct {
    size_t offset;
    uint8_t delimiter; /* 0: none */
    uint8_t rival;     /* a separator that does just as well; or 0 */
    bool has_wanted_name;
    size_t passed_over; /* a later line that has more of the wanted names, but is below too full a line; or 0 */
} hc_csv_first_row;

/* The header is the line with the most wanted names among those that have more values than all lines above them.
 * Where no line has any, it is the first line, unless a later one is words above data. A file without a header starts
 * at its first line that is no remark. `delimiter` is 0 unless it was named. */
hc_csv_first_row hc_csv_find_first_row(hc_view head, uint8_t delimiter, const hc_read_options *options);

/* Whether the row has a number, a date, a UUID or an e-mail address. */
bool hc_csv_row_has_data(const hc_csv_dialect *dialect, hc_view row);

#endif
