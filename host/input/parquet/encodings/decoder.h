/* The values of one page, in any encoding but a dictionary's indices. */
#ifndef HC_PARQUET_DECODER_H
#define HC_PARQUET_DECODER_H

#include "base/buffer.h"
#include "id/values.h"
#include "input/parquet/encodings/delta.h"
#include "input/parquet/encodings/runs.h"
#include "input/parquet/metadata/format.h"

typedef struct hc_pq_decoder hc_pq_decoder;

/* All zeros at first. Its memory is kept from page to page. */
struct hc_pq_decoder {
    size_t most_at_once;     /* what one read can give in little memory; at least 1 */
    hc_pq_widening widening; /* of the values that are read; set by the user */

    hc_status (*read)(hc_pq_decoder *decoder, size_t count, const uint8_t **data, hc_error *error);
    hc_type type;
    hc_isa isa;
    hc_view rest;
    size_t count;
    size_t passed;
    hc_view literals;     /* Snappy elements that go on where `rest` ends */
    size_t vector_length; /* of ALP */
    hc_pq_runs booleans;
    hc_pq_deltas deltas; /* of the values, or of their lengths */
    hc_pq_deltas prefixes;
    hc_buffer previous; /* the value from which the next takes its prefix */
    hc_buffer numbers;
    hc_buffer values;
    hc_buffer text;
    hc_buffer widened;
};

hc_status hc_pq_decoder_open(hc_pq_decoder *decoder, hc_type type, int32_t encoding, hc_view bytes, size_t count,
                             hc_isa isa, hc_error *error);
/* For PLAIN values of a fixed width, which start in `first` and go on through Snappy's `literals`, `size` bytes in all.
 * Each read changes `most_at_once`, and none may ask for more. */
hc_status hc_pq_decoder_open_literals(hc_pq_decoder *decoder, hc_type type, hc_view first, hc_view literals,
                                      size_t size, size_t count, hc_error *error);
/* Lends the next values, no more than are left, until the next call. Only PLAIN may be asked for more than
 * `most_at_once`. */
hc_status hc_pq_decoder_read(hc_pq_decoder *decoder, size_t count, hc_values *values, hc_error *error);
void hc_pq_decoder_free(hc_pq_decoder *decoder);

/* For decoder.c, from alp.c and byte_arrays.c. Each sets `read`. */
hc_status hc_pq_open_alp(hc_pq_decoder *decoder, hc_error *error);
hc_status hc_pq_open_plain_byte_arrays(hc_pq_decoder *decoder, hc_error *error);
hc_status hc_pq_open_delta_lengths(hc_pq_decoder *decoder, hc_error *error);
hc_status hc_pq_open_delta_prefixes(hc_pq_decoder *decoder, hc_error *error);

#endif
