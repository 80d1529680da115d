/* One plan's way from a scan's batches to sketches: each thread's sink, the back ends, and the merge at the end. */
#ifndef HC_ENGINE_AGGREGATE_AGGREGATION_H
#define HC_ENGINE_AGGREGATE_AGGREGATION_H

#include "engine/aggregate/sketches.h"
#include "engine/scan/scan.h"
#include "engine/scan/stats.h"

typedef struct hc_aggregation hc_aggregation;

/* The plan must outlive the aggregation. */
typedef struct {
    const hc_plan *plan;
    uint64_t input_bytes; /* 0 if unknown */
    bool needs_rows;      /* even if the plan has neither keys nor tuples */
    bool counts_rows;     /* as in hc_shape */
} hc_aggregation_job;

/* hc_aggregation_destroy must follow, even after a failure. */
hc_status hc_aggregation_create(hc_aggregation_job job, hc_aggregation **aggregation, hc_error *error);
void hc_aggregation_destroy(hc_aggregation *run);

/* Whether its sinks take whole rows, and not each column by itself. */
bool hc_aggregation_needs_rows(const hc_aggregation *aggregation);
/* What its memory is charged to. */
hc_account *hc_aggregation_account(const hc_aggregation *aggregation);

/* For a scan's job, with the aggregation as `context`. */
hc_status hc_aggregation_start_thread(void *context, size_t thread, hc_tally *tally, hc_sink **sink, hc_error *error);
hc_status hc_aggregation_finish_thread(void *context, size_t thread, hc_error *error);
/* After the scan. The sketches must outlive the aggregation. `stats` may be NULL. */
hc_status hc_aggregation_end(hc_aggregation *run, const hc_scan *scan, hc_sketches **sketches, hc_stats *stats,
                             hc_error *error);

#endif
