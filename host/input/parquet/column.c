#include "input/parquet/column.h"

#include <libdeflate.h>

#include "base/cursor.h"
#include "input/parquet/encodings/snappy.h"

enum {
    LEAST_READ = 64 << 10,
    /* Read with a page, so that the next header needs no read of its own. */
    NEXT_HEADER_BYTES = 256
};

static hc_status verify_checksum(const hc_pq_page *page, hc_view stored, hc_error *error)
{
    if (page->has_checksum && libdeflate_crc32(0, stored.data, stored.size) != page->checksum)
        return hc_fail(error, HC_BAD_INPUT,
                       "its checksum does not match\n  The file is damaged: copy or write it again");
    return HC_OK;
}

static hc_status fetch(const hc_pq_step *step, const hc_pq_chunk *chunk, hc_pq_window *window, const hc_pq_page *page,
                       hc_view *stored, hc_error *error)
{
    size_t size = (size_t)page->stored_size;
    hc_tally_enter(step->tally, HC_STAGE_READ);
    HC_TRY(hc_pq_window_view(step->file, window, page->body_offset, size, HC_MAX(size + NEXT_HEADER_BYTES, LEAST_READ),
                             stored, error));
    step->tally->bytes_read += hc_pq_page_end(page) - page->offset;
    return hc_pq_at_page(verify_checksum(page, *stored, error), step->file, chunk, page->offset, error);
}

/* For its bytes as they are stored and unpacked, and for the views of a dictionary's texts. */
static hc_status pay_for_page(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, hc_error *error)
{
    bool is_dictionary = page->type == HC_PQ_DICTIONARY_PAGE;
    size_t size = (size_t)page->stored_size + (column->chunk->codec == HC_PQ_UNCOMPRESSED ? 0 : (size_t)page->size);
    if (is_dictionary && column->chunk->leaf->type.storage == HC_STORED_VIEW)
        size += (size_t)page->entries * sizeof(hc_view);
    hc_status status = hc_loan_raise(is_dictionary ? &column->dictionary_loan : &column->page_loan,
                                     step->file->options->lender, size, "the page", error);
    return hc_pq_at_page(status, step->file, column->chunk, page->offset, error);
}

hc_status hc_pq_column_fetch(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, hc_view *stored,
                             hc_error *error)
{
    HC_TRY(pay_for_page(step, column, page, error));
    hc_pq_window *window = &column->window;
    /* A dictionary lies before its data pages. It gets a window of its own, so that theirs need not move back. */
    if (page->type == HC_PQ_DICTIONARY_PAGE &&
        hc_pq_window_peek(step->file, window, page->body_offset).size <= (size_t)page->stored_size) {
        window = &column->dictionary_window;
        hc_pq_window_reset(window, hc_pq_page_end(page));
    }
    return fetch(step, column->chunk, window, page, stored, error);
}

hc_status hc_pq_column_fetch_into(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, uint8_t *into,
                                  hc_error *error)
{
    hc_source *source = step->file->source;
    hc_view stored = {into, (size_t)page->stored_size};
    if (!source->read_at || stored.size < LEAST_READ) {
        HC_TRY(hc_pq_column_fetch(step, column, page, &stored, error));
        memcpy(into, stored.data, stored.size);
        return HC_OK;
    }
    hc_tally_enter(step->tally, HC_STAGE_READ);
    HC_TRY(source->read_at(source, page->body_offset, stored.size, into, error));
    step->tally->bytes_read += hc_pq_page_end(page) - page->offset;
    return hc_pq_at_page(verify_checksum(page, stored, error), step->file, column->chunk, page->offset, error);
}

static hc_status decompress(const hc_pq_step *step, hc_pq_codec codec, hc_view stored, size_t size, hc_buffer *memory,
                            hc_view *bytes, hc_error *error)
{
    hc_tally_enter(step->tally, HC_STAGE_DECOMPRESS);
    hc_status status = hc_pq_decompress(step->codecs, codec, stored, size, memory, bytes, error);
    hc_tally_enter(step->tally, HC_STAGE_DECODE);
    return status;
}

static bool lies_in(hc_view bytes, const hc_buffer *memory)
{
    return (uintptr_t)bytes.data - (uintptr_t)memory->data <= memory->capacity;
}

/* Tells the decoder how values are widened, and returns their type as it is stored. */
static hc_type prepare_decoder(hc_pq_decoder *decoder, const hc_pq_leaf *leaf)
{
    decoder->widening = leaf->widening;
    return leaf->widening ? (hc_type){HC_STORED_FIXED, HC_MEANS_ITSELF, HC_PQ_WIDE_INTEGER_SIZE, 0} : leaf->type;
}

static hc_status decode_dictionary(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, hc_view stored,
                                   hc_error *error)
{
    if (page->encoding != HC_PQ_PLAIN && !hc_pq_page_uses_dictionary(page))
        return hc_fail(error, HC_BAD_INPUT, "the encoding of the dictionary, number %d, is not PLAIN", page->encoding);
    hc_buffer *memory = &column->dictionary_memory;
    hc_view bytes;
    HC_TRY(decompress(step, column->chunk->codec, stored, (size_t)page->size, memory, &bytes, error));
    /* The dictionary is copied out of the window, whose memory the next fetch overwrites. */
    if (lies_in(bytes, &column->window.memory)) {
        memory->size = 0;
        HC_TRY(hc_buffer_append(memory, bytes.data, bytes.size, error));
        bytes = hc_buffer_view(memory);
    }
    hc_type type = prepare_decoder(&column->dictionary_decoder, column->chunk->leaf);
    HC_TRY(hc_pq_decoder_open(&column->dictionary_decoder, type, HC_PQ_PLAIN, bytes, (size_t)page->entries,
                              step->file->options->isa, error));
    HC_TRY(hc_pq_decoder_read(&column->dictionary_decoder, (size_t)page->entries, &column->dictionary, error));
    column->has_dictionary = true;
    return HC_OK;
}

hc_status hc_pq_column_load_dictionary(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page,
                                       hc_error *error)
{
    if (column->has_dictionary || !page->offset)
        return HC_OK;
    hc_view stored;
    HC_TRY(hc_pq_column_fetch(step, column, page, &stored, error));
    return hc_pq_at_page(decode_dictionary(step, column, page, stored, error), step->file, column->chunk, page->offset,
                         error);
}

static hc_status open_indices(hc_pq_column *column, hc_view bytes, hc_isa isa, hc_error *error)
{
    uint64_t width = 0;
    if (column->levels.values) {
        if (!column->has_dictionary)
            return hc_fail(error, HC_BAD_INPUT, "it refers to a dictionary, but none comes before it");
        HC_TRY(hc_take_le(&bytes, 1, &width, error));
    }
    if (width > 32)
        return hc_fail(error, HC_BAD_INPUT, "its dictionary indices claim %" PRIu64 " bits each", width);
    column->indices = hc_pq_runs_of(bytes, (unsigned)width, isa);
    return HC_OK;
}

/* Random IDs do not compress, and most writers pass them through Snappy all the same. Says whether the page's values
 * can be read from its literals in place, with any levels among them whole in the first. */
static bool find_literals(const hc_pq_column *column, const hc_pq_page *page, hc_view stored, size_t size,
                          hc_view *first, hc_view *literals)
{
    const hc_pq_leaf *leaf = column->chunk->leaf;
    if (!column->any_batches || column->chunk->codec != HC_PQ_SNAPPY || !page->compressed ||
        page->encoding != HC_PQ_PLAIN || leaf->type.storage == HC_STORED_VIEW ||
        leaf->type.storage == HC_STORED_BOOLEAN || !size || !hc_pq_snappy_only_literals(stored, size, literals))
        return false;
    *first = hc_pq_snappy_take_literal(literals);
    if (page->type == HC_PQ_DATA_PAGE_V2 || !leaf->value_level)
        return true;
    return !leaf->list_depth && page->definition_encoding == HC_PQ_RLE && first->size &&
           sizeof(uint32_t) + hc_load_le32(first->data) <= first->size;
}

static hc_status open_page(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, hc_view stored,
                           hc_error *error)
{
    const hc_pq_leaf *leaf = column->chunk->leaf;
    hc_isa isa = step->file->options->isa;
    size_t level_size = (size_t)page->repetition_size + (size_t)page->definition_size;
    hc_view v2_levels;
    hc_view bytes;
    HC_TRY(hc_take(&stored, level_size, &v2_levels, error));
    size_t size = (size_t)page->size - level_size;
    hc_view literals = {0};
    hc_pq_codec codec = page->compressed ? column->chunk->codec : HC_PQ_UNCOMPRESSED;
    hc_tally_enter(step->tally, HC_STAGE_DECODE);
    if (!find_literals(column, page, stored, size, &bytes, &literals))
        HC_TRY(decompress(step, codec, stored, size, &column->page_memory, &bytes, error));
    size_t in_later_literals = size - bytes.size;
    HC_TRY(hc_pq_levels_take(page->type == HC_PQ_DATA_PAGE_V2 ? &v2_levels : &bytes, page, leaf, isa,
                             &column->level_memory, &column->levels, error));
    if (hc_pq_page_uses_dictionary(page))
        return open_indices(column, bytes, isa, error);
    hc_type type = prepare_decoder(&column->decoder, leaf);
    if (in_later_literals)
        return hc_pq_decoder_open_literals(&column->decoder, type, bytes, literals, bytes.size + in_later_literals,
                                           column->levels.values, error);
    return hc_pq_decoder_open(&column->decoder, type, page->encoding, bytes, column->levels.values, isa, error);
}

hc_status hc_pq_column_open_page(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, hc_view stored,
                                 hc_error *error)
{
    return hc_pq_at_page(open_page(step, column, page, stored, error), step->file, column->chunk, page->offset, error);
}

hc_status hc_pq_fail_index(const hc_pq_column *column, uint32_t index, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "it refers to entry %" PRIu32 " of a dictionary of %zu", index,
                   column->dictionary.count);
}

void hc_pq_column_free(hc_pq_column *column)
{
    hc_buffer_free(&column->window.memory);
    hc_pq_decoder_free(&column->decoder);
    hc_buffer_free(&column->page_memory);
    hc_buffer_free(&column->level_memory);
    hc_pq_decoder_free(&column->dictionary_decoder);
    hc_buffer_free(&column->dictionary_memory);
    hc_buffer_free(&column->dictionary_window.memory);
    hc_loan_end(&column->page_loan);
    hc_loan_end(&column->dictionary_loan);
}
