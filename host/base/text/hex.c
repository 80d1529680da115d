#include "base/text/hex.h"

#include "base/isa.h"

/* The compiler's own vectors, which it maps to SSE2 or NEON. A comparison gives -1 in each lane where it holds. */
typedef uint8_t byte_vector __attribute__((vector_size(8)));
typedef uint16_t pair_vector __attribute__((vector_size(16))); /* each byte's two digits, the first in the low half */
typedef int8_t digit_vector __attribute__((vector_size(16)));

void hc_hex_encode(hc_view bytes, uint8_t *digits)
{
    for (size_t at = 0; at < bytes.size; at += sizeof(byte_vector)) {
        byte_vector some;
        memcpy(&some, bytes.data + at, sizeof some);
        pair_vector wide = __builtin_convertvector(some, pair_vector);
        digit_vector values = (digit_vector)(wide >> 4 | (wide & 15) << 8);
        digit_vector spelled = values + '0' + ((values > 9) & ('a' - '0' - 10));
        memcpy(digits + 2 * at, &spelled, sizeof spelled);
    }
}

/* Zeros stand in for the digits past the end. */
HC_ALWAYS_INLINE digit_vector load_digits(hc_view text, size_t at)
{
    digit_vector digits = (digit_vector){0} + '0';
    if (at + sizeof digits <= text.size)
        memcpy(&digits, text.data + at, sizeof digits);
    else
        memcpy(&digits, text.data + at, text.size - at);
    return digits;
}

bool hc_is_hex(hc_view text)
{
    for (size_t at = 0; at < text.size; at += sizeof(digit_vector)) {
        digit_vector digits = load_digits(text, at);
        digit_vector small = digits | 0x20;
        digit_vector is_digit = ((digits >= '0') & (digits <= '9')) | ((small >= 'a') & (small <= 'f'));
        uint64_t halves[2];
        memcpy(halves, &is_digit, sizeof halves);
        if ((halves[0] & halves[1]) != UINT64_MAX)
            return false;
    }
    return true;
}

void hc_hex_decode(hc_view digits, uint8_t *bytes)
{
    for (size_t at = 0; at < digits.size; at += sizeof(digit_vector)) {
        digit_vector spelled = load_digits(digits, at);
        pair_vector values = (pair_vector)((spelled & 15) + ((spelled > '9') & 9));
        byte_vector some = __builtin_convertvector(values << 4 | values >> 8, byte_vector);
        memcpy(bytes + at / 2, &some, sizeof some);
    }
}
