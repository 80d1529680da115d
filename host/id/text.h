/* The spellings of text that stand for something: whole numbers, UUIDs, dates, and a spreadsheet's rounded numbers. */
#ifndef HC_ID_TEXT_H
#define HC_ID_TEXT_H

#include "base/buffer.h"

enum {
    HC_MOST_INT64_DIGITS = 19,
    HC_LARGE_SPELLING_SIZE = 24,
    HC_UUID_BYTES = 16,
    HC_UUID_LENGTH = 36
};

/* Whether all of the text is the plain digits of an int64: perhaps a minus, no leading zero, and not "-0". */
bool hc_parse_plain_int64(hc_view text, int64_t *number);
/* "42.00" without its ".00"; any other text as it is. */
hc_view hc_without_zero_fraction(hc_view text);
/* Like "1.23457E+11". R writes 1e+05 only because it is shorter than 100000, and drops no digit. */
bool hc_is_rounded_number(hc_view text);

/* Digits, the dash and small letters all have a bit that capitals lack. */
static inline bool hc_may_need_folding(hc_view text)
{
    const uint64_t small = UINT64_C(0x2020202020202020);
    const uint8_t *at = text.data;
    return text.size == HC_UUID_LENGTH && (hc_load_le64(at) & hc_load_le64(at + 8) & hc_load_le64(at + 16) &
                                           hc_load_le64(at + 24) & hc_load_le64(at + 28) & small) != small;
}

/* A quick test that most texts pass which are no number of any spelling, and need no folding. */
static inline bool hc_is_surely_plain_text(hc_view text)
{
    if (text.size == HC_UUID_LENGTH && text.data[8] == '-')
        return !hc_may_need_folding(text);
    return text.size && (text.data[0] > '9' || text.data[0] == '/' || text.data[text.size - 1] > '9');
}

/* Whether the text is a UUID in any letter case; if so, `lower` gets it in lower case. */
bool hc_fold_uuid(hc_view text, uint8_t lower[HC_UUID_LENGTH]);
void hc_spell_uuid(const uint8_t bytes[HC_UUID_BYTES], uint8_t text[HC_UUID_LENGTH]);
/* Writes backwards from `end`, and returns the start. */
uint8_t *hc_spell_unsigned(uint64_t number, uint8_t *end);
/* The same for a number of 19 or 20 digits, without a branch. Returns a view of `space`. */
hc_view hc_spell_large_unsigned(uint64_t number, uint8_t space[HC_LARGE_SPELLING_SIZE]);

/* Splits into fours, twos and ones side by side. The multiplies and shifts divide by 10,000, 100 and 10. */
static inline uint64_t hc_spell_eight_digits(uint64_t number)
{
    uint64_t first_four = number * 109951163 >> 40;
    uint64_t fours = first_four | (number - 10000 * first_four) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8 | UINT64_C(0x3030303030303030);
}

/* ISO 8601, which gives a year outside 0000 to 9999 a sign. */
hc_status hc_append_date(int64_t days, hc_buffer *text, hc_error *error);

#endif
