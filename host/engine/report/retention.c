/* Retention: of the IDs that were first seen in a bucket, how many are seen in each later one. */
#include <stdlib.h>

#include "engine/aggregate/answer.h"
#include "engine/output/keys.h"
#include "engine/query/warnings.h"
#include "engine/report/sets.h"
#include "engine/report/timeline.h"
#include "sketch/overlap/samples.h"

typedef struct {
    const hc_set *set;
    hc_question question;
    hc_level level;
    hc_timeline timeline;
    hc_series series;
    hc_sketch *sketches; /* of the series' groups */
    hc_samples *samples;
} cohort_run;

static hc_status fail_too_full(const cohort_run *self, size_t group, hc_error *error)
{
    hc_buffer label = {0};
    int64_t bucket = hc_group_bucket(&self->timeline, &self->level, group);
    hc_status status = hc_bucket_append_label(self->timeline.bucket, bucket, &label, error);
    if (status == HC_OK)
        status = hc_fail(error, HC_BAD_INPUT,
                         "%s: retention needs to tell IDs apart, and the %s sketch of %s is too full for that\n"
                         "  Count with --sketch kmv -p 16, or --sketch exact",
                         hc_show_name(self->set->shown_name).text, hc_kind_facts_of(self->question.shape.kind)->name,
                         hc_show(hc_buffer_view(&label)).text);
    hc_buffer_free(&label);
    return status;
}

static hc_status take_samples(cohort_run *self, hc_error *error)
{
    size_t count = self->series.end - self->series.first;
    self->sketches = calloc(count, sizeof *self->sketches);
    if (!self->sketches)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        self->sketches[i] = hc_level_cell(&self->level, self->series.first + i, self->set->column)->sketch;
        if (!hc_sketch_has_sample(&self->sketches[i]))
            return fail_too_full(self, self->series.first + i, error);
    }
    hc_samples *samples;
    HC_TRY(hc_samples_create(&self->question.shape, self->sketches, count, &samples, error));
    self->samples = samples;
    return hc_samples_count_cohorts(samples, error);
}

static uint64_t most_ids(const cohort_run *self, size_t group)
{
    const hc_cell *cell = hc_level_cell(&self->level, group, self->set->column);
    return self->set->sketches->values_unknown ? UINT64_MAX : cell->values;
}

/* `cohort` is a group of the series. */
static void put_cohort(const cohort_run *self, size_t cohort, hc_table *table)
{
    const hc_timeline *timeline = &self->timeline;
    int64_t start = hc_group_bucket(timeline, &self->level, cohort);
    hc_bucket_form space;
    hc_view form = hc_part_of_bucket(timeline->bucket, start, &space);
    size_t later = cohort;
    for (int64_t at = start; at < timeline->first + (int64_t)timeline->span; at++) {
        hc_answer answer = {0};
        if (later < self->series.end && hc_group_bucket(timeline, &self->level, later) == at) {
            hc_estimate retained =
                hc_samples_retained(self->samples, cohort - self->series.first, later - self->series.first);
            answer = hc_answer_of_estimate(&retained, HC_MIN(most_ids(self, cohort), most_ids(self, later)));
            later++;
        }
        hc_table_put_key(table, form);
        hc_table_put_count(table, (uint64_t)(at - start));
        hc_table_put_count(table, answer.estimate);
        hc_table_put_count(table, answer.low);
        hc_table_put_count(table, answer.high);
    }
}

static hc_status put_cohorts(cohort_run *self, const hc_options *options, hc_table *table, hc_error *error)
{
    hc_timeline *timeline = &self->timeline;
    HC_TRY(hc_question_start(&self->question, self->set->sketches, options, true, error));
    HC_TRY(hc_question_ask_keys(&self->question, &options->by, 0, "retention", error));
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
    if (!hc_next_series(&self->level, &self->series))
        return HC_OK;
    HC_TRY(take_samples(self, error));
    for (size_t cohort = self->series.first; cohort < self->series.end; cohort++)
        put_cohort(self, cohort, table);
    return HC_OK;
}

static hc_status answer(const hc_set *set, const hc_options *options, hc_table *table, hc_error *error)
{
    cohort_run self = {.set = set};
    hc_status status = put_cohorts(&self, options, table, error);
    hc_samples_destroy(self.samples);
    free(self.sketches);
    hc_timeline_free(&self.timeline);
    hc_level_free(&self.level);
    hc_question_free(&self.question);
    return status;
}

static hc_status check_question(const hc_options *options, hc_error *error)
{
    if (options->by.count != 1)
        return hc_fail(error, HC_BAD_USAGE,
                       "retention needs --by with one key of time, such as ts:week\n"
                       "  For one country or product, add --where");
    hc_shown bound;
    HC_TRY(hc_find_lower_bound(options, options->by.items[0], &bound, error));
    hc_warnings warnings;
    hc_warner warner = hc_warnings_start(&warnings, options);
    if (*bound.text)
        hc_warn(&warner, "cut history", "--where '%s' applies first, so IDs that were seen earlier count as new",
                bound.text);
    return HC_OK;
}

hc_status hc_retention_of(const hc_set_source *source, const hc_options *options, hc_table **cohorts, hc_table **stats,
                          hc_error *error)
{
    *cohorts = NULL;
    hc_status status = check_question(options, error);
    if (status != HC_OK)
        return hc_stats_conclude(status, NULL, cohorts, stats, error);
    return hc_ask_set(source, options, answer, cohorts, stats, error);
}

hc_status hc_retention(const char *set, const hc_options *options, hc_table **cohorts, hc_table **stats,
                       hc_error *error)
{
    return hc_retention_of(&(hc_set_source){.names = &set, .name_count = 1}, hc_options_or_defaults(options), cohorts,
                           stats, error);
}
