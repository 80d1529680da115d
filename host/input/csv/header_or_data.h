/* Whether a table's first row is its header, where the wanted columns do not say so. */
#ifndef HC_INPUT_CSV_HEADER_OR_DATA_H
#define HC_INPUT_CSV_HEADER_OR_DATA_H

#include "input/csv/first_row.h"

/* The table's first row, which may be its header, and the head of what follows. */
typedef struct {
    hc_csv_first_row found;
    uint64_t passed_over_line; /* that of `found.passed_over` */
    const hc_csv_dialect *dialect;
    hc_csv_row row;
    hc_view written;
    hc_view below;
} hc_csv_table_start;

typedef struct {
    bool is_header;
    bool is_ambiguous; /* no row may be counted until the advice is followed */
    hc_error advice;   /* how else the row could be read; or empty */
} hc_csv_verdict;

/* `top` stands at the row. */
void hc_csv_judge_first_row(const hc_text_top *top, const hc_csv_table_start *start, hc_csv_verdict *verdict);

#endif
