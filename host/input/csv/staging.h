/* Stages one row at a time, by the state machine. */
#ifndef HC_INPUT_CSV_STAGING_H
#define HC_INPUT_CSV_STAGING_H

#include "input/csv/scanner.h"
#include "input/text/staging.h"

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
