#include "input/csv/rows/grammar.h"

#include "base/text/text.h"

/* A CR and an LF each end a row, so CRLF is a row end and then a blank line, which is no row. */
#define GO(text, mark, space, delimiter, line_end, quote, escape)                                            \
    {                                                                                                        \
        HC_CSV_##text, HC_CSV_##mark, HC_CSV_##space, HC_CSV_##delimiter, HC_CSV_##line_end, HC_CSV_##quote, \
            HC_CSV_##escape                                                                                  \
    }

/* clang-format off */
static const uint8_t transitions[HC_CSV_STATE_COUNT][HC_CSV_CLASS_COUNT] = {
    /*                            text      mark      space        delimiter    line end   quote       escape */
    [HC_CSV_ROW_START]       = GO(UNQUOTED, COMMENT,  FIELD_START, FIELD_START, ROW_START, QUOTED,     UNQUOTED_ESCAPE),
    [HC_CSV_FIELD_START]     = GO(UNQUOTED, UNQUOTED, FIELD_START, FIELD_START, ROW_START, QUOTED,     UNQUOTED_ESCAPE),
    [HC_CSV_UNQUOTED]        = GO(UNQUOTED, UNQUOTED, UNQUOTED,    FIELD_START, ROW_START, UNQUOTED,   UNQUOTED_ESCAPE),
    [HC_CSV_UNQUOTED_ESCAPE] = GO(UNQUOTED, UNQUOTED, UNQUOTED,    UNQUOTED,    UNQUOTED,  UNQUOTED,   UNQUOTED),
    [HC_CSV_QUOTED]          = GO(QUOTED,   QUOTED,   QUOTED,      QUOTED,      QUOTED,    QUOTE_SEEN, QUOTED_ESCAPE),
    [HC_CSV_QUOTED_ESCAPE]   = GO(QUOTED,   QUOTED,   QUOTED,      QUOTED,      QUOTED,    QUOTED,     QUOTED),
    [HC_CSV_QUOTE_SEEN]      = GO(UNQUOTED, UNQUOTED, CLOSED,      FIELD_START, ROW_START, QUOTED,     UNQUOTED_ESCAPE),
    [HC_CSV_CLOSED]          = GO(UNQUOTED, UNQUOTED, CLOSED,      FIELD_START, ROW_START, UNQUOTED,   UNQUOTED_ESCAPE),
    [HC_CSV_COMMENT]         = GO(COMMENT,  COMMENT,  COMMENT,     COMMENT,     ROW_START, COMMENT,    COMMENT),
};
/* clang-format on */

static hc_csv_dialect make_dialect(uint8_t delimiter, uint8_t quote, uint8_t escape, uint8_t comment)
{
    hc_csv_dialect dialect = {
        .delimiter = delimiter, .escape = escape == quote ? 0 : escape, .quote = quote, .comment = comment};
    dialect.classes[' '] = HC_CSV_SPACE;
    dialect.classes['\n'] = HC_CSV_LINE_END;
    dialect.classes['\r'] = HC_CSV_LINE_END;
    dialect.classes[dialect.delimiter] = HC_CSV_DELIMITER;
    dialect.classes[dialect.quote] = HC_CSV_QUOTE;
    dialect.classes[dialect.escape] = HC_CSV_ESCAPE;
    dialect.classes[dialect.comment] = HC_CSV_COMMENT_MARK;
    dialect.classes[0] = HC_CSV_TEXT; /* it stands for each character that the dialect lacks */
    return dialect;
}

hc_csv_dialect hc_csv_dialect_of(const hc_read_options *options, uint8_t delimiter)
{
    return make_dialect(delimiter, (uint8_t)hc_quote_of(options), (uint8_t)options->escape, (uint8_t)options->comment);
}

hc_csv_dialect hc_csv_requote(const hc_csv_dialect *dialect, uint8_t quote, uint8_t escape)
{
    return make_dialect(dialect->delimiter, quote, escape, dialect->comment);
}

static hc_csv_state next_state(const hc_csv_dialect *dialect, hc_csv_state state, uint8_t byte)
{
    return transitions[state][dialect->classes[byte]];
}

static void add_field(hc_csv_row *row, uint8_t quote, hc_view raw, hc_view *raw_fields, size_t capacity)
{
    if (row->fields < capacity)
        raw_fields[row->fields] = raw;
    row->fields++;
    hc_view trimmed = hc_trim_spaces(raw);
    row->blank = row->fields == 1 && !trimmed.size;
    bool is_quoted = quote && trimmed.size >= 2 && trimmed.data[0] == quote && trimmed.data[trimmed.size - 1] == quote;
    row->has_quoted_field |= is_quoted && !row->spoiled_field;
    if (trimmed.size > (is_quoted ? 2U : 0U))
        row->filled = row->fields;
}

hc_csv_row hc_csv_read_row(const hc_csv_dialect *dialect, hc_view text, hc_view *raw_fields, size_t capacity)
{
    if (text.size && dialect->classes[text.data[0]] == HC_CSV_COMMENT_MARK) {
        size_t size = hc_line_size(text);
        return (hc_csv_row){
            .size = size, .blank = true, .ended_in = size < text.size ? HC_CSV_ROW_START : HC_CSV_COMMENT};
    }
    hc_csv_row row = {0};
    hc_csv_state state = HC_CSV_FIELD_START;
    size_t field_start = 0;
    for (; row.size < text.size; row.size++) {
        hc_csv_class class = dialect->classes[text.data[row.size]];
        if (class == HC_CSV_TEXT && (state == HC_CSV_UNQUOTED || state == HC_CSV_QUOTED))
            continue;
        bool was_closed = state == HC_CSV_QUOTE_SEEN || state == HC_CSV_CLOSED;
        row.has_stray_quote |= state == HC_CSV_UNQUOTED && class == HC_CSV_QUOTE;
        state = transitions[state][class];
        if (state == HC_CSV_ROW_START)
            break;
        if (was_closed && !row.spoiled_field && (state == HC_CSV_UNQUOTED || state == HC_CSV_UNQUOTED_ESCAPE))
            row.spoiled_field = row.fields + 1;
        if (state == HC_CSV_FIELD_START && class == HC_CSV_DELIMITER) {
            add_field(&row, dialect->quote, (hc_view){text.data + field_start, row.size - field_start}, raw_fields,
                      capacity);
            field_start = row.size + 1;
        }
    }
    add_field(&row, dialect->quote, (hc_view){text.data + field_start, row.size - field_start}, raw_fields, capacity);
    row.ended_in = state;
    return row;
}

bool hc_csv_next_row(const hc_csv_dialect *dialect, hc_view *text, hc_view *written, hc_csv_row *row)
{
    do {
        *text = hc_view_from(*text, hc_skip_line_ends(*text, 0));
        if (!text->size)
            return false;
        *row = hc_csv_read_row(dialect, *text, NULL, 0);
        *written = (hc_view){text->data, row->size};
        *text = hc_view_from(*text, row->size);
    } while (row->blank);
    return true;
}

hc_view hc_csv_take_raw_field(const hc_csv_dialect *dialect, hc_view *row)
{
    hc_view field = {row->data, 0};
    for (hc_csv_state state = HC_CSV_FIELD_START; field.size < row->size; field.size++) {
        hc_csv_class class = dialect->classes[field.data[field.size]];
        state = transitions[state][class];
        if (state == HC_CSV_FIELD_START && class == HC_CSV_DELIMITER)
            break;
    }
    *row = field.size < row->size ? hc_view_from(*row, field.size + 1) : (hc_view){0};
    return field;
}

bool hc_csv_next_field(const hc_csv_dialect *dialect, hc_view *row, hc_view *bare)
{
    if (!row->data)
        return false;
    *bare = hc_trim_spaces(hc_csv_take_raw_field(dialect, row));
    if (bare->size >= 2 && dialect->classes[bare->data[0]] == HC_CSV_QUOTE &&
        bare->data[bare->size - 1] == dialect->quote)
        *bare = (hc_view){bare->data + 1, bare->size - 2};
    return true;
}

hc_csv_state hc_csv_advance(const hc_csv_dialect *dialect, hc_csv_state state, hc_view text)
{
    size_t quote = dialect->quote ? 0 : text.size;
    size_t escape = dialect->escape ? 0 : text.size;
    size_t comment = dialect->comment ? 0 : text.size;
    for (size_t at = 0; at < text.size;) {
        state = next_state(dialect, state, text.data[at++]);
        if (state == HC_CSV_COMMENT)
            at += hc_line_size(hc_view_from(text, at));
        if (state == HC_CSV_UNQUOTED_ESCAPE || state == HC_CSV_QUOTED_ESCAPE || state == HC_CSV_COMMENT)
            continue;
        if (quote < at)
            quote = hc_find_byte(text, at, dialect->quote);
        if (escape < at)
            escape = hc_find_byte(text, at, dialect->escape);
        if (comment < at)
            comment = hc_find_byte(text, at, dialect->comment);
        /* Up to the next of those, the last byte that is no space decides the state alone. */
        size_t stop = HC_MIN(HC_MIN(quote, escape), comment);
        size_t last = stop;
        while (last > at && dialect->classes[text.data[last - 1]] == HC_CSV_SPACE)
            last--;
        if (last > at)
            state = next_state(dialect, state, text.data[last - 1]);
        if (last < stop)
            state = next_state(dialect, state, ' ');
        at = stop;
    }
    return state;
}

size_t hc_csv_finish_row(const hc_csv_dialect *dialect, hc_csv_state *state, hc_view text)
{
    size_t at = 0;
    do {
        if (*state == HC_CSV_QUOTED && !dialect->escape)
            at = hc_find_byte(text, at, dialect->quote);
        size_t size = hc_line_size(hc_view_from(text, at));
        size += at + size < text.size;
        *state = hc_csv_advance(dialect, *state, (hc_view){text.data + at, size});
        at += size;
    } while (at < text.size && *state != HC_CSV_ROW_START);
    return at;
}

hc_view hc_csv_field_value(const hc_csv_dialect *dialect, hc_view raw, uint8_t **spare)
{
    hc_view value = hc_trim_spaces(raw);
    bool quoted = value.size >= 2 && dialect->classes[value.data[0]] == HC_CSV_QUOTE;
    if (quoted)
        value = (hc_view){value.data + 1, value.size - 2};
    if (!(quoted && memchr(value.data, dialect->quote, value.size)) &&
        !(dialect->escape && memchr(value.data, dialect->escape, value.size)))
        return value;

    uint8_t *start = *spare;
    size_t size = 0;
    for (size_t at = 0; at < value.size; at++) {
        hc_csv_class class = dialect->classes[value.data[at]];
        /* An escape before an ordinary byte stays, so that a\b and ab remain two IDs. */
        if (at + 1 < value.size && (class == HC_CSV_ESCAPE || (quoted && class == HC_CSV_QUOTE)))
            at += dialect->classes[value.data[at + 1]] >= HC_CSV_DELIMITER;
        start[size++] = value.data[at];
    }
    *spare += size;
    return (hc_view){start, size};
}
