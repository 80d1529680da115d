#include "engine/aggregate/sink.h"

static hc_status identify(void *context, size_t metric, const hc_values *values, uint64_t *counters,
                          size_t *failed_index, hc_error *error)
{
    (void)metric;
    hc_count_sink *sink = context;
    const void *found;
    hc_status status = hc_id_counters(hc_count_sink_identifier(sink), values, counters, &found, error);
    if (status == HC_BAD_INPUT)
        *failed_index = sink->identifier.failed_index;
    HC_TRY(status);
    memmove(counters, found, values->count * sizeof *counters);
    return HC_OK;
}

static hc_status find_decoder(hc_sink *base, double saved_per_byte, hc_decoder **decoder, hc_error *error)
{
    hc_count_sink *sink = (hc_count_sink *)base;
    const hc_count_plan *plan = sink->plan;
    bool repays = !plan->device_groups || hc_device_groups_are_few(plan->device_groups);
    hc_channel *channel;
    HC_TRY(hc_backends_decoding_channel(plan->backends, sink->thread, repays ? saved_per_byte : 0, &channel, error));
    *decoder = channel ? channel->decoder : NULL;
    if (channel) {
        sink->decoding_channel = channel;
        channel->decoder->identify = identify;
        channel->decoder->sink = sink;
    }
    return HC_OK;
}

void hc_count_sink_offer_decoder(hc_count_sink *sink)
{
    sink->base.find_decoder = find_decoder;
}
