#include "id/canonical.h"

#include <inttypes.h>
#include <math.h>

#include "id/calendar.h"
#include "id/text.h"

enum {
    NANOSECOND_SCALE = 9,
    MOST_INT64_SCALE = 18,
    MOST_UINT64_DIGITS = 20
};

/* Field by field: a whole struct is built on the stack and copied, and that stalls for longer than hashing takes. */
static hc_status set_integer(int64_t number, hc_id *id)
{
    id->tag = HC_TAG_INTEGER;
    id->whole = number;
    return HC_OK;
}

static hc_status set_text(hc_view text, hc_id *id)
{
    id->tag = HC_TAG_TEXT;
    id->text = text;
    return HC_OK;
}

static hc_status id_of_spelling(hc_view text, hc_id *id)
{
    int64_t number;
    return hc_parse_plain_int64(text, &number) ? set_integer(number, id) : set_text(text, id);
}

static hc_status id_of_text(hc_identifier *identifier, hc_view text, hc_id *id, hc_error *error)
{
    if (identifier->rule == HC_ID_AUTO) {
        HC_TRY(hc_buffer_reserve(&identifier->scratch, HC_UUID_LENGTH, error));
        uint8_t *lower = identifier->scratch.data;
        text = hc_may_need_folding(text) && hc_fold_uuid(text, lower) ? (hc_view){lower, HC_UUID_LENGTH}
                                                                      : hc_without_zero_fraction(text);
    }
    return id_of_spelling(text, id);
}

static hc_status id_of_real(hc_identifier *identifier, double number, hc_id *id, hc_error *error)
{
    if (number >= -0x1p63 && number < 0x1p63 && (double)(int64_t)number == number)
        return set_integer((int64_t)number, id);
    if (isfinite(number) && fabs(number) >= 0x1p63) {
        id->tag = HC_TAG_TEXT;
        return hc_spell_large_double(number, &identifier->scratch, &id->text, error);
    }
    id->tag = HC_TAG_FLOAT;
    id->real = number;
    return HC_OK;
}

double hc_real_of_float16(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static hc_status id_of_wide_decimal(hc_identifier *identifier, hc_view unscaled, int32_t scale, hc_id *id,
                                    hc_error *error)
{
    hc_view text;
    HC_TRY(hc_spell_decimal(unscaled, scale, &identifier->scratch, &text, error));
    return id_of_spelling(text, id);
}

static hc_status id_of_decimal(hc_identifier *identifier, hc_type type, const uint8_t *value, hc_id *id,
                               hc_error *error)
{
    int64_t unscaled;
    if (!hc_unscaled_of_value(type, value, &unscaled))
        return id_of_wide_decimal(identifier, hc_bytes_of_value(type, value), type.scale, id, error);
    int64_t unit = type.scale >= 0 && type.scale <= MOST_INT64_SCALE ? hc_power_of_ten(type.scale) : 0;
    if (unit == 1 || (unit && unscaled % unit == 0))
        return set_integer(unit == 1 ? unscaled : unscaled / unit, id);
    uint64_t big_endian = __builtin_bswap64((uint64_t)unscaled);
    return id_of_wide_decimal(identifier, (hc_view){(const uint8_t *)&big_endian, 8}, type.scale, id, error);
}

static hc_status id_of_unsigned(hc_identifier *identifier, uint64_t number, hc_id *id, hc_error *error)
{
    if (number <= INT64_MAX)
        return set_integer((int64_t)number, id);
    HC_TRY(hc_buffer_reserve(&identifier->scratch, MOST_UINT64_DIGITS, error));
    uint8_t *end = identifier->scratch.data + MOST_UINT64_DIGITS;
    const uint8_t *start = hc_spell_unsigned(number, end);
    return set_text((hc_view){start, (size_t)(end - start)}, id);
}

static inline void split_ticks(int64_t ticks, int64_t per_second, hc_id *id)
{
    id->whole = hc_floor_divide(ticks, per_second);
    uint64_t rest = (uint64_t)ticks - (uint64_t)id->whole * (uint64_t)per_second;
    id->nanoseconds = (uint32_t)(rest * (HC_NANOSECONDS_PER_SECOND / per_second));
}

static hc_status id_of_ticks(hc_id_tag tag, int64_t ticks, int32_t scale, hc_id *id, hc_error *error)
{
    if (scale < 0 || scale > NANOSECOND_SCALE)
        return hc_fail(error, HC_BAD_INPUT, "a time has %" PRId32 " decimal places, but must have from 0 to 9", scale);
    id->tag = tag;
    /* The usual units are spelled out, because dividing by a constant is many times as fast. */
    if (scale == 3)
        split_ticks(ticks, 1000, id);
    else if (scale == 6)
        split_ticks(ticks, 1000000, id);
    else if (scale == 9)
        split_ticks(ticks, 1000000000, id);
    else
        split_ticks(ticks, hc_power_of_ten(scale), id);
    return HC_OK;
}

static hc_status id_of_int96(const uint8_t *value, hc_id *id, hc_error *error)
{
    HC_TRY(id_of_ticks(HC_TAG_INSTANT, (int64_t)hc_load_le64(value), NANOSECOND_SCALE, id, error));
    id->whole += ((int64_t)(int32_t)hc_load_le32(value + 8) - HC_JULIAN_DAY_OF_1970) * HC_SECONDS_PER_DAY;
    return HC_OK;
}

static hc_status id_of_date(hc_identifier *identifier, int64_t days, hc_id *id, hc_error *error)
{
    identifier->scratch.size = 0;
    HC_TRY(hc_append_date(days, &identifier->scratch, error));
    return set_text(hc_buffer_view(&identifier->scratch), id);
}

static hc_status id_of_uuid(hc_identifier *identifier, const uint8_t *bytes, hc_id *id, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&identifier->scratch, HC_UUID_LENGTH, error));
    hc_spell_uuid(bytes, identifier->scratch.data);
    return set_text((hc_view){identifier->scratch.data, HC_UUID_LENGTH}, id);
}

#define ROUNDING_ADVICE                                                                                            \
    ", so different IDs may have become one\n  Export the IDs as integers or as text. To count them as they are: " \
    "--allow-rounded"

hc_status hc_check_rounding(const hc_identifier *identifier, hc_type type, const uint8_t *value, hc_error *error)
{
    if (!identifier->refuses_rounded)
        return HC_OK;
    if (!hc_type_is_real(type)) {
        hc_view text = hc_bytes_of_value(type, value);
        return hc_is_rounded_number(text)
                   ? hc_fail(error, HC_BAD_INPUT, "'%s' is a number in a spreadsheet's short form" ROUNDING_ADVICE,
                             hc_show(text).text)
                   : HC_OK;
    }
    double size = fabs(hc_real_of_value(type, value));
    bool is_narrow = type.storage == HC_STORED_FLOAT;
    if (!isfinite(size) || size < (is_narrow ? 0x1p24 : 0x1p53))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT, "a %s-bit float of 2^%s or more has lost its last digits" ROUNDING_ADVICE,
                   is_narrow ? "32" : "64", is_narrow ? "24" : "53");
}

static hc_status id_of_itself(hc_identifier *identifier, hc_type type, const uint8_t *value, hc_id *id, hc_error *error)
{
    switch (type.storage) {
    case HC_STORED_BOOLEAN:
        return set_text(hc_view_of(*value ? "true" : "false"), id);
    case HC_STORED_INT32:
    case HC_STORED_INT64:
        return set_integer(hc_signed_of_value(type, value), id);
    case HC_STORED_FLOAT:
    case HC_STORED_DOUBLE:
        HC_TRY(hc_check_rounding(identifier, type, value, error));
        return id_of_real(identifier, hc_real_of_value(type, value), id, error);
    default:
        HC_TRY(hc_check_rounding(identifier, type, value, error));
        return id_of_text(identifier, hc_bytes_of_value(type, value), id, error);
    }
}

hc_status hc_id_of_value(hc_identifier *identifier, hc_type type, const uint8_t *value, hc_id *id, hc_error *error)
{
    if (type.storage == HC_STORED_INT96)
        return id_of_int96(value, id, error);
    switch (type.meaning) {
    case HC_MEANS_UNSIGNED:
        return id_of_unsigned(identifier, type.storage == HC_STORED_INT32 ? hc_load_le32(value) : hc_load_le64(value),
                              id, error);
    case HC_MEANS_DECIMAL:
        return id_of_decimal(identifier, type, value, id, error);
    case HC_MEANS_DATE:
        return id_of_date(identifier, (int32_t)hc_load_le32(value), id, error);
    case HC_MEANS_TIME:
        return id_of_ticks(HC_TAG_TIME, hc_signed_of_value(type, value), type.scale, id, error);
    case HC_MEANS_TIMESTAMP:
        return id_of_ticks(HC_TAG_INSTANT, hc_signed_of_value(type, value), type.scale, id, error);
    case HC_MEANS_UUID:
        return id_of_uuid(identifier, value, id, error);
    case HC_MEANS_FLOAT16:
        return id_of_real(identifier, hc_real_of_float16(hc_load_le16(value)), id, error);
    default:
        return id_of_itself(identifier, type, value, id, error);
    }
}
