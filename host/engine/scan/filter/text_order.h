/* What follows from the order of texts' bytes. */
#ifndef HC_ENGINE_SCAN_FILTER_TEXT_ORDER_H
#define HC_ENGINE_SCAN_FILTER_TEXT_ORDER_H

#include "engine/query/condition.h"

/* Whether the predicate, which has no bucket, is a test such as name < M. */
bool hc_orders_by_bytes(const hc_predicate *predicate);
void hc_order_texts(const hc_predicate *predicate, const hc_values *texts, uint8_t *verdicts);

/* Of all texts from one to the other, for a comparison or a pattern without a bucket. */
hc_verdict hc_judge_texts(const hc_predicate *predicate, hc_view least, hc_view greatest);

#endif
