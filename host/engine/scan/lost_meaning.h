/* Stops a run in which a value would lose a part of its meaning as an ID or a key: its thousands, or its time zone. */
#ifndef HC_ENGINE_SCAN_LOST_MEANING_H
#define HC_ENGINE_SCAN_LOST_MEANING_H

#include "engine/query/plan.h"

/* For values of one of the plan's columns. Texts on a device are not looked at. */
hc_status hc_check_meaning(const hc_plan *plan, size_t column, const hc_values *values, hc_error *error);

/* Whether the flags call for a look at the texts of any file, and not only at those of a text file. */
bool hc_meaning_needs_texts(const hc_plan *plan);

#endif
