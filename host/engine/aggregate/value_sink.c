/* Each column on its own, for a count without groups or tuples. */
#include <stdlib.h>

#include "engine/aggregate/repeats.h"
#include "engine/aggregate/sink.h"

/* Up to about a megabyte, each thread has sketches of its own, so that threads never wait for each other. */
enum {
    MOST_OWN_BITMAP_PRECISION = 23,
    MOST_OWN_KMV_PRECISION = 17
};

typedef struct {
    hc_target target;
    uint64_t values; /* but for those that the router counts */
    uint64_t nulls;
    hc_repeats repeats;
} own_cell;

typedef struct {
    hc_count_sink common;
    own_cell *cells; /* one for each column */
    bool owns_sketches;
    bool has_numbered_targets; /* in the decoding channel, as its group 0 */
    hc_staged_forms forms;
    uint64_t new_numbers[HC_BATCH_ROWS + HC_PADDING / sizeof(uint64_t)];
    uint64_t counters[HC_BATCH_ROWS];
    hc_packed_uuid uuids[HC_BATCH_ROWS];
} value_sink;

static bool is_small(const hc_shape *shape)
{
    if (shape->kind == HC_KIND_LINEAR)
        return shape->precision <= MOST_OWN_BITMAP_PRECISION;
    return shape->kind != HC_KIND_KMV || shape->precision <= MOST_OWN_KMV_PRECISION;
}

static hc_target *target_of(value_sink *sink, size_t column)
{
    return sink->owns_sketches ? &sink->cells[column].target : &sink->common.plan->shared_targets[column];
}

/* For `exact`: routes all but the whole numbers as forms, and leaves those as the first `count` counters. */
static hc_status add_forms(value_sink *sink, const hc_values *values, uint64_t cell, size_t *count, hc_error *error)
{
    hc_router *router = sink->common.router;
    hc_id_rule rule = sink->common.identifier.rule;
    size_t uuid_count = 0;
    *count = 0;
    for (size_t i = 0; i < values->count; i++) {
        if (router->pieces &&
            hc_pack_uuid(rule, values->type, values->data + i * values->type.width, &sink->uuids[uuid_count])) {
            uuid_count++;
            continue;
        }
        bool is_whole;
        HC_TRY(hc_stage_unless_whole(&sink->forms, &sink->common.identifier, values, i, cell, &is_whole,
                                     &sink->counters[*count], error));
        *count += is_whole;
    }
    HC_TRY(hc_router_add_uuids(router, cell, sink->uuids, uuid_count, error));
    return hc_router_add_forms(router, &sink->forms, error);
}

static bool repeats_are_costly(const hc_shape *shape, hc_type type)
{
    if (shape->kind == HC_KIND_EXACT && !hc_needs_forms(shape, type))
        return true;
    return shape->profile == HC_HASH_PHILOX && type.meaning == HC_MEANS_DECIMAL &&
           (type.scale > 0 || shape->kind == HC_KIND_EXACT);
}

static hc_status add_batch(value_sink *sink, hc_values *values, size_t column, hc_error *error)
{
    const hc_shape *shape = &sink->common.plan->sketches->shape;
    hc_tally_enter(sink->common.tally, HC_STAGE_IDENTIFY);
    if (repeats_are_costly(shape, values->type))
        HC_TRY(hc_repeats_drop(&sink->cells[column].repeats, values, sink->new_numbers, error));
    if (sink->common.router)
        sink->cells[column].values -= values->count;
    hc_run run = {target_of(sink, column), values->count};
    const void *counters = sink->counters;
    if (hc_needs_forms(shape, values->type))
        HC_TRY(add_forms(sink, values, hc_cell_code(0, column), &run.count, error));
    else
        HC_TRY(hc_id_counters(hc_count_sink_identifier(&sink->common), values, sink->counters, &counters, error));
    hc_tally_enter(sink->common.tally, HC_STAGE_HASH);
    if (sink->common.router)
        return hc_router_add(sink->common.router,
                             (hc_row_codes){&(uint64_t){hc_cell_code(0, column)}, .is_constant = true}, counters,
                             run.count, error);
    return sink->common.channel->add(sink->common.channel, counters, &run, 1, error);
}

static hc_status count_on_device(value_sink *sink, size_t column, const hc_values *rows, hc_error *error)
{
    hc_channel *channel = sink->common.decoding_channel;
    for (size_t i = 0; !sink->has_numbered_targets && i < sink->common.plan->sketches->columns.count; i++)
        HC_TRY(channel->add_target(channel, target_of(sink, i), error));
    sink->has_numbered_targets = true;
    return channel->decoder->count_rows(channel->decoder, rows, (hc_row_groups){.metric = (uint32_t)column}, error);
}

static hc_status take_values(hc_sink *base, size_t column, const hc_values *values, uint64_t value_count,
                             uint64_t null_count, hc_error *error)
{
    value_sink *sink = (value_sink *)base;
    if (hc_is_on_device(values))
        return count_on_device(sink, column, values, error);
    hc_stage stage = sink->common.tally->stage;
    sink->cells[column].values += value_count;
    sink->cells[column].nulls += null_count;
    for (size_t done = 0; done < values->count; done += HC_BATCH_ROWS) {
        hc_values batch = hc_values_slice(values, done, HC_MIN(values->count - done, HC_BATCH_ROWS));
        hc_status status = add_batch(sink, &batch, column, error);
        if (status == HC_BAD_INPUT)
            base->failed_value = done + sink->common.identifier.failed_index;
        HC_TRY(status);
    }
    hc_tally_enter(sink->common.tally, stage);
    return HC_OK;
}

static hc_status hand_in(hc_count_sink *common, hc_error *error)
{
    value_sink *sink = (value_sink *)common;
    hc_sketches *sketches = common->plan->sketches;
    for (size_t column = 0; column < sketches->columns.count; column++) {
        hc_cell *cell = &sketches->groups[0]->cells[column];
        hc_target *target = target_of(sink, column);
        hc_cell own = {target->sketch, target->values + sink->cells[column].values,
                       target->nulls + sink->cells[column].nulls};
        *target = (hc_target){0};
        HC_TRY(hc_cell_absorb(&sketches->shape, cell, &own, error));
    }
    return HC_OK;
}

static void destroy(hc_count_sink *common)
{
    value_sink *sink = (value_sink *)common;
    const hc_sketches *sketches = common->plan->sketches;
    for (size_t column = 0; sink->cells && column < sketches->columns.count; column++) {
        hc_sketch_free(&sketches->shape, &sink->cells[column].target.sketch);
        hc_repeats_free(&sink->cells[column].repeats);
    }
    free(sink->cells);
    hc_staged_forms_free(&sink->forms);
    free(sink);
}

hc_status hc_value_sink_create(const hc_count_sink *common, hc_count_sink **created, hc_error *error)
{
    const hc_sketches *sketches = common->plan->sketches;
    value_sink *sink = HC_TRY_ALLOC(calloc(1, sizeof *sink), error);
    *created = &sink->common;
    sink->common = *common;
    sink->common.base.take_values = take_values;
    sink->common.hand_in = hand_in;
    sink->common.destroy = destroy;
    sink->owns_sketches = is_small(&sketches->shape);
    sink->cells = calloc(sketches->columns.count, sizeof *sink->cells);
    for (size_t column = 0; sink->cells && column < sketches->columns.count; column++)
        sink->cells[column].repeats.size = hc_thread_buffer_size(sketches) / sketches->columns.count;
    return sink->cells ? HC_OK : hc_fail_no_memory(error);
}
