/* All that is worked out before the first row is scanned. */
#ifndef HC_INPUT_CSV_ROWS_SCANNER_H
#define HC_INPUT_CSV_ROWS_SCANNER_H

#include "input/csv/rows/index.h"
#include "input/csv/rows/layout.h"

/* Most fields are their own value. The others are told from their first and last byte: a field shows the signs that
 * both of those have, and then gets a closer look. */
enum {
    HC_CSV_SPECIAL_START = 1 << 0, /* a quote, a space, a backslash, or the start of a --null text */
    HC_CSV_SPECIAL_END = 1 << 1,
    HC_CSV_SIGN_OF_NULL = 1 << 2,
    HC_CSV_SIGN_OF_NA = 1 << 3,
    HC_CSV_SIGN_OF_REMARK = 1 << 4,
    HC_CSV_SIGN_OF_TOTAL = 1 << 5,
    HC_CSV_SIGN_OF_SUM = 1 << 6,  /* a total whose last letter also ends UUIDs and clocks */
    HC_CSV_SIGN_OF_WORD = 1 << 7, /* the same after other words, in a column whose own values end otherwise */

    HC_CSV_SPECIAL = HC_CSV_SPECIAL_START | HC_CSV_SPECIAL_END,
    HC_CSV_SIGNS_OF_TOTAL = HC_CSV_SIGN_OF_TOTAL | HC_CSV_SIGN_OF_SUM | HC_CSV_SIGN_OF_WORD
};

typedef struct {
    const hc_csv_layout *layout;
    const hc_selection *selection;
    const hc_read_options *options;
    hc_csv_pattern *pattern;
    uint32_t *mark_of_field; /* which of a row's marks ends the field, if one does */
    size_t marks_in_row;     /* the last is the row's end */
    uint8_t signs_of_first[256];
    uint8_t signs_of_last[256];
    uint8_t *signs_of_column; /* by place in the selection: those that matter there */
    bool awaits_totals;       /* in some column */
    bool distrusts_quotes;    /* as in TSV, where a quoted field must not swallow whole rows */
} hc_csv_scanner;

/* The arguments outlive the scanner. All zeros may be freed too. */
hc_status hc_csv_scanner_init(hc_csv_scanner *scanner, const hc_csv_layout *layout, const hc_selection *selection,
                              const hc_read_options *options, hc_error *error);
void hc_csv_scanner_free(hc_csv_scanner *scanner);

/* Turns on the rules that depend on what the wanted columns hold, given the head as it is staged without them.
 * Returns whether they may change the head's values. */
bool hc_csv_scanner_learn(hc_csv_scanner *scanner, const hc_staging *head);

/* Whether a row has several lines, each with the separators of a whole row. */
bool hc_csv_lines_look_like_rows(const hc_csv_layout *layout, hc_view row);

/* For a value that is not empty. */
static inline uint8_t hc_csv_signs_of(const hc_csv_scanner *scanner, hc_view value)
{
    return scanner->signs_of_first[value.data[0]] & scanner->signs_of_last[value.data[value.size - 1]];
}

#endif
