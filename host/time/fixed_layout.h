/* The times of one column mostly have their digits in the same places. So one of them is parsed in full, and the others
 * are read as that one with other digits. */
#ifndef HC_TIME_FIXED_LAYOUT_H
#define HC_TIME_FIXED_LAYOUT_H

#include "id/calendar.h"
#include "time/time_text.h"

enum {
    HC_LAYOUT_WORDS = 5
};

typedef struct {
    size_t size; /* 0 if there is no layout */
    /* A text fits if no byte of (text ^ bytes) + slack, nor of text ^ bytes, has a bit of `tops`. */
    uint64_t bytes[HC_LAYOUT_WORDS]; /* the sample's, with 0 for each digit that may vary */
    uint64_t slack[HC_LAYOUT_WORDS]; /* 127 - 9 for such a digit, and 127 for any other byte */
    uint64_t tops[HC_LAYOUT_WORDS];
    uint8_t year, month, day, hour, minute, second, fraction; /* places in the text */
    uint8_t fraction_digits;
    bool has_seconds;
    uint32_t fraction_unit; /* in nanoseconds */
    int64_t shift;          /* by the sample's offset */
    bool has_offset;
} hc_fixed_layout;

/* `order` names the sample's numbers from the left, as "mdYHMSf" does. It may have more than the sample: S and f.
 * `instant` is what the sample stands for. Leaves a size of 0 if it has too few digits, or AM or PM. */
void hc_learn_layout(hc_view sample, const char *order, hc_instant instant, hc_fixed_layout *layout);

static inline unsigned hc_two_digits(const uint8_t *at)
{
    return 10U * at[0] + at[1] - 11U * '0';
}

/* False says only that the text must be parsed in full. The text has padding. */
static inline bool hc_read_by_layout(const hc_fixed_layout *layout, hc_view text, hc_instant *instant)
{
    static const uint8_t sure_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint16_t days_since_march[] = {306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
    const uint8_t *at = text.data;
    uint64_t faults = text.size ^ layout->size;
    for (size_t i = 0; 8 * i < layout->size; i++) {
        uint64_t differences = hc_load_le64(at + 8 * i) ^ layout->bytes[i];
        faults |= ((differences + layout->slack[i]) | differences) & layout->tops[i];
    }
    if (faults || !layout->size)
        return false;
    unsigned year = 100 * hc_two_digits(at + layout->year) + hc_two_digits(at + layout->year + 2);
    unsigned month = hc_two_digits(at + layout->month) - 1;
    unsigned day = hc_two_digits(at + layout->day) - 1;
    unsigned hour = hc_two_digits(at + layout->hour);
    unsigned minute = hc_two_digits(at + layout->minute);
    unsigned second = layout->has_seconds ? hc_two_digits(at + layout->second) : 0;
    if (year < 1000 || month >= 12 || day >= sure_days[month] || hour >= 24 || minute >= 60 || second >= 60)
        return false;
    year -= month < 2;
    int64_t days = (int64_t)(1461 * year / 4 - year / 100 + year / 400 + days_since_march[month] + day) -
                   HC_DAYS_FROM_MARCH_0000_TO_1970;
    uint32_t fraction = 0;
    for (size_t i = 0; i < layout->fraction_digits; i++)
        fraction = 10 * fraction + at[layout->fraction + i] - '0';
    *instant = (hc_instant){days * HC_SECONDS_PER_DAY + (hour * 60 + minute) * 60 + second + layout->shift,
                            fraction * layout->fraction_unit, true, layout->has_offset};
    return true;
}

#endif
