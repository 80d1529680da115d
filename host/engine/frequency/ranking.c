/* Collects up to twice as many IDs as are wanted, and then drops the lesser half. */
#include "engine/frequency/ranking.h"

#include <inttypes.h>

#include "base/key_order.h"

enum {
    LEAST_SURPLUS = 1024,
    ROW_BYTES = 48, /* a pointer here, and four cells in the table, beside the label */
    ROWS_PER_TASK = 1 << 13
};

/* Its key sorts it: the bits of its events, inverted and big-endian, and then its form. */
typedef struct {
    uint32_t key_size;
    const uint8_t *counters;
    uint8_t key[];
} candidate;

static candidate **candidates_of(const hc_ranking *ranking)
{
    return (candidate **)ranking->candidates.data;
}

static size_t count_of(const hc_ranking *ranking)
{
    return ranking->candidates.size / sizeof(candidate *);
}

static double events_of(const candidate *id)
{
    double events;
    memcpy(&events, &(uint64_t){~hc_load_be64(id->key)}, sizeof events);
    return events;
}

static void keep_top(hc_ranking *ranking)
{
    hc_key_order order = {offsetof(candidate, key), 1, ranking->threads, ranking->budget, true};
    hc_sort_by_key(&order, (void *)candidates_of(ranking), count_of(ranking));
    if (count_of(ranking) < ranking->top)
        return;
    const candidate *last = candidates_of(ranking)[ranking->top - 1];
    ranking->candidates.size = ranking->top * sizeof(candidate *);
    ranking->least_events = events_of(last);
    ranking->last_key = (hc_view){last->key, last->key_size};
}

static hc_status fail_too_many_rows(const hc_ranking *ranking, hc_error *error)
{
    return hc_fail(error, HC_OUT_OF_MEMORY,
                   "a row for each of %zu IDs does not fit in the %" PRIu64 " bytes that --memory allows\n"
                   "  Ask for fewer with --top N, or raise --memory",
                   count_of(ranking), ranking->budget->limit);
}

hc_status hc_ranking_offer(hc_ranking *ranking, double events, hc_view form, const uint8_t *counters, hc_error *error)
{
    hc_buffer *key = &ranking->key;
    key->size = 0;
    HC_TRY(hc_buffer_append_le(key, ~hc_load_be64(&events), sizeof events, error));
    HC_TRY(hc_buffer_append(key, form.data, form.size, error));
    if (ranking->last_key.size && hc_view_compare(hc_buffer_view(key), ranking->last_key) > 0)
        return HC_OK;
    void *memory;
    if (hc_arena_take(ranking->budget, &ranking->arena, sizeof(candidate) + key->size, &memory, error) != HC_OK)
        return fail_too_many_rows(ranking, error);
    candidate *id = memory;
    *id = (candidate){(uint32_t)key->size, counters};
    memcpy(id->key, key->data, key->size);
    HC_TRY(hc_buffer_append(&ranking->candidates, (const void *)&id, sizeof(candidate *), error));
    size_t count = count_of(ranking);
    if (count > ranking->top && count - ranking->top >= HC_MAX(ranking->top, LEAST_SURPLUS))
        keep_top(ranking);
    return HC_OK;
}

typedef struct {
    const hc_ranking *ranking;
    hc_bucket bucket;
    hc_bounds_finder *find_bounds;
    const void *context;
} row_maker;

static hc_status put_rows(void *context, hc_table *part, size_t first, size_t end, hc_error *error)
{
    const row_maker *maker = context;
    candidate *const *ids = candidates_of(maker->ranking);
    HC_SCOPED(hc_buffer) label = {0};
    for (size_t i = first; i < end; i++) {
        __builtin_prefetch(ids[HC_MIN(i + HC_GROUPS_AHEAD, end - 1)]->key);
        label.size = 0;
        hc_view form = hc_view_from((hc_view){ids[i]->key, ids[i]->key_size}, sizeof(double));
        HC_TRY(maker->bucket == HC_BUCKET_NONE
                   ? hc_id_append_label(form, &label, error)
                   : hc_bucket_append_label(maker->bucket, hc_id_form_integer(form), &label, error));
        uint64_t events = maker->find_bounds ? 0 : (uint64_t)events_of(ids[i]);
        hc_answer answer = maker->find_bounds ? maker->find_bounds(maker->context, ids[i]->counters)
                                              : (hc_answer){events, events, events};
        hc_table_put_text(part, hc_buffer_view(&label));
        hc_table_put_count(part, answer.estimate);
        hc_table_put_count(part, answer.low);
        hc_table_put_count(part, answer.high);
    }
    return HC_OK;
}

hc_status hc_ranking_put_rows(hc_ranking *ranking, hc_bucket bucket, hc_bounds_finder *find_bounds, const void *context,
                              hc_table *table, hc_error *error)
{
    keep_top(ranking);
    size_t size = count_of(ranking) * ROW_BYTES + (count_of(ranking) < ranking->top ? ranking->arena.size : 0);
    if (hc_budget_take(ranking->budget, size, error) != HC_OK)
        return fail_too_many_rows(ranking, error);
    hc_status status = hc_table_fill(table, count_of(ranking), ROWS_PER_TASK, ranking->threads, put_rows,
                                     &(row_maker){ranking, bucket, find_bounds, context}, error);
    hc_budget_give_back(ranking->budget, size);
    return status;
}

void hc_ranking_free(hc_ranking *ranking)
{
    hc_arena_free(ranking->budget, &ranking->arena);
    hc_buffer_free(&ranking->candidates);
    hc_buffer_free(&ranking->key);
}
