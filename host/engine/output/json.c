/* Tables as JSON: an array of objects, or an object on each line. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text/utf8.h"
#include "engine/output/formats.h"

/* The bytes that a string holds as they are. */
static size_t plain_size(hc_view text, bool is_padded)
{
    size_t at = 0;
    for (; is_padded && at < text.size; at += sizeof(hc_text_block)) {
        hc_text_block bytes = *(const hc_text_block *)(text.data + at);
        if (hc_any_within((bytes < ' ') | (bytes == '"') | (bytes == '\\') | (bytes == 0x7f), text.size - at))
            break;
    }
    if (at >= text.size)
        return text.size;
    for (size_t length; at < text.size && text.data[at] != '"' && text.data[at] != '\\'; at += length)
        if (!(length = hc_printable_length(text.data + at, text.size - at)))
            break;
    return at;
}

/* JSON has no way to hold bytes that are not UTF-8, so they are spelled out, as the text \xNN. */
static void print_string(hc_printer *printer, hc_view text, bool is_padded)
{
    hc_print_byte(printer, '"');
    for (size_t plain; (plain = plain_size(text, is_padded)) < text.size;) {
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

/* What stands before a field's value is the same in every row, so it is spelled once: `, "estimate": `, or for the
 * first of a section, also `, "group": {`. Neighbours of one section become an object. */
typedef struct {
    size_t section_start; /* in the layout's text; as `name_start` if the field opens no section */
    size_t name_start;
    size_t end;
    bool closes_section;
} member;

typedef struct {
    hc_printer names;
    member *members;
} layout;

static void print_name(hc_printer *printer, hc_view name)
{
    hc_print(printer, ", ");
    print_string(printer, name, false);
    hc_print(printer, ": ");
}

static hc_view section_of(const hc_table *table, size_t field)
{
    return field < table->field_count
               ? (hc_view){(const uint8_t *)table->fields[field].name, table->fields[field].section_size}
               : (hc_view){0};
}

/* False if there is no memory. free_layout must follow either way. */
static bool lay_out(const hc_table *table, layout *made)
{
    *made = (layout){.members = calloc(table->field_count + 1, sizeof *made->members)};
    for (size_t i = 0; made->members && i < table->field_count; i++) {
        hc_view section = section_of(table, i);
        member *next = &made->members[i];
        next->section_start = made->names.text.size;
        if (section.size && !hc_view_equals(section, section_of(table, i - 1))) {
            print_name(&made->names, section);
            hc_print_byte(&made->names, '{');
        }
        next->name_start = made->names.text.size;
        print_name(&made->names, hc_view_of(table->fields[i].name + section.size + (section.size > 0)));
        next->end = made->names.text.size;
        next->closes_section = section.size && !hc_view_equals(section, section_of(table, i + 1));
    }
    return made->members && !made->names.failed;
}

static void free_layout(layout *made)
{
    hc_buffer_free(&made->names.text);
    free(made->members);
}

static void print_piece(hc_printer *printer, const layout *spelled, size_t start, size_t end, bool is_first)
{
    start += is_first ? strlen(", ") : 0;
    hc_print_bytes(printer, (hc_view){spelled->names.text.data + start, end - start});
}

/* A key that a subtotal has merged away is left out. */
static void print_members(hc_printer *printer, const hc_table *table, size_t row, const layout *spelled)
{
    bool is_first = true;
    for (size_t i = 0; i < table->field_count; i++) {
        const hc_table_field *field = &table->fields[i];
        member place = spelled->members[i];
        if (place.section_start < place.name_start) {
            print_piece(printer, spelled, place.section_start, place.name_start, is_first);
            is_first = true;
        }
        if (!hc_field_is_rolled_up(field, row)) {
            print_piece(printer, spelled, place.name_start, place.end, is_first);
            is_first = false;
            if (hc_field_is_null(field, row))
                hc_print(printer, "null");
            else if (hc_field_shows_text(field))
                print_string(printer, hc_printer_label(printer, field, row), true);
            else
                hc_print_value(printer, field, row);
        }
        if (place.closes_section) {
            hc_print_byte(printer, '}');
            is_first = false;
        }
    }
}

static void print_element(hc_printer *printer, const hc_table *table, size_t row, const void *spelled)
{
    hc_print(printer, table->first_row + row ? ",\n {" : "{");
    print_members(printer, table, row, spelled);
    hc_print_byte(printer, '}');
}

static void print_line(hc_printer *printer, const hc_table *table, size_t row, const void *spelled)
{
    hc_print_byte(printer, '{');
    print_members(printer, table, row, spelled);
    hc_print(printer, "}\n");
}

void hc_print_json_members(hc_printer *printer, const hc_table *table, size_t row)
{
    layout spelled;
    if (lay_out(table, &spelled))
        print_members(printer, table, row, &spelled);
    else
        printer->failed = true;
    free_layout(&spelled);
}

void hc_print_json_array(hc_printer *printer, const hc_table *table)
{
    layout spelled;
    printer->failed |= !lay_out(table, &spelled);
    hc_print_byte(printer, '[');
    for (size_t row = 0; row < hc_table_rows(table) && !printer->failed; row++)
        print_element(printer, table, row, &spelled);
    hc_print_byte(printer, ']');
    free_layout(&spelled);
}

static hc_status write_rows(const hc_table *table, hc_row_printer *print, hc_replacement *file, hc_error *error)
{
    layout spelled;
    hc_status status = lay_out(table, &spelled) ? hc_print_rows(table, (hc_row_format){print, &spelled}, file, error)
                                                : hc_fail_no_memory(error);
    free_layout(&spelled);
    return status;
}

hc_status hc_write_json(const hc_table *table, hc_replacement *file, hc_error *error)
{
    HC_TRY(hc_replacement_write(file, hc_view_of("["), error));
    HC_TRY(write_rows(table, print_element, file, error));
    return hc_replacement_write(file, hc_view_of("]\n"), error);
}

hc_status hc_write_json_lines(const hc_table *table, hc_replacement *file, hc_error *error)
{
    return write_rows(table, print_line, file, error);
}
