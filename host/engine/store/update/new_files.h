/* Which of a run's inputs --update has not counted yet. */
#ifndef HC_ENGINE_STORE_UPDATE_NEW_FILES_H
#define HC_ENGINE_STORE_UPDATE_NEW_FILES_H

#include "engine/store/ledger.h"

typedef struct {
    const hc_ledger *old;
    hc_view flags;        /* for the new ledger */
    const char *own_path; /* the sketch file's identity: it is no input */
    hc_named_inputs inputs;
    bool keeps_gone;
    hc_warner warner;
} hc_update_scope;

/* Takes the counted files out of the listing, and encodes a ledger of the old files and the new. Fails if a counted
 * file has changed, or if files of a partition have vanished while others appeared in it. If that has happened outside
 * partitions, `vanished` gets such a file's name, and is otherwise empty. */
hc_status hc_keep_new_files(const hc_update_scope *scope, hc_listing *listing, hc_buffer *ledger, hc_shown *vanished,
                            hc_error *error);

/* Adds the ways on to a message that says what has vanished. */
hc_status hc_fail_rewritten(hc_error *error);

#endif
