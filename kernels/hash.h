/* From a counter to its hash, register and rank. Sketch files depend on every bit of this.
 *
 * Philox is from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). */
#ifndef HC_KERNELS_HASH_H
#define HC_KERNELS_HASH_H

#include "kernels/dialect.h"

#define HC_PHILOX_ROUNDS 10
#define HC_PHILOX_MULTIPLIER 0xd256d193U
#define HC_PHILOX_KEY_STEP 0x9e3779b9U

/* Philox2x32-10. The low half of the counter, and of the hash, is word 0. */
HC_FUNCTION uint64_t hc_philox(uint64_t counter, uint32_t key)
{
    uint32_t word0 = (uint32_t)counter;
    uint32_t word1 = (uint32_t)(counter >> 32);
    HC_UNROLL
    for (int round = 0; round < HC_PHILOX_ROUNDS; round++) {
        uint64_t product = (uint64_t)word0 * HC_PHILOX_MULTIPLIER;
        word0 = (uint32_t)(product >> 32) ^ key ^ word1;
        word1 = (uint32_t)product;
        key += HC_PHILOX_KEY_STEP;
    }
    return (uint64_t)word1 << 32 | word0;
}

/* The precision is from 1 to 32. */
HC_FUNCTION uint32_t hc_register_of(uint64_t hash, uint32_t precision)
{
    return (uint32_t)(hash >> (64 - precision));
}

/* The position of the first 1 after the register's bits, from 1; their number plus one if all are 0. */
HC_FUNCTION uint32_t hc_rank_of(uint64_t hash, uint32_t precision)
{
    return hc_leading_zeros64(hash << precision | (uint64_t)1 << (precision - 1)) + 1;
}

#endif
