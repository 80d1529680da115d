/* UltraLogLog (Ertl, 2024; arXiv 2308.16862). A register is one byte: four times its highest rank, plus 2 if the rank
 * below was seen too, plus 1 if the one below that was. 0 is empty. The estimate is by maximum likelihood. */
#include "kernels/hash.h"
#include "sketch/bytes.h"
#include "sketch/estimators.h"
#include "sketch/family.h"
#include "sketch/registers/likelihood.h"

/* Bit rank-1 for each rank that the register knows it has seen. */
static uint64_t rank_bits_of(uint8_t value)
{
    return (uint64_t)(4 | (value & 3)) << (value >> 2) >> 3;
}

static uint8_t register_of(uint64_t rank_bits)
{
    if (rank_bits == 0)
        return 0;
    unsigned zeros = (unsigned)__builtin_clzll(rank_bits);
    return (uint8_t)((64 - zeros) << 2 | (rank_bits << zeros >> 61 & 3));
}

static void add_rank_bits(uint8_t *value, uint64_t rank_bits)
{
    *value = register_of(rank_bits_of(*value) | rank_bits);
}

HC_ALWAYS_INLINE void add_hashes(void *state, unsigned precision, const uint64_t *hashes, size_t count)
{
    uint8_t *registers = state;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        add_rank_bits(&registers[hc_register_of(hashes[i], precision)], hc_rank_bit(hc_rank_of(hashes[i], precision)));
}

HC_DEFINE_ADD(add, add_hashes)

typedef uint8_t byte_vector __attribute__((vector_size(HC_BYTE_LANES)));

/* The lower register's three ranks, moved down by the gap between the highest ranks, join the higher one's. */
static void merge(void *state, const void *other, unsigned precision)
{
    byte_vector *registers = state;
    const byte_vector *others = other;
    for (size_t at = 0; at < ((size_t)1 << precision) / HC_BYTE_LANES; at++) {
        byte_vector swap = (registers[at] ^ others[at]) & (byte_vector)(registers[at] < others[at]);
        byte_vector higher = registers[at] ^ swap;
        byte_vector lower = others[at] ^ swap;
        byte_vector gap = (higher | 3) - (lower | 3);
        byte_vector ranks = ((lower & 3) | 4) & (byte_vector)(lower != 0);
        byte_vector moved = (ranks & (byte_vector)(gap == 0)) | (ranks >> 1 & (byte_vector)(gap == 4)) |
                            (ranks >> 2 & (byte_vector)(gap == 8));
        registers[at] = higher | (moved & 3);
    }
}

static void fold(void *state, unsigned precision, const void *other, unsigned other_precision)
{
    uint8_t *registers = state;
    const uint8_t *others = other;
    unsigned dropped = other_precision - precision;
    for (uint32_t at = 0; at < 1U << other_precision; at++)
        add_rank_bits(&registers[at >> dropped], hc_folded_rank_bits(rank_bits_of(others[at]), at, dropped));
}

static void absorb(void *state, unsigned precision, const uint32_t *words)
{
    uint8_t *registers = state;
    for (size_t at = 0; at < (size_t)1 << precision; at++)
        add_rank_bits(&registers[at], hc_load_le64(words + 2 * at));
}

static unsigned forgotten_ranks(const void *state, unsigned precision)
{
    unsigned lowest = hc_byte_range_of(state, (size_t)1 << precision).least >> 2;
    return lowest > 3 ? lowest - 3 : 0;
}

static bool is_possible(const void *state, unsigned precision)
{
    uint32_t histogram[256];
    hc_byte_histogram(state, (size_t)1 << precision, hc_best_isa(), histogram);
    for (unsigned value = 0; value < 256; value++)
        if (histogram[value] && (value >> 2 > hc_highest_rank(precision) || register_of(rank_bits_of(value)) != value))
            return false;
    return true;
}

const hc_array_state hc_ull_registers = {
    .reduction = HC_REDUCE_RANK_BITS,
    .bits_in_memory = 8,
    .bits_encoded = 8,
    .add = add,
    .merge = merge,
    .fold = fold,
    .absorb = absorb,
    .floor = forgotten_ranks,
    .is_possible = is_possible,
};

static hc_evidence evidence_in(const uint32_t *histogram, unsigned precision)
{
    hc_evidence found = {0};
    int highest = (int)hc_highest_rank(precision);
    for (int value = 0; value < 4 * highest + 4; value++) {
        if (histogram[value] == 0)
            continue;
        int top = value >> 2;
        if (top < highest)
            found.unseen += ldexp(histogram[value], -top);
        for (unsigned rank = (unsigned)top; rank > 0 && rank + 2 >= (unsigned)top; rank--)
            hc_evidence_add(&found, precision, rank, rank_bits_of((uint8_t)value) & hc_rank_bit(rank),
                            histogram[value]);
    }
    return found;
}

double hc_ull_error(double size, double count)
{
    /* Fisher information. A register remembers rank r unless it has seen one from r + 3 on. */
    double load = fmin(count / size, 1024);
    double information = 0;
    for (int rank = 1; rank < 64; rank++) {
        double x = ldexp(load, -rank);
        information += x < 1e-9 ? x : exp(-x / 4) * x * x / expm1(x);
    }
    return hc_error_of_fixed_count(1 / information, size, count);
}

hc_estimate hc_ull_estimate(const void *state, unsigned precision, hc_estimator estimator)
{
    (void)estimator;
    double size = ldexp(1, (int)precision);
    uint32_t histogram[256];
    hc_byte_histogram(state, (size_t)size, HC_ISA_PORTABLE, histogram);
    hc_evidence found = evidence_in(histogram, precision);
    /* With few registers the estimate runs high: by 0.25/m while most are empty, by 0.48/m once none is. */
    double empty_share = histogram[0] / size;
    double count = size * hc_likeliest_load(&found) / (1 + (0.48 * (1 - empty_share) + 0.25 * empty_share) / size);
    return hc_with_bounds(count, hc_ull_error(size, count));
}
