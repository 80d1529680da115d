/* Philox over arrays of counters, on each instruction set. Counters are 8 bytes each, and may be unaligned. */
#ifndef HC_BACKEND_CPU_PHILOX_H
#define HC_BACKEND_CPU_PHILOX_H

#include "base/isa.h"
#include "sketch/sketch.h"

/* `hashes` may be the counters themselves. */
void hc_hash_counters(hc_isa isa, const void *counters, size_t count, uint32_t seed, uint64_t *hashes);
/* Writes, in order, the hashes that pass the filter and perhaps others, and returns their number. `hashes` has room
 * for `count`. */
size_t hc_hash_and_filter(hc_isa isa, const void *counters, size_t count, uint32_t seed, hc_filter filter,
                          uint64_t *hashes);

/* Philox is a chain of dependent multiplies, so the vector routines work on several vectors at once. They take
 * whole steps only. */
enum {
    HC_PHILOX_STEP = 64
};

void hc_hash_counters_avx2(const uint8_t *counters, size_t count, uint32_t seed, uint64_t *hashes);
void hc_hash_counters_avx512(const uint8_t *counters, size_t count, uint32_t seed, uint64_t *hashes);

/* For each step, a bit for each counter whose hash has none of the bits `zeros` in its high half. That half is ready
 * before the last round is over, and nothing has to be packed, so this is cheaper than hashing. */
void hc_sift_counters_avx2(const uint8_t *counters, size_t count, uint32_t seed, uint32_t zeros, uint64_t *passed);
void hc_sift_counters_avx512(const uint8_t *counters, size_t count, uint32_t seed, uint32_t zeros, uint64_t *passed);

/* hc_morris_draw for consecutive events. These round `count` up to a whole step. */
/* Moves those that pass to the front, and returns how many they are. */
size_t hc_filter_hashes_avx2(uint64_t *hashes, size_t count, hc_filter filter);
void hc_morris_draws_avx2(uint64_t first_event, size_t count, uint32_t copy, uint32_t seed, uint64_t *draws);
void hc_morris_draws_avx512(uint64_t first_event, size_t count, uint32_t copy, uint32_t seed, uint64_t *draws);

/* The CPU's own prefetching stops at the end of each page, and mapped files come in small pages. */
static inline void hc_prefetch_counters(const uint8_t *counters)
{
    enum {
        BYTES_AHEAD = 4096
    };
    __builtin_prefetch(counters + BYTES_AHEAD);
}

#endif
