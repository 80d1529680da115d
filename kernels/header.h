/* A quick test for a CSV row that may be the header again, in any order, quoting or letter case. It only spares
 * other rows the full one, in host/input/csv/echo.c. */
#ifndef HC_KERNELS_HEADER_H
#define HC_KERNELS_HEADER_H

#include "kernels/dialect.h"

/* All zeros if there is no header. */
typedef struct {
    uint32_t least_size;
    uint32_t most_size;
    uint32_t letter_sum;
} hc_header_outline;

/* Tabs, spaces and quotes are not. */
HC_FUNCTION bool hc_is_name_letter(uint32_t byte, uint32_t delimiter)
{
    return byte > '"' && byte != delimiter;
}

HC_FUNCTION uint32_t hc_letter_sum(HC_GLOBAL const uint8_t *row, uint32_t size, uint32_t delimiter)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < size; i++) {
        /* Scattered, or the sums of "ad" and "bc" would be the same. */
        uint32_t scattered = (row[i] | 0x20U) * 0x9e3779b1U;
        sum += hc_is_name_letter(row[i], delimiter) ? scattered ^ scattered >> 15 : 0;
    }
    return sum;
}

HC_FUNCTION bool hc_has_outline(hc_header_outline outline, HC_GLOBAL const uint8_t *row, uint32_t size,
                                uint32_t delimiter)
{
    return size >= outline.least_size && size <= outline.most_size &&
           hc_letter_sum(row, size, delimiter) == outline.letter_sum;
}

#endif
