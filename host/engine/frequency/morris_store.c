#include "engine/frequency/morris_store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#define USUAL_BASE 1.125

hc_morris_rule hc_options_morris_rule(const hc_options *options)
{
    return hc_morris_rule_of(options->morris_base > 0 ? options->morris_base : USUAL_BASE,
                             (uint32_t)HC_MAX(options->morris_copies, 1), options->takes_median != 0,
                             options->seed == HC_UNSET ? 0 : (uint32_t)options->seed);
}

hc_status hc_morris_store_increment(hc_morris_store *store, size_t thread, const uint64_t *indices, size_t count,
                                    uint64_t first_event, hc_error *error)
{
    if (count == 0)
        return HC_OK;
    if (!store->channels[thread])
        HC_TRY(hc_backends_channel(store->backends, thread, &store->channels[thread], error));
    return store->channels[thread]->increment(store->channels[thread], indices, count, first_event, error);
}

hc_status hc_morris_store_open(hc_morris_store *store, hc_error *error)
{
    if (store->backends)
        return HC_OK;
    free(store->channels);
    HC_TRY_ALLOC(store->channels = calloc(store->resources.threads, sizeof(hc_channel *)), error);
    return hc_backends_create_for_morris(&store->resources, &store->array, &store->backends, error);
}

hc_status hc_morris_store_fetch(hc_morris_store *store, hc_error *error)
{
    if (!store->backends)
        return HC_OK;
    for (size_t thread = 0; thread < store->resources.threads; thread++)
        if (store->channels[thread])
            HC_TRY(store->channels[thread]->flush(store->channels[thread], error));
    return hc_backends_finish(store->backends, error);
}

hc_status hc_morris_store_close(hc_morris_store *store, hc_stats *stats, hc_error *error)
{
    HC_TRY(hc_morris_store_fetch(store, error));
    if (store->backends && stats)
        hc_backends_add_stats(store->backends, stats);
    hc_backends_destroy(store->backends);
    store->backends = NULL;
    return HC_OK;
}

/* A mapping grows without a copy, so the old and the new array never take memory side by side. */
hc_status hc_morris_store_grow(hc_morris_store *store, uint64_t in_front, uint64_t behind, hc_error *error)
{
    const hc_morris_rule *rule = store->rule;
    uint64_t more = in_front + behind;
    if (more > hc_morris_store_room(store) || hc_budget_take(store->budget, more * rule->copies, error) != HC_OK)
        return hc_fail(error, HC_OUT_OF_MEMORY,
                       "the counters of %" PRIu64 " IDs need more than the %" PRIu64 " bytes that --memory allows",
                       store->ids + more, store->budget->limit);
    size_t old_size = store->array.size;
    size_t size = old_size + more * rule->copies;
    uint8_t *counters = old_size ? mremap(store->array.counters, old_size, size, MREMAP_MAYMOVE)
                                 : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (counters == MAP_FAILED) {
        hc_budget_give_back(store->budget, size - old_size);
        return hc_fail_no_memory(error);
    }
    madvise(counters, size, MADV_HUGEPAGE);
    if (in_front) {
        memmove(counters + in_front * rule->copies, counters, old_size);
        memset(counters, 0, HC_MIN(in_front * rule->copies, old_size));
    }
    store->ids += more;
    store->array = (hc_morris_array){counters, size, rule->copies, rule->seed, rule->thresholds};
    return HC_OK;
}

void hc_morris_store_free(hc_morris_store *store)
{
    hc_backends_destroy(store->backends);
    free(store->channels);
    if (store->array.size)
        munmap(store->array.counters, store->array.size);
    hc_budget_give_back(store->budget, store->array.size);
}
