/* From counters to registers: hash each, and raise the register that the hash chooses. */
#ifndef HC_KERNELS_REDUCE_H
#define HC_KERNELS_REDUCE_H

#include "kernels/hash.h"
#include "kernels/jobs.h"
#include "kernels/threads.h"

/* Pairs of counters that a thread loads before it hashes any, to hide the latency of memory. */
#define HC_LOADS_IN_FLIGHT 4

typedef struct {
    uint32_t word;
    uint32_t value;
} hc_change;

HC_FUNCTION uint64_t hc_hash_of(hc_reduce_job job, uint64_t counter)
{
    return job.flags & HC_JOB_HASHED ? counter : hc_philox(counter, job.seed);
}

HC_FUNCTION hc_change hc_change_of(hc_reduce_job job, uint64_t hash)
{
    uint32_t chosen = hc_register_of(hash, job.precision);
    uint32_t rank = hc_rank_of(hash, job.precision);
    hc_change change = {chosen, rank};
    if (job.sink == HC_SINK_RANK_BITS) {
        change.word = 2 * chosen + (rank - 1) / 32;
        change.value = 1U << (rank - 1) % 32;
    } else if (job.sink == HC_SINK_SLOT_BITS) {
        change.word = chosen / 32;
        change.value = 1U << chosen % 32;
    }
    return change;
}

/* A macro, because OpenCL C 1.2 has no pointer that may be either local or global. */
#define HC_APPLY(sink, word, value)              \
    do {                                         \
        if ((sink) == HC_SINK_MAX_RANK) {        \
            if (hc_peek(word) < (value))         \
                hc_atomic_max(word, value);      \
        } else if (!(hc_peek(word) & (value))) { \
            hc_atomic_or(word, value);           \
        }                                        \
    } while (0)

HC_FUNCTION void hc_reduce_one(hc_reduce_job job, HC_LOCAL uint32_t *registers, uint64_t counter)
{
    hc_change change = hc_change_of(job, hc_hash_of(job, counter));
    HC_APPLY(job.sink, &registers[change.word], change.value);
}

HC_FUNCTION void hc_reduce_share(hc_reduce_job job, HC_LOCAL uint32_t *registers, HC_GLOBAL const uint64_t *counters)
{
    uint32_t stride = hc_grid_threads();
    uint32_t at = hc_grid_thread();
    if (job.flags & HC_JOB_GENERATED) {
        for (; at < job.count; at += stride)
            hc_reduce_one(job, registers, job.first + at);
        return;
    }
    HC_GLOBAL const hc_pair *pairs = (HC_GLOBAL const hc_pair *)(counters + job.first);
    for (; at + (HC_LOADS_IN_FLIGHT - 1) * stride < job.count / 2; at += HC_LOADS_IN_FLIGHT * stride) {
        hc_pair loaded[HC_LOADS_IN_FLIGHT];
        for (uint32_t i = 0; i < HC_LOADS_IN_FLIGHT; i++)
            loaded[i] = pairs[at + i * stride];
        for (uint32_t i = 0; i < HC_LOADS_IN_FLIGHT; i++) {
            hc_reduce_one(job, registers, loaded[i].x);
            hc_reduce_one(job, registers, loaded[i].y);
        }
    }
    for (; at < job.count / 2; at += stride) {
        hc_pair loaded = pairs[at];
        hc_reduce_one(job, registers, loaded.x);
        hc_reduce_one(job, registers, loaded.y);
    }
    if (job.count % 2 && hc_grid_thread() == 0)
        hc_reduce_one(job, registers, counters[job.first + job.count - 1]);
}

/* One sketch. Each block works on its own registers in local memory, and keeps them in `bank` between launches. */
HC_KERNEL(hc_reduce_blocks, hc_reduce_job job, HC_GLOBAL const uint64_t *counters, HC_GLOBAL uint32_t *bank)
{
    HC_GLOBAL uint32_t *kept = bank + (uint64_t)hc_block() * job.words;
    for (uint32_t word = hc_thread(); word < job.words; word += hc_threads())
        hc_local[word] = kept[word];
    hc_barrier();
    if (job.sink == HC_SINK_MAX_RANK && !job.flags) {
        /* Constants give the default count a loop of its own, with no test of the job inside. */
        hc_reduce_job usual = job;
        usual.sink = HC_SINK_MAX_RANK;
        usual.flags = 0;
        hc_reduce_share(usual, hc_local, counters);
    } else {
        hc_reduce_share(job, hc_local, counters);
    }
    hc_barrier();
    for (uint32_t word = hc_thread(); word < job.words; word += hc_threads())
        kept[word] = hc_local[word];
}

HC_FUNCTION uint32_t hc_run_at(HC_GLOBAL const hc_device_run *runs, uint32_t run_count, uint32_t position)
{
    uint32_t low = 0;
    uint32_t high = run_count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (position < runs[middle].end)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Any number of sketches. A hash goes to its sketch's registers in the pool, or, if it has none there, is appended to
 * `emitted`. `owners` gets the number of those, and then the run of each. */
HC_KERNEL(hc_reduce_runs, hc_reduce_job job, HC_GLOBAL const uint64_t *counters, HC_GLOBAL const hc_device_run *runs,
          HC_GLOBAL uint32_t *pool, HC_GLOBAL uint64_t *emitted, HC_GLOBAL uint32_t *owners)
{
    for (uint32_t at = hc_grid_thread(); at < job.count; at += hc_grid_threads()) {
        uint64_t hash = hc_hash_of(job, job.flags & HC_JOB_GENERATED ? job.first + at : counters[job.first + at]);
        uint32_t owner = hc_run_at(runs, job.run_count, at);
        hc_device_run run = runs[owner];
        if ((hash & run.mask) > run.limit)
            continue;
        if (run.slot) {
            hc_change change = hc_change_of(job, hash);
            HC_APPLY(job.sink, &pool[(uint64_t)(run.slot - 1) * job.words + change.word], change.value);
        } else {
            uint32_t place = hc_atomic_add(&owners[0], 1U);
            emitted[place] = hash;
            owners[1 + place] = owner;
        }
    }
}

#endif
