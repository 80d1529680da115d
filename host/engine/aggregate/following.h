/* Counts a plan that has metrics with HAVING, which needs to know each ID's own rows.
 *
 * Each such metric gets a second aggregation in the same pass, into sketches that keep IDs: a `kmv` sample, or `exact`.
 * Its groups are finer than the plan's, so that they tell apart all that the HAVING asks about:
 *
 *     the plan's keys | the KEY of each count(DISTINCT KEY) | a number with a bit for each term whose test passes
 *
 * The last is left out if no term has a test. report/having.c then answers from these groups as from stored ones. */
#ifndef HC_ENGINE_AGGREGATE_FOLLOWING_H
#define HC_ENGINE_AGGREGATE_FOLLOWING_H

#include "engine/aggregate/aggregation.h"

/* The result has those sketches as `followed`. After a failure it must still be destroyed. */
hc_status hc_count_following(hc_scan *scan, hc_aggregation_job job, hc_sketches **sketches, hc_stats *stats,
                             hc_error *error);

#endif
