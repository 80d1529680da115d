/* How a file's writer treats quotes, going by its head. */
#ifndef HC_INPUT_CSV_QUOTING_H
#define HC_INPUT_CSV_QUOTING_H

#include "input/csv/rows/layout.h"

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
hc_status hc_csv_choose_quoting(hc_csv_layout *layout, const hc_read_options *options, hc_view head, bool is_whole_file,
                                hc_error *error);

#endif
