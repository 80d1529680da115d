#include "backend/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "backend/cpu/philox.h"
#include "id/foreign/foreign.h"

enum {
    BLOCK = 2048,   /* counters hashed at a time: their hashes stay in the first-level cache */
    LONG_RUN = 256, /* from here, asking a target for its filter first is worth the second lock */
    RUNS_AHEAD = 16 /* among many groups, a target and then its state are each a cache miss */
};

typedef struct {
    hc_device device;
    hc_shape shape;
    hc_isa isa;
    const hc_morris_array *morris;
} cpu_device;

typedef struct {
    hc_channel channel;
    const cpu_device *device;
    _Alignas(HC_CACHE_LINE) uint64_t hashes[2 * BLOCK];
} cpu_channel;

static size_t hash_and_filter(const cpu_device *device, const uint8_t *counters, size_t count, hc_filter filter,
                              uint64_t *hashes)
{
    if (device->shape.profile == HC_HASH_PHILOX)
        return hc_hash_and_filter(device->isa, counters, count, device->shape.seed, filter, hashes);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = hc_load_le64(counters + 8 * i);
        bool is_id = device->shape.profile != HC_HASH_DATASKETCHES || hash != HC_DATASKETCHES_NO_ID;
        hashes[kept] = hash;
        kept += is_id && (hash & filter.mask) <= filter.limit;
    }
    return kept;
}

static hc_filter filter_of(const hc_shape *shape, hc_target *target)
{
    hc_lock_acquire(&target->lock);
    hc_filter filter = hc_sketch_filter(shape, &target->sketch);
    hc_lock_release(&target->lock);
    return filter;
}

static hc_status add_hashes(const hc_shape *shape, hc_target *target, const uint64_t *hashes, size_t count,
                            hc_error *error)
{
    hc_lock_acquire(&target->lock);
    hc_status status = hc_sketch_add(shape, &target->sketch, hashes, count, error);
    hc_lock_release(&target->lock);
    return status;
}

static hc_status add_long_run(cpu_channel *channel, const uint8_t *counters, hc_run run, hc_error *error)
{
    const hc_shape *shape = &channel->device->shape;
    for (size_t done = 0; done < run.count;) {
        hc_filter filter = filter_of(shape, run.target);
        size_t kept = 0;
        while (done < run.count && kept < BLOCK) {
            size_t count = HC_MIN(run.count - done, BLOCK);
            kept += hash_and_filter(channel->device, counters + 8 * done, count, filter, channel->hashes + kept);
            done += count;
        }
        if (kept)
            HC_TRY(add_hashes(shape, run.target, channel->hashes, kept, error));
    }
    return HC_OK;
}

static void prefetch_state(hc_target *target)
{
    hc_lock_acquire(&target->lock);
    hc_sketch_prefetch(&target->sketch);
    hc_lock_release(&target->lock);
}

/* Hashes their `total` counters together, since each run alone would leave the vectors nearly empty. */
static hc_status add_short_runs(cpu_channel *channel, const uint8_t *counters, size_t total, const hc_run *runs,
                                size_t run_count, hc_error *error)
{
    hc_hash_counters(channel->device->isa, counters, total, channel->device->shape.seed, channel->hashes);
    const uint64_t *hashes = channel->hashes;
    for (size_t i = 0; i < run_count; hashes += runs[i++].count) {
        if (i + RUNS_AHEAD < run_count)
            __builtin_prefetch(runs[i + RUNS_AHEAD].target, 1);
        if (i + RUNS_AHEAD / 2 < run_count)
            prefetch_state(runs[i + RUNS_AHEAD / 2].target);
        if (runs[i].count)
            HC_TRY(add_hashes(&channel->device->shape, runs[i].target, hashes, runs[i].count, error));
    }
    return HC_OK;
}

static hc_status add(hc_channel *base, const void *counters, const hc_run *runs, size_t run_count, hc_error *error)
{
    cpu_channel *channel = (cpu_channel *)base;
    const uint8_t *next = counters;
    /* Another system's counters are hashes already. Some of those are dropped, so each run is taken by itself. */
    size_t long_run = channel->device->shape.profile == HC_HASH_PHILOX ? LONG_RUN : 0;
    for (size_t first = 0; first < run_count;) {
        size_t end = first;
        size_t total = 0;
        while (end < run_count && runs[end].count < long_run && total < BLOCK)
            total += runs[end++].count;
        if (end > first) {
            HC_TRY(add_short_runs(channel, next, total, runs + first, end - first, error));
        } else {
            total = runs[end++].count;
            HC_TRY(add_long_run(channel, next, runs[first], error));
        }
        base->hashed += total;
        next += 8 * total;
        first = end;
    }
    return HC_OK;
}

static hc_status increment(hc_channel *channel, const uint64_t *indices, size_t count, uint64_t first_event,
                           hc_error *error)
{
    (void)error;
    const cpu_device *device = ((cpu_channel *)channel)->device;
    hc_cpu_morris_increment(device->morris, device->isa, indices, count, first_event);
    channel->hashed += count;
    return HC_OK;
}

static hc_status flush(hc_channel *channel, hc_error *error)
{
    (void)channel;
    (void)error;
    return HC_OK;
}

static void destroy_channel(hc_channel *channel)
{
    free(channel);
}

static hc_status create_channel(hc_device *device, hc_channel **created, hc_error *error)
{
    cpu_channel *channel = HC_TRY_ALLOC(aligned_alloc(_Alignof(cpu_channel), sizeof *channel), error);
    channel->channel = (hc_channel){.add = add, .increment = increment, .flush = flush, .destroy = destroy_channel};
    channel->device = (const cpu_device *)device;
    *created = &channel->channel;
    return HC_OK;
}

static hc_status finish(hc_device *device, hc_error *error)
{
    (void)device;
    (void)error;
    return HC_OK;
}

static void destroy_device(hc_device *device)
{
    free(device);
}

static hc_status create_device(const hc_device_options *options, hc_device **created, hc_error *error)
{
    if (options->device_index)
        return hc_fail(error, HC_DEVICE_FAILED, "there is no device %zu: the cpu back end has only device 0",
                       options->device_index);
    cpu_device *device = HC_TRY_ALLOC(malloc(sizeof *device), error);
    *device = (cpu_device){.device = {.create_channel = create_channel, .finish = finish, .destroy = destroy_device},
                           .shape = options->shape,
                           .isa = options->isa,
                           .morris = options->morris};
    *created = &device->device;
    return HC_OK;
}

static hc_status list_devices(hc_buffer *devices, hc_error *error)
{
    hc_device_facts facts = {.memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
                             .compute_units = (unsigned)sysconf(_SC_NPROCESSORS_ONLN)};
    snprintf(facts.name, sizeof facts.name, "CPU (%s)", hc_isa_name(hc_best_isa()));
    return hc_buffer_append(devices, &facts, sizeof facts, error);
}

const hc_backend hc_cpu_backend = {.name = "cpu", .list_devices = list_devices, .create_device = create_device};
