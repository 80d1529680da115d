/* The decoder of one channel: what its two halves, for pages and for text, share. */
#ifndef HC_BACKEND_DEVICE_DECODER_H
#define HC_BACKEND_DEVICE_DECODER_H

#include "backend/device/driver.h"

typedef struct hc_pipeline hc_pipeline;

/* The host's account of a part, beside the kernels' hc_device_part. */
typedef struct {
    uint64_t entries;
    size_t room; /* in counters, for its plain pages */
} hc_part_plan;

typedef struct {
    hc_decoder decoder;
    hc_pipeline *pipeline;
    hc_queue *queue;

    /* The input goes up through two pinned buffers by turns: one is filled while the other is copied. */
    hc_pinned staging[2];
    size_t filling;
    size_t filled;
    size_t uploaded;
    bool is_submitted;

    hc_buffer pages;   /* hc_device_page, or for text the part of each field */
    hc_buffer parts;   /* hc_device_part */
    hc_buffer plans;   /* hc_part_plan */
    hc_buffer results; /* hc_decoded */

    hc_memory bytes;
    hc_memory device_pages;
    hc_memory device_parts;
    hc_memory counters;
    hc_memory bits; /* a dictionary's used entries, or the parities of quotes and the marks of a text */
} hc_device_decoder;

/* It takes nothing from the device until it is used. */
void hc_device_decoder_init(hc_device_decoder *decoder, hc_pipeline *pipeline);
void hc_device_decoder_free(hc_device_decoder *decoder);

/* decoder.c */

void hc_decoder_reset(hc_decoder *base);
/* Pinned room for the next bytes of the input, and the place that they will have on the device. */
hc_status hc_decoder_room(hc_device_decoder *decoder, size_t size, uint8_t **room, uint32_t *at, hc_error *error);
/* Sends the rest of the input and the two tables, and makes room for what the kernels write. */
hc_status hc_decoder_upload(hc_device_decoder *decoder, size_t expanded_bytes, size_t counters, size_t bit_words,
                            hc_error *error);
/* Waits, brings the parts back, and makes room for as many results. */
hc_status hc_decoder_download(hc_device_decoder *decoder, hc_error *error);

static inline size_t hc_decoder_part_count(const hc_device_decoder *decoder)
{
    return decoder->parts.size / sizeof(hc_device_part);
}

/* pages.c */

bool hc_decoder_knows_type(hc_type type);
hc_status hc_decoder_add_part(hc_decoder *base, hc_type type, uint32_t value_level, hc_error *error);
hc_status hc_decoder_add_page(hc_decoder *base, const hc_encoded_page *page, uint8_t **room, hc_error *error);
hc_status hc_decoder_submit_pages(hc_decoder *base, hc_error *error);
hc_status hc_decoder_decode_pages(hc_decoder *base, const hc_decoded **decoded, hc_error *error);

#endif
