#include "engine/aggregate/aggregation.h"

#include <stdlib.h>

#include "engine/aggregate/backends.h"
#include "engine/aggregate/sink.h"
#include "sketch/interchange/profile.h"

struct hc_aggregation {
    hc_count_plan plan;
    bool aligned;
    bool has_ended; /* and the sketches are the caller's */
    bool offers_decoder;
    hc_count_sink **sinks;
    hc_router **routers;
    size_t threads;
    hc_partitioned_groups *partitions; /* NULL if no sink has a router */
};

static hc_status prepare_groups(hc_aggregation *run, hc_error *error)
{
    hc_count_plan *plan = &run->plan;
    hc_sketches *sketches = plan->sketches;
    HC_TRY_ALLOC(plan->shared_targets = calloc(sketches->columns.count, sizeof *plan->shared_targets), error);
    if (!run->aligned && sketches->shape.kind != HC_KIND_EXACT)
        return HC_OK;
    HC_TRY(hc_group_codes_init(&plan->codes, sketches->keys.count, hc_cell_bits(sketches->columns.count), run->threads,
                               &sketches->budget, error));
    HC_TRY(hc_partitioned_groups_create(sketches, &plan->codes, plan->query->reading.isa, &run->partitions, error));
    return hc_backends_may_decode(plan->backends) ? hc_device_groups_create(sketches, &plan->device_groups, error)
                                                  : HC_OK;
}

static hc_status prepare(hc_aggregation *run, hc_aggregation_job job, hc_error *error)
{
    hc_count_plan *plan = &run->plan;
    const hc_plan *query = plan->query;
    hc_identifier identity = query->identifier;
    hc_sketches_layout layout = {.shape = query->shape,
                                 .id_rule = identity.rule,
                                 .columns = &query->metric_names,
                                 .keys = &query->key_names,
                                 .account = query->resources.account,
                                 .pool = query->resources.pool,
                                 .memory = query->resources.memory,
                                 .threads = run->threads,
                                 .zone = query->zone};
    HC_TRY(hc_profile_check(&layout.shape, identity.rule, identity.text_as, hc_plan_has_tuples(query), error));
    layout.shape.counts_rows = job.counts_rows;
    run->aligned = job.needs_rows || hc_plan_has_tuples(query) || query->key_count;
    run->sinks = calloc(run->threads, sizeof(hc_count_sink *));
    run->routers = calloc(run->threads, sizeof(hc_router *));
    if (!run->sinks || !run->routers)
        return hc_fail_no_memory(error);
    HC_TRY(hc_sketches_create(&layout, &plan->sketches, error));
    if (query->reading.shard_count > 1)
        plan->sketches->shard = (hc_shard){query->reading.shard_index, query->reading.shard_count};
    /* Without keys, each thread has at most one target for each metric. */
    hc_workload workload = {job.input_bytes, query->metric_count,
                            query->key_count ? 0 : query->metric_count * run->threads};
    HC_TRY(hc_backends_create(&query->resources, &plan->sketches->shape, workload, &plan->backends, error));
    /* `exact` needs the texts themselves, which a decoder does not keep. */
    run->offers_decoder = hc_backends_may_decode(plan->backends) && layout.shape.kind != HC_KIND_EXACT;
    return prepare_groups(run, error);
}

hc_status hc_aggregation_create(hc_aggregation_job job, hc_aggregation **aggregation, hc_error *error)
{
    hc_aggregation *run = HC_TRY_ALLOC(*aggregation = calloc(1, sizeof *run), error);
    run->plan.query = job.plan;
    run->threads = job.plan->reading.threads;
    return prepare(run, job, error);
}

bool hc_aggregation_needs_rows(const hc_aggregation *aggregation)
{
    return aggregation->aligned;
}

hc_account *hc_aggregation_account(const hc_aggregation *aggregation)
{
    return aggregation->plan.sketches->budget.account;
}

hc_status hc_aggregation_start_thread(void *context, size_t thread, hc_tally *tally, hc_sink **sink, hc_error *error)
{
    hc_aggregation *run = context;
    const hc_shape *shape = &run->plan.sketches->shape;
    hc_count_sink common = {
        .plan = &run->plan, .thread = thread, .tally = tally, .identifier = run->plan.query->identifier};
    common.identifier.register_bits = shape->kind == HC_KIND_HLL ? shape->precision : 0;
    HC_TRY(hc_backends_channel(run->plan.backends, thread, &common.channel, error));
    if (run->partitions) {
        hc_scatter scatter = {.groups = run->partitions, .cell_bits = run->plan.codes.cell_bits, .thread = thread};
        HC_TRY(hc_router_create(run->plan.sketches, &scatter, common.channel,
                                common.channel->decoder ? run->plan.device_groups : NULL, &run->routers[thread],
                                error));
        common.router = run->routers[thread];
    }
    HC_TRY((run->aligned ? hc_row_sink_create : hc_value_sink_create)(&common, &run->sinks[thread], error));
    if (run->offers_decoder)
        hc_count_sink_offer_decoder(run->sinks[thread]);
    *sink = &run->sinks[thread]->base;
    return HC_OK;
}

hc_status hc_aggregation_finish_thread(void *context, size_t thread, hc_error *error)
{
    hc_count_sink *sink = ((hc_aggregation *)context)->sinks[thread];
    hc_tally_enter(sink->tally, HC_STAGE_GROUP);
    if (sink->router)
        HC_TRY(hc_router_flush(sink->router, error));
    hc_tally_enter(sink->tally, HC_STAGE_HASH);
    if (sink->decoding_channel && sink->decoding_channel != sink->channel)
        HC_TRY(sink->decoding_channel->flush(sink->decoding_channel, error));
    return sink->channel->flush(sink->channel, error);
}

/* Without keys, the partitions' groups have come after the one that stays. For `exact` they are its pieces; otherwise
 * there is one. */
static hc_status join_pieces(hc_sketches *sketches, hc_error *error)
{
    size_t count = sketches->group_count - 1;
    hc_sketch *pieces[HC_PARTITIONS];
    for (size_t column = 0; count && column < sketches->columns.count; column++) {
        hc_cell *whole = &sketches->groups[0]->cells[column];
        if (sketches->shape.kind != HC_KIND_EXACT) {
            HC_TRY(hc_cell_absorb(&sketches->shape, whole, &sketches->groups[1]->cells[column], error));
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            hc_cell *piece = &sketches->groups[1 + i]->cells[column];
            whole->values += piece->values;
            whole->nulls += piece->nulls;
            pieces[i] = &piece->sketch;
        }
        HC_TRY(hc_sketch_take_pieces(&sketches->shape, &whole->sketch, pieces, count, error));
    }
    sketches->group_count = 1;
    return HC_OK;
}

static hc_status gather_groups(hc_aggregation *run, hc_error *error)
{
    hc_sketches *sketches = run->plan.sketches;
    hc_router *first = run->routers[0];
    if (run->plan.device_groups)
        HC_TRY(hc_device_groups_hand_in(run->plan.device_groups, &first->scatter, error));
    HC_TRY(hc_partitioned_groups_finish(run->partitions, &first->channel->hashed, error));
    hc_group_codes_free(&run->plan.codes);
    if (!sketches->keys.count)
        return join_pieces(sketches, error);
    hc_sketches_sort(sketches);
    return HC_OK;
}

static hc_status gather(hc_aggregation *run, hc_error *error)
{
    HC_TRY(hc_backends_finish(run->plan.backends, error));
    if (run->partitions)
        HC_TRY(gather_groups(run, error));
    for (size_t i = 0; i < run->threads; i++)
        if (run->sinks[i]->hand_in)
            HC_TRY(run->sinks[i]->hand_in(run->sinks[i], error));
    return HC_OK;
}

static void add_stats(const hc_aggregation *run, double merge_seconds, hc_stats *stats)
{
    const hc_sketches *sketches = run->plan.sketches;
    stats->tally.seconds[HC_STAGE_MERGE] += merge_seconds;
    for (size_t i = 0; i < sketches->group_count; i++)
        for (size_t column = 0; column < sketches->columns.count; column++)
            stats->ids += hc_walk_to_group(sketches, i)->cells[column].values;
    hc_backends_add_stats(run->plan.backends, stats);
}

hc_status hc_aggregation_end(hc_aggregation *run, const hc_scan *scan, hc_sketches **sketches, hc_stats *stats,
                             hc_error *error)
{
    memcpy(run->plan.sketches->key_types, hc_scan_key_types(scan), sizeof run->plan.sketches->key_types);
    double merge_start = hc_now();
    HC_TRY(gather(run, error));
    hc_backends_warn(run->plan.backends, &run->plan.query->reading.warner);
    if (stats)
        add_stats(run, hc_now() - merge_start, stats);
    *sketches = run->plan.sketches;
    run->has_ended = true;
    return HC_OK;
}

void hc_aggregation_destroy(hc_aggregation *run)
{
    if (!run)
        return;
    /* First, because work in flight points into the sinks. */
    hc_backends_destroy(run->plan.backends);
    for (size_t i = 0; run->sinks && i < run->threads; i++)
        if (run->sinks[i]) {
            hc_identifier_free(&run->sinks[i]->identifier);
            run->sinks[i]->destroy(run->sinks[i]);
        }
    free(run->sinks);
    for (size_t i = 0; run->routers && i < run->threads; i++)
        hc_router_destroy(run->routers[i]);
    free(run->routers);
    hc_device_groups_destroy(run->plan.device_groups);
    hc_partitioned_groups_destroy(run->partitions);
    hc_group_codes_free(&run->plan.codes);
    for (size_t i = 0; run->plan.shared_targets && i < run->plan.query->metric_count; i++)
        hc_sketch_free(&run->plan.sketches->shape, &run->plan.shared_targets[i].sketch);
    free(run->plan.shared_targets);
    if (!run->has_ended)
        hc_sketches_destroy(run->plan.sketches);
    free(run);
}
