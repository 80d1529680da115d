/* strptime would read the pattern again for each value, and has no directive for a second's fraction. */
#include "time/time_format.h"

#include "id/calendar.h"
#include "time/time_cursor.h"

#define SPACES " \t\n\r"

/* The numbers come first. */
typedef enum {
    YEAR,
    SHORT_YEAR,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    HOUR,
    HOUR_OF_HALF,
    MINUTE,
    SECOND,
    IGNORED_NUMBER,
    NUMBER_COUNT,
    LETTER = NUMBER_COUNT,
    SPACE,
    MONTH_NAME,
    WEEKDAY,
    HALF_OF_DAY,
    FRACTION,
    OFFSET
} field;

static const struct {
    const char *letters;
    hc_time_step step;
} directives[] = {{"Y", {YEAR, 4, 9999}},
                  {"y", {SHORT_YEAR, 2, 99}},
                  {"m", {MONTH, 2, 12}},
                  {"de", {DAY, 2, 31}},
                  {"j", {DAY_OF_YEAR, 3, 366}},
                  {"Hk", {HOUR, 2, 23}},
                  {"Il", {HOUR_OF_HALF, 2, 12}},
                  {"M", {MINUTE, 2, 59}},
                  {"S", {SECOND, 2, 60}},
                  {"uw", {IGNORED_NUMBER, 1, 7}},
                  {"%", {LETTER, '%'}},
                  {"nt", {SPACE}},
                  {"bBh", {MONTH_NAME}},
                  {"aA", {WEEKDAY}},
                  {"pP", {HALF_OF_DAY}},
                  {"f", {FRACTION}},
                  {"z", {OFFSET}}};

static const struct {
    const char *letters;
    const char *pattern;
} abbreviations[] = {{"F", "%Y-%m-%d"}, {"Dx", "%m/%d/%y"},   {"TX", "%H:%M:%S"},
                     {"R", "%H:%M"},    {"r", "%I:%M:%S %p"}, {"c", "%a %b %e %H:%M:%S %Y"}};

const char *hc_time_unit_name(hc_time_unit unit)
{
    static const char *const names[] = {"", "days", "s", "ms", "us", "ns"};
    return names[unit];
}

static const char *add_step(hc_time_format *format, hc_time_step step)
{
    if (format->step_count == HC_LENGTH(format->steps))
        return "a pattern has at most 127 bytes";
    format->steps[format->step_count++] = step;
    return NULL;
}

static const char *add_steps(hc_time_format *format, const char *pattern);

static const char *add_directive(hc_time_format *format, char letter)
{
    for (size_t i = 0; letter && i < HC_LENGTH(directives); i++)
        if (strchr(directives[i].letters, letter))
            return add_step(format, directives[i].step);
    for (size_t i = 0; letter && i < HC_LENGTH(abbreviations); i++)
        if (strchr(abbreviations[i].letters, letter))
            return add_steps(format, abbreviations[i].pattern);
    if (letter == 's')
        return "for seconds since 1970, write s";
    if (letter == 'Z')
        return "%Z would pass over a zone's name, which has no one meaning. %z reads an offset";
    return "a pattern cannot read weeks or centuries, and has no other directives than strptime and %f";
}

static const char *add_steps(hc_time_format *format, const char *pattern)
{
    const char *fault = NULL;
    for (const char *at = pattern; !fault && *at; at++) {
        if (*at == '%') {
            at += 1 + strspn(at + 1, "-_^#EO" HC_DIGITS);
            fault = add_directive(format, *at);
        } else {
            fault = add_step(format, (hc_time_step){strchr(SPACES, *at) ? SPACE : LETTER, (uint8_t)*at});
        }
    }
    return fault;
}

static bool reads(const hc_time_format *format, field wanted)
{
    for (size_t i = 0; i < format->step_count; i++)
        if (format->steps[i].field == wanted)
            return true;
    return false;
}

static void find_order(hc_time_format *format)
{
    static const char letters[OFFSET + 1] = {
        [YEAR] = 'Y', [MONTH] = 'm', [DAY] = 'd', [HOUR] = 'H', [MINUTE] = 'M', [SECOND] = 'S', [FRACTION] = 'f'};
    size_t count = 0;
    bool is_plain = true;
    bool is_past_offset = false;
    for (const hc_time_step *step = format->steps; is_plain && step < format->steps + format->step_count; step++) {
        char letter = letters[step->field];
        is_past_offset |= step->field == OFFSET;
        if (letter && !is_past_offset && !strchr(format->order, letter))
            format->order[count++] = letter;
        else
            is_plain =
                step->field == SPACE || step->field == OFFSET || (step->field == LETTER && !hc_is_digit(step->letter));
    }
    for (const char *needed = "YmdHM"; *needed; needed++)
        is_plain &= strchr(format->order, *needed) != NULL;
    if (!is_plain)
        format->order[0] = '\0';
}

const char *hc_time_format_compile(const char *text, hc_time_format *format)
{
    *format = (hc_time_format){.text = text};
    for (format->unit = HC_UNIT_NS; format->unit != HC_UNIT_NONE; format->unit--)
        if (strcmp(text, hc_time_unit_name(format->unit)) == 0)
            return NULL;
    const char *fault = add_steps(format, text);
    if (fault)
        return fault;
    find_order(format);
    format->has_clock = reads(format, HOUR) || reads(format, HOUR_OF_HALF);
    bool says_utc = strstr(text, "UTC") || strstr(text, "GMT") || (*text && text[strlen(text) - 1] == 'Z');
    format->has_offset = format->has_clock && (reads(format, OFFSET) || says_utc);
    if (reads(format, HOUR_OF_HALF) && !reads(format, HALF_OF_DAY))
        return "%I needs %p. For 24 hours, write %H";
    if (reads(format, HOUR) && reads(format, HALF_OF_DAY))
        return "%p needs %I in place of %H";
    if ((!reads(format, YEAR) && !reads(format, SHORT_YEAR)) ||
        (!reads(format, MONTH) && !reads(format, MONTH_NAME) && !reads(format, DAY_OF_YEAR)))
        return "it takes days, s, ms, us or ns since 1970, or a pattern with a year and a month, such as "
               "'%d/%m/%Y %H:%M'";
    return NULL;
}

typedef struct {
    int numbers[NUMBER_COUNT];
    bool is_late;
    uint32_t nanoseconds;
    int offset;
} parts;

static bool take_other_step(hc_view *text, field wanted, parts *found)
{
    if (wanted == SPACE || wanted == OFFSET)
        hc_take_run(text, SPACES);
    switch (wanted) {
    case MONTH_NAME:
        return hc_take_month_name(text, &found->numbers[MONTH]);
    case WEEKDAY:
        return hc_take_weekday(text);
    case HALF_OF_DAY:
        return hc_take_half_of_day(text, &found->is_late);
    case FRACTION:
        return hc_take_fraction(text, &found->nanoseconds);
    case OFFSET:
        return hc_take_offset(text, &found->offset);
    default:
        return true;
    }
}

static bool take_steps(hc_view text, const hc_time_format *format, parts *found)
{
    bool fits = true;
    for (const hc_time_step *step = format->steps; fits && step < format->steps + format->step_count; step++) {
        if (step->field < NUMBER_COUNT) {
            hc_skip(&text, " ");
            fits = hc_take_number(&text, 1, step->letter, step->greatest, &found->numbers[step->field]);
        } else if (step->field == LETTER) {
            fits = hc_skip(&text, (char[]){(char)step->letter, '\0'});
        } else {
            hc_view rest = text; /* so that the loop can keep `text` in registers */
            fits = take_other_step(&rest, step->field, found);
            text = rest;
        }
    }
    return fits && !text.size;
}

bool hc_parse_by_pattern(hc_view text, const hc_time_format *format, hc_instant *instant)
{
    parts found = {.numbers = {[SHORT_YEAR] = -1, [MONTH] = 1, [DAY] = 1, [DAY_OF_YEAR] = 1, [HOUR_OF_HALF] = 12}};
    const int *numbers = found.numbers;
    if (!take_steps(text, format, &found))
        return false;
    /* As POSIX has it, 69 is 1969 and 68 is 2068. Under %Y, 26 is a slip rather than the year 26. */
    int year = numbers[SHORT_YEAR] < 0 ? numbers[YEAR] : numbers[SHORT_YEAR] + (numbers[SHORT_YEAR] < 69 ? 2000 : 1900);
    int64_t days;
    if (year < 100 || !numbers[HOUR_OF_HALF] || !hc_day_of_date(year, numbers[MONTH], numbers[DAY], &days))
        return false;
    days += numbers[DAY_OF_YEAR] - 1;
    if (numbers[DAY_OF_YEAR] != 1 && hc_date_from_days(days).year != year)
        return false;
    *instant = (hc_instant){days * HC_SECONDS_PER_DAY, 0, format->has_clock, format->has_offset};
    if (format->has_clock) {
        int hour = numbers[HOUR] + numbers[HOUR_OF_HALF] % 12 + 12 * found.is_late;
        instant->seconds +=
            hour * HC_SECONDS_PER_HOUR + numbers[MINUTE] * 60 + HC_MIN(numbers[SECOND], 59) - found.offset;
        instant->nanoseconds = found.nanoseconds;
    }
    return true;
}

/* A pattern may hold an equals sign too, but not before its first directive. */
const char *hc_time_format_split(const char *text, hc_view *column)
{
    const char *equals = memrchr(text, '=', strcspn(text, "%"));
    *column = (hc_view){(const uint8_t *)text, equals ? (size_t)(equals - text) : 0};
    return equals ? equals + 1 : text;
}

hc_status hc_check_time_format(const char *text, const hc_names *declared, hc_error *error)
{
    hc_view column;
    hc_time_format format;
    const char *fault = hc_time_format_compile(hc_time_format_split(text, &column), &format);
    for (size_t i = 0; i < declared->count && !fault; i++) {
        hc_view earlier;
        hc_time_format_split(declared->items[i], &earlier);
        if (hc_loosely_equals(earlier, column))
            fault = "a column has only one format. Name each, as in ts=ms";
    }
    return fault ? hc_fail(error, HC_BAD_USAGE, "--time-format cannot be '%s': %s", hc_show_name(text).text, fault)
                 : HC_OK;
}
