/* A level's groups laid out along a calendar, for windows and retention. The level's last key is the time, and the
 * others name a series. */
#ifndef HC_ENGINE_REPORT_LEVELS_TIMELINE_H
#define HC_ENGINE_REPORT_LEVELS_TIMELINE_H

#include "engine/report/levels/question.h"

/* The buckets from the first in the data to the last. All zeros at first. */
typedef struct {
    hc_bucket bucket;
    int64_t first;
    size_t span; /* 0 if no group has a time */
    bool has_null_times;
    size_t printed_count; /* of the buckets that get rows */
    hc_buffer chosen;     /* their numbers, in order; empty if all get rows */
} hc_timeline;

static inline int64_t hc_printed_bucket(const hc_timeline *timeline, size_t place)
{
    return timeline->chosen.size ? ((const int64_t *)timeline->chosen.data)[place] : timeline->first + (int64_t)place;
}

bool hc_is_printed(const hc_timeline *timeline, int64_t bucket);

/* For the question's first level. Warns of empty buckets among the printed ones and the `reach` before each. */
hc_status hc_timeline_create(hc_question *question, const hc_level *level, uint64_t reach, hc_timeline *timeline,
                             hc_error *error);
void hc_timeline_free(hc_timeline *timeline);
/* For rows that do not fit in memory. */
hc_status hc_fail_too_long(const hc_timeline *timeline, hc_error *error);

/* The groups that differ only in their time, without the one whose time is null. */
typedef struct {
    size_t first;
    size_t end;
} hc_series;

/* Moves to the next series that has a time; start with zeros. */
bool hc_next_series(const hc_level *level, hc_series *series);
/* The parts of a group's key that name its series. */
hc_view hc_series_key(const hc_level *level, size_t group);
/* For a group of a series. */
int64_t hc_group_bucket(const hc_timeline *timeline, const hc_level *level, size_t group);

#endif
