/* The parts of a time's text, for the two parsers of this folder. Each function moves the text past what it takes. */
#ifndef HC_TIME_TIME_CURSOR_H
#define HC_TIME_TIME_CURSOR_H

#include "base/text/text.h"
#include "base/text/text_cursor.h"

enum {
    HC_NANOSECOND_DIGITS = 9,
    HC_SHORT_NAME_SIZE = 3
};

/* As many digits as there are, from `fewest` to `most`. */
static inline bool hc_take_number(hc_view *text, size_t fewest, size_t most, int greatest, int *value)
{
    size_t count = 0;
    int number = 0;
    for (most = HC_MIN(most, text->size); count < most && hc_is_digit(text->data[count]); count++)
        number = number * 10 + text->data[count] - '0';
    *text = hc_view_from(*text, count);
    *value = number;
    return count >= fewest && number <= greatest;
}

static inline bool hc_take_fraction(hc_view *text, uint32_t *nanoseconds)
{
    size_t size = text->size;
    int digits;
    if (!hc_take_number(text, 1, HC_NANOSECOND_DIGITS, INT32_MAX, &digits))
        return false;
    for (size_t place = size - text->size; place < HC_NANOSECOND_DIGITS; place++)
        digits *= 10;
    *nanoseconds = (uint32_t)digits;
    hc_take_run(text, HC_DIGITS);
    return true;
}

/* In any letter case. `word` is in small letters. */
static inline bool hc_take_word(hc_view *text, const char *word, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (i == text->size || (text->data[i] | 0x20) != word[i])
            return false;
    *text = hc_view_from(*text, size);
    return true;
}

/* Whole, or by its first three letters. `*number` counts from 1. */
static inline bool hc_take_name_among(hc_view *text, const char *const *names, int *number)
{
    for (*number = 1; *names; names++, ++*number)
        if (hc_take_word(text, *names, HC_SHORT_NAME_SIZE)) {
            hc_take_word(text, *names + HC_SHORT_NAME_SIZE, strlen(*names + HC_SHORT_NAME_SIZE));
            return true;
        }
    return false;
}

static inline bool hc_take_month_name(hc_view *text, int *month)
{
    static const char *const names[] = {"january", "february",  "march",   "april",    "may",      "june", "july",
                                        "august",  "september", "october", "november", "december", NULL};
    return hc_take_name_among(text, names, month);
}

static inline bool hc_take_weekday(hc_view *text)
{
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL};
    int ignored;
    return hc_take_name_among(text, names, &ignored);
}

static inline bool hc_take_half_of_day(hc_view *text, bool *is_late)
{
    *is_late = hc_take_word(text, "pm", 2);
    return *is_late || hc_take_word(text, "am", 2);
}

/* Z, +02, +0200 or +02:00, as seconds east of UTC. */
static inline bool hc_take_offset(hc_view *text, int *seconds)
{
    *seconds = 0;
    if (hc_skip(text, "Zz"))
        return true;
    bool is_west = hc_skip(text, "-");
    int hours;
    int minutes = 0;
    if ((!is_west && !hc_skip(text, "+")) || !hc_take_number(text, 2, 2, 23, &hours))
        return false;
    if ((hc_skip(text, ":") || (text->size && hc_is_digit(text->data[0]))) && !hc_take_number(text, 2, 2, 59, &minutes))
        return false;
    *seconds = (is_west ? -60 : 60) * (hours * 60 + minutes);
    return true;
}

#endif
