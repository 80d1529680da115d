/* The paths that a table's log names, which are those of the place where it was written. */
#ifndef HC_INPUT_TABLES_LOGGED_PATH_H
#define HC_INPUT_TABLES_LOGGED_PATH_H

#include "input/tables/snapshot.h"

/* What follows the scheme and the host, if there are any. */
hc_view hc_path_without_host(hc_view path);
/* Where a path of the log is now. `size` is the file's, or -1 if that is not known. The result lies in the arena. */
hc_status hc_snapshot_resolve(hc_snapshot *snapshot, hc_view logged, int64_t size, const char **path, hc_error *error);
/* A text that is equal for all spellings of one file's path, which need not exist any more. It lies in `arena`. */
hc_status hc_logged_file_identity(const hc_snapshot *snapshot, hc_view logged, hc_arena *arena, hc_view *identity,
                                  hc_error *error);

#endif
