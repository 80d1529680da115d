/* A block of texts, with one text in each 64-bit lane, for number_lanes.h and text_lanes.h. The texts may differ in
 * length.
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
 *   load_views, load_words      transpose views, and at least so many of the four words at each of LANES addresses
 *   load_two_words              the same for the first 16 bytes of LANES views
 *
 * Each stage is a short loop over the whole block, so that the slow multiplies of several vectors overlap. */
#ifndef HC_ID_BLOCKS_BLOCK_LANES_H
#define HC_ID_BLOCKS_BLOCK_LANES_H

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
    for (size_t v = 0; v < VECTORS; v++)
        load_words(block->starts.each + v * LANES, 4, block->heads[v]);
    return too_long;
}

#endif
