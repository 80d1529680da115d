#include "id/blocks/numbers.h"

#include "id/blocks/text_block.h"
#include "id/blocks/xxh64_primes.h"
#include "id/calendar.h"
#include "id/canonical.h"
#include "id/text.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define FOURTEEN_DIGITS UINT64_C(100000000000000) /* of sixteen: the point and a sign need room */
#define EIGHT_DIGITS UINT64_C(100000000)

enum {
    CLOCK_SIZE = 12,
    MOST_DIGITS = 16,
    MOST_SCALE = 13
};

/* XXH64's steps for a short input. The library's call would cost as much again. */

HC_ALWAYS_INLINE uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

HC_ALWAYS_INLINE uint64_t mix_word(uint64_t hash, uint64_t word)
{
    return rotate(hash ^ rotate(word * PRIME2, 31) * PRIME1, 27) * PRIME1 + PRIME4;
}

HC_ALWAYS_INLINE uint64_t mix_half(uint64_t hash, uint64_t half)
{
    return rotate(hash ^ half * PRIME1, 23) * PRIME2 + PRIME3;
}

HC_ALWAYS_INLINE uint64_t mix_byte(uint64_t hash, uint64_t bytes)
{
    return rotate(hash ^ (bytes & 0xff) * PRIME5, 11) * PRIME1;
}

HC_ALWAYS_INLINE uint64_t avalanche(uint64_t hash)
{
    hash = (hash ^ hash >> 33) * PRIME2;
    hash = (hash ^ hash >> 29) * PRIME3;
    return hash ^ hash >> 32;
}

HC_ALWAYS_INLINE uint64_t count_reals(hc_type type, const hc_values *values, uint64_t *counters)
{
    /* From here on, a value may have been rounded, or it is not finite. */
    double limit = type.storage == HC_STORED_FLOAT ? 0x1p24 : 0x1p53;
    const uint8_t *data = values->data;
    uint64_t left = 0;
    for (size_t i = 0, count = values->count; i < count; i++) {
        double number = hc_real_of_value(type, data + i * type.width);
        if (!(fabs(number) < limit)) {
            left |= UINT64_C(1) << i;
        } else if ((double)(int64_t)number == number) {
            counters[i] = (uint64_t)(int64_t)number;
        } else {
            uint64_t bits = hc_load_le64(&number);
            uint64_t payload = __builtin_bswap64(bits ^ (SIGN_BIT | (0 - (bits >> 63))));
            counters[i] = avalanche(mix_word(HC_TAG_FLOAT + PRIME5 + sizeof payload, payload));
        }
    }
    return left;
}

uint64_t hc_count_real_block(hc_isa isa, const hc_values *values, uint64_t *counters)
{
    hc_type type = values->type;
#ifdef HC_X86
    bool has_no_gaps = type.width == (type.storage == HC_STORED_FLOAT ? sizeof(float) : sizeof(double));
    if (isa >= HC_ISA_AVX2 && has_no_gaps && values->count == HC_NUMBER_BLOCK)
        return hc_count_real_block_avx2(values, counters);
#endif
    (void)isa;
    return type.storage == HC_STORED_FLOAT
               ? count_reals((hc_type){HC_STORED_FLOAT, .width = type.width}, values, counters)
               : count_reals((hc_type){HC_STORED_DOUBLE, .width = type.width}, values, counters);
}

/* With a constant unit, since dividing by one is many times as fast. */
HC_ALWAYS_INLINE void count_ticks(const hc_values *values, int64_t per_second, uint64_t *counters)
{
    hc_type type = values->type;
    hc_id_tag tag = type.meaning == HC_MEANS_TIME ? HC_TAG_TIME : HC_TAG_INSTANT;
    const uint8_t *data = values->data;
    for (size_t i = 0, count = values->count; i < count; i++) {
        int64_t ticks = hc_signed_of_value(type, data + i * type.width);
        uint64_t seconds = (uint64_t)hc_floor_divide(ticks, per_second);
        uint64_t nanoseconds =
            ((uint64_t)ticks - seconds * (uint64_t)per_second) * (HC_NANOSECONDS_PER_SECOND / per_second);
        uint64_t hash = mix_word(tag + PRIME5 + CLOCK_SIZE, __builtin_bswap64(seconds ^ SIGN_BIT));
        counters[i] = avalanche(mix_half(hash, __builtin_bswap32((uint32_t)nanoseconds)));
    }
}

uint64_t hc_count_time_block(const hc_values *values, uint64_t *counters)
{
    int32_t scale = values->type.scale;
    if (scale == 3)
        count_ticks(values, 1000, counters);
    else if (scale == 6)
        count_ticks(values, 1000000, counters);
    else if (scale == 9)
        count_ticks(values, 1000000000, counters);
    else
        return UINT64_MAX;
    return 0;
}

/* A decimal that is no whole number is the text of its digits. Those are spelled and hashed in two words, with no
 * branch and for a whole block, so that compilers turn this into vector code. */
typedef struct {
    uint64_t high[HC_NUMBER_BLOCK]; /* the first eight of sixteen digits, as a number */
    uint64_t low[HC_NUMBER_BLOCK];
    uint64_t is_negative[HC_NUMBER_BLOCK];
    uint64_t hashes[HC_NUMBER_BLOCK];
    uint64_t sizes[HC_NUMBER_BLOCK]; /* of the texts; 0 for a whole number */
} decimal_block;

HC_ALWAYS_INLINE uint64_t nonzero_digits(uint64_t digits)
{
    return (digits + HC_EACH_BYTE(0x7f - '0')) >> 7 & HC_EACH_BYTE(1);
}

HC_ALWAYS_INLINE uint64_t sum_of_bytes(uint64_t bytes)
{
    bytes += bytes >> 32;
    bytes += bytes >> 16;
    return (bytes + (bytes >> 8)) & 0xff;
}

HC_ALWAYS_INLINE uint64_t spread_up(uint64_t bytes)
{
    bytes |= bytes << 8;
    bytes |= bytes << 16;
    return bytes | bytes << 32;
}

HC_ALWAYS_INLINE uint64_t spread_down(uint64_t bytes)
{
    bytes |= bytes >> 8;
    bytes |= bytes >> 16;
    return bytes | bytes >> 32;
}

HC_ALWAYS_INLINE uint64_t choose(uint64_t bit, uint64_t if_set, uint64_t if_not)
{
    return if_not ^ ((if_set ^ if_not) & (0 - bit));
}

/* XXH64 of fewer than sixteen bytes. */
HC_ALWAYS_INLINE uint64_t hash_of_text(uint64_t first, uint64_t second, uint64_t size)
{
    uint64_t hash = PRIME5 + size;
    hash = choose(size >> 3 & 1, mix_word(hash, first), hash);
    uint64_t rest = choose(size >> 3 & 1, second, first);
    hash = choose(size >> 2 & 1, mix_half(hash, rest & UINT32_MAX), hash);
    rest >>= 8 * (size & 4);
    hash = choose((size | size >> 1) & 1, mix_byte(hash, rest), hash);
    hash = choose(size >> 1 & 1, mix_byte(hash, rest >> 8), hash);
    return avalanche(choose(size & size >> 1 & 1, mix_byte(hash, rest >> 16), hash));
}

/* `point` is the place of the fraction's first digit, from 3 on. */
HC_ALWAYS_INLINE void hash_decimals(decimal_block *restrict block, unsigned point)
{
    /* The digits before the point move down by one, to make room for it. */
    __uint128_t before = ((__uint128_t)1 << 8 * (point - 1)) - 1;
    __uint128_t after = ~(before << 8 | 0xff);
    __uint128_t dot = (__uint128_t)'.' << 8 * (point - 1);
    __uint128_t units = (__uint128_t)1 << 8 * (point - 1);
    const uint64_t masks[][2] = {{(uint64_t)before, (uint64_t)(before >> 64)},
                                 {(uint64_t)after, (uint64_t)(after >> 64)},
                                 {(uint64_t)dot, (uint64_t)(dot >> 64)},
                                 {(uint64_t)units, (uint64_t)(units >> 64)}};
    for (size_t i = 0; i < HC_NUMBER_BLOCK; i++) {
        uint64_t high = hc_spell_eight_digits(block->high[i]);
        uint64_t low = hc_spell_eight_digits(block->low[i]);
        /* The text reaches from the first digit that is no zero to the last, and always has the units. */
        uint64_t in_high = nonzero_digits(high) | masks[3][0];
        uint64_t in_low = nonzero_digits(low) | masks[3][1];
        uint64_t from_first = spread_up(in_high);
        uint64_t up_to_last = spread_down(in_low);
        uint64_t start =
            MOST_DIGITS - sum_of_bytes(from_first + spread_up(in_low | from_first >> 56)) - block->is_negative[i];
        uint64_t end = sum_of_bytes(up_to_last + spread_down(in_high | up_to_last << 56));

        uint64_t first = ((high >> 8 | low << 56) & masks[0][0]) | (high & masks[1][0]) | masks[2][0];
        uint64_t second = (low >> 8 & masks[0][1]) | (low & masks[1][1]) | masks[2][1];
        uint64_t dropped = (start - 1) & 15;
        uint64_t bits = 8 * (dropped & 7);
        first = choose(dropped >> 3, second, first) >> bits | second << 1 << (63 - bits);
        uint64_t size = end + 1 - start;
        block->hashes[i] = hash_of_text(first - block->is_negative[i] * ('0' - '-'), second >> bits, size);
        block->sizes[i] = choose((point - end) >> 63, size, 0);
    }
}

#ifdef HC_X86
HC_TARGET_AVX512 static void hash_decimals_avx512(decimal_block *restrict block, unsigned point)
{
    hash_decimals(block, point);
}

HC_TARGET_AVX2 static void hash_decimals_avx2(decimal_block *restrict block, unsigned point)
{
    hash_decimals(block, point);
}
#endif

static void hash_decimals_with(hc_isa isa, decimal_block *block, unsigned point)
{
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2) {
        (isa == HC_ISA_AVX512 ? hash_decimals_avx512 : hash_decimals_avx2)(block, point);
        return;
    }
#endif
    (void)isa;
    hash_decimals(block, point);
}

HC_ALWAYS_INLINE uint64_t split_decimals(hc_type type, const hc_values *values, decimal_block *restrict block,
                                         uint64_t *restrict unscaled)
{
    const uint8_t *data = values->data;
    uint64_t left = 0;
    for (size_t i = 0, count = values->count; i < count; i++) {
        int64_t number = 0;
        bool fits = hc_unscaled_of_value(type, data + i * type.width, &number);
        uint64_t size = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
        if (!fits || size >= FOURTEEN_DIGITS)
            left |= UINT64_C(1) << i;
        unscaled[i] = (uint64_t)number;
        block->is_negative[i] = number < 0;
        block->high[i] = size / EIGHT_DIGITS;
        block->low[i] = size % EIGHT_DIGITS;
    }
    return left;
}

uint64_t hc_count_decimal_block(hc_isa isa, const hc_values *values, uint64_t *counters)
{
    hc_type type = values->type;
    if (type.scale < 0 || type.scale > MOST_SCALE)
        return UINT64_MAX;
    decimal_block block;
    if (values->count < HC_NUMBER_BLOCK)
        memset(&block, 0, sizeof block);
    uint64_t left = type.storage == HC_STORED_INT64
                        ? split_decimals((hc_type){HC_STORED_INT64, .width = type.width}, values, &block, counters)
                        : split_decimals(type, values, &block, counters);
    if (!type.scale)
        return left;
    hash_decimals_with(isa, &block, MOST_DIGITS - (unsigned)type.scale);
    int64_t unit = hc_power_of_ten(type.scale);
    for (size_t i = 0, count = values->count; i < count; i++) {
        if (__builtin_expect(block.sizes[i] - 1 < MOST_DIGITS - 1, 1))
            counters[i] = block.hashes[i];
        else if (!block.sizes[i])
            counters[i] = (uint64_t)((int64_t)counters[i] / unit);
        else
            left |= UINT64_C(1) << i;
    }
    return left;
}
