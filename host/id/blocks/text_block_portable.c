/* The common spellings of text, eight bytes at a time in ordinary registers. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "id/blocks/text_block.h"
#include "id/text.h"

/* Nonzero unless each byte is at most `limit`, which is below 128. */
static uint64_t any_byte_above(uint64_t bytes, uint8_t limit)
{
    return ((bytes + HC_EACH_BYTE(127 - limit)) | bytes) & HC_EACH_BYTE(128);
}

/* The values of from one to eight digits, with zeros before them. */
static uint64_t load_digits(const uint8_t *text, size_t count)
{
    return (hc_load_le64(text) ^ HC_EACH_BYTE('0')) << (64 - 8 * count);
}

static uint64_t join_eight_digits(uint64_t digits)
{
    uint64_t pairs = (digits * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (fours * (UINT64_C(10000) << 32 | 1)) >> 32;
}

HC_ALWAYS_INLINE bool parse_integer(hc_view text, uint64_t *number)
{
    uint64_t sign = text.data[0] == '-';
    size_t count = text.size - sign;
    if (count - 1 >= HC_MOST_INT64_DIGITS || (text.data[sign] == '0' && text.size > 1))
        return false;
    size_t leading = (count - 1) % 8 + 1;
    uint64_t digits = load_digits(text.data + sign, leading);
    uint64_t faults = any_byte_above(digits, 9);
    uint64_t magnitude = join_eight_digits(digits);
    for (size_t at = sign + leading; at < text.size; at += 8) {
        digits = load_digits(text.data + at, 8);
        faults |= any_byte_above(digits, 9);
        magnitude = magnitude * 100000000 + join_eight_digits(digits);
    }
    *number = (magnitude ^ (0 - sign)) + sign;
    return !(faults | (magnitude - sign) >> 63);
}

/* The first byte alone would be a branch that hexadecimal IDs make unpredictable. */
static bool may_start_a_number(hc_view text)
{
    uint64_t head = (hc_load_le64(text.data) ^ HC_EACH_BYTE(0x20)) & UINT64_MAX >> (64 - 8 * HC_MIN(text.size, 8));
    return !(head & HC_EACH_BYTE(0xe0));
}

/* Folding changes nothing where every byte has the lower-case bit. */
static bool may_have_capitals(const uint8_t uuid[HC_UUID_LENGTH])
{
    uint64_t common = hc_load_le64(uuid) & hc_load_le64(uuid + 8) & hc_load_le64(uuid + 16) & hc_load_le64(uuid + 24) &
                      hc_load_le64(uuid + HC_UUID_LENGTH - 8);
    return ~common & HC_EACH_BYTE(0x20);
}

/* Returns false for a text that is left to hc_id_of_value. */
HC_ALWAYS_INLINE bool count_text(hc_view text, hc_id_rule rule, uint64_t *counter)
{
    if (text.size == HC_UUID_LENGTH && text.data[8] == '-') {
        uint8_t lower[HC_UUID_LENGTH];
        bool folds = rule == HC_ID_AUTO && may_have_capitals(text.data) && hc_fold_uuid(text, lower);
        *counter = XXH64(folds ? lower : text.data, HC_UUID_LENGTH, 0);
        return true;
    }
    if (!text.size)
        return false;
    if (may_start_a_number(text)) {
        if (parse_integer(text, counter))
            return true;
        hc_view whole = rule == HC_ID_AUTO ? hc_without_zero_fraction(text) : text;
        if (whole.size < text.size)
            return parse_integer(whole, counter);
    }
    *counter = XXH64(text.data, text.size, 0);
    return text.size < 3 || text.data[text.size - 3] != '+';
}

__attribute__((flatten)) uint64_t hc_count_text_block_portable(const hc_view *texts, hc_id_rule rule,
                                                               uint64_t *counters)
{
    uint64_t left = 0;
    for (size_t i = 0; i < HC_TEXT_BLOCK; i++)
        if (!count_text(texts[i], rule, &counters[i]))
            left |= UINT64_C(1) << i;
    return left;
}
