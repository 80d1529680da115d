/* Runs one call on one thread's batches, and keeps nulls and dictionaries away from its function.
 *
 * If all arguments have dictionaries, the function sees each combination of entries once, and the result has a
 * dictionary too. Otherwise it sees the rows in which no argument is null. */
#ifndef HC_ENGINE_SCAN_COLUMNS_CALLS_H
#define HC_ENGINE_SCAN_COLUMNS_CALLS_H

#include "engine/scan/open_input.h"

typedef struct hc_caller hc_caller;

/* It must be destroyed even after a failure. */
hc_status hc_caller_create(const hc_origin *origin, const hc_identifier *identifier, hc_caller **caller,
                           hc_error *error);
void hc_caller_destroy(hc_caller *caller);

/* For each argument, before each run. `dictionary` is as from hc_operands_fetch. */
void hc_caller_set_argument(hc_caller *caller, size_t index, const hc_column *column, uint64_t dictionary);
/* Lends the result until the next run. */
hc_status hc_caller_run(hc_caller *caller, size_t rows, hc_column *result, hc_error *error);

/* Whether the last run has met an odd value, of which `warning` then tells. */
bool hc_caller_warns(hc_caller *caller, hc_error *warning);
/* The error for a row in which the function itself has failed. It spoils the result. */
hc_status hc_caller_explain(hc_caller *caller, size_t row, hc_error *error);

#endif
