/* Finds and reads the whole numbers in a block of texts. */
#ifndef HC_ID_BLOCKS_NUMBER_LANES_H
#define HC_ID_BLOCKS_NUMBER_LANES_H

#include "id/blocks/block_lanes.h"

/* In the low byte: 0 for a digit or a minus. */
LANES_FUNCTION lanes unlike_number_start(lanes word)
{
    return bytes_least(bytes_outside(word, '0', '9'), word ^ '-');
}

/* Most columns are ruled out at a glance: no text starts as a number does, or all have a UUID's size and first dash. */
LANES_FUNCTION bool may_hold_numbers(const text_block *block)
{
    lanes least = all_lanes(UINT64_MAX);
    lanes unlike_uuid = {0};
    for (size_t v = 0; v < VECTORS; v++) {
        least = bytes_least(least, unlike_number_start(block->heads[v][0]));
        unlike_uuid |= (block->heads[v][1] ^ '-') << 56 | (block->sizes[v] ^ HC_UUID_LENGTH);
    }
    return lanes_equal(least << 56, 0) && lanes_equal(unlike_uuid, 0) != EVERY_LANE;
}

/* Only a number's last four bytes can hold a letter, as in "1.2E+11", and only its first three a minus or a comma. That
 * rules out nearly all hexadecimal IDs. */
LANES_FUNCTION uint64_t find_number_starts(const text_block *block)
{
    uint64_t found = 0;
    for (size_t v = 0; v < VECTORS; v++) {
        const lanes *head = block->heads[v];
        lanes size = block->sizes[v];
        lanes second = bytes_outside(head[1], '.', '9');
        lanes faults = choose_above(size, 15, choose_above(size, 19, second, second << 32), all_lanes(0)) |
                       choose_above(size, 11, bytes_outside(head[0], ',', '9'), all_lanes(0)) |
                       unlike_number_start(head[0]) << 56;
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
        load_words(ends.each + v * LANES, 2, words);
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

#endif
