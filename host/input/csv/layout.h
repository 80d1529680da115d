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

/* Whether a row has several lines, each with the separators of a whole row. */
bool hc_csv_lines_look_like_rows(const hc_csv_layout *layout, hc_view row);

/* How the rows of a text fare under a layout. Empty rows and remarks are neither good nor bad. */
typedef struct {
    size_t good;
    size_t bad;
    size_t quoted; /* rows with a field that is quoted as it should be, which shows that the writer does quote */
    bool ends_in_quotes;
} hc_csv_census;

hc_csv_census hc_csv_take_census(const hc_csv_layout *layout, hc_view text);
bool hc_csv_writer_quotes(const hc_csv_layout *layout, const hc_csv_census *census);

/* Keeps RFC 4180 if the head parses so. Otherwise it changes the dialect to backslash escapes, or else to no quoting,
 * if the head parses under that. */
void hc_csv_choose_quoting(hc_csv_layout *layout, const hc_read_options *options, hc_view head, bool is_whole_file);

#endif
