/* Replays a Delta table's log, by the Delta Transaction Log Protocol. */
#ifndef HC_INPUT_TABLES_DELTA_DELTA_H
#define HC_INPUT_TABLES_DELTA_DELTA_H

#include "input/tables/snapshot.h"

/* `names` are those in the `log`, in order. A `version` of -1 is the latest. */
hc_status hc_delta_plan(hc_planner *planner, const char *log, const hc_names *names, int64_t version, hc_error *error);

#endif
