/* Replaces a file whole or not at all: it is written and synced, then given a temporary name, and renamed. Until then
 * it has no name, so a signal leaves nothing behind, except on a file system without O_TMPFILE. */
#ifndef HC_BASE_REPLACE_FILE_H
#define HC_BASE_REPLACE_FILE_H

#include <pthread.h>

#include "base/error.h"
#include "base/privacy.h"

#define HC_TEMPORARY_NAME_GLOB ".*.????????????????.tmp"

/* Keeps the disk at work while more is made, so that little is left for the sync at the end. Starting the writes is not
 * enough: a virtual disk may only cache them until it is asked to flush. All zeros at first. */
typedef struct {
    size_t waiting; /* bytes since the last sync began */
    bool is_running;
    pthread_t thread;
    int failure; /* the errno of one that failed, which the system reports only once */
} hc_early_sync;

/* For bytes that have just been written. If enough have come, and no sync is running, it starts one of this file. */
void hc_early_sync_add(hc_early_sync *early, int descriptor, size_t size);
/* Waits for the last one, and fails if any has. */
hc_status hc_early_sync_end(hc_early_sync *early, const char *name, hc_error *error);

typedef struct {
    const char *name; /* as given, for messages */
    char *path;       /* with links followed */
    char *temporary;  /* NULL for a device or a pipe, which is written to directly */
    int descriptor;
    bool is_named;
    hc_early_sync early;
} hc_replacement;

/* hc_replacement_end must follow, even after a failure. */
hc_status hc_replacement_begin(hc_replacement *file, const char *path, hc_error *error);
/* The same for a file that only the audience may read. */
hc_status hc_replacement_begin_for(hc_replacement *file, const char *path, hc_audience audience, hc_error *error);
hc_status hc_replacement_write(hc_replacement *file, hc_view bytes, hc_error *error);
/* Meets a full disk now, for a caller that has more to do before the end. */
hc_status hc_replacement_sync(hc_replacement *file, hc_error *error);
/* Puts the new file in place if `status` is HC_OK, and otherwise removes it. */
hc_status hc_replacement_end(hc_replacement *file, hc_status status, hc_error *error);

/* Closes a file that is to be put in place together with others. A kill then leaves its temporary name behind. */
hc_status hc_replacement_set_aside(hc_replacement *file, hc_error *error);
/* Ends such files. All are synced before the first is put in place. hc_sync_folder must follow. */
hc_status hc_replacements_end(hc_replacement *const *files, size_t count, hc_status status, hc_error *error);
/* Makes the renames and removals in a folder last. They have been made, so a file system that refuses is no failure. */
void hc_sync_folder(const char *folder);

hc_status hc_fail_not_private(const char *path, hc_error *error);

/* "FOLDER/.NAME.SUFFIX" for "FOLDER/NAME", or NULL. Release it with free(). */
char *hc_hidden_sibling(const char *path, const char *suffix);
/* The path with links followed, or as it is if there is no such file yet; or NULL. Release it with free(). */
char *hc_follow_links(const char *path);

#endif
