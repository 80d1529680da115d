#include "input/parquet/offload.h"

#include "input/parquet/returned_page.h"

/* What one core takes, as measured on random UUIDs. */
#define SNAPPY_SECONDS_PER_BYTE 0.7e-9 /* that it makes */
#define SHRUNK_AT_FULL_COST 0.1        /* by Snappy, as those are */
#define TEXT_SECONDS_PER_BYTE 0.25e-9  /* to find and hash plain texts */
#define FEED_SECONDS_PER_BYTE 0.15e-9  /* to copy it for a device */
#define FEED_SECONDS_PER_ROW 0.5e-9    /* beyond what the host would spend on the row anyway */

enum {
    LEAST_GAIN = 2, /* the host would take so many times as long as it takes to feed a device */
    MOST_SNAPPY_RATIO = 22,
    /* A page is the work of one block of threads, which for a larger one could outlast the rest of the run. */
    MOST_OPTIONAL_PAGE_BYTES = 8 << 20
};

static bool is_only_hashed(const hc_pq_file *file, const hc_pq_chunk *chunk)
{
    return hc_is_only_hashed(file->selection, chunk->column) && !chunk->leaf->list_depth && !chunk->leaf->widening;
}

/* Only Snappy is expanded by the device. Where it has saved nothing, it is a copy that costs next to nothing. */
double hc_pq_device_saving(const hc_pq_file *file, const hc_pq_chunk *chunk)
{
    double stored = (double)(chunk->end - chunk->start);
    double expanded = (double)chunk->expanded_size;
    bool is_snappy = chunk->codec == HC_PQ_SNAPPY;
    /* Indices into a dictionary take up to 4 bytes, and the host is quick at those. */
    double values = HC_MAX(expanded - 4.0 * (double)chunk->entries, 0);
    double shrunk = is_snappy && stored < expanded ? 1 - stored / expanded : 0;
    double on_host = values * SNAPPY_SECONDS_PER_BYTE * HC_MIN(shrunk / SHRUNK_AT_FULL_COST, 1) +
                     (chunk->leaf->type.storage == HC_STORED_VIEW ? values * TEXT_SECONDS_PER_BYTE : 0);
    double feeding =
        (is_snappy ? stored : expanded) * FEED_SECONDS_PER_BYTE + (double)chunk->entries * FEED_SECONDS_PER_ROW;
    return is_only_hashed(file, chunk) && on_host >= LEAST_GAIN * feeding ? on_host - feeding : 0;
}

hc_status hc_pq_find_decoder(hc_pq_step *step, double share, hc_error *error)
{
    const hc_pq_file *file = step->file;
    hc_sink *sink = step->sink;
    double saved_per_byte = share * file->device_saving / (double)file->source->size;
    return sink->find_decoder ? sink->find_decoder(sink, saved_per_byte, &step->decoder, error) : HC_OK;
}

static hc_pq_codec codec_of(const hc_pq_chunk *chunk, const hc_pq_page *page)
{
    return page->compressed ? chunk->codec : HC_PQ_UNCOMPRESSED;
}

static bool suits(const hc_decoder *decoder, const hc_pq_chunk *chunk, const hc_pq_page *page)
{
    size_t levels = (size_t)page->repetition_size + (size_t)page->definition_size;
    bool cannot_expand = codec_of(chunk, page) == HC_PQ_SNAPPY &&
                         (size_t)page->size - levels > ((size_t)page->stored_size - levels) * MOST_SNAPPY_RATIO;
    return (page->encoding == HC_PQ_PLAIN || hc_pq_page_uses_dictionary(page)) &&
           (page->definition_encoding == HC_PQ_RLE || !chunk->leaf->value_level) && !cannot_expand &&
           HC_MAX(page->size, page->stored_size) <=
               (decoder->is_optional ? MOST_OPTIONAL_PAGE_BYTES : HC_MOST_DECODED_PAGE_BYTES);
}

static bool has_indices(const hc_pq_page *page)
{
    return page->type != HC_PQ_DICTIONARY_PAGE && hc_pq_page_uses_dictionary(page);
}

static bool device_takes(const hc_pq_step *step, const hc_pq_chunk *chunk, const hc_pq_page *dictionary,
                         const hc_pq_page *page)
{
    const hc_decoder *decoder = step->decoder;
    return decoder && !decoder->is_unwanted && is_only_hashed(step->file, chunk) &&
           decoder->knows_type(chunk->leaf->type) &&
           (!decoder->is_optional || hc_pq_device_saving(step->file, chunk) > 0) && suits(decoder, chunk, page) &&
           (!has_indices(page) ||
            (dictionary->offset && dictionary->offset <= page->offset && suits(decoder, chunk, dictionary)));
}

static hc_encoded_page describe(const hc_pq_chunk *chunk, const hc_pq_page *page)
{
    int32_t levels = page->repetition_size + page->definition_size;
    return (hc_encoded_page){.role = page->type == HC_PQ_DICTIONARY_PAGE ? HC_DICTIONARY_PAGE
                                     : has_indices(page)                 ? HC_INDEX_PAGE
                                                                         : HC_PLAIN_PAGE,
                             .type = chunk->leaf->type,
                             .value_level = chunk->leaf->value_level,
                             .entries = (uint32_t)page->entries,
                             /* In nested columns, writers differ on what this counts. */
                             .nulls = chunk->leaf->value_level <= 1 ? (uint32_t)HC_MAX(page->nulls, 0) : 0,
                             .has_levels_apart = page->type == HC_PQ_DATA_PAGE_V2,
                             .levels_size = (uint32_t)page->definition_size,
                             .snappy_size =
                                 hc_pq_stays_snappy(chunk, page) ? (uint32_t)(page->stored_size - levels) : 0,
                             .body_size = (uint32_t)(page->size - levels)};
}

static hc_pq_sent_page *record_of(hc_pq_column *column, const hc_pq_page *page)
{
    return page->type == HC_PQ_DICTIONARY_PAGE ? &column->sent_dictionary : &column->sent_page;
}

static bool is_in_batch(hc_pq_column *column, const hc_pq_page *page, uint64_t batch)
{
    return record_of(column, page)->batch == batch && record_of(column, page)->offset == page->offset;
}

/* What the batch of that number lacks of the page and its dictionary. */
static hc_batch_need need_of(hc_pq_column *column, const hc_pq_page *dictionary, const hc_pq_page *page, uint64_t batch)
{
    if (is_in_batch(column, page, batch))
        return (hc_batch_need){0};
    hc_encoded_page encoded = describe(column->chunk, page);
    return hc_add_needs(hc_need_of_page(&encoded),
                        has_indices(page) ? need_of(column, dictionary, dictionary, batch) : (hc_batch_need){0});
}

static hc_status fill_room(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, uint8_t *room,
                           hc_error *error)
{
    const hc_pq_chunk *chunk = column->chunk;
    hc_encoded_page encoded = describe(chunk, page);
    bool is_plain = codec_of(chunk, page) == HC_PQ_UNCOMPRESSED && page->stored_size == page->size;
    if (!page->repetition_size && (encoded.snappy_size || is_plain))
        return hc_pq_column_fetch_into(step, column, page, room, error);
    hc_view stored;
    HC_TRY(hc_pq_column_fetch(step, column, page, &stored, error));
    stored = hc_view_from(stored, (size_t)page->repetition_size);
    memcpy(room, stored.data, encoded.levels_size + encoded.snappy_size);
    if (encoded.snappy_size)
        return HC_OK;
    hc_tally_enter(step->tally, HC_STAGE_DECOMPRESS);
    hc_status status =
        hc_pq_decompress_into(step->codecs, codec_of(chunk, page), hc_view_from(stored, encoded.levels_size),
                              room + encoded.levels_size, encoded.body_size, error);
    return hc_pq_at_page(status, step->file, chunk, page->offset, error);
}

/* `first_row` is the page's in the row group, or HC_PQ_NO_ROW. */
static hc_status send(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *dictionary,
                      const hc_pq_page *page, uint64_t first_row, hc_error *error)
{
    hc_decoder *decoder = step->decoder;
    if (is_in_batch(column, page, decoder->batch))
        return HC_OK;
    if (has_indices(page))
        HC_TRY(send(step, column, dictionary, dictionary, HC_PQ_NO_ROW, error));
    hc_pq_page_note note;
    hc_encoded_page encoded = describe(column->chunk, page);
    encoded.dictionary = column->sent_dictionary.number;
    encoded.fallback = hc_pq_note_page(&note, step->file, column->chunk, dictionary, page, first_row);
    hc_added_page added;
    HC_TRY(decoder->add_page(decoder, &encoded, &added, error));
    *record_of(column, page) = (hc_pq_sent_page){decoder->batch, page->offset, added.number, added.first_position};
    HC_TRY(fill_room(step, column, page, added.room, error));
    hc_tally_enter(step->tally, HC_STAGE_DECODE);
    return HC_OK;
}

static hc_status start_batch(const hc_pq_step *step, hc_batch_need need, bool *has_room, hc_error *error)
{
    hc_stage stage = hc_tally_enter(step->tally, HC_STAGE_HASH);
    HC_TRY(step->decoder->next_batch(step->decoder, need, has_room, error));
    hc_tally_enter(step->tally, stage);
    return HC_OK;
}

hc_status hc_pq_offload_page(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *dictionary,
                             const hc_pq_page *page, bool *taken, hc_error *error)
{
    hc_decoder *decoder = step->decoder;
    *taken = device_takes(step, column->chunk, dictionary, page);
    if (*taken && !decoder->has_room(decoder, need_of(column, dictionary, page, decoder->batch)))
        HC_TRY(start_batch(step, need_of(column, dictionary, page, decoder->batch + 1), taken, error));
    if (!*taken)
        return HC_OK;
    HC_TRY(send(step, column, dictionary, page, HC_PQ_NO_ROW, error));
    if (page->type == HC_PQ_DICTIONARY_PAGE)
        return HC_OK;
    hc_values all = {HC_TYPE_DEVICE_ROWS, NULL, (size_t)page->entries};
    return step->sink->take_values(step->sink, column->chunk->column, &all, all.count, 0, error);
}

static hc_batch_need need_of_cursors(hc_pq_row_cursor *cursors, size_t count, uint64_t batch)
{
    hc_batch_need need = {0};
    for (hc_pq_row_cursor *cursor = cursors; cursor < cursors + count; cursor++)
        if (cursor->is_on_device)
            need = hc_add_needs(need, need_of(&cursor->column, &cursor->finder.dictionary, &cursor->page, batch));
    return need;
}

/* A page that is still being read when its batch is full goes into the next one too. */
hc_status hc_pq_choose_sides(const hc_pq_step *step, hc_pq_row_cursor *cursors, const bool *needed, hc_error *error)
{
    hc_decoder *decoder = step->decoder;
    size_t count = step->file->column_count;
    bool has_room = false;
    for (size_t i = 0; i < count; i++)
        has_room |= cursors[i].is_on_device =
            (!needed || needed[i]) && !cursors[i].is_open &&
            device_takes(step, cursors[i].column.chunk, &cursors[i].finder.dictionary, &cursors[i].page);
    if (has_room && !decoder->has_room(decoder, need_of_cursors(cursors, count, decoder->batch)))
        HC_TRY(start_batch(step, need_of_cursors(cursors, count, decoder->batch + 1), &has_room, error));
    for (size_t i = 0; i < count; i++)
        cursors[i].is_on_device &= has_room;
    return HC_OK;
}

hc_status hc_pq_offload_rows(const hc_pq_step *step, hc_pq_row_cursor *cursor, uint64_t row, size_t rows,
                             hc_column *column, hc_error *error)
{
    uint64_t first_row = cursor->page_end_row - (uint64_t)cursor->page.entries;
    HC_TRY(send(step, &cursor->column, &cursor->finder.dictionary, &cursor->page, first_row, error));
    return hc_column_of_positions(cursor->column.sent_page.first_position + (uint32_t)(row - first_row), rows,
                                  &cursor->indices, column, error);
}
