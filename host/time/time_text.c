#include "time/time_text.h"

#include "base/isa.h"
#include "id/calendar.h"
#include "time/time_cursor.h"

enum {
    DIGITS_OF_A_DATE = 8,
    MOST_YEAR_DIGITS = 6,
    BOTH_ORDERS = HC_TRAIT_MONTH_FIRST | HC_TRAIT_DAY_FIRST
};

bool hc_day_of_date(int year, int month, int day, int64_t *days)
{
    static const uint8_t month_lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month < 1 || month > 12 || day < 1 || day > month_lengths[month - 1])
        return false;
    *days = hc_days_from_date((hc_date){year, month, day});
    return month != 2 || day != 29 || hc_date_from_days(*days).day == day;
}

/* A year outside 0000 to 9999 has a sign. */
HC_ALWAYS_INLINE bool take_iso_date(hc_view *text, int64_t *days)
{
    int year;
    int month;
    int day;
    bool is_negative = hc_skip(text, "-");
    bool has_year = is_negative || hc_skip(text, "+") ? hc_take_number(text, 4, MOST_YEAR_DIGITS, INT32_MAX, &year)
                                                      : hc_take_number(text, 4, 4, 9999, &year);
    return has_year && hc_skip(text, "-") && hc_take_number(text, 2, 2, 12, &month) && hc_skip(text, "-") &&
           hc_take_number(text, 2, 2, 31, &day) && hc_day_of_date(is_negative ? -year : year, month, day, days);
}

/* Turns the hour into one of 24 if AM or PM follows. */
static void take_half_of_day(hc_view *text, int *hour)
{
    hc_view rest = *text;
    hc_view narrow_space = hc_view_of("\u202f");
    if (!hc_skip(&rest, " ") && hc_view_starts_with(rest, narrow_space))
        rest = hc_view_from(rest, narrow_space.size);
    bool is_late;
    if (hc_take_half_of_day(&rest, &is_late) && *hour >= 1 && *hour <= 12) {
        *hour = *hour % 12 + 12 * is_late;
        *text = rest;
    }
}

/* Adds the time of day to the instant. */
HC_ALWAYS_INLINE bool take_clock(hc_view *text, bool is_iso, hc_instant *instant)
{
    int hour;
    int minute = 0;
    int second = 0;
    if (!hc_take_number(text, is_iso ? 2 : 1, 2, 23, &hour) ||
        (hc_skip(text, ":") && !hc_take_number(text, 2, 2, 59, &minute)))
        return false;
    if (hc_skip(text, ":") && (!hc_take_number(text, 2, 2, 60, &second) ||
                               (hc_skip(text, ".,") && !hc_take_fraction(text, &instant->nanoseconds))))
        return false;
    if (!is_iso)
        take_half_of_day(text, &hour);
    /* A leap second stays in the day that it ends. */
    instant->seconds += hour * HC_SECONDS_PER_HOUR + minute * 60 + HC_MIN(second, 59);
    instant->has_clock = true;
    return true;
}

/* Z, UTC, GMT, an offset, or GMT+0100. If there is none, the text stays as it is. */
static void take_zone(hc_view *text, hc_instant *instant)
{
    hc_view rest = *text;
    hc_skip(&rest, " ");
    if (hc_take_word(&rest, "utc", 3) || hc_take_word(&rest, "gmt", 3)) {
        instant->has_offset = true;
        *text = rest;
    }
    int offset;
    if (hc_take_offset(&rest, &offset)) {
        instant->seconds -= offset;
        instant->has_offset = true;
        *text = rest;
    }
}

bool hc_parse_instant(hc_view text, hc_instant *instant)
{
    int64_t days;
    if (!take_iso_date(&text, &days))
        return false;
    *instant = (hc_instant){.seconds = days * HC_SECONDS_PER_DAY};
    if (text.size && !(hc_skip(&text, "T t") && take_clock(&text, true, instant)))
        return false;
    if (text.size)
        take_zone(&text, instant);
    return !text.size;
}

/* After an offset, a zone's name adds nothing: Java has [Europe/Oslo], mail (CET), and Go just CET. */
static bool is_remark_on_zone(hc_view text)
{
    bool has_space = hc_skip(&text, " ");
    if (hc_skip(&text, "[("))
        return text.size && (text.data[text.size - 1] == ']' || text.data[text.size - 1] == ')');
    return has_space && hc_take_run(&text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ").size > 2 && !text.size;
}

/* In a layout, y is the year, m the month, b its name, d the day, and t a clock with perhaps its zone. A space stands
 * for one or more, and a comma may be left out. */
static bool take_layout(hc_view *text, const char *layout, hc_instant *instant)
{
    hc_view rest = *text;
    int year = 0;
    int month = 0;
    int day = 0;
    *instant = (hc_instant){0};
    for (bool fits = true; *layout; layout++) {
        if (*layout == 'y')
            fits = hc_take_number(&rest, 4, 4, 9999, &year);
        else if (*layout == 'm' || *layout == 'd')
            fits = hc_take_number(&rest, 1, 2, 31, *layout == 'm' ? &month : &day);
        else if (*layout == 'b')
            fits = hc_take_month_name(&rest, &month);
        else if (*layout == 't' && (fits = take_clock(&rest, false, instant)))
            take_zone(&rest, instant);
        else if (*layout == ' ')
            fits = hc_take_run(&rest, " ").size;
        else if (*layout != 't')
            fits = hc_skip(&rest, (char[]){*layout, '\0'}) || *layout == ',';
        if (!fits)
            return false;
    }
    int64_t days;
    if (!hc_day_of_date(year, month, day, &days))
        return false;
    instant->seconds += days * HC_SECONDS_PER_DAY;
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

/* What may follow a date, up to the end of the text. */
static bool finish(hc_view text, hc_instant *instant)
{
    if (text.size && !instant->has_clock) {
        hc_skip(&text, ",");
        if (!hc_skip(&text, " T:") || !take_clock(&text, false, instant))
            return false;
        take_zone(&text, instant);
    }
    return !text.size || (instant->has_offset && is_remark_on_zone(text));
}

/* Takes 01/02/2026 or 01-02-2026 with what follows it, and gives the orders in which that is a time. The time is in the
 * first of those that is `wanted`. */
static uint32_t parse_unordered(hc_view text, uint32_t wanted, hc_instant *instant)
{
    int first;
    int second;
    int year;
    if (!hc_take_number(&text, 1, 2, 31, &first) || !hc_skip(&text, "/-") ||
        !hc_take_number(&text, 1, 2, 31, &second) || !hc_skip(&text, "/-") || !hc_take_number(&text, 4, 4, 9999, &year))
        return 0;
    uint32_t orders = (first <= 12 ? HC_TRAIT_MONTH_FIRST : 0) | (second <= 12 ? HC_TRAIT_DAY_FIRST : 0);
    bool is_month_first = orders & wanted & HC_TRAIT_MONTH_FIRST || !(orders & HC_TRAIT_DAY_FIRST);
    int64_t days;
    if (!hc_day_of_date(year, is_month_first ? first : second, is_month_first ? second : first, &days))
        return 0;
    *instant = (hc_instant){.seconds = days * HC_SECONDS_PER_DAY};
    return finish(text, instant) ? orders : 0;
}

uint32_t hc_possible_date_orders(hc_view text)
{
    hc_instant ignored;
    return parse_unordered(text, BOTH_ORDERS, &ignored);
}

static bool parse_other_spelling(hc_view text, hc_instant *instant)
{
    static const char *const layouts[] = {"y-m-d", "y/m/d", "d.m.y", "d/b/y", "d b y", "d-b-y", "b d, y", "b d t y"};
    /* Apache's logs have their times in brackets. */
    if (text.size > 2 && text.data[text.size - 1] == ']' && hc_skip(&text, "["))
        text.size--;
    if (hc_take_weekday(&text) && (hc_skip(&text, ","), !hc_skip(&text, " ")))
        return false;
    for (size_t i = 0; i < HC_LENGTH(layouts); i++)
        if (take_layout(&text, layouts[i], instant))
            return finish(text, instant);
    int digits;
    return hc_take_number(&text, DIGITS_OF_A_DATE, DIGITS_OF_A_DATE, INT32_MAX, &digits) &&
           hc_instant_of_digits(digits, instant) && finish(text, instant);
}

bool hc_parse_any_instant(hc_view text, uint32_t traits, hc_instant *instant)
{
    if (hc_parse_instant(text, instant))
        return true;
    uint32_t of_head = traits & BOTH_ORDERS;
    uint32_t orders = parse_unordered(text, of_head, instant);
    if (!orders)
        return parse_other_spelling(text, instant);
    if (of_head && of_head != BOTH_ORDERS)
        return orders & of_head;
    hc_instant other;
    return orders != BOTH_ORDERS ||
           (parse_unordered(text, of_head ^ BOTH_ORDERS, &other) && other.seconds == instant->seconds);
}

const char *hc_order_of_numbers(hc_view text, uint32_t traits)
{
    hc_view rest = text;
    size_t lengths[3];
    for (size_t i = 0; i < HC_LENGTH(lengths); i++) {
        lengths[i] = hc_take_run(&rest, HC_DIGITS).size;
        hc_skip(&rest, "-/.");
    }
    if (lengths[1] != 2 || lengths[0] + lengths[2] != 6 || lengths[0] % 2)
        return "";
    if (lengths[0] == 4)
        return "YmdHMSf";
    uint32_t of_head = text.data[2] == '.' ? HC_TRAIT_DAY_FIRST : traits & BOTH_ORDERS;
    return of_head == HC_TRAIT_DAY_FIRST ? "dmYHMSf" : of_head == HC_TRAIT_MONTH_FIRST ? "mdYHMSf" : "";
}

bool hc_parse_clock(hc_view text, hc_instant *clock)
{
    *clock = (hc_instant){0};
    return take_clock(&text, false, clock) && !text.size;
}

bool hc_looks_like_a_date(hc_view text)
{
    int month;
    if (hc_take_month_name(&text, &month))
        return hc_skip(&text, " /.-") && hc_take_run(&text, HC_DIGITS).size;
    if (!hc_take_run(&text, HC_DIGITS).size)
        return false;
    bool has_separator = hc_skip(&text, "/.-");
    if (has_separator && hc_take_run(&text, HC_DIGITS).size)
        return hc_skip(&text, "/.-") && hc_take_run(&text, HC_DIGITS).size && (!text.size || hc_skip(&text, " T"));
    return (has_separator || hc_skip(&text, " ")) && hc_take_month_name(&text, &month) && hc_skip(&text, " /.-,");
}
