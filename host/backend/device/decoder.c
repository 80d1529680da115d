#include "backend/device/pipeline.h"

/* A page is one block's work, so a GPU needs hundreds at once, from all the channels together. */
enum {
    GPU_CHUNKS_PER_BATCH = 64,
    HOSTED_CHUNKS_PER_BATCH = 4,
    MOST_BATCH_BYTES = 128 << 20,
    LARGE_PAGE_FACTOR = 4,    /* how far a batch of few pages may grow beyond that */
    MEMORY_PER_BATCH_BYTE = 8 /* its bytes and counters can take half of that */
};

static size_t chunk_bytes_of(const hc_pipeline *pipeline)
{
    return pipeline->chunk_counters * sizeof(uint64_t);
}

static hc_status is_busy(hc_decoder *base, bool *busy, hc_error *error)
{
    hc_queue *queue = ((hc_device_decoder *)base)->queue;
    return queue->is_busy(queue, busy, error);
}

void hc_device_decoder_init(hc_device_decoder *decoder, hc_pipeline *pipeline)
{
    bool is_gpu = pipeline->driver->facts.is_gpu;
    size_t chunks = is_gpu ? GPU_CHUNKS_PER_BATCH : HOSTED_CHUNKS_PER_BATCH;
    uint64_t affordable = pipeline->driver->free_bytes / MEMORY_PER_BATCH_BYTE / HC_MAX(pipeline->channels, 1);
    uint64_t wanted = HC_MIN(chunks * chunk_bytes_of(pipeline), MOST_BATCH_BYTES);
    *decoder = (hc_device_decoder){.pipeline = pipeline};
    decoder->decoder = (hc_decoder){.batch_bytes = HC_MIN(wanted, affordable),
                                    .batch_pages = is_gpu ? pipeline->driver->facts.compute_units : 0,
                                    .most_bytes = HC_MIN(LARGE_PAGE_FACTOR * wanted, affordable),
                                    .wants_help = pipeline->host_decodes_too,
                                    .knows_type = hc_decoder_knows_type,
                                    .start_pages = hc_decoder_reset,
                                    .add_part = hc_decoder_add_part,
                                    .add_page = hc_decoder_add_page,
                                    .submit_pages = hc_decoder_submit_pages,
                                    .is_busy = is_busy,
                                    .decode_pages = hc_decoder_decode_pages};
}

void hc_device_decoder_free(hc_device_decoder *decoder)
{
    hc_driver *driver = decoder->pipeline->driver;
    if (decoder->queue)
        decoder->queue->destroy(decoder->queue);
    hc_pinned_free(driver, &decoder->staging[0]);
    hc_pinned_free(driver, &decoder->staging[1]);
    hc_buffer_free(&decoder->pages);
    hc_buffer_free(&decoder->parts);
    hc_buffer_free(&decoder->plans);
    hc_buffer_free(&decoder->results);
    hc_memory_free(driver, &decoder->bytes);
    hc_memory_free(driver, &decoder->device_pages);
    hc_memory_free(driver, &decoder->device_parts);
    hc_memory_free(driver, &decoder->counters);
    hc_memory_free(driver, &decoder->bits);
}

void hc_decoder_reset(hc_decoder *base)
{
    hc_device_decoder *decoder = (hc_device_decoder *)base;
    decoder->filled = 0;
    decoder->uploaded = 0;
    decoder->is_submitted = false;
    decoder->pages.size = 0;
    decoder->parts.size = 0;
    decoder->plans.size = 0;
}

/* Waits for the queue, and keeps what has been uploaded. */
static hc_status reserve_bytes(hc_device_decoder *decoder, size_t size, hc_error *error)
{
    hc_driver *driver = decoder->pipeline->driver;
    if (!decoder->queue)
        HC_TRY(hc_queue_create(driver, decoder->pipeline->tuning.times, &decoder->queue, error));
    hc_queue *queue = decoder->queue;
    HC_TRY(queue->wait(queue, error));
    if (decoder->bytes.size && size <= decoder->bytes.size)
        return HC_OK;

    hc_memory larger = {0};
    HC_TRY(
        hc_memory_reserve(driver, &larger, HC_MAX(size, HC_MIN(size + size / 2, driver->largest_allocation)), error));
    hc_status status = decoder->uploaded ? queue->copy(queue, larger, decoder->bytes, decoder->uploaded, error) : HC_OK;
    if (status == HC_OK)
        status = queue->wait(queue, error);
    if (status != HC_OK) {
        queue->destroy(queue); /* neither buffer may be freed under a copy */
        decoder->queue = NULL;
    }
    hc_memory_free(driver, &decoder->bytes);
    decoder->bytes = larger;
    return status;
}

/* The wait in reserve_bytes is also what frees the other pinned buffer. */
static hc_status send_filled(hc_device_decoder *decoder, size_t least_size, hc_error *error)
{
    HC_TRY(reserve_bytes(decoder, HC_MAX(decoder->uploaded + decoder->filled, least_size), error));
    if (decoder->filled)
        HC_TRY(decoder->queue->upload(decoder->queue, decoder->bytes, decoder->uploaded,
                                      decoder->staging[decoder->filling].data, decoder->filled, error));
    decoder->uploaded += decoder->filled;
    decoder->filled = 0;
    decoder->filling = !decoder->filling;
    return HC_OK;
}

hc_status hc_decoder_room(hc_device_decoder *decoder, size_t size, uint8_t **room, uint32_t *at, hc_error *error)
{
    /* Freeing memory stalls every channel, so a batch that takes a second upload gets its whole room at once. */
    if (decoder->filled && decoder->filled + size + HC_PADDING > decoder->staging[decoder->filling].size)
        HC_TRY(send_filled(decoder, decoder->decoder.batch_bytes, error));
    hc_pinned *pinned = &decoder->staging[decoder->filling];
    size_t least = HC_MAX(size, chunk_bytes_of(decoder->pipeline)) + HC_PADDING;
    HC_TRY(hc_pinned_reserve(decoder->pipeline->driver, pinned, least, error));
    *room = pinned->data + decoder->filled;
    *at = (uint32_t)(decoder->uploaded + decoder->filled);
    decoder->filled += size;
    return HC_OK;
}

hc_status hc_decoder_upload(hc_device_decoder *decoder, size_t expanded_bytes, size_t counters, size_t bit_words,
                            hc_error *error)
{
    hc_driver *driver = decoder->pipeline->driver;
    HC_TRY(hc_memory_reserve(driver, &decoder->device_pages, decoder->pages.size, error));
    HC_TRY(hc_memory_reserve(driver, &decoder->device_parts, decoder->parts.size, error));
    HC_TRY(hc_memory_reserve(driver, &decoder->counters, counters * sizeof(uint64_t), error));
    HC_TRY(hc_memory_reserve(driver, &decoder->bits, bit_words * sizeof(uint32_t), error));
    HC_TRY(send_filled(decoder, decoder->uploaded + decoder->filled + expanded_bytes + HC_WIDEST_LOAD, error));
    hc_queue *queue = decoder->queue;
    if (decoder->pages.size)
        HC_TRY(queue->upload(queue, decoder->device_pages, 0, decoder->pages.data, decoder->pages.size, error));
    if (bit_words)
        HC_TRY(queue->clear(queue, decoder->bits, 0, bit_words * sizeof(uint32_t), error));
    return queue->upload(queue, decoder->device_parts, 0, decoder->parts.data, decoder->parts.size, error);
}

/* A copy into memory that is not pinned makes CUDA spin until the kernels are done, so the thread sleeps first. */
hc_status hc_decoder_download(hc_device_decoder *decoder, hc_error *error)
{
    hc_queue *queue = decoder->queue;
    HC_TRY(queue->wait(queue, error));
    HC_TRY(queue->download(queue, decoder->parts.data, decoder->device_parts, 0, decoder->parts.size, error));
    HC_TRY(queue->wait(queue, error));
    return hc_buffer_reserve(&decoder->results, hc_decoder_part_count(decoder) * sizeof(hc_decoded), error);
}
