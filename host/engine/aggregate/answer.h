/* What a sketch answers, in whole numbers. */
#ifndef HC_ENGINE_AGGREGATE_ANSWER_H
#define HC_ENGINE_AGGREGATE_ANSWER_H

#include "engine/aggregate/sketches.h"

typedef struct {
    uint64_t estimate;
    uint64_t low;
    uint64_t high;
    const char *method;
    uint64_t values;
    uint64_t nulls;
} hc_answer;

/* Such an answer would be too low, so a result shows nulls in place of all its fields. */
static inline bool hc_answer_is_unknown(const hc_answer *answer)
{
    return answer->nulls == HC_UNCOUNTED;
}

/* Rounded, and no more than `most`. */
hc_answer hc_answer_of_estimate(const hc_estimate *estimate, uint64_t most);
hc_status hc_answer_of_cell(const hc_sketches *sketches, const hc_cell *cell, hc_estimator estimator, hc_answer *answer,
                            hc_error *error);

/* Fails if a table for so many groups would not fit in --memory beside the sketches. */
hc_status hc_report_reserve(const hc_sketches *sketches, uint64_t groups, size_t more_per_row,
                            const hc_options *options, hc_error *error);

/* Fails where a report of every group would: for lack of memory, or for a full bitmap. */
hc_status hc_report_check(const hc_sketches *sketches, const hc_options *options, hc_error *error);

#endif
