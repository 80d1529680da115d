#include "input/parquet/value_pages.h"

static hc_status take_stored_values(const hc_pq_step *step, hc_pq_column *column, hc_error *error)
{
    hc_values values;
    for (size_t left = column->levels.values; left; left -= values.count) {
        HC_TRY(hc_pq_decoder_read(&column->decoder, HC_MIN(left, column->decoder.most_at_once), &values, error));
        HC_TRY(step->sink->take_values(step->sink, column->chunk->column, &values, values.count, 0, error));
    }
    return HC_OK;
}

static hc_status take_open_page(const hc_pq_step *step, hc_pq_page_reader *reader, const hc_pq_page *page,
                                hc_error *error)
{
    hc_pq_column *column = &reader->column;
    if (column->levels.nulls) {
        _Alignas(hc_view) static const uint8_t no_bytes[HC_PADDING];
        hc_values none = {column->chunk->leaf->type, no_bytes, 0};
        HC_TRY(step->sink->take_values(step->sink, column->chunk->column, &none, 0, column->levels.nulls, error));
    }
    if (hc_pq_page_uses_dictionary(page))
        return hc_pq_used_entries_mark(&reader->used, column, error);
    return take_stored_values(step, column, error);
}

void hc_pq_page_reader_start(hc_pq_page_reader *reader)
{
    reader->used.uses = 0;
    reader->column.any_batches = true;
}

hc_status hc_pq_read_page(const hc_pq_step *step, hc_pq_page_reader *reader, const hc_pq_page *dictionary,
                          const hc_pq_page *page, uint64_t *rows, hc_error *error)
{
    hc_pq_column *column = &reader->column;
    bool is_dictionary = page->type == HC_PQ_DICTIONARY_PAGE;
    if ((is_dictionary || hc_pq_page_uses_dictionary(page)) && dictionary->offset <= page->offset)
        HC_TRY(hc_pq_column_load_dictionary(step, column, dictionary, error));
    if (is_dictionary)
        return HC_OK;
    hc_view stored;
    HC_TRY(hc_pq_column_fetch(step, column, page, &stored, error));
    HC_TRY(hc_pq_column_open_page(step, column, page, stored, error));
    *rows += column->levels.rows;
    return hc_pq_at_page(take_open_page(step, reader, page, error), step->file, column->chunk, page->offset, error);
}

hc_status hc_pq_page_reader_finish(const hc_pq_step *step, hc_pq_page_reader *reader, const hc_pq_page *dictionary,
                                   hc_error *error)
{
    hc_status status = hc_pq_used_entries_hand_over(&reader->used, &reader->column, step->sink, error);
    return hc_pq_at_page(status, step->file, reader->column.chunk, dictionary->offset, error);
}

void hc_pq_page_reader_free(hc_pq_page_reader *reader)
{
    hc_pq_column_free(&reader->column);
    hc_pq_used_entries_free(&reader->used);
}
