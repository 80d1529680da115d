/* A condition on one column as ranges of ordinals, with a verdict each.
 *
 * The ranges' ends are found by asking the predicates themselves, in a binary search, so the two cannot disagree. */
#ifndef HC_ENGINE_SCAN_FILTER_RANGES_H
#define HC_ENGINE_SCAN_FILTER_RANGES_H

#include "engine/scan/filter/ordinals.h"

typedef struct {
    size_t count;
    hc_buffer starts;   /* int64, ascending from the least that there is */
    hc_buffer verdicts; /* a byte each */
} hc_ranges;

/* `ranges` is all zeros at first, and needs hc_ranges_free even after a failure. */
hc_status hc_ranges_bind(hc_ranges *ranges, hc_node *node, const hc_ordinals *ordinals, hc_error *error);
void hc_ranges_free(hc_ranges *ranges);

/* Both arrays have room for 64 more, and `ordinals` is aligned to a cache line. */
void hc_ranges_look_up(const hc_ranges *ranges, hc_isa isa, int64_t *ordinals, size_t count, uint8_t *verdicts);
/* Of all ordinals from one to the other. */
hc_verdict hc_ranges_judge(const hc_ranges *ranges, int64_t least, int64_t greatest);

#endif
