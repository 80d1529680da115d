/* An exact set in a sketch file, which may be far larger than the memory:
 *
 *     varint: hashes + 1 | the hashes | varint: texts | the texts          both parts as in a sorted run */
#ifndef HC_SKETCH_EXACT_ENCODING_H
#define HC_SKETCH_EXACT_ENCODING_H

#include "sketch/exact/exact.h"

/* Called whenever an encoder has appended a megabyte or so, to empty its buffer. */
typedef struct {
    hc_status (*empty)(void *context, hc_error *error);
    void *context;
} hc_drain;

hc_status hc_exact_encoded_size(const hc_shape *shape, const hc_sketch *sketch, uint64_t *size, hc_error *error);
/* As hc_sketch_encode. `drain` may be NULL. */
hc_status hc_exact_encode_in_steps(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes,
                                   const hc_drain *drain, hc_error *error);
/* As hc_sketch_decode, but the sketch must be freed after a failure too. `within` is NULL, or is where the cursor's
 * bytes lie; a large set then stays there. */
hc_status hc_exact_decode_in_place(const hc_shape *shape, hc_view *cursor, hc_mapped_spool *within, hc_sketch *sketch,
                                   hc_error *error);

#endif
