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

/* An empty text has quotes, and a null has none. The text has padding. */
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

/* Whether a text of one block is surely printed as it is, which nearly all are. */
static bool is_short_and_plain(hc_view text)
{
    hc_text_block bytes = *(const hc_text_block *)text.data;
    return text.size - 1 < sizeof bytes && text.data[0] != '-' &&
           !hc_any_within((bytes <= ',') | (bytes == ';') | (bytes == '=') | (bytes == '@') | (bytes == '\\') |
                              (bytes == 0x7f),
                          text.size);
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

/* Counts and short plain texts are nearly all cells, and go straight to `at`. Returns their end, or NULL for others. */
static inline uint8_t *spell_usual_cell(hc_printer *printer, const hc_table_field *field, size_t row, uint8_t *at)
{
    if (hc_field_is_null(field, row))
        return at;
    if (field->type == HC_CELL_INTEGER && !field->misfits.size) {
        int64_t whole = ((const int64_t *)field->cells.data)[row];
        return whole >= 0 ? hc_spell_count(at, (uint64_t)whole) : NULL;
    }
    if (!hc_field_shows_text(field))
        return NULL;
    hc_view text = field->label ? hc_printer_label(printer, field, row) : hc_field_text(field, row);
    return is_short_and_plain(text) ? (uint8_t *)memcpy(at, text.data, sizeof(hc_text_block)) + text.size : NULL;
}

static void print_row(hc_printer *printer, const hc_table *table, size_t row, const void *style)
{
    size_t room = table->field_count * HC_NUMBER_SPACE;
    uint8_t *at = hc_printer_reserve(printer, room) ? printer->text.data + printer->text.size : NULL;
    for (const hc_table_field *field = table->fields, *last = field + table->field_count - 1; at && field <= last;
         field++) {
        uint8_t *end = spell_usual_cell(printer, field, row, at);
        if (!end) {
            printer->text.size = (size_t)(at - printer->text.data);
            if (hc_field_shows_text(field))
                print_text(printer, hc_printer_label(printer, field, row), style);
            else
                hc_print_value(printer, field, row);
            if (!hc_printer_reserve(printer, room))
                return;
            end = printer->text.data + printer->text.size;
        }
        *end = field < last ? ',' : '\n';
        at = end + 1;
    }
    if (at)
        printer->text.size = (size_t)(at - printer->text.data);
}

static hc_status write_csv(const hc_table *table, bool keeps_formulas, hc_replacement *file, hc_error *error)
{
    csv_style style = {isatty(file->descriptor), keeps_formulas};
    hc_printer header = {0};
    for (size_t field = 0; field < table->field_count; field++) {
        const char *heading = hc_table_heading(table, field);
        header.label.size = 0;
        header.failed |= hc_buffer_append(&header.label, heading, strlen(heading), error) != HC_OK;
        print_text(&header, hc_buffer_view(&header.label), &style);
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
