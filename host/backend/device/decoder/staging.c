#include "backend/device/decoder/staging.h"

#include <assert.h>

static uint8_t *slot_start(const hc_pinned_ring *ring)
{
    return ring->pinned.data + ring->slot * (ring->slot_size + HC_PADDING);
}

hc_status hc_pinned_ring_send(hc_pinned_ring *ring, const hc_upload *upload, hc_error *error)
{
    hc_queue *queue = upload->queue;
    if (!ring->filled)
        return HC_OK;
    HC_TRY(queue->upload(queue, upload->memory, upload->size - ring->filled, slot_start(ring), ring->filled, error));
    HC_TRY(queue->signal(queue, &ring->copies[ring->slot].fence, error));
    ring->copies[ring->slot].queue = queue;
    ring->slot = (ring->slot + 1) % HC_STAGING_SLOTS;
    ring->filled = 0;
    return HC_OK;
}

static hc_status await_copy(hc_pinned_ring *ring, size_t slot, hc_error *error)
{
    hc_queue *queue = ring->copies[slot].queue;
    if (queue)
        HC_TRY(queue->await(queue, ring->copies[slot].fence, error));
    ring->copies[slot].queue = NULL;
    return HC_OK;
}

static hc_status make_slots(hc_pinned_ring *ring, size_t least_size, hc_error *error)
{
    for (size_t slot = 0; slot < HC_STAGING_SLOTS; slot++)
        HC_TRY(await_copy(ring, slot, error));
    hc_pinned_free(ring->driver, &ring->pinned);
    ring->slot_size = HC_MAX(ring->slot_size, hc_whole_words(least_size + least_size / 4));
    return hc_pinned_reserve(ring->driver, &ring->pinned, HC_STAGING_SLOTS * (ring->slot_size + HC_PADDING), error);
}

hc_status hc_pinned_ring_room(hc_pinned_ring *ring, hc_upload *upload, size_t size, uint8_t **room, uint32_t *at,
                              hc_error *error)
{
    size = hc_whole_words(size);
    assert(upload->size + size <= upload->memory.size);
    if (ring->filled + size > ring->slot_size)
        HC_TRY(hc_pinned_ring_send(ring, upload, error));
    if (!ring->pinned.size || size > ring->slot_size)
        HC_TRY(make_slots(ring, size, error));
    HC_TRY(await_copy(ring, ring->slot, error));
    *room = slot_start(ring) + ring->filled;
    *at = (uint32_t)upload->size;
    ring->filled += size;
    upload->size += size;
    return HC_OK;
}
