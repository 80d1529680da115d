#include "backend/decoder/staging.h"

#include <assert.h>

static uint8_t *buffer_start(const hc_pinned_ring *ring)
{
    return ring->pinned.data + ring->buffer * (ring->buffer_size + HC_PADDING);
}

hc_status hc_pinned_ring_send(hc_pinned_ring *ring, const hc_upload *upload, hc_error *error)
{
    hc_queue *queue = upload->queue;
    if (!ring->filled)
        return HC_OK;
    HC_TRY(queue->upload(queue, upload->memory, upload->size - ring->filled, buffer_start(ring), ring->filled, error));
    HC_TRY(queue->signal(queue, &ring->copies[ring->buffer].fence, error));
    ring->copies[ring->buffer].queue = queue;
    ring->buffer = (ring->buffer + 1) % HC_STAGING_BUFFERS;
    ring->filled = 0;
    return HC_OK;
}

static hc_status await_copy(hc_pinned_ring *ring, size_t buffer, hc_error *error)
{
    hc_queue *queue = ring->copies[buffer].queue;
    if (queue)
        HC_TRY(queue->await(queue, ring->copies[buffer].fence, error));
    ring->copies[buffer].queue = NULL;
    return HC_OK;
}

static hc_status make_buffers(hc_pinned_ring *ring, size_t least_size, hc_error *error)
{
    for (size_t buffer = 0; buffer < HC_STAGING_BUFFERS; buffer++)
        HC_TRY(await_copy(ring, buffer, error));
    hc_pinned_free(ring->driver, &ring->pinned);
    ring->buffer_size = HC_MAX(ring->buffer_size, hc_whole_words(least_size + least_size / 4));
    return hc_pinned_reserve(ring->driver, &ring->pinned, HC_STAGING_BUFFERS * (ring->buffer_size + HC_PADDING), error);
}

hc_status hc_pinned_ring_room(hc_pinned_ring *ring, hc_upload *upload, size_t size, uint8_t **room, uint32_t *at,
                              hc_error *error)
{
    size = hc_whole_words(size);
    assert(upload->size + size <= upload->memory.size);
    if (ring->filled + size > ring->buffer_size)
        HC_TRY(hc_pinned_ring_send(ring, upload, error));
    if (!ring->pinned.size || size > ring->buffer_size)
        HC_TRY(make_buffers(ring, size, error));
    HC_TRY(await_copy(ring, ring->buffer, error));
    *room = buffer_start(ring) + ring->filled;
    *at = (uint32_t)upload->size;
    ring->filled += size;
    upload->size += size;
    return HC_OK;
}
