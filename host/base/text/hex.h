/* Bytes as hexadecimal digits, a vector at a time. What is read or written as bytes, and what is written as digits,
 * needs HC_PADDING after it. */
#ifndef HC_BASE_TEXT_HEX_H
#define HC_BASE_TEXT_HEX_H

#include "base/view.h"

/* Two digits for each byte, with small letters. */
void hc_hex_encode(hc_view bytes, uint8_t *digits);
/* In either letter case. */
bool hc_is_hex(hc_view text);
/* For an even number of digits. */
void hc_hex_decode(hc_view digits, uint8_t *bytes);

#endif
