/* Tables as CSV. */
#include <unistd.h>

#include "base/text/text.h"
#include "engine/output/formats.h"

enum {
    LONG_TEXT = 32
};

typedef struct {
    bool is_terminal;
    bool keeps_formulas;
} csv_style;

bool hc_looks_like_formula(hc_view text)
{
    double number;
    uint8_t first = text.size ? text.data[0] : 0;
    bool starts_one = first == '=' || first == '+' || first == '-' || first == '@' || first == '\t' || first == '\r';
    return starts_one && !hc_parse_real(text, &number);
}

/* An empty text has quotes, and a null has none. */
static bool needs_quotes(hc_view text)
{
    if (!text.size || text.data[0] == ' ' || text.data[text.size - 1] == ' ' || hc_view_equals(text, hc_view_of("\\N")))
        return true;
    bool found = false;
    /* An exported sketch has thousands of digits, which the C library searches a vector at a time. */
    for (const char *special = "\",;\t\n\r"; text.size > LONG_TEXT && *special && !found; special++)
        found = memchr(text.data, *special, text.size) != NULL;
    for (size_t at = 0; text.size <= LONG_TEXT && at < text.size; at++) {
        uint8_t byte = text.data[at];
        found |= (byte == '"') | (byte == ',') | (byte == ';') | (byte == '\t') | (byte == '\n') | (byte == '\r');
    }
    return found;
}

static void print_text(hc_printer *printer, hc_view text, const csv_style *style)
{
    void (*print)(hc_printer *, hc_view) = style->is_terminal ? hc_print_escaped : hc_print_bytes;
    bool quoted = needs_quotes(text);
    if (quoted)
        hc_print_byte(printer, '"');
    if (!style->keeps_formulas && hc_looks_like_formula(text))
        hc_print_byte(printer, '\'');
    for (const uint8_t *quote; quoted && text.size && (quote = memchr(text.data, '"', text.size));) {
        size_t size = (size_t)(quote - text.data) + 1;
        print(printer, (hc_view){text.data, size});
        hc_print_byte(printer, '"');
        text = hc_view_from(text, size);
    }
    print(printer, text);
    if (quoted)
        hc_print_byte(printer, '"');
}

static void print_row(hc_printer *printer, const hc_table *table, size_t row, const void *style)
{
    const hc_table_field *end = table->fields + table->field_count;
    for (const hc_table_field *field = table->fields; field < end; field++) {
        bool is_null = hc_field_is_null(field, row);
        if (!is_null && hc_field_shows_text(field))
            print_text(printer, hc_printer_label(printer, field, row), style);
        else if (!is_null)
            hc_print_value(printer, field, row);
        hc_print_byte(printer, field + 1 < end ? ',' : '\n');
    }
}

static hc_status write_csv(const hc_table *table, bool keeps_formulas, hc_replacement *file, hc_error *error)
{
    csv_style style = {isatty(file->descriptor), keeps_formulas};
    hc_printer header = {0};
    for (size_t field = 0; field < table->field_count; field++) {
        print_text(&header, hc_view_of(hc_table_heading(table, field)), &style);
        hc_print_byte(&header, field + 1 < table->field_count ? ',' : '\n');
    }
    HC_TRY(hc_printer_end(&header, file, error));
    return hc_print_rows(table, print_row, &style, file, error);
}

hc_status hc_write_csv(const hc_table *table, hc_replacement *file, hc_error *error)
{
    return write_csv(table, false, file, error);
}

hc_status hc_write_verbatim_csv(const hc_table *table, hc_replacement *file, hc_error *error)
{
    return write_csv(table, true, file, error);
}
