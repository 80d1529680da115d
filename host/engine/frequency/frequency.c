#include "engine/frequency/frequency.h"

#include "engine/aggregate/count.h"
#include "input/arrow/abi.h"

void hc_frequency_job_begin(hc_frequency_job *job, const hc_plan *plan, const hc_listing *listing)
{
    job->table->privacy = hc_listing_privacy(listing);
    job->bucket = plan->metric_count ? plan->metrics->parts[0]->bucket : HC_BUCKET_NONE;
}

static hc_status count_frequencies(hc_frequency_job job, hc_table **frequencies, hc_table **stats, hc_error *error)
{
    const hc_options *options = job.options = hc_options_or_defaults(job.options);
    job.stats = hc_stats_start(hc_options_threads(options));
    job.table = hc_table_create();
    hc_table_add_field(job.table, HC_FIELD_TEXT, "id");
    hc_table_add_field(job.table, HC_FIELD_COUNT, "estimate");
    hc_table_add_field(job.table, HC_FIELD_COUNT, "low");
    hc_table_add_field(job.table, HC_FIELD_COUNT, "high");
    bool wants_morris = options->morris_base > 0 || options->morris_copies;
    hc_status status = !job.table     ? hc_fail_no_memory(error)
                       : wants_morris ? hc_count_morris_frequencies(&job, error)
                                      : hc_count_exact_frequencies(&job, error);
    *frequencies = NULL;
    status = hc_table_finish(job.table, status, frequencies, error);
    return hc_stats_conclude(status, &job.stats, frequencies, stats, error);
}

hc_status hc_frequency(const char *const *inputs, size_t input_count, const hc_options *options, hc_table **frequencies,
                       hc_table **stats, hc_error *error)
{
    return count_frequencies((hc_frequency_job){inputs, input_count, NULL, options}, frequencies, stats, error);
}

hc_status hc_frequency_arrow(struct ArrowArrayStream *stream, const hc_options *options, hc_table **frequencies,
                             hc_table **stats, hc_error *error)
{
    hc_status status = count_frequencies((hc_frequency_job){NULL, 0, stream, options}, frequencies, stats, error);
    if (stream->release)
        stream->release(stream);
    return status;
}
