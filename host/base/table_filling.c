/* Fills a table on several threads.
 *
 * Each thread fills a small table of its own, and copies its cells to their place in the large one. The texts' bytes
 * have no place until the rows before them are known, so they are appended in turn. */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/parallel.h"
#include "base/table.h"

enum {
    PAGE = 4096,
    WORTH_HUGE_PAGES = 2 << 20
};

typedef struct {
    hc_table *table;
    hc_row_source rows;
    hc_table **parts; /* for each thread */
} filling;

static hc_table *create_part(const hc_table *table)
{
    hc_table *part = hc_table_create();
    for (const hc_table_field *field = table->fields; field < table->fields + table->field_count; field++) {
        hc_table_field *copy = hc_table_add_typed_field(part, field->type, "%s", "");
        if (copy) {
            copy->scale = field->scale;
            copy->bucket = field->bucket;
            copy->label = field->label;
        }
    }
    return part;
}

static size_t first_offset_size(const hc_table_field *field)
{
    return hc_field_has_texts(field) ? field->width : 0;
}

hc_status hc_table_fill_part(const hc_table *whole, const hc_row_source *source, size_t first, size_t end,
                             hc_table **part, hc_error *error)
{
    if (!*part)
        HC_TRY(hc_table_finish(create_part(whole), HC_OK, part, error));
    for (hc_table_field *field = (*part)->fields; field < (*part)->fields + whole->field_count; field++) {
        field->length = field->null_count = 0;
        field->bytes.size = field->valid.size = field->kept.size = field->misfits.size = 0;
        field->cells.size = first_offset_size(field);
    }
    (*part)->first_row = first;
    HC_TRY(source->fill(source->context, *part, first, end, error));
    return (*part)->failed ? hc_fail_no_memory(error) : HC_OK;
}

static uint8_t *place_of(const filling *self, size_t field, size_t task)
{
    const hc_table_field *whole = &self->table->fields[field];
    return whole->cells.data + whole->cells.size + task * self->rows.per_task * whole->width;
}

static hc_status fill_part(void *context, size_t task, size_t thread, hc_error *error)
{
    const filling *self = context;
    size_t first = task * self->rows.per_task;
    size_t end = hc_task_end(self->rows.count, self->rows.per_task, task);
    HC_TRY(hc_table_fill_part(self->table, &self->rows, first, end, &self->parts[thread], error));
    const hc_table *part = self->parts[thread];
    for (size_t i = 0; i < part->field_count; i++) {
        const hc_table_field *field = &part->fields[i];
        assert(field->length == end - first);
        memcpy(place_of(self, i, task), field->cells.data + first_offset_size(field), field->length * field->width);
    }
    return HC_OK;
}

static void copy_marks(hc_table *table, hc_table_field *field, const hc_table_field *part)
{
    for (size_t row = 0; part->null_count && row < part->length; row++) {
        if (hc_field_is_null(part, row))
            hc_table_mark_null(table, field, field->length + row);
        if (hc_field_is_rolled_up(part, row))
            hc_table_mark_rolled_up(table, field, field->length + row);
    }
}

/* `cells` is where the part's cells have been copied to. */
static void append_field(hc_table *table, hc_table_field *field, const hc_table_field *part, uint8_t *cells)
{
    size_t bytes_before = field->bytes.size;
    for (size_t row = 0, rows = hc_field_has_texts(part) ? part->length : 0; row < rows; row++)
        ((uint64_t *)cells)[row] += bytes_before;
    hc_error ignored;
    const hc_misfit *misfits = (const hc_misfit *)part->misfits.data;
    for (size_t i = 0; i < part->misfits.size / sizeof *misfits; i++) {
        hc_misfit moved = {field->length + misfits[i].row, bytes_before + misfits[i].offset, misfits[i].size};
        table->failed |= hc_buffer_append(&field->misfits, &moved, sizeof moved, &ignored) != HC_OK;
    }
    table->failed |= hc_buffer_append(&field->bytes, part->bytes.data, part->bytes.size, &ignored) != HC_OK;
    copy_marks(table, field, part);
    field->length += part->length;
    if (part->type == HC_CELL_UNSIGNED)
        field->type = part->type;
}

/* Faults on small pages would cost more than filling them. */
static hc_status reserve_large(hc_buffer *buffer, size_t size, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(buffer, size, error));
    size_t before_page = (uintptr_t)buffer->data % PAGE;
    if (size >= WORTH_HUGE_PAGES)
        madvise(buffer->data - before_page, before_page + buffer->capacity + HC_PADDING, MADV_HUGEPAGE);
    return HC_OK;
}

static hc_status append_part(void *context, size_t task, size_t thread, hc_error *error)
{
    const filling *self = context;
    hc_table *table = self->table;
    for (size_t i = 0; i < table->field_count; i++) {
        hc_table_field *part = &self->parts[thread]->fields[i];
        hc_buffer *bytes = &table->fields[i].bytes;
        HC_TRY(hc_budget_take(&table->budget, part->bytes.size, error));
        if (bytes->size + part->bytes.size > bytes->capacity) {
            size_t tasks_left = hc_task_count(self->rows.count, self->rows.per_task) - task;
            size_t likely = HC_MIN(part->bytes.size * tasks_left, 8 * (bytes->size + part->bytes.size));
            HC_TRY(reserve_large(bytes, bytes->size + likely, error));
        }
        append_field(table, &table->fields[i], part, place_of(self, i, task));
    }
    return table->failed ? hc_fail_no_memory(error) : HC_OK;
}

static hc_status fill_parts(filling *self, size_t threads, hc_error *error)
{
    hc_table *table = self->table;
    for (hc_table_field *field = table->fields; field < table->fields + table->field_count; field++) {
        HC_TRY(hc_budget_take(&table->budget, self->rows.count * field->width, error));
        HC_TRY(reserve_large(&field->cells, field->cells.size + self->rows.count * field->width, error));
    }
    HC_TRY(hc_parallel_in_order(threads, hc_task_count(self->rows.count, self->rows.per_task), fill_part, append_part,
                                self, error));
    for (hc_table_field *field = table->fields; field < table->fields + table->field_count; field++)
        field->cells.size += self->rows.count * field->width;
    return HC_OK;
}

hc_status hc_table_fill(hc_table *table, size_t rows, size_t rows_per_task, size_t threads, hc_rows_filler *fill,
                        void *context, hc_error *error)
{
    if (!table || table->failed)
        return hc_fail_no_memory(error);
    table->threads = threads;
    hc_row_source source = {rows, rows_per_task, fill, context};
    if (table->stream.write) {
        table->streamed = source;
        hc_status status = table->stream.write(table->stream.context, table, error);
        table->streamed = (hc_row_source){0};
        return status;
    }
    threads = HC_MIN(threads, hc_task_count(rows, rows_per_task));
    filling self = {table, source, calloc(threads + 1, sizeof(hc_table *))};
    hc_status status = self.parts ? fill_parts(&self, threads, error) : hc_fail_no_memory(error);
    for (size_t thread = 0; self.parts && thread < threads; thread++)
        hc_table_destroy(self.parts[thread]);
    free(self.parts);
    return status;
}
