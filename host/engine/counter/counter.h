/* counter/ is hc_counter: one sketch that its caller feeds. intake.h takes the IDs; this file's functions, and the
 * public ones beside them, make, merge and ask a counter. */
#ifndef HC_ENGINE_COUNTER_COUNTER_H
#define HC_ENGINE_COUNTER_COUNTER_H

#include "engine/counter/intake.h"

/* Frees what a counter in the caller's own memory holds. */
void hc_counter_clear(hc_counter *counter);

#endif
