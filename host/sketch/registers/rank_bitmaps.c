/* The state of `pcsa` and `packed`: 64 bits for each register, with bit rank-1 set for each rank seen. */
#include "sketch/registers/rank_bitmaps.h"

#include "kernels/hash.h"
#include "sketch/bytes.h"
#include "sketch/family.h"

HC_ALWAYS_INLINE void add_hashes(void *state, unsigned precision, const uint64_t *hashes, size_t count)
{
    uint64_t *bitmaps = state;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        bitmaps[hc_register_of(hashes[i], precision)] |= hc_rank_bit(hc_rank_of(hashes[i], precision));
}

HC_DEFINE_ADD(add, add_hashes)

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

typedef uint64_t four_words __attribute__((vector_size(32)));

/* Each byte of a tally counts one bit, so eight additions serve all 64. */
HC_ALWAYS_INLINE void count_ranks(const uint64_t *bitmaps, size_t size, uint32_t counts[64])
{
    size_t stretch = HC_MIN(size, 128); /* few enough for a byte */
    for (const uint64_t *first = bitmaps; first < bitmaps + size; first += stretch) {
        four_words tallies[8] = {{0}};
        for (size_t at = 0; at < stretch; at += 4) {
            four_words words;
            memcpy(&words, first + at, sizeof words);
#pragma GCC unroll 8
            for (unsigned bit = 0; bit < 8; bit++)
                tallies[bit] += words >> bit & UINT64_C(0x0101010101010101);
        }
#pragma GCC unroll 8
        for (unsigned bit = 0; bit < 8; bit++)
            for (uint64_t sum = tallies[bit][0] + tallies[bit][1] + tallies[bit][2] + tallies[bit][3], at = bit; sum;
                 sum >>= 8, at += 8)
                counts[at] += (uint8_t)sum;
    }
}

#ifdef HC_X86
HC_TARGET_AVX2 static void count_ranks_avx2(const uint64_t *bitmaps, size_t size, uint32_t counts[64])
{
    count_ranks(bitmaps, size, counts);
}
#endif

void hc_count_ranks(const uint64_t *bitmaps, unsigned precision, uint32_t counts[64])
{
    memset(counts, 0, 64 * sizeof *counts);
#ifdef HC_X86
    if (hc_best_isa() >= HC_ISA_AVX2) {
        count_ranks_avx2(bitmaps, (size_t)1 << precision, counts);
        return;
    }
#endif
    count_ranks(bitmaps, (size_t)1 << precision, counts);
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
