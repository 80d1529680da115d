#include "engine/output/printer.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/isa.h"
#include "base/parallel.h"
#include "base/text/utf8.h"

enum {
    BYTES_PER_TASK = 1 << 18,
    KNOWN_LABELS = 1 << 10,
    CELLS_PER_PART = 1 << 12 /* of streamed rows, which are printed while they are in the cache */
};

static hc_status flush(hc_printer *printer, hc_replacement *file, hc_error *error)
{
    hc_view text = hc_buffer_view(&printer->text);
    printer->text.size = 0;
    return printer->failed ? hc_fail_no_memory(error) : hc_replacement_write(file, text, error);
}

static void free_printer(hc_printer *printer)
{
    hc_buffer_free(&printer->text);
    hc_buffer_free(&printer->label);
    hc_buffer_free(&printer->known_labels);
}

hc_status hc_printer_end(hc_printer *printer, hc_replacement *file, hc_error *error)
{
    hc_status status = flush(printer, file, error);
    free_printer(printer);
    return status;
}

uint8_t *hc_spell_share(uint8_t *at, double share)
{
    if (share == 1 || hc_load_le64(&share) == 0)
        return hc_spell_count(at, (uint64_t)share);
    if (!(share >= 1e-4 && share < 0.999))
        return NULL;
    /* The share is mantissa / 2^shift. Whole numbers round it exactly, with a tie going to the even digit. */
    static const uint64_t scales[] = {1000000000, 10000000000, 100000000000, 1000000000000};
    size_t zeros = (size_t)(share < 1e-1) + (share < 1e-2) + (share < 1e-3);
    uint64_t bits = hc_load_le64(&share);
    unsigned shift = 1075 - (unsigned)(bits >> 52);
    __uint128_t scaled = (__uint128_t)((bits & (UINT64_MAX >> 12)) | UINT64_C(1) << 52) * scales[zeros];
    scaled += ((__uint128_t)1 << (shift - 1)) - 1 + (uint64_t)(scaled >> shift & 1);
    uint64_t digits = (uint64_t)(scaled >> shift);
    if (digits >= scales[0])
        return NULL;
    memcpy(at, "0.000", sizeof "0.000");
    at += strlen("0.") + zeros;
    *at = (uint8_t)('0' + digits / 100000000);
    memcpy(at + 1, &(uint64_t){hc_spell_eight_digits(digits % 100000000)}, sizeof(uint64_t));
    for (at += HC_REAL_DIGITS; at[-1] == '0';)
        at--;
    return at;
}

void hc_print_real(hc_printer *printer, double real, int digits)
{
    char spelled[HC_NUMBER_SPACE];
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        printer->failed = true;
        return;
    }
    locale_t before = uselocale(plain);
    snprintf(spelled, sizeof spelled, "%.*g", digits, real);
    uselocale(before);
    freelocale(plain);
    hc_print(printer, spelled);
}

void hc_print_value(hc_printer *printer, const hc_table_field *field, size_t row)
{
    uint8_t space[HC_NUMBER_SPACE];
    const uint8_t *end = field->type == HC_CELL_REAL ? hc_spell_share(space, hc_field_real(field, row)) : NULL;
    if (end)
        hc_print_bytes(printer, (hc_view){space, (size_t)(end - space)});
    else if (field->type == HC_CELL_REAL)
        hc_print_real(printer, hc_field_real(field, row), HC_REAL_DIGITS);
    else if (field->type == HC_CELL_BOOLEAN)
        hc_print(printer, *hc_field_cell(field, row) ? "true" : "false");
    else
        hc_print_count(printer, hc_load_le64(hc_field_cell(field, row)));
}

void hc_print_escaped(hc_printer *printer, hc_view text)
{
    size_t start = 0;
    for (size_t at = 0; at < text.size;) {
        size_t length = hc_printable_length(text.data + at, text.size - at);
        if (!length) {
            char code[sizeof "\\xff"];
            snprintf(code, sizeof code, "\\x%02x", text.data[at]);
            hc_print_bytes(printer, (hc_view){text.data + start, at - start});
            hc_print(printer, code);
            start = at + 1;
        }
        at += length ? length : 1;
    }
    hc_print_bytes(printer, hc_view_from(text, start));
}

static hc_view make_label(hc_printer *printer, const hc_table_field *field, size_t row)
{
    static const uint8_t nothing[HC_PADDING];
    hc_view label = {nothing, 0};
    hc_error ignored;
    printer->failed |= hc_field_label(field, row, &printer->label, &label, &ignored) != HC_OK;
    return label;
}

/* A key's values come again and again, as the days do in each country's rows. So a printer keeps the last label that
 * it has made for each of KNOWN_LABELS places. */
typedef struct {
    uint64_t cell;
    uint32_t meaning; /* all else that the label depends on; 0 for none */
    uint32_t size;
    uint8_t text[HC_NUMBER_SPACE];
} known_label;

hc_view hc_printer_label(hc_printer *printer, const hc_table_field *field, size_t row)
{
    if (!field->label)
        return hc_field_text(field, row);
    hc_error ignored;
    if (field->width > sizeof(uint64_t) || field->misfits.size ||
        (!printer->known_labels.size &&
         hc_buffer_extend_with_zeros(&printer->known_labels, KNOWN_LABELS * sizeof(known_label), &ignored) != HC_OK))
        return make_label(printer, field, row);
    uint64_t cell = hc_load_le64(hc_field_cell(field, row)) & UINT64_MAX >> (64 - 8 * field->width);
    uint32_t meaning = (uint32_t)field->type << 16 | (uint32_t)field->bucket << 8 | field->scale;
    known_label *known =
        (known_label *)printer->known_labels.data + (cell + meaning) * HC_SPREAD / (UINT64_MAX / KNOWN_LABELS + 1);
    if (known->cell != cell || known->meaning != meaning) {
        hc_view label = make_label(printer, field, row);
        if (label.size > sizeof known->text)
            return label;
        *known = (known_label){cell, meaning, (uint32_t)label.size};
        memcpy(known->text, label.data, sizeof known->text);
    }
    return (hc_view){known->text, known->size};
}

bool hc_field_is_group(const hc_table_field *field)
{
    return hc_view_equals((hc_view){(const uint8_t *)field->name, field->section_size}, hc_view_of("group"));
}

const char *hc_table_heading(const hc_table *table, size_t field)
{
    const char *name = table->fields[field].name;
    if (!hc_field_is_group(&table->fields[field]))
        return name;
    return hc_table_find(table, name + strlen("group.")) == SIZE_MAX ? name + strlen("group.") : name;
}

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_printer printer;
    hc_table *part;
} printing_thread;

typedef struct {
    const hc_table *table;
    hc_row_format format;
    hc_replacement *file;
    hc_row_source rows;
    printing_thread *threads;
} printing;

static void print_some(hc_printer *printer, const hc_table *table, size_t first, size_t end, hc_row_format format)
{
    if (format.print_rows)
        format.print_rows(printer, table, first, end, format.style);
    for (size_t row = first; format.print_row && row < end; row++)
        format.print_row(printer, table, row, format.style);
}

static hc_status print_to_memory(void *context, size_t task, size_t thread, hc_error *error)
{
    const printing *self = context;
    printing_thread *mine = &self->threads[thread];
    size_t first = task * self->rows.per_task;
    size_t end = hc_task_end(self->rows.count, self->rows.per_task, task);
    if (!self->rows.fill)
        print_some(&mine->printer, self->table, first, end, self->format);
    for (size_t count; self->rows.fill && first < end; first += count) {
        count = HC_MIN(end - first, 1 + CELLS_PER_PART / self->table->field_count);
        HC_TRY(hc_table_fill_part(self->table, &self->rows, first, first + count, &mine->part, error));
        print_some(&mine->printer, mine->part, 0, count, self->format);
    }
    return HC_OK;
}

static hc_status write_out(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)task;
    const printing *self = context;
    return flush(&self->threads[thread].printer, self->file, error);
}

hc_status hc_print_rows(const hc_table *table, hc_row_format format, hc_replacement *file, hc_error *error)
{
    hc_row_source rows = table->streamed;
    if (!rows.fill)
        rows = (hc_row_source){hc_table_rows(table), 1 + BYTES_PER_TASK / hc_table_row_size(table)};
    size_t tasks = hc_task_count(rows.count, rows.per_task);
    size_t threads = HC_MIN(table->threads, tasks + 1);
    printing self = {table, format, file, rows, hc_calloc_lines(threads, sizeof *self.threads)};
    if (!self.threads)
        return hc_fail_no_memory(error);
    hc_status status = hc_parallel_in_order(threads, tasks, print_to_memory, write_out, &self, error);
    for (size_t thread = 0; thread < threads; thread++) {
        free_printer(&self.threads[thread].printer);
        hc_table_destroy(self.threads[thread].part);
    }
    free(self.threads);
    return status;
}
