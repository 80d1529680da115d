/* The spellings of dates and times that need no flag. docs/times.md lists them. */
#ifndef HC_TIME_TIME_TEXT_H
#define HC_TIME_TIME_TEXT_H

#include "id/values.h"

enum {
    HC_SECONDS_PER_HOUR = 3600
};

typedef struct {
    int64_t seconds; /* since 1970; as if in UTC, unless it has an offset */
    uint32_t nanoseconds;
    bool has_clock; /* more than a date was given */
    bool has_offset;
} hc_instant;

/* ISO 8601: a date, perhaps with a time after T or a space, and perhaps Z, UTC or an offset. */
bool hc_parse_instant(hc_view text, hc_instant *instant);
/* That, or any other of the spellings. A date such as 01/02/2026 is read in the order that `traits` give. If they
 * give none, it is read only if it has one meaning. */
bool hc_parse_any_instant(hc_view text, uint32_t traits, hc_instant *instant);
/* HC_TRAIT_MONTH_FIRST and HC_TRAIT_DAY_FIRST, for each order in which a date such as 01/02/2026 can be read. */
uint32_t hc_possible_date_orders(hc_view text);
/* The order of the numbers in a time that hc_parse_any_instant has read, as hc_learn_layout takes it; or an empty text.
 */
const char *hc_order_of_numbers(hc_view text, uint32_t traits);
/* A date as the number 20260131. */
bool hc_instant_of_digits(int64_t digits, hc_instant *instant);
/* A time of day without a zone, as the seconds since midnight. */
bool hc_parse_clock(hc_view text, hc_instant *clock);

/* Such as 31/01/26 or 31-Jan-26, whose bytes do not sort as their dates do. */
bool hc_looks_like_a_date(hc_view text);
/* False if the calendar has no such day. */
bool hc_day_of_date(int year, int month, int day, int64_t *days);

#endif
