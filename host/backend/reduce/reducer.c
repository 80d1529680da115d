#include "backend/reduce/reducer.h"

#include <assert.h>

enum {
    GPU_SEEN_PLACES = 1 << 20,
    HOSTED_SEEN_PLACES = 1 << 14,
    SEEN_SHARE = 8, /* of a batch's memory */
    MOST_FIRST_TARGETS = 1 << 16,
    DELIVERED_AT_ONCE = 1 << 17, /* emitted hashes, so that the host sorts them in its cache */
    PLACE_BYTES = HC_SEEN_WAYS * sizeof(uint64_t)
};

static size_t seen_bytes_for(const hc_pipeline *pipeline, size_t pairs)
{
    size_t places = pipeline->driver->facts.is_gpu ? GPU_SEEN_PLACES : HOSTED_SEEN_PLACES;
    while (places > 1 && places > HC_MIN(hc_memory_share(pipeline) / SEEN_SHARE / PLACE_BYTES, 4 * pairs))
        places /= 2;
    return places * PLACE_BYTES;
}

static size_t results_size(size_t pages)
{
    return (HC_RESULT_PAGES + pages) * sizeof(uint32_t);
}

hc_status hc_reducer_allocate(hc_reducer *reducer, const hc_memory_request *owners, size_t count, size_t pairs,
                              size_t pages, bool has_groups, hc_error *error)
{
    hc_pipeline *pipeline = reducer->pipeline;
    if (!reducer->queue)
        HC_TRY(hc_queue_create(pipeline->driver, pipeline->options.tuning.times, &reducer->queue, error));
    size_t targets = has_groups ? HC_MIN(pairs, MOST_FIRST_TARGETS) : 0;
    hc_memory_request all[HC_MOST_KERNEL_BUFFERS] = {
        {&reducer->route_copy, targets * sizeof(hc_route)},
        {&reducer->tallies, targets * sizeof(hc_target_tally)},
        {&reducer->seen, has_groups ? seen_bytes_for(pipeline, pairs) : 0},
        {&reducer->run_routes, has_groups ? 0 : pairs / HC_PAIRS_PER_RUN * sizeof(hc_route)},
        {&reducer->emitted, pairs * sizeof(uint64_t)},
        {&reducer->emitted_targets, pairs * sizeof(uint32_t)},
        {&reducer->results, results_size(pages)}};
    assert(HC_REDUCER_BUFFERS + count <= HC_LENGTH(all));
    memcpy(all + HC_REDUCER_BUFFERS, owners, count * sizeof *owners);
    reducer->has_routes = false;
    return hc_memory_allocate_together(pipeline->driver, pipeline->options.tuning.allocates_apart, all,
                                       HC_REDUCER_BUFFERS + count, &reducer->block, error);
}

void hc_reducer_free(hc_reducer *reducer)
{
    if (reducer->queue)
        reducer->queue->destroy(reducer->queue);
    hc_memory *memories[] = {&reducer->route_copy, &reducer->run_routes, &reducer->emitted, &reducer->emitted_targets,
                             &reducer->seen,       &reducer->tallies,    &reducer->results, &reducer->block};
    for (size_t i = 0; i < HC_LENGTH(memories); i++)
        hc_memory_free(reducer->pipeline->driver, memories[i]);
    hc_buffer_free(&reducer->sent_routes);
    hc_buffer_free(&reducer->received[0]);
    hc_buffer_free(&reducer->received[1]);
}

static hc_status clear_all(hc_queue *queue, hc_memory memory, hc_error *error)
{
    return queue->clear(queue, memory, 0, memory.size / sizeof(uint32_t) * sizeof(uint32_t), error);
}

/* The tallies count the hashes in the table, so they cannot outlast it. */
static hc_status forget_seen(hc_reducer *reducer, hc_error *error)
{
    reducer->emitted_since_clearing = 0;
    HC_TRY(clear_all(reducer->queue, reducer->seen, error));
    return clear_all(reducer->queue, reducer->tallies, error);
}

static hc_status start_routes(hc_reducer *reducer, size_t pairs, hc_error *error)
{
    hc_driver *driver = reducer->pipeline->driver;
    size_t count = reducer->routes->count;
    if (reducer->route_copy.size < count * sizeof(hc_route)) {
        HC_TRY(hc_memory_reserve(driver, &reducer->route_copy, 2 * count * sizeof(hc_route), error));
        size_t room = reducer->route_copy.size / sizeof(hc_route);
        HC_TRY(hc_memory_reserve(driver, &reducer->tallies, room * sizeof(hc_target_tally), error));
    }
    if (!reducer->seen.size)
        HC_TRY(hc_memory_reserve(driver, &reducer->seen, seen_bytes_for(reducer->pipeline, pairs), error));
    reducer->routes->stale[reducer->copy] = (hc_span){0, count};
    reducer->has_routes = true;
    HC_TRY(clear_all(reducer->queue, reducer->route_copy, error));
    return forget_seen(reducer, error);
}

/* The routes go on changing, so what is uploaded is a copy. */
static hc_status send_routes(hc_reducer *reducer, const hc_routes *routes, hc_span span, hc_memory to, hc_error *error)
{
    size_t size = (span.end - span.first) * sizeof(hc_route);
    if (!size)
        return HC_OK;
    reducer->sent_routes.size = 0;
    HC_TRY(hc_buffer_append(&reducer->sent_routes, hc_route_of(routes, span.first), size, error));
    return reducer->queue->upload(reducer->queue, to, span.first * sizeof(hc_route), reducer->sent_routes.data, size,
                                  error);
}

static hc_status update_routes(hc_reducer *reducer, size_t pairs, hc_error *error)
{
    hc_routes *routes = reducer->routes;
    if (!reducer->has_routes || reducer->route_copy.size < routes->count * sizeof(hc_route))
        HC_TRY(start_routes(reducer, pairs, error));
    /* A crowded table lets repeats through, and cannot tell when a small set has been outgrown. */
    if (reducer->emitted_since_clearing > reducer->seen.size / PLACE_BYTES)
        HC_TRY(forget_seen(reducer, error));
    hc_span stale = routes->stale[reducer->copy];
    routes->stale[reducer->copy] = (hc_span){0};
    return send_routes(reducer, routes, stale, reducer->route_copy, error);
}

hc_status hc_reducer_begin(hc_reducer *reducer, hc_routes *runs, size_t pairs, size_t pages, hc_reduce_job *job,
                           hc_memory *buffers, hc_error *error)
{
    hc_pipeline *pipeline = reducer->pipeline;
    hc_driver *driver = pipeline->driver;
    HC_TRY(hc_memory_reserve(driver, &reducer->emitted, pairs * sizeof(uint64_t), error));
    HC_TRY(hc_memory_reserve(driver, &reducer->emitted_targets, pairs * sizeof(uint32_t), error));
    HC_TRY(hc_memory_reserve(driver, &reducer->results, results_size(pages), error));
    if (runs)
        HC_TRY(hc_memory_reserve(driver, &reducer->run_routes, runs->routes.size, error));
    HC_TRY(runs ? send_routes(reducer, runs, (hc_span){0, runs->count}, reducer->run_routes, error)
                : update_routes(reducer, pairs, error));
    reducer->emitting = runs ? runs : reducer->routes;

    *job = pipeline->pool.job;
    job->count = (uint32_t)pairs;
    job->slot = reducer->emitting->last_slot;
    job->run_count = runs ? (uint32_t)runs->count : 0;
    job->seen_places = runs ? 0 : (uint32_t)(reducer->seen.size / PLACE_BYTES);
    buffers[0] = runs ? reducer->run_routes : reducer->route_copy;
    /* Another thread may be allocating the registers, but not once any slot has been given out. */
    buffers[1] = job->slot ? pipeline->pool.registers : (hc_memory){0};
    buffers[2] = reducer->emitted;
    buffers[3] = reducer->emitted_targets;
    buffers[4] = reducer->seen;
    buffers[5] = reducer->tallies;
    buffers[6] = reducer->results;
    return reducer->queue->clear(reducer->queue, reducer->results, 0, results_size(pages), error);
}

/* The summary goes to pinned memory, since CUDA would hold the thread until a copy into any other had ended. */
hc_status hc_reducer_end(hc_reducer *reducer, hc_error *error)
{
    hc_queue *queue = reducer->queue;
    reducer->in_flight = true;
    memset(reducer->summary, 0, HC_SUMMARY_BYTES);
    if (reducer->emitting)
        HC_TRY(queue->download(queue, reducer->summary, reducer->results, 0, HC_SUMMARY_BYTES, error));
    return queue->signal(queue, &reducer->done, error);
}

static hc_status take_emitted(hc_reducer *reducer, hc_routes *routes, size_t count, hc_error *error)
{
    hc_buffer *hashes = &reducer->received[0];
    hc_buffer *targets = &reducer->received[1];
    reducer->emitted_since_clearing += count;
    for (size_t first = 0; first < count; first += DELIVERED_AT_ONCE) {
        size_t some = HC_MIN(count - first, DELIVERED_AT_ONCE);
        HC_TRY(hc_queue_fetch(reducer->queue, reducer->emitted, first * sizeof(uint64_t), some * sizeof(uint64_t),
                              hashes, error));
        if (routes->count > 1)
            HC_TRY(hc_queue_fetch(reducer->queue, reducer->emitted_targets, first * sizeof(uint32_t),
                                  some * sizeof(uint32_t), targets, error));
        HC_TRY(hc_routes_deliver(routes, (const uint64_t *)hashes->data, (const uint32_t *)targets->data, some, error));
    }
    return HC_OK;
}

/* Clearing the tallies also forgets the distinct hashes, which only means that a few more are emitted. */
static hc_status take_nulls(hc_reducer *reducer, uint64_t *nulls, hc_error *error)
{
    size_t count = HC_MIN(reducer->routes->count, reducer->tallies.size / sizeof(hc_target_tally));
    size_t size = count * sizeof(hc_target_tally);
    if (!size)
        return HC_OK;
    HC_TRY(hc_queue_fetch(reducer->queue, reducer->tallies, 0, size, &reducer->received[0], error));
    const hc_target_tally *tallies = (const hc_target_tally *)reducer->received[0].data;
    for (size_t number = 0; number < count; number++) {
        *nulls += tallies[number].nulls;
        if (tallies[number].nulls)
            hc_routes_note_nulls(reducer->routes, number, tallies[number].nulls);
    }
    HC_TRY(reducer->queue->clear(reducer->queue, reducer->tallies, 0, size, error));
    return reducer->queue->wait(reducer->queue, error);
}

hc_status hc_reducer_retire(hc_reducer *reducer, uint64_t *nulls, hc_error *error)
{
    assert(reducer->in_flight);
    hc_routes *emitting = reducer->emitting;
    HC_TRY(reducer->queue->await(reducer->queue, reducer->done, error));
    reducer->in_flight = false;
    reducer->emitting = NULL;
    if (reducer->summary[HC_RESULT_EMITTED])
        HC_TRY(take_emitted(reducer, emitting, reducer->summary[HC_RESULT_EMITTED], error));
    return reducer->summary[HC_RESULT_FINDINGS] & HC_FOUND_NULLS ? take_nulls(reducer, nulls, error) : HC_OK;
}

hc_status hc_reducer_add_to_slot(hc_reducer *reducer, hc_memory counters, uint64_t first, size_t count, uint32_t slot,
                                 bool *is_launched, hc_error *error)
{
    hc_pipeline *pipeline = reducer->pipeline;
    hc_reduce_job job = pipeline->pool.job;
    job.first = first;
    job.count = (uint32_t)count;
    job.slot = slot;
    hc_launch launch;
    HC_TRY(hc_plan_reduction(pipeline, &job, true, &launch, error));
    *is_launched = launch.kernel == HC_KERNEL_reduce_one;
    launch.shares_memory = true;
    launch.buffers[0] = counters;
    launch.buffers[1] = pipeline->pool.registers;
    return *is_launched ? reducer->queue->launch(reducer->queue, &launch, error) : HC_OK;
}
