/* The fields of a report, long or wide, and its rows as their cells. */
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

/* Clears the answers that are unknown, which then have no method. Returns whether there is one. */
static bool clear_unknown(hc_answer *answers, size_t count)
{
    bool has_unknown = false;
    for (size_t i = 0; i < count; i++)
        if (hc_answer_is_unknown(&answers[i])) {
            answers[i] = (hc_answer){0};
            has_unknown = true;
        }
    return has_unknown;
}

/* In so many fields from `first` on, which have just been given these answers. */
static void mark_unknown(hc_table *table, hc_table_field *first, size_t fields, const hc_answer *answers, size_t count)
{
    for (size_t i = 0; !table->failed && i < count; i++)
        for (size_t field = 0; !answers[i].method && field < fields; field++)
            hc_table_mark_null(table, &first[field], first->length - count + i);
}

void hc_table_put_bounds(hc_table *table, const hc_answer *answers, size_t stride, size_t count)
{
    hc_table_put_counts(table, &answers->estimate, stride, count);
    hc_table_put_counts(table, &answers->low, stride, count);
    hc_table_put_counts(table, &answers->high, stride, count);
}

/* Returns whether some answer is unknown. */
static bool put_known_bounds(hc_table *table, hc_answer *answers, size_t count)
{
    hc_table_field *first = hc_table_next_field(table);
    bool has_unknown = clear_unknown(answers, count);
    hc_table_put_bounds(table, answers, sizeof *answers, count);
    if (first && has_unknown)
        mark_unknown(table, first, 3, answers, count);
    return has_unknown;
}

void hc_table_put_answers(hc_table *table, const hc_sketches *sketches, hc_answer *answers, size_t count)
{
    bool has_unknown = put_known_bounds(table, answers, count);
    hc_table_put_names(table, &answers->method, sizeof *answers, count);
    if (sketches->values_unknown)
        memset(answers, 0, count * sizeof *answers);
    hc_table_field *first = hc_table_next_field(table);
    hc_table_put_counts(table, &answers->values, sizeof *answers, count);
    hc_table_put_counts(table, &answers->nulls, sizeof *answers, count);
    if (first && (has_unknown || sketches->values_unknown))
        mark_unknown(table, first, 2, answers, count);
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

/* Some lines on their way into the table, a field at a time. */
typedef struct {
    size_t count;
    size_t rows[HC_BATCH_OF_ROWS];
    size_t places[HC_BATCH_OF_ROWS]; /* of the line's answer in its row */
    hc_view keys[HC_BATCH_OF_ROWS];  /* the parts that have not been put yet */
    hc_key_set kept_keys[HC_BATCH_OF_ROWS];
    hc_view times[HC_BATCH_OF_ROWS];
    hc_answer answers[HC_BATCH_OF_ROWS];
} line_batch;

static hc_status find_lines(const report_table *self, size_t first, line_batch *lines, hc_error *error)
{
    const hc_ranked_line *ranked = (const hc_ranked_line *)self->ranked.data;
    for (size_t i = 0; i < lines->count; i++) {
        size_t line = ranked ? ranked[first + i].line : first + i;
        size_t row = lines->rows[i] = self->lines_per_row == 1 ? line : line / self->lines_per_row;
        lines->places[i] = line - row * self->lines_per_row;
        lines->keys[i] = hc_rows_key(self->rows, row);
        lines->kept_keys[i] = hc_question_all_keys(self->question);
        HC_TRY(hc_rows_answer(self->rows, row, lines->places[i], &lines->answers[i], error));
    }
    return HC_OK;
}

static size_t window_of(const hc_question *question, size_t place)
{
    return question->window_count > 1 ? place / question->source.metric_count : 0;
}

static void put_metric_names(const hc_question *question, const line_batch *lines, hc_table *table)
{
    const char *names[HC_BATCH_OF_ROWS];
    for (size_t i = 0; i < lines->count; i++) {
        size_t place = lines->places[i];
        names[i] = question->metrics[place - window_of(question, place) * question->source.metric_count].name;
    }
    hc_table_put_names(table, names, sizeof *names, lines->count);
}

static void put_key(const report_table *self, size_t key, line_batch *lines, hc_table *table)
{
    hc_table_field *field = hc_table_next_field(table);
    hc_view others[HC_BATCH_OF_ROWS];
    hc_view *forms = key == self->question->time_place ? lines->times : others;
    for (size_t i = 0; i < lines->count; i++)
        forms[i] = hc_key_take_part(&lines->keys[i]);
    for (size_t i = 0; !self->rows->level && field && i < lines->count; i++) {
        if (forms[i].data[0] == HC_MERGED_AWAY_MARK) {
            lines->kept_keys[i] ^= (hc_key_set)1 << key;
            hc_table_mark_rolled_up(table, field, field->length + i);
        }
        if (forms[i].data[0] >= HC_NULL_MARK)
            forms[i].size = 0;
    }
    hc_table_put_forms(table, forms, lines->count);
}

static hc_status put_wide_answers(const report_table *self, line_batch *lines, hc_table *table, hc_error *error)
{
    size_t metrics = self->question->source.metric_count;
    for (size_t metric = 0; metric < metrics; metric++)
        for (size_t place = metric; place < hc_answers_per_row(self->question); place += metrics) {
            /* find_lines has given the first answers. */
            for (size_t i = 0; place && i < lines->count; i++)
                HC_TRY(hc_rows_answer(self->rows, lines->rows[i], place, &lines->answers[i], error));
            put_known_bounds(table, lines->answers, lines->count);
        }
    return HC_OK;
}

static void put_window_names(const hc_question *question, const line_batch *lines, hc_table *table)
{
    const char *names[HC_BATCH_OF_ROWS];
    for (size_t i = 0; i < lines->count; i++)
        names[i] = question->windows[window_of(question, lines->places[i])].text;
    hc_table_put_names(table, names, sizeof *names, lines->count);
}

static hc_status put_totals(const hc_question *question, const line_batch *lines, hc_table *table, hc_error *error)
{
    uint64_t *levels = hc_table_put_cells(table, lines->count);
    hc_table_field *field = hc_table_next_field(table);
    uint64_t *ends = hc_table_put_cells(table, lines->count);
    for (size_t i = 0; ends && i < lines->count; i++) {
        hc_key_set rolled_up = hc_question_all_keys(question) ^ lines->kept_keys[i];
        for (levels[i] = question->keys.count; rolled_up; levels[i]--) {
            const char *heading = hc_question_heading(question, (size_t)__builtin_ctzll(rolled_up));
            rolled_up &= rolled_up - 1;
            HC_TRY(hc_buffer_append(&field->bytes, heading, strlen(heading), error));
            HC_TRY(hc_buffer_append(&field->bytes, ",", rolled_up != 0, error));
        }
        ends[i] = field->bytes.size;
    }
    return HC_OK;
}

/* Whether none of a line's windows reaches back before the data. */
static void put_completeness(const report_table *self, const line_batch *lines, hc_table *table)
{
    const hc_question *question = self->question;
    const hc_timeline *timeline = self->rows->timeline;
    uint8_t *cells = hc_table_put_cells(table, lines->count);
    for (size_t i = 0; cells && i < lines->count; i++) {
        int64_t bucket = 0;
        hc_bucket_of_part(timeline->bucket, lines->times[i], &bucket);
        const hc_window *first = &question->windows[window_of(question, lines->places[i])];
        cells[i] = true;
        for (const hc_window *window = first; window < first + (self->is_wide ? question->window_count : 1); window++)
            cells[i] &= window->length == HC_CUMULATIVE || window->length - 1 <= (uint64_t)(bucket - timeline->first);
    }
}

static hc_status put_batch(const report_table *self, line_batch *lines, hc_table *table, hc_error *error)
{
    const hc_question *question = self->question;
    if (!self->is_wide)
        put_metric_names(question, lines, table);
    for (size_t key = 0; key < question->keys.count; key++)
        put_key(self, key, lines, table);
    if (self->is_wide)
        HC_TRY(put_wide_answers(self, lines, table, error));
    else
        hc_table_put_answers(table, question->sketches, lines->answers, lines->count);
    if (self->names_windows)
        put_window_names(question, lines, table);
    if (self->has_totals)
        HC_TRY(put_totals(question, lines, table, error));
    if (question->windows)
        put_completeness(self, lines, table);
    return HC_OK;
}

static hc_status put_lines(void *context, hc_table *part, size_t first, size_t end, hc_error *error)
{
    line_batch lines;
    for (; first < end; first += lines.count) {
        lines.count = HC_MIN(end - first, HC_BATCH_OF_ROWS);
        HC_TRY(find_lines(context, first, &lines, error));
        HC_TRY(put_batch(context, &lines, part, error));
    }
    return HC_OK;
}

static hc_status fill(report_table *self, hc_table *table, hc_error *error)
{
    const hc_question *question = self->question;
    size_t lines = self->rows->count * self->lines_per_row;
    HC_TRY(add_fields(self, table, error));
    if (question->top != HC_UNSET) {
        HC_TRY(hc_rows_rank(self->rows, self->lines_per_row, &self->ranked, error));
        lines = self->ranked.size / sizeof(hc_ranked_line);
    }
    return hc_table_fill(table, lines, hc_rows_task_size(self->rows) * self->lines_per_row, question->source.threads,
                         put_lines, self, error);
}

hc_status hc_rows_put(const hc_rows *rows, hc_table *table, hc_error *error)
{
    const hc_question *question = rows->question;
    bool is_one_rolling_window = question->window_count == 1 && question->windows->length != HC_CUMULATIVE;
    report_table self = {.rows = rows,
                         .question = question,
                         .is_wide = question->wide,
                         .names_windows = question->windows && !question->wide && !is_one_rolling_window,
                         .has_totals = question->subtotals || question->cube,
                         .lines_per_row = question->wide ? 1 : hc_answers_per_row(question)};
    hc_status status = fill(&self, table, error);
    hc_buffer_free(&self.ranked);
    return status;
}
