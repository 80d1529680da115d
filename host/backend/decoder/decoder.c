#include "backend/decoder/decoder.h"

#include <assert.h>

#include "backend/decoder/returned.h"
#include "base/clock.h"

/* An optional device must never hold a run up, so no thread waits for it, and it gets only as much as it soon ends.
 * Much as in TCP's slow start, a batch that ends in time allows two more, and one that is late allows none. */
#define PATIENCE_SECONDS 0.25

enum {
    CHUNKS_PER_STAGING_BUFFER = 2,
    MOST_ROWS_IN_PLACE = 1 << 30
};

static hc_page_batch *filling(hc_device_decoder *self)
{
    return &self->batches[self->filling];
}

static bool has_room(const hc_decoder *base, hc_batch_need need)
{
    const hc_device_decoder *self = (const hc_device_decoder *)base;
    const hc_page_batch *batch = &self->batches[self->filling];
    return batch->is_open && hc_page_batch_has_room(batch, need);
}

static hc_status launch(hc_device_decoder *self, hc_error *error)
{
    hc_page_batch *batch = filling(self);
    if (!batch->is_open)
        return HC_OK;
    self->filling = (self->filling + 1) % HC_IN_FLIGHT;
    self->decoder.batch++;
    HC_TRY(hc_page_batch_launch(batch, &self->staging, error));
    batch->sent_at = hc_now();
    return HC_OK;
}

static hc_status retire(hc_device_decoder *self, hc_page_batch *batch, hc_error *error)
{
    if (!batch->reducer.in_flight)
        return HC_OK;
    uint64_t nulls = 0;
    hc_returned_tally returned = {0};
    HC_TRY(hc_reducer_retire(&batch->reducer, &nulls, error));
    if (batch->holds_allowance)
        self->pipeline->batches_allowed += 2;
    batch->holds_allowance = false;
    if (batch->reducer.summary[HC_RESULT_FINDINGS] & HC_FOUND_UNUSUAL)
        HC_TRY(hc_count_returned_pages(batch, &self->decoder, self->chunks, &returned, error));
    uint64_t values = batch->counted - nulls - returned.nulls;
    self->channel->hashed += values;
    self->channel->decoded += values - returned.values;
    return HC_OK;
}

/* Oldest first, and only as far as that takes no waiting. */
static hc_status retire_ended(hc_device_decoder *self, hc_error *error)
{
    for (size_t age = 0; age < HC_IN_FLIGHT; age++) {
        hc_page_batch *batch = &self->batches[(self->filling + age) % HC_IN_FLIGHT];
        bool is_busy = false;
        if (batch->reducer.in_flight)
            HC_TRY(batch->reducer.queue->is_busy(batch->reducer.queue, &is_busy, error));
        if (is_busy) {
            batch->holds_allowance &= hc_now() - batch->sent_at < PATIENCE_SECONDS;
            break;
        }
        HC_TRY(retire(self, batch, error));
    }
    return HC_OK;
}

static bool take_allowance(hc_pipeline *pipeline)
{
    long allowed = pipeline->batches_allowed;
    long most = (long)(HC_IN_FLIGHT * pipeline->options.channels);
    while (allowed > 0 &&
           !atomic_compare_exchange_weak(&pipeline->batches_allowed, &allowed, HC_MIN(allowed, most) - 1))
        continue;
    return allowed > 0;
}

static hc_status next_batch(hc_decoder *base, hc_batch_need need, bool *is_open, hc_error *error)
{
    hc_device_decoder *self = (hc_device_decoder *)base;
    *is_open = false;
    if (!hc_page_batch_can_hold(self->pipeline, need))
        return HC_OK;
    HC_TRY(retire_ended(self, error));
    HC_TRY(launch(self, error));
    hc_page_batch *batch = filling(self);
    if (base->is_optional && (batch->reducer.in_flight || !take_allowance(self->pipeline)))
        return HC_OK;
    HC_TRY(retire(self, batch, error));
    HC_TRY(hc_pinned_reserve(self->pipeline->driver, &self->summaries, HC_IN_FLIGHT * HC_CACHE_LINE, error));
    batch->reducer.summary = (uint32_t *)(self->summaries.data + self->filling * HC_CACHE_LINE);
    batch->holds_allowance = base->is_optional;
    HC_TRY(hc_page_batch_open(batch, need, error));
    *is_open = true;
    return HC_OK;
}

static hc_status count_everything(hc_device_decoder *self, hc_error *error)
{
    HC_TRY(launch(self, error));
    for (size_t age = 0; age < HC_IN_FLIGHT; age++)
        HC_TRY(retire(self, &self->batches[(self->filling + age) % HC_IN_FLIGHT], error));
    return HC_OK;
}

static hc_status drain(hc_decoder *base, hc_status status, hc_error *error)
{
    hc_device_decoder *self = (hc_device_decoder *)base;
    if (status == HC_OK)
        status = count_everything(self, error);
    for (hc_page_batch *batch = self->batches; status != HC_OK && batch < self->batches + HC_IN_FLIGHT; batch++) {
        if (batch->reducer.queue)
            batch->reducer.queue->wait(batch->reducer.queue, &(hc_error){0});
        batch->is_open = batch->reducer.in_flight = false;
        self->staging.filled = 0;
    }
    return status;
}

static hc_status add_page(hc_decoder *base, const hc_encoded_page *page, hc_added_page *added, hc_error *error)
{
    hc_device_decoder *self = (hc_device_decoder *)base;
    assert(filling(self)->is_open);
    self->unplaced.rows = 0;
    return hc_page_batch_add(filling(self), &self->staging, page, added, error);
}

static hc_status add_array(hc_decoder *base, const hc_device_array *array, hc_added_page *added, hc_error *error)
{
    hc_device_decoder *self = (hc_device_decoder *)base;
    assert(array->rows && (!added || filling(self)->is_open));
    self->unplaced = added ? (hc_device_array){0} : *array;
    return added ? hc_page_batch_add_array(filling(self), array, added, error) : HC_OK;
}

/* Consecutive rows of one target need no number each. */
static hc_status count_stretch(hc_device_decoder *self, hc_segment all, hc_error *error)
{
    hc_page_batch *batch = filling(self);
    batch->counted += all.rows;
    for (uint32_t done = 0; done < all.rows; done += HC_MOST_NUMBERED_ROWS) {
        hc_segment part = {all.page, all.first_row + done, HC_MIN(all.rows - done, HC_MOST_NUMBERED_ROWS), HC_NONE,
                           all.target};
        HC_TRY(hc_page_batch_add_segment(batch, part, error));
    }
    return hc_routes_expect(self->routes, all.target, all.rows, error);
}

static hc_status count_last_page(hc_device_decoder *self, uint32_t target, hc_error *error)
{
    uint32_t last = (uint32_t)hc_page_count(filling(self)) - 1;
    return count_stretch(self, (hc_segment){last, 0, hc_page_of(filling(self), last)->entries, HC_NONE, target}, error);
}

static hc_status count_positions(hc_device_decoder *self, const uint32_t *positions, size_t count, hc_row_groups groups,
                                 hc_error *error)
{
    hc_page_batch *batch = filling(self);
    uint32_t first = positions[0];
    hc_segment segment = {.page = hc_page_at(batch, first), .rows = positions[count - 1] - first + 1};
    segment.first_row = first - hc_page_of(batch, segment.page)->first;
    segment.target = groups.group * self->routes->metrics + groups.metric;
    assert(segment.rows <= HC_MOST_NUMBERED_ROWS);
    bool has_gaps = segment.rows > count;
    if (!groups.groups && !has_gaps)
        return count_stretch(self, segment, error);

    uint8_t *room;
    HC_TRY(hc_pinned_ring_room(&self->staging, &batch->upload, segment.rows * sizeof(uint32_t), &room,
                               &segment.targets_at, error));
    uint32_t *targets = (uint32_t *)room;
    HC_TRY(
        hc_routes_expect_each(self->routes, groups, count, has_gaps ? self->targets : targets, &batch->counted, error));
    if (has_gaps)
        memset(targets, 0xff, segment.rows * sizeof *targets);
    for (size_t i = 0; has_gaps && i < count; i++)
        targets[positions[i] - first] = self->targets[i];
    return hc_page_batch_add_segment(batch, segment, error);
}

static bool is_its_own_counters(const hc_device_array *array)
{
    return !array->holds_texts && !array->is_unsigned && array->width == sizeof(uint64_t) && !array->validity;
}

/* Reduces the start of such an array where it lies, if the target has got that far. `*rows` is how many it took. */
static hc_status count_in_place(hc_device_decoder *self, const hc_device_array *array, uint32_t target, uint64_t *rows,
                                hc_error *error)
{
    const hc_route *route = hc_route_of(self->routes, target);
    size_t count = HC_MIN(array->rows, MOST_ROWS_IN_PLACE);
    uint64_t skew = array->values % sizeof(uint64_t[2]);
    uint64_t first = skew / sizeof(uint64_t) + array->offset + array->first_row;
    bool is_launched = false;
    if (route->is_dense)
        HC_TRY(hc_reducer_add_to_slot(&filling(self)->reducer, hc_foreign_memory(array->values - skew), first, count,
                                      route->slot, &is_launched, error));
    *rows = is_launched ? count : 0;
    filling(self)->counted += *rows;
    return hc_routes_expect(self->routes, target, *rows, error);
}

static hc_status count_start_of(hc_device_decoder *self, hc_device_array array, uint32_t target, uint64_t *rows,
                                hc_error *error)
{
    bool is_open = has_room(&self->decoder, (hc_batch_need){.pages = 1, .rows = 1});
    if (!is_open)
        HC_TRY(next_batch(&self->decoder, (hc_batch_need){.pages = 1, .rows = 1}, &is_open, error));
    if (!is_open)
        return hc_fail(error, HC_DEVICE_FAILED, HC_DEVICE_TOO_FULL);
    *rows = 0;
    if (is_its_own_counters(&array))
        HC_TRY(count_in_place(self, &array, target, rows, error));
    if (*rows)
        return HC_OK;
    hc_page_batch *batch = filling(self);
    *rows = array.rows = HC_MIN(array.rows, batch->capacity.rows - HC_MAX(batch->rows, batch->pairs));
    HC_TRY(hc_page_batch_add_array(batch, &array, &(hc_added_page){0}, error));
    HC_TRY(count_last_page(self, target, error));
    /* These first rows are likely to make the sketch dense, and then the rest can be read in place. */
    const hc_route *route = hc_route_of(self->routes, target);
    return is_its_own_counters(&array) && route->slot && !route->is_dense ? count_everything(self, error) : HC_OK;
}

static hc_status count_unplaced(hc_device_decoder *self, uint32_t target, hc_error *error)
{
    hc_device_array rest = self->unplaced;
    for (uint64_t rows; rest.rows; rest.first_row += rows, rest.rows -= rows)
        HC_TRY(count_start_of(self, rest, target, &rows, error));
    return HC_OK;
}

static hc_status count_rows(hc_decoder *base, const hc_values *rows, hc_row_groups groups, hc_error *error)
{
    hc_device_decoder *self = (hc_device_decoder *)base;
    if (!rows->count || (!groups.groups && groups.group == HC_NONE))
        return HC_OK;
    if (rows->data)
        return count_positions(self, (const uint32_t *)rows->data, rows->count, groups, error);
    assert(!groups.groups);
    uint32_t target = groups.group * self->routes->metrics + groups.metric;
    return self->unplaced.rows ? count_unplaced(self, target, error) : count_last_page(self, target, error);
}

void hc_device_decoder_init(hc_device_decoder *decoder, hc_channel *channel, hc_routes *routes,
                            hc_counter_chunks *chunks)
{
    hc_pipeline *pipeline = chunks->pipeline;
    *decoder =
        (hc_device_decoder){.decoder = {.batch = 1,
                                        .is_optional = pipeline->options.is_optional,
                                        .knows_type = hc_device_knows_type,
                                        .has_room = has_room,
                                        .next_batch = next_batch,
                                        .add_page = add_page,
                                        .add_array = add_array,
                                        .drain = drain,
                                        .count_rows = count_rows},
                            .pipeline = pipeline,
                            .channel = channel,
                            .routes = routes,
                            .chunks = chunks,
                            .staging = {.driver = pipeline->driver,
                                        .buffer_size = CHUNKS_PER_STAGING_BUFFER * pipeline->options.chunk_size}};
    for (size_t i = 0; i < HC_IN_FLIGHT; i++)
        decoder->batches[i].reducer = (hc_reducer){.pipeline = pipeline, .routes = routes, .copy = HC_IN_FLIGHT + i};
}

void hc_device_decoder_free(hc_device_decoder *decoder)
{
    for (size_t i = 0; i < HC_IN_FLIGHT; i++)
        hc_page_batch_free(&decoder->batches[i]);
    hc_pinned_free(decoder->pipeline->driver, &decoder->staging.pinned);
    hc_pinned_free(decoder->pipeline->driver, &decoder->summaries);
}
