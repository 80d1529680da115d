/* The fields of a report, long or wide, and its rows as their cells. */
#include "base/parallel.h"
#include "engine/output/keys.h"
#include "engine/report/rows/rows.h"

void hc_table_add_answer(hc_table *table)
{
    hc_table_add_field(table, HC_FIELD_COUNT, "estimate");
    hc_table_add_field(table, HC_FIELD_COUNT, "low");
    hc_table_add_field(table, HC_FIELD_COUNT, "high");
    hc_table_add_field(table, HC_FIELD_TEXT, "method");
    hc_table_add_field(table, HC_FIELD_COUNT, "values");
    hc_table_add_field(table, HC_FIELD_COUNT, "nulls");
}

static void put_count_if(hc_table *table, bool is_known, uint64_t count)
{
    if (is_known)
        hc_table_put_count(table, count);
    else
        hc_table_put_null(table);
}

static void put_bounded(hc_table *table, const hc_answer *answer)
{
    bool is_known = !hc_answer_is_unknown(answer);
    put_count_if(table, is_known, answer->estimate);
    put_count_if(table, is_known, answer->low);
    put_count_if(table, is_known, answer->high);
}

void hc_table_put_answer(hc_table *table, const hc_sketches *sketches, const hc_answer *answer)
{
    bool is_known = !hc_answer_is_unknown(answer);
    put_bounded(table, answer);
    if (is_known)
        hc_table_put_text(table, hc_view_of(answer->method));
    else
        hc_table_put_null(table);
    put_count_if(table, is_known && !sketches->values_unknown, answer->values);
    put_count_if(table, is_known && !sketches->values_unknown, answer->nulls);
}

typedef struct {
    const hc_rows *rows;
    const hc_question *question;
    bool is_wide;
    bool names_windows;
    bool has_totals;
    size_t lines_per_row;
    hc_buffer ranked; /* under --top */
} report_table;

static void add_wide_fields(const hc_question *question, hc_table *table)
{
    static const char *const endings[] = {"", "_low", "_high"};
    for (size_t metric = 0; metric < question->source.metric_count; metric++)
        for (size_t window = 0; window < HC_MAX(question->window_count, 1); window++)
            for (size_t i = 0; i < HC_LENGTH(endings); i++) {
                hc_table_field *field = hc_table_add_typed_field(
                    table, HC_CELL_INTEGER, "%s%s%s%s", question->metrics[metric].name, question->windows ? "_" : "",
                    question->windows ? question->windows[window].suffix : "", endings[i]);
                /* A dot in a metric's name makes no object in JSON. */
                if (field)
                    field->section_size = 0;
            }
}

static hc_status refuse_repeated_fields(const hc_table *table, hc_error *error)
{
    for (size_t i = 0; table && i < table->field_count; i++) {
        const char *name = table->fields[i].name;
        if (hc_table_find(table, name) != i || (strcmp(name, "group") == 0 && table->fields->section_size))
            return hc_fail(error, HC_BAD_USAGE,
                           "under --wide, two fields would be named '%s'\n  Give the metric another name, with AS",
                           hc_show_name(name).text);
    }
    return HC_OK;
}

static hc_status add_fields(const report_table *self, hc_table *table, hc_error *error)
{
    const hc_question *question = self->question;
    if (!self->is_wide)
        hc_table_add_field(table, HC_FIELD_TEXT, "column");
    for (size_t key = 0; key < question->keys.count; key++)
        hc_question_add_key(question, key, "group.", table);
    if (self->is_wide)
        add_wide_fields(question, table);
    else
        hc_table_add_answer(table);
    if (self->names_windows)
        hc_table_add_field(table, HC_FIELD_TEXT, "window");
    if (self->has_totals) {
        hc_table_add_field(table, HC_FIELD_COUNT, "level");
        hc_table_add_field(table, HC_FIELD_TEXT, "rolled_up");
    }
    if (question->windows)
        hc_table_add_field(table, HC_FIELD_BOOLEAN, "complete");
    return self->is_wide ? refuse_repeated_fields(table, error) : HC_OK;
}

static hc_status put_wide_answers(const report_table *self, size_t row, hc_table *table, hc_error *error)
{
    size_t metrics = self->question->source.metric_count;
    for (size_t metric = 0; metric < metrics; metric++)
        for (size_t place = metric; place < hc_answers_per_row(self->question); place += metrics) {
            hc_answer answer;
            HC_TRY(hc_rows_answer(self->rows, row, place, &answer, error));
            put_bounded(table, &answer);
        }
    return HC_OK;
}

static hc_status put_totals(const hc_question *question, hc_key_set keys, hc_buffer *names, hc_table *table,
                            hc_error *error)
{
    names->size = 0;
    for (size_t key = 0; key < question->keys.count; key++)
        if (!(keys >> key & 1)) {
            const char *heading = hc_question_heading(question, key);
            HC_TRY(hc_buffer_append(names, ",", names->size > 0, error));
            HC_TRY(hc_buffer_append(names, heading, strlen(heading), error));
        }
    hc_table_put_count(table, (uint64_t)__builtin_popcountll(keys));
    hc_table_put_text(table, hc_buffer_view(names));
    return HC_OK;
}

/* Whether none of the windows, which end in the bucket `time`, reaches back before the data. */
static bool are_complete(const hc_timeline *timeline, hc_view time, const hc_window *windows, size_t count)
{
    int64_t bucket = 0;
    hc_bucket_of_part(timeline->bucket, time, &bucket);
    for (const hc_window *window = windows; window < windows + count; window++)
        if (window->length != HC_CUMULATIVE && window->length - 1 > (uint64_t)(bucket - timeline->first))
            return false;
    return true;
}

/* `place` is that of the line's answer in the row. */
static hc_status put_line(const report_table *self, size_t row, size_t place, hc_buffer *scratch, hc_table *table,
                          hc_error *error)
{
    const hc_question *question = self->question;
    size_t metrics = question->source.metric_count;
    size_t window = question->windows ? place / metrics : 0;
    hc_view parts[HC_MOST_KEYS];
    hc_key_set keys = hc_rows_key(self->rows, row, parts);
    if (!self->is_wide)
        hc_table_put_text(table, hc_view_of(question->metrics[place - window * metrics].name));
    for (size_t key = 0; key < question->keys.count; key++)
        if (keys >> key & 1)
            hc_table_put_key(table, parts[key]);
        else
            hc_table_put_rolled_up(table);
    if (self->is_wide) {
        HC_TRY(put_wide_answers(self, row, table, error));
    } else {
        hc_answer answer;
        HC_TRY(hc_rows_answer(self->rows, row, place, &answer, error));
        hc_table_put_answer(table, question->sketches, &answer);
    }
    if (question->windows && self->names_windows)
        hc_table_put_text(table, hc_view_of(question->windows[window].text));
    if (self->has_totals)
        HC_TRY(put_totals(question, keys, scratch, table, error));
    if (question->windows)
        hc_table_put_boolean(table,
                             are_complete(self->rows->timeline, parts[question->time_place], &question->windows[window],
                                          self->is_wide ? question->window_count : 1));
    return HC_OK;
}

static hc_status put_lines(void *context, hc_table *part, size_t first, size_t end, hc_error *error)
{
    const report_table *self = context;
    const hc_ranked_line *ranked = (const hc_ranked_line *)self->ranked.data;
    hc_buffer scratch = {0};
    hc_status status = HC_OK;
    for (size_t i = first; i < end && status == HC_OK; i++) {
        size_t line = ranked ? ranked[i].line : i;
        size_t row = self->lines_per_row == 1 ? line : line / self->lines_per_row;
        status = put_line(self, row, line - row * self->lines_per_row, &scratch, part, error);
    }
    hc_buffer_free(&scratch);
    return status;
}

static hc_status fill(report_table *self, hc_table *table, hc_error *error)
{
    const hc_question *question = self->question;
    size_t lines = self->rows->count * self->lines_per_row;
    HC_TRY(add_fields(self, table, error));
    if (question->options->top != HC_UNSET) {
        HC_TRY(hc_rows_rank(self->rows, self->lines_per_row, &self->ranked, error));
        lines = self->ranked.size / sizeof(hc_ranked_line);
    }
    return hc_table_fill(table, lines, hc_rows_task_size(self->rows) * self->lines_per_row, question->source.threads,
                         put_lines, self, error);
}

hc_status hc_rows_put(const hc_rows *rows, hc_table *table, hc_error *error)
{
    const hc_question *question = rows->question;
    const hc_options *options = question->options;
    bool is_one_rolling_window = question->window_count == 1 && question->windows->length != HC_CUMULATIVE;
    report_table self = {.rows = rows,
                         .question = question,
                         .is_wide = options->wide,
                         .names_windows = question->windows && !options->wide && !is_one_rolling_window,
                         .has_totals = options->subtotals || options->cube,
                         .lines_per_row = options->wide ? 1 : hc_answers_per_row(question)};
    hc_status status = fill(&self, table, error);
    hc_buffer_free(&self.ranked);
    return status;
}
