/* Opens the device, and chooses the trials of a sweep. */
#include "engine/tools/bench/bench.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/table.h"
#include "engine/aggregate/backends.h"
#include "kernels/hash.h"

enum {
    GPU_IDS = 1 << 27, /* a gigabyte: far more than any cache */
    OTHER_IDS = 1 << 24,
    LEAST_PRECISION = 8,
    MOST_PRECISION = 18,
    LEAST_BLOCK_SIZE = 32,
    MOST_BLOCK_SIZE = 1024,
    LEAST_CHUNK_SIZE = 32 << 10,
    MOST_CHUNK_SIZE = 32 << 20
};

static hc_status choose_backend(hc_bench_run *run, size_t index, hc_error *error)
{
    hc_options *options = &run->options;
    if (options->backend == HC_BACKEND_AUTO) {
        const hc_backend *gpu = hc_find_gpu(index, &(hc_error){0});
        options->backend = !gpu ? HC_BACKEND_CPU : gpu == &hc_cuda_backend ? HC_BACKEND_CUDA : HC_BACKEND_OPENCL;
    }
    run->backend = hc_backend_of((hc_backend_choice)options->backend);
    hc_sweep sweep = (hc_sweep)options->sweep;
    if (sweep == HC_SWEEP_HASH && run->input_count)
        return hc_fail(error, HC_BAD_USAGE, "--sweep hash takes no INPUT: only random IDs can go without a hash");
    if (sweep == HC_SWEEP_GROUPS && run->input_count)
        return hc_fail(error, HC_BAD_USAGE, "--sweep groups takes no INPUT: it makes up its own groups");
    if (options->columns.count && !run->input_count)
        return hc_fail(error, HC_BAD_USAGE, "-c needs an INPUT");
    bool suits_the_cpu = sweep <= HC_SWEEP_PRECISION || (sweep == HC_SWEEP_CHUNK_SIZE && run->input_count);
    if (!run->backend->open_driver && !suits_the_cpu)
        return hc_fail(error, HC_BAD_USAGE,
                       "this --sweep is of a device's settings: it needs --backend cuda or opencl");
    for (size_t i = 0; i < run->input_count; i++)
        if (strcmp(run->inputs[i], "-") == 0)
            return hc_fail(error, HC_BAD_USAGE, "bench reads its input many times, so that cannot be standard input");
    return HC_OK;
}

static hc_status describe_cpu(hc_bench_run *run, size_t index, hc_error *error)
{
    hc_buffer facts = {0};
    HC_TRY(hc_check_device_index("cpu", index, 1, error));
    HC_TRY(run->backend->list_devices(&facts, error));
    memcpy(&run->facts, facts.data, sizeof run->facts);
    hc_buffer_free(&facts);
    return HC_OK;
}

/* The driver stays open to the end, so no later figure includes the start of a context. */
static hc_status open_device(hc_bench_run *run, hc_error *error)
{
    size_t index = run->options.device == HC_UNSET ? 0 : run->options.device;
    double start = hc_now();
    HC_TRY(choose_backend(run, index, error));
    if (!run->backend->open_driver)
        return describe_cpu(run, index, error);
    HC_TRY(run->backend->open_driver(index, &run->probe.driver, error));
    run->facts = run->probe.driver->facts;
    hc_bench_put(run, &(hc_figure){.stage = "start", .seconds = hc_now() - start});
    return HC_OK;
}

static hc_status make_ids(hc_bench_run *run, hc_error *error)
{
    size_t usual =
        run->facts.is_gpu ? HC_MIN(GPU_IDS, run->probe.driver->free_bytes / 4 / sizeof *run->ids) : OTHER_IDS;
    run->id_count = run->options.bench_ids ? run->options.bench_ids : usual;
    HC_TRY_ALLOC(run->ids = malloc(run->id_count * sizeof *run->ids + HC_PADDING), error);
    for (size_t i = 0; i < run->id_count; i++)
        run->ids[i] = hc_philox(i, 1);
    return HC_OK;
}

static hc_status try_every_source(hc_bench_run *run, const hc_trial *trial, hc_error *error)
{
    hc_sweep sweep = (hc_sweep)run->options.sweep;
    if (run->input_count)
        return hc_bench_files(run, trial, !sweep, error);
    bool compares_kernels = sweep == HC_SWEEP_HASH || sweep == HC_SWEEP_ATOMICS;
    if (run->probe.driver && sweep != HC_SWEEP_CHUNK_SIZE) {
        if (!compares_kernels)
            HC_TRY(hc_bench_resident(run, trial, true, error));
        HC_TRY(hc_bench_resident(run, trial, false, error));
    }
    return compares_kernels ? HC_OK : hc_bench_streamed(run, trial, !sweep, error);
}

/* The sweeps of the hash and of the atomics try their second way at each precision. */
static hc_status sweep_precisions(hc_bench_run *run, hc_trial trial, hc_error *error)
{
    for (trial.shape.precision = LEAST_PRECISION; trial.shape.precision <= MOST_PRECISION; trial.shape.precision += 2) {
        HC_TRY(try_every_source(run, &trial, error));
        hc_trial second = trial;
        bool is_local = false;
        if (run->options.sweep == HC_SWEEP_ATOMICS)
            hc_probe_plan(&run->probe, &trial.shape, &trial.tuning, &is_local);
        second.tuning.most_local_bytes = is_local;
        second.skips_hash = run->options.sweep == HC_SWEEP_HASH;
        if (is_local || second.skips_hash)
            HC_TRY(try_every_source(run, &second, error));
    }
    return HC_OK;
}

static hc_status sweep_block_sizes(hc_bench_run *run, hc_trial trial, hc_error *error)
{
    for (unsigned size = LEAST_BLOCK_SIZE; size <= MOST_BLOCK_SIZE; size *= 2) {
        trial.tuning.block_threads = size;
        if (hc_probe_plan(&run->probe, &trial.shape, &trial.tuning, &(bool){0}) == size)
            HC_TRY(try_every_source(run, &trial, error));
    }
    return HC_OK;
}

static hc_status sweep_chunk_sizes(hc_bench_run *run, hc_trial trial, hc_error *error)
{
    for (trial.chunk_size = LEAST_CHUNK_SIZE; trial.chunk_size <= MOST_CHUNK_SIZE; trial.chunk_size *= 4) {
        HC_TRY(try_every_source(run, &trial, error));
        if (!run->input_count && trial.chunk_size >= run->id_count * sizeof *run->ids)
            break;
    }
    return HC_OK;
}

static hc_status measure(hc_bench_run *run, hc_error *error)
{
    hc_trial trial = {.chunk_size = run->options.chunk_size};
    HC_TRY(hc_options_shape(&run->options, &trial.shape, error));
    HC_TRY(open_device(run, error));
    HC_TRY(make_ids(run, error));
    HC_TRY(run->probe.driver ? hc_bench_device_ceilings(run, error) : hc_bench_host_ceiling(run, error));
    switch (run->options.sweep) {
    case HC_SWEEP_NONE:
        return try_every_source(run, &trial, error);
    case HC_SWEEP_BLOCK_SIZE:
        return sweep_block_sizes(run, trial, error);
    case HC_SWEEP_CHUNK_SIZE:
        return sweep_chunk_sizes(run, trial, error);
    case HC_SWEEP_GROUPS:
        return hc_bench_groups(run, &trial, error);
    default:
        return sweep_precisions(run, trial, error);
    }
}

hc_status hc_bench(const char *const *inputs, size_t input_count, const hc_options *options, hc_table **figures,
                   hc_error *error)
{
    hc_bench_run run = {.options = *hc_options_or_defaults(options),
                        .inputs = inputs,
                        .input_count = input_count,
                        .table = hc_bench_table_create()};
    run.options.kind = HC_KIND_HLL;
    run.options.profile = HC_HASH_PHILOX;
    run.options.wanted_error = 0;
    run.options.on_warning = NULL; /* they would come once for each repeat */
    hc_status status = measure(&run, error);
    hc_probe_free(&run.probe);
    if (run.probe.driver)
        run.probe.driver->destroy(run.probe.driver);
    free(run.ids);
    return hc_table_finish(run.table, status, figures, error);
}
