/* Numbers as people write them: 12.5, 1e3, 1,200.50, 12,50 or $12.50. docs/groups.md has the rules. */
#ifndef HC_ID_NUMBER_TEXT_H
#define HC_ID_NUMBER_TEXT_H

#include "base/buffer.h"

/* Exact, at any length. It borrows the text: -0.0120 has the digits "12" and the magnitude -2. */
typedef struct {
    hc_view digits;    /* from the first to the last that is not 0, with the marks between them; empty for zero */
    int64_t magnitude; /* the power of ten that the first digit stands for */
    bool is_negative;
} hc_number;

/* Digits with perhaps a sign, a point and an exponent, as a query and a typed column have them. */
bool hc_parse_plain_number(hc_view text, hc_number *number);
/* With this decimal mark, '.' or ','. The other may group digits, and a currency's sign may stand beside them. */
bool hc_parse_number_with(hc_view text, char decimal_mark, hc_number *number);

typedef enum {
    HC_NUMBER_READ,
    HC_NO_NUMBER,
    HC_UNSURE_MARK /* it has two readings, or only one that contradicts the file's head */
} hc_number_reading;

/* `declared_mark` is that of --decimal, or 0. `traits` are the column's. */
hc_number_reading hc_parse_number(hc_view text, char declared_mark, uint32_t traits, hc_number *number);
/* The same, for the nearest double. */
hc_number_reading hc_parse_nearest_real(hc_view text, char declared_mark, uint32_t traits, double *real);
/* What one value in a file's head says of the decimal mark. */
uint32_t hc_traits_of_number(hc_view text);

int hc_number_compare(const hc_number *a, const hc_number *b);
/* The nearest double. Zero has no sign. */
double hc_number_to_real(const hc_number *number);
/* The number times 10^scale; false unless that is whole, and has at most 38 digits. */
bool hc_number_to_scaled(const hc_number *number, int32_t scale, __int128 *scaled);
/* As a decimal column's value is spelled: 1200.5. */
hc_status hc_number_append(const hc_number *number, hc_buffer *text, hc_error *error);

#endif
