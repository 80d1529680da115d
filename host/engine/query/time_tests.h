/* Under --window and in retention, the tests of the time key choose the buckets that get rows, and leave their history
 * whole. So --where is split at its ANDs: into those tests, and the others, which filter as usual. */
#ifndef HC_ENGINE_QUERY_TIME_TESTS_H
#define HC_ENGINE_QUERY_TIME_TESTS_H

#include "engine/query/condition.h"

#define HC_CUMULATIVE UINT64_MAX

/* One --window. It borrows the text. */
typedef struct {
    const char *text; /* such as "ts:day:30" */
    hc_view step;     /* "ts:day" */
    const char *suffix;
    uint64_t length; /* in buckets, or HC_CUMULATIVE */
} hc_window;

hc_status hc_window_parse(const char *text, hc_window *window, hc_error *error);

/* All zeros is none. */
typedef struct {
    hc_names others; /* in place of --where */
    hc_names texts;
    hc_expressions expressions;
    hc_condition condition;
} hc_time_tests;

/* A test is of the time if it names the column or the heading of one of the `keys`. `asker` is for messages.
 * hc_time_tests_free must follow, even after a failure. */
hc_status hc_time_tests_split(const hc_names *where, const hc_key *keys, size_t key_count, const char *asker,
                              hc_time_tests *tests, hc_error *error);
/* Comes before any verdict. `zone` is that of the buckets. */
hc_status hc_time_tests_prepare(hc_time_tests *tests, const hc_options *options, const char *zone, hc_error *error);
/* Whether the tests hold for some day or hour of the bucket. */
hc_status hc_time_tests_choose(const hc_time_tests *tests, hc_bucket bucket, int64_t number, hc_buffer scratch[2],
                               bool *is_chosen, hc_error *error);
void hc_time_tests_free(hc_time_tests *tests);

#endif
