/* Counts what another library holds in memory. */
#include "engine/aggregate/count.h"

hc_status hc_count_stream(struct ArrowArrayStream *stream, hc_arrow_device *device, const hc_options *options,
                          hc_mixed_types *mixed, hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    if (options->shard_count)
        return hc_fail(error, HC_BAD_USAGE, "--shard is for files: a stream need not bring its rows in one order");
    hc_plan *plan;
    HC_TRY(hc_plan_create(options, &plan, error));
    hc_scan *scan = NULL;
    hc_status status = hc_scan_create_for_stream(stream, device, plan, &scan, error);
    if (status == HC_OK) {
        hc_scan_share_types(scan, mixed);
        status = hc_count_scan(scan, 0, sketches, stats, error);
    }
    hc_scan_destroy(scan);
    hc_plan_destroy(plan);
    return status;
}

hc_status hc_count_arrow(struct ArrowArrayStream *stream, const hc_options *options, hc_sketches **sketches,
                         hc_table **stats, hc_error *error)
{
    options = hc_options_or_defaults(options);
    hc_stats figures = hc_stats_start(hc_options_threads(options));
    *sketches = NULL;
    hc_status status = hc_count_stream(stream, NULL, options, NULL, sketches, stats ? &figures : NULL, error);
    if (stream->release)
        stream->release(stream);
    return hc_count_conclude(status, &figures, sketches, stats, error);
}
