/* One batch of pages: its tables, its memory, and the kernels that run over it.
 *
 * Its bytes on the device are filled from both ends:
 *
 *   | pages as added, and the targets of rows ─►        ◄─ the bodies that Snappy pages expand to |
 */
#ifndef HC_BACKEND_DECODER_BATCH_H
#define HC_BACKEND_DECODER_BATCH_H

#include "backend/decoder/staging.h"
#include "backend/reduce/reducer.h"

/* What only the host knows of a page. */
typedef struct {
    hc_status (*decode)(hc_returned_page *page, hc_error *error);
    size_t note_at;
    hc_device_array array; /* its rows are 0 for a page of Parquet */
} hc_page_record;

typedef struct {
    hc_reducer reducer;
    bool is_open;
    bool holds_allowance; /* one of the pipeline's `batches_allowed` */
    double sent_at;

    hc_batch_need capacity;
    hc_upload upload;
    size_t expanded;
    uint64_t rows;
    uint64_t pairs;   /* the rows of all segments */
    uint64_t counted; /* those that have a target */
    hc_buffer pages;  /* hc_device_page */
    hc_buffer records;
    hc_buffer notes;
    hc_buffer segments;

    hc_memory counters;
    hc_memory places;
    hc_memory device_pages;
    hc_memory device_segments;
} hc_page_batch;

void hc_page_batch_free(hc_page_batch *batch);

static inline size_t hc_page_count(const hc_page_batch *batch)
{
    return batch->pages.size / sizeof(hc_device_page);
}

static inline const hc_device_page *hc_page_of(const hc_page_batch *batch, size_t number)
{
    return (const hc_device_page *)batch->pages.data + number;
}

static inline const hc_page_record *hc_record_of_page(const hc_page_batch *batch, size_t number)
{
    return (const hc_page_record *)batch->records.data + number;
}

/* Whether any batch of this device can hold so much. */
bool hc_page_batch_can_hold(const hc_pipeline *pipeline, hc_batch_need need);
/* Empties a batch that is not in flight. It allocates only the first time, or for a need that is larger than it. */
hc_status hc_page_batch_open(hc_page_batch *batch, hc_batch_need need, hc_error *error);
bool hc_page_batch_has_room(const hc_page_batch *batch, hc_batch_need need);

bool hc_device_knows_type(hc_type type);
hc_status hc_page_batch_add(hc_page_batch *batch, hc_pinned_ring *ring, const hc_encoded_page *page,
                            hc_added_page *added, hc_error *error);
hc_status hc_page_batch_add_array(hc_page_batch *batch, const hc_device_array *array, hc_added_page *added,
                                  hc_error *error);
/* The number of the page that holds a position. */
uint32_t hc_page_at(const hc_page_batch *batch, uint32_t position);
hc_status hc_page_batch_add_segment(hc_page_batch *batch, hc_segment segment, hc_error *error);

/* Starts all the work on the batch, and does not wait. */
hc_status hc_page_batch_launch(hc_page_batch *batch, hc_pinned_ring *ring, hc_error *error);

#endif
