/* Merges saved groups into fewer or coarser ones. */
#ifndef HC_ENGINE_REPORT_LEVELS_ROLL_UP_H
#define HC_ENGINE_REPORT_LEVELS_ROLL_UP_H

#include "engine/aggregate/sketches.h"

/* The groups that pass the options' tests, merged by `keys`. With `picks`, only the metrics of the options are kept,
 * each under its FILTER. */
hc_status hc_roll_up(const hc_sketches *sketches, const hc_names *keys, const hc_options *options, bool picks,
                     hc_sketches **rolled, hc_error *error);

#endif
