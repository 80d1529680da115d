#include "backend/reduce/routes.h"

#include <assert.h>

void hc_routes_free(hc_routes *routes)
{
    hc_buffer *buffers[] = {&routes->targets, &routes->routes,  &routes->rows,
                            &routes->starts,  &routes->touched, &routes->sorted};
    for (size_t i = 0; i < HC_LENGTH(buffers); i++)
        hc_buffer_free(buffers[i]);
}

static uint64_t *rows_of(const hc_routes *routes)
{
    return (uint64_t *)routes->rows.data;
}

static void mark_stale(hc_routes *routes, hc_span changed)
{
    for (hc_span *stale = routes->stale; stale < routes->stale + HC_LENGTH(routes->stale); stale++)
        *stale = stale->end ? (hc_span){HC_MIN(stale->first, changed.first), HC_MAX(stale->end, changed.end)} : changed;
}

/* The copies of the routes go on in zeros, so a new target costs no upload. */
hc_status hc_routes_add(hc_routes *routes, hc_target *target, hc_error *error)
{
    if (routes->count == INT32_MAX)
        return hc_fail(error, HC_OUT_OF_MEMORY, "too many groups for a device\n  Use --backend cpu");
    HC_TRY(hc_buffer_append(&routes->targets, &target, sizeof(hc_target *), error));
    HC_TRY(hc_buffer_append(&routes->routes, &(hc_route){0}, sizeof(hc_route), error));
    HC_TRY(hc_buffer_append(&routes->rows, &(uint64_t){0}, sizeof(uint64_t), error));
    HC_TRY(hc_buffer_append(&routes->starts, &(uint32_t){0}, sizeof(uint32_t), error));
    routes->count++;
    return HC_OK;
}

void hc_routes_clear(hc_routes *routes)
{
    routes->count = routes->targets.size = routes->routes.size = routes->rows.size = routes->starts.size = 0;
    routes->last_slot = 0;
}

hc_status hc_routes_renew(hc_routes *routes, size_t number, hc_error *error)
{
    hc_route *route = hc_route_of(routes, number);
    hc_route before = *route;
    bool may_be_dense = rows_of(routes)[number] > routes->pool->job.small_set_limit;
    HC_TRY(hc_register_pool_route(routes->pool, hc_target_of(routes, number), may_be_dense, route, error));
    routes->last_slot = HC_MAX(routes->last_slot, route->slot);
    if (memcmp(route, &before, sizeof before) != 0)
        mark_stale(routes, (hc_span){number, number + 1});
    return HC_OK;
}

hc_status hc_routes_expect(hc_routes *routes, size_t number, uint64_t rows, hc_error *error)
{
    assert(number < routes->count);
    uint64_t before = rows_of(routes)[number];
    uint64_t limit = routes->pool->job.small_set_limit;
    rows_of(routes)[number] += rows;
    return before <= limit && before + rows > limit ? hc_routes_renew(routes, number, error) : HC_OK;
}

hc_status hc_routes_expect_each(hc_routes *routes, hc_row_groups groups, size_t count, uint32_t *targets,
                                uint64_t *counted, hc_error *error)
{
    uint64_t *rows = rows_of(routes);
    uint64_t limit = routes->pool->job.small_set_limit;
    uint32_t metrics = routes->metrics;
    size_t passed_over = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t group = groups.groups ? groups.groups[i] : groups.group;
        if (group == HC_NONE) {
            targets[i] = HC_NONE;
            passed_over++;
            continue;
        }
        uint32_t target = targets[i] = group * metrics + groups.metric;
        assert(target < routes->count);
        if (__builtin_expect(rows[target]++ == limit, 0))
            HC_TRY(hc_routes_renew(routes, target, error));
    }
    *counted += count - passed_over;
    return HC_OK;
}

/* `values` may wrap below zero, until hc_routes_flush adds the rows. */
void hc_routes_note_nulls(const hc_routes *routes, size_t number, uint64_t nulls)
{
    hc_target *target = hc_target_of(routes, number);
    hc_lock_acquire(&target->lock);
    target->values -= nulls;
    target->nulls += nulls;
    hc_lock_release(&target->lock);
}

static hc_status add_hashes(hc_routes *routes, size_t number, const uint64_t *hashes, size_t count, hc_error *error)
{
    hc_target *target = hc_target_of(routes, number);
    hc_lock_acquire(&target->lock);
    hc_status status = hc_sketch_add(&routes->pool->shape, &target->sketch, hashes, count, error);
    hc_lock_release(&target->lock);
    return status == HC_OK ? hc_routes_renew(routes, number, error) : status;
}

/* A counting sort that visits only the targets that got a hash, since there may be millions of others. */
hc_status hc_routes_deliver(hc_routes *routes, const uint64_t *hashes, const uint32_t *targets, size_t count,
                            hc_error *error)
{
    if (routes->count == 1)
        return add_hashes(routes, 0, hashes, count, error);
    HC_TRY(hc_buffer_reserve(&routes->touched, count * sizeof(uint32_t), error));
    HC_TRY(hc_buffer_reserve(&routes->sorted, count * sizeof(uint64_t), error));
    uint32_t *starts = (uint32_t *)routes->starts.data;
    uint32_t *touched = (uint32_t *)routes->touched.data;
    uint64_t *sorted = (uint64_t *)routes->sorted.data;
    size_t touched_count = 0;
    for (size_t i = 0; i < count; i++)
        if (starts[targets[i]]++ == 0)
            touched[touched_count++] = targets[i];
    for (uint32_t i = 0, start = 0; i < touched_count; i++) {
        uint32_t size = starts[touched[i]];
        starts[touched[i]] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        sorted[starts[targets[i]]++] = hashes[i];
    hc_status status = HC_OK;
    for (size_t i = 0, start = 0; i < touched_count; i++) {
        size_t end = starts[touched[i]];
        starts[touched[i]] = 0;
        if (status == HC_OK)
            status = add_hashes(routes, touched[i], sorted + start, end - start, error);
        start = end;
    }
    return status;
}

void hc_routes_flush(hc_routes *routes)
{
    for (size_t number = 0; number < routes->count; number++) {
        hc_target *target = hc_target_of(routes, number);
        hc_lock_acquire(&target->lock);
        target->values += rows_of(routes)[number];
        hc_lock_release(&target->lock);
        rows_of(routes)[number] = 0;
        *hc_route_of(routes, number) = (hc_route){0};
    }
    mark_stale(routes, (hc_span){0, routes->count});
    routes->last_slot = 0;
}
