/* The state of `pcsa`: 64 bits for each register, with bit rank-1 set for each rank seen. */
#include "kernels/hash.h"
#include "sketch/bytes.h"
#include "sketch/family.h"

static void add(void *state, unsigned precision, const uint64_t *hashes, size_t count)
{
    uint64_t *bitmaps = state;
    for (size_t i = 0; i < count; i++)
        bitmaps[hc_register_of(hashes[i], precision)] |= hc_rank_bit(hc_rank_of(hashes[i], precision));
}

static void merge(void *state, const void *other, unsigned precision)
{
    hc_or_words(state, other, (size_t)1 << precision);
}

static void fold(void *state, unsigned precision, const void *other, unsigned other_precision)
{
    uint64_t *bitmaps = state;
    const uint64_t *others = other;
    unsigned dropped = other_precision - precision;
    for (uint32_t at = 0; at < 1U << other_precision; at++)
        bitmaps[at >> dropped] |= hc_folded_rank_bits(others[at], at, dropped);
}

static void absorb(void *state, unsigned precision, const uint32_t *words)
{
    hc_or_words(state, words, (size_t)1 << precision);
}

static unsigned ranks_in_every_register(const void *state, unsigned precision)
{
    const uint64_t *bitmaps = state;
    uint64_t in_all = UINT64_MAX;
    for (size_t at = 0; at < (size_t)1 << precision; at++)
        in_all &= bitmaps[at];
    return (unsigned)__builtin_ctzll(~in_all);
}

static bool is_possible(const void *state, unsigned precision)
{
    const uint64_t *bitmaps = state;
    uint64_t in_any = 0;
    for (size_t at = 0; at < (size_t)1 << precision; at++)
        in_any |= bitmaps[at];
    return in_any >> hc_highest_rank(precision) == 0;
}

const hc_array_state hc_rank_bitmaps = {
    .reduction = HC_REDUCE_RANK_BITS,
    .bits_in_memory = 64,
    .bits_encoded = 64,
    .add = add,
    .merge = merge,
    .fold = fold,
    .absorb = absorb,
    .floor = ranks_in_every_register,
    .is_possible = is_possible,
};
