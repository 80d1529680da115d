/* One value at a time, reduced to what makes it an ID. This is the definition; the batch routines are shortcuts. */
#ifndef HC_ID_CANONICAL_H
#define HC_ID_CANONICAL_H

#include <math.h>

#include "id/identity.h"

/* A form before it is written out. */
typedef struct {
    hc_id_tag tag;
    int64_t whole;        /* INTEGER; the seconds of an INSTANT or a TIME */
    uint32_t nanoseconds; /* INSTANT, TIME */
    double real;          /* FLOAT */
    hc_view text;         /* TEXT: in the value or in the identifier's scratch, so only until its next use */
} hc_id;

hc_status hc_id_of_value(hc_identifier *identifier, hc_type type, const uint8_t *value, hc_id *id, hc_error *error);
uint64_t hc_id_counter(const hc_id *id);

/* The bytes of a FIXED or VIEW value. */
static inline hc_view hc_bytes_of_value(hc_type type, const uint8_t *value)
{
    hc_view view = {value, type.width};
    if (type.storage == HC_STORED_VIEW)
        memcpy(&view, value, sizeof view);
    return view;
}

/* An INT32 or INT64 value, read as signed. */
static inline int64_t hc_signed_of_value(hc_type type, const uint8_t *value)
{
    return type.storage == HC_STORED_INT32 ? (int32_t)hc_load_le32(value) : (int64_t)hc_load_le64(value);
}

static inline int64_t hc_power_of_ten(int32_t exponent)
{
    int64_t power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* Whether big-endian two's complement fits int64. */
static inline bool hc_narrow_to_int64(hc_view bytes, int64_t *number)
{
    if (!bytes.size)
        return false;
    uint64_t sign = bytes.data[0] >> 7 ? UINT64_MAX : 0;
    if (bytes.size < 8) {
        size_t bits = 8 * bytes.size;
        *number = (int64_t)(sign << bits | hc_load_be64(bytes.data) >> (64 - bits));
        return true;
    }
    *number = (int64_t)hc_load_be64(bytes.data + bytes.size - 8);
    bool fits = (*number < 0) == (sign != 0);
    size_t at = 0;
    for (; at + 16 <= bytes.size; at += 8)
        fits &= hc_load_le64(bytes.data + at) == sign;
    for (; at + 8 < bytes.size; at++)
        fits &= bytes.data[at] == (uint8_t)sign;
    return fits;
}

/* A decimal's digits as one number; false if that does not fit. */
static inline bool hc_unscaled_of_value(hc_type type, const uint8_t *value, int64_t *unscaled)
{
    if (type.storage != HC_STORED_INT32 && type.storage != HC_STORED_INT64)
        return hc_narrow_to_int64(hc_bytes_of_value(type, value), unscaled);
    *unscaled = hc_signed_of_value(type, value);
    return true;
}

double hc_real_of_float16(uint16_t bits);

/* A FLOAT or DOUBLE value. */
static inline double hc_real_of_value(hc_type type, const uint8_t *value)
{
    if (type.storage == HC_STORED_FLOAT) {
        float narrow;
        memcpy(&narrow, value, sizeof narrow);
        return narrow;
    }
    double wide;
    memcpy(&wide, value, sizeof wide);
    return wide;
}

/* Fails if the identifier refuses rounded IDs, and the text, FLOAT or DOUBLE may stand for several. */
hc_status hc_check_rounding(const hc_identifier *identifier, hc_type type, const uint8_t *value, hc_error *error);

/* digits.c: the exact decimal digits of numbers that no machine word holds. Each result is a view into `scratch`. */

/* `unscaled` is big-endian two's complement; the number is that times 10^-scale. A fraction has no trailing zeros. */
hc_status hc_spell_decimal(hc_view unscaled, int32_t scale, hc_buffer *scratch, hc_view *text, hc_error *error);
/* For a finite double of 2^53 or more in size. */
hc_status hc_spell_large_double(double number, hc_buffer *scratch, hc_view *text, hc_error *error);

#endif
