/* Runs the plan on the batches between a reader and one thread's sink: selects the rows, and turns the fields that the
 * reader has decoded into the plan's columns. */
#ifndef HC_ENGINE_SCAN_EXECUTOR_H
#define HC_ENGINE_SCAN_EXECUTOR_H

#include <stdatomic.h>

#include "engine/scan/columns/binding.h"
#include "engine/scan/mixed_types.h"

typedef struct hc_executor hc_executor;

/* What the executors of a run share. */
typedef struct {
    hc_request request;
    hc_mixed_types *mixed_types; /* NULL if the run has only one input */
    atomic_bool has_warned;      /* of a function's odd value */
    atomic_bool saw_a_row;       /* under a filter */
    atomic_bool kept_a_row;
} hc_executor_job;

/* All arguments outlive the executor, which must be destroyed even after a failure. */
hc_status hc_executor_create(hc_executor_job *job, hc_sink *next, hc_tally *tally, hc_executor **executor,
                             hc_error *error);
void hc_executor_destroy(hc_executor *executor);

/* Gives the sink for the input's reader. */
hc_status hc_executor_start(hc_executor *executor, const hc_open_input *input, hc_sink **sink, hc_error *error);
/* In place of the reader, passes on a batch of the input's `bare_rows`. */
hc_status hc_executor_bare_rows(hc_executor *executor, uint64_t first_row, size_t rows, hc_error *error);

#endif
