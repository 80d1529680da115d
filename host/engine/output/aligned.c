/* The formats for people and for shells: aligned columns, and bare values. */
#include <stdlib.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "engine/output/formats.h"

/* One long value should not push every row off the screen. */
enum {
    WIDEST_COLUMN = 60,
    GAP = 2
};

#define HEADING SIZE_MAX

static void print_grouped(hc_printer *printer, uint64_t count)
{
    if (count < 1000) {
        hc_print_count(printer, count);
        return;
    }
    print_grouped(printer, count / 1000);
    const uint8_t group[] = {',', '0' + count / 100 % 10, '0' + count / 10 % 10, '0' + count % 10};
    hc_print_bytes(printer, (hc_view){group, sizeof group});
}

void hc_print_cell(hc_printer *printer, const hc_table *table, size_t row, size_t field, bool grouped)
{
    const hc_table_field *cells = &table->fields[field];
    bool is_real = cells->type == HC_CELL_REAL;
    if (hc_field_is_null(cells, row))
        hc_print(printer, !hc_field_is_group(cells) ? "-" : hc_field_is_rolled_up(cells, row) ? "(all)" : "(null)");
    else if (hc_field_shows_text(cells))
        hc_print_escaped(printer, hc_printer_label(printer, cells, row));
    else if (cells->type == HC_CELL_BOOLEAN)
        hc_print_value(printer, cells, row);
    else if (is_real && (hc_field_real(cells, row) < 1e4 || hc_field_real(cells, row) >= 1e18))
        hc_print_real(printer, hc_field_real(cells, row), 4);
    else
        (grouped ? print_grouped : hc_print_count)(printer, is_real ? (uint64_t)(hc_field_real(cells, row) + 0.5)
                                                                    : hc_load_le64(hc_field_cell(cells, row)));
}

/* The columns that the text from `start` on takes on a terminal. It has been escaped, so it is UTF-8. */
static size_t width_from(const hc_printer *printer, size_t start)
{
    size_t width = 0;
    for (size_t at = start; at < printer->text.size;) {
        uint32_t code;
        size_t length = hc_decode_utf8(printer->text.data + at, printer->text.size - at, &code);
        width += length > 1 ? (size_t)utf8proc_charwidth((int32_t)code) : 1;
        at += length ? length : 1;
    }
    return width;
}

void hc_printer_align(hc_printer *printer, size_t start, size_t columns, bool to_right)
{
    size_t width = width_from(printer, start);
    if (width >= columns || !hc_printer_reserve(printer, columns - width))
        return;
    size_t spaces = columns - width;
    uint8_t *gap = printer->text.data + (to_right ? start : printer->text.size);
    if (to_right)
        memmove(gap + spaces, gap, printer->text.size - start);
    memset(gap, ' ', spaces);
    printer->text.size += spaces;
}

static void print_entry(hc_printer *printer, const hc_table *table, size_t row, size_t field)
{
    if (row == HEADING)
        hc_print_escaped(printer, hc_view_of(hc_table_heading(table, field)));
    else
        hc_print_cell(printer, table, row, field, true);
}

static void print_aligned_row(hc_printer *printer, const hc_table *table, size_t row, const void *style)
{
    const _Atomic size_t *widths = style;
    size_t end_of_last_entry = printer->text.size;
    for (size_t field = 0; field < table->field_count; field++) {
        size_t start = printer->text.size;
        bool is_number = !hc_field_shows_text(&table->fields[field]);
        print_entry(printer, table, row, field);
        size_t end = printer->text.size;
        hc_printer_align(printer, start, widths[field], is_number);
        if (end > start)
            end_of_last_entry = is_number ? printer->text.size : end;
        hc_print(printer, "  ");
    }
    printer->text.size = end_of_last_entry;
    hc_print_byte(printer, '\n');
}

static bool holds_counts(const hc_table_field *field)
{
    return field->type == HC_CELL_INTEGER && !field->label;
}

/* The largest count is the widest. */
static size_t width_of_counts(const hc_table_field *field)
{
    uint64_t largest = 0;
    for (size_t row = 0; row < field->length; row++)
        largest = HC_MAX(largest, ((const uint64_t *)field->cells.data)[row]);
    uint8_t space[HC_NUMBER_SPACE];
    size_t digits = (size_t)(hc_spell_count(space, largest) - space);
    return digits + (digits - 1) / 3;
}

/* It leaves no text, and only widens the columns. */
static void measure_row(hc_printer *printer, const hc_table *table, size_t row, const void *style)
{
    _Atomic size_t *widths = (_Atomic size_t *)style;
    for (size_t field = 0; field < table->field_count; field++) {
        if (row != HEADING && holds_counts(&table->fields[field]))
            continue;
        print_entry(printer, table, row, field);
        size_t width = width_from(printer, 0);
        width = HC_MIN(width, WIDEST_COLUMN);
        printer->text.size = 0;
        for (size_t known = widths[field]; known < width;)
            atomic_compare_exchange_weak(&widths[field], &known, width);
    }
}

static hc_status write_with_widths(const hc_table *table, _Atomic size_t *widths, hc_replacement *file, hc_error *error)
{
    for (size_t field = 0; field < table->field_count; field++)
        if (holds_counts(&table->fields[field]))
            widths[field] = width_of_counts(&table->fields[field]);
    HC_TRY(hc_print_rows(table, (hc_row_format){measure_row, (const void *)widths}, file, error));
    hc_printer heading = {0};
    measure_row(&heading, table, HEADING, (const void *)widths);
    print_aligned_row(&heading, table, HEADING, (const void *)widths);
    HC_TRY(hc_printer_end(&heading, file, error));
    return hc_print_rows(table, (hc_row_format){print_aligned_row, (const void *)widths}, file, error);
}

hc_status hc_write_aligned(const hc_table *table, hc_replacement *file, hc_error *error)
{
    void *widths = calloc(table->field_count + 1, sizeof(_Atomic size_t));
    hc_status status = widths ? write_with_widths(table, widths, file, error) : hc_fail_no_memory(error);
    free(widths);
    return status;
}

static void print_plain_row(hc_printer *printer, const hc_table *table, size_t row, const void *style)
{
    size_t estimate = *(const size_t *)style;
    size_t end = estimate == SIZE_MAX ? table->field_count : estimate + 1;
    for (size_t field = estimate == SIZE_MAX ? 0 : estimate; field < end; field++) {
        hc_print_cell(printer, table, row, field, false);
        hc_print_byte(printer, field + 1 < end ? '\t' : '\n');
    }
}

hc_status hc_write_plain(const hc_table *table, hc_replacement *file, hc_error *error)
{
    return hc_print_rows(table, (hc_row_format){print_plain_row, &(size_t){hc_table_find(table, "estimate")}}, file,
                         error);
}

void hc_print_record(hc_printer *printer, const hc_table *table)
{
    size_t widest = 0;
    for (size_t field = 0; field < table->field_count; field++)
        widest = HC_MAX(widest, strlen(table->fields[field].name));
    for (size_t field = 0; field < table->field_count; field++) {
        size_t start = printer->text.size;
        hc_print(printer, table->fields[field].name);
        hc_printer_align(printer, start, widest + GAP, false);
        hc_print_cell(printer, table, 0, field, true);
        hc_print_byte(printer, '\n');
    }
}
