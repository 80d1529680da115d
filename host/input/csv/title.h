/* Hints that the first row is not the header. They decide what a message says, never how a file is read. */
#ifndef HC_INPUT_CSV_TITLE_H
#define HC_INPUT_CSV_TITLE_H

#include "input/csv/grammar.h"

/* A number, a date or time, a UUID or an e-mail address. */
bool hc_csv_looks_like_data(hc_view raw_field);

/* If the first row of `sample` looks like a title, the offset of the row that looks like the header; else 0.
 * `delimiter` is 0 unless the user or the file named it. */
size_t hc_csv_find_header_below_title(hc_view sample, uint8_t delimiter, uint8_t escape);

#endif
