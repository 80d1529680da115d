/* frequency/ counts how often each ID occurs: exactly, as the rows of groups, or in Morris counters. */
#ifndef HC_ENGINE_FREQUENCY_FREQUENCY_H
#define HC_ENGINE_FREQUENCY_FREQUENCY_H

#include "engine/frequency/ranking.h"
#include "engine/scan/occurrences.h"

typedef struct {
    const char *const *inputs;
    size_t input_count;
    struct ArrowArrayStream *stream; /* or NULL */
    const hc_options *options;
    hc_stats stats;
    hc_table *table;  /* has its fields, and gets its rows and its privacy */
    hc_bucket bucket; /* of the IDs, under -c ts:day and the like */
} hc_frequency_job;

/* Takes from the plan and the files what the table will need. */
void hc_frequency_job_begin(hc_frequency_job *job, const hc_plan *plan, const hc_listing *listing);

hc_status hc_count_exact_frequencies(hc_frequency_job *job, hc_error *error);
hc_status hc_count_morris_frequencies(hc_frequency_job *job, hc_error *error);

#endif
