/* What sketches remember of how each metric was counted, so that a merge can refuse two that only share a name. */
#ifndef HC_ENGINE_AGGREGATE_LINEAGE_H
#define HC_ENGINE_AGGREGATE_LINEAGE_H

#include "engine/query/plan.h"

typedef struct {
    char *metric;
    uint64_t filter;              /* a fingerprint of the FILTER, or of having none; 0 unless AS has named the metric */
    uint16_t makes[HC_MOST_KEYS]; /* of each part's values, as scan/mixed_types.h has them */
} hc_lineage;

/* Sorted by name. A metric of which nothing is known has none. All zeros is empty. */
typedef struct {
    hc_lineage *items;
    size_t count;
} hc_lineages;

/* Takes in what `other` knows of the metric, and ignores its name. Fails if that contradicts what is known. */
hc_status hc_lineages_add(hc_lineages *all, hc_view metric, const hc_lineage *other, hc_error *error);
/* For each of the plan's metrics. `mixed` is the scan's, or NULL. */
struct hc_mixed_types;
hc_status hc_lineages_add_plan(hc_lineages *all, const hc_plan *plan, const struct hc_mixed_types *mixed,
                               hc_error *error);
/* NULL if nothing is known. */
const hc_lineage *hc_lineage_of(const hc_lineages *all, const char *metric);
void hc_lineages_free(hc_lineages *all);

#endif
