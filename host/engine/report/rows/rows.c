#include "engine/report/rows/rows.h"

#include <stdlib.h>

#include "base/memory/states.h"
#include "base/parallel.h"
#include "engine/report/rows/having.h"

enum {
    ANSWERS_PER_TASK = 1 << 11
};

static size_t key_offset(const hc_rows *rows)
{
    return sizeof(hc_gathered_row) + hc_answers_per_row(rows->question) * sizeof(hc_answer);
}

hc_status hc_answer_of_metric(const hc_question *question, size_t metric, const hc_cell *cell, hc_answer *answer,
                              hc_error *error)
{
    return hc_at(hc_answer_of_cell(question->sketches, cell, question->estimator, answer, error), error,
                 "column '%s': ", hc_show_name(question->metrics[metric].name).text);
}

static hc_status answer_group(const hc_question *question, const hc_level *level, size_t group, size_t metric,
                              hc_answer *answer, hc_error *error)
{
    if (question->metrics[metric].having)
        return hc_having_answer(&question->metrics[metric], level, group, group + 1, answer, error);
    return hc_answer_of_metric(question, metric, hc_level_cell(level, group, metric), answer, error);
}

hc_status hc_rows_grow(hc_rows *rows, size_t more, hc_error *error)
{
    hc_question *question = rows->question;
    if (!rows->threads && !(rows->threads = hc_calloc_lines(question->source.threads, sizeof *rows->threads)))
        return hc_fail_no_memory(error);
    /* Rows that cannot fit are refused before the first of them is made. */
    size_t least_size = (size_t)HC_MIN((double)more * (double)key_offset(rows), 0x1p62);
    HC_TRY(hc_budget_take(&question->budget, least_size, error));
    hc_budget_give_back(&question->budget, least_size);
    if (rows->count + more > rows->capacity) {
        size_t capacity = rows->count + more + rows->count / 2;
        void *memory = rows->gathered;
        HC_TRY(hc_state_grow(&question->budget, rows->capacity * sizeof(void *), capacity * sizeof(void *), &memory,
                             error));
        rows->gathered = memory;
        rows->capacity = capacity;
    }
    rows->count += more;
    return HC_OK;
}

hc_status hc_rows_start_row(const hc_rows *rows, size_t place, hc_view key, hc_key_set keys, hc_view time,
                            size_t thread, hc_error *error)
{
    static const uint8_t null_part[] = {1, HC_NULL_MARK};
    static const uint8_t merged_away_part[] = {1, HC_MERGED_AWAY_MARK};
    hc_question *question = rows->question;
    size_t most_size = key.size + time.size + question->keys.count * sizeof null_part;
    void *memory;
    HC_TRY(
        hc_arena_take(&question->budget, &rows->threads[thread].arena, key_offset(rows) + most_size, &memory, error));
    uint8_t *start = (uint8_t *)memory + key_offset(rows);
    uint8_t *at = start;
    for (size_t i = 0; i < question->keys.count; i++) {
        hc_view part = {merged_away_part, sizeof merged_away_part};
        if (i == question->time_place) {
            *at++ = (uint8_t)time.size;
            part = time;
        } else if (keys >> i & 1) {
            part.data = key.data;
            part = hc_key_take_part(&key).size ? (hc_view){part.data, (size_t)(key.data - part.data)}
                                               : (hc_view){null_part, sizeof null_part};
        }
        at = mempcpy(at, part.data, part.size);
    }
    rows->gathered[place] = memory;
    rows->gathered[place]->key_size = (uint32_t)(at - start);
    return HC_OK;
}

typedef struct {
    const hc_rows *rows;
    const hc_level *level;
    hc_key_set keys;
    size_t first_row;
    size_t groups_per_task;
} level_rows;

static hc_status gather_groups(void *context, size_t task, size_t thread, hc_error *error)
{
    const level_rows *self = context;
    const hc_level *level = self->level;
    size_t end = hc_task_end(level->group_count, self->groups_per_task, task);
    for (size_t group = task * self->groups_per_task; group < end; group++) {
        size_t place = self->first_row + group;
        HC_TRY(hc_rows_start_row(self->rows, place, hc_level_key(level, group), self->keys, hc_view_of(""), thread,
                                 error));
        for (size_t metric = 0; metric < level->source->metric_count; metric++)
            HC_TRY(answer_group(self->rows->question, level, group, metric,
                                &self->rows->gathered[place]->answers[metric], error));
    }
    return HC_OK;
}

hc_status hc_rows_add_level(hc_rows *rows, const hc_level *level, hc_key_set keys, hc_error *error)
{
    level_rows self = {rows, level, keys, rows->count, hc_level_task_size(level)};
    HC_TRY(hc_rows_grow(rows, level->group_count, error));
    return hc_parallel_for(level->source->threads, hc_task_count(level->group_count, self.groups_per_task),
                           gather_groups, &self, error);
}

void hc_rows_sort(hc_rows *rows)
{
    hc_question *question = rows->question;
    hc_key_order order = {key_offset(rows), question->keys.count, question->source.threads, &question->budget, false};
    if (rows->count > 1)
        hc_sort_by_key(&order, rows->gathered, rows->count);
}

void hc_rows_free(hc_rows *rows)
{
    hc_question *question = rows->question;
    for (size_t thread = 0; rows->threads && thread < question->source.threads; thread++)
        hc_arena_free(&question->budget, &rows->threads[thread].arena);
    free(rows->threads);
    hc_state_free(&question->budget, rows->gathered, rows->capacity * sizeof(void *));
}

hc_status hc_rows_answer(const hc_rows *rows, size_t row, size_t place, hc_answer *answer, hc_error *error)
{
    if (rows->level)
        return answer_group(rows->question, rows->level, row, place, answer, error);
    *answer = rows->gathered[row]->answers[place];
    return HC_OK;
}

hc_view hc_rows_key(const hc_rows *rows, size_t row)
{
    if (rows->level)
        return hc_level_key(rows->level, row);
    if (row + HC_GROUPS_AHEAD < rows->count)
        __builtin_prefetch(rows->gathered[row + HC_GROUPS_AHEAD]);
    const hc_gathered_row *found = rows->gathered[row];
    return (hc_view){(const uint8_t *)found + key_offset(rows), found->key_size};
}

size_t hc_rows_task_size(const hc_rows *rows)
{
    return rows->level ? hc_level_task_size(rows->level) : 1 + ANSWERS_PER_TASK / hc_answers_per_row(rows->question);
}
