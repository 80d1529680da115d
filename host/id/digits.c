#include "id/canonical.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Far beyond any writer's decimals (76 digits), and a bound on the quadratic work that a damaged file can ask for. */
enum {
    MOST_BYTES = 4096,
    MOST_SCALE = 16383
};

enum {
    CHUNK = 1000000000,
    CHUNK_DIGITS = 9,
    DIGITS_PER_LIMB = 10
};

typedef struct {
    bool is_negative;
    size_t limb_count;
    uint32_t limbs[MOST_BYTES / 4]; /* the magnitude, lowest first */
} big_number;

static void drop_leading_zeros(big_number *number)
{
    while (number->limb_count && !number->limbs[number->limb_count - 1])
        number->limb_count--;
}

/* Returns the remainder. */
static uint32_t divide_by_chunk(big_number *number)
{
    uint64_t remainder = 0;
    for (size_t i = number->limb_count; i--;) {
        uint64_t part = remainder << 32 | number->limbs[i];
        number->limbs[i] = (uint32_t)(part / CHUNK);
        remainder = part % CHUNK;
    }
    drop_leading_zeros(number);
    return (uint32_t)remainder;
}

/* Writes backwards from `end`, and uses the number up. */
static uint8_t *write_digits(big_number *number, uint8_t *end)
{
    while (number->limb_count) {
        uint32_t chunk = divide_by_chunk(number);
        for (int i = 0; i < CHUNK_DIGITS && (chunk || number->limb_count); i++, chunk /= 10)
            *--end = (uint8_t)('0' + chunk % 10);
    }
    return end;
}

static hc_status spell(big_number *number, int32_t scale, hc_buffer *scratch, hc_view *text, hc_error *error)
{
    drop_leading_zeros(number);
    if (!number->limb_count) {
        *text = hc_view_of("0");
        return HC_OK;
    }
    size_t room = number->limb_count * DIGITS_PER_LIMB + (size_t)abs(scale) + sizeof "-0.";
    HC_TRY(hc_buffer_reserve(scratch, room, error));
    memset(scratch->data, '0', room);
    uint8_t *end = scratch->data + room;
    uint8_t *start = write_digits(number, scale < 0 ? end + scale : end);
    for (; scale > 0 && end[-1] == '0'; scale--)
        end--;
    if (scale > 0) {
        uint8_t *fraction = end - scale;
        start = HC_MIN(start, fraction - 1);
        memmove(start - 1, start, (size_t)(fraction - start));
        fraction[-1] = '.';
        start--;
    }
    if (number->is_negative)
        *--start = '-';
    *text = (hc_view){start, (size_t)(end - start)};
    return HC_OK;
}

hc_status hc_spell_decimal(hc_view unscaled, int32_t scale, hc_buffer *scratch, hc_view *text, hc_error *error)
{
    if (!unscaled.size || unscaled.size > MOST_BYTES)
        return hc_fail(error, HC_BAD_INPUT, "a decimal has %zu bytes, but must have from 1 to %d", unscaled.size,
                       MOST_BYTES);
    if (scale < -MOST_SCALE || scale > MOST_SCALE)
        return hc_fail(error, HC_BAD_INPUT, "a decimal has the scale %" PRId32 ", but the limit is %d", scale,
                       MOST_SCALE);
    big_number number;
    number.is_negative = unscaled.data[0] >> 7;
    number.limb_count = (unscaled.size + 3) / 4;
    memset(number.limbs, 0, number.limb_count * sizeof *number.limbs);
    unsigned carry = number.is_negative;
    for (size_t i = 0; i < unscaled.size; i++) {
        carry += unscaled.data[unscaled.size - 1 - i] ^ (number.is_negative ? 0xffU : 0);
        number.limbs[i / 4] |= (carry & 0xff) << i % 4 * 8;
        carry >>= 8;
    }
    return spell(&number, scale, scratch, text, error);
}

hc_status hc_spell_large_double(double number, hc_buffer *scratch, hc_view *text, hc_error *error)
{
    int exponent;
    uint64_t significand = (uint64_t)ldexp(frexp(fabs(number), &exponent), 53);
    size_t shift = (size_t)exponent - 53;
    big_number big;
    big.is_negative = number < 0;
    big.limb_count = shift / 32 + 3;
    memset(big.limbs, 0, big.limb_count * sizeof *big.limbs);
    significand <<= shift % 8;
    memcpy((uint8_t *)big.limbs + shift / 8, &significand, sizeof significand);
    return spell(&big, 0, scratch, text, error);
}
