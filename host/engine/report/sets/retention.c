/* Retention: of the IDs that were first seen in a bucket, how many are seen in each later one. */
#include <stdlib.h>

#include "base/parallel.h"
#include "engine/aggregate/answer.h"
#include "engine/output/keys.h"
#include "engine/query/parser/parser.h"
#include "engine/query/warnings.h"
#include "engine/report/levels/timeline.h"
#include "engine/report/rows/rows.h"
#include "engine/report/sets/sets.h"
#include "sketch/overlap/samples.h"

typedef struct {
    const hc_set *set;
    hc_question question;
    hc_level level;
    hc_time_tests time_tests;
    hc_timeline timeline;
    hc_buffer series;    /* of hc_series: one for each value of the further keys */
    hc_samples *samples; /* for each thread, of the series that it is at */
    hc_table *table;
} cohort_run;

static hc_status fail_too_full(const cohort_run *self, size_t group, hc_error *error)
{
    HC_SCOPED(hc_buffer) label = {0};
    int64_t bucket = hc_group_bucket(&self->timeline, &self->level, group);
    HC_TRY(hc_bucket_append_label(self->timeline.bucket, bucket, &label, error));
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: retention needs to tell IDs apart, and the %s sketch of %s is too full for that\n"
                   " Count with --sketch kmv -p 16, or --sketch exact",
                   hc_show_name(self->set->shown_name).text, hc_kind_facts_of(self->question.shape.kind)->name,
                   hc_show(hc_buffer_view(&label)).text);
}

static size_t series_count(const cohort_run *self)
{
    return self->series.size / sizeof(hc_series);
}

static hc_status count_series(void *context, size_t index, size_t thread, hc_error *error)
{
    const cohort_run *self = context;
    hc_series series = ((const hc_series *)self->series.data)[index];
    size_t count = series.end - series.first;
    hc_sketch *sketches = calloc(count, sizeof *sketches);
    hc_status status = sketches ? HC_OK : hc_fail_no_memory(error);
    for (size_t i = 0; i < count && status == HC_OK; i++) {
        sketches[i] = hc_level_cell(&self->level, series.first + i, self->set->column)->sketch;
        if (!hc_sketch_keeps_ids(&sketches[i]))
            status = fail_too_full(self, series.first + i, error);
    }
    size_t own_threads = HC_MAX(self->question.source.threads / series_count(self), 1);
    if (status == HC_OK)
        status = hc_samples_count_cohorts(&self->samples[thread], &self->question.shape, sketches, count, own_threads,
                                          error);
    free(sketches);
    return status;
}

static uint64_t most_ids(const cohort_run *self, size_t group)
{
    const hc_cell *cell = hc_level_cell(&self->level, group, self->set->column);
    return self->set->sketches->values_unknown ? UINT64_MAX : cell->values;
}

/* A group exists even if the metric's FILTER has left it nothing. */
static bool has_rows(const cohort_run *self, size_t group)
{
    return most_ids(self, group) || hc_level_cell(&self->level, group, self->set->column)->nulls;
}

/* What each cohort asks of a later group. */
typedef struct {
    int64_t bucket;
    uint64_t most_ids;
} group_facts;

/* The periods from `first_period` on of a cohort, which is a group of the level. */
static void put_periods(const cohort_run *self, size_t cohort, uint64_t first_period, const hc_answer *answers,
                        size_t count)
{
    hc_view times[HC_BATCH_OF_ROWS];
    uint64_t periods[HC_BATCH_OF_ROWS];
    hc_bucket_form space;
    hc_view time =
        hc_part_of_bucket(self->timeline.bucket, hc_group_bucket(&self->timeline, &self->level, cohort), &space);
    for (size_t i = 0; i < count; i++) {
        times[i] = time;
        periods[i] = first_period + i;
    }
    hc_table_put_forms(self->table, times, count);
    hc_table_put_counts(self->table, periods, sizeof *periods, count);
    hc_table_put_bounds(self->table, answers, sizeof *answers, count);
    hc_table_repeat_keys(self->table, hc_series_key(&self->level, cohort), count);
}

/* `cohort` is a place in the series, and `groups` has the facts for each, and a last that no bucket matches. */
static void put_cohort(const cohort_run *self, const hc_samples *samples, hc_series series, const group_facts *groups,
                       size_t cohort)
{
    int64_t start = groups[cohort].bucket;
    uint64_t periods = self->timeline.span - (uint64_t)(start - self->timeline.first);
    hc_estimate whole = hc_samples_cohort_size(samples, cohort);
    hc_answer answers[HC_BATCH_OF_ROWS];
    for (uint64_t period = 0, later = cohort; period < periods; period += HC_BATCH_OF_ROWS) {
        size_t count = HC_MIN(periods - period, HC_BATCH_OF_ROWS);
        memset(answers, 0, count * sizeof *answers);
        for (int64_t first = start + (int64_t)period; groups[later].bucket < first + (int64_t)count; later++) {
            hc_estimate retained = hc_samples_retained(samples, cohort, later, whole);
            answers[groups[later].bucket - first] =
                hc_answer_of_estimate(&retained, HC_MIN(groups[cohort].most_ids, groups[later].most_ids));
        }
        put_periods(self, series.first + cohort, period, answers, count);
    }
}

static hc_status put_series(void *context, size_t index, size_t thread, hc_error *error)
{
    const cohort_run *self = context;
    hc_series series = ((const hc_series *)self->series.data)[index];
    size_t count = series.end - series.first;
    group_facts *groups = HC_TRY_ALLOC(calloc(count + 1, sizeof *groups), error);
    for (size_t i = 0; i < count; i++)
        groups[i] = (group_facts){hc_group_bucket(&self->timeline, &self->level, series.first + i),
                                  most_ids(self, series.first + i)};
    groups[count].bucket = INT64_MAX;
    for (size_t cohort = 0; cohort < count; cohort++)
        if (has_rows(self, series.first + cohort) && hc_is_printed(&self->timeline, groups[cohort].bucket))
            put_cohort(self, &self->samples[thread], series, groups, cohort);
    free(groups);
    hc_samples_free(&self->samples[thread]);
    return HC_OK;
}

/* The first key that names a bucket; or else the first of all, which must then hold dates. */
static size_t find_time(const hc_names *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        if (hc_parse_labelled_key(hc_view_of(keys->items[i])).bucket != HC_BUCKET_NONE)
            return i;
    return 0;
}

/* A test may name the time as --by does, or as the sketches know it. */
static hc_status bind_time_tests(cohort_run *self, const hc_options *options, hc_error *error)
{
    hc_question *question = &self->question;
    hc_key keys[2] = {hc_parse_labelled_key(hc_view_of(question->keys.items[question->time_place]))};
    HC_TRY(hc_key_parse(options->cohort_key, &question->expressions, &keys[1], error));
    HC_TRY(hc_time_tests_split(&options->cohort_tests, keys, HC_LENGTH(keys), "retention", &self->time_tests, error));
    question->time_tests = &self->time_tests;
    return hc_time_tests_prepare(&self->time_tests, options, self->set->sketches->zone, error);
}

static hc_status put_cohorts(cohort_run *self, const hc_options *options, hc_table *table, hc_error *error)
{
    hc_timeline *timeline = &self->timeline;
    HC_TRY(hc_question_start(&self->question, self->set->sketches, options, true, error));
    HC_TRY(hc_question_ask_keys(&self->question, &options->by, find_time(&options->by), "retention", error));
    HC_TRY(bind_time_tests(self, options, error));
    HC_TRY(hc_question_first_level(&self->question, &self->level, error));
    HC_TRY(hc_timeline_create(&self->question, &self->level, HC_CUMULATIVE, timeline, error));
    if (timeline->has_null_times)
        hc_warn_once(options, "rows whose time is null are in no cohort");
    if (hc_report_reserve(self->set->sketches, timeline->span * self->level.group_count / 2, 0, options, error) !=
        HC_OK)
        return hc_fail_too_long(timeline, error);
    if (table)
        table->privacy = self->set->sketches->privacy;
    hc_table_add_key(table, "", "cohort", timeline->bucket, (hc_key_type){0});
    hc_table_add_field(table, HC_FIELD_COUNT, "period");
    hc_table_add_field(table, HC_FIELD_COUNT, "estimate");
    hc_table_add_field(table, HC_FIELD_COUNT, "low");
    hc_table_add_field(table, HC_FIELD_COUNT, "high");
    for (size_t key = 0; key < options->by.count; key++)
        if (key != self->question.time_place)
            hc_question_add_key(&self->question, key, "group.", table);
    for (hc_series series = {0}; hc_next_series(&self->level, &series);)
        HC_TRY(hc_buffer_append(&self->series, &series, sizeof series, error));
    size_t threads = self->question.source.threads;
    HC_TRY_ALLOC(self->samples = calloc(threads, sizeof *self->samples), error);
    return hc_parallel_in_order(threads, series_count(self), count_series, put_series, self, error);
}

static hc_status answer(const hc_set *set, const hc_options *options, hc_table *table, hc_error *error)
{
    cohort_run self = {.set = set, .table = table};
    hc_status status = put_cohorts(&self, options, table, error);
    for (size_t thread = 0; self.samples && thread < self.question.source.threads; thread++)
        hc_samples_free(&self.samples[thread]);
    free(self.samples);
    hc_buffer_free(&self.series);
    hc_timeline_free(&self.timeline);
    hc_time_tests_free(&self.time_tests);
    hc_level_free(&self.level);
    hc_question_free(&self.question);
    return status;
}

/* Takes the tests of the time out of --where, so that the set is read with all its history. */
static hc_status set_time_aside(hc_options *options, hc_time_tests *split, hc_error *error)
{
    if (!options->by.count)
        return hc_fail(error, HC_BAD_USAGE, "retention needs --by with a key of time, such as ts:week");
    options->cohort_key = options->by.items[find_time(&options->by)];
    HC_SCOPED(hc_expressions) expressions = {0};
    hc_key key;
    HC_TRY(hc_key_parse(options->cohort_key, &expressions, &key, error));
    HC_TRY(hc_time_tests_split(&options->where, &key, 1, "retention", split, error));
    options->where = split->others;
    options->cohort_tests = split->texts;
    return HC_OK;
}

hc_status hc_retention_of(const hc_set_source *source, const hc_options *options, hc_table **cohorts, hc_table **stats,
                          hc_error *error)
{
    *cohorts = NULL;
    hc_options with_history = *options;
    hc_time_tests split = {0};
    hc_status status = set_time_aside(&with_history, &split, error);
    status = status == HC_OK ? hc_ask_set(source, &with_history, answer, cohorts, stats, error)
                             : hc_stats_conclude(status, NULL, cohorts, stats, error);
    hc_time_tests_free(&split);
    return status;
}

hc_status hc_retention(const char *set, const hc_options *options, hc_table **cohorts, hc_table **stats,
                       hc_error *error)
{
    return hc_retention_of(&(hc_set_source){.names = &set, .name_count = 1}, hc_options_or_defaults(options), cohorts,
                           stats, error);
}
