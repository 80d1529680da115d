/* The decoder of one channel (offload/decoder.h): a ring of batches, of which one is filled while the others run. */
#ifndef HC_BACKEND_DECODER_DECODER_H
#define HC_BACKEND_DECODER_DECODER_H

#include "backend/decoder/batch.h"
#include "backend/reduce/chunks.h"

typedef struct {
    hc_decoder decoder;
    hc_pipeline *pipeline;
    hc_channel *channel; /* whose tallies it adds to */
    hc_routes *routes;
    hc_counter_chunks *chunks;

    hc_pinned_ring staging;
    hc_pinned summaries;
    hc_page_batch batches[HC_IN_FLIGHT];
    size_t filling;
    hc_device_array unplaced; /* the last array, if that has no positions */
    uint32_t targets[HC_MOST_NUMBERED_ROWS];
} hc_device_decoder;

/* It takes nothing from the device until it is used. */
void hc_device_decoder_init(hc_device_decoder *decoder, hc_channel *channel, hc_routes *routes,
                            hc_counter_chunks *chunks);
void hc_device_decoder_free(hc_device_decoder *decoder);

#endif
