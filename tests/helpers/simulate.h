/* Reaches counts that are too large to hash, by drawing what a random hash would have done to the state. */
#ifndef HC_TESTS_SIMULATE_H
#define HC_TESTS_SIMULATE_H

#include <math.h>
#include <stdlib.h>

#include "helpers/check_main.h"
#include "sketch/sketch.h"

static inline double next_exponential(uint64_t *random)
{
    return -log(((double)(next_random(random) >> 11) + 1) * 0x1p-53);
}

/* Each register sees the rank with the chance 1 - exp(-load). Only the rarer outcome is visited. */
static inline void simulate_rank(uint64_t *bitmaps, size_t size, unsigned rank, double load, uint64_t *random)
{
    uint64_t bit = UINT64_C(1) << (rank - 1);
    bool mostly_seen = load > M_LN2;
    double rate = mostly_seen ? -log1p(-exp(-load)) : load;
    for (size_t at = 0; mostly_seen && at < size; at++)
        bitmaps[at] |= bit;
    for (size_t at = 0; rate > 0; at++) {
        double gap = next_exponential(random) / rate;
        if (gap >= (double)(size - at))
            break;
        at += (size_t)gap;
        bitmaps[at] ^= bit;
    }
}

static inline void simulate_registers(const hc_shape *shape, hc_sketch *sketch, double count, uint64_t *random)
{
    size_t size = (size_t)1 << shape->precision;
    uint64_t *bitmaps = calloc(size, sizeof *bitmaps);
    uint32_t *words = calloc(2 * size, sizeof *words);
    if (!bitmaps || !words)
        abort();
    for (unsigned rank = 1; rank <= 64 - shape->precision; rank++)
        simulate_rank(bitmaps, size, rank, ldexp(count / (double)size, -(int)rank), random);
    if (hc_sketch_reduction(shape, sketch) == HC_REDUCE_RANK_BITS)
        memcpy(words, bitmaps, size * sizeof *bitmaps);
    else
        for (size_t at = 0; at < size; at++)
            words[at] = bitmaps[at] ? 64 - (unsigned)__builtin_clzll(bitmaps[at]) : 0;
    hc_sketch_absorb(shape, sketch, words);
    free(bitmaps);
    free(words);
}

/* The k smallest of `count` hashes, in ascending order. */
static inline void simulate_sample(const hc_shape *shape, hc_sketch *sketch, double count, uint64_t *random)
{
    hc_error error;
    double sum = 0;
    for (size_t i = 0; i < (size_t)1 << shape->precision; i++) {
        sum += next_exponential(random) / (count - (double)i);
        uint64_t hash = (uint64_t)ldexp(-expm1(-sum), 64);
        if (hc_sketch_add(shape, sketch, &hash, 1, &error) != HC_OK)
            abort();
    }
}

/* Adds `count` new IDs, many times 2^p, to `kmv` or to a sketch that already has its registers. */
static inline void simulate_ids(const hc_shape *shape, hc_sketch *sketch, double count, uint64_t *random)
{
    if (shape->kind == HC_KIND_KMV)
        simulate_sample(shape, sketch, count, random);
    else
        simulate_registers(shape, sketch, count, random);
}

#endif
