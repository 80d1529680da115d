/* Opens the pages of one column for one thread: checksum, decompression, levels, dictionary. */
#ifndef HC_PARQUET_COLUMN_H
#define HC_PARQUET_COLUMN_H

#include "input/parquet/encodings/codec.h"
#include "input/parquet/encodings/decoder.h"
#include "input/parquet/encodings/levels.h"

/* What one step of one thread works with. */
typedef struct {
    const hc_pq_file *file;
    hc_sink *sink;
    hc_tally *tally;
    hc_pq_codecs *codecs;
    hc_decoder *decoder; /* or NULL */
} hc_pq_step;

/* Where a page is on a device. */
typedef struct {
    uint64_t batch;  /* the number of the device's batch that has the page; 0 if none has been sent */
    uint64_t offset; /* which page this is about */
    uint32_t number;
    uint32_t first_position;
} hc_pq_sent_page;

/* All zeros at first. Its memory is kept from page to page, and from file to file. */
typedef struct {
    const hc_pq_chunk *chunk;
    hc_pq_window window;
    bool any_batches; /* the values may come in batches of uneven size, if that saves a copy */

    /* The open data page. Its values come from `indices` if it uses the dictionary, and else from `decoder`. */
    hc_pq_levels levels;
    hc_pq_runs indices;
    hc_pq_decoder decoder;
    hc_buffer page_memory;
    hc_buffer level_memory;

    bool has_dictionary;
    hc_values dictionary;
    hc_pq_decoder dictionary_decoder;
    hc_buffer dictionary_memory;
    hc_pq_window dictionary_window;

    hc_loan page_loan;
    hc_loan dictionary_loan;

    hc_pq_sent_page sent_dictionary;
    hc_pq_sent_page sent_page;
} hc_pq_column;

static inline void hc_pq_column_start(hc_pq_column *column, const hc_pq_chunk *chunk)
{
    column->chunk = chunk;
    column->has_dictionary = false;
    column->sent_dictionary.batch = column->sent_page.batch = 0;
}

void hc_pq_column_free(hc_pq_column *column);

/* The next four functions name the place in their errors.
 *
 * `page` is the `dictionary` of an hc_pq_page_finder. Nothing is done if the chunk has none, or if it is loaded. */
hc_status hc_pq_column_load_dictionary(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page,
                                       hc_error *error);
/* Lends a page's body as it is stored, with its checksum verified. */
hc_status hc_pq_column_fetch(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, hc_view *stored,
                             hc_error *error);
/* The same, as a copy in the caller's memory. */
hc_status hc_pq_column_fetch_into(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, uint8_t *into,
                                  hc_error *error);
hc_status hc_pq_column_open_page(const hc_pq_step *step, hc_pq_column *column, const hc_pq_page *page, hc_view stored,
                                 hc_error *error);

hc_status hc_pq_fail_index(const hc_pq_column *column, uint32_t index, hc_error *error);

#endif
