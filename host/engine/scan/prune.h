/* Lists the inputs that can matter. */
#ifndef HC_ENGINE_SCAN_PRUNE_H
#define HC_ENGINE_SCAN_PRUNE_H

#include "engine/query/plan.h"
#include "input/listing/listing.h"

/* Lists the inputs, without the folders and files that --where rules out. */
hc_status hc_list_planned_inputs(const char *const *inputs, size_t input_count, const hc_plan *plan,
                                 hc_listing *listing, hc_error *error);
/* The same, for a caller that has no other use for a plan. */
hc_status hc_list_inputs(const char *const *inputs, size_t input_count, const hc_options *options, hc_listing *listing,
                         hc_error *error);

#endif
