/* A pattern is drawn from the value's own shape, and is offered only if it then reads the value as a likely date. */
#include "time/time_format.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text/text_cursor.h"
#include "id/calendar.h"
#include "id/identity.h"
#include "time/reading.h"

/* In a draft, the directive of a short number that may be the day, the month or the year. */
#define UNSURE '?'

enum {
    DATE_PARTS = 3,
    LEAST_EPOCH_DAY = 3652, /* 1980 */
    /* 1980 to 2100, as a spreadsheet numbers days. */
    LEAST_SERIAL_DAY = 29221,
    GREATEST_SERIAL_DAY = 73415
};

typedef struct {
    char pattern[HC_LONGEST_TIME_PATTERN + 1];
    size_t size;
    unsigned date_parts;
    unsigned clock_parts; /* of hour, minute, second and fraction */
    bool clock_has_dashes;
    bool is_hopeless;
    bool names_a_zone;
} draft;

static void add(draft *self, hc_view text)
{
    self->is_hopeless |= self->size + text.size > HC_LONGEST_TIME_PATTERN;
    if (self->is_hopeless)
        return;
    memcpy(self->pattern + self->size, text.data, text.size);
    self->size += text.size;
}

static void add_directives(draft *self, const char *directives, unsigned date_parts, unsigned clock_parts)
{
    add(self, hc_view_of(directives));
    self->date_parts += date_parts;
    self->clock_parts += clock_parts;
}

/* Digits may run on through several parts, as in 20260131081500. */
static void add_number(draft *self, size_t digits, bool is_before_colon)
{
    static const char *const clock[] = {"%H", "%M", "%S", "%f"};
    if (!self->date_parts && !self->clock_parts && digits >= 6) {
        add_directives(self, digits == 6 ? "%Y%m" : "%Y%m%d", DATE_PARTS, 0);
        digits -= HC_MIN(digits, 8);
    } else if (self->date_parts < DATE_PARTS && (digits == 4 || (!is_before_colon && self->clock_parts % 3 == 0))) {
        add_directives(self, digits == 4 ? "%Y" : (const char[]){'%', UNSURE, '\0'}, 1, 0);
        return;
    }
    for (; digits && self->clock_parts < HC_LENGTH(clock); digits -= HC_MIN(digits, 2))
        add_directives(self, clock[self->clock_parts], 0, 1);
}

static bool is_read_by(hc_view word, const char *directive)
{
    char text[32];
    char pattern[16];
    hc_time_format format;
    hc_instant ignored;
    snprintf(text, sizeof text, "%.*s 2000-01", (int)HC_MIN(word.size, 16), (const char *)word.data);
    snprintf(pattern, sizeof pattern, "%s %%Y-%%m", directive);
    return !hc_time_format_compile(pattern, &format) && hc_parse_by_pattern(hc_view_of(text), &format, &ignored);
}

/* Any other word may be a zone's name. As a literal it would be passed over, and the time be taken for UTC. */
static void add_word(draft *self, hc_view word)
{
    static const char *const literals[] = {"T", "Z", "UTC", "GMT", "at"};
    char *hour = strstr(self->pattern, "%H");
    for (size_t i = 0; i < HC_LENGTH(literals); i++)
        if (hc_view_equals(word, hc_view_of(literals[i]))) {
            add(self, word);
            return;
        }
    if (is_read_by(word, "%b")) {
        add_directives(self, "%b", 1, 0);
    } else if (is_read_by(word, "%a")) {
        add_directives(self, "%a", 0, 0);
    } else if (hour && is_read_by(word, "%p")) {
        hour[1] = 'I';
        add_directives(self, "%p", 0, 0);
    } else {
        self->is_hopeless = true;
        self->names_a_zone |= self->clock_parts > 1;
    }
}

static void add_mark(draft *self, hc_view *text)
{
    hc_view mark = {text->data, 1};
    bool is_dash = *mark.data == '-';
    *text = (hc_view){text->data + 1, text->size - 1};
    self->clock_has_dashes |= is_dash && self->clock_parts == 1;
    if (self->clock_parts > 1 && (*mark.data == '+' || (is_dash && !self->clock_has_dashes)) &&
        hc_take_run(text, HC_DIGITS ":").size) {
        add_directives(self, "%z", 0, 0);
        return;
    }
    /* The flag is shown within single quotes. */
    self->is_hopeless |= *mark.data == '%' || *mark.data == '\'' || *mark.data == '\\' || *mark.data < ' ';
    add(self, mark);
}

static draft draw_pattern(hc_view text)
{
    draft self = {0};
    bool is_ascii = true;
    while (text.size) {
        is_ascii &= text.data[0] < 0x80;
        hc_view digits = hc_take_run(&text, HC_DIGITS);
        hc_view word = {text.data, 0};
        while (!digits.size && word.size < text.size && hc_is_letter(text.data[word.size]))
            word.size++;
        text = (hc_view){text.data + word.size, text.size - word.size};
        if (digits.size)
            add_number(&self, digits.size, text.size && text.data[0] == ':' && self.date_parts < DATE_PARTS);
        else if (word.size)
            add_word(&self, word);
        else
            add_mark(&self, &text);
    }
    /* Another script's word may say PM. */
    self.is_hopeless |= !is_ascii && strstr(self.pattern, "%H");
    return self;
}

typedef struct {
    hc_view form;
    hc_view column;
    bool has_offered;
    hc_error *error;
} advice;

/* The date shows what the format would mean. */
static void offer(advice *self, const char *format)
{
    hc_instant instant;
    hc_time_format compiled;
    if (hc_time_format_compile(format, &compiled) ||
        hc_parse_time(self->form, &(hc_reading){.format = &compiled}, &instant) != HC_TIME_READ)
        return;
    hc_date date = hc_date_from_days(hc_floor_divide(instant.seconds, HC_SECONDS_PER_DAY));
    if (date.year < 1980 || date.year > 2100)
        return;
    self->has_offered = true;
    hc_error_append(self->error, "\n  If it is on %04" PRId64 "-%02d-%02d: --time-format '%s=%s'", date.year,
                    date.month, date.day, hc_show(self->column).text, hc_show_name(format).text);
}

static void offer_in_order(advice *self, draft copy, const char *order)
{
    for (char *at = copy.pattern; *order && (at = strchr(at, '%')); at++)
        if (at[1] == UNSURE)
            at[1] = *order++;
    offer(self, copy.pattern);
}

static void offer_patterns(advice *self, const draft *drawn)
{
    const char *unsure = strstr(drawn->pattern, (const char[]){'%', UNSURE, '\0'});
    const char *year = strstr(drawn->pattern, "%Y");
    bool has_month = strstr(drawn->pattern, "%b");
    offer_in_order(self, *drawn, has_month ? "dy" : "mdy");
    if (unsure && !has_month && (!year || year > unsure))
        offer_in_order(self, *drawn, "dmy");
    if (unsure && !year)
        offer_in_order(self, *drawn, has_month ? "yd" : "ymd");
}

/* N/A, NaT, infinity, or MySQL's 0000-00-00. */
static bool is_placeholder(hc_view text)
{
    for (size_t i = 0; i < text.size; i++)
        if (hc_is_digit(text.data[i]) && text.data[i] != '0')
            return false;
    return true;
}

static void advise_otherwise(hc_view text, const draft *drawn, hc_view column, const hc_time_format *format,
                             hc_error *error)
{
    double days;
    /* --null would also drop the ID 0. */
    if (is_placeholder(text) && hc_parse_real(text, &days))
        hc_error_append(error, "\n  If it means none, write nullif(%s, '%s') for the column", hc_show(column).text,
                        hc_show(text).text);
    else if (is_placeholder(text))
        hc_error_append(error, "\n  If it means none, add --null '%s'", hc_show(text).text);
    else if (drawn->names_a_zone)
        hc_error_append(error, "\n  A zone's name is not read. Export times with an offset such as +01:00, or in UTC");
    else if (hc_parse_real(text, &days) && days >= LEAST_SERIAL_DAY && days <= GREATEST_SERIAL_DAY)
        hc_error_append(error,
                        "\n  If it is a spreadsheet's number of a day, format its cells as dates and save again");
    else if (hc_parse_real(text, &days) && days >= LEAST_EPOCH_DAY && days < LEAST_SERIAL_DAY)
        hc_error_append(error, "\n  If it is a count of days since 1970: --time-format '%s=days'",
                        hc_show(column).text);
    else if (!format)
        hc_error_append(error,
                        "\n  Other spellings are never guessed. Declare one: --time-format '%s=FORMAT', with days, s, "
                        "ms, us or ns since 1970, or a pattern such as %%d/%%m/%%Y",
                        hc_show(column).text);
}

void hc_advise_on_time_format(hc_view form, hc_view column, const hc_time_format *format, hc_error *error)
{
    hc_buffer label = {0};
    hc_error ignored;
    if (hc_id_append_label(form, &label, &ignored) == HC_OK) {
        advice self = {form, column, false, error};
        for (hc_time_unit unit = HC_UNIT_S; unit <= HC_UNIT_NS; unit++)
            offer(&self, hc_time_unit_name(unit));
        draft drawn = draw_pattern(hc_buffer_view(&label));
        if (!drawn.is_hopeless)
            offer_patterns(&self, &drawn);
        if (!self.has_offered)
            advise_otherwise(hc_buffer_view(&label), &drawn, column, format, error);
    }
    hc_buffer_free(&label);
}
