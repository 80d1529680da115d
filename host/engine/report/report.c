/* Walks through the levels that a report has, and gathers their rows. */
#include "engine/report/report.h"

#include "engine/report/rows/having.h"
#include "engine/report/rows/rows.h"

/* docs/reports.md states it. */
enum {
    MOST_CUBE_KEYS = 12
};

/* Adds the rows of a level, and of those that lack more of the keys before `last_dropped`. Keys are dropped from the
 * last to the first, so each subset is reached once, from a level with one key more, and few levels are held at once.
 */
static hc_status gather_from(hc_rows *rows, const hc_level *level, hc_key_set keys, size_t last_dropped,
                             hc_error *error)
{
    const hc_question *question = rows->question;
    HC_TRY((question->windows ? hc_rows_add_windows : hc_rows_add_level)(rows, level, keys, error));
    for (size_t key = last_dropped; (question->cube || question->subtotals) && key--;) {
        if (key == question->time_place)
            continue;
        hc_key_set fewer = keys ^ (hc_key_set)1 << key;
        hc_level coarser;
        hc_status status = hc_question_level(question, level, keys, fewer, &coarser, error);
        if (status == HC_OK)
            status = gather_from(rows, &coarser, fewer, key, error);
        hc_level_free(&coarser);
        if (status != HC_OK || !question->cube)
            return status;
    }
    return HC_OK;
}

static hc_status lay_out_windows(hc_question *question, const hc_level *level, hc_timeline *timeline, hc_error *error)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < question->window_count; i++)
        longest = HC_MAX(longest, question->windows[i].length);
    HC_TRY(hc_timeline_create(question, level, longest - 1, timeline, error));
    if (timeline->has_null_times)
        hc_warn(&question->warner, "null bucket", "rows whose '%s' is null are in no window",
                hc_show_name(hc_question_heading(question, question->time_place)).text);
    return HC_OK;
}

typedef struct {
    hc_question question;
    hc_level level;
    hc_timeline timeline;
    hc_rows rows;
} reporter;

static hc_status find_rows(reporter *self, hc_error *error)
{
    hc_question *question = &self->question;
    for (size_t i = 0; i < question->source.metric_count; i++)
        HC_TRY(hc_having_bind(question, &question->metrics[i], error));
    if (question->cube && question->keys.count - (question->windows != NULL) > MOST_CUBE_KEYS)
        return hc_fail(error, HC_BAD_USAGE, "--cube takes at most %d keys\n  Give fewer, or --subtotals",
                       MOST_CUBE_KEYS);
    HC_TRY(hc_question_first_level(question, &self->level, error));
    if (!question->windows && !question->cube && !question->subtotals) {
        self->rows.level = &self->level;
        self->rows.count = self->level.group_count;
        return HC_OK;
    }
    if (question->windows)
        HC_TRY(lay_out_windows(question, &self->level, &self->timeline, error));
    HC_TRY(gather_from(&self->rows, &self->level, hc_question_all_keys(question), question->keys.count, error));
    hc_level_free(&self->level);
    /* One level's windows are in order already, if their key is the last. */
    if (question->cube || question->subtotals || question->time_place + 1 < question->keys.count)
        hc_rows_sort(&self->rows);
    return HC_OK;
}

/* Nothing is printed of a report that fails. A bitmap may be full, IDs may be of two types, and others on a disk. */
static bool answers_can_fail(const reporter *self)
{
    const hc_shape *shape = &self->question.shape;
    bool can_fail = shape->kind == HC_KIND_LINEAR || shape->profile == HC_HASH_BIGQUERY ||
                    (shape->kind == HC_KIND_EXACT && self->question.budget.account->file_size);
    for (size_t i = 0; i < self->question.source.metric_count; i++)
        can_fail |= self->question.metrics[i].having != NULL;
    return can_fail && self->rows.level;
}

static hc_status fill_report(reporter *self, hc_table_stream stream, hc_table *table, hc_error *error)
{
    const hc_budget *budget = &self->question.budget;
    if (!table)
        return hc_fail_no_memory(error);
    table->privacy = self->question.sketches->privacy;
    HC_TRY(hc_budget_open(&table->budget, budget->limit, budget->account, error));
    hc_status status = find_rows(self, error);
    if (status == HC_OK && !answers_can_fail(self))
        table->stream = stream;
    if (status == HC_OK)
        status = hc_rows_put(&self->rows, table, error);
    if (status == HC_OUT_OF_MEMORY && self->rows.count > 1)
        hc_error_append(error, "\n  The result alone has %zu groups or more, each with all its keys", self->rows.count);
    return status;
}

hc_status hc_make_report(const hc_sketches *sketches, const hc_options *options, hc_report_way way, hc_table **report,
                         hc_error *error)
{
    reporter self = {.rows = {&self.question, .timeline = &self.timeline}};
    hc_table *table = hc_table_create();
    hc_status status = hc_question_start(&self.question, sketches, options, way.was_filtered, error);
    if (status == HC_OK)
        status = hc_question_ask_report(&self.question, options, error);
    if (status == HC_OK)
        status = fill_report(&self, way.stream, table, error);
    hc_rows_free(&self.rows);
    hc_timeline_free(&self.timeline);
    hc_level_free(&self.level);
    hc_question_free(&self.question);
    return hc_table_finish(table, status, report, error);
}

hc_status hc_report(const hc_sketches *sketches, const hc_options *options, hc_table **report, hc_error *error)
{
    return hc_make_report(sketches, hc_options_or_defaults(options), (hc_report_way){0}, report, error);
}
