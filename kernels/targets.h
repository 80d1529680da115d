/* From counters to many targets, each a sketch of one metric in one group.
 *
 * A target's hashes raise its registers in the pool, if it has a slot there. But a sketch starts as a small set of
 * hashes, which only the host keeps. So hashes are also emitted to the host, until it is certain that the set has
 * outgrown its limit. */
#ifndef HC_KERNELS_TARGETS_H
#define HC_KERNELS_TARGETS_H

#include "kernels/reduce.h"

/* The first buffers of both kernels. */
typedef struct {
    HC_GLOBAL const hc_route *routes;
    HC_GLOBAL uint32_t *pool;
    HC_GLOBAL uint64_t *emitted;
    HC_GLOBAL uint32_t *emitted_targets;
    HC_GLOBAL uint64_t *seen;
    HC_GLOBAL hc_target_tally *tallies;
    HC_GLOBAL uint32_t *results;
} hc_targets;

enum {
    HC_SEEN_NEVER,
    HC_SEEN_BEFORE,
    HC_SEEN_PERHAPS /* the table has no room for it */
};

/* Looks for a target's hash in the table of those that were emitted, and adds it. A place and the hash in it give back
 * the target's number, so two targets are never confused. */
HC_FUNCTION uint32_t hc_note_hash(hc_reduce_job job, HC_GLOBAL uint64_t *seen, uint32_t target, uint64_t hash)
{
    for (uint32_t way = 0; way < HC_SEEN_WAYS && hash && target < job.seen_places; way++) {
        uint32_t place = ((uint32_t)(hash >> 12 * way) + target) & (job.seen_places - 1);
        uint64_t held = hc_claim_wide(&seen[way * job.seen_places + place], hash);
        if (!held || held == hash)
            return held ? HC_SEEN_BEFORE : HC_SEEN_NEVER;
    }
    return HC_SEEN_PERHAPS;
}

/* One distinct hash more than a small set holds makes the host's sketch dense. Then the registers have all the rest. */
HC_FUNCTION bool hc_host_needs(hc_reduce_job job, hc_targets all, uint32_t target, uint64_t hash)
{
    hc_route route = all.routes[target];
    if ((hash & route.mask) > route.limit ||
        (route.slot && hc_peek_anew(&all.tallies[target].distinct) > job.small_set_limit))
        return false;
    uint32_t seen = hc_note_hash(job, all.seen, target, hash);
    if (seen == HC_SEEN_NEVER && route.slot)
        return hc_atomic_add(&all.tallies[target].distinct, 1U) <= job.small_set_limit;
    return seen != HC_SEEN_BEFORE;
}

HC_FUNCTION void hc_add_to_target(hc_reduce_job job, hc_targets all, HC_LOCAL const uint32_t *copy, uint32_t target,
                                  uint64_t hash)
{
    uint32_t slot = all.routes[target].slot;
    bool is_dense = all.routes[target].is_dense != 0; /* beside the slot, so that one load takes both */
    if (slot && (slot > job.copied_slots || hc_may_raise(job, copy + (slot - 1) * job.words, hash)))
        hc_raise(job, all.pool + (uint64_t)(slot - 1) * job.words, hash);
    if (is_dense || !hc_host_needs(job, all, target, hash))
        return;
    uint32_t place = hc_atomic_add(&all.results[HC_RESULT_EMITTED], 1U);
    all.emitted[place] = hash;
    all.emitted_targets[place] = target;
}

HC_FUNCTION uint32_t hc_run_at(HC_GLOBAL const hc_route *runs, uint32_t run_count, uint32_t position)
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

/* Counters from the host. Each one's target is in `targets`, or without those is the run that it lies in. */
HC_KERNEL(hc_reduce_pairs, hc_reduce_job job, HC_GLOBAL const hc_route *routes, HC_GLOBAL uint32_t *pool,
          HC_GLOBAL uint64_t *emitted, HC_GLOBAL uint32_t *emitted_targets, HC_GLOBAL uint64_t *seen,
          HC_GLOBAL hc_target_tally *tallies, HC_GLOBAL uint32_t *results, HC_GLOBAL const uint64_t *counters,
          HC_GLOBAL const uint32_t *targets)
{
    hc_targets all = {routes, pool, emitted, emitted_targets, seen, tallies, results};
    for (uint32_t done = 0, end; done < job.count; done = end) {
        end = job.count;
        if (job.copied_slots) {
            hc_copy_registers(hc_local, pool, job.copied_slots * job.words);
            end = done > end / HC_COPY_GROWTH ? end : hc_least(end, HC_COPY_GROWTH * done + hc_grid_threads());
        }
        for (uint32_t at = done + hc_grid_thread(); at < end; at += hc_grid_threads()) {
            uint64_t hash = hc_hash_at(job, counters, job.first + at);
            hc_add_to_target(job, all, hc_local, targets ? targets[at] : hc_run_at(routes, job.run_count, at), hash);
        }
    }
}

/* Nulls that one thread has met in a row for one target. They cost one atomic operation together. */
typedef struct {
    uint32_t target;
    uint32_t count;
} hc_null_run;

HC_FUNCTION void hc_end_null_run(HC_GLOBAL hc_target_tally *tallies, hc_null_run nulls)
{
    if (nulls.count)
        hc_atomic_add(&tallies[nulls.target].nulls, nulls.count);
}

/* Rows that the device has decoded, a block for each segment. */
HC_KERNEL(hc_reduce_segments, hc_reduce_job job, HC_GLOBAL const hc_route *routes, HC_GLOBAL uint32_t *pool,
          HC_GLOBAL uint64_t *emitted, HC_GLOBAL uint32_t *emitted_targets, HC_GLOBAL uint64_t *seen,
          HC_GLOBAL hc_target_tally *tallies, HC_GLOBAL uint32_t *results, HC_GLOBAL const uint64_t *counters,
          HC_GLOBAL const uint32_t *places, HC_GLOBAL const uint8_t *bytes, HC_GLOBAL const hc_device_page *pages,
          HC_GLOBAL const hc_segment *segments)
{
    hc_targets all = {routes, pool, emitted, emitted_targets, seen, tallies, results};
    hc_segment segment = segments[hc_block()];
    uint32_t first = pages[segment.page].first;
    uint32_t dictionary = pages[segment.page].dictionary;
    uint32_t first_entry = pages[dictionary].first;
    uint32_t findings = results[HC_RESULT_PAGES + segment.page];
    uint32_t rows = (findings | results[HC_RESULT_PAGES + dictionary]) & HC_FOUND_UNUSUAL ? 0 : segment.rows;
    hc_null_run nulls = {0, 0};
    for (uint32_t i = hc_thread(); i < rows; i += hc_threads()) {
        uint32_t target = segment.targets_at == HC_NONE
                              ? segment.target
                              : ((HC_GLOBAL const uint32_t *)bytes)[segment.targets_at / 4 + i];
        if (target == HC_NONE)
            continue;
        uint32_t row = segment.first_row + i;
        uint32_t place = findings & HC_FOUND_NULLS ? places[first + row] : row;
        if (place != HC_NONE) {
            uint64_t counter = counters[first + place];
            counter = dictionary == segment.page ? counter : counters[first_entry + (uint32_t)counter];
            hc_add_to_target(job, all, hc_local, target, hc_philox(counter, job.seed));
        } else if (target == nulls.target) {
            nulls.count++;
        } else {
            hc_end_null_run(tallies, nulls);
            nulls.target = target;
            nulls.count = 1;
        }
    }
    hc_end_null_run(tallies, nulls);
}

#endif
