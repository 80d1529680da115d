#include "engine/aggregate/count.h"

#include <stdlib.h>

#include "engine/aggregate/sink.h"
#include "sketch/interchange/profile.h"

typedef struct {
    hc_count_plan plan;
    bool aligned;
    bool offers_decoder;
    hc_count_sink **sinks;
    hc_router **routers;
    size_t threads;
    hc_partitioned_groups *partitions; /* NULL if no sink has a router */
} count_run;

static hc_status prepare_groups(count_run *run, hc_error *error)
{
    hc_count_plan *plan = &run->plan;
    hc_sketches *sketches = plan->sketches;
    plan->shared_targets = calloc(sketches->columns.count, sizeof *plan->shared_targets);
    if (!plan->shared_targets)
        return hc_fail_no_memory(error);
    if (!run->aligned && sketches->shape.kind != HC_KIND_EXACT)
        return HC_OK;
    HC_TRY(hc_group_codes_init(&plan->codes, sketches->keys.count, hc_cell_bits(sketches->columns.count), run->threads,
                               &sketches->budget, error));
    HC_TRY(
        hc_partitioned_groups_create(sketches, &plan->codes, hc_options_isa(plan->options), &run->partitions, error));
    return hc_backends_may_decode(plan->backends) ? hc_device_groups_create(sketches, &plan->device_groups, error)
                                                  : HC_OK;
}

static hc_status prepare(count_run *run, uint64_t input_bytes, hc_error *error)
{
    hc_count_plan *plan = &run->plan;
    const hc_options *options = plan->options;
    const hc_plan *query = plan->query;
    hc_identifier identity = query->identifier;
    hc_sketches_layout layout = {.id_rule = identity.rule,
                                 .columns = &query->metric_names,
                                 .keys = &query->key_names,
                                 .account = options->account,
                                 .pool = options->pool,
                                 .memory = hc_options_memory(options),
                                 .threads = run->threads,
                                 .zone = options->time_zone.count ? options->time_zone.items[0] : NULL};
    HC_TRY(hc_options_shape(options, &layout.shape, error));
    HC_TRY(hc_profile_check(&layout.shape, identity.rule, identity.text_as, hc_plan_has_tuples(query), error));
    HC_TRY(hc_plan_refuse_having(query, error));
    run->aligned = hc_plan_has_tuples(query) || query->key_count;
    plan->damage = calloc(query->metric_count, sizeof *plan->damage);
    run->sinks = calloc(run->threads, sizeof(hc_count_sink *));
    run->routers = calloc(run->threads, sizeof(hc_router *));
    if (!plan->damage || !run->sinks || !run->routers)
        return hc_fail_no_memory(error);
    HC_TRY(hc_sketches_create(&layout, &plan->sketches, error));
    if (options->shard_count > 1)
        plan->sketches->shard = (hc_shard){options->shard_index, options->shard_count};
    /* Without keys, each thread has at most one target for each metric. */
    hc_workload workload = {input_bytes, query->metric_count,
                            query->key_count ? 0 : query->metric_count * run->threads};
    HC_TRY(hc_backends_create(options, &plan->sketches->shape, workload, &plan->backends, error));
    /* `exact` needs the texts themselves, which a decoder does not keep. */
    run->offers_decoder = hc_backends_may_decode(plan->backends) && layout.shape.kind != HC_KIND_EXACT;
    return prepare_groups(run, error);
}

static hc_status start_thread(void *context, size_t thread, hc_tally *tally, hc_sink **sink, hc_error *error)
{
    count_run *run = context;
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

static hc_status finish_thread(void *context, size_t thread, hc_error *error)
{
    hc_count_sink *sink = ((count_run *)context)->sinks[thread];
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

static hc_status gather_groups(count_run *run, hc_error *error)
{
    hc_sketches *sketches = run->plan.sketches;
    hc_router *first = run->routers[0];
    if (run->plan.device_groups) {
        HC_TRY(hc_device_groups_hand_in(run->plan.device_groups, &first->scatter, error));
        hc_scatter_close(&first->scatter);
    }
    HC_TRY(hc_partitioned_groups_finish(run->partitions, &first->channel->hashed, error));
    hc_group_codes_free(&run->plan.codes);
    if (!sketches->keys.count)
        return join_pieces(sketches, error);
    hc_sketches_sort(sketches);
    return HC_OK;
}

static hc_status gather(count_run *run, hc_error *error)
{
    HC_TRY(hc_backends_finish(run->plan.backends, error));
    if (run->partitions)
        HC_TRY(gather_groups(run, error));
    for (size_t i = 0; i < run->threads; i++)
        if (run->sinks[i]->hand_in)
            HC_TRY(run->sinks[i]->hand_in(run->sinks[i], error));
    return HC_OK;
}

static void warn_of_findings(const count_run *run, const hc_scan *scan)
{
    const hc_count_plan *plan = &run->plan;
    for (size_t i = 0; i < plan->query->metric_count; i++)
        hc_scan_warn_of_damage(scan, plan->query->metrics[i].name, plan->damage[i]);
    hc_backends_warn(plan->backends, &plan->query->reading.warner);
}

static void add_stats(const count_run *run, const hc_scan *scan, double merge_seconds, hc_stats *stats)
{
    const hc_sketches *sketches = run->plan.sketches;
    hc_tally tally = hc_scan_tally(scan);
    tally.seconds[HC_STAGE_MERGE] += merge_seconds;
    hc_tally_add(&stats->tally, &tally);
    for (size_t i = 0; i < sketches->group_count; i++)
        for (size_t column = 0; column < sketches->columns.count; column++)
            stats->ids += hc_walk_to_group(sketches, i)->cells[column].values;
    hc_backends_add_stats(run->plan.backends, stats);
}

static hc_status run_count(count_run *run, hc_scan *scan, hc_stats *stats, hc_error *error)
{
    hc_scan_job job = {.aligned = run->aligned, .sinks = {start_thread, finish_thread, run, .timed = stats != NULL}};
    HC_TRY(hc_scan_run(scan, &job, error));
    memcpy(run->plan.sketches->key_types, hc_scan_key_types(scan), sizeof run->plan.sketches->key_types);
    double merge_start = hc_now();
    HC_TRY(gather(run, error));
    warn_of_findings(run, scan);
    if (stats)
        add_stats(run, scan, hc_now() - merge_start, stats);
    return HC_OK;
}

static void clean_up(count_run *run)
{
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
    free(run->plan.damage);
}

hc_status hc_count_scan(hc_scan *scan, const hc_options *options, uint64_t input_bytes, hc_sketches **sketches,
                        hc_stats *stats, hc_error *error)
{
    const hc_plan *query = hc_scan_plan(scan);
    count_run run = {.plan = {.options = options, .query = query}, .threads = query->reading.threads};
    hc_status status = prepare(&run, input_bytes, error);
    if (status == HC_OK)
        status = run_count(&run, scan, stats, error);
    clean_up(&run);
    *sketches = run.plan.sketches;
    return hc_count_conclude(status, NULL, sketches, NULL, error);
}

hc_privacy hc_listing_privacy(const hc_listing *listing)
{
    hc_privacy privacy = {0};
    const char *previous = NULL;
    for (size_t i = 0; i < listing->count && privacy.anywhere.kind != HC_ONLY_OWNER; i++) {
        const hc_listed_file *file = &listing->files[i];
        while (file->archive)
            file = file->archive;
        if (!file->remote) {
            hc_privacy_add_file(&privacy, file->path, previous);
            previous = file->path;
        }
    }
    return privacy;
}

static hc_status count_files(const hc_listing *listing, hc_plan *plan, const hc_options *options,
                             hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    hc_scan *scan;
    HC_TRY(hc_scan_create(listing, plan, &scan, error));
    hc_status status = hc_count_scan(scan, options, hc_listing_size(listing), sketches, stats, error);
    hc_scan_destroy(scan);
    if (stats)
        stats->files += listing->count;
    return status;
}

hc_status hc_count_listing(const hc_listing *listing, const hc_options *options, hc_sketches **sketches,
                           hc_stats *stats, hc_error *error)
{
    hc_plan *plan;
    HC_TRY(hc_plan_create(options, &plan, error));
    hc_status status = count_files(listing, plan, options, sketches, stats, error);
    hc_plan_destroy(plan);
    return status;
}

static hc_status list_and_count(const char *const *inputs, size_t input_count, hc_plan *plan, const hc_options *options,
                                hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    hc_listing listing;
    HC_TRY(hc_list_planned_inputs(inputs, input_count, plan, &listing, error));
    hc_privacy privacy =
        options->saves_nothing ? (hc_privacy){.anywhere.kind = HC_ONLY_OWNER} : hc_listing_privacy(&listing);
    hc_status status = count_files(&listing, plan, options, sketches, stats, error);
    if (status == HC_OK)
        (*sketches)->privacy = privacy;
    hc_listing_destroy(&listing);
    return status;
}

hc_status hc_count_inputs(const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_sketches **sketches, hc_stats *stats, hc_error *error)
{
    /* A wrong flag is reported before any input is touched. */
    hc_shape shape;
    HC_TRY(hc_options_shape(options, &shape, error));
    hc_plan *plan;
    HC_TRY(hc_plan_create(options, &plan, error));
    hc_status status = list_and_count(inputs, input_count, plan, options, sketches, stats, error);
    hc_plan_destroy(plan);
    return status;
}

hc_status hc_count_conclude(hc_status status, const hc_stats *stats, hc_sketches **sketches, hc_table **stats_table,
                            hc_error *error)
{
    if (stats_table)
        *stats_table = NULL;
    if (status == HC_OK && stats_table)
        status = hc_stats_table(stats, stats_table, error);
    if (status != HC_OK) {
        hc_sketches_destroy(*sketches);
        *sketches = NULL;
    }
    return status;
}

hc_status hc_count(const char *const *inputs, size_t input_count, const hc_options *options, hc_sketches **sketches,
                   hc_table **stats, hc_error *error)
{
    options = hc_options_or_defaults(options);
    hc_stats figures = hc_stats_start(hc_options_threads(options));
    *sketches = NULL;
    hc_status status = hc_count_inputs(inputs, input_count, options, sketches, stats ? &figures : NULL, error);
    return hc_count_conclude(status, &figures, sketches, stats, error);
}
