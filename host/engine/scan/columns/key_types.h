/* The types of the plan's keys, from the inputs' schemas and never from their values. */
#ifndef HC_ENGINE_SCAN_COLUMNS_KEY_TYPES_H
#define HC_ENGINE_SCAN_COLUMNS_KEY_TYPES_H

#include "engine/query/key_type.h"
#include "engine/query/plan.h"
#include "engine/scan/open_input.h"

/* As they are before any input. */
void hc_key_types_start(const hc_plan *plan, hc_key_type *types);
/* After an input's last row, since only then does JSON show which keys it lacks. */
hc_status hc_key_types_add(const hc_plan *plan, const hc_open_input *input, hc_key_type *types, hc_error *error);

#endif
