#include "backend/decoder/returned.h"

#include <stdlib.h>

typedef struct {
    hc_returned_page page;
    hc_page_batch *batch;
    const hc_decoder *decoder;
    hc_counter_chunks *chunks;
    hc_returned_tally *tally;
    uint32_t number;

    hc_buffer findings;
    hc_buffer bytes;
    hc_buffer dictionary;
    hc_buffer row_targets;
    hc_buffer values;
    uint32_t places[HC_MOST_NUMBERED_ROWS]; /* of each decoded row's value */
    uint32_t rows[HC_MOST_NUMBERED_ROWS];   /* these three for each of `values` */
    uint32_t targets[HC_MOST_NUMBERED_ROWS];
    uint64_t counters[HC_MOST_NUMBERED_ROWS];
} recount;

static hc_status fetch_bytes(recount *self, size_t at, size_t size, hc_buffer *into, hc_error *error)
{
    return hc_queue_fetch(self->batch->reducer.queue, self->batch->upload.memory, at, size, into, error);
}

/* Lists the values that the segment counts among the rows from `first` to before `end`, and notes its nulls. */
static hc_status gather(recount *self, hc_segment segment, const hc_returned_rows *rows, size_t first, size_t end,
                        size_t *count, hc_error *error)
{
    size_t width = rows->values.type.width;
    HC_TRY(hc_buffer_reserve(&self->values, (end - first) * width, error));
    if (segment.targets_at != HC_NONE)
        HC_TRY(fetch_bytes(self, segment.targets_at + (first - segment.first_row) * sizeof(uint32_t),
                           (end - first) * sizeof(uint32_t), &self->row_targets, error));
    for (size_t row = first; row < end; row++) {
        uint32_t target =
            segment.targets_at == HC_NONE ? segment.target : ((const uint32_t *)self->row_targets.data)[row - first];
        uint32_t place = self->places[row - rows->first];
        if (target != HC_NONE && place == HC_NONE) {
            hc_routes_note_nulls(self->batch->reducer.routes, target, 1);
            self->tally->nulls++;
        } else if (target != HC_NONE) {
            memcpy(self->values.data + *count * width, rows->values.data + place * width, width);
            self->rows[*count] = (uint32_t)row;
            self->targets[(*count)++] = target;
        }
    }
    return HC_OK;
}

static hc_status count_segment(recount *self, hc_segment segment, const hc_returned_rows *rows, size_t *failed_row,
                               hc_error *error)
{
    size_t first = HC_MAX(segment.first_row, rows->first);
    size_t end = HC_MIN((size_t)segment.first_row + segment.rows, rows->first + rows->count);
    size_t count = 0;
    if (first < end)
        HC_TRY(gather(self, segment, rows, first, end, &count, error));
    if (!count)
        return HC_OK;
    hc_values values = {rows->values.type, self->values.data, count};
    size_t metric = self->targets[0] % self->batch->reducer.routes->metrics;
    size_t failed = SIZE_MAX;
    hc_status status = self->decoder->identify(self->decoder->sink, metric, &values, self->counters, &failed, error);
    if (status != HC_OK && failed < count)
        *failed_row = self->rows[failed];
    HC_TRY(status);
    self->tally->values += count;
    return hc_send_pairs(self->chunks, self->targets, self->counters, count, error);
}

static hc_status take(hc_returned_page *page, const hc_returned_rows *rows, size_t *failed_row, hc_error *error)
{
    recount *self = (recount *)page;
    for (uint32_t row = 0, value = 0; row < rows->count; row++) {
        bool is_null = rows->valid && !rows->valid[row];
        self->places[row] = is_null ? HC_NONE : rows->indices ? rows->indices[value] : value;
        value += !is_null;
    }
    const hc_segment *segments = (const hc_segment *)self->batch->segments.data;
    for (size_t i = 0; i < self->batch->segments.size / sizeof *segments; i++)
        if (segments[i].page == self->number)
            HC_TRY(count_segment(self, segments[i], rows, failed_row, error));
    return HC_OK;
}

static hc_status fetch_page(recount *self, size_t number, hc_buffer *into, hc_view *bytes, hc_error *error)
{
    const hc_device_page *page = hc_page_of(self->batch, number);
    size_t size = page->levels_size + (page->snappy_size ? page->snappy_size : page->body_size);
    HC_TRY(fetch_bytes(self, page->levels_at, size, into, error));
    *bytes = hc_buffer_view(into);
    return HC_OK;
}

static hc_status count_pages(recount *self, hc_error *error)
{
    hc_page_batch *batch = self->batch;
    HC_TRY(hc_queue_fetch(batch->reducer.queue, batch->reducer.results, HC_SUMMARY_BYTES,
                          hc_page_count(batch) * sizeof(uint32_t), &self->findings, error));
    const uint32_t *findings = (const uint32_t *)self->findings.data;
    for (; self->number < hc_page_count(batch); self->number++) {
        uint32_t dictionary = hc_page_of(batch, self->number)->dictionary;
        if (!((findings[self->number] | findings[dictionary]) & HC_FOUND_UNUSUAL))
            continue;
        const hc_page_record *record = hc_record_of_page(batch, self->number);
        self->page = (hc_returned_page){.note = batch->notes.data + record->note_at, .take = take};
        HC_TRY(fetch_page(self, self->number, &self->bytes, &self->page.bytes, error));
        if (dictionary != self->number)
            HC_TRY(fetch_page(self, dictionary, &self->dictionary, &self->page.dictionary, error));
        HC_TRY(record->decode(&self->page, error));
    }
    return HC_OK;
}

hc_status hc_count_returned_pages(hc_page_batch *batch, const hc_decoder *decoder, hc_counter_chunks *chunks,
                                  hc_returned_tally *tally, hc_error *error)
{
    recount *self = HC_TRY_ALLOC(calloc(1, sizeof *self), error);
    self->batch = batch;
    self->decoder = decoder;
    self->chunks = chunks;
    self->tally = tally;
    hc_status status = count_pages(self, error);
    hc_buffer *buffers[] = {&self->findings, &self->bytes, &self->dictionary, &self->row_targets, &self->values};
    for (size_t i = 0; i < HC_LENGTH(buffers); i++)
        hc_buffer_free(buffers[i]);
    free(self);
    return status;
}
