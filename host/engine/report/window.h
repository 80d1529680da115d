/* Rolling windows over calendar buckets. */
#ifndef HC_ENGINE_REPORT_WINDOW_H
#define HC_ENGINE_REPORT_WINDOW_H

#include "engine/report/rows.h"

/* Gathers a row for each series of the level, which has `keys`, and each printed bucket of the rows' timeline. */
hc_status hc_rows_add_windows(hc_rows *rows, const hc_level *level, hc_key_set keys, hc_error *error);

#endif
