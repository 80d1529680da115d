#include "id/text.h"

#include <inttypes.h>

#include "id/calendar.h"

enum {
    DIGITS_THAT_PRINTF_KEEPS = 6,
    DIGITS_THAT_A_DOUBLE_KEEPS = 15
};

static size_t count_digits(hc_view text, size_t from)
{
    size_t end = from;
    while (end < text.size && text.data[end] >= '0' && text.data[end] <= '9')
        end++;
    return end - from;
}

static bool has_at(hc_view text, size_t at, char wanted)
{
    return at < text.size && text.data[at] == (uint8_t)wanted;
}

/* How many bytes at the start are a whole number's plain digits. */
static size_t plain_digits_length(hc_view text)
{
    size_t sign = has_at(text, 0, '-');
    if (has_at(text, sign, '0'))
        return sign ? 0 : 1;
    size_t digits = count_digits(text, sign);
    return digits ? sign + digits : 0;
}

/* Pairs, then fours, then all eight digits are joined side by side. */
static inline bool parse_eight_digits(uint64_t word, uint64_t *number)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t digits = word ^ '0' * each_byte;
    uint64_t pairs = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *number = (fours * 10000 + (fours >> 32)) & UINT32_MAX;
    return !(((digits + (INT8_MAX - 9) * each_byte) | digits) & 0x80 * each_byte);
}

bool hc_parse_plain_int64(hc_view text, int64_t *number)
{
    size_t sign = has_at(text, 0, '-');
    if (text.size == sign || text.size - sign > HC_MOST_INT64_DIGITS || (text.data[sign] == '0' && text.size > 1))
        return false;
    uint64_t magnitude = 0;
    size_t at = sign;
    if (text.size - sign >= 8) {
        /* The first word gives the digits that the whole words leave over, with zeros shifted in before them. */
        size_t odd = (text.size - sign - 1) % 8 + 1;
        uint64_t zeros = UINT64_C(0x3030303030303030) >> 4 * odd >> 4 * odd;
        bool is_whole = parse_eight_digits(hc_load_le64(text.data + at) << 8 * (8 - odd) | zeros, &magnitude);
        for (at += odd; at < text.size; at += 8) {
            uint64_t eight;
            is_whole &= parse_eight_digits(hc_load_le64(text.data + at), &eight);
            magnitude = magnitude * 100000000 + eight;
        }
        if (!is_whole)
            return false;
    }
    for (; at < text.size; at++) {
        unsigned digit = (unsigned)text.data[at] - '0';
        if (digit > 9)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    *number = (int64_t)(sign ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + sign;
}

hc_view hc_without_zero_fraction(hc_view text)
{
    size_t end = text.size;
    while (end && text.data[end - 1] == '0')
        end--;
    if (end == text.size || end < 2 || text.data[end - 1] != '.' || plain_digits_length(text) != end - 1)
        return text;
    return (hc_view){text.data, end - 1};
}

bool hc_is_rounded_number(hc_view text)
{
    size_t at = has_at(text, 0, '-');
    if (!has_at(text, text.size - 3, '+') || count_digits(text, text.size - 2) != 2 || count_digits(text, at) != 1)
        return false;
    at++;
    size_t fraction = 0;
    if (has_at(text, at, '.') || has_at(text, at, ',')) {
        fraction = count_digits(text, at + 1);
        at += 1 + fraction;
    }
    if (at + 4 != text.size || !(has_at(text, at, 'E') || has_at(text, at, 'e')))
        return false;
    size_t exponent = (size_t)(text.data[at + 2] - '0') * 10 + (size_t)(text.data[at + 3] - '0');
    bool is_short_form_of_r =
        has_at(text, at, 'e') && fraction < DIGITS_THAT_PRINTF_KEEPS - 1 && exponent < DIGITS_THAT_A_DOUBLE_KEEPS;
    return !is_short_form_of_r && exponent > HC_MIN(fraction, DIGITS_THAT_A_DOUBLE_KEEPS);
}

static const uint8_t UUID_PATTERN[] = "00000000-0000-0000-0000-000000000000";

/* Sixteen bytes and no branch, so that a compiler can use the vectors that every CPU has. */
static bool fold_uuid_part(const uint8_t *restrict text, const uint8_t *pattern, uint8_t *restrict lower)
{
    uint8_t faults = 0;
    for (size_t i = 0; i < 16; i++) {
        lower[i] = text[i] | 0x20; /* digits and the dash have this bit already */
        uint8_t is_hex = ((uint8_t)(text[i] - '0') < 10) | ((uint8_t)(lower[i] - 'a') < 6);
        faults |= ((text[i] == '-') ^ (pattern[i] == '-')) | ((is_hex | (text[i] == '-')) ^ 1);
    }
    return !faults;
}

bool hc_fold_uuid(hc_view text, uint8_t lower[HC_UUID_LENGTH])
{
    return text.size == HC_UUID_LENGTH && fold_uuid_part(text.data, UUID_PATTERN, lower) &&
           fold_uuid_part(text.data + 20, UUID_PATTERN + 20, lower + 20) &&
           fold_uuid_part(text.data + 16, UUID_PATTERN + 16, lower + 16);
}

void hc_spell_uuid(const uint8_t bytes[HC_UUID_BYTES], uint8_t text[HC_UUID_LENGTH])
{
    static const uint8_t hex[] = "0123456789abcdef";
    static const uint8_t places[] = {0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};
    memcpy(text, UUID_PATTERN, HC_UUID_LENGTH);
    for (size_t i = 0; i < HC_UUID_BYTES; i++) {
        text[places[i]] = hex[bytes[i] >> 4];
        text[places[i] + 1] = hex[bytes[i] & 15];
    }
}

uint8_t *hc_spell_unsigned(uint64_t number, uint8_t *end)
{
    for (; number >= 100; number /= 100) {
        unsigned pair = number % 100;
        *--end = (uint8_t)('0' + pair % 10);
        *--end = (uint8_t)('0' + pair / 10);
    }
    *--end = (uint8_t)('0' + number % 10);
    if (number >= 10)
        *--end = (uint8_t)('0' + number / 10);
    return end;
}

hc_view hc_spell_large_unsigned(uint64_t number, uint8_t space[HC_LARGE_SPELLING_SIZE])
{
    const uint64_t eight_digits = 100000000;
    uint64_t top = number / eight_digits / eight_digits;
    const uint64_t words[] = {hc_spell_eight_digits(top), hc_spell_eight_digits(number / eight_digits % eight_digits),
                              hc_spell_eight_digits(number % eight_digits)};
    for (size_t i = 0; i < HC_LENGTH(words); i++)
        memcpy(space + 8 * i, &words[i], sizeof *words);
    size_t size = HC_MOST_INT64_DIGITS + (top >= 1000);
    return (hc_view){space + HC_LARGE_SPELLING_SIZE - size, size};
}

hc_status hc_append_date(int64_t days, hc_buffer *text, hc_error *error)
{
    hc_date date = hc_date_from_days(days);
    if (date.year < 0 || date.year > 9999)
        return hc_buffer_print(text, error, "%+05" PRId64 "-%02d-%02d", date.year, date.month, date.day);
    /* Without printf, which would cost more than all the rest of counting a date. */
    uint64_t digits = hc_spell_eight_digits((uint64_t)(date.year * 100 + date.month) * 100 + (uint64_t)date.day);
    uint64_t year_and_month = (digits & UINT32_MAX) | (digits >> 32 & 0xffff) << 40 | hc_load_le64("\0\0\0\0-\0\0-");
    HC_TRY(hc_buffer_append_le(text, year_and_month, sizeof year_and_month, error));
    return hc_buffer_append_le(text, digits >> 48, 2, error);
}
