/* --top. Each thread keeps the best lines that it has met, and cuts its list back whenever that has grown enough. */
#include <stdlib.h>

#include "base/parallel.h"
#include "engine/report/rows/rows.h"

enum {
    SPARE_LINES = 1024
};

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_buffer best;
    uint64_t least_estimate; /* that can still be among the best */
} ranking_thread;

typedef struct {
    const hc_rows *rows;
    size_t lines_per_row;
    size_t rows_per_task;
    uint64_t wanted;
    ranking_thread *threads;
} ranking;

/* Equal estimates keep their usual order. */
static int compare_lines(const void *first, const void *second)
{
    const hc_ranked_line *a = first;
    const hc_ranked_line *b = second;
    if (a->estimate != b->estimate)
        return a->estimate > b->estimate ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static void sort_and_cut(hc_buffer *lines, uint64_t wanted)
{
    size_t count = lines->size / sizeof(hc_ranked_line);
    if (count)
        qsort(lines->data, count, sizeof(hc_ranked_line), compare_lines);
    lines->size = HC_MIN(count, wanted) * sizeof(hc_ranked_line);
}

static hc_status consider(const ranking *self, ranking_thread *mine, hc_ranked_line next, hc_error *error)
{
    if (next.estimate < mine->least_estimate)
        return HC_OK;
    HC_TRY(hc_buffer_append(&mine->best, &next, sizeof next, error));
    if (mine->best.size / sizeof next >= 2 * self->wanted + SPARE_LINES) {
        sort_and_cut(&mine->best, self->wanted);
        /* A thread meets its lines in order, so a later one loses a tie. */
        mine->least_estimate = ((const hc_ranked_line *)mine->best.data)[self->wanted - 1].estimate + 1;
    }
    return HC_OK;
}

static hc_status rank_some(void *context, size_t task, size_t thread, hc_error *error)
{
    const ranking *self = context;
    const hc_rows *rows = self->rows;
    size_t end = hc_task_end(rows->count, self->rows_per_task, task);
    for (size_t row = task * self->rows_per_task; row < end; row++) {
        if (rows->level && row + HC_GROUPS_AHEAD < end)
            __builtin_prefetch(hc_level_cell(rows->level, row + HC_GROUPS_AHEAD, 0));
        for (size_t place = 0; place < self->lines_per_row; place++) {
            hc_answer answer;
            HC_TRY(hc_rows_answer(rows, row, place, &answer, error));
            hc_ranked_line next = {hc_answer_is_unknown(&answer) ? 0 : answer.estimate,
                                   row * self->lines_per_row + place};
            HC_TRY(consider(self, &self->threads[thread], next, error));
        }
    }
    return HC_OK;
}

hc_status hc_rows_rank(const hc_rows *rows, size_t lines_per_row, hc_buffer *ranked, hc_error *error)
{
    hc_question *question = rows->question;
    size_t threads = question->source.threads;
    size_t lines = rows->count * lines_per_row;
    ranking self = {rows, lines_per_row, hc_rows_task_size(rows), HC_MIN(question->top, lines), NULL};
    size_t most_held = HC_MIN(lines, threads * (2 * self.wanted + SPARE_LINES));
    HC_TRY(hc_budget_take(&question->budget, 2 * most_held * sizeof(hc_ranked_line), error));
    HC_TRY_ALLOC(self.threads = hc_calloc_lines(threads, sizeof *self.threads), error);
    hc_status status =
        hc_parallel_for(threads, hc_task_count(rows->count, self.rows_per_task), rank_some, &self, error);
    for (ranking_thread *each = self.threads; each < self.threads + threads; each++) {
        if (status == HC_OK)
            status = hc_buffer_append(ranked, each->best.data, each->best.size, error);
        hc_buffer_free(&each->best);
    }
    free(self.threads);
    sort_and_cut(ranked, self.wanted);
    return status;
}
