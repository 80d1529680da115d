/* Which files of a Delta log make up one version: a checkpoint, and the commits after it. */
#ifndef HC_INPUT_TABLES_DELTA_SEGMENT_H
#define HC_INPUT_TABLES_DELTA_SEGMENT_H

#include "base/buffer.h"
#include "base/text/text.h"

typedef enum {
    HC_DELTA_CHECKPOINT,
    HC_DELTA_COMMIT,
    /* It stands for a range of commits of which some are missing. */
    HC_DELTA_COMPACTED,
    /* A commit within that range. The compacted log has its adds, but may have dropped its removes as too old. */
    HC_DELTA_REMOVES
} hc_delta_role;

typedef struct {
    const char *name; /* one of the log's names */
    hc_delta_role role;
    int64_t version;
} hc_delta_log_file;

typedef struct {
    int64_t version;
    hc_buffer files;         /* hc_delta_log_file, in the order of the replay */
    size_t checkpoint_parts; /* how many of the first are the checkpoint's */
} hc_delta_segment;

/* Of the log's names; -1 if they have none. */
int64_t hc_delta_latest_version(const hc_names *names);
/* -1 unless it is the name of one commit. */
int64_t hc_delta_commit_version(const char *name);
/* `names` are the log's, in order, and the `unusable` ones are passed over. It replaces what the segment holds but for
 * its version. Errors do not name the log. */
hc_status hc_delta_segment_choose(const hc_names *names, const hc_names *unusable, hc_delta_segment *segment,
                                  hc_error *error);

#endif
