/* Lines that are no rows: what spreadsheets and database shells put below the header, between the rows and at the end.
 */
#ifndef HC_INPUT_CSV_ROWS_NON_ROWS_H
#define HC_INPUT_CSV_ROWS_NON_ROWS_H

#include "input/csv/rows/layout.h"

/* What the values of a column look like. Words for null and for totals have no say. Nor have a few words below the
 * total of a column of numbers, such as "Average", or they would outvote the rows of a small file. */
typedef struct {
    size_t values;
    size_t with_digits;
    size_t coded; /* anything but plain words */
    size_t typed; /* numbers, dates and UUIDs */
    size_t words_to_pass;
} hc_csv_looks;

void hc_csv_looks_add(hc_csv_looks *looks, hc_view value);

/* Whether that many are all of a column's values, but for a few placeholders. */
static inline bool hc_csv_nearly_all(const hc_csv_looks *looks, size_t count)
{
    return count && 10 * (looks->values - count) <= count;
}

hc_view hc_csv_field_of(const hc_csv_dialect *dialect, hc_view row, size_t field);
/* The field that holds the row's only text, if that is a word such as "Total"; or HC_NOWHERE. */
size_t hc_csv_find_total(const hc_csv_layout *layout, hc_view row);
/* Whether a total in that field holds the sum of the rows before it, and more rows follow. */
bool hc_csv_has_subtotal(const hc_csv_layout *layout, hc_view head, size_t field);
/* The rule, or the line of types or of units, that `head` starts with; or nothing. */
hc_view hc_csv_find_subheader(const hc_csv_layout *layout, hc_view head);
/* Where the lines start that end `tail` and are no rows: empty ones, remarks, totals, and notes below an empty row.
 * `tail` starts at a line's start. */
size_t hc_csv_find_footer(const hc_csv_layout *layout, hc_view head, hc_view tail);

#endif
