/* Stops a merge in which one value would become two groups, because the sketches had the key in different types.
 * scan/mixed_types.h does the same for the files of one run. */
#ifndef HC_ENGINE_STORE_MIXED_KEYS_H
#define HC_ENGINE_STORE_MIXED_KEYS_H

#include "engine/aggregate/sketches.h"

/* Both have the same keys. */
hc_status hc_check_key_types(const hc_sketches *a, const hc_sketches *b, hc_error *error);

#endif
