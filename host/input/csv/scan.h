/* Turns text into the wanted fields of its valid rows. They are staged: a scan has no other effect, so one that began
 * at a wrong guess is simply dropped. */
#ifndef HC_INPUT_CSV_SCAN_H
#define HC_INPUT_CSV_SCAN_H

#include "input/csv/grammar.h"
#include "input/reader.h"

#define HC_CSV_NOWHERE SIZE_MAX

/* What the header settles for all rows. */
typedef struct {
    hc_csv_dialect dialect;
    size_t least_fields;
    size_t most_fields; /* more than the least if the header ends in separators; any after these must be empty */
    hc_view header;     /* as written, padded: a row like it is left out. Empty if there is none. */
} hc_csv_layout;

typedef struct {
    const hc_csv_layout *layout;
    const hc_selection *selection;
    const hc_read_options *options;
} hc_csv_scanner;

typedef struct {
    hc_buffer values; /* an hc_view for each row that is not null */
    hc_buffer valid;  /* a byte for each row */
    size_t present;
} hc_csv_column;

/* All zeros is ready for use. Offsets count from the start of the text. */
typedef struct {
    size_t rows;
    hc_buffer row_starts;   /* a uint32_t offset for each row */
    hc_csv_column *columns; /* in the order of the selection */
    size_t end;             /* where the scan stopped: at a bad row, an unfinished one, or the end */
    bool met_bad_row;
    uint64_t skipped_rows;
    size_t repeated_header; /* the first; or HC_CSV_NOWHERE */
    size_t skipped_lines;   /* the first skipped row of several lines; or HC_CSV_NOWHERE */

    size_t column_capacity;
    hc_buffer rewritten; /* values with their escapes undone */
    uint8_t *spare;      /* its unused part */
    hc_buffer raw_fields;
    hc_buffer index;
} hc_csv_staging;

/* Stages the rows from the row start at `start`. The text is padded, and must outlive the staged values. */
hc_status hc_csv_scan(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                      hc_error *error);
/* The same by the state machine alone: the oracle of the tests. */
hc_status hc_csv_scan_plainly(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                              hc_error *error);
void hc_csv_staging_free(hc_csv_staging *staging);

/* Where the first row end of a text that starts in an unknown state is likely to be: the offset after it, or the
 * text's size. */
size_t hc_csv_guess_row_start(const hc_csv_layout *layout, hc_view text);

static inline bool hc_csv_row_fits(const hc_csv_layout *layout, const hc_csv_row *row)
{
    return !row->spoiled_field && row->fields >= layout->least_fields && row->filled <= layout->most_fields;
}

#endif
