/* What the threads of a count share, and the sink through which each takes its input. */
#ifndef HC_ENGINE_AGGREGATE_SINK_H
#define HC_ENGINE_AGGREGATE_SINK_H

#include "backend/choice/backends.h"
#include "engine/aggregate/router.h"
#include "engine/query/plan.h"

typedef struct {
    const hc_plan *query;
    hc_sketches *sketches; /* their columns are the metrics */
    hc_backends *backends;
    hc_group_codes codes;
    hc_device_groups *device_groups; /* NULL unless there are partitions, and a device may count */
    hc_target *shared_targets; /* one for each metric, for a value sink whose sketches are too large to have its own */
} hc_count_plan;

typedef struct hc_count_sink hc_count_sink;

struct hc_count_sink {
    hc_sink base;
    hc_count_plan *plan;
    size_t thread;
    hc_channel *channel;
    hc_channel *decoding_channel; /* whose decoder the reader has; or NULL. Under `auto` it is another */
    hc_router *router;            /* NULL for a value sink, unless it counts exactly */
    hc_tally *tally;
    hc_identifier identifier;
    /* Adds what it kept for itself to the sketches' one group, after all else; may be NULL. */
    hc_status (*hand_in)(hc_count_sink *sink, hc_error *error);
    void (*destroy)(hc_count_sink *sink);
};

/* Each starts from `common`. On failure, a sink that is not NULL must still be destroyed. */
hc_status hc_value_sink_create(const hc_count_sink *common, hc_count_sink **created, hc_error *error);
hc_status hc_row_sink_create(const hc_count_sink *common, hc_count_sink **created, hc_error *error);

/* Lets the sink's readers give the IDs to a device. Its creator must then take HC_TYPE_DEVICE_ROWS. */
void hc_count_sink_offer_decoder(hc_count_sink *sink);

/* The identifier, set up for the input that the sink is reading. */
static inline hc_identifier *hc_count_sink_identifier(hc_count_sink *sink)
{
    hc_text_as given = sink->plan->query->identifier.text_as;
    sink->identifier.text_as = given == HC_TEXT_UNSAID && !sink->base.from_text ? HC_TEXT_AS_TEXT : given;
    return &sink->identifier;
}

/* Whether `exact` must have these values as forms, because different ones could share a counter. */
static inline bool hc_needs_forms(const hc_shape *shape, hc_type type)
{
    bool plain_integer =
        type.meaning == HC_MEANS_ITSELF && (type.storage == HC_STORED_INT32 || type.storage == HC_STORED_INT64);
    return shape->kind == HC_KIND_EXACT && !plain_integer;
}

#endif
