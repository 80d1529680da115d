#include "input/text/staging.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text/utf8.h"
#include "input/text/lines.h"

hc_status hc_staging_begin(hc_staging *staging, size_t column_count, hc_view text, size_t start, hc_error *error)
{
    if (column_count > staging->column_capacity) {
        hc_staged_column *columns = HC_TRY_ALLOC(realloc(staging->columns, column_count * sizeof *columns), error);
        memset(columns + staging->column_capacity, 0, (column_count - staging->column_capacity) * sizeof *columns);
        staging->columns = columns;
        staging->column_capacity = column_count;
    }
    staging->text = text;
    staging->start = start;
    staging->column_count = column_count;
    for (size_t i = 0; i < column_count; i++)
        staging->columns[i].cells = staging->columns[i].present = 0;
    staging->end = hc_skip_line_ends(text, start);
    staging->met_bad_row = false;
    staging->skipped_rows = 0;
    for (hc_passed_line kind = 0; kind < HC_PASSED_KINDS; kind++)
        staging->first_passed[kind] = HC_NOWHERE;
    /* Staged values point into it, so it must not move later. */
    HC_TRY(hc_buffer_reserve(&staging->rewritten, text.size, error));
    staging->spare = staging->rewritten.data;
    return HC_OK;
}

hc_status hc_staged_column_reserve(hc_staged_column *column, size_t more_cells, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&column->values, (column->present + more_cells) * sizeof(hc_view), error));
    return hc_buffer_reserve(&column->valid, column->cells + more_cells, error);
}

hc_status hc_staging_reserve(hc_staging *staging, size_t more_cells, hc_error *error)
{
    for (size_t i = 0; i < staging->column_count; i++)
        HC_TRY(hc_staged_column_reserve(&staging->columns[i], more_cells, error));
    return HC_OK;
}

void hc_staging_cut(hc_staging *staging, size_t cells)
{
    for (hc_staged_column *column = staging->columns; column < staging->columns + staging->column_count; column++)
        while (column->cells > cells)
            column->present -= column->valid.data[--column->cells];
}

void hc_staging_free(hc_staging *staging)
{
    for (size_t i = 0; i < staging->column_capacity; i++) {
        hc_buffer_free(&staging->columns[i].values);
        hc_buffer_free(&staging->columns[i].valid);
    }
    free(staging->columns);
    hc_buffer_free(&staging->rewritten);
    hc_buffer_free(&staging->row_notes);
    hc_buffer_free(&staging->marks);
    *staging = (hc_staging){0};
}

static hc_status deliver_values(const hc_staging *staging, const hc_type *types, hc_sink *sink, hc_cell_place *refused,
                                hc_error *error)
{
    for (size_t i = 0; i < staging->column_count; i++) {
        const hc_staged_column *column = &staging->columns[i];
        if (!column->cells)
            continue;
        hc_values values = {types ? types[i] : HC_TYPE_TEXT, column->values.data, column->present};
        sink->failed_value = SIZE_MAX;
        hc_status status = sink->take_values(sink, i, &values, values.count, column->cells - values.count, error);
        if (status != HC_OK && sink->failed_value < values.count)
            *refused = (hc_cell_place){i, hc_row_of_value(column->valid.data, sink->failed_value)};
        HC_TRY(status);
    }
    return HC_OK;
}

/* Moves `column` on from the batch before to the given rows. */
static void slice_column(const hc_staged_column *staged, hc_type type, size_t first, size_t rows, hc_column *column)
{
    const uint8_t *data = first ? column->values.data + column->present * sizeof(hc_view) : staged->values.data;
    const uint8_t *valid = staged->valid.data + first;
    size_t present = rows;
    if (staged->present < staged->cells)
        for (size_t i = 0; i < rows; i++)
            present -= !valid[i];
    *column = (hc_column){{type, data, present}, .valid = present < rows ? valid : NULL, .present = present};
}

static hc_status deliver_rows(const hc_staging *staging, const hc_type *types, hc_sink *sink, hc_buffer *scratch,
                              hc_cell_place *refused, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(scratch, staging->column_count * sizeof(hc_column), error));
    hc_column *columns = (hc_column *)scratch->data;
    size_t rows = staging->columns[0].cells;
    for (size_t first = 0; first < rows; first += HC_BATCH_ROWS) {
        hc_batch batch = {.rows = HC_MIN(rows - first, (size_t)HC_BATCH_ROWS), .columns = columns};
        for (size_t i = 0; i < staging->column_count; i++) {
            assert(staging->columns[i].cells == rows);
            slice_column(&staging->columns[i], types[i], first, batch.rows, &columns[i]);
        }
        size_t failed_row = SIZE_MAX;
        hc_status status = sink->take_rows(sink, &batch, &failed_row, error);
        if (status != HC_OK && failed_row < batch.rows)
            *refused = (hc_cell_place){0, first + failed_row};
        HC_TRY(status);
    }
    return HC_OK;
}

static hc_status check_utf8(const hc_staging *staging, size_t place, hc_cell_place *refused, hc_error *error)
{
    const hc_staged_column *column = &staging->columns[place];
    const hc_view *values = (const hc_view *)column->values.data;
    for (size_t i = 0; i < column->present; i++) {
        if (hc_is_utf8(values[i].data, values[i].size))
            continue;
        *refused = (hc_cell_place){place, hc_row_of_value(column->valid.data, i)};
        return hc_fail_not_utf8(values[i], error);
    }
    return HC_OK;
}

hc_status hc_staging_deliver(const hc_staging *staging, const hc_selection *selection, const hc_type *types,
                             hc_sink *sink, hc_buffer *scratch, hc_cell_place *refused, hc_error *error)
{
    assert(!staging->met_bad_row && staging->column_count == selection->count);
    *refused = (hc_cell_place){0, HC_NOWHERE};
    for (size_t place = 0; selection->uses && place < selection->count; place++)
        if (selection->uses[place] & HC_USE_AS_UTF8)
            HC_TRY(check_utf8(staging, place, refused, error));
    return selection->aligned ? deliver_rows(staging, types, sink, scratch, refused, error)
                              : deliver_values(staging, types, sink, refused, error);
}
