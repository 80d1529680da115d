/* --window: for each calendar bucket, the union of itself and the N-1 before it, or of all before it.
 *
 * A series' groups are in the order of time, so a window is a range of them. The first step finds those ranges, and
 * the second merges them. Neighbouring windows share most of their groups, but a sketch cannot forget one. So the
 * groups that some windows all share are merged once, and each half of those windows goes on from a copy:
 *
 *     group     1 2 3 4 5 6 7
 *     window A  a + + =            = is merged once for all four,
 *     window B    + + = b          + once for each half,
 *     window C      c = + +        and a letter for one window alone
 *     window D        = + + d
 *
 * A window costs one copy and about log2(N) groups, and no more than log2(N) unions are held at once. */
#include <stdlib.h>

#include "base/parallel.h"
#include "engine/report/rows/having.h"
#include "engine/report/rows/rows.h"

enum {
    TASKS_PER_THREAD = 16,
    MOST_ROWS_PER_TASK = 1 << 14
};

/* Of a level's groups. */
typedef struct {
    size_t first;
    size_t end;
} range;

/* Windows of one length in some neighbouring rows. Where buckets are empty, several windows have the same groups, and
 * only the first of those is listed. */
typedef struct {
    range groups;
    hc_gathered_row *const *row;
} listed_window;

/* The first step, for `count` rows that end in the printed buckets from the `first` on. Returns how many it lists. */
static size_t list_windows(const hc_timeline *timeline, const hc_level *level, hc_series series, uint64_t length,
                           size_t first, hc_gathered_row *const *rows, size_t count, listed_window *listed)
{
    size_t listed_count = 0;
    range held = {series.first, series.first};
    int64_t oldest = hc_group_bucket(timeline, level, series.first);
    int64_t coming = oldest;
    for (size_t i = 0; i < count; i++) {
        int64_t bucket = hc_printed_bucket(timeline, first + i);
        range before = held;
        while (coming <= bucket)
            coming = ++held.end < series.end ? hc_group_bucket(timeline, level, held.end) : INT64_MAX;
        while (oldest <= bucket && (uint64_t)(bucket - oldest) >= length)
            oldest = ++held.first < series.end ? hc_group_bucket(timeline, level, held.first) : INT64_MAX;
        if (!i || held.first != before.first || held.end != before.end)
            listed[listed_count++] = (listed_window){held, rows + i};
    }
    return listed_count;
}

/* One metric's answers for such a list. */
typedef struct {
    const hc_question *question;
    const hc_level *level;
    const listed_window *windows;
    size_t metric;
    size_t place; /* of the answer in a row */
} window_run;

typedef struct {
    hc_cell cell;
    range groups;
} partial_union;

static hc_answer *answer_of(const window_run *run, size_t window)
{
    return &(*run->windows[window].row)->answers[run->place];
}

static hc_status add_groups(const window_run *run, range groups, hc_cell *sum, hc_error *error)
{
    const hc_shape *shape = run->level->source->shape;
    for (size_t group = groups.first; group < groups.end; group++)
        HC_TRY(hc_cell_merge(shape, sum, shape, hc_level_cell(run->level, group, run->metric), error));
    return HC_OK;
}

/* `wanted` is empty, or holds all that the union has. */
static hc_status widen(const window_run *run, partial_union *sum, range wanted, hc_error *error)
{
    if (wanted.first >= wanted.end)
        return HC_OK;
    range held = sum->groups.first < sum->groups.end ? sum->groups : (range){wanted.first, wanted.first};
    sum->groups = wanted;
    HC_TRY(add_groups(run, (range){wanted.first, held.first}, &sum->cell, error));
    return add_groups(run, (range){held.end, wanted.end}, &sum->cell, error);
}

/* For windows that all start with one group, so that one union grows through them. */
static hc_status answer_growing(const window_run *run, size_t first, size_t last, partial_union *sum, hc_error *error)
{
    for (size_t window = first; window <= last; window++) {
        range wanted = run->windows[window].groups;
        bool is_one_group = wanted.end - wanted.first == 1;
        if (!is_one_group)
            HC_TRY(widen(run, sum, wanted, error));
        const hc_cell *cell = is_one_group ? hc_level_cell(run->level, wanted.first, run->metric) : &sum->cell;
        HC_TRY(hc_answer_of_metric(run->question, run->metric, cell, answer_of(run, window), error));
    }
    return HC_OK;
}

/* The second step. `sum` has only groups that all these windows share, and is used up. */
static hc_status answer_windows(const window_run *run, size_t first, size_t last, partial_union *sum, hc_error *error)
{
    const hc_shape *shape = run->level->source->shape;
    while (run->windows[first].groups.first != run->windows[last].groups.first) {
        HC_TRY(widen(run, sum, (range){run->windows[last].groups.first, run->windows[first].groups.end}, error));
        size_t middle = first + (last - first) / 2;
        partial_union copy = {.groups = sum->groups};
        hc_status status = hc_cell_merge(shape, &copy.cell, shape, &sum->cell, error);
        if (status == HC_OK)
            status = answer_windows(run, first, middle, &copy, error);
        hc_cell_clear(shape, &copy.cell);
        HC_TRY(status);
        first = middle + 1;
    }
    return answer_growing(run, first, last, sum, error);
}

/* HAVING needs to know which group each ID is in, so it takes no unions. */
static hc_status answer_having(const window_run *run, size_t count, hc_error *error)
{
    for (size_t window = 0; window < count; window++) {
        range groups = run->windows[window].groups;
        HC_TRY(hc_having_answer(&run->question->metrics[run->metric], run->level, groups.first, groups.end,
                                answer_of(run, window), error));
    }
    return HC_OK;
}

/* Also for the rows, up to `end`, whose windows are not listed. */
static hc_status answer_metric(const window_run *run, size_t count, hc_gathered_row *const *end, hc_error *error)
{
    partial_union sum = {0};
    hc_status status = run->question->metrics[run->metric].having ? answer_having(run, count, error)
                                                                  : answer_windows(run, 0, count - 1, &sum, error);
    hc_cell_clear(run->level->source->shape, &sum.cell);
    HC_TRY(status);
    for (size_t window = count; window--;) {
        for (hc_gathered_row *const *row = run->windows[window].row + 1; row < end; row++)
            (*row)->answers[run->place] = *answer_of(run, window);
        end = run->windows[window].row;
    }
    return HC_OK;
}

/* The rows are numbered series by series, and each task has some neighbours among them. */
typedef struct {
    const hc_rows *rows;
    const hc_level *level;
    hc_key_set keys;
    hc_buffer series;
    size_t first_row;
    size_t row_count;
    size_t rows_per_task;
    listed_window *listed; /* for each thread, as many as a task has rows */
} windower;

/* For `count` rows of one series, from `row` on. */
static hc_status answer_series(const windower *self, size_t row, size_t count, size_t thread, hc_error *error)
{
    const hc_question *question = self->rows->question;
    const hc_timeline *timeline = self->rows->timeline;
    hc_series series = ((const hc_series *)self->series.data)[row / timeline->printed_count];
    size_t first = row % timeline->printed_count;
    hc_view key = hc_series_key(self->level, series.first);
    for (size_t i = 0; i < count; i++) {
        hc_bucket_form space;
        hc_view time = hc_part_of_bucket(timeline->bucket, hc_printed_bucket(timeline, first + i), &space);
        HC_TRY(hc_rows_start_row(self->rows, self->first_row + row + i, key, self->keys, time, thread, error));
    }
    hc_gathered_row *const *rows = self->rows->gathered + self->first_row + row;
    listed_window *listed = self->listed + thread * self->rows_per_task;
    window_run run = {question, self->level, listed, 0, 0};
    for (const hc_window *window = question->windows; window < question->windows + question->window_count; window++) {
        size_t listed_count = list_windows(timeline, self->level, series, window->length, first, rows, count, listed);
        for (run.metric = 0; run.metric < question->source.metric_count; run.metric++, run.place++)
            HC_TRY(answer_metric(&run, listed_count, rows + count, error));
    }
    return HC_OK;
}

static hc_status answer_rows(void *context, size_t task, size_t thread, hc_error *error)
{
    const windower *self = context;
    size_t printed = self->rows->timeline->printed_count;
    size_t end = hc_task_end(self->row_count, self->rows_per_task, task);
    for (size_t row = task * self->rows_per_task, count; row < end; row += count) {
        count = HC_MIN(end - row, printed - row % printed);
        HC_TRY(answer_series(self, row, count, thread, error));
    }
    return HC_OK;
}

static hc_status add_windows(windower *self, hc_rows *rows, hc_error *error)
{
    size_t threads = self->level->source->threads;
    size_t printed = rows->timeline->printed_count;
    for (hc_series series = {0}; hc_next_series(self->level, &series);)
        HC_TRY(hc_buffer_append(&self->series, &series, sizeof series, error));
    if (__builtin_mul_overflow(self->series.size / sizeof(hc_series), printed, &self->row_count) ||
        hc_rows_grow(rows, self->row_count, error) != HC_OK)
        return hc_fail_too_long(rows->timeline, error);
    /* A task starts by merging a whole window, so a series is cut into no more pieces than there are threads. */
    size_t rows_per_task = HC_MAX(self->row_count / (threads * TASKS_PER_THREAD), printed / threads);
    self->rows_per_task = 1 + HC_MIN(rows_per_task, MOST_ROWS_PER_TASK);
    HC_TRY_ALLOC(self->listed = calloc(threads * self->rows_per_task, sizeof *self->listed), error);
    return hc_parallel_for(threads, hc_task_count(self->row_count, self->rows_per_task), answer_rows, self, error);
}

hc_status hc_rows_add_windows(hc_rows *rows, const hc_level *level, hc_key_set keys, hc_error *error)
{
    windower self = {rows, level, keys, .first_row = rows->count};
    hc_status status = add_windows(&self, rows, error);
    hc_buffer_free(&self.series);
    free(self.listed);
    return status;
}
