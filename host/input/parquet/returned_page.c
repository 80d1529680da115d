#include "input/parquet/returned_page.h"

#include <inttypes.h>

#include "input/parquet/row_cursor.h"

/* Stands in for a file that may be closed by now. Its source holds only the body of the page at hand. */
typedef struct {
    hc_source source;
    hc_view page_body;
    hc_pq_file file;
    hc_field field;
    hc_pq_chunk chunk;
    hc_pq_codecs codecs;
    hc_pq_row_cursor cursor;
} remnant;

static hc_status view_body(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                           hc_error *error)
{
    (void)offset, (void)size, (void)scratch, (void)error;
    *view = ((remnant *)source)->page_body;
    return HC_OK;
}

/* Makes `bytes` the body of a page, and gives the header that they would have in that form. */
static hc_pq_page put_back(remnant *self, const hc_pq_page_note *note, hc_pq_page page, hc_view bytes)
{
    self->page_body = bytes;
    self->chunk.codec = hc_pq_stays_snappy(&note->chunk, &page) ? HC_PQ_SNAPPY : HC_PQ_UNCOMPRESSED;
    hc_pq_window_reset(&self->cursor.column.window, 0);
    page.size -= page.repetition_size;
    page.repetition_size = 0;
    page.stored_size = (int32_t)bytes.size;
    page.has_checksum = false;
    return page;
}

static hc_status name_place(const remnant *self, const hc_pq_page_note *note, hc_status status, size_t failed_row,
                            hc_error *error)
{
    if (note->first_row == HC_PQ_NO_ROW || failed_row == SIZE_MAX)
        return hc_pq_at_page(status, &self->file, &self->chunk, note->page.offset, error);
    hc_error_prepend(error, "%s: row %" PRIu64 ": ", hc_show_name(note->file_name).text,
                     note->chunk.first_row + note->first_row + failed_row + 1);
    return status;
}

static hc_status read_page(remnant *self, hc_returned_page *returned, hc_error *error)
{
    const hc_pq_page_note *note = returned->note;
    hc_pq_step step = {.file = &self->file, .tally = &(hc_tally){0}, .codecs = &self->codecs};
    hc_pq_row_cursor *cursor = &self->cursor;
    bool is_dictionary = note->page.type == HC_PQ_DICTIONARY_PAGE;
    if (hc_pq_page_uses_dictionary(&note->page) || is_dictionary) {
        hc_pq_page dictionary =
            put_back(self, note, note->dictionary, is_dictionary ? returned->bytes : returned->dictionary);
        HC_TRY(hc_pq_column_load_dictionary(&step, &cursor->column, &dictionary, error));
    }
    cursor->page = put_back(self, note, note->page, returned->bytes);
    for (size_t row = 0; !is_dictionary && row < (size_t)note->page.entries; row += HC_BATCH_ROWS) {
        size_t rows = HC_MIN((size_t)note->page.entries - row, HC_BATCH_ROWS);
        size_t failed_row = SIZE_MAX;
        hc_column column;
        HC_TRY(hc_pq_row_cursor_read(&step, cursor, row, rows, &column, error));
        hc_returned_rows decoded = {row, rows, column.values, column.indices, column.valid};
        hc_status status = returned->take(returned, &decoded, &failed_row, error);
        if (status != HC_OK)
            return name_place(self, note, status, failed_row, error);
    }
    return HC_OK;
}

static hc_status decode(hc_returned_page *returned, hc_error *error)
{
    const hc_pq_page_note *note = returned->note;
    remnant self = {.source = {.name = note->file_name, .view = view_body},
                    .file = {.source = &self.source, .options = note->options, .footer.schema.fields = &self.field},
                    .field.name = {note->column_name, note->column_name_size},
                    .chunk = note->chunk,
                    .codecs.isa = note->options->isa};
    self.chunk.leaf = &note->leaf;
    self.chunk.field = 0;
    hc_pq_column_start(&self.cursor.column, &self.chunk);
    hc_status status = read_page(&self, returned, error);
    hc_pq_row_cursor_free(&self.cursor);
    hc_pq_codecs_free(&self.codecs);
    return status;
}

hc_fallback hc_pq_note_page(hc_pq_page_note *note, const hc_pq_file *file, const hc_pq_chunk *chunk,
                            const hc_pq_page *dictionary, const hc_pq_page *page, uint64_t first_row)
{
    hc_view name = file->footer.schema.fields[chunk->field].name;
    *note = (hc_pq_page_note){.file_name = file->source->name,
                              .options = file->options,
                              .chunk = *chunk,
                              .leaf = *chunk->leaf,
                              .dictionary = *dictionary,
                              .page = *page,
                              .first_row = first_row,
                              .column_name_size = HC_MIN(name.size, sizeof note->column_name)};
    if (name.size)
        memcpy(note->column_name, name.data, note->column_name_size);
    return (hc_fallback){decode, {(const uint8_t *)note, sizeof *note}};
}
