/* Stages the wanted values of rows: one row by the state machine (staging.c), or a whole text by vectors (scan.c). */
#ifndef HC_INPUT_CSV_ROWS_SCAN_H
#define HC_INPUT_CSV_ROWS_SCAN_H

#include "input/csv/rows/scanner.h"
#include "input/text/staging.h"

/* The staging has just begun. Gives what hc_csv_stage_row would on each row, up to a bad or an unfinished one. */
hc_status hc_csv_scan(const hc_csv_scanner *scanner, hc_staging *staging, hc_error *error);
/* Takes the row at the staging's `end`, which stays as it is if that row is unfinished or bad. */
hc_status hc_csv_stage_row(const hc_csv_scanner *scanner, hc_staging *staging, hc_error *error);
/* Empty for a null. */
hc_view hc_csv_staged_value(const hc_csv_scanner *scanner, hc_staging *staging, size_t selected, hc_view raw_field);

typedef enum {
    HC_CSV_DATA_ROW,
    HC_CSV_EMPTY_ROW,
    HC_CSV_REMARK,
    HC_CSV_TOTAL_ROW,
    HC_CSV_BAD_ROW
} hc_csv_row_kind;

hc_csv_row_kind hc_csv_kind_of_row(const hc_csv_scanner *scanner, hc_view written, const hc_csv_row *row);

#endif
