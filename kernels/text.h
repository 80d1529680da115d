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
#define HC_UUID_DASHES (1U << 8 | 1U << 13 | 1U << 18 | 1U << 23)

/* Text that is folded as it is read, since a kernel has nowhere to put a copy. */
typedef struct {
    HC_GLOBAL const uint8_t *bytes;
    uint32_t size;
    uint32_t lowers; /* 0x20 to read a UUID in lower case: its digits and dashes have that bit already */
    bool spells;     /* the bytes are a UUID's 16, and the text is its 36 characters */
} hc_text;

HC_FUNCTION bool hc_is_uuid_dash(uint32_t at)
{
    return HC_UUID_DASHES >> hc_least(at, 31) & 1;
}

HC_FUNCTION uint32_t hc_text_byte(hc_text text, uint32_t at)
{
    if (!text.spells)
        return text.bytes[at] | text.lowers;
    if (hc_is_uuid_dash(at))
        return '-';
    uint32_t nibble = at - hc_count_ones(HC_UUID_DASHES & ((1U << hc_least(at, 31)) - 1));
    uint32_t digit = text.bytes[nibble / 2] >> (nibble % 2 ? 0 : 4) & 15;
    return digit + (digit < 10 ? '0' : 'a' - 10);
}

/* Up to 8 bytes, little-endian. One at a time, because devices fault on a load that is not aligned. */
HC_FUNCTION uint64_t hc_text_number(hc_text text, uint32_t at, uint32_t size)
{
    uint64_t number = 0;
    for (uint32_t i = 0; i < size; i++)
        number |= (uint64_t)hc_text_byte(text, at + i) << 8 * i;
    return number;
}

HC_FUNCTION uint64_t hc_number_at(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    hc_text text = {bytes, size, 0, false};
    return hc_text_number(text, 0, size);
}

HC_FUNCTION uint64_t hc_rotate(uint64_t bits, uint32_t by)
{
    return bits << by | bits >> (64 - by);
}

HC_FUNCTION uint64_t hc_xxh_round(uint64_t sum, uint64_t lane)
{
    return hc_rotate(sum + lane * HC_XXH_PRIME2, 31) * HC_XXH_PRIME1;
}

/* The whole 32-byte stripes. */
HC_FUNCTION uint64_t hc_xxh_stripes(hc_text text)
{
    uint64_t sums[4] = {HC_XXH_PRIME1 + HC_XXH_PRIME2, HC_XXH_PRIME2, 0, 0 - HC_XXH_PRIME1};
    for (uint32_t at = 0; at + 32 <= text.size; at += 32) {
        sums[0] = hc_xxh_round(sums[0], hc_text_number(text, at, 8));
        sums[1] = hc_xxh_round(sums[1], hc_text_number(text, at + 8, 8));
        sums[2] = hc_xxh_round(sums[2], hc_text_number(text, at + 16, 8));
        sums[3] = hc_xxh_round(sums[3], hc_text_number(text, at + 24, 8));
    }
    uint64_t hash = hc_rotate(sums[0], 1) + hc_rotate(sums[1], 7) + hc_rotate(sums[2], 12) + hc_rotate(sums[3], 18);
    for (uint32_t i = 0; i < 4; i++)
        hash = (hash ^ hc_xxh_round(0, sums[i])) * HC_XXH_PRIME1 + HC_XXH_PRIME4;
    return hash;
}

/* With seed 0. */
HC_FUNCTION uint64_t hc_xxh64(hc_text text)
{
    uint64_t hash = (text.size >= 32 ? hc_xxh_stripes(text) : HC_XXH_PRIME5) + text.size;
    uint32_t at = text.size / 32 * 32;
    for (; at + 8 <= text.size; at += 8)
        hash = hc_rotate(hash ^ hc_xxh_round(0, hc_text_number(text, at, 8)), 27) * HC_XXH_PRIME1 + HC_XXH_PRIME4;
    if (at + 4 <= text.size) {
        hash = hc_rotate(hash ^ hc_text_number(text, at, 4) * HC_XXH_PRIME1, 23) * HC_XXH_PRIME2 + HC_XXH_PRIME3;
        at += 4;
    }
    for (; at < text.size; at++)
        hash = hc_rotate(hash ^ hc_text_byte(text, at) * HC_XXH_PRIME5, 11) * HC_XXH_PRIME1;
    hash = (hash ^ hash >> 33) * HC_XXH_PRIME2;
    hash = (hash ^ hash >> 29) * HC_XXH_PRIME3;
    return hash ^ hash >> 32;
}

HC_FUNCTION bool hc_is_digit(uint32_t byte)
{
    return byte - '0' < 10;
}

HC_FUNCTION bool hc_is_uuid(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    bool is_uuid = size == HC_UUID_SIZE;
    for (uint32_t at = 0; at < HC_UUID_SIZE && is_uuid; at++)
        is_uuid = hc_is_uuid_dash(at) ? bytes[at] == '-' : hc_is_digit(bytes[at]) || (bytes[at] | 0x20U) - 'a' < 6;
    return is_uuid;
}

/* Like ".00". */
HC_FUNCTION bool hc_is_zero_fraction(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    bool is_zero = size >= 2 && bytes[0] == '.';
    for (uint32_t at = 1; at < size && is_zero; at++)
        is_zero = bytes[at] == '0';
    return is_zero;
}

/* It starts and ends like "1.23457E+11", so the host must judge whether to warn of it. */
HC_FUNCTION bool hc_may_be_rounded(HC_GLOBAL const uint8_t *bytes, uint32_t size)
{
    if (size < 5 || bytes[size - 3] != '+' || (bytes[size - 4] | 0x20) != 'e')
        return false;
    uint32_t second = 1 + (bytes[0] == '-');
    return hc_is_digit(bytes[second - 1]) && (second == size - 4 || bytes[second] == '.' || bytes[second] == ',');
}

HC_FUNCTION uint64_t hc_text_counter(HC_GLOBAL const uint8_t *bytes, uint32_t size, bool folds)
{
    uint32_t sign = size && bytes[0] == '-';
    uint32_t end = sign;
    uint64_t magnitude = 0;
    for (; end < size && hc_is_digit(bytes[end]); end++)
        magnitude = magnitude * 10 + (bytes[end] - '0');
    bool is_whole = end > sign && (bytes[sign] != '0' || end == 1) &&
                    (end == size || (folds && hc_is_zero_fraction(bytes + end, size - end)));
    if (is_whole && end - sign <= 19 && magnitude <= 0x7fffffffffffffffUL + sign)
        return sign ? 0 - magnitude : magnitude;
    hc_text text = {bytes, is_whole ? end : size, folds && hc_is_uuid(bytes, size) ? 0x20U : 0U, false};
    return hc_xxh64(text);
}

HC_FUNCTION uint64_t hc_uuid_counter(HC_GLOBAL const uint8_t *bytes)
{
    hc_text text = {bytes, HC_UUID_SIZE, 0, true};
    return hc_xxh64(text);
}

#endif
