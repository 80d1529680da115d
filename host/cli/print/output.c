/* The formats for people and for shells, and the choice among all four. */
#include "cli/print/output.h"

#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* One long value should not push every row off the screen. */
enum {
    WIDEST_COLUMN = 60,
    GAP = 2
};

hc_status parse_format(const char *name, output_format *format, hc_error *error)
{
    static const char *const names[] = {"table", "csv", "json", "plain"};
    for (*format = 0; *format < HC_LENGTH(names); ++*format)
        if (strcmp(name, names[*format]) == 0)
            return HC_OK;
    return hc_fail(error, HC_BAD_USAGE, "--format cannot be '%s': it takes table, csv, json or plain",
                   hc_show_name(name).text);
}

/* The row SIZE_MAX is the heading. */
static size_t print_entry(FILE *out, const hc_table *table, size_t row, size_t field)
{
    return row == SIZE_MAX ? print_text(out, hc_view_of(field_heading(table, field)))
                           : print_cell(out, table, row, field, true);
}

static void print_aligned_row(FILE *out, const hc_table *table, size_t row, const _Atomic size_t *widths)
{
    size_t spaces = 0;
    for (size_t field = 0; field < hc_table_fields(table); field++) {
        size_t width = print_entry(NULL, table, row, field);
        size_t padding = widths[field] - HC_MIN(width, widths[field]);
        bool is_number = hc_table_field_type(table, field) != HC_FIELD_TEXT;
        for (spaces += is_number ? padding : 0; spaces; spaces--)
            putc_unlocked(' ', out);
        print_entry(out, table, row, field);
        spaces = GAP + (is_number ? 0 : padding);
    }
    putc_unlocked('\n', out);
}

static void print_aligned_rows(FILE *out, const hc_table *table, size_t first, size_t end, const void *widths)
{
    for (size_t row = first; row < end; row++)
        print_aligned_row(out, table, row, widths);
}

/* It prints nothing, and only widens the columns. */
static void measure_rows(FILE *out, const hc_table *table, size_t first, size_t end, const void *style)
{
    (void)out;
    _Atomic size_t *widths = (_Atomic size_t *)style;
    for (size_t row = first; row < end; row++)
        for (size_t field = 0; field < hc_table_fields(table); field++) {
            size_t width = print_entry(NULL, table, row, field);
            width = HC_MIN(width, WIDEST_COLUMN);
            for (size_t known = widths[field]; known < width;)
                atomic_compare_exchange_weak(&widths[field], &known, width);
        }
}

static hc_status print_aligned(FILE *out, const hc_table *table, hc_error *error)
{
    _Atomic size_t *widths = calloc(hc_table_fields(table), sizeof *widths);
    if (!widths)
        return hc_fail_no_memory(error);
    setlocale(LC_CTYPE, "C.UTF-8");
    for (size_t field = 0; field < hc_table_fields(table); field++) {
        size_t width = print_entry(NULL, table, SIZE_MAX, field);
        widths[field] = HC_MIN(width, WIDEST_COLUMN);
    }
    hc_status status = print_rows(out, table, measure_rows, (const void *)widths, error);
    if (status == HC_OK) {
        print_aligned_row(out, table, SIZE_MAX, widths);
        status = print_rows(out, table, print_aligned_rows, (const void *)widths, error);
    }
    free((void *)widths);
    return status;
}

static void print_plain_rows(FILE *out, const hc_table *table, size_t first_row, size_t end_row, const void *style)
{
    (void)style;
    size_t estimate = hc_table_find(table, "estimate");
    size_t first = estimate == SIZE_MAX ? 0 : estimate;
    size_t end = estimate == SIZE_MAX ? hc_table_fields(table) : estimate + 1;
    for (size_t row = first_row; row < end_row; row++)
        for (size_t field = first; field < end; field++) {
            print_cell(out, table, row, field, false);
            putc_unlocked(field + 1 < end ? '\t' : '\n', out);
        }
}

hc_status print_table(FILE *out, const hc_table *table, output_format format, hc_error *error)
{
    if (format == FORMAT_TABLE)
        return print_aligned(out, table, error);
    if (format == FORMAT_PLAIN)
        return print_rows(out, table, print_plain_rows, NULL, error);
    if (format == FORMAT_CSV)
        return print_csv(out, table, false, error);
    putc('[', out);
    HC_TRY(print_rows(out, table, print_json_rows, NULL, error));
    fputs("]\n", out);
    return HC_OK;
}

void print_record(FILE *out, const hc_table *table)
{
    size_t widest = 0;
    for (size_t field = 0; field < hc_table_fields(table); field++)
        widest = HC_MAX(widest, strlen(hc_table_field_name(table, field)));
    for (size_t field = 0; field < hc_table_fields(table); field++) {
        fprintf(out, "%-*s", (int)(widest + GAP), hc_table_field_name(table, field));
        print_cell(out, table, 0, field, true);
        putc('\n', out);
    }
}
