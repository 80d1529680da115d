/* The pinned memory through which a batch's bytes go up: one buffer is filled while the others are copied. It is much
 * smaller than a batch, since pinning is slow, and so that it stays in the CPU's cache. */
#ifndef HC_BACKEND_DECODER_STAGING_H
#define HC_BACKEND_DECODER_STAGING_H

#include "backend/driver/driver.h"

enum {
    HC_STAGING_BUFFERS = 4
};

/* Bytes on the device that are filled from the start. */
typedef struct {
    hc_queue *queue;
    hc_memory memory;
    size_t size; /* so far, with what is still in the buffer being filled */
} hc_upload;

/* Set the first two fields, and leave the rest zero. */
typedef struct {
    hc_driver *driver;
    size_t buffer_size; /* it grows for a page that is larger */
    hc_pinned pinned;
    size_t buffer;
    size_t filled;
    struct {
        hc_queue *queue; /* NULL unless a copy from the buffer may be under way */
        hc_fence fence;
    } copies[HC_STAGING_BUFFERS];
} hc_pinned_ring;

static inline size_t hc_whole_words(size_t size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

/* Padded room for the upload's next bytes, to be filled before the next call. `*at` is their offset on the device. */
hc_status hc_pinned_ring_room(hc_pinned_ring *ring, hc_upload *upload, size_t size, uint8_t **room, uint32_t *at,
                              hc_error *error);
/* Starts the copy of what has been filled. It must come before the room of another upload is asked for. */
hc_status hc_pinned_ring_send(hc_pinned_ring *ring, const hc_upload *upload, hc_error *error);

#endif
