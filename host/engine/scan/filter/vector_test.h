/* A condition on one column, bound to that column's type, so that it runs on many values at once.
 *
 * Whatever follows the order of the values becomes one set of ranges. Each other predicate gets the routine that suits
 * it, if there is one, and their verdicts are joined. An undecided verdict leaves the value to the definition. */
#ifndef HC_ENGINE_SCAN_FILTER_VECTOR_TEST_H
#define HC_ENGINE_SCAN_FILTER_VECTOR_TEST_H

#include "engine/query/condition.h"
#include "engine/scan/filter/ordinals.h"

/* One thread's. */
typedef struct hc_vector_test hc_vector_test;

/* The test must be destroyed even after a failure. */
hc_status hc_vector_test_create(hc_node *node, hc_type type, hc_isa isa, hc_vector_test **test, hc_error *error);
void hc_vector_test_destroy(hc_vector_test *test);

/* `verdicts` has HC_PADDING to spare. */
void hc_vector_test_run(hc_vector_test *test, const hc_values *values, uint8_t *verdicts);
/* Of all values from one to the other, but for NaNs. */
hc_verdict hc_vector_test_judge(const hc_vector_test *test, const hc_values *least, const hc_values *greatest);

/* patterns.c: a pattern on many texts at once. Each of its literals is looked for in the texts that are still left, and
 * only those that have them all are matched in full. */

/* At most HC_ORDINALS_AT_ONCE. A text on which the match fails is undecided. */
void hc_match_texts(const hc_predicate *predicate, hc_isa isa, const hc_values *texts, hc_pattern_memory *memory,
                    uint8_t *verdicts);

/* text_order.c: what follows from the order of texts' bytes. */

/* Whether the predicate, which has no bucket, is a test such as name < M. */
bool hc_orders_by_bytes(const hc_predicate *predicate);
void hc_order_texts(const hc_predicate *predicate, const hc_values *texts, uint8_t *verdicts);

/* Of all texts from one to the other, for a comparison or a pattern without a bucket. */
hc_verdict hc_judge_texts(const hc_predicate *predicate, hc_view least, hc_view greatest);

#endif
