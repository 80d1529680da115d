#include "input/parquet/row_cursor.h"

enum {
    RELEASED_AT_ONCE = 2 << 20
};

static hc_status open_next_page(const hc_pq_step *step, hc_pq_row_cursor *cursor, hc_error *error)
{
    if (cursor->finder.offset - cursor->released >= RELEASED_AT_ONCE) {
        hc_pq_release(step->file, cursor->released, cursor->finder.offset);
        cursor->released = cursor->finder.offset;
    }
    hc_pq_page *page = &cursor->page;
    hc_tally_enter(step->tally, HC_STAGE_READ);
    HC_TRY(hc_pq_next_page(step->file, &cursor->finder, &cursor->column.window, page, error));
    if (page->type == HC_PQ_DICTIONARY_PAGE || hc_pq_page_uses_dictionary(page))
        HC_TRY(hc_pq_column_load_dictionary(step, &cursor->column, &cursor->finder.dictionary, error));
    if (page->type == HC_PQ_DICTIONARY_PAGE)
        return HC_OK;
    hc_view stored;
    HC_TRY(hc_pq_column_fetch(step, &cursor->column, page, &stored, error));
    HC_TRY(hc_pq_column_open_page(step, &cursor->column, page, stored, error));
    cursor->rows_left = (size_t)page->entries;
    cursor->values_left = cursor->column.levels.values;
    return HC_OK;
}

hc_status hc_pq_row_cursor_limit(const hc_pq_step *step, hc_pq_row_cursor *cursor, size_t *rows, hc_error *error)
{
    while (!cursor->rows_left)
        HC_TRY(open_next_page(step, cursor, error));
    *rows = HC_MIN(*rows, cursor->rows_left);
    if (!hc_pq_page_uses_dictionary(&cursor->page) && cursor->values_left > cursor->column.decoder.most_at_once)
        *rows = HC_MIN(*rows, cursor->column.decoder.most_at_once);
    return HC_OK;
}

static hc_status read_validity(hc_pq_row_cursor *cursor, size_t rows, hc_column *column, hc_error *error)
{
    column->present = rows;
    if (cursor->column.levels.values < (size_t)cursor->page.entries) {
        HC_TRY(hc_buffer_reserve(&cursor->valid, rows, error));
        HC_TRY(hc_pq_levels_read_valid(&cursor->column.levels, cursor->column.chunk->leaf, rows, cursor->valid.data,
                                       &column->present, error));
        column->valid = column->present < rows ? cursor->valid.data : NULL;
    }
    /* The levels were counted when the page was opened, but a mapped file can change. */
    if (column->present > cursor->values_left)
        return hc_fail(error, HC_BAD_INPUT, "it changed while it was read");
    cursor->rows_left -= rows;
    cursor->values_left -= column->present;
    return HC_OK;
}

static hc_status read_rows(hc_pq_row_cursor *cursor, size_t rows, hc_column *column, hc_error *error)
{
    *column = (hc_column){0};
    HC_TRY(read_validity(cursor, rows, column, error));
    if (!hc_pq_page_uses_dictionary(&cursor->page))
        return hc_pq_decoder_read(&cursor->column.decoder, column->present, &column->values, error);
    HC_TRY(hc_buffer_reserve(&cursor->indices, (rows + HC_PQ_UNPACK_SLACK) * sizeof(uint32_t), error));
    if (!column->present) {
        column->values = (hc_values){cursor->column.chunk->leaf->type, cursor->indices.data, 0};
        return HC_OK;
    }
    uint32_t *indices = (uint32_t *)cursor->indices.data;
    uint32_t greatest = 0;
    HC_TRY(hc_pq_runs_read(&cursor->column.indices, column->present, indices, &greatest, error));
    if (greatest >= cursor->column.dictionary.count)
        return hc_pq_fail_index(&cursor->column, greatest, error);
    column->values = cursor->column.dictionary;
    column->indices = indices;
    column->new_dictionary = !cursor->dictionary_given;
    cursor->dictionary_given = true;
    return HC_OK;
}

hc_status hc_pq_row_cursor_read(const hc_pq_step *step, hc_pq_row_cursor *cursor, size_t rows, hc_column *column,
                                hc_error *error)
{
    return hc_pq_at_page(read_rows(cursor, rows, column, error), step->file, cursor->column.chunk, cursor->page.offset,
                         error);
}

hc_status hc_pq_row_cursor_start(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, hc_error *error)
{
    const hc_pq_chunk *chunk = cursor->finder.chunk;
    hc_pq_column_start(&cursor->column, chunk);
    hc_pq_window_reset(&cursor->column.window, chunk->end);
    cursor->rows_left = 0;
    cursor->released = cursor->finder.offset;
    for (uint64_t at = chunk->entries - cursor->finder.entries_left; at < row;) {
        size_t rows = HC_MIN(row - at, HC_BATCH_ROWS);
        hc_column passed;
        HC_TRY(hc_pq_row_cursor_limit(step, cursor, &rows, error));
        HC_TRY(hc_pq_row_cursor_read(step, cursor, rows, &passed, error));
        at += rows;
    }
    cursor->dictionary_given = false;
    return HC_OK;
}

void hc_pq_row_cursor_finish(const hc_pq_step *step, hc_pq_row_cursor *cursor)
{
    const hc_pq_page *dictionary = &cursor->finder.dictionary;
    if (cursor->column.has_dictionary && dictionary->offset < cursor->released)
        hc_pq_release(step->file, dictionary->offset, hc_pq_page_end(dictionary));
    hc_pq_release(step->file, cursor->released, cursor->finder.offset);
}

void hc_pq_row_cursor_free(hc_pq_row_cursor *cursor)
{
    hc_pq_column_free(&cursor->column);
    hc_buffer_free(&cursor->indices);
    hc_buffer_free(&cursor->valid);
}
