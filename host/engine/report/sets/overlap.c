/* What sets share: two or more that are named, or every pair of one set's groups. */
#include <stdlib.h>

#include "engine/output/keys.h"
#include "engine/query/warnings.h"
#include "engine/report/rows/rows.h"
#include "engine/report/sets/sets.h"
#include "engine/store/merge.h"
#include "sketch/overlap/samples.h"

enum {
    MOST_GROUPS = 1000, /* which make 499,500 pairs */
    TALLIED_PAIRS_PER_TASK = 1024,
    ESTIMATED_PAIRS_PER_TASK = 16
};

static void add_bound_fields(hc_table *table, hc_field_type type, const char *name)
{
    hc_table_add_field(table, type, "%s.estimate", name);
    hc_table_add_field(table, type, "%s.low", name);
    hc_table_add_field(table, type, "%s.high", name);
}

static void add_measure_fields(hc_table *table, size_t set_count)
{
    add_bound_fields(table, HC_FIELD_COUNT, "union");
    add_bound_fields(table, HC_FIELD_COUNT, "intersection");
    add_bound_fields(table, HC_FIELD_REAL, "jaccard");
    if (set_count == 2) {
        add_bound_fields(table, HC_FIELD_COUNT, "only_first");
        add_bound_fields(table, HC_FIELD_COUNT, "only_second");
    }
}

/* A row's measures, as they are printed. */
typedef struct {
    hc_answer in_any;
    hc_answer in_all;
    hc_estimate jaccard;
    hc_answer only[2];
} measures;

/* `most_ids` has each set's limit. */
static measures measures_of(const hc_overlap_estimate *overlap, const uint64_t *most_ids, size_t set_count)
{
    uint64_t most_in_any = 0;
    uint64_t most_in_all = UINT64_MAX;
    for (size_t i = 0; i < set_count; i++) {
        most_in_any += HC_MIN(most_ids[i], UINT64_MAX - most_in_any);
        most_in_all = HC_MIN(most_in_all, most_ids[i]);
    }
    measures row = {hc_answer_of_estimate(&overlap->in_any, most_in_any),
                    hc_answer_of_estimate(&overlap->in_all, most_in_all), overlap->jaccard};
    for (size_t i = 0; set_count == 2 && i < 2; i++)
        row.only[i] = hc_answer_of_estimate(i ? &overlap->only_second : &overlap->only_first, most_ids[i]);
    return row;
}

static bool may_share_nothing(const measures *row)
{
    return !row->in_all.low && row->in_all.high;
}

static void put_measures(hc_table *table, const measures *rows, size_t count, size_t set_count)
{
    hc_table_put_bounds(table, &rows->in_any, sizeof *rows, count);
    hc_table_put_bounds(table, &rows->in_all, sizeof *rows, count);
    hc_table_put_reals(table, &rows->jaccard.value, sizeof *rows, count);
    hc_table_put_reals(table, &rows->jaccard.low, sizeof *rows, count);
    hc_table_put_reals(table, &rows->jaccard.high, sizeof *rows, count);
    for (size_t i = 0; set_count == 2 && i < 2; i++)
        hc_table_put_bounds(table, &rows->only[i], sizeof *rows, count);
}

#define FINER_SAMPLE_ADVICE \
    "\n  To see a smaller overlap, count the inputs with --sketch kmv and a higher -p, or --sketch exact"

typedef struct {
    hc_set *sets;
    size_t count;
    hc_options options;
    hc_budget budget;
    hc_shape shape;      /* at the precision that all sets share */
    hc_sketch *sketches; /* of that shape */
    uint64_t *most_ids;
} named_sets;

static hc_status bring_to_one_shape(named_sets *all, hc_error *error)
{
    const hc_set *first = all->sets;
    HC_TRY(hc_budget_open(&all->budget, all->options.memory, all->options.account, error));
    all->shape = first->sketches->shape;
    all->shape.budget = &all->budget;
    for (const hc_set *other = first; other < first + all->count; other++) {
        HC_TRY(hc_at(hc_sketches_check_alike(first->sketches, other->sketches, all->options.allow_downgrade, error),
                     error, "%s and %s: ", hc_show_name(first->shown_name).text, hc_show_name(other->shown_name).text));
        all->shape.precision = HC_MIN(all->shape.precision, other->sketches->shape.precision);
    }
    for (size_t i = 0; i < all->count; i++) {
        const hc_set *set = &all->sets[i];
        const hc_group *whole = set->sketches->groups[0];
        all->most_ids[i] = hc_set_most_ids(set, whole);
        HC_TRY(hc_sketch_merge(&all->shape, &all->sketches[i], &set->sketches->shape, &whole->cells[set->column].sketch,
                               error));
    }
    return HC_OK;
}

static hc_status describe_sets(const named_sets *all, hc_table *table, hc_error *error)
{
    hc_table_add_field(table, HC_FIELD_TEXT, "set");
    hc_table_add_field(table, HC_FIELD_TEXT, "column");
    hc_table_add_answer(table);
    for (const hc_set *each = all->sets; each < all->sets + all->count; each++) {
        hc_answer answer;
        HC_TRY(hc_answer_of_cell(each->sketches, &each->sketches->groups[0]->cells[each->column],
                                 (hc_estimator)all->options.estimator, &answer, error));
        hc_table_put_text(table, hc_view_of(each->shown_name));
        hc_table_put_text(table, hc_view_of(each->sketches->columns.items[each->column]));
        hc_table_put_answers(table, each->sketches, &answer, 1);
    }
    return HC_OK;
}

static hc_status describe_overlap(const named_sets *all, hc_table *table, hc_error *error)
{
    hc_overlap_estimate overlap;
    HC_TRY(hc_sketch_overlap(&all->shape, all->sketches, all->count, &overlap, error));
    add_measure_fields(table, all->count);
    for (size_t i = 0; table && i < all->count; i++)
        hc_privacy_join(&table->privacy, &all->sets[i].sketches->privacy);
    measures row = measures_of(&overlap, all->most_ids, all->count);
    put_measures(table, &row, 1, all->count);
    if (may_share_nothing(&row))
        hc_warn_once(&all->options,
                     "the bounds of the intersection include zero: the sets may share nothing" FINER_SAMPLE_ADVICE);
    return HC_OK;
}

static hc_status compare_sets(named_sets *all, const hc_set_source *sources, hc_table **sets, hc_table **shared,
                              hc_stats *stats, hc_error *error)
{
    if (all->count < 2)
        return hc_fail(error, HC_BAD_USAGE, "an overlap needs two or more sets, or one and --by");
    if (all->options.by.count)
        return hc_fail(error, HC_BAD_USAGE, "--by compares the groups of one set, and there are %zu", all->count);
    if (!all->sets || !all->sketches || !all->most_ids)
        return hc_fail_no_memory(error);
    HC_TRY(hc_sets_read(sources, all->count, &all->options, all->sets, stats, error));
    HC_TRY(bring_to_one_shape(all, error));
    hc_table *table = hc_table_create();
    HC_TRY(hc_table_finish(table, describe_sets(all, table, error), sets, error));
    table = hc_table_create();
    return hc_table_finish(table, describe_overlap(all, table, error), shared, error);
}

hc_status hc_overlap_of(const hc_set_source *sources, size_t count, const hc_options *options, hc_table **sets,
                        hc_table **shared, hc_table **stats, hc_error *error)
{
    named_sets all = {.sets = calloc(count + 1, sizeof(hc_set)),
                      .count = count,
                      .options = *options,
                      .sketches = calloc(count + 1, sizeof(hc_sketch)),
                      .most_ids = calloc(count + 1, sizeof(uint64_t))};
    hc_stats figures = hc_stats_start(hc_options_threads(options));
    *sets = *shared = NULL;
    hc_status status = compare_sets(&all, sources, sets, shared, stats ? &figures : NULL, error);
    status = hc_stats_conclude(status, &figures, shared, stats, error);
    if (status != HC_OK) {
        hc_table_destroy(*sets);
        *sets = NULL;
    }
    for (size_t i = 0; all.sets && all.sketches && i < count; i++) {
        hc_sketch_free(&all.shape, &all.sketches[i]);
        hc_set_free(&all.sets[i]);
    }
    hc_budget_close(&all.budget);
    free(all.sets);
    free(all.sketches);
    free(all.most_ids);
    return status;
}

hc_status hc_overlap(const char *const *names, size_t set_count, const hc_options *options, hc_table **sets,
                     hc_table **shared, hc_table **stats, hc_error *error)
{
    *sets = *shared = NULL;
    if (stats)
        *stats = NULL;
    hc_set_source *sources = HC_TRY_ALLOC(calloc(set_count + 1, sizeof *sources), error);
    for (size_t i = 0; i < set_count; i++)
        sources[i] = (hc_set_source){.names = &names[i], .name_count = 1};
    hc_status status = hc_overlap_of(sources, set_count, hc_options_or_defaults(options), sets, shared, stats, error);
    free(sources);
    return status;
}

typedef struct {
    const hc_set *set;
    hc_sketch sketches[MOST_GROUPS];
    bool keeps_ids; /* false if a group has only registers: then the pairs are estimated one by one */
    hc_samples samples;
    const hc_options *options;
    pthread_t caller;
    _Atomic size_t unsure_pairs;
} pairing;

static hc_status measure_pair(const pairing *self, size_t first, size_t second, measures *row, hc_error *error)
{
    const hc_sketches *groups = self->set->sketches;
    hc_overlap_estimate overlap;
    if (self->keeps_ids)
        HC_TRY(hc_samples_overlap(&self->samples, first, second, &overlap, error));
    else
        HC_TRY(hc_sketch_overlap(&groups->shape, (hc_sketch[]){self->sketches[first], self->sketches[second]}, 2,
                                 &overlap, error));
    uint64_t most_ids[] = {hc_set_most_ids(self->set, groups->groups[first]),
                           hc_set_most_ids(self->set, groups->groups[second])};
    *row = measures_of(&overlap, most_ids, 2);
    return HC_OK;
}

/* The pairs of the group `first` with `count` groups from `second` on. */
static hc_status put_batch(pairing *self, size_t first, size_t second, size_t count, hc_table *table, hc_error *error)
{
    const hc_sketches *groups = self->set->sketches;
    measures rows[HC_BATCH_OF_ROWS];
    hc_view keys[HC_BATCH_OF_ROWS];
    size_t unsure = 0;
    for (size_t i = 0; i < count; i++) {
        HC_TRY(measure_pair(self, first, second + i, &rows[i], error));
        unsure += may_share_nothing(&rows[i]);
        keys[i] = hc_group_key(groups, groups->groups[second + i]);
    }
    self->unsure_pairs += unsure;
    hc_table_repeat_keys(table, hc_group_key(groups, groups->groups[first]), count);
    hc_table_put_keys(table, keys, count);
    put_measures(table, rows, count, 2);
    return HC_OK;
}

/* The rows are the pairs of the first group with each later one, then those of the second, and so on. */
static hc_status put_some_pairs(void *context, hc_table *part, size_t row, size_t end, hc_error *error)
{
    pairing *self = context;
    const hc_options *options = self->options;
    if (options->on_progress && !self->keeps_ids && pthread_equal(pthread_self(), self->caller) &&
        !options->on_progress(options->progress_context, 0, 0))
        return hc_fail(error, HC_CANCELLED, "cancelled");
    size_t groups = self->set->sketches->group_count;
    size_t first = 0;
    for (size_t second = 1 + row, count; row < end; row += count, second += count) {
        while (second >= groups)
            second -= groups - ++first - 1;
        count = HC_MIN(HC_MIN(end - row, groups - second), HC_BATCH_OF_ROWS);
        HC_TRY(put_batch(self, first, second, count, part, error));
    }
    return HC_OK;
}

static hc_status put_pairs(pairing *self, hc_table *table, hc_error *error)
{
    const hc_sketches *groups = self->set->sketches;
    size_t count = groups->group_count;
    size_t threads = hc_options_threads(self->options);
    self->keeps_ids = true;
    for (size_t i = 0; i < count; i++) {
        self->sketches[i] = groups->groups[i]->cells[self->set->column].sketch;
        self->keeps_ids &= hc_sketch_keeps_ids(&self->sketches[i]);
    }
    if (self->keeps_ids)
        HC_TRY(hc_samples_count_pairs(&self->samples, &groups->shape, self->sketches, count, threads, error));
    return hc_table_fill(table, count ? count * (count - 1) / 2 : 0,
                         self->keeps_ids ? TALLIED_PAIRS_PER_TASK : ESTIMATED_PAIRS_PER_TASK, threads, put_some_pairs,
                         self, error);
}

static hc_status answer_pairs(const hc_set *set, const hc_options *options, hc_table *table, hc_error *error)
{
    const hc_sketches *groups = set->sketches;
    if (groups->group_count > MOST_GROUPS)
        return hc_fail(error, HC_BAD_INPUT,
                       "--by gives %zu groups, and overlap compares at most %d\n"
                       "  Choose some with --where, or a coarser key",
                       groups->group_count, MOST_GROUPS);
    hc_table_add_keys(table, "first.", groups);
    hc_table_add_keys(table, "second.", groups);
    add_measure_fields(table, 2);
    pairing self = {.set = set, .options = options, .caller = pthread_self()};
    hc_status status = put_pairs(&self, table, error);
    hc_samples_free(&self.samples);
    hc_warnings warnings;
    hc_warner warner = hc_warnings_start(&warnings, options);
    if (status == HC_OK && self.unsure_pairs)
        hc_warn(&warner, "unsure pairs",
                "for %zu of the pairs, the bounds of the intersection include zero" FINER_SAMPLE_ADVICE,
                (size_t)self.unsure_pairs);
    if (groups->group_count == 1)
        hc_warn(&warner, "no pairs", "--by gives one group, so there is no pair");
    return status;
}

hc_status hc_overlap_by_of(const hc_set_source *source, const hc_options *options, hc_table **pairs, hc_table **stats,
                           hc_error *error)
{
    *pairs = NULL;
    if (!options->by.count)
        return hc_stats_conclude(hc_fail(error, HC_BAD_USAGE, "the overlap of one set's groups needs --by"), NULL,
                                 pairs, stats, error);
    return hc_ask_set(source, options, answer_pairs, pairs, stats, error);
}

hc_status hc_overlap_by(const char *set, const hc_options *options, hc_table **pairs, hc_table **stats, hc_error *error)
{
    return hc_overlap_by_of(&(hc_set_source){.names = &set, .name_count = 1}, hc_options_or_defaults(options), pairs,
                            stats, error);
}
