/* IDs in the host's memory, which every thread gives to its channel as a count does. */
#include <pthread.h>
#include <stdlib.h>

#include "backend/device/device.h"
#include "base/clock.h"
#include "engine/tools/bench/bench.h"

/* One thread's part of the IDs. It goes to `channel`, or else is copied to `copy`. */
typedef struct {
    const uint64_t *ids;
    hc_run run;
    hc_channel *channel;
    uint64_t *copy;
    pthread_t thread;
    hc_status status;
    hc_error error;
} share;

typedef struct {
    share *shares;
    size_t count;
} team;

static hc_status deal(const hc_bench_run *run, size_t threads, team *dealt, hc_error *error)
{
    *dealt = (team){calloc(threads, sizeof(share)), threads};
    if (!dealt->shares)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < threads; i++) {
        size_t first = run->id_count * i / threads;
        dealt->shares[i].ids = run->ids + first;
        dealt->shares[i].run.count = run->id_count * (i + 1) / threads - first;
    }
    return HC_OK;
}

static void *work_on_share(void *argument)
{
    share *self = argument;
    if (!self->channel)
        memcpy(self->copy, self->ids, self->run.count * sizeof *self->ids);
    else if ((self->status = self->channel->add(self->channel, self->ids, &self->run, 1, &self->error)) == HC_OK)
        self->status = self->channel->flush(self->channel, &self->error);
    return NULL;
}

static hc_status work_once(void *context, double *seconds, hc_error *error)
{
    team *dealt = context;
    double start = hc_now();
    share *end = dealt->shares;
    while (end < dealt->shares + dealt->count && pthread_create(&end->thread, NULL, work_on_share, end) == 0)
        end++;
    hc_status status = HC_OK;
    if (end < dealt->shares + dealt->count)
        status = hc_fail(error, HC_OUT_OF_MEMORY, "cannot start a thread\n  Lower --threads");
    for (share *each = dealt->shares; each < end; each++) {
        pthread_join(each->thread, NULL);
        if (each->status != HC_OK) {
            status = each->status;
            *error = each->error;
        }
    }
    *seconds = hc_now() - start;
    return status;
}

hc_status hc_bench_host_ceiling(hc_bench_run *run, hc_error *error)
{
    team dealt;
    HC_TRY(deal(run, hc_options_threads(&run->options), &dealt, error));
    uint64_t *copy = malloc(run->id_count * sizeof *copy);
    for (size_t i = 0; copy && i < dealt.count; i++)
        dealt.shares[i].copy = copy + (dealt.shares[i].ids - run->ids);
    hc_figure figure = {.stage = "copy", .bytes = 2 * run->id_count * sizeof *copy};
    hc_status status = copy ? hc_bench_time(work_once, &dealt, &figure.seconds, error) : hc_fail_no_memory(error);
    free(copy);
    free(dealt.shares);
    HC_TRY(status);
    run->ceilings[HC_CEILING_COPY] = (double)figure.bytes / figure.seconds;
    hc_bench_put(run, &figure);
    return HC_OK;
}

/* The sketch stays from one pass to the next, so all but the first find it in its steady state. */
static hc_status feed(hc_device *device, team *dealt, hc_target *target, hc_device_times *times, double *seconds,
                      hc_error *error)
{
    for (share *each = dealt->shares; each < dealt->shares + dealt->count; each++) {
        each->run.target = target;
        HC_TRY(device->create_channel(device, &each->channel, error));
    }
    if (times) {
        HC_TRY(work_once(dealt, seconds, error));
        *times = (hc_device_times){0};
    }
    HC_TRY(times ? work_once(dealt, seconds, error) : hc_bench_time(work_once, dealt, seconds, error));
    return device->finish(device, error);
}

static hc_status stream(hc_bench_run *run, const hc_trial *trial, hc_device_times *times, hc_figure *figure,
                        hc_error *error)
{
    hc_device_options options = {.shape = trial->shape,
                                 .chunk_size = trial->chunk_size,
                                 .channels = times ? 1 : hc_options_threads(&run->options),
                                 .isa = hc_options_isa(&run->options),
                                 .tuning = trial->tuning};
    options.tuning.times = times;
    hc_device *device;
    HC_TRY(run->probe.driver ? hc_device_create_on(run->probe.driver, &options, &device, error)
                             : run->backend->create_device(&options, &device, error));
    team dealt;
    hc_target target = {0};
    hc_status status = deal(run, options.channels, &dealt, error);
    if (status == HC_OK)
        status = feed(device, &dealt, &target, times, &figure->seconds, error);
    for (size_t i = 0; dealt.shares && i < dealt.count && dealt.shares[i].channel; i++)
        dealt.shares[i].channel->destroy(dealt.shares[i].channel);
    free(dealt.shares);
    device->destroy(device);
    return hc_bench_estimate(status, &trial->shape, &target.sketch, &figure->estimate, error);
}

hc_status hc_bench_streamed(hc_bench_run *run, const hc_trial *trial, bool with_stages, hc_error *error)
{
    bool on_device = run->probe.driver != NULL;
    hc_figure figure = {.source = on_device ? "streamed" : "resident",
                        .stage = "all",
                        .trial = trial,
                        .ids = run->id_count,
                        .bytes = run->id_count * sizeof(uint64_t),
                        .ceiling = on_device ? HC_CEILING_LINK : HC_CEILING_COPY};
    HC_TRY(stream(run, trial, NULL, &figure, error));
    hc_bench_put(run, &figure);
    if (!with_stages || !on_device)
        return HC_OK;
    hc_device_times times = {0};
    HC_TRY(stream(run, trial, &times, &figure, error));
    hc_bench_put_stages(run, figure, &times);
    return HC_OK;
}
