#include "engine/aggregate/following.h"

#include <assert.h>
#include <stdlib.h>

#include "base/parallel.h"

/* One metric's second aggregation, under a plan that borrows all but its keys from the real one. */
typedef struct {
    size_t index; /* of the metric */
    hc_metric metric;
    hc_plan plan;
    bool has_term_bits;
    hc_aggregation *aggregation;
} follower;

typedef struct {
    const hc_plan *plan;
    hc_aggregation *main;
    follower *followers;
    size_t follower_count;
    struct forking_sink *sinks;
} following;

/* Hands each batch to each follower's sink, and then to the main aggregation's. */
typedef struct forking_sink {
    _Alignas(HC_CACHE_LINE) hc_sink base;
    const following *run;
    hc_tally *tally;
    hc_sink **sinks;
    const uint8_t **selections; /* for the main one */
    int32_t term_bits[HC_BATCH_ROWS + HC_PADDING];
    uint8_t no_rows[HC_BATCH_ROWS + HC_PADDING];
} forking_sink;

/* Then the main aggregation would only find the groups, which the followers find too. */
static bool all_follow(const following *run)
{
    return run->follower_count == run->plan->metric_count;
}

static const uint8_t *selection_of(const hc_batch *batch, size_t index)
{
    return batch->selections ? batch->selections[index] : NULL;
}

static hc_column find_term_bits(forking_sink *self, const hc_metric *metric, const hc_batch *batch)
{
    int32_t *restrict bits = self->term_bits;
    memset(bits, 0, batch->rows * sizeof *bits);
    for (size_t term = 0; term < metric->term_count; term++) {
        const uint8_t *restrict passes = selection_of(batch, metric->terms[term].selection);
        for (size_t row = 0; row < batch->rows; row++)
            bits[row] |= (passes ? passes[row] : 1) << term;
    }
    hc_type type = {HC_STORED_INT32, HC_MEANS_ITSELF, sizeof *bits, 0};
    return (hc_column){.values = {type, (const uint8_t *)bits, batch->rows}, .present = batch->rows};
}

static hc_status follow_rows(forking_sink *self, const follower *to, hc_sink *sink, const hc_batch *batch,
                             size_t *failed_row, hc_error *error)
{
    const hc_plan *plan = self->run->plan;
    const hc_metric *metric = &plan->metrics[to->index];
    hc_column columns[2 * HC_MOST_KEYS];
    size_t count = 0;
    for (size_t part = 0; part < metric->part_count; part++)
        columns[count++] = batch->columns[metric->first_column + part];
    for (size_t key = 0; key < plan->key_count; key++)
        columns[count++] = batch->columns[plan->first_key + key];
    for (size_t i = 0; i < metric->term_count; i++)
        if (metric->terms[i].kind == HC_COUNT_DISTINCT)
            columns[count++] = batch->columns[metric->terms[i].column];
    if (to->has_term_bits)
        columns[count] = find_term_bits(self, metric, batch);
    const uint8_t *selection = selection_of(batch, to->index);
    sink->from_text = self->base.from_text;
    return sink->take_rows(sink, &(hc_batch){batch->rows, columns, &selection}, failed_row, error);
}

static hc_status take_rows(hc_sink *base, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    forking_sink *self = (forking_sink *)base;
    const following *run = self->run;
    uint64_t skipped = self->tally->skipped_rows;
    for (size_t i = 0; i < run->follower_count; i++) {
        /* Every sink passes over the same bad rows, which must be reported once. */
        self->tally->skipped_rows = skipped;
        HC_TRY(follow_rows(self, &run->followers[i], self->sinks[1 + i], batch, failed_row, error));
    }
    if (all_follow(run))
        return HC_OK;
    self->tally->skipped_rows = skipped;
    for (size_t i = 0; i < run->plan->metric_count; i++)
        self->selections[i] = run->plan->metrics[i].having ? self->no_rows : selection_of(batch, i);
    hc_sink *main = self->sinks[0];
    main->from_text = base->from_text;
    return main->take_rows(main, &(hc_batch){batch->rows, batch->columns, self->selections}, failed_row, error);
}

static hc_aggregation *aggregation_at(const following *run, size_t index)
{
    return index ? run->followers[index - 1].aggregation : run->main;
}

static hc_status start_thread(void *context, size_t thread, hc_tally *tally, hc_sink **sink, hc_error *error)
{
    const following *run = context;
    forking_sink *self = &run->sinks[thread];
    self->base.take_rows = take_rows;
    self->run = run;
    self->tally = tally;
    self->sinks = calloc(1 + run->follower_count, sizeof(hc_sink *));
    self->selections = calloc(run->plan->metric_count, sizeof *self->selections);
    if (!self->sinks || !self->selections)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i <= run->follower_count; i++)
        HC_TRY(hc_aggregation_start_thread(aggregation_at(run, i), thread, tally, &self->sinks[i], error));
    *sink = &self->base;
    return HC_OK;
}

static hc_status finish_thread(void *context, size_t thread, hc_error *error)
{
    const following *run = context;
    for (size_t i = 0; i <= run->follower_count; i++)
        HC_TRY(hc_aggregation_finish_thread(aggregation_at(run, i), thread, error));
    return HC_OK;
}

static hc_status add_key(follower *self, hc_key key, hc_error *error)
{
    if (self->plan.key_count == HC_MOST_KEYS)
        return hc_name_flag(
            (hc_flag_text){self->metric.flag, self->metric.text},
            hc_fail(error, HC_BAD_USAGE, "the keys of --by and of HAVING are more than %d together", HC_MOST_KEYS - 1),
            error);
    self->plan.keys[self->plan.key_count++] = key;
    return hc_names_add(&self->plan.key_names, key.column, error);
}

static hc_status plan_follower(follower *self, const hc_plan *plan, hc_error *error)
{
    self->metric = plan->metrics[self->index];
    self->metric.first_column = 0;
    self->metric.having = NULL;
    self->plan = *plan;
    self->plan.metrics = &self->metric;
    self->plan.metric_count = 1;
    self->plan.metric_names = (hc_names){plan->metric_names.items + self->index, 1};
    self->plan.first_key = self->metric.part_count;
    self->plan.identifier.profile = HC_HASH_PHILOX;
    self->plan.identifier.text_as = HC_TEXT_UNSAID;
    self->plan.key_names = (hc_names){0};
    HC_TRY(hc_names_add_all(&self->plan.key_names, &plan->key_names, error));
    for (size_t i = 0; i < self->metric.term_count; i++) {
        const hc_term *term = &self->metric.terms[i];
        self->has_term_bits |= term->filter.root != NULL;
        if (term->kind == HC_COUNT_DISTINCT)
            HC_TRY(
                add_key(self, (hc_key){.column = hc_view_of(term->counted->text), .expression = term->counted}, error));
    }
    /* Without any key, `exact` would be cut into pieces, which keep no numbers of rows. */
    self->has_term_bits |= !self->plan.key_count;
    return self->has_term_bits ? add_key(self, (hc_key){.column = hc_view_of("HAVING")}, error) : HC_OK;
}

static hc_status start_follower(follower *self, hc_aggregation_job job, hc_account *account, hc_error *error)
{
    HC_TRY(plan_follower(self, job.plan, error));
    self->plan.shape = self->plan.followed_shape;
    self->plan.resources.backend = HC_BACKEND_CPU;
    self->plan.resources.device = HC_UNSET;
    self->plan.resources.account = account;
    job.plan = &self->plan;
    for (size_t i = 0; i < self->metric.term_count; i++)
        job.counts_rows |= self->metric.terms[i].kind == HC_COUNT_ROWS;
    return hc_aggregation_create(job, &self->aggregation, error);
}

static hc_status hand_over(const follower *from, hc_scan *scan, hc_stats *stats, hc_sketches *into, hc_error *error)
{
    hc_followed *followed = &into->followed[from->index];
    followed->is_tuple = from->metric.is_tuple;
    HC_TRY_ALLOC(followed->metric = strdup(from->metric.text), error);
    return hc_aggregation_end(from->aggregation, scan, &followed->ids, stats, error);
}

static hc_status add_groups_of(const hc_sketches *ids, hc_sketches *into, hc_error *error)
{
    assert(ids);
    for (size_t i = 0; into->keys.count && i < ids->group_count; i++) {
        hc_view key = hc_group_key(ids, hc_walk_to_group(ids, i));
        if (into->group_count && hc_view_starts_with(key, hc_group_key(into, into->groups[into->group_count - 1])))
            continue;
        hc_view rest = key;
        for (size_t part = 0; part < into->keys.count; part++)
            hc_key_take_part(&rest);
        key.size -= rest.size;
        HC_TRY(hc_sketches_reserve(into, 1, error));
        HC_TRY(hc_group_create(into, &into->arena, key, &into->groups[into->group_count], error));
        into->group_count++;
    }
    return HC_OK;
}

static hc_status count(following *run, hc_scan *scan, hc_aggregation_job job, hc_sketches **sketches, hc_stats *stats,
                       hc_error *error)
{
    const hc_plan *plan = run->plan;
    if (!run->followers || !run->sinks)
        return hc_fail_no_memory(error);
    job.needs_rows = true;
    HC_TRY(hc_aggregation_create(job, &run->main, error));
    for (size_t i = 0; i < plan->metric_count; i++)
        if (plan->metrics[i].having) {
            follower *next = &run->followers[run->follower_count++];
            next->index = i;
            HC_TRY(start_follower(next, job, hc_aggregation_account(run->main), error));
        }
    hc_scan_job reading = {.aligned = true, .sinks = {start_thread, finish_thread, run, .timed = stats != NULL}};
    HC_TRY(hc_scan_run(scan, &reading, error));
    HC_TRY(hc_aggregation_end(run->main, scan, sketches, stats, error));
    HC_TRY_ALLOC((*sketches)->followed = calloc(plan->metric_count, sizeof(hc_followed)), error);
    for (size_t i = 0; i < run->follower_count; i++)
        HC_TRY(hand_over(&run->followers[i], scan, stats, *sketches, error));
    return all_follow(run) ? add_groups_of((*sketches)->followed->ids, *sketches, error) : HC_OK;
}

hc_status hc_count_following(hc_scan *scan, hc_aggregation_job job, hc_sketches **sketches, hc_stats *stats,
                             hc_error *error)
{
    size_t threads = job.plan->reading.threads;
    following run = {job.plan, .followers = calloc(job.plan->metric_count, sizeof(follower)),
                     .sinks = hc_calloc_lines(threads, sizeof(forking_sink))};
    hc_status status = count(&run, scan, job, sketches, stats, error);
    for (size_t i = 0; i < run.follower_count; i++) {
        hc_aggregation_destroy(run.followers[i].aggregation);
        hc_names_free(&run.followers[i].plan.key_names);
    }
    hc_aggregation_destroy(run.main);
    for (size_t thread = 0; run.sinks && thread < threads; thread++) {
        free(run.sinks[thread].sinks);
        free(run.sinks[thread].selections);
    }
    free(run.sinks);
    free(run.followers);
    return status;
}
