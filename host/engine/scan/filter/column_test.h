/* The part of a condition that tests one column, as one thread runs it on whole batches. What the vector test
 * leaves open is evaluated once for each dictionary entry, or remembered by its bytes. */
#ifndef HC_ENGINE_SCAN_FILTER_COLUMN_TEST_H
#define HC_ENGINE_SCAN_FILTER_COLUMN_TEST_H

#include "engine/query/condition.h"

typedef struct hc_column_test hc_column_test;

hc_status hc_column_test_create(hc_node *node, hc_id_rule rule, hc_isa isa, hc_column_test **test, hc_error *error);
void hc_column_test_destroy(hc_column_test *test);

hc_status hc_column_test_judge(hc_column_test *test, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error);
/* A verdict for each row, undecided where the value cannot be compared. `dictionary` is a number, never 0, that changes
 * when the column's dictionary does. `verdicts` has HC_PADDING to spare. */
hc_status hc_column_test_run(hc_column_test *test, const hc_column *column, uint64_t dictionary, size_t rows,
                             uint8_t *verdicts, hc_error *error);
/* The error for an undecided row. */
hc_status hc_column_test_explain(hc_column_test *test, const hc_column *column, size_t row, hc_error *error);

#endif
