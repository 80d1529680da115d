/* Parquet's hybrid of run lengths and bit packing, which holds levels and dictionary indices. Every thread of a block
 * reads every run's header, which takes no longer than one thread would, and then its share of the run. */
#ifndef HC_KERNELS_HYBRID_H
#define HC_KERNELS_HYBRID_H

#include "kernels/text.h"

/* Untrusted bytes that are yet to be read. */
typedef struct {
    uint32_t at;
    uint32_t end;
} hc_range;

typedef struct {
    uint32_t count; /* 0: the runs are damaged */
    uint32_t at;    /* of the packed numbers, or of the one that repeats */
    bool is_packed;
} hc_hybrid_run;

/* Takes a run off the range, and cuts it to `most` numbers. */
HC_FUNCTION hc_hybrid_run hc_next_run(HC_GLOBAL const uint8_t *bytes, hc_range *range, uint32_t width, uint32_t most)
{
    uint64_t header = 0;
    bool goes_on = true;
    for (uint32_t shift = 0; goes_on && shift < 35 && range->at < range->end; shift += 7) {
        header |= (uint64_t)(bytes[range->at] & 0x7f) << shift;
        goes_on = bytes[range->at++] >= 0x80;
    }
    hc_hybrid_run run = {0, range->at, (header & 1) && width}; /* numbers of no bits are all the same */
    uint64_t count = header & 1 ? header / 2 * 8 : header / 2;
    count = count < most ? count : most;
    uint64_t size = ((run.is_packed ? count : 1) * width + 7) / 8;
    if (goes_on || size > range->end - range->at)
        return run;
    run.count = (uint32_t)count;
    range->at += (uint32_t)size;
    return run;
}

/* A repeated number comes with all the bits of its bytes, so that one that is too wide shows. */
HC_FUNCTION uint32_t hc_run_number(HC_GLOBAL const uint8_t *bytes, hc_hybrid_run run, uint32_t width, uint32_t index)
{
    if (!run.is_packed)
        return width ? (uint32_t)hc_number_at(bytes + run.at, (width + 7) / 8) : 0;
    uint64_t bit = (uint64_t)index * width;
    uint32_t shift = (uint32_t)(bit % 8);
    uint64_t around = hc_number_at(bytes + run.at + bit / 8, (shift + width + 7) / 8);
    return (uint32_t)(around >> shift & (((uint64_t)1 << width) - 1));
}

#endif
