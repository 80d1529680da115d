/* Philox over arrays of counters, on each instruction set. Counters are 8 bytes each, and may be unaligned. */
#ifndef HC_BACKEND_CPU_PHILOX_H
#define HC_BACKEND_CPU_PHILOX_H

#include "base/isa.h"
#include "sketch/sketch.h"

#define HC_FILTER_KEEPING_ALL ((hc_filter){0, 0})

/* Writes the hashes that pass the filter, in order, and returns their number. `hashes` has room for `count`. */
size_t hc_hash_counters(hc_isa isa, const uint8_t *counters, size_t count, uint32_t key, hc_filter filter,
                        uint64_t *hashes);

/* Philox is a chain of dependent multiplies, so the vector routines work on several vectors at once. They take
 * whole steps only. */
enum {
    HC_PHILOX_AVX2_STEP = 16,
    HC_PHILOX_AVX512_STEP = 64
};

size_t hc_hash_counters_avx2(const uint8_t *counters, size_t count, uint32_t key, hc_filter filter, uint64_t *hashes);
size_t hc_hash_counters_avx512(const uint8_t *counters, size_t count, uint32_t key, hc_filter filter, uint64_t *hashes);

#endif
