/* Whole counts of the user's files, on the device and then on the CPU. */
#include "engine/aggregate/count.h"
#include "engine/tools/bench/bench.h"

typedef struct {
    const hc_bench_run *run;
    hc_options options;
    hc_figure figure;
} counting;

static hc_status count_once(void *context, double *seconds, hc_error *error)
{
    counting *work = context;
    HC_OWNED(hc_sketches) sketches = NULL;
    hc_stats stats = hc_stats_start(hc_options_threads(&work->options));
    HC_TRY(hc_count_inputs(work->run->inputs, work->run->input_count, &work->options, NULL, &sketches, &stats, error));
    *seconds = hc_now() - stats.start;
    work->figure.ids = stats.ids;
    work->figure.bytes = stats.tally.bytes_read;
    if (sketches->group_count == 1)
        HC_TRY(hc_bench_estimate(HC_OK, &sketches->shape, &sketches->groups[0]->cells[0].sketch, &work->figure.estimate,
                                 error));
    return HC_OK;
}

static hc_status put_whole(hc_bench_run *run, counting *work, hc_error *error)
{
    HC_TRY(hc_bench_time(count_once, work, &work->figure.seconds, error));
    hc_bench_put(run, &work->figure);
    return HC_OK;
}

static hc_status put_stages(hc_bench_run *run, counting work, hc_error *error)
{
    hc_device_times times = {0};
    hc_device_tuning tuning = *work.options.tuning;
    tuning.times = &times;
    work.options.tuning = &tuning;
    work.options.threads = 1;
    HC_TRY(count_once(&work, &work.figure.seconds, error));
    hc_bench_put_stages(run, work.figure, &times);
    return HC_OK;
}

static hc_status put_cpu(hc_bench_run *run, counting work, hc_error *error)
{
    HC_SCOPED(hc_buffer) facts = {0};
    HC_TRY(hc_cpu_backend.list_devices(&facts, error));
    work.options.backend = HC_BACKEND_CPU;
    work.options.device = HC_UNSET;
    work.figure.other_device = ((const hc_device_facts *)facts.data)->name;
    work.figure.ceiling = HC_CEILING_NONE;
    return put_whole(run, &work, error);
}

hc_status hc_bench_files(hc_bench_run *run, const hc_trial *trial, bool with_stages, hc_error *error)
{
    bool on_device = run->probe.driver != NULL;
    counting work = {run, run->options, {.source = "file", .stage = "all", .trial = trial}};
    work.figure.ceiling = on_device ? HC_CEILING_LINK : HC_CEILING_COPY;
    work.options.precision = trial->shape.precision;
    work.options.chunk_size = trial->chunk_size;
    work.options.tuning = &trial->tuning;
    HC_TRY(put_whole(run, &work, error));
    if (!with_stages || !on_device)
        return HC_OK;
    HC_TRY(put_stages(run, work, error));
    return put_cpu(run, work, error);
}
