/* The exact decimal digits of numbers that no machine word holds. Each result is a view into `scratch`. */
#ifndef HC_ID_DIGITS_H
#define HC_ID_DIGITS_H

#include "base/buffer.h"

/* `unscaled` is big-endian two's complement; the number is that times 10^-scale. A fraction has no trailing zeros. */
hc_status hc_spell_decimal(hc_view unscaled, int32_t scale, hc_buffer *scratch, hc_view *text, hc_error *error);
/* For a finite double of 2^53 or more in size. */
hc_status hc_spell_large_double(double number, hc_buffer *scratch, hc_view *text, hc_error *error);

#endif
