/* The step of a Morris counter (Morris, 1978), for every back end.
 *
 * With base b, a counter at c steps up with the chance b^-c: when a random draw is at most thresholds[c]. */
#ifndef HC_KERNELS_MORRIS_H
#define HC_KERNELS_MORRIS_H

#include "kernels/dialect.h"

/* A counter stays here, and is reported as saturated. */
#define HC_MORRIS_TOP 255U

#define HC_PHILOX4_MULTIPLIER0 0xd2511f53U
#define HC_PHILOX4_MULTIPLIER1 0xcd9e8d57U
#define HC_PHILOX4_KEY_STEP0 0x9e3779b9U
#define HC_PHILOX4_KEY_STEP1 0xbb67ae85U

typedef struct {
    uint32_t word0;
    uint32_t word1;
    uint32_t word2;
    uint32_t word3;
} hc_philox_block;

/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). */
HC_FUNCTION hc_philox_block hc_philox4(hc_philox_block block, uint32_t key0, uint32_t key1)
{
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)block.word0 * HC_PHILOX4_MULTIPLIER0;
        uint64_t second = (uint64_t)block.word2 * HC_PHILOX4_MULTIPLIER1;
        block.word0 = (uint32_t)(second >> 32) ^ block.word1 ^ key0;
        block.word1 = (uint32_t)second;
        block.word2 = (uint32_t)(first >> 32) ^ block.word3 ^ key1;
        block.word3 = (uint32_t)first;
        key0 += HC_PHILOX4_KEY_STEP0;
        key1 += HC_PHILOX4_KEY_STEP1;
    }
    return block;
}

/* An event belongs to one ID, so no two counters get the same block. Merges draw with word 3 set to 1. */
HC_FUNCTION uint64_t hc_morris_draw(uint64_t event, uint32_t copy, uint32_t seed)
{
    hc_philox_block block = {(uint32_t)event, (uint32_t)(event >> 32), copy, 0};
    block = hc_philox4(block, seed, 0);
    return (uint64_t)block.word1 << 32 | block.word0;
}

/* `threshold` is thresholds[counter]. A thread that loses a race for a counter asks again with the same draw. As the
 * thresholds fall, that gives what some order of the events would have given. */
HC_FUNCTION int hc_morris_steps(uint32_t counter, uint64_t draw, uint64_t threshold)
{
    return counter < HC_MORRIS_TOP && draw <= threshold;
}

#endif
