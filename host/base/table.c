/* Builds tables. table_filling.c does so on several threads, and table_reading.c reads them. */
#include "base/table.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/parallel.h"

hc_table *hc_table_create(void)
{
    hc_table *table = malloc(sizeof *table);
    if (table)
        *table =
            (hc_table){.threads = 1, .budget.limit = UINT64_MAX, .owners = 1, .labelling = PTHREAD_MUTEX_INITIALIZER};
    return table;
}

hc_table *hc_table_share(const hc_table *table)
{
    hc_table *shared = (hc_table *)table;
    shared->owners++;
    return shared;
}

void hc_table_destroy(hc_table *table)
{
    if (!table || --table->owners)
        return;
    for (size_t i = 0; i < table->field_count; i++) {
        hc_table_field *field = &table->fields[i];
        hc_buffer *buffers[] = {&field->cells, &field->bytes, &field->valid, &field->kept, &field->misfits};
        for (size_t buffer = 0; buffer < HC_LENGTH(buffers); buffer++)
            hc_buffer_free(buffers[buffer]);
        hc_table_destroy(field->as_labels[0]);
        hc_table_destroy(field->as_labels[1]);
        free(field->name);
    }
    hc_budget_close(&table->budget);
    free(table->fields);
    free(table);
}

static inline void append(hc_table *table, hc_buffer *buffer, const void *bytes, size_t size)
{
    hc_error ignored;
    if (hc_buffer_append(buffer, bytes, size, &ignored) != HC_OK)
        table->failed = true;
}

/* Takes the name over. */
static hc_table_field *add_named_field(hc_table *table, hc_cell_type type, char *name)
{
    hc_table_field *fields = name ? reallocarray(table->fields, table->field_count + 1, sizeof *fields) : NULL;
    if (!fields) {
        free(name);
        table->failed = true;
        return NULL;
    }
    table->fields = fields;
    hc_table_field *field = &fields[table->field_count++];
    const char *dot = strchr(name, '.');
    size_t width = type == HC_CELL_BOOLEAN ? 1 : type == HC_CELL_DATE ? 4 : type == HC_CELL_DECIMAL ? 16 : 8;
    *field = (hc_table_field){name, dot ? (size_t)(dot - name) : 0, type, .width = width};
    /* Arrow wants buffers even where there are no rows. */
    append(table, &field->cells, &(uint64_t){0}, hc_field_has_texts(field) ? width : 0);
    append(table, &field->bytes, NULL, 0);
    return field;
}

__attribute__((format(printf, 3, 0))) static hc_table_field *add_field(hc_table *table, hc_cell_type type,
                                                                       const char *name_format, va_list arguments)
{
    char *name;
    return table ? add_named_field(table, type, vasprintf(&name, name_format, arguments) < 0 ? NULL : name) : NULL;
}

hc_table_field *hc_table_add_typed_field(hc_table *table, hc_cell_type type, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    hc_table_field *field = add_field(table, type, name_format, arguments);
    va_end(arguments);
    return field;
}

void hc_table_add_field(hc_table *table, hc_field_type type, const char *name_format, ...)
{
    static const hc_cell_type cell_types[] = {[HC_FIELD_TEXT] = HC_CELL_TEXT,
                                              [HC_FIELD_COUNT] = HC_CELL_INTEGER,
                                              [HC_FIELD_REAL] = HC_CELL_REAL,
                                              [HC_FIELD_BOOLEAN] = HC_CELL_BOOLEAN};
    va_list arguments;
    va_start(arguments, name_format);
    add_field(table, cell_types[type], name_format, arguments);
    va_end(arguments);
}

void *hc_table_put_cells(hc_table *table, size_t count)
{
    hc_table_field *field = hc_table_next_field(table);
    if (!field)
        return NULL;
    hc_error ignored;
    size_t size = field->cells.size;
    if (hc_buffer_reserve(&field->cells, size + count * field->width, &ignored) != HC_OK) {
        table->failed = true;
        return NULL;
    }
    field->cells.size = size + count * field->width;
    field->length += count;
    table->next_field = (table->next_field < table->field_count ? table->next_field : 0) + 1;
    return field->cells.data + size;
}

static void put_cell(hc_table *table, uint64_t value)
{
    /* The buffer's padding takes what is beyond the field's width. */
    const uint64_t widest[2] = {value};
    void *cell = hc_table_put_cells(table, 1);
    if (cell)
        memcpy(cell, widest, sizeof widest);
}

/* New bits are ones. */
static void extend_bits(hc_table *table, hc_buffer *bits, size_t rows)
{
    hc_error ignored;
    size_t size = hc_task_count(rows, 8);
    if (size <= bits->size)
        return;
    table->failed |= hc_buffer_reserve(bits, size, &ignored) != HC_OK;
    if (!table->failed) {
        memset(bits->data + bits->size, 0xff, size - bits->size);
        bits->size = size;
    }
}

static void clear_bit(hc_table *table, hc_buffer *bits, size_t row)
{
    extend_bits(table, bits, row + 1);
    if (!table->failed)
        bits->data[row / 8] &= (uint8_t) ~(1U << row % 8);
}

void hc_table_mark_null(hc_table *table, hc_table_field *field, size_t row)
{
    clear_bit(table, &field->valid, row);
    field->null_count++;
}

void hc_table_mark_rolled_up(hc_table *table, hc_table_field *field, size_t row)
{
    clear_bit(table, &field->kept, row);
}

void hc_table_mark_misfit(hc_table *table, hc_table_field *field, size_t row, hc_view label)
{
    append(table, &field->misfits, &(hc_misfit){row, field->bytes.size, label.size}, sizeof(hc_misfit));
    append(table, &field->bytes, label.data, label.size);
}

void hc_table_put_null(hc_table *table)
{
    hc_table_field *field = hc_table_next_field(table);
    if (!field)
        return;
    hc_table_mark_null(table, field, field->length);
    put_cell(table, hc_field_has_texts(field) ? field->bytes.size : 0);
}

void hc_table_put_counts(hc_table *table, const uint64_t *counts, size_t stride, size_t count)
{
    hc_table_field *field = hc_table_next_field(table);
    uint64_t *cells = hc_table_put_cells(table, count);
    uint64_t all_bits = 0;
    for (size_t i = 0; cells && i < count; i++)
        all_bits |= cells[i] = hc_load_le64((const uint8_t *)counts + i * stride);
    /* Data frames compute better with signed numbers, so a field is unsigned only if it must be. */
    if (all_bits > INT64_MAX)
        field->type = HC_CELL_UNSIGNED;
}

void hc_table_put_count(hc_table *table, uint64_t value)
{
    hc_table_put_counts(table, &value, 0, 1);
}

void hc_table_put_reals(hc_table *table, const double *reals, size_t stride, size_t count)
{
    hc_table_field *field = hc_table_next_field(table);
    double *cells = hc_table_put_cells(table, count);
    for (size_t i = 0; cells && i < count; i++) {
        double real = reals[i * (stride / sizeof real)];
        cells[i] = isfinite(real) ? real : 0;
        if (!isfinite(real))
            hc_table_mark_null(table, field, field->length - count + i);
    }
}

void hc_table_put_real(hc_table *table, double value)
{
    hc_table_put_reals(table, &value, 0, 1);
}

void hc_table_put_text(hc_table *table, hc_view value)
{
    hc_table_field *field = hc_table_next_field(table);
    if (!field)
        return;
    assert(hc_field_has_texts(field));
    append(table, &field->bytes, value.data, value.size);
    put_cell(table, field->bytes.size);
}

/* The copies double, so that a long run takes few of them. */
static void repeat_text(hc_table *table, hc_buffer *bytes, hc_view text, uint64_t *ends, size_t count)
{
    hc_error ignored;
    size_t start = bytes->size;
    size_t size = count * text.size;
    table->failed |= hc_buffer_reserve(bytes, start + size, &ignored) != HC_OK;
    if (table->failed)
        return;
    memcpy(bytes->data + start, text.data, text.size);
    for (size_t done = text.size; done < size; done *= 2)
        memcpy(bytes->data + start + done, bytes->data + start, HC_MIN(done, size - done));
    for (size_t i = 0; i < count; i++)
        ends[i] = start + (i + 1) * text.size;
    bytes->size += size;
}

void hc_table_put_names(hc_table *table, const char *const *names, size_t stride, size_t count)
{
    hc_table_field *field = hc_table_next_field(table);
    uint64_t *ends = hc_table_put_cells(table, count);
    stride /= sizeof *names;
    for (size_t first = 0, end = 0; ends && first < count; first = end) {
        const char *name = names[first * stride];
        while (end < count && names[end * stride] == name)
            end++;
        repeat_text(table, &field->bytes, hc_view_of(name ? name : ""), ends + first, end - first);
        for (size_t i = first; !name && i < end; i++)
            hc_table_mark_null(table, field, field->length - count + i);
    }
}

void hc_table_add_count(hc_table *table, const char *name, uint64_t value)
{
    hc_table_add_field(table, HC_FIELD_COUNT, "%s", name);
    hc_table_put_count(table, value);
}

void hc_table_add_real(hc_table *table, const char *name, double value)
{
    hc_table_add_field(table, HC_FIELD_REAL, "%s", name);
    hc_table_put_real(table, value);
}

void hc_table_add_text(hc_table *table, const char *name, const char *value)
{
    hc_table_add_field(table, HC_FIELD_TEXT, "%s", name);
    hc_table_put_text(table, hc_view_of(value));
}

hc_status hc_table_finish(hc_table *table, hc_status status, hc_table **finished, hc_error *error)
{
    for (size_t i = 0; status == HC_OK && table && i < table->field_count; i++)
        if (table->fields[i].null_count)
            extend_bits(table, &table->fields[i].valid, table->fields[i].length);
    if (status == HC_OK && (!table || table->failed))
        status = hc_fail_no_memory(error);
    if (status == HC_OK)
        hc_budget_close(&table->budget);
    else
        hc_table_destroy(table);
    *finished = status == HC_OK ? table : NULL;
    return status;
}
