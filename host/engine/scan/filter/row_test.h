/* A whole condition as one thread runs it on batches of rows. What the bounds have decided is not evaluated again, and
 * a column is fetched only while some row's verdict may depend on it. */
#ifndef HC_ENGINE_SCAN_FILTER_ROW_TEST_H
#define HC_ENGINE_SCAN_FILTER_ROW_TEST_H

#include "engine/query/condition.h"

typedef struct hc_row_test hc_row_test;

/* A batch of the condition's columns. `dictionary` is as for hc_column_test_run. */
typedef struct {
    size_t rows;
    hc_status (*fetch)(void *context, size_t column, const hc_column **fetched, uint64_t *dictionary, hc_error *error);
    void *context;
} hc_tested_rows;

/* The condition has a root. The test must be destroyed even after a failure. */
hc_status hc_row_test_create(const hc_condition *condition, hc_isa isa, hc_row_test **test, hc_error *error);
void hc_row_test_destroy(hc_row_test *test);

/* From bounds for each of the condition's columns, within which the next rows must lie. */
hc_status hc_row_test_judge(hc_row_test *test, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error);
/* For each column, whether those rows' verdicts may depend on it. */
const bool *hc_row_test_needs(const hc_row_test *test);

/* Lends a verdict for each row, with HC_PADDING to spare. It is undecided if it hangs on a value that cannot be
 * compared. */
hc_status hc_row_test_run(hc_row_test *test, const hc_tested_rows *rows, uint8_t **verdicts, hc_error *error);
/* The error for an undecided row. */
hc_status hc_row_test_explain(hc_row_test *test, const hc_tested_rows *rows, size_t row, hc_error *error);

#endif
