/* Which of a Delta log's adds no later remove has undone. */
#ifndef HC_INPUT_TABLES_DELTA_LIVE_FILES_H
#define HC_INPUT_TABLES_DELTA_LIVE_FILES_H

#include "input/tables/delta/actions.h"
#include "input/tables/snapshot.h"

/* Leaves only the live adds among the actions' files. A file that is live twice is an error. */
hc_status hc_delta_keep_live_files(hc_delta_actions *actions, const hc_snapshot *snapshot, hc_error *error);

#endif
