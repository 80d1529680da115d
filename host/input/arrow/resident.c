#include "input/arrow/resident.h"

enum {
    ROWS_IN_A_PAGE = 32 * HC_BATCH_ROWS /* each costs a launch */
};

static hc_status name_column(const hc_resident_column *column, hc_status status, hc_error *error)
{
    return hc_at(status, error, "column '%s': ", hc_show(column->rows.name).text);
}

hc_status hc_resident_column_start(hc_resident_column *column, bool may_stay, hc_error *error)
{
    column->batch = 0;
    HC_TRY(name_column(column, hc_arrow_describe(&column->rows, &column->array, error), error));
    column->stays = may_stay && column->array.rows;
    return HC_OK;
}

void hc_resident_column_free(hc_resident_column *column)
{
    hc_buffer_free(&column->positions);
    hc_arrow_copy_free(&column->copy);
}

hc_status hc_resident_column_copy(hc_resident_column *column, uint64_t first, size_t rows, hc_arrow_column *reading,
                                  hc_error *error)
{
    if (column->stays)
        return HC_OK;
    hc_arrow_device_rows wanted = column->rows;
    wanted.first = first;
    wanted.count = rows;
    hc_arrow_column_start(reading, &column->copy.levels->array, rows);
    return name_column(column, hc_arrow_download(&wanted, &column->copy, error), error);
}

hc_status hc_resident_column_send(const hc_resident_column *column, size_t place, hc_decoder *decoder, hc_sink *sink,
                                  hc_error *error)
{
    hc_values all = {HC_TYPE_DEVICE_ROWS, NULL, column->array.rows};
    HC_TRY(decoder->add_array(decoder, &column->array, NULL, error));
    return sink->take_values(sink, place, &all, all.count, 0, error);
}

static bool lacks_row(const hc_resident_column *column, uint64_t batch, uint64_t row)
{
    return column->stays && (column->batch != batch || row >= column->array.first_row + column->array.rows);
}

/* A page is whole batches of rows, but for the slice's last. */
static uint64_t page_rows(const hc_resident_column *column, uint64_t first)
{
    return HC_MIN(column->rows.first + column->rows.count - first, ROWS_IN_A_PAGE);
}

static hc_batch_need need_of(const hc_resident_column *columns, size_t count, uint64_t batch, uint64_t first)
{
    hc_batch_need need = {0};
    for (const hc_resident_column *column = columns; column < columns + count; column++)
        if (lacks_row(column, batch, first))
            need = hc_add_needs(need, (hc_batch_need){.pages = 1, .rows = page_rows(column, first)});
    return need;
}

static hc_status add_page(hc_resident_column *column, hc_decoder *decoder, uint64_t first, hc_error *error)
{
    hc_added_page added;
    column->array.first_row = first;
    column->array.rows = page_rows(column, first);
    HC_TRY(decoder->add_array(decoder, &column->array, &added, error));
    column->batch = decoder->batch;
    column->first_position = added.first_position;
    return HC_OK;
}

hc_status hc_resident_positions(hc_resident_column *columns, size_t count, hc_decoder *decoder, uint64_t first,
                                size_t rows, hc_column *aligned, hc_error *error)
{
    hc_batch_need anew = decoder ? need_of(columns, count, decoder->batch + 1, first) : (hc_batch_need){0};
    bool has_room = !anew.pages || decoder->has_room(decoder, need_of(columns, count, decoder->batch, first));
    if (!has_room)
        HC_TRY(decoder->next_batch(decoder, anew, &has_room, error));
    if (!has_room)
        return hc_fail(error, HC_DEVICE_FAILED, HC_DEVICE_TOO_FULL);
    for (hc_resident_column *column = columns; anew.pages && column < columns + count; column++) {
        if (lacks_row(column, decoder->batch, first))
            HC_TRY(add_page(column, decoder, first, error));
        if (column->stays)
            HC_TRY(hc_column_of_positions(column->first_position + (uint32_t)(first - column->array.first_row), rows,
                                          &column->positions, &aligned[column - columns], error));
    }
    return HC_OK;
}
