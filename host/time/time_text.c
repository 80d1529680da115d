#include "time/time_text.h"

#include "base/text/text.h"
#include "base/text/text_cursor.h"
#include "id/calendar.h"

enum {
    NANOSECOND_DIGITS = 9,
    SHORT_MONTH_SIZE = 3,
    DIGITS_OF_A_DATE = 8
};

static bool take_digits(hc_view *text, size_t digits, int most, int *value)
{
    if (text->size < digits)
        return false;
    int number = 0;
    for (size_t i = 0; i < digits; i++) {
        if (!hc_is_digit(text->data[i]))
            return false;
        number = number * 10 + text->data[i] - '0';
    }
    *text = (hc_view){text->data + digits, text->size - digits};
    *value = number;
    return number <= most;
}

static bool take_one_or_two_digits(hc_view *text, int most, int *value)
{
    return take_digits(text, text->size > 1 && hc_is_digit(text->data[1]) ? 2 : 1, most, value);
}

bool hc_day_of_date(int year, int month, int day, int64_t *days)
{
    if (month < 1 || month > 12 || day < 1)
        return false;
    *days = hc_days_from_date((hc_date){year, month, day});
    return day <= 28 || hc_date_from_days(*days).day == day;
}

static bool take_iso_date(hc_view *text, int64_t *days)
{
    int year;
    int month;
    int day;
    return take_digits(text, 4, 9999, &year) && hc_skip(text, "-") && take_digits(text, 2, 12, &month) &&
           hc_skip(text, "-") && take_digits(text, 2, 31, &day) && hc_day_of_date(year, month, day, days);
}

static bool take_fraction(hc_view *text, uint32_t *nanoseconds)
{
    size_t digits = 0;
    for (int digit; take_digits(text, 1, 9, &digit); digits++)
        if (digits < NANOSECOND_DIGITS)
            *nanoseconds = *nanoseconds * 10 + (uint32_t)digit;
    for (size_t place = digits; place < NANOSECOND_DIGITS; place++)
        *nanoseconds *= 10;
    return digits > 0;
}

static bool take_word(hc_view *text, const char *word, size_t size)
{
    if (text->size < size || !hc_loosely_equals((hc_view){text->data, size}, (hc_view){(const uint8_t *)word, size}))
        return false;
    *text = (hc_view){text->data + size, text->size - size};
    return true;
}

/* Turns the hour into one of 24 if AM or PM follows. */
static bool take_half_of_day(hc_view *text, int *hour)
{
    hc_view rest = *text;
    hc_skip(&rest, " ");
    bool is_late = take_word(&rest, "PM", 2);
    if ((!is_late && !take_word(&rest, "AM", 2)) || *hour < 1 || *hour > 12)
        return false;
    *hour = *hour % 12 + 12 * is_late;
    *text = rest;
    return true;
}

typedef enum {
    ISO_CLOCK,
    CLOCK_WITH_HALF, /* AM or PM must follow */
    ANY_CLOCK
} clock_style;

static bool take_clock(hc_view *text, clock_style style, hc_instant *instant)
{
    int hour;
    int minute = 0;
    int second = 0;
    if (!(style == ISO_CLOCK ? take_digits(text, 2, 23, &hour) : take_one_or_two_digits(text, 23, &hour)) ||
        (hc_skip(text, ":") && !take_digits(text, 2, 59, &minute)))
        return false;
    if (hc_skip(text, ":") &&
        (!take_digits(text, 2, 60, &second) || (hc_skip(text, ".,") && !take_fraction(text, &instant->nanoseconds))))
        return false;
    if (style != ISO_CLOCK && !take_half_of_day(text, &hour) && style == CLOCK_WITH_HALF)
        return false;
    /* A leap second stays in the day that it ends. */
    instant->seconds += hour * HC_SECONDS_PER_HOUR + minute * 60 + HC_MIN(second, 59);
    instant->has_clock = true;
    return true;
}

static bool apply_zone(hc_view text, hc_instant *instant)
{
    hc_skip(&text, " ");
    instant->has_offset = text.size > 0;
    if (!text.size || hc_loosely_equals(text, hc_view_of("Z")) || hc_view_equals(text, hc_view_of("UTC")))
        return true;
    int sign = text.data[0] == '-' ? -1 : 1;
    int hours;
    int minutes = 0;
    if (!hc_skip(&text, "+-") || !take_digits(&text, 2, 23, &hours))
        return false;
    if ((hc_skip(&text, ":") || text.size) && !take_digits(&text, 2, 59, &minutes))
        return false;
    instant->seconds -= (int64_t)sign * (hours * HC_SECONDS_PER_HOUR + minutes * 60);
    return !text.size;
}

bool hc_parse_instant(hc_view text, hc_instant *instant)
{
    int64_t days;
    if (!take_iso_date(&text, &days))
        return false;
    *instant = (hc_instant){.seconds = days * HC_SECONDS_PER_DAY};
    return !text.size || (hc_skip(&text, "T t") && take_clock(&text, ISO_CLOCK, instant) && apply_zone(text, instant));
}

/* In English, whole or by its first three letters. */
static bool take_month_name(hc_view *text, int *month)
{
    static const char *const names[] = {"January", "February", "March",     "April",   "May",      "June",
                                        "July",    "August",   "September", "October", "November", "December"};
    for (*month = 1; *month <= 12; ++*month) {
        const char *name = names[*month - 1];
        if (take_word(text, name, strlen(name)) || take_word(text, name, SHORT_MONTH_SIZE))
            return true;
    }
    return false;
}

/* In a layout, y is the year, m the month, b its name and d the day. A comma may be left out. */
static bool take_date_as(hc_view *text, const char *layout, int64_t *days)
{
    hc_view rest = *text;
    int year = 0;
    int month = 0;
    int day = 0;
    for (bool fits = true; *layout; layout++) {
        if (*layout == 'y')
            fits = take_digits(&rest, 4, 9999, &year);
        else if (*layout == 'm' || *layout == 'd')
            fits = take_one_or_two_digits(&rest, 31, *layout == 'm' ? &month : &day);
        else if (*layout == 'b')
            fits = take_month_name(&rest, &month);
        else
            fits = hc_skip(&rest, (char[]){*layout, '\0'}) || *layout == ',';
        if (!fits)
            return false;
    }
    if (!hc_day_of_date(year, month, day, days))
        return false;
    *text = rest;
    return true;
}

bool hc_instant_of_digits(int64_t digits, hc_instant *instant)
{
    int64_t days;
    if (digits < 10000000 || digits > 99999999 ||
        !hc_day_of_date((int)(digits / 10000), (int)(digits / 100 % 100), (int)(digits % 100), &days))
        return false;
    *instant = (hc_instant){.seconds = days * HC_SECONDS_PER_DAY};
    return true;
}

static bool take_other_date(hc_view *text, int64_t *days)
{
    static const char *const layouts[] = {"y/m/d", "d.m.y", "d b y", "b d, y", "d-b-y"};
    for (size_t i = 0; i < HC_LENGTH(layouts); i++)
        if (take_date_as(text, layouts[i], days))
            return true;
    int digits;
    hc_instant date;
    hc_view rest = *text;
    if (!take_digits(&rest, DIGITS_OF_A_DATE, INT32_MAX, &digits) || !hc_instant_of_digits(digits, &date))
        return take_iso_date(text, days);
    *days = date.seconds / HC_SECONDS_PER_DAY;
    *text = rest;
    return true;
}

bool hc_parse_any_instant(hc_view text, hc_instant *instant)
{
    int64_t days;
    if (hc_parse_instant(text, instant))
        return true;
    if (!take_other_date(&text, &days))
        return false;
    *instant = (hc_instant){.seconds = days * HC_SECONDS_PER_DAY};
    if (!text.size)
        return true;
    hc_skip(&text, ",");
    return hc_skip(&text, " ") && take_clock(&text, ANY_CLOCK, instant) && apply_zone(text, instant);
}

bool hc_parse_clock(hc_view text, hc_instant *clock)
{
    hc_view rest = text;
    *clock = (hc_instant){0};
    if (take_clock(&rest, ISO_CLOCK, clock) && !rest.size)
        return true;
    *clock = (hc_instant){0};
    return take_clock(&text, CLOCK_WITH_HALF, clock) && !text.size;
}

bool hc_looks_like_a_date(hc_view text)
{
    int month;
    /* As in DATE '2026-01-31' or '2026-01-31'::date. */
    const uint8_t *quote = text.size ? memchr(text.data, '\'', text.size) : NULL;
    if (quote)
        text = (hc_view){quote + 1, text.size - (size_t)(quote + 1 - text.data)};
    if (take_month_name(&text, &month))
        return hc_skip(&text, " /.-") && hc_take_run(&text, HC_DIGITS).size;
    if (!hc_take_run(&text, HC_DIGITS).size)
        return false;
    bool has_separator = hc_skip(&text, "/.-");
    if (has_separator && hc_take_run(&text, HC_DIGITS).size)
        return hc_skip(&text, "/.-") && hc_take_run(&text, HC_DIGITS).size && (!text.size || hc_skip(&text, " T'"));
    return (has_separator || hc_skip(&text, " ")) && take_month_name(&text, &month) && hc_skip(&text, " /.-,");
}
