#include "input/tables/literal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/text/text.h"
#include "id/calendar.h"
#include "id/canonical.h"
#include "id/number_text.h"
#include "time/time_text.h"

hc_status hc_literal_of_bytes(hc_arena *arena, hc_type type, hc_view bytes, hc_values *value, hc_error *error)
{
    if (type.storage != HC_STORED_VIEW && bytes.size != type.width)
        return hc_fail(error, HC_BAD_INPUT, "a value has %zu bytes, but its type has %u", bytes.size, type.width);
    hc_view copy;
    HC_TRY(hc_arena_copy(arena, bytes, &copy, error));
    hc_view stored = copy;
    if (type.storage == HC_STORED_VIEW)
        HC_TRY(hc_arena_copy(arena, (hc_view){(const uint8_t *)&copy, sizeof copy}, &stored, error));
    *value = (hc_values){type, stored.data, 1};
    return HC_OK;
}

hc_status hc_literal_of_integer(hc_arena *arena, hc_type type, int64_t number, hc_values *value, hc_error *error)
{
    bool fits = type.storage == HC_STORED_INT64 || (type.storage == HC_STORED_INT32 && number == (int32_t)number) ||
                (type.storage == HC_STORED_BOOLEAN && (uint64_t)number <= 1);
    if (!fits)
        return hc_fail(error, HC_BAD_INPUT, "%jd is not a value of its column's type", (intmax_t)number);
    return hc_literal_of_bytes(arena, type, (hc_view){(const uint8_t *)&number, type.width}, value, error);
}

hc_status hc_literal_of_real(hc_arena *arena, hc_type type, double wide, hc_values *value, hc_error *error)
{
    float narrow = (float)wide;
    const void *bytes = type.storage == HC_STORED_FLOAT ? (const void *)&narrow : &wide;
    return hc_literal_of_bytes(arena, type, (hc_view){bytes, type.width}, value, error);
}

bool hc_ticks_of_day(hc_type timestamp, int64_t day, int64_t *ticks)
{
    return !__builtin_mul_overflow(day, HC_SECONDS_PER_DAY * hc_power_of_ten(timestamp.scale), ticks);
}

static bool ticks_of_instant(hc_type type, hc_instant instant, int64_t *ticks)
{
    int64_t per_second = hc_power_of_ten(type.scale);
    return !__builtin_mul_overflow(instant.seconds, per_second, ticks) &&
           !__builtin_add_overflow(*ticks, instant.nanoseconds / (HC_NANOSECONDS_PER_SECOND / per_second), ticks);
}

/* As Java's BigDecimal writes them: 14.20, or 2E+20. */
static bool parse_scaled(hc_view text, int32_t scale, __int128 *scaled)
{
    hc_number number;
    return hc_parse_plain_number(text, &number) && hc_number_to_scaled(&number, scale, scaled);
}

static bool parse_integer(hc_view text, hc_type type, int64_t *number)
{
    hc_instant instant;
    if (type.meaning == HC_MEANS_TIME)
        return hc_parse_clock(text, &instant) && ticks_of_instant(type, instant, number);
    if (type.meaning == HC_MEANS_TIMESTAMP)
        return hc_parse_any_instant(text, 0, &instant) && ticks_of_instant(type, instant, number);
    if (type.meaning == HC_MEANS_DATE) {
        bool is_date = hc_parse_any_instant(text, 0, &instant) && !instant.has_clock;
        *number = is_date ? instant.seconds / HC_SECONDS_PER_DAY : 0;
        return is_date;
    }
    __int128 wide = 0;
    bool is_number = parse_scaled(text, 0, &wide);
    *number = (int64_t)wide;
    return is_number && *number == wide;
}

static hc_status fail_text(hc_view text, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "'%s' is not a value of its column's type", hc_show(text).text);
}

static hc_status real_of_text(hc_arena *arena, hc_type type, hc_view text, hc_values *value, hc_error *error)
{
    bool is_negative = text.size && text.data[0] == '-';
    hc_view word = {text.data + is_negative, text.size - is_negative};
    double wide;
    if (hc_loosely_equals(word, hc_view_of("nan")))
        wide = NAN;
    else if (hc_loosely_equals(word, hc_view_of("infinity")) || hc_loosely_equals(word, hc_view_of("inf")))
        wide = is_negative ? -INFINITY : INFINITY;
    else if (!hc_parse_real(text, &wide))
        return fail_text(text, error);
    return hc_literal_of_real(arena, type, wide, value, error);
}

hc_status hc_literal_of_text(hc_arena *arena, hc_type type, hc_view text, hc_values *value, hc_error *error)
{
    if (type.meaning == HC_MEANS_UUID)
        return hc_literal_of_hex(arena, type, text, value, error);
    if (type.storage == HC_STORED_VIEW && type.meaning == HC_MEANS_ITSELF)
        return hc_literal_of_bytes(arena, type, text, value, error);
    if (hc_is_real(type))
        return real_of_text(arena, type, text, value, error);
    if (type.storage == HC_STORED_BOOLEAN) {
        bool is_true = hc_loosely_equals(text, hc_view_of("true"));
        bool is_known = is_true || hc_loosely_equals(text, hc_view_of("false"));
        return is_known ? hc_literal_of_integer(arena, type, is_true, value, error) : fail_text(text, error);
    }
    if (type.meaning != HC_MEANS_DECIMAL) {
        int64_t number;
        bool is_valid = parse_integer(text, type, &number);
        return is_valid ? hc_literal_of_integer(arena, type, number, value, error) : fail_text(text, error);
    }
    __int128 scaled;
    if (!parse_scaled(text, type.scale, &scaled))
        return fail_text(text, error);
    uint64_t big_endian[] = {__builtin_bswap64((uint64_t)(scaled >> 64)), __builtin_bswap64((uint64_t)scaled)};
    return hc_literal_of_bytes(arena, type, (hc_view){(const uint8_t *)big_endian, sizeof big_endian}, value, error);
}

hc_status hc_literal_of_hex(hc_arena *arena, hc_type type, hc_view text, hc_values *value, hc_error *error)
{
    uint8_t *bytes = HC_TRY_ALLOC(hc_arena_room(arena, text.size / 2), error);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i += 2) {
        i += text.data[i] == '-';
        if (i + 2 > text.size || !isxdigit(text.data[i]) || !isxdigit(text.data[i + 1]))
            return fail_text(text, error);
        bytes[size++] = (uint8_t)strtoul((char[]){(char)text.data[i], (char)text.data[i + 1], '\0'}, NULL, 16);
    }
    return hc_literal_of_bytes(arena, type, (hc_view){bytes, size}, value, error);
}
