/* The threads of a scan.
 *
 * A thread opens the next input while there is one, and then helps with the inputs that are still open. So there are
 * never more open files than threads, and streams that cannot be split are inflated side by side. */
#ifndef HC_ENGINE_SCAN_WORKERS_H
#define HC_ENGINE_SCAN_WORKERS_H

#include "engine/scan/executor.h"

/* Where the rows go. */
typedef struct {
    /* Both run on the thread that they name. `finish` runs only if all went well, and may be NULL. */
    hc_status (*start)(void *context, size_t thread, hc_tally *tally, hc_sink **sink, hc_error *error);
    hc_status (*finish)(void *context, size_t thread, hc_error *error);
    void *context;
    bool timed; /* keep the time of each stage */
} hc_sinks;

/* Where they come from. */
typedef struct {
    size_t first; /* the inputs' ordinals, up to `end` */
    size_t end;
    uint64_t bytes; /* of all, for progress; or 0 */
    /* On several threads at once. It gives a bound input, or NULL for one that has nothing to read. */
    hc_status (*open)(void *context, size_t ordinal, hc_open_input **input, hc_error *error);
    /* After an input's last row, on one thread at a time. */
    hc_status (*take_stock)(void *context, const hc_open_input *input, hc_error *error);
    void *context;
} hc_input_queue;

/* Reports progress meanwhile, on the calling thread. Adds the threads' work to `tally`. */
hc_status hc_run_workers(const hc_input_queue *inputs, hc_executor_job *job, const hc_sinks *sinks, hc_tally *tally,
                         hc_error *error);

#endif
