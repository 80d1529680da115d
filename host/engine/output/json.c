/* Tables as JSON: an array of objects, or an object on each line. */
#include <stdio.h>

#include "base/text/utf8.h"
#include "engine/output/formats.h"

/* The bytes that a string holds as they are. */
static size_t plain_size(hc_view text)
{
    size_t at = 0;
    for (size_t length; at < text.size && text.data[at] != '"' && text.data[at] != '\\'; at += length)
        if (!(length = hc_printable_length(text.data + at, text.size - at)))
            break;
    return at;
}

/* JSON has no way to hold bytes that are not UTF-8, so they are spelled out, as the text \xNN. */
static void print_string(hc_printer *printer, hc_view text)
{
    hc_print_byte(printer, '"');
    for (size_t plain; (plain = plain_size(text)) < text.size;) {
        hc_print_bytes(printer, (hc_view){text.data, plain});
        uint32_t code;
        size_t length = hc_decode_utf8(text.data + plain, text.size - plain, &code);
        char escape[sizeof "\\u12345678"];
        if (length)
            snprintf(escape, sizeof escape, hc_is_control_code(code) ? "\\u%04x" : "\\%c", code);
        else
            snprintf(escape, sizeof escape, "\\\\x%02x", text.data[plain]);
        hc_print(printer, escape);
        text = hc_view_from(text, plain + (length ? length : 1));
    }
    hc_print_bytes(printer, text);
    hc_print_byte(printer, '"');
}

static void print_name(hc_printer *printer, hc_view name)
{
    print_string(printer, name);
    hc_print(printer, ": ");
}

static void print_member(hc_printer *printer, const hc_table_field *field, size_t row)
{
    print_name(printer, hc_view_of(field->name + field->section_size + (field->section_size > 0)));
    if (hc_field_is_null(field, row))
        hc_print(printer, "null");
    else if (hc_field_shows_text(field))
        print_string(printer, hc_printer_label(printer, field, row));
    else
        hc_print_value(printer, field, row);
}

/* Neighbours of one section become an object. A key that a subtotal has merged away is left out of it. */
void hc_print_json_members(hc_printer *printer, const hc_table *table, size_t row)
{
    hc_view open = {0};
    bool is_first = true;
    for (const hc_table_field *field = table->fields; field < table->fields + table->field_count; field++) {
        hc_view section = {(const uint8_t *)field->name, field->section_size};
        bool changes = !hc_view_equals(section, open);
        if (changes && open.size) {
            hc_print_byte(printer, '}');
            is_first = false;
        }
        if (changes && section.size) {
            hc_print(printer, is_first ? "" : ", ");
            print_name(printer, section);
            hc_print_byte(printer, '{');
            is_first = true;
        }
        open = section;
        if (hc_field_is_rolled_up(field, row))
            continue;
        if (!is_first)
            hc_print(printer, ", ");
        is_first = false;
        print_member(printer, field, row);
    }
    if (open.size)
        hc_print_byte(printer, '}');
}

static void print_element(hc_printer *printer, const hc_table *table, size_t row, const void *style)
{
    (void)style;
    hc_print(printer, row ? ",\n {" : "{");
    hc_print_json_members(printer, table, row);
    hc_print_byte(printer, '}');
}

static void print_line(hc_printer *printer, const hc_table *table, size_t row, const void *style)
{
    (void)style;
    hc_print_byte(printer, '{');
    hc_print_json_members(printer, table, row);
    hc_print(printer, "}\n");
}

void hc_print_json_array(hc_printer *printer, const hc_table *table)
{
    hc_print_byte(printer, '[');
    for (size_t row = 0; row < hc_table_rows(table); row++)
        print_element(printer, table, row, NULL);
    hc_print_byte(printer, ']');
}

hc_status hc_write_json(const hc_table *table, hc_replacement *file, hc_error *error)
{
    HC_TRY(hc_replacement_write(file, hc_view_of("["), error));
    HC_TRY(hc_print_rows(table, print_element, NULL, file, error));
    return hc_replacement_write(file, hc_view_of("]\n"), error);
}

hc_status hc_write_json_lines(const hc_table *table, hc_replacement *file, hc_error *error)
{
    return hc_print_rows(table, print_line, NULL, file, error);
}
