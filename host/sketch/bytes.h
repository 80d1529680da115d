/* Vector passes over arrays. A number of one-byte registers is a multiple of 16. */
#ifndef HC_SKETCH_BYTES_H
#define HC_SKETCH_BYTES_H

#include "base/isa.h"
#include "base/view.h"

/* An inner loop of this fixed length becomes one vector instruction on every CPU. */
enum {
    HC_BYTE_LANES = 16
};

typedef struct {
    uint8_t least;
    uint8_t most;
} hc_byte_range;

hc_byte_range hc_byte_range_of(const uint8_t *bytes, size_t count);
void hc_byte_histogram(const uint8_t *bytes, size_t count, hc_isa isa, uint32_t histogram[256]);

/* `others` holds `count` 64-bit words too, at any alignment. */
void hc_or_words(uint64_t *restrict words, const void *restrict others, size_t count);

#endif
