#include "backend/device/channel.h"

#include <assert.h>
#include <stdlib.h>

#include "backend/decoder/decoder.h"

typedef struct {
    hc_channel channel;
    hc_routes routes;
    hc_counter_chunks chunks;
    hc_device_decoder decoder;
    uint32_t targets[HC_MOST_NUMBERED_ROWS];
} device_channel;

static hc_status add(hc_channel *base, const void *counters, const hc_run *runs, size_t run_count, hc_error *error)
{
    const uint8_t *next = counters;
    for (const hc_run *run = runs; run < runs + run_count; next += run++->count * sizeof(uint64_t)) {
        HC_TRY(hc_send_run(&((device_channel *)base)->chunks, next, *run, error));
        base->hashed += run->count;
    }
    return HC_OK;
}

static hc_status add_target(hc_channel *base, hc_target *target, hc_error *error)
{
    return hc_routes_add(&((device_channel *)base)->routes, target, error);
}

static hc_status add_pairs(hc_channel *base, hc_row_groups groups, const void *counters, size_t count, hc_error *error)
{
    device_channel *channel = (device_channel *)base;
    assert(count <= HC_MOST_NUMBERED_ROWS);
    HC_TRY(hc_routes_expect_each(&channel->routes, groups, count, channel->targets, &base->hashed, error));
    return hc_send_pairs(&channel->chunks, channel->targets, counters, count, error);
}

static hc_status increment(hc_channel *base, const uint64_t *indices, size_t count, uint64_t first_event,
                           hc_error *error)
{
    base->hashed += count;
    return hc_send_events(&((device_channel *)base)->chunks, indices, count, first_event, error);
}

/* The decoder comes first, since the values of a page that it returns go through the chunks. */
static hc_status flush(hc_channel *base, hc_error *error)
{
    device_channel *channel = (device_channel *)base;
    HC_TRY(base->decoder->drain(base->decoder, HC_OK, error));
    HC_TRY(hc_counter_chunks_flush(&channel->chunks, error));
    hc_routes_flush(&channel->routes);
    return HC_OK;
}

static void destroy(hc_channel *base)
{
    device_channel *channel = (device_channel *)base;
    hc_device_decoder_free(&channel->decoder);
    hc_counter_chunks_free(&channel->chunks);
    hc_routes_free(&channel->routes);
    free(channel);
}

hc_status hc_device_channel_create(hc_device *device, hc_channel **created, hc_error *error)
{
    hc_pipeline *pipeline = (hc_pipeline *)device;
    device_channel *channel = HC_TRY_ALLOC(malloc(sizeof *channel), error);
    channel->channel = (hc_channel){.decoder = &channel->decoder.decoder,
                                    .add = add,
                                    .add_target = add_target,
                                    .add_pairs = add_pairs,
                                    .increment = increment,
                                    .flush = flush,
                                    .destroy = destroy};
    channel->routes = (hc_routes){.pool = &pipeline->pool, .metrics = (uint32_t)pipeline->options.metrics};
    hc_counter_chunks_init(&channel->chunks, pipeline, &channel->routes);
    hc_device_decoder_init(&channel->decoder, &channel->channel, &channel->routes, &channel->chunks);
    *created = &channel->channel;
    return HC_OK;
}
