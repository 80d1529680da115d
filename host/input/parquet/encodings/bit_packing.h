/* Numbers packed from the lowest bit up, in groups of eight. Each routine may read HC_PADDING bytes past the last
 * number, and write HC_PQ_UNPACK_SLACK numbers past the last that it gives. */
#ifndef HC_PARQUET_BIT_PACKING_H
#define HC_PARQUET_BIT_PACKING_H

#include "base/isa.h"
#include "base/view.h"

enum {
    HC_PQ_UNPACK_SLACK = 16
};

/* `width` is from 0 to 32. Returns the greatest of the numbers. */
uint32_t hc_pq_unpack(hc_isa isa, const uint8_t *packed, unsigned width, size_t count, uint32_t *numbers);
/* For numbers below 2^31. If those from `next` up first appear in order, with none left out, returns the one that would
 * come after them; otherwise `next`. */
uint32_t hc_pq_extend_prefix(hc_isa isa, const uint32_t *numbers, size_t count, uint32_t next);

/* `width` is up to 64. */
void hc_pq_unpack_wide(hc_isa isa, const uint8_t *packed, unsigned width, size_t count, uint64_t *numbers);

/* The number at `index`, of up to 64 bits. */
static inline uint64_t hc_pq_packed_number(const uint8_t *packed, unsigned width, size_t index)
{
    size_t bit = index * width;
    uint64_t number = hc_load_le64(packed + bit / 8) >> bit % 8;
    if (bit % 8 + width > 64)
        number |= (uint64_t)packed[bit / 8 + 8] << (64 - bit % 8);
    return width < 64 ? number & ((UINT64_C(1) << width) - 1) : number;
}

#endif
