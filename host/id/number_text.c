#include "id/number_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/isa.h"
#include "base/text/text.h"
#include "base/text/text_cursor.h"
#include "id/text.h"
#include "id/values.h"

enum {
    GROUP_DIGITS = 3,
    MOST_EXPONENT_DIGITS = 3,
    MOST_INT64_SAFE_DIGITS = 18,
    MOST_SCALED_DIGITS = 38,
    /* Up to these, the digits and the power of ten are both exact doubles, so one operation rounds rightly. */
    MOST_EXACT_DIGITS = 15,
    MOST_EXACT_POWER = 22,
    /* No double needs more for its rounding. */
    MOST_ROUNDING_DIGITS = 800,
    /* Infinity is a 1 with this magnitude, which no text in digits reaches. */
    INFINITE_MAGNITUDE = INT32_MAX
};

static const double powers[MOST_EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline size_t take_digit_run(hc_view *text)
{
    size_t count = 0;
    while (count < text->size && hc_is_digit(text->data[count]))
        count++;
    *text = hc_view_from(*text, count);
    return count;
}

static bool take_any_of(hc_view *text, const char *const *spellings)
{
    for (; *spellings; spellings++)
        if (hc_view_starts_with(*text, hc_view_of(*spellings))) {
            *text = hc_view_from(*text, strlen(*spellings));
            return true;
        }
    return false;
}

static bool take_space(hc_view *text)
{
    static const char *const wide[] = {"\u00a0", "\u202f", NULL};
    return hc_skip(text, " ") || (text->size && text->data[0] >= 0x80 && take_any_of(text, wide));
}

static bool take_currency(hc_view *text)
{
    static const char *const wide[] = {"\u20ac", "\u00a3", "\u00a5", "\u20b9", NULL};
    return hc_skip(text, "$") || (text->size && text->data[0] >= 0x80 && take_any_of(text, wide));
}

/* The groups after the first, and how many digits they have. In India, all but the last have two. */
static size_t take_groups(hc_view *text, char separator)
{
    hc_view rest = *text;
    size_t taken = 0;
    for (size_t count = 0; hc_skip(&rest, (char[]){separator, '\'', '\0'}) || take_space(&rest);) {
        size_t in_group = take_digit_run(&rest);
        if (in_group != GROUP_DIGITS && (in_group != GROUP_DIGITS - 1 || separator != ',' || taken))
            break;
        count += in_group;
        if (in_group == GROUP_DIGITS) {
            taken = count;
            *text = rest;
        }
    }
    return taken;
}

static bool take_exponent(hc_view *text, int64_t *exponent)
{
    bool is_negative = !hc_skip(text, "+") && hc_skip(text, "-");
    const uint8_t *digits = text->data;
    size_t count = take_digit_run(text);
    for (size_t i = 0; i < HC_MIN(count, MOST_EXPONENT_DIGITS); i++)
        *exponent = *exponent * 10 + (is_negative ? '0' - digits[i] : digits[i] - '0');
    return count && count <= MOST_EXPONENT_DIGITS;
}

static inline bool is_significant(uint8_t byte)
{
    return byte >= '1' && byte <= '9';
}

/* Without a `separator`, only a plain number is read. */
HC_ALWAYS_INLINE bool parse(hc_view text, char mark, char separator, hc_number *number)
{
    bool is_negative = hc_skip(&text, "-");
    bool has_sign = is_negative || hc_skip(&text, "+");
    bool has_currency = separator && take_currency(&text);
    if (has_currency) {
        take_space(&text);
        is_negative |= !has_sign && hc_skip(&text, "-");
    }
    const uint8_t *first = text.data;
    size_t whole = take_digit_run(&text);
    if (separator && text.size > GROUP_DIGITS && text.data[0] != (uint8_t)mark && whole && whole <= GROUP_DIGITS &&
        *first != '0')
        whole += take_groups(&text, separator);
    bool has_mark = hc_skip(&text, (char[]){mark, '\0'});
    size_t fraction = has_mark ? take_digit_run(&text) : 0;
    const uint8_t *end = text.data;
    int64_t exponent = 0;
    if ((!whole && !fraction) || (has_mark && mark == ',' && (!whole || !fraction)) ||
        (hc_skip(&text, "eE") && !take_exponent(&text, &exponent)))
        return false;
    if (text.size && (!separator || has_currency || (take_space(&text), !take_currency(&text)) || text.size))
        return false;
    int64_t magnitude = exponent + (int64_t)whole - 1;
    for (; first < end && !is_significant(*first); first++)
        magnitude -= *first == '0';
    while (end > first && !is_significant(end[-1]))
        end--;
    *number = first < end ? (hc_number){{first, (size_t)(end - first)}, magnitude, is_negative} : (hc_number){0};
    return true;
}

bool hc_parse_plain_number(hc_view text, hc_number *number)
{
    return parse(text, '.', 0, number);
}

bool hc_parse_number_with(hc_view text, char decimal_mark, hc_number *number)
{
    return parse(text, decimal_mark, decimal_mark == '.' ? ',' : '.', number);
}

static bool parse_infinity(hc_view text, hc_number *number)
{
    bool is_negative = !hc_skip(&text, "+") && hc_skip(&text, "-");
    if (!hc_loosely_equals(text, hc_view_of("inf")) && !hc_loosely_equals(text, hc_view_of("infinity")))
        return false;
    *number = (hc_number){hc_view_of("1"), INFINITE_MAGNITUDE, is_negative};
    return true;
}

hc_number_reading hc_parse_number(hc_view text, char declared_mark, uint32_t traits, hc_number *number)
{
    uint32_t of_head = traits & (HC_TRAIT_DECIMAL_POINT | HC_TRAIT_DECIMAL_COMMA);
    char mark = declared_mark ? declared_mark : of_head == HC_TRAIT_DECIMAL_COMMA ? ',' : '.';
    bool fits = hc_parse_number_with(text, mark, number);
    bool is_known = declared_mark || of_head == HC_TRAIT_DECIMAL_POINT || of_head == HC_TRAIT_DECIMAL_COMMA;
    if (fits && is_known)
        return HC_NUMBER_READ;
    hc_number other;
    if (declared_mark || !hc_parse_number_with(text, mark == '.' ? ',' : '.', &other))
        return fits || parse_infinity(text, number) ? HC_NUMBER_READ : HC_NO_NUMBER;
    if (!fits) {
        *number = other;
        return is_known ? HC_UNSURE_MARK : HC_NUMBER_READ;
    }
    /* The reading with a point is the smaller one in 1.200, and the larger one in 1,200. */
    bool may_be_thousands = number->magnitude < other.magnitude && (of_head || traits & HC_TRAIT_SEMICOLONS);
    return number->magnitude > other.magnitude || may_be_thousands ? HC_UNSURE_MARK : HC_NUMBER_READ;
}

uint32_t hc_traits_of_number(hc_view text)
{
    hc_number number;
    bool has_point = hc_parse_number_with(text, '.', &number);
    bool has_comma = hc_parse_number_with(text, ',', &number);
    return has_point == has_comma ? 0 : has_point ? HC_TRAIT_DECIMAL_POINT : HC_TRAIT_DECIMAL_COMMA;
}

/* 0 after the last. */
static inline uint8_t next_digit(hc_view *digits)
{
    for (; digits->size; *digits = hc_view_from(*digits, 1))
        if (hc_is_digit(digits->data[0])) {
            *digits = hc_view_from(*digits, 1);
            return digits->data[-1];
        }
    return 0;
}

static int sign_of(const hc_number *number)
{
    return !number->digits.size ? 0 : number->is_negative ? -1 : 1;
}

int hc_number_compare(const hc_number *a, const hc_number *b)
{
    if (sign_of(a) != sign_of(b))
        return sign_of(a) - sign_of(b);
    int order = (a->magnitude > b->magnitude) - (a->magnitude < b->magnitude);
    for (hc_view left = a->digits, right = b->digits; !order && (left.size || right.size);)
        order = next_digit(&left) - next_digit(&right);
    return sign_of(a) * order;
}

/* The text has no decimal mark, so the locale has no say. */
static double round_by_library(const hc_number *number)
{
    char text[MOST_ROUNDING_DIGITS + 32];
    int count = 0;
    for (hc_view rest = number->digits; rest.size && count < MOST_ROUNDING_DIGITS;)
        text[count++] = (char)next_digit(&rest);
    snprintf(text + count, sizeof text - (size_t)count, "e%" PRId64, number->magnitude + 1 - count);
    return strtod(text, NULL);
}

double hc_number_to_real(const hc_number *number)
{
    uint64_t digits = 0;
    int64_t count = 0;
    for (hc_view rest = number->digits; rest.size; count++)
        digits = digits * 10 + next_digit(&rest) - '0';
    int64_t power = number->magnitude + 1 - count;
    double size;
    if (count <= MOST_EXACT_DIGITS && power >= -MOST_EXACT_POWER && power <= MOST_EXACT_POWER)
        size = power < 0 ? (double)(int64_t)digits / powers[-power] : (double)(int64_t)digits * powers[power];
    else if (power >= 0 && number->magnitude < 19)
        size = (double)(digits * (uint64_t)powers[power]);
    else
        size = round_by_library(number);
    return number->is_negative && size != 0 ? -size : size;
}

/* Most numbers are a few digits, with perhaps a minus and a point. */
static inline bool parse_short_real(hc_view text, bool is_point_sure, double *real)
{
    bool is_negative = hc_skip(&text, "-");
    int64_t digits = 0;
    size_t fraction = 0;
    if (!text.size || text.size > MOST_INT64_SAFE_DIGITS)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        if (hc_is_digit(text.data[i]))
            digits = digits * 10 + text.data[i] - '0';
        else if (text.data[i] != '.' || !is_point_sure || fraction || text.size > MOST_EXACT_DIGITS ||
                 !(fraction = text.size - 1 - i))
            return false;
    }
    *real = (double)(is_negative ? -digits : digits) / powers[fraction];
    return true;
}

hc_number_reading hc_parse_nearest_real(hc_view text, char declared_mark, uint32_t traits, double *real)
{
    bool is_point_sure = declared_mark ? declared_mark == '.'
                                       : !(traits & HC_TRAIT_DECIMAL_COMMA) &&
                                             (traits & HC_TRAIT_DECIMAL_POINT || !(traits & HC_TRAIT_SEMICOLONS));
    int64_t whole;
    if (text.size >= 8 && hc_parse_plain_int64(text, &whole)) {
        *real = (double)whole;
        return HC_NUMBER_READ;
    }
    if (parse_short_real(text, is_point_sure, real))
        return HC_NUMBER_READ;
    hc_number number;
    hc_number_reading found = hc_parse_number(text, declared_mark, traits, &number);
    *real = found == HC_NUMBER_READ ? hc_number_to_real(&number) : 0;
    return found;
}

bool hc_number_to_scaled(const hc_number *number, int32_t scale, __int128 *scaled)
{
    hc_view rest = number->digits;
    int64_t count = rest.size ? number->magnitude + 1 + scale : 0;
    for (*scaled = 0; count > 0 && count <= MOST_SCALED_DIGITS; count--)
        *scaled = *scaled * 10 + (rest.size ? next_digit(&rest) - '0' : 0);
    *scaled *= sign_of(number);
    return !rest.size;
}

hc_status hc_number_append(const hc_number *number, hc_buffer *text, hc_error *error)
{
    HC_TRY(hc_buffer_append(text, "-", number->is_negative, error));
    if (number->magnitude == INFINITE_MAGNITUDE)
        return hc_buffer_print(text, error, "Infinity");
    hc_view rest = number->digits;
    for (int64_t power = HC_MAX(number->magnitude, 0); power >= 0 || rest.size; power--) {
        HC_TRY(hc_buffer_append(text, ".", power == -1, error));
        HC_TRY(hc_buffer_append_le(text, power <= number->magnitude && rest.size ? next_digit(&rest) : '0', 1, error));
    }
    return HC_OK;
}
