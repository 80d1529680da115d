/* Pages that the device has found unusual. Their bytes, and the targets of their rows, are fetched back from it. Their
 * reader's code decodes them, the sink identifies the values, and the counters go up as any others from the host. */
#ifndef HC_BACKEND_DECODER_RETURNED_H
#define HC_BACKEND_DECODER_RETURNED_H

#include "backend/decoder/batch.h"
#include "backend/reduce/chunks.h"

typedef struct {
    uint64_t values;
    uint64_t nulls;
} hc_returned_tally;

/* For a batch that has ended. Adds what those pages' rows have turned out to be to `tally`. */
hc_status hc_count_returned_pages(hc_page_batch *batch, const hc_decoder *decoder, hc_counter_chunks *chunks,
                                  hc_returned_tally *tally, hc_error *error);

#endif
