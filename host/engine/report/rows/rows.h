/* The rows of a report: a key, and an answer for each window and metric.
 *
 * The rows of a plain report are a level's groups as they stand. Those of windows and of several levels are gathered,
 * and then sorted. A gathered row's key has a part for each of the question's keys, with a mark in place of a null and
 * of a key that is merged away. The marks sort after every value, so a subtotal follows its groups. */
#ifndef HC_ENGINE_REPORT_ROWS_ROWS_H
#define HC_ENGINE_REPORT_ROWS_ROWS_H

#include "base/table.h"
#include "engine/aggregate/answer.h"
#include "engine/report/levels/timeline.h"

/* Its key follows its answers. */
typedef struct {
    uint32_t key_size;
    hc_answer answers[]; /* for each window, one for each metric */
} hc_gathered_row;

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_arena arena;
} hc_gathering_thread;

/* Set `question`, and leave the rest zero. */
typedef struct {
    hc_question *question;
    const hc_level *level;       /* of a plain report */
    const hc_timeline *timeline; /* of one with windows */
    hc_gathered_row **gathered;
    size_t count;
    size_t capacity;
    hc_gathering_thread *threads;
} hc_rows;

static inline size_t hc_answers_per_row(const hc_question *question)
{
    return HC_MAX(question->window_count, 1) * question->source.metric_count;
}

/* Adds so many places to `gathered`, for hc_rows_start_row. */
hc_status hc_rows_grow(hc_rows *rows, size_t more, hc_error *error);
/* Makes the row at a place, without its answers. `key` is that of a group in the level that has `keys`; under windows,
 * `time` stands for the group's own, and `key` may lack that. Safe on each `thread`. */
hc_status hc_rows_start_row(const hc_rows *rows, size_t place, hc_view key, hc_key_set keys, hc_view time,
                            size_t thread, hc_error *error);
/* Gathers a row for each group of the level. */
hc_status hc_rows_add_level(hc_rows *rows, const hc_level *level, hc_key_set keys, hc_error *error);
/* Gathers a row for each series of the level, and each printed bucket of the timeline. */
hc_status hc_rows_add_windows(hc_rows *rows, const hc_level *level, hc_key_set keys, hc_error *error);
void hc_rows_sort(hc_rows *rows);
void hc_rows_free(hc_rows *rows);

/* How many rows make a task for one thread. */
size_t hc_rows_task_size(const hc_rows *rows);
hc_status hc_rows_answer(const hc_rows *rows, size_t row, size_t place, hc_answer *answer, hc_error *error);
/* It has a part for each of the question's keys. */
hc_view hc_rows_key(const hc_rows *rows, size_t row);

/* No form starts with these bytes. */
enum {
    HC_NULL_MARK = 0xfe,
    HC_MERGED_AWAY_MARK = 0xff
};

/* Its errors name the metric. */
hc_status hc_answer_of_metric(const hc_question *question, size_t metric, const hc_cell *cell, hc_answer *answer,
                              hc_error *error);

/* A line of the result is a row and one of its answers; or under --wide, a row. */
typedef struct {
    uint64_t estimate;
    size_t line;
} hc_ranked_line;

/* `ranked` gets the lines with the largest estimates, largest first. A wide line is ranked by its first answer. */
hc_status hc_rows_rank(const hc_rows *rows, size_t lines_per_row, hc_buffer *ranked, hc_error *error);

/* Adds the fields, and the lines that the options ask for. */
hc_status hc_rows_put(const hc_rows *rows, hc_table *table, hc_error *error);

/* The estimates and their bounds, as three fields. The answers are `stride` bytes apart. */
void hc_table_put_bounds(hc_table *table, const hc_answer *answers, size_t stride, size_t count);
/* "estimate", "low", "high", "method", "values" and "nulls". */
void hc_table_add_answer(hc_table *table);
/* It uses the answers up. */
void hc_table_put_answers(hc_table *table, const hc_sketches *sketches, hc_answer *answers, size_t count);

#endif
