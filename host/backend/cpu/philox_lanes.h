/* Philox on vectors. One body for each instruction set.
 *
 * Philox2x32 has a word in each 32 bits, so twice as many counters are in flight as there are 64-bit lanes. The order
 * of the words within a vector is the business of the file that includes this. It defines LANES, VECTORS, `lanes`,
 * LANES_FUNCTION, and:
 *   split_counters, join_hashes   from two vectors of 64-bit numbers to their word 0 and word 1, and back
 *   multiply_words                returns the high halves of the products, and gives the low ones too
 *   words_without                 a bit for each counter whose word 1 has none of some bits
 *   xor_three                     vectors; the last may arrive late
 *
 * Philox4x32 has a word in the low half of each lane: the multiply ignores the high half, so nothing needs to clear it.
 *   multiply_low_half             the low 32 bits of each lane, to a 64-bit product
 *   swap_halves                   of each lane
 *   join_low_halves               of two vectors, into one */
#ifndef HC_BACKEND_CPU_PHILOX_LANES_H
#define HC_BACKEND_CPU_PHILOX_LANES_H

#include "kernels/hash.h"
#include "kernels/morris.h"

enum {
    WORDS = 2 * LANES,
    VECTORS_IN_A_STEP = HC_PHILOX_STEP / WORDS
};

typedef struct {
    lanes rounds[HC_PHILOX_ROUNDS];
} round_keys;

LANES_FUNCTION void expand_key(uint32_t key, round_keys *keys)
{
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++, key += HC_PHILOX_KEY_STEP)
        keys->rounds[round] = (lanes){0} + ((uint64_t)key << 32 | key);
}

LANES_FUNCTION void run_rounds(const uint8_t *counters, size_t vectors, const round_keys *keys, lanes word0[VECTORS],
                               lanes word1[VECTORS])
{
#pragma GCC unroll 16
    for (size_t line = 0; line < vectors * WORDS / 8; line++)
        hc_prefetch_counters(counters + 64 * line);
#pragma GCC unroll 16
    for (size_t v = 0; v < vectors; v++) {
        lanes first;
        lanes second;
        memcpy(&first, counters + 2 * v * sizeof(lanes), sizeof first);
        memcpy(&second, counters + (2 * v + 1) * sizeof(lanes), sizeof second);
        split_counters(first, second, &word0[v], &word1[v]);
    }
#pragma GCC unroll 16
    for (size_t round = 0; round < HC_PHILOX_ROUNDS; round++) {
#pragma GCC unroll 16
        for (size_t v = 0; v < vectors; v++) {
            lanes low;
            word0[v] = xor_three(word1[v], keys->rounds[round], multiply_words(word0[v], HC_PHILOX_MULTIPLIER, &low));
            word1[v] = low;
        }
    }
}

LANES_FUNCTION void hash_vectors(const uint8_t *counters, size_t vectors, const round_keys *keys, uint64_t *hashes)
{
    lanes word0[VECTORS];
    lanes word1[VECTORS];
    run_rounds(counters, vectors, keys, word0, word1);
#pragma GCC unroll 16
    for (size_t v = 0; v < vectors; v++) {
        lanes first;
        lanes second;
        join_hashes(word0[v], word1[v], &first, &second);
        memcpy(hashes + v * WORDS, &first, sizeof first);
        memcpy(hashes + v * WORDS + LANES, &second, sizeof second);
    }
}

LANES_FUNCTION void hash_counters(const uint8_t *counters, size_t count, uint32_t key, uint64_t *hashes)
{
    round_keys keys;
    expand_key(key, &keys);
    size_t at = 0;
    for (; at + VECTORS * WORDS <= count; at += VECTORS * WORDS)
        hash_vectors(counters + 8 * at, VECTORS, &keys, hashes + at);
    if (VECTORS > +VECTORS_IN_A_STEP && at < count)
        hash_vectors(counters + 8 * at, VECTORS_IN_A_STEP, &keys, hashes + at);
}

LANES_FUNCTION void sift_vectors(const uint8_t *counters, size_t vectors, const round_keys *keys, uint32_t zeros,
                                 uint8_t *passed)
{
    lanes word0[VECTORS];
    lanes word1[VECTORS];
    run_rounds(counters, vectors, keys, word0, word1);
#pragma GCC unroll 16
    for (size_t v = 0; v < vectors; v++) {
        uint16_t bits = words_without(word1[v], zeros);
        memcpy(passed + v * WORDS / 8, &bits, WORDS / 8);
    }
}

LANES_FUNCTION void sift_counters(const uint8_t *counters, size_t count, uint32_t key, uint32_t zeros, uint64_t *passed)
{
    round_keys keys;
    expand_key(key, &keys);
    size_t at = 0;
    for (; at + VECTORS * WORDS <= count; at += VECTORS * WORDS)
        sift_vectors(counters + 8 * at, VECTORS, &keys, zeros, (uint8_t *)passed + at / 8);
    if (VECTORS > +VECTORS_IN_A_STEP && at < count)
        sift_vectors(counters + 8 * at, VECTORS_IN_A_STEP, &keys, zeros, (uint8_t *)passed + at / 8);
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
