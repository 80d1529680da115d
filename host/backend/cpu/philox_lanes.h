/* Philox with one counter in each 64-bit lane. Each word sits in the low half of a lane: the multiply ignores the
 * high half, so nothing needs to clear it.
 *
 * One body for each instruction set. The file that includes it defines LANES, VECTORS, `lanes`, LANES_FUNCTION, and:
 *   multiply_low_half   the low 32 bits of each lane, to a 64-bit product
 *   swap_halves         of each lane
 *   join_low_halves     of two vectors, into one
 *   xor_three           vectors
 *   eight_lanes_without a bit for each of eight lanes whose low half has none of some bits */
#ifndef HC_BACKEND_CPU_PHILOX_LANES_H
#define HC_BACKEND_CPU_PHILOX_LANES_H

#include "kernels/hash.h"
#include "kernels/morris.h"

typedef struct {
    lanes rounds[HC_PHILOX_ROUNDS];
} round_keys;

LANES_FUNCTION void expand_key(uint32_t key, round_keys *keys)
{
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++, key += HC_PHILOX_KEY_STEP)
        keys->rounds[round] = (lanes){0} + key;
}

LANES_FUNCTION void run_rounds(const uint8_t *counters, const round_keys *keys, lanes word0[VECTORS],
                               lanes word1[VECTORS])
{
#pragma GCC unroll 16
    for (size_t v = 0; v < VECTORS; v++) {
        if (v * LANES % 8 == 0)
            hc_prefetch_counters(counters + v * sizeof(lanes));
        memcpy(&word0[v], counters + v * sizeof(lanes), sizeof(lanes));
        word1[v] = swap_halves(word0[v]);
    }
#pragma GCC unroll 16
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++) {
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS; v++) {
            lanes product = multiply_low_half(word0[v], HC_PHILOX_MULTIPLIER);
            word0[v] = xor_three(word1[v], keys->rounds[round], swap_halves(product));
            word1[v] = product;
        }
    }
}

LANES_FUNCTION void hash_counters(const uint8_t *counters, size_t count, uint32_t key, uint64_t *hashes)
{
    round_keys keys;
    expand_key(key, &keys);
    for (size_t at = 0; at < count; at += VECTORS * LANES) {
        lanes word0[VECTORS];
        lanes word1[VECTORS];
        run_rounds(counters + 8 * at, &keys, word0, word1);
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS; v++) {
            lanes hash = join_low_halves(word0[v], word1[v]);
            memcpy(hashes + at + v * LANES, &hash, sizeof hash);
        }
    }
}

LANES_FUNCTION void sift_counters(const uint8_t *counters, size_t count, uint32_t key, uint32_t zeros, uint64_t *passed)
{
    round_keys keys;
    expand_key(key, &keys);
    uint8_t *passed_bytes = (uint8_t *)passed;
    for (size_t at = 0; at < count; at += VECTORS * LANES) {
        lanes word0[VECTORS];
        lanes word1[VECTORS];
        run_rounds(counters + 8 * at, &keys, word0, word1);
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS; v += 8 / LANES)
            *passed_bytes++ = eight_lanes_without(&word1[v], zeros);
    }
}

/* Philox4x32 has two multiplies in each round, so half as many vectors keep the CPU busy. */
LANES_FUNCTION void morris_draws(uint64_t first_event, size_t count, uint32_t copy, uint32_t seed, uint64_t *draws)
{
    lanes events;
    for (size_t lane = 0; lane < LANES; lane++)
        events[lane] = first_event + lane;
    for (size_t at = 0; at < count; at += VECTORS / 2 * LANES) {
        lanes words[VECTORS / 2][4] = {0};
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS / 2; v++, events += LANES) {
            words[v][0] = events;
            words[v][1] = swap_halves(events);
            words[v][2] += copy;
        }
#pragma GCC unroll 16
        for (uint32_t round = 0; round < HC_PHILOX_ROUNDS; round++) {
            lanes key0 = (lanes){0} + (seed + round * HC_PHILOX4_KEY_STEP0);
            lanes key1 = (lanes){0} + round * HC_PHILOX4_KEY_STEP1;
#pragma GCC unroll 16
            for (size_t v = 0; v < VECTORS / 2; v++) {
                lanes first = multiply_low_half(words[v][0], HC_PHILOX4_MULTIPLIER0);
                lanes second = multiply_low_half(words[v][2], HC_PHILOX4_MULTIPLIER1);
                words[v][0] = xor_three(words[v][1], key0, swap_halves(second));
                words[v][1] = second;
                words[v][2] = xor_three(words[v][3], key1, swap_halves(first));
                words[v][3] = first;
            }
        }
#pragma GCC unroll 16
        for (size_t v = 0; v < VECTORS / 2; v++) {
            lanes drawn = join_low_halves(words[v][0], words[v][1]);
            memcpy(draws + at + v * LANES, &drawn, sizeof drawn);
        }
    }
}

#endif
