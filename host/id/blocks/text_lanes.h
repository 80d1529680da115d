/* The rules for text, and XXH64, with one text in each 64-bit lane. The texts may differ in length.
 *
 * One body for each instruction set. The file that includes it defines LANES, `lanes`, LANES_FUNCTION, and:
 *   lanes_equal, lanes_above    a bit for each lane; "above" is signed
 *   choose                      by such bits
 *   choose_above                by lanes_above, without the way through the bits
 *   shift_left, shift_right     each lane by its own count; 0 for a count outside 0 to 63
 *   multiply                    by a 64-bit number
 *   multiply_low_half           the low 32 bits of each lane, to a 64-bit product
 *   bytes_excess, bytes_outside nonzero in each byte that is above a limit, or outside a range
 *   bytes_least                 the lower of each two bytes
 *   join_digits_in_fours        four digit values to their number, in each 32 bits
 *   load_views, load_words      transpose views, and the 32 bytes at each of LANES addresses
 *   load_two_words              the same for the first 16 bytes of LANES views
 *
 * Each stage is a short loop over the whole block, so that the slow multiplies of several vectors overlap. */
#ifndef HC_ID_BLOCKS_TEXT_LANES_H
#define HC_ID_BLOCKS_TEXT_LANES_H

#include "id/blocks/xxh64_primes.h"
#include "id/text.h"

enum {
    VECTORS = HC_TEXT_BLOCK / LANES,
    EVERY_LANE = (1 << LANES) - 1,
    STRIPE = 32,
    LONGEST = 255 /* one longer text would keep the whole block waiting */
};

typedef union {
    lanes vectors[VECTORS];
    const uint8_t *each[HC_TEXT_BLOCK];
} addresses;

typedef struct {
    addresses starts;
    lanes sizes[VECTORS];
    lanes heads[VECTORS][4]; /* the first 32 bytes */
    lanes tails[VECTORS][4]; /* the bytes after the last whole stripe */
    uint64_t size_bits;      /* of all sizes, or-ed */
    uint64_t longest_tail;
} text_block;

LANES_FUNCTION lanes all_lanes(uint64_t value)
{
    return (lanes){0} + value;
}

LANES_FUNCTION unsigned lanes_of(uint64_t texts, size_t vector)
{
    return texts >> vector * LANES & EVERY_LANE;
}

LANES_FUNCTION uint64_t texts_of(unsigned which, size_t vector)
{
    return (uint64_t)which << vector * LANES;
}

/* Returns the texts that are too long. They go on as empty ones. */
LANES_FUNCTION uint64_t load_block(const hc_view *texts, text_block *block)
{
    lanes bits = {0};
    lanes tail_room = all_lanes(STRIPE - 1); /* the least that any tail leaves of a stripe */
    for (size_t v = 0; v < VECTORS; v++) {
        load_views(texts + v * LANES, &block->starts.vectors[v], &block->sizes[v]);
        bits |= block->sizes[v];
        tail_room = bytes_least(tail_room, ~block->sizes[v] & (STRIPE - 1));
    }
    for (size_t v = 0; v < VECTORS; v++)
        load_words(block->starts.each + v * LANES, block->heads[v]);
    block->size_bits = block->longest_tail = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        block->size_bits |= bits[lane];
        block->longest_tail = HC_MAX(block->longest_tail, STRIPE - 1 - tail_room[lane]);
    }
    uint64_t too_long = 0;
    for (size_t v = 0; v < VECTORS && block->size_bits > LONGEST; v++) {
        too_long |= texts_of(lanes_above(block->sizes[v], LONGEST), v);
        block->sizes[v] = choose(lanes_of(too_long, v), all_lanes(0), block->sizes[v]);
    }
    block->size_bits &= LONGEST;
    return too_long;
}

/* Whole numbers */

/* A number starts with a digit or a minus. Only its last four bytes can hold a letter, as in "1.2E+11", and only its
 * first three a minus or a comma. That rules out paths, UUIDs and nearly all other hexadecimal IDs. */
LANES_FUNCTION uint64_t find_number_starts(const text_block *block)
{
    uint64_t found = 0;
    for (size_t v = 0; v < VECTORS; v++) {
        const lanes *head = block->heads[v];
        lanes size = block->sizes[v];
        lanes second = bytes_outside(head[1], '.', '9');
        lanes faults = choose_above(size, 15, choose_above(size, 19, second, second << 32), all_lanes(0)) |
                       choose_above(size, 11, bytes_outside(head[0], ',', '9'), all_lanes(0)) |
                       bytes_least(bytes_outside(head[0], '0', '9'), head[0] ^ '-') << 56;
        found |= texts_of(lanes_equal(faults, 0), v);
    }
    return found;
}

LANES_FUNCTION lanes join_eight_digits(lanes digits)
{
    lanes fours = join_digits_in_fours(digits);
    return multiply_low_half(fours, 10000) + (fours >> 32);
}

/* Returns the lanes that hold the plain digits of an int64. */
LANES_FUNCTION unsigned parse_integers(const lanes head[4], lanes size, lanes *numbers)
{
    const uint64_t ten_to_16 = UINT64_C(10000000000000000);
    lanes first = head[0] ^ HC_EACH_BYTE('0');
    lanes second = head[1] ^ HC_EACH_BYTE('0');
    lanes third = head[2] ^ HC_EACH_BYTE('0');
    unsigned negative = lanes_equal(first & 0xff, '-' ^ '0');
    lanes sign = choose(negative, all_lanes(1), all_lanes(0));
    first &= ~(0 - sign) | ~UINT64_C(0xff);
    unsigned leading_zero = lanes_equal(shift_right(first, sign << 3) & 0xff, 0) & lanes_above(size, 1);
    unsigned bad_size = lanes_equal(size - sign, 0) | lanes_above(size - sign, HC_MOST_INT64_DIGITS);

    /* Moves the last digit to the end of the 24 bytes; zeros come in at the front. */
    lanes by = 192 - (size << 3);
    lanes high = shift_left(first, by);
    lanes middle = shift_left(second, by) | shift_right(first, 64 - by) | shift_left(first, by - 64);
    lanes low = shift_left(third, by) | shift_right(second, 64 - by) | shift_left(second, by - 64) |
                shift_right(first, 128 - by) | shift_left(first, by - 128);

    lanes top = join_digits_in_fours(high) >> 32;
    lanes magnitude = (multiply_low_half(top, ten_to_16 >> 32) << 32) + multiply_low_half(top, (uint32_t)ten_to_16) +
                      multiply_low_half(join_eight_digits(middle), 100000000) + join_eight_digits(low);
    *numbers = (magnitude ^ (0 - sign)) + sign;
    lanes faults = bytes_excess(high, 9) | bytes_excess(middle, 9) | bytes_excess(low, 9) | (magnitude - sign) >> 63;
    return lanes_equal(faults, 0) & ~(leading_zero | bad_size);
}

/* Most columns of numbers have up to 16 digits and no sign, which takes half the work. Returns whether all are such. */
LANES_FUNCTION bool parse_short_integers(const hc_view *texts, uint64_t *counters)
{
    if (texts[0].size > 16)
        return false;
    for (size_t v = 0; v < VECTORS; v++, texts += LANES) {
        lanes starts;
        lanes sizes;
        lanes words[2];
        load_views(texts, &starts, &sizes);
        load_two_words(texts, words);
        lanes first = words[0] ^ HC_EACH_BYTE('0');
        lanes by = 128 - (sizes << 3);
        lanes high = shift_left(first, by);
        lanes low =
            shift_left(words[1] ^ HC_EACH_BYTE('0'), by) | shift_right(first, 64 - by) | shift_left(first, by - 64);
        lanes leading_zero = bytes_least(bytes_excess(~first, 0xfe) & 1, sizes - 1);
        lanes faults = bytes_excess(high, 9) | bytes_excess(low, 9) | (sizes - 1) >> 4 | leading_zero;
        if (lanes_equal(faults, 0) != EVERY_LANE)
            return false;
        lanes numbers = multiply_low_half(join_eight_digits(high), 100000000) + join_eight_digits(low);
        memcpy(counters + v * LANES, &numbers, sizeof numbers);
    }
    return true;
}

/* Of the texts in `unsure`, takes integers with ".0" or ".00", as data frames write them, and returns those that
 * may still be a longer zero fraction or a rounded number. */
LANES_FUNCTION uint64_t look_at_number_ends(const text_block *block, hc_id_rule rule, uint64_t unsure,
                                            uint64_t *integers, lanes numbers[VECTORS])
{
    addresses ends;
    for (size_t v = 0; v < VECTORS; v++)
        ends.vectors[v] =
            block->starts.vectors[v] + choose_above(block->sizes[v], 3, block->sizes[v] - 3, all_lanes(0));
    uint64_t suspects = 0;
    for (size_t v = 0; v < VECTORS; v++) {
        lanes words[4];
        load_words(ends.each + v * LANES, words);
        lanes last = words[0] & 0xffffff;
        unsigned one_zero = lanes_equal(last >> 8, '0' << 8 | '.');
        unsigned two_zeros = lanes_equal(last, '0' << 16 | '0' << 8 | '.');
        unsigned more_zeros = lanes_equal(last, HC_EACH_BYTE('0') & 0xffffff);
        suspects |= texts_of(one_zero | two_zeros | more_zeros | lanes_equal(last & 0xff, '+'), v);
        unsigned which = (one_zero | two_zeros) & lanes_above(block->sizes[v], 2) & lanes_of(unsure, v);
        if (!which || rule != HC_ID_AUTO)
            continue;
        lanes parsed;
        which &=
            parse_integers(block->heads[v], block->sizes[v] - choose(one_zero, all_lanes(2), all_lanes(3)), &parsed);
        numbers[v] = choose(which, parsed, numbers[v]);
        *integers |= texts_of(which, v);
    }
    return suspects & unsure & ~*integers;
}

/* UUIDs */

/* Nonzero unless the word has dashes in the bytes that `dashes` marks, and hexadecimal digits in the others. */
LANES_FUNCTION lanes uuid_faults(lanes word, uint64_t dashes)
{
    lanes not_hex = bytes_least(bytes_outside(word, '0', '9'), bytes_outside(word | HC_EACH_BYTE(0x20), 'a', 'f'));
    return (not_hex & ~dashes) | ((word ^ HC_EACH_BYTE('-')) & dashes);
}

LANES_FUNCTION void fold_uuids(text_block *block)
{
    const uint64_t lower_case = HC_EACH_BYTE(0x20);
    for (size_t v = 0; v < VECTORS; v++) {
        lanes *head = block->heads[v];
        lanes *tail = block->tails[v];
        /* Folding changes nothing where every byte has the lower-case bit, so such a text needs no closer look. */
        lanes common = head[0] & head[1] & head[2] & head[3] & (tail[0] | lower_case << 32);
        unsigned which = lanes_equal(block->sizes[v], HC_UUID_LENGTH) & ~lanes_equal(common & lower_case, lower_case);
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

LANES_FUNCTION lanes mix_word(lanes hash, lanes word)
{
    return multiply(rotate(hash ^ xxh_round(all_lanes(0), word), 27), PRIME1) + PRIME4;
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
    for (size_t v = 0; v < VECTORS; v++)
        load_words(tails.each + v * LANES, block->tails[v]);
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
        load_words(stripes.each + v * LANES, words);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            accumulators[v][i] = choose_above(block->sizes[v], offset + STRIPE - 1,
                                              xxh_round(accumulators[v][i], words[i]), accumulators[v][i]);
    }
    return having;
}

LANES_FUNCTION void hash_stripes(const text_block *block, lanes hashes[VECTORS])
{
    const uint64_t seeds[] = {PRIME1 + PRIME2, PRIME2, 0, 0 - PRIME1};
    lanes accumulators[VECTORS][4];
    for (size_t v = 0; v < VECTORS; v++)
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            accumulators[v][i] = xxh_round(all_lanes(seeds[i]), block->heads[v][i]);
    for (uint32_t offset = STRIPE; offset + STRIPE <= block->size_bits && take_stripe(block, offset, accumulators);)
        offset += STRIPE;
    for (size_t v = 0; v < VECTORS; v++) {
        const lanes *each = accumulators[v];
        hashes[v] = rotate(each[0], 1) + rotate(each[1], 7) + rotate(each[2], 12) + rotate(each[3], 18);
    }
    for (size_t i = 0; i < 4; i++)
        for (size_t v = 0; v < VECTORS; v++)
            hashes[v] = multiply(hashes[v] ^ xxh_round(all_lanes(0), accumulators[v][i]), PRIME1) + PRIME4;
}

/* Uses the tails up: each step moves what is left of them to the front. */
LANES_FUNCTION void hash_tails(const text_block *block, lanes tails[VECTORS][4], lanes hashes[VECTORS])
{
    for (uint32_t word = 0; word < block->longest_tail / 8; word++)
        for (size_t v = 0; v < VECTORS; v++) {
            lanes left = block->sizes[v] & 31;
            hashes[v] = choose_above(left, 8 * word + 7, mix_word(hashes[v], tails[v][0]), hashes[v]);
            tails[v][0] = choose_above(left, 8 * word + 7, tails[v][word + 1], tails[v][0]);
        }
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

LANES_FUNCTION void hash_block(text_block *block, hc_id_rule rule, lanes hashes[VECTORS])
{
    bool has_stripes = block->size_bits >= STRIPE;
    if (has_stripes) {
        load_tails(block);
        if (rule == HC_ID_AUTO && block->size_bits & HC_UUID_LENGTH % STRIPE)
            fold_uuids(block);
        hash_stripes(block, hashes);
    }
    for (size_t v = 0; v < VECTORS; v++) {
        lanes start = all_lanes(PRIME5);
        if (has_stripes)
            start = choose_above(block->sizes[v], STRIPE - 1, hashes[v], start);
        hashes[v] = start + block->sizes[v];
    }
    hash_tails(block, has_stripes ? block->tails : block->heads, hashes);
    for (size_t v = 0; v < VECTORS; v++)
        hashes[v] = avalanche(hashes[v]);
}

LANES_FUNCTION uint64_t count_text_block(const hc_view *texts, hc_id_rule rule, uint64_t *counters)
{
    if (parse_short_integers(texts, counters))
        return 0;
    text_block block;
    uint64_t left = load_block(texts, &block);
    uint64_t number_starts = find_number_starts(&block);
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
        lanes chosen = integers ? choose(lanes_of(integers, v), numbers[v], hashes[v]) : hashes[v];
        memcpy(counters + v * LANES, &chosen, sizeof chosen);
    }
    return left;
}

#endif
