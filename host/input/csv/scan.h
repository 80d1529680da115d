/* Turns text into the wanted fields of its valid rows. They are staged: a scan has no other effect, so one that began
 * at a wrong guess is simply dropped. */
#ifndef HC_INPUT_CSV_SCAN_H
#define HC_INPUT_CSV_SCAN_H

#include "input/csv/index.h"
#include "input/reader.h"

#define HC_CSV_NOWHERE SIZE_MAX

/* What the header settles for all rows. */
typedef struct {
    hc_csv_dialect dialect;
    size_t least_fields;
    size_t most_fields;  /* more than the least if the header ends in separators; any after these must be empty */
    size_t usual_fields; /* those of the first rows; rows with as many take the fast way */
    hc_view header;      /* as written: a row like it is left out. Empty if there is none. */
} hc_csv_layout;

typedef struct {
    const hc_csv_layout *layout;
    const hc_selection *selection;
    const hc_read_options *options;
    hc_csv_rhythm *rhythm;
    uint32_t *mark_of_field; /* which of a row's marks ends the field, if one does */
    size_t marks_in_row;     /* the last is the row's end */
    bool is_special[256]; /* a field with no such byte at either end, and no escape, is its own value */
} hc_csv_scanner;

typedef struct {
    hc_buffer values; /* an hc_view for each row that is not null */
    hc_buffer valid;  /* a byte for each row */
    size_t present;
} hc_csv_column;

/* All zeros is ready for use. Offsets count from the start of the text. */
typedef struct {
    size_t rows;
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
    hc_buffer marks;
} hc_csv_staging;

/* The arguments outlive the scanner. All zeros may be freed too. */
hc_status hc_csv_scanner_init(hc_csv_scanner *scanner, const hc_csv_layout *layout, const hc_selection *selection,
                              const hc_read_options *options, hc_error *error);
void hc_csv_scanner_free(hc_csv_scanner *scanner);

/* Stages the rows from the row start at `start`. The text is padded, and must outlive the staged values. */
hc_status hc_csv_scan(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                      hc_error *error);
/* The same by the state machine alone: the oracle of the tests. */
hc_status hc_csv_scan_plainly(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                              hc_error *error);
/* Where the staged row of that number starts. */
size_t hc_csv_find_staged_row(const hc_csv_scanner *scanner, hc_view text, size_t start, size_t row);
void hc_csv_staging_free(hc_csv_staging *staging);

static inline bool hc_csv_row_fits(const hc_csv_layout *layout, const hc_csv_row *row)
{
    return !row->spoiled_field && row->fields >= layout->least_fields && row->filled <= layout->most_fields;
}

#endif
