/* The counters of a block of texts: whole numbers are read, UUIDs are folded, and the rest is XXH64. block_lanes.h says
 * what the file that includes this defines. */
#ifndef HC_ID_BLOCKS_TEXT_LANES_H
#define HC_ID_BLOCKS_TEXT_LANES_H

#include "id/blocks/number_lanes.h"
#include "id/blocks/xxh64_primes.h"

/* UUIDs */

/* Nonzero unless the word has dashes in the bytes that `dashes` marks, and hexadecimal digits in the others. */
LANES_FUNCTION lanes uuid_faults(lanes word, uint64_t dashes)
{
    lanes not_hex = bytes_least(bytes_outside(word, '0', '9'), bytes_outside(word | HC_EACH_BYTE(0x20), 'a', 'f'));
    return (not_hex & ~dashes) | ((word ^ HC_EACH_BYTE('-')) & dashes);
}

/* The bits that the 36 bytes have in common, in each place of a word. Folding changes nothing where every byte has the
 * lower-case bit, so such a text needs no closer look. */
LANES_FUNCTION lanes common_bits(const text_block *block, size_t v)
{
    const lanes *head = block->heads[v];
    return head[0] & head[1] & head[2] & head[3] & (block->tails[v][0] | UINT64_MAX << 32);
}

LANES_FUNCTION void fold_uuids(text_block *block)
{
    const uint64_t lower_case = HC_EACH_BYTE(0x20);
    lanes in_all = all_lanes(lower_case);
    for (size_t v = 0; v < VECTORS; v++)
        in_all &= common_bits(block, v);
    for (size_t v = 0; v < VECTORS && lanes_equal(in_all, lower_case) != EVERY_LANE; v++) {
        lanes *head = block->heads[v];
        lanes *tail = block->tails[v];
        unsigned which =
            lanes_equal(block->sizes[v], HC_UUID_LENGTH) & ~lanes_equal(common_bits(block, v) & lower_case, lower_case);
        if (!which)
            continue;
        lanes faults = uuid_faults(head[0], 0) | uuid_faults(head[1], UINT64_C(0x0000ff00000000ff)) |
                       uuid_faults(head[2], UINT64_C(0xff00000000ff0000)) | uuid_faults(head[3], 0) |
                       uuid_faults(tail[0], 0) << 32;
        lanes fold = choose(which & lanes_equal(faults, 0), all_lanes(lower_case), all_lanes(0));
        for (size_t word = 0; word < 4; word++)
            head[word] |= fold;
        tail[0] |= fold;
    }
}

/* XXH64 with seed 0 */

LANES_FUNCTION lanes rotate(lanes bits, unsigned by)
{
    return bits << by | bits >> (64 - by);
}

/* Of the low 32 bits of each lane. */
LANES_FUNCTION lanes multiply_short(lanes a, uint64_t b)
{
    return multiply_low_half(a, (uint32_t)b) + (multiply_low_half(a, (uint32_t)(b >> 32)) << 32);
}

LANES_FUNCTION lanes xxh_round(lanes accumulator, lanes word)
{
    return multiply(rotate(accumulator + multiply(word, PRIME2), 31), PRIME1);
}

/* xxh_round on the CPU's ordinary multiplier, which would be idle. It has time for one round beside a few on vectors.
 * A vector that is written this way must not be read soon, or the read waits for the cache. */
LANES_FUNCTION void round_beside(uint64_t accumulator, const lanes *word, lanes *result)
{
    if (LANES > 4) {
        *result = xxh_round(all_lanes(accumulator), *word);
        return;
    }
#pragma GCC unroll 4
    for (size_t lane = 0; lane < LANES; lane++) {
        uint64_t sum = accumulator + hc_load_le64((const uint8_t *)word + 8 * lane) * PRIME2;
        uint64_t round = (sum << 31 | sum >> 33) * PRIME1;
        __asm__("" : "+r"(round)); /* or the compiler joins the four into a vector */
        *((volatile uint64_t *)result + lane) = round;
    }
}

/* Takes a word's xxh_round from 0. */
LANES_FUNCTION lanes mix_round(lanes hash, lanes round)
{
    return multiply(rotate(hash ^ round, 27), PRIME1) + PRIME4;
}

LANES_FUNCTION lanes avalanche(lanes hash)
{
    hash = multiply(hash ^ hash >> 33, PRIME2);
    hash = multiply(hash ^ hash >> 29, PRIME3);
    return hash ^ hash >> 32;
}

LANES_FUNCTION void load_tails(text_block *block)
{
    addresses tails;
    for (size_t v = 0; v < VECTORS; v++)
        tails.vectors[v] = block->starts.vectors[v] + (block->sizes[v] & ~(uint64_t)(STRIPE - 1));
    for (size_t v = 0; v < VECTORS && block->longest_tail >= 16; v++)
        load_words(tails.each + v * LANES, 4, block->tails[v]);
    for (size_t v = 0; v < VECTORS && block->longest_tail < 16; v++)
        load_words(tails.each + v * LANES, 2, block->tails[v]);
}

/* Takes the stripe at `offset` in the texts that have it. Returns whether any has. */
LANES_FUNCTION bool take_stripe(const text_block *block, uint32_t offset, lanes accumulators[VECTORS][4])
{
    addresses stripes;
    uint64_t having = 0;
    for (size_t v = 0; v < VECTORS; v++) {
        unsigned which = lanes_above(block->sizes[v], offset + STRIPE - 1);
        stripes.vectors[v] = block->starts.vectors[v] + choose(which, all_lanes(offset), all_lanes(0));
        having |= texts_of(which, v);
    }
    for (size_t v = 0; v < VECTORS && having; v++) {
        lanes words[4];
        load_words(stripes.each + v * LANES, 4, words);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            accumulators[v][i] = choose_above(block->sizes[v], offset + STRIPE - 1,
                                              xxh_round(accumulators[v][i], words[i]), accumulators[v][i]);
    }
    return having;
}

LANES_FUNCTION lanes merge_round(lanes hash, lanes round)
{
    return multiply(hash ^ round, PRIME1) + PRIME4;
}

/* Leaves in `hashes` what each text's tail starts from, for a text that has no stripe too. */
LANES_FUNCTION void hash_stripes(const text_block *block, lanes hashes[VECTORS])
{
    const uint64_t seeds[] = {PRIME1 + PRIME2, PRIME2, 0, 0 - PRIME1};
    lanes accumulators[VECTORS][4];
    for (size_t v = 0; v < VECTORS; v++) {
#pragma GCC unroll 3
        for (size_t i = 0; i < 3; i++)
            accumulators[v][i] = xxh_round(all_lanes(seeds[i]), block->heads[v][i]);
        round_beside(seeds[3], &block->heads[v][3], &accumulators[v][3]);
    }
    for (uint32_t offset = STRIPE; offset + STRIPE <= block->size_bits && take_stripe(block, offset, accumulators);)
        offset += STRIPE;
    for (size_t v = 0; v < VECTORS; v++) {
        lanes *each = accumulators[v];
        lanes sum = rotate(each[0], 1) + rotate(each[1], 7) + rotate(each[2], 12) + rotate(each[3], 18);
        hashes[v] = merge_round(sum, xxh_round(all_lanes(0), each[0]));
        round_beside(0, &each[2], &each[2]);
    }
    for (size_t v = 0; v < VECTORS; v++) {
        lanes *each = accumulators[v];
        hashes[v] = merge_round(merge_round(hashes[v], xxh_round(all_lanes(0), each[1])), each[2]);
        round_beside(0, &each[3], &each[3]);
    }
    for (size_t v = 0; v < VECTORS; v++) {
        lanes merged = merge_round(hashes[v], accumulators[v][3]);
        hashes[v] = choose_above(block->sizes[v], STRIPE - 1, merged, all_lanes(PRIME5)) + block->sizes[v];
    }
}

/* Takes one whole word of the tails that have it. The next word's round is worked out meanwhile. */
LANES_FUNCTION void hash_tail_word(const text_block *block, uint32_t word, bool has_next, lanes tails[VECTORS][4],
                                   lanes rounds[VECTORS], lanes hashes[VECTORS])
{
    for (size_t v = 0; v < VECTORS; v++) {
        lanes left = block->sizes[v] & 31;
        lanes round = word ? rounds[v] : xxh_round(all_lanes(0), tails[v][0]);
        hashes[v] = choose_above(left, 8 * word + 7, mix_round(hashes[v], round), hashes[v]);
        tails[v][0] = choose_above(left, 8 * word + 7, tails[v][word + 1], tails[v][0]);
        if (has_next)
            round_beside(0, &tails[v][word + 1], &rounds[v]);
    }
}

/* Uses the tails up: each step moves what is left of them to the front. */
LANES_FUNCTION void hash_tails(const text_block *block, lanes tails[VECTORS][4], lanes hashes[VECTORS])
{
    lanes rounds[VECTORS];
    uint32_t words = (uint32_t)block->longest_tail / 8;
    if (words == 1)
        hash_tail_word(block, 0, false, tails, rounds, hashes);
    if (words > 1)
        hash_tail_word(block, 0, true, tails, rounds, hashes);
    if (words > 2)
        hash_tail_word(block, 1, true, tails, rounds, hashes);
    if (words > 1)
        hash_tail_word(block, words == 2 ? 1 : 2, false, tails, rounds, hashes);
    for (size_t v = 0; v < VECTORS && block->size_bits & 4; v++) {
        lanes left = block->sizes[v] & 7;
        lanes mixed = multiply(rotate(hashes[v] ^ multiply_short(tails[v][0], PRIME1), 23), PRIME2) + PRIME3;
        hashes[v] = choose_above(left, 3, mixed, hashes[v]);
        tails[v][0] = choose_above(left, 3, tails[v][0] >> 32, tails[v][0]);
    }
    for (uint32_t byte = 0; byte < (block->size_bits & 3); byte++)
        for (size_t v = 0; v < VECTORS; v++) {
            lanes mixed = multiply(rotate(hashes[v] ^ multiply_short(tails[v][0] & 0xff, PRIME5), 11), PRIME1);
            hashes[v] = choose_above(block->sizes[v] & 3, byte, mixed, hashes[v]);
            tails[v][0] >>= 8;
        }
}

/* All but the avalanche. */
LANES_FUNCTION void hash_block(text_block *block, hc_id_rule rule, lanes hashes[VECTORS])
{
    bool has_stripes = block->size_bits >= STRIPE;
    if (has_stripes) {
        load_tails(block);
        if (rule == HC_ID_AUTO && block->size_bits & HC_UUID_LENGTH % STRIPE)
            fold_uuids(block);
        hash_stripes(block, hashes);
    }
    for (size_t v = 0; v < VECTORS && !has_stripes; v++)
        hashes[v] = PRIME5 + block->sizes[v];
    hash_tails(block, has_stripes ? block->tails : block->heads, hashes);
}

LANES_FUNCTION uint64_t count_text_block(const hc_view *texts, hc_id_rule rule, uint64_t *counters)
{
    if (parse_short_integers(texts, counters))
        return 0;
    text_block block;
    uint64_t left = load_block(texts, &block);
    uint64_t number_starts = may_hold_numbers(&block) ? find_number_starts(&block) : 0;
    uint64_t integers = 0;
    lanes numbers[VECTORS];
    for (size_t v = 0; v < VECTORS && number_starts; v++) {
        numbers[v] = all_lanes(0);
        if (lanes_of(number_starts, v))
            integers |= texts_of(parse_integers(block.heads[v], block.sizes[v], &numbers[v]), v);
    }
    if (number_starts & ~integers)
        left |= look_at_number_ends(&block, rule, number_starts & ~integers, &integers, numbers);
    if (integers == UINT64_MAX) {
        for (size_t v = 0; v < VECTORS; v++)
            memcpy(counters + v * LANES, &numbers[v], sizeof(lanes));
        return 0;
    }
    lanes hashes[VECTORS];
    hash_block(&block, rule, hashes);
    for (size_t v = 0; v < VECTORS; v++) {
        lanes chosen = avalanche(hashes[v]);
        if (integers)
            chosen = choose(lanes_of(integers, v), numbers[v], chosen);
        memcpy(counters + v * LANES, &chosen, sizeof chosen);
    }
    return left;
}

#endif
