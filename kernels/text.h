/* From a text to its counter: the identity rules of docs/identity.md, and XXH64 as its specification defines it.
 * host/id is the definition, and the oracle of the tests. */
#ifndef HC_KERNELS_TEXT_H
#define HC_KERNELS_TEXT_H

#include "kernels/threads.h"

#define HC_XXH_PRIME1 0x9e3779b185ebca87UL
#define HC_XXH_PRIME2 0xc2b2ae3d27d4eb4fUL
#define HC_XXH_PRIME3 0x165667b19e3779f9UL
#define HC_XXH_PRIME4 0x85ebca77c2b2ae63UL
#define HC_XXH_PRIME5 0x27d4eb2f165667c5UL

#define HC_UUID_SIZE 36U
#define HC_DOUBLE_DIGITS 15U
#define HC_EACH_BYTE(byte) (0x0101010101010101UL * (byte))

/* From 1 to 8 bytes, little-endian. Devices fault on a load that is not aligned, so this takes the one or two aligned
 * words that hold them. */
HC_FUNCTION uint64_t hc_number_at(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    uint32_t skew = (uint32_t)(uintptr_t)bytes % 8;
    HC_GLOBAL const uint64_t *words = (HC_GLOBAL const uint64_t *)(bytes - skew);
    uint64_t number = words[0] >> 8 * skew;
    if (skew + size > 8)
        number |= words[1] << (64 - 8 * skew);
    return number & ~0UL >> (64 - 8 * size);
}

HC_FUNCTION uint64_t hc_rotate(uint64_t bits, uint32_t by)
{
    return bits << by | bits >> (64 - by);
}

HC_FUNCTION uint64_t hc_xxh_round(uint64_t sum, uint64_t lane)
{
    return hc_rotate(sum + lane * HC_XXH_PRIME2, 31) * HC_XXH_PRIME1;
}

typedef struct {
    uint64_t words[4];
} hc_stripe;

HC_FUNCTION hc_stripe hc_stripe_at(HC_GLOBAL const uint8_t *bytes)
{
    hc_stripe stripe = {
        {hc_number_at(bytes, 8), hc_number_at(bytes + 8, 8), hc_number_at(bytes + 16, 8), hc_number_at(bytes + 24, 8)}};
    return stripe;
}

/* The sums start as for seed 0. */
HC_FUNCTION hc_stripe hc_xxh_start(void)
{
    hc_stripe sums = {{HC_XXH_PRIME1 + HC_XXH_PRIME2, HC_XXH_PRIME2, 0, 0 - HC_XXH_PRIME1}};
    return sums;
}

HC_FUNCTION hc_stripe hc_xxh_add_stripe(hc_stripe sums, hc_stripe stripe)
{
    for (uint32_t i = 0; i < 4; i++)
        sums.words[i] = hc_xxh_round(sums.words[i], stripe.words[i]);
    return sums;
}

HC_FUNCTION uint64_t hc_xxh_merge(hc_stripe sums)
{
    uint64_t hash = hc_rotate(sums.words[0], 1) + hc_rotate(sums.words[1], 7) + hc_rotate(sums.words[2], 12) +
                    hc_rotate(sums.words[3], 18);
    for (uint32_t i = 0; i < 4; i++)
        hash = (hash ^ hc_xxh_round(0, sums.words[i])) * HC_XXH_PRIME1 + HC_XXH_PRIME4;
    return hash;
}

HC_FUNCTION uint64_t hc_xxh_add_word(uint64_t hash, uint64_t word)
{
    return hc_rotate(hash ^ hc_xxh_round(0, word), 27) * HC_XXH_PRIME1 + HC_XXH_PRIME4;
}

/* `rest` has the last `size` bytes, which are fewer than 8. */
HC_FUNCTION uint64_t hc_xxh_end(uint64_t hash, uint64_t rest, uint32_t size)
{
    if (size >= 4) {
        hash = hc_rotate(hash ^ (uint32_t)rest * HC_XXH_PRIME1, 23) * HC_XXH_PRIME2 + HC_XXH_PRIME3;
        rest >>= 32;
    }
    HC_ROLLED
    for (uint32_t i = 0; i < size % 4; i++, rest >>= 8)
        hash = hc_rotate(hash ^ (rest & 0xff) * HC_XXH_PRIME5, 11) * HC_XXH_PRIME1;
    hash = (hash ^ hash >> 33) * HC_XXH_PRIME2;
    hash = (hash ^ hash >> 29) * HC_XXH_PRIME3;
    return hash ^ hash >> 32;
}

HC_FUNCTION uint64_t hc_xxh64(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    hc_stripe sums = hc_xxh_start();
    uint32_t at = 0;
    HC_ROLLED
    for (; at + 32 <= size; at += 32)
        sums = hc_xxh_add_stripe(sums, hc_stripe_at(bytes + at));
    uint64_t hash = (at ? hc_xxh_merge(sums) : HC_XXH_PRIME5) + size;
    HC_ROLLED
    for (; at + 8 <= size; at += 8)
        hash = hc_xxh_add_word(hash, hc_number_at(bytes + at, 8));
    return hc_xxh_end(hash, at < size ? hc_number_at(bytes + at, size - at) : 0, size - at);
}

/* Of 36 bytes. */
HC_FUNCTION uint64_t hc_xxh64_of_uuid(hc_stripe first, uint64_t rest)
{
    return hc_xxh_end(hc_xxh_merge(hc_xxh_add_stripe(hc_xxh_start(), first)) + HC_UUID_SIZE, rest, 4);
}

HC_FUNCTION bool hc_is_digit(uint32_t byte)
{
    return byte - '0' < 10;
}

/* The top bit of each byte that is from `low` to `high`, for bytes that lack that bit. */
HC_FUNCTION uint64_t hc_bytes_between(uint64_t bytes, uint32_t low, uint32_t high)
{
    return (bytes + HC_EACH_BYTE(0x80 - low)) & ~(bytes + HC_EACH_BYTE(0x7f - high));
}

/* Whether the word has a dash in the bytes that `dashes` covers, and hexadecimal digits in the others. */
HC_FUNCTION bool hc_fits_uuid(uint64_t word, uint64_t dashes)
{
    uint64_t digits = hc_bytes_between(word, '0', '9') | hc_bytes_between(word | HC_EACH_BYTE(0x20), 'a', 'f');
    return !(((word | ~(digits | dashes)) & HC_EACH_BYTE(0x80)) | ((word ^ HC_EACH_BYTE('-')) & dashes));
}

/* A text of 36 bytes. Only a UUID with a capital needs folding, and its digits and dashes have that bit already. */
HC_FUNCTION uint64_t hc_folded_counter(HC_GLOBAL const uint8_t *bytes)
{
    hc_stripe first = hc_stripe_at(bytes);
    uint64_t rest = hc_number_at(bytes + 32, 4);
    uint64_t padded = rest | rest << 32;
    uint64_t lower = HC_EACH_BYTE(0x20);
    if (~(first.words[0] & first.words[1] & first.words[2] & first.words[3] & padded) & lower &&
        hc_fits_uuid(first.words[0], 0) && hc_fits_uuid(first.words[1], 0x0000ff00000000ffUL) &&
        hc_fits_uuid(first.words[2], 0xff00000000ff0000UL) && hc_fits_uuid(first.words[3], 0) &&
        hc_fits_uuid(padded, 0)) {
        for (uint32_t i = 0; i < 4; i++)
            first.words[i] |= lower;
        rest |= lower;
    }
    return hc_xxh64_of_uuid(first, rest);
}

/* Like ".00". */
HC_FUNCTION bool hc_is_zero_fraction(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    bool is_zero = size >= 2 && bytes[0] == '.';
    for (uint32_t at = 1; at < size && is_zero; at++)
        is_zero = bytes[at] == '0';
    return is_zero;
}

/* Like "1.23457E+11": a whole number of which a spreadsheet has dropped digits. The host decides what becomes of
 * those, and may find that this one is not rounded after all. */
HC_FUNCTION bool hc_is_rounded(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    if (size < 5 || bytes[size - 3] != '+' || (bytes[size - 4] | 0x20) != 'e')
        return false;
    uint32_t second = 1 + (bytes[0] == '-');
    uint32_t end = size - 4;
    bool is_number = hc_is_digit(bytes[second - 1]) && hc_is_digit(bytes[size - 2]) && hc_is_digit(bytes[size - 1]) &&
                     (second == end || bytes[second] == '.' || bytes[second] == ',');
    uint32_t fraction = 0;
    for (; is_number && second + 1 + fraction < end; fraction++)
        is_number = hc_is_digit(bytes[second + 1 + fraction]);
    return is_number && (bytes[size - 2] - '0') * 10U + (bytes[size - 1] - '0') > hc_least(fraction, HC_DOUBLE_DIGITS);
}

HC_FUNCTION uint64_t hc_text_counter(HC_GLOBAL const uint8_t *bytes, uint32_t size, bool folds)
{
    /* With a dash there, it is no number. */
    if (folds && size == HC_UUID_SIZE && bytes[8] == '-')
        return hc_folded_counter(bytes);
    uint32_t sign = size && bytes[0] == '-';
    uint32_t end = sign;
    uint64_t magnitude = 0;
    HC_ROLLED
    for (; end < size && hc_is_digit(bytes[end]); end++)
        magnitude = magnitude * 10 + (bytes[end] - '0');
    bool is_whole = end > sign && (bytes[sign] != '0' || end == 1) &&
                    (end == size || (folds && hc_is_zero_fraction(bytes + end, size - end)));
    if (is_whole && end - sign <= 19 && magnitude <= 0x7fffffffffffffffUL + sign)
        return sign ? 0 - magnitude : magnitude;
    return hc_xxh64(bytes, is_whole ? end : size);
}

/* The eight hexadecimal digits of four bytes. */
HC_FUNCTION uint64_t hc_hex_digits(uint32_t four)
{
    uint64_t spread = ((uint64_t)four | (uint64_t)four << 16) & 0x0000ffff0000ffffUL;
    spread = (spread | spread << 8) & 0x00ff00ff00ff00ffUL;
    uint64_t nibbles = (spread >> 4 | spread << 8) & HC_EACH_BYTE(15);
    uint64_t letters = (nibbles + HC_EACH_BYTE(6)) >> 4 & HC_EACH_BYTE(1);
    return nibbles + HC_EACH_BYTE('0') + letters * ('a' - '0' - 10);
}

/* Its 16 bytes count as their spelling: 8, 4, 4, 4 and 12 digits, with dashes between. */
HC_FUNCTION uint64_t hc_uuid_counter(HC_GLOBAL const uint8_t *bytes)
{
    uint64_t low = hc_number_at(bytes, 8);
    uint64_t high = hc_number_at(bytes + 8, 8);
    uint64_t second = hc_hex_digits((uint32_t)(low >> 32));
    uint64_t third = hc_hex_digits((uint32_t)high);
    uint64_t fourth = hc_hex_digits((uint32_t)(high >> 32));
    uint64_t dash = '-';
    hc_stripe first = {
        {hc_hex_digits((uint32_t)low), dash | (second & 0xffffffffU) << 8 | dash << 40 | second >> 32 << 48,
         second >> 48 | dash << 16 | (third & 0xffffffffU) << 24 | dash << 56, third >> 32 | fourth << 32}};
    return hc_xxh64_of_uuid(first, fourth >> 32);
}

/* Beyond the greatest int64, it counts as its 19 or 20 digits. */
HC_FUNCTION uint64_t hc_unsigned_counter(uint64_t number)
{
    if (number >> 63 == 0)
        return number;
    uint64_t first = 0;
    uint64_t second = 0;
    uint64_t rest = 0;
    uint32_t size = 0;
    for (; number; number /= 10, size++) {
        rest = rest << 8 | second >> 56;
        second = second << 8 | first >> 56;
        first = first << 8 | ('0' + number % 10);
    }
    return hc_xxh_end(hc_xxh_add_word(hc_xxh_add_word(HC_XXH_PRIME5 + size, first), second), rest, size - 16);
}

#endif
