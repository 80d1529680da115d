/* counter/ is hc_counter: one sketch that its caller feeds. intake.h takes the IDs; this file's functions, and the
 * public ones beside them, make, merge and ask a counter. */
#ifndef HC_ENGINE_COUNTER_COUNTER_H
#define HC_ENGINE_COUNTER_COUNTER_H

#include "engine/counter/intake.h"

/* For a counter in the caller's own memory. */
hc_status hc_counter_init(hc_counter *counter, const hc_options *options, hc_error *error);
void hc_counter_clear(hc_counter *counter);

#endif
