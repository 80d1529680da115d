/* The plan of a report: the options' metrics, keys, windows and tests, bound to what the sketches hold. */
#ifndef HC_ENGINE_REPORT_LEVELS_QUESTION_H
#define HC_ENGINE_REPORT_LEVELS_QUESTION_H

#include "engine/report/levels/level.h"

#define HC_NO_TIME SIZE_MAX

/* All zeros at first. It must not move, and hc_question_free must follow, even after a failure. */
typedef struct {
    const hc_sketches *sketches;
    hc_budget budget;
    hc_shape shape;
    hc_level_source source;
    hc_level root;
    hc_stored_metric *metrics;
    hc_expressions expressions; /* of the metrics */

    hc_group_filter *filter;
    bool filters_groups;
    const hc_time_tests *time_tests; /* which choose the buckets that get rows */

    hc_names keys;     /* as asked, in the order of the result's fields */
    size_t time_place; /* among them, of the key that windows and cohorts step by; or HC_NO_TIME */
    hc_key_source key_sources[HC_MOST_KEYS];
    hc_bucket buckets[HC_MOST_KEYS];

    hc_window *windows;
    size_t window_count;

    bool subtotals;
    bool cube;
    bool wide;
    uint64_t top; /* or HC_UNSET */
    hc_estimator estimator;
    bool refuses_rounded;
    hc_warner warner;
    hc_warnings warnings;
} hc_question;

/* Every stored column becomes a metric. `was_filtered` says that hc_sketches_load_where has applied --where. */
hc_status hc_question_start(hc_question *question, const hc_sketches *sketches, const hc_options *options,
                            bool was_filtered, hc_error *error);
/* Those of -c take their place. */
hc_status hc_question_pick_metrics(hc_question *question, const hc_options *options, hc_error *error);
hc_status hc_question_metric_names(const hc_question *question, hc_names *names, hc_error *error);
void hc_question_free_metrics(hc_question *question);
/* The metrics, keys and windows of a report. */
hc_status hc_question_ask_report(hc_question *question, const hc_options *options, hc_error *error);
/* In its place: these keys, of which the one at `time_place` steps through a calendar for `asker`, a flag or command.
 */
hc_status hc_question_ask_keys(hc_question *question, const hc_names *keys, size_t time_place, const char *asker,
                               hc_error *error);
void hc_question_free(hc_question *question);

/* A choice among the question's keys: bit i stands for the i-th. */
typedef uint64_t hc_key_set;

static inline hc_key_set hc_question_all_keys(const hc_question *question)
{
    return ((hc_key_set)1 << question->keys.count) - 1;
}

/* Makes the level that has `keys`, from one that has `parent_keys`, or from the root. A level has its keys in the
 * question's order, except that the time comes last: each series is then a run of its groups. */
hc_status hc_question_level(const hc_question *question, const hc_level *parent, hc_key_set parent_keys,
                            hc_key_set keys, hc_level *level, hc_error *error);
/* The level that has all keys, which may be the root itself. Warns about the tests. */
hc_status hc_question_first_level(const hc_question *question, hc_level *level, hc_error *error);

/* Adds the field of a key, named PREFIX and its heading. */
void hc_question_add_key(const hc_question *question, size_t key, const char *prefix, hc_table *table);
const char *hc_question_heading(const hc_question *question, size_t key);
hc_key_type hc_question_key_type(const hc_question *question, size_t key);

#endif
