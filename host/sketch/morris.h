/* What Morris counters say, and their merge. They count events, not distinct IDs. kernels/morris.h has the step. */
#ifndef HC_SKETCH_MORRIS_H
#define HC_SKETCH_MORRIS_H

#include "kernels/morris.h"
#include "sketch/sketch.h"

typedef struct {
    double base;
    uint32_t copies; /* counters for each ID, side by side */
    bool takes_median;
    uint32_t seed;
    double events[HC_MORRIS_TOP + 1]; /* the estimate of one counter at each value */
    uint64_t thresholds[HC_MORRIS_TOP + 1];
} hc_morris_rule;

/* The base is from 1 to 16. */
hc_morris_rule hc_morris_rule_of(double base, uint32_t copies, bool takes_median, uint32_t seed);

/* These take one ID's counters. */
double hc_morris_events(const hc_morris_rule *rule, const uint8_t *counters);
/* The bounds are whole numbers. If a counter is saturated, `high` is INFINITY. */
hc_estimate hc_morris_bounds(const hc_morris_rule *rule, const uint8_t *counters);
bool hc_morris_is_saturated(const hc_morris_rule *rule, const uint8_t *counters);

/* Leaves `counters` distributed as if they had seen the events of `others` too. The random bits come from
 * `merge_number` and from each counter's place, which is `first_place` and up: never use such a pair twice. */
void hc_morris_merge_counters(const hc_morris_rule *rule, uint8_t *counters, const uint8_t *others, size_t count,
                              uint64_t first_place, uint32_t merge_number);

#endif
