/* scan/ lists, prunes and reads the inputs, and selects their rows.
 *
 * Runs a plan over inputs, on many threads, into each thread's sink. */
#ifndef HC_ENGINE_SCAN_SCAN_H
#define HC_ENGINE_SCAN_SCAN_H

#include "engine/query/key_type.h"
#include "engine/scan/workers.h"
#include "input/arrow/reader.h"

typedef struct hc_scan hc_scan;

/* The sinks get the plan's columns, of the rows that pass its filter. */
typedef struct {
    bool aligned;          /* as whole rows, and not each column by itself */
    bool elements_as_rows; /* for one column alone: it may be a list */
    hc_sinks sinks;
} hc_scan_job;

/* Opens the first file, and takes the columns from it if the plan lacks them. The listing and the plan are borrowed. */
hc_status hc_scan_create(const hc_listing *listing, hc_plan *plan, hc_scan **scan, hc_error *error);
/* `device` is NULL for data in the host's memory. The caller releases the stream. */
hc_status hc_scan_create_for_stream(struct ArrowArrayStream *stream, hc_arrow_device *device, hc_plan *plan,
                                    hc_scan **scan, hc_error *error);
void hc_scan_destroy(hc_scan *scan);
HC_DEFINE_OWNED(hc_scan)

/* For a run of several scans: its inputs' types are compared with theirs too. `mixed` is borrowed, and may be NULL. */
void hc_scan_share_types(hc_scan *scan, hc_mixed_types *mixed);
/* After the run, what its own inputs have shown; NULL if it had one input, and shared nothing. */
const hc_mixed_types *hc_scan_types(const hc_scan *scan);

/* Once. Progress is reported meanwhile, on the calling thread. */
hc_status hc_scan_run(hc_scan *scan, const hc_scan_job *job, hc_error *error);

const hc_plan *hc_scan_plan(const hc_scan *scan);
/* HC_MOST_KEYS of them, after the run. */
const hc_key_type *hc_scan_key_types(const hc_scan *scan);
/* The sum over all threads, after the run. */
hc_tally hc_scan_tally(const hc_scan *scan);

/* prune.c: lists the inputs that can matter. */

/* Lists the inputs, without the folders and files that --where rules out. */
hc_status hc_list_planned_inputs(const char *const *inputs, size_t input_count, const hc_plan *plan,
                                 hc_listing *listing, hc_error *error);
/* The same, for a caller that has no other use for a plan. */
hc_status hc_list_inputs(const char *const *inputs, size_t input_count, const hc_options *options, hc_listing *listing,
                         hc_error *error);

#endif
