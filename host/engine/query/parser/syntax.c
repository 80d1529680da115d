/* Keywords, symbols and quotes, and errors that point at a place in the query. */
#include "engine/query/parser/syntax.h"

enum {
    SHOWN_BEFORE = 60, /* bytes on either side of the place */
    SHOWN_AFTER = 40
};

hc_view hc_text_between(const char *start, const char *end)
{
    while (start < end && hc_is_among(*start, HC_SPACES))
        start++;
    while (start < end && hc_is_among(end[-1], HC_SPACES))
        end--;
    return (hc_view){(const uint8_t *)start, (size_t)(end - start)};
}

bool hc_take_symbol(const char **at, const char *symbol)
{
    const char *start = hc_after_spaces(*at);
    if ((*start | 0x20) != (*symbol | 0x20))
        return false;
    size_t size = strlen(symbol);
    if (strnlen(start, size) < size || !hc_loosely_equals((hc_view){(const uint8_t *)start, size}, hc_view_of(symbol)))
        return false;
    *at = start + size;
    return true;
}

bool hc_take_keyword(const char **at, const char *keyword)
{
    const char *end = *at;
    if (!hc_take_symbol(&end, keyword) || (*end && !hc_is_among(*end, HC_SPACES "(),'\"")))
        return false;
    *at = end;
    return true;
}

bool hc_take_comparison(const char **at, unsigned *outcomes)
{
    static const struct {
        const char *spelling;
        unsigned outcomes;
    } symbols[] = {{"<=", HC_LESS | HC_EQUAL},
                   {">=", HC_GREATER | HC_EQUAL},
                   {"!=", HC_DIFFERENT},
                   {"<>", HC_DIFFERENT},
                   {"==", HC_EQUAL},
                   {"=", HC_EQUAL},
                   {"<", HC_LESS},
                   {">", HC_GREATER}};
    for (size_t i = 0; i < HC_LENGTH(symbols); i++)
        if (hc_take_symbol(at, symbols[i].spelling)) {
            *outcomes = symbols[i].outcomes;
            return true;
        }
    return false;
}

hc_status hc_take_quoted(hc_parser *parser, hc_buffer *text)
{
    const char *opening = hc_after_spaces(parser->at);
    for (const char *at = opening + 1;;) {
        const char *closing = strchr(at, *opening);
        if (!closing)
            return hc_fail_at(parser, opening, "a quote is not closed");
        bool is_doubled = closing[1] == *opening;
        HC_TRY(hc_buffer_append(text, at, (size_t)(closing - at) + is_doubled, parser->error));
        parser->at = at = closing + 1 + is_doubled;
        if (!is_doubled)
            return HC_OK;
    }
}

static bool continues_a_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* The text on one line, as a message may show it. */
static hc_shown show_line(const char *start, const char *end)
{
    char line[SHOWN_BEFORE + 1] = "";
    for (size_t i = 0; start + i < end; i++)
        line[i] = (char)(hc_is_among(start[i], HC_SPACES) ? ' ' : start[i]);
    return hc_show_name(line);
}

hc_status hc_point_at(const hc_parser *parser, const char *place)
{
    const char *text = parser->input.text;
    const char *start = place - HC_MIN(place - text, SHOWN_BEFORE);
    const char *end = place + strnlen(place, SHOWN_AFTER);
    while (start < place && continues_a_character(*start))
        start++;
    while (end > place && continues_a_character(*end))
        end--;
    hc_shown before = show_line(start, place);
    const char *cut = start > text ? "..." : "";
    int column = (int)strlen(cut);
    for (const char *at = before.text; *at; at++)
        column += !continues_a_character(*at);

    hc_error said = *parser->error;
    int first_line = (int)strcspn(said.message, "\n");
    hc_error_set(parser->error, "%s: %.*s\n  %s%s%s%s\n  %*s^%s", parser->input.flag, first_line, said.message, cut,
                 before.text, show_line(place, end).text, *end ? "..." : "", column, "", said.message + first_line);
    return HC_BAD_USAGE;
}

void hc_set_expected(const hc_parser *parser, const char *what)
{
    const char *at = hc_after_spaces(parser->at);
    hc_error_set(parser->error, *at ? "%s should come here" : "%s is missing at the end", what);
    (void)hc_point_at(parser, at);
}
