#include "cli/print/csv.h"

#include <unistd.h>

#include "base/text/text.h"
#include "base/text/utf8.h"
#include "id/text.h"

enum {
    LONGEST_PLAIN_TEXT = 256,
    LINE_SPACE = 1 << 14
};

typedef struct {
    bool is_terminal;
    bool keeps_formulas;
} csv_style;

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte && strchr(set, byte);
}

bool looks_like_formula(hc_view text)
{
    double number;
    return text.size && is_one_of(text.data[0], "=+-@\t\r") && !hc_parse_real(text, &number);
}

/* An empty text has quotes, and a null has none. */
static bool needs_quotes(hc_view text)
{
    for (size_t at = 0; at < text.size; at++)
        if (is_one_of(text.data[at], "\",;\t\n\r"))
            return true;
    return !text.size || hc_trim_spaces(text).size < text.size || hc_view_equals(text, hc_view_of("\\N"));
}

static void print_field(FILE *out, hc_view text, csv_style style)
{
    bool quoted = needs_quotes(text);
    if (quoted)
        putc_unlocked('"', out);
    if (!style.keeps_formulas && looks_like_formula(text))
        putc_unlocked('\'', out);
    for (size_t at = 0; at < text.size;) {
        size_t length = style.is_terminal ? hc_printable_length(text.data + at, text.size - at) : 1;
        if (text.data[at] == '"')
            putc_unlocked('"', out);
        if (length)
            fwrite_unlocked(text.data + at, 1, length, out);
        else
            fprintf(out, "\\x%02x", text.data[at]);
        at += length ? length : 1;
    }
    if (quoted)
        putc_unlocked('"', out);
}

static void print_header(FILE *out, const hc_table *table, csv_style style)
{
    size_t fields = hc_table_fields(table);
    for (size_t field = 0; field < fields; field++) {
        print_field(out, hc_view_of(field_heading(table, field)), style);
        putc_unlocked(field + 1 < fields ? ',' : '\n', out);
    }
}

/* Whether print_field would surely print it as it is. */
static bool is_plain(hc_view text)
{
    bool plain = text.size && text.size <= LONGEST_PLAIN_TEXT && text.data[0] != '=' && text.data[0] != '-' &&
                 text.data[0] != '@';
    for (size_t at = 0; plain && at < text.size; at++)
        plain = text.data[at] > ',' && text.data[at] <= '~' && text.data[at] != ';' && text.data[at] != '\\';
    return plain;
}

/* Counts and plain texts, which is nearly all, gather here and cost no call to the stream. */
typedef struct {
    FILE *out;
    size_t size;
    uint8_t bytes[LINE_SPACE + LONGEST_PLAIN_TEXT + HC_PADDING];
} lines;

static void flush_lines(lines *held)
{
    fwrite_unlocked(held->bytes, 1, held->size, held->out);
    held->size = 0;
}

static void add_count(lines *held, uint64_t count)
{
    if (count < 10) {
        held->bytes[held->size++] = (uint8_t)('0' + count);
        return;
    }
    uint8_t space[2 * COUNT_SPACE] = {0};
    const uint8_t *digits = hc_spell_unsigned(count, space + COUNT_SPACE);
    memcpy(held->bytes + held->size, digits, COUNT_SPACE);
    held->size += (size_t)(space + COUNT_SPACE - digits);
}

static void add_text(lines *held, hc_view text, csv_style style)
{
    if (is_plain(text)) {
        /* A table's texts are padded. */
        for (size_t at = 0; at < text.size; at += COUNT_SPACE)
            memcpy(held->bytes + held->size + at, text.data + at, COUNT_SPACE);
        held->size += text.size;
    } else {
        flush_lines(held);
        print_field(held->out, text, style);
    }
}

static void print_lines(FILE *out, const hc_table *table, size_t first, size_t end, const void *style)
{
    lines held;
    held.out = out;
    held.size = 0;
    size_t fields = hc_table_fields(table);
    for (size_t row = first; row < end; row++) {
        const hc_table_cell *cells = hc_table_row(table, row);
        for (size_t field = 0; field < fields; field++) {
            hc_field_type type = hc_table_field_type(table, field);
            if (cells[field].count != HC_NULL_CELL && type == HC_FIELD_COUNT)
                add_count(&held, cells[field].count);
            else if (cells[field].count != HC_NULL_CELL && type == HC_FIELD_TEXT)
                add_text(&held, hc_table_cell_text(cells[field]), *(const csv_style *)style);
            else if (cells[field].count != HC_NULL_CELL)
                held.size += (size_t)snprintf((char *)held.bytes + held.size, COUNT_SPACE, "%.9g", cells[field].real);
            held.bytes[held.size++] = field + 1 < fields ? ',' : '\n';
            if (held.size >= LINE_SPACE)
                flush_lines(&held);
        }
    }
    flush_lines(&held);
}

hc_status print_csv(FILE *out, const hc_table *table, bool keeps_formulas, hc_error *error)
{
    csv_style style = {isatty(fileno(out)), keeps_formulas};
    print_header(out, table, style);
    return print_rows(out, table, print_lines, &style, error);
}
