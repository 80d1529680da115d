/* The wanted fields of a text's valid rows, held back: staging has no other effect, so a scan that began at a wrong
 * guess is simply dropped. The functions here take one row at a time, by the state machine. */
#ifndef HC_INPUT_CSV_STAGING_H
#define HC_INPUT_CSV_STAGING_H

#include "input/csv/scanner.h"

#define HC_CSV_NOWHERE SIZE_MAX

typedef struct {
    hc_buffer values; /* an hc_view for each row that is not null */
    hc_buffer valid;  /* a byte for each row */
    size_t present;
} hc_csv_column;

/* All zeros is ready for use. Offsets count from the start of the text. */
typedef struct {
    const hc_csv_scanner *scanner;
    hc_view text; /* padded; the staged values point into it */
    size_t start; /* a row start */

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

/* Drops what was staged before. */
hc_status hc_csv_staging_begin(hc_csv_staging *staging, const hc_csv_scanner *scanner, hc_view text, size_t start,
                               hc_error *error);
hc_status hc_csv_staging_reserve(hc_csv_staging *staging, size_t more_rows, hc_error *error);
/* Takes the row at `end`, which stays as it is if that row is unfinished or bad. */
hc_status hc_csv_stage_row(hc_csv_staging *staging, hc_error *error);
/* Empty for a null. */
hc_view hc_csv_staged_value(hc_csv_staging *staging, hc_view raw_field);
/* Where the staged row of that number starts. */
size_t hc_csv_find_staged_row(const hc_csv_staging *staging, size_t row);
void hc_csv_staging_free(hc_csv_staging *staging);

#endif
