#include "engine/report/levels/timeline.h"

#include <stdlib.h>

#include "base/memory/states.h"

enum {
    GAPS_NAMED = 10,
    MOST_TESTED_BUCKETS = 10000000 /* more than the days up to the year 9999 */
};

/* Returns the parts that name the group's series. */
static hc_view split_group(const hc_level *level, size_t group, hc_view *time)
{
    hc_view key = hc_level_key(level, group);
    hc_view rest = key;
    for (size_t i = 1; i < level->key_count; i++)
        hc_key_take_part(&rest);
    hc_view series = {key.data, key.size - rest.size};
    *time = hc_key_take_part(&rest);
    return series;
}

hc_view hc_series_key(const hc_level *level, size_t group)
{
    return split_group(level, group, &(hc_view){0});
}

int64_t hc_group_bucket(const hc_timeline *timeline, const hc_level *level, size_t group)
{
    hc_view time;
    int64_t number = 0;
    split_group(level, group, &time);
    hc_bucket_of_part(timeline->bucket, time, &number);
    return number;
}

bool hc_next_series(const hc_level *level, hc_series *series)
{
    hc_view name = {0};
    series->first = series->end;
    for (; series->end < level->group_count; series->end++) {
        hc_view time;
        hc_view next = split_group(level, series->end, &time);
        bool has_begun = series->first < series->end;
        if (has_begun && (!time.size || !hc_view_equals(next, name)))
            break;
        series->first += !time.size;
        name = next;
    }
    return series->first < series->end;
}

static void measure(hc_timeline *self, const hc_level *level)
{
    int64_t last = INT64_MIN;
    size_t with_times = 0;
    self->first = INT64_MAX;
    for (hc_series series = {0}; hc_next_series(level, &series);) {
        int64_t first = hc_group_bucket(self, level, series.first);
        int64_t latest = hc_group_bucket(self, level, series.end - 1);
        self->first = HC_MIN(self->first, first);
        last = HC_MAX(last, latest);
        with_times += series.end - series.first;
    }
    self->span = with_times ? (size_t)(last - self->first) + 1 : 0;
    self->has_null_times = with_times < level->group_count;
}

typedef struct {
    hc_buffer list;
    size_t count;
    size_t buckets;
} gaps;

static hc_status add_gap(const hc_timeline *self, int64_t first, int64_t end, gaps *found, hc_error *error)
{
    found->buckets += (size_t)(end - first);
    if (first == end || ++found->count > GAPS_NAMED)
        return HC_OK;
    HC_TRY(hc_buffer_print(&found->list, error, "%s", found->count > 1 ? ", " : ""));
    HC_TRY(hc_bucket_append_label(self->bucket, first, &found->list, error));
    if (end - first == 1)
        return HC_OK;
    HC_TRY(hc_buffer_print(&found->list, error, "%s", end - first > 2 ? " to " : ", "));
    return hc_bucket_append_label(self->bucket, end - 1, &found->list, error);
}

/* `has_data` has a byte for each bucket of the span. */
static hc_status warn_of_gaps(const hc_timeline *self, const uint8_t *has_data, uint64_t reach, const hc_warner *warner,
                              hc_error *error)
{
    if (!self->printed_count)
        return HC_OK;
    int64_t first = hc_printed_bucket(self, 0);
    first -= (int64_t)HC_MIN(reach, (uint64_t)(first - self->first));
    int64_t end = hc_printed_bucket(self, self->printed_count - 1) + 1;
    gaps found = {0};
    hc_status status = HC_OK;
    for (int64_t at = first; at < end && status == HC_OK; at++) {
        int64_t start = at;
        while (at < end && !has_data[at - self->first])
            at++;
        status = add_gap(self, start, at, &found, error);
    }
    if (status == HC_OK && found.count)
        hc_warn(warner, "missing buckets", "%zu %s%s no data: %.*s%s", found.buckets, hc_bucket_name(self->bucket),
                found.buckets == 1 ? " has" : "s have", (int)found.list.size, found.list.data,
                found.count > GAPS_NAMED ? ", and more" : "");
    hc_buffer_free(&found.list);
    return status;
}

static hc_status choose_buckets(hc_timeline *self, const hc_question *question, hc_error *error)
{
    self->printed_count = self->span;
    if (!question->time_tests->texts.count || !self->span)
        return HC_OK;
    if (self->span > MOST_TESTED_BUCKETS)
        return hc_fail(error, HC_BAD_INPUT,
                       "the data spans %zu %ss, and a test of the time chooses among at most %d\n"
                       "  Choose a coarser bucket, or drop the stray times with forget",
                       self->span, hc_bucket_name(self->bucket), MOST_TESTED_BUCKETS);
    hc_buffer scratch[2] = {0};
    hc_status status = HC_OK;
    for (int64_t at = self->first; at < self->first + (int64_t)self->span && status == HC_OK; at++) {
        bool is_chosen;
        status = hc_time_tests_choose(question->time_tests, self->bucket, at, scratch, &is_chosen, error);
        if (status == HC_OK && is_chosen)
            status = hc_buffer_append(&self->chosen, &at, sizeof at, error);
    }
    hc_buffer_free(&scratch[0]);
    hc_buffer_free(&scratch[1]);
    self->printed_count = self->chosen.size / sizeof(int64_t);
    if (status == HC_OK && !self->printed_count)
        hc_warn(&question->warner, "nothing passes", "no bucket from the first in the data to the last passes --where");
    return status;
}

bool hc_is_printed(const hc_timeline *timeline, int64_t bucket)
{
    if (!timeline->chosen.size)
        return timeline->printed_count > 0;
    return bsearch(&bucket, timeline->chosen.data, timeline->printed_count, sizeof bucket, hc_order_of_int64) != NULL;
}

hc_status hc_timeline_create(hc_question *question, const hc_level *level, uint64_t reach, hc_timeline *timeline,
                             hc_error *error)
{
    *timeline = (hc_timeline){.bucket = question->buckets[question->time_place]};
    measure(timeline, level);
    HC_TRY(choose_buckets(timeline, question, error));
    void *has_data;
    if (hc_state_alloc(&question->budget, timeline->span, &has_data, error) != HC_OK)
        return hc_fail_too_long(timeline, error);
    for (hc_series series = {0}; hc_next_series(level, &series);)
        for (size_t group = series.first; group < series.end; group++)
            ((uint8_t *)has_data)[hc_group_bucket(timeline, level, group) - timeline->first] = true;
    hc_status status = warn_of_gaps(timeline, has_data, reach, &question->warner, error);
    hc_state_free(&question->budget, has_data, timeline->span);
    return status;
}

void hc_timeline_free(hc_timeline *timeline)
{
    hc_buffer_free(&timeline->chosen);
}

hc_status hc_fail_too_long(const hc_timeline *timeline, hc_error *error)
{
    return hc_fail(error, HC_OUT_OF_MEMORY,
                   "the data spans %zu %ss, and the rows for them need more than --memory allows\n"
                   "  Narrow it with --where, choose a coarser bucket, or raise --memory",
                   timeline->span, hc_bucket_name(timeline->bucket));
}
