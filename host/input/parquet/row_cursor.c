#include "input/parquet/row_cursor.h"

enum {
    RELEASED_AT_ONCE = 2 << 20
};

static hc_status next_page(const hc_pq_step *step, hc_pq_row_cursor *cursor, hc_error *error)
{
    hc_pq_page_finder *finder = &cursor->finder;
    if (finder->offset - cursor->released >= RELEASED_AT_ONCE) {
        hc_pq_release(step->file, cursor->released, finder->offset);
        cursor->released = finder->offset;
    }
    hc_tally_enter(step->tally, HC_STAGE_READ);
    cursor->is_open = false;
    cursor->next_row = finder->chunk->entries - finder->entries_left;
    HC_TRY(hc_pq_next_page(step->file, finder, &cursor->column.window, &cursor->page, error));
    cursor->page_end_row = finder->chunk->entries - finder->entries_left;
    return HC_OK;
}

/* Goes by the page index. Of the pages before that of `row`, only the dictionary's header is fetched. */
static hc_status jump_to_page(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, hc_error *error)
{
    hc_pq_page_finder *finder = &cursor->finder;
    hc_pq_window *window = &cursor->column.window;
    const hc_pq_indexed_page *first = hc_pq_page_index_find(&cursor->index, 0);
    const hc_pq_indexed_page *wanted = hc_pq_page_index_find(&cursor->index, row);
    if (finder->offset < first->offset) {
        uint64_t wanted_end = window->wanted_end;
        window->wanted_end = 0;
        HC_TRY(next_page(step, cursor, error));
        window->wanted_end = wanted_end;
    }
    bool fits = finder->offset <= wanted->offset;
    if (fits) {
        finder->offset = wanted->offset;
        finder->entries_left = finder->chunk->entries - wanted->first_row;
        HC_TRY(next_page(step, cursor, error));
    }
    if (fits && cursor->page_end_row == wanted->end_row)
        return HC_OK;
    hc_error_set(error, "it is not the page that the page index describes");
    return hc_pq_at_page(HC_BAD_INPUT, step->file, finder->chunk, wanted->offset, error);
}

static hc_status find_page(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, hc_error *error)
{
    if (cursor->index.count)
        return jump_to_page(step, cursor, row, error);
    while (cursor->page_end_row <= row) {
        HC_TRY(next_page(step, cursor, error));
        /* A remote dictionary is loaded while it is in the window, which saves fetching it again. */
        if (cursor->page.type == HC_PQ_DICTIONARY_PAGE && step->file->source->least_fetch)
            HC_TRY(hc_pq_column_load_dictionary(step, &cursor->column, &cursor->page, error));
    }
    return HC_OK;
}

static hc_status open_page(const hc_pq_step *step, hc_pq_row_cursor *cursor, hc_error *error)
{
    const hc_pq_page *page = &cursor->page;
    if (cursor->is_open)
        return HC_OK;
    if (hc_pq_page_uses_dictionary(page))
        HC_TRY(hc_pq_column_load_dictionary(step, &cursor->column, &cursor->finder.dictionary, error));
    hc_view stored;
    HC_TRY(hc_pq_column_fetch(step, &cursor->column, page, &stored, error));
    HC_TRY(hc_pq_column_open_page(step, &cursor->column, page, stored, error));
    cursor->is_open = true;
    cursor->values_left = cursor->column.levels.values;
    return HC_OK;
}

/* Only shared prefixes can make a batch too large for memory. */
static size_t most_at_once(const hc_pq_row_cursor *cursor)
{
    return cursor->page.encoding == HC_PQ_DELTA_BYTE_ARRAY ? cursor->column.decoder.most_at_once : HC_BATCH_ROWS;
}

hc_status hc_pq_row_cursor_limit(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, size_t *rows,
                                 hc_error *error)
{
    if (cursor->page_end_row <= row)
        HC_TRY(find_page(step, cursor, row, error));
    if (cursor->page.encoding == HC_PQ_DELTA_BYTE_ARRAY)
        HC_TRY(open_page(step, cursor, error));
    *rows = HC_MIN(*rows, HC_MIN(cursor->page_end_row - row, most_at_once(cursor)));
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
    cursor->next_row += rows;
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
    return HC_OK;
}

static hc_status read_from(hc_pq_row_cursor *cursor, uint64_t row, size_t rows, hc_column *column, hc_error *error)
{
    while (cursor->next_row < row)
        HC_TRY(read_rows(cursor, HC_MIN(row - cursor->next_row, most_at_once(cursor)), column, error));
    HC_TRY(read_rows(cursor, rows, column, error));
    column->new_dictionary = column->indices && !cursor->dictionary_given;
    cursor->dictionary_given |= column->new_dictionary;
    return HC_OK;
}

hc_status hc_pq_row_cursor_read(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, size_t rows,
                                hc_column *column, hc_error *error)
{
    HC_TRY(open_page(step, cursor, error));
    hc_tally_enter(step->tally, HC_STAGE_DECODE);
    return hc_pq_at_page(read_from(cursor, row, rows, column, error), step->file, cursor->column.chunk,
                         cursor->page.offset, error);
}

void hc_pq_row_cursor_start(hc_pq_row_cursor *cursor)
{
    const hc_pq_chunk *chunk = cursor->finder.chunk;
    hc_pq_column_start(&cursor->column, chunk);
    hc_pq_window_reset(&cursor->column.window, chunk->end);
    cursor->page_end_row = 0;
    cursor->index.count = 0;
    cursor->released = cursor->finder.offset;
    cursor->dictionary_given = false;
}

void hc_pq_row_cursor_aim(hc_pq_row_cursor *cursor, uint64_t end_row)
{
    if (cursor->index.count)
        cursor->column.window.wanted_end = hc_pq_page_index_find(&cursor->index, end_row - 1)->end;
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
    hc_pq_page_index_free(&cursor->index);
}
