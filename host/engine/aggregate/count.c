#include "engine/aggregate/count.h"

#include "engine/aggregate/following.h"

static hc_status count_plainly(hc_scan *scan, hc_aggregation_job job, hc_sketches **sketches, hc_stats *stats,
                               hc_error *error)
{
    hc_aggregation *aggregation;
    hc_status status = hc_aggregation_create(job, &aggregation, error);
    if (status == HC_OK) {
        hc_scan_job reading = {
            hc_aggregation_needs_rows(aggregation),
            .sinks = {hc_aggregation_start_thread, hc_aggregation_finish_thread, aggregation, .timed = stats != NULL}};
        status = hc_scan_run(scan, &reading, error);
    }
    if (status == HC_OK)
        status = hc_aggregation_end(aggregation, scan, sketches, stats, error);
    hc_aggregation_destroy(aggregation);
    return status;
}

hc_status hc_count_scan(hc_scan *scan, uint64_t input_bytes, hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    hc_aggregation_job job = {.plan = hc_scan_plan(scan), .input_bytes = input_bytes};
    *sketches = NULL;
    if (job.plan->reading.shard_count > 1)
        HC_TRY(hc_plan_refuse_having(job.plan, error));
    hc_status status =
        (hc_plan_having(job.plan) ? hc_count_following : count_plainly)(scan, job, sketches, stats, error);
    if (status == HC_OK)
        status = hc_lineages_add_plan(&(*sketches)->lineages, job.plan, hc_scan_types(scan), error);
    if (status == HC_OK && stats) {
        hc_tally tally = hc_scan_tally(scan);
        hc_tally_add(&stats->tally, &tally);
    }
    return hc_count_conclude(status, NULL, sketches, NULL, error);
}

hc_privacy hc_listing_privacy(const hc_listing *listing)
{
    hc_privacy privacy = {0};
    const char *previous = NULL;
    for (size_t i = 0; i < listing->count && privacy.anywhere.kind != HC_ONLY_OWNER; i++) {
        const hc_listed_file *file = hc_stored_file(&listing->files[i]);
        if (!file->remote) {
            hc_privacy_add_file(&privacy, file->path, previous);
            previous = file->path;
        }
    }
    return privacy;
}

static hc_status count_files(const hc_listing *listing, hc_plan *plan, hc_mixed_types *mixed, hc_sketches **sketches,
                             hc_stats *stats, hc_error *error)
{
    hc_scan *scan;
    HC_TRY(hc_scan_create(listing, plan, &scan, error));
    hc_scan_share_types(scan, mixed);
    hc_status status = hc_count_scan(scan, hc_listing_size(listing), sketches, stats, error);
    hc_scan_destroy(scan);
    if (stats)
        stats->files += listing->count;
    return status;
}

hc_status hc_count_listing(const hc_listing *listing, const hc_options *options, hc_mixed_types *mixed,
                           hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    HC_OWNED(hc_plan) plan = NULL;
    HC_TRY(hc_plan_create(options, &plan, error));
    HC_TRY(hc_plan_refuse_having(plan, error));
    return count_files(listing, plan, mixed, sketches, stats, error);
}

static hc_status list_and_count(const char *const *inputs, size_t input_count, hc_plan *plan, hc_mixed_types *mixed,
                                hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    HC_SCOPED(hc_listing) listing = {0};
    HC_TRY(hc_list_planned_inputs(inputs, input_count, plan, &listing, error));
    hc_privacy privacy =
        plan->may_be_saved ? hc_listing_privacy(&listing) : (hc_privacy){.anywhere.kind = HC_ONLY_OWNER};
    HC_TRY(count_files(&listing, plan, mixed, sketches, stats, error));
    (*sketches)->privacy = privacy;
    return HC_OK;
}

hc_status hc_count_inputs(const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_mixed_types *mixed, hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    HC_OWNED(hc_plan) plan = NULL;
    HC_TRY(hc_plan_create(options, &plan, error));
    return list_and_count(inputs, input_count, plan, mixed, sketches, stats, error);
}

hc_status hc_count_conclude(hc_status status, const hc_stats *stats, hc_sketches **sketches, hc_table **stats_table,
                            hc_error *error)
{
    if (stats_table)
        *stats_table = NULL;
    if (status == HC_OK && stats_table)
        status = hc_stats_table(stats, stats_table, error);
    if (status != HC_OK) {
        hc_sketches_destroy(*sketches);
        *sketches = NULL;
    }
    return status;
}

hc_status hc_count(const char *const *inputs, size_t input_count, const hc_options *options, hc_sketches **sketches,
                   hc_table **stats, hc_error *error)
{
    options = hc_options_or_defaults(options);
    hc_stats figures = hc_stats_start(hc_options_threads(options));
    *sketches = NULL;
    hc_status status = hc_count_inputs(inputs, input_count, options, NULL, sketches, stats ? &figures : NULL, error);
    return hc_count_conclude(status, &figures, sketches, stats, error);
}
