/* The public array of Morris counters. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/frequency/morris_store.h"

struct hc_morris {
    hc_morris_rule rule;
    hc_budget budget;
    hc_morris_store store;
    uint64_t events;
    uint64_t fetched_events; /* those that the host's copy of the counters holds */
    hc_buffer seeds;         /* its own, and those of the arrays that it has merged */
};

hc_status hc_morris_create(uint64_t size, const hc_options *options, hc_morris **created, hc_error *error)
{
    *created = NULL;
    if (size == 0)
        return hc_fail(error, HC_BAD_USAGE, "an array of Morris counters needs a size of at least 1");
    options = hc_options_or_defaults(options);
    hc_morris *morris = HC_TRY_ALLOC(calloc(1, sizeof *morris), error);
    morris->rule = hc_options_morris_rule(options);
    morris->budget.limit = hc_options_memory(options);
    morris->store =
        (hc_morris_store){.resources = hc_options_resources(options), .rule = &morris->rule, .budget = &morris->budget};
    morris->store.resources.threads = 1;
    morris->store.resources.account = NULL; /* it goes with the caller's options */
    hc_status status = hc_buffer_append_le(&morris->seeds, morris->rule.seed, sizeof(uint32_t), error);
    if (status == HC_OK)
        status = hc_morris_store_grow(&morris->store, 0, size, error);
    if (status == HC_OK)
        status = hc_morris_store_open(&morris->store, error);
    if (status == HC_OK)
        *created = morris;
    else
        hc_morris_destroy(morris);
    return status;
}

static hc_status fail_outside(const hc_morris *morris, uint64_t index, hc_error *error)
{
    return hc_fail(error, HC_BAD_USAGE, "the index %" PRIu64 " is outside an array of %" PRIu64 " Morris counters",
                   index, morris->store.ids);
}

hc_status hc_morris_increment(hc_morris *morris, const uint64_t *indices, size_t count, hc_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (indices[i] >= morris->store.ids)
            return fail_outside(morris, indices[i], error);
    HC_TRY(hc_morris_store_open(&morris->store, error));
    morris->events += count;
    return hc_morris_store_increment(&morris->store, 0, indices, count, morris->events - count, error);
}

/* A device sends back the whole array, so only after new events. */
static hc_status fetch(hc_morris *morris, hc_error *error)
{
    if (morris->fetched_events != morris->events)
        HC_TRY(hc_morris_store_fetch(&morris->store, error));
    morris->fetched_events = morris->events;
    return HC_OK;
}

hc_status hc_morris_estimate(hc_morris *morris, uint64_t first, size_t count, double *estimates, double *lows,
                             double *highs, hc_error *error)
{
    if (first > morris->store.ids || count > morris->store.ids - first)
        return fail_outside(morris, HC_MAX(first, morris->store.ids), error);
    HC_TRY(fetch(morris, error));
    for (size_t i = 0; i < count; i++) {
        const uint8_t *counters = hc_morris_store_at(&morris->store, first + i);
        hc_estimate found = lows || highs ? hc_morris_bounds(&morris->rule, counters)
                                          : (hc_estimate){.value = hc_morris_events(&morris->rule, counters)};
        estimates[i] = found.value;
        if (lows)
            lows[i] = found.low;
        if (highs)
            highs[i] = found.high;
    }
    return HC_OK;
}

static hc_status check_mergeable(const hc_morris *into, const hc_morris *other, hc_error *error)
{
    if (into->store.ids != other->store.ids || into->rule.base != other->rule.base ||
        into->rule.copies != other->rule.copies)
        return hc_fail(error, HC_BAD_USAGE, "Morris counters merge only if their size, base and counters are equal");
    for (size_t own = 0; own < into->seeds.size; own += sizeof(uint32_t))
        for (size_t others = 0; others < other->seeds.size; others += sizeof(uint32_t))
            if (hc_load_le32(into->seeds.data + own) == hc_load_le32(other->seeds.data + others))
                return hc_fail(error, HC_BAD_USAGE,
                               "both arrays of Morris counters drew from the seed %" PRIu32
                               ", so their errors would add up\n  Give each a seed of its own",
                               hc_load_le32(into->seeds.data + own));
    return HC_OK;
}

hc_status hc_morris_merge(hc_morris *into, hc_morris *other, hc_error *error)
{
    HC_TRY(check_mergeable(into, other, error));
    HC_TRY(fetch(other, error));
    HC_TRY(hc_morris_store_close(&into->store, NULL, error));
    HC_TRY(hc_buffer_append(&into->seeds, other->seeds.data, other->seeds.size, error));
    /* No array merges the same seed twice, so that can number the merge. */
    hc_morris_merge_counters(&into->rule, into->store.array.counters, other->store.array.counters,
                             into->store.array.size, 0, other->rule.seed);
    return HC_OK;
}

void hc_morris_destroy(hc_morris *morris)
{
    if (!morris)
        return;
    hc_morris_store_free(&morris->store);
    hc_buffer_free(&morris->seeds);
    free(morris);
}
