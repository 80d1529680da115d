/* Where a store's files lie. All that lists, replaces or removes them goes through here.
 *
 * A run first writes drafts of its parts, which no reader sees. Only when all has gone well does it commit them. */
#ifndef HC_ENGINE_STORE_PARTS_FOLDER_H
#define HC_ENGINE_STORE_PARTS_FOLDER_H

#include <pthread.h>

#include "base/replace_file.h"
#include "engine/store/file_lock.h"
#include "engine/store/parts/part.h"
#include "input/remote/remote.h"

/* A change to one part, yet to be committed. */
typedef struct hc_draft {
    struct hc_draft *next;
    const hc_listed_file *old; /* the part as it was listed, or NULL if it is new */
    bool removes;              /* the old part, and has nothing to put in its place */
    char *path;
    hc_replacement file; /* on a disk */
    uint64_t start;      /* for S3: its bytes in the folder's `uploads` */
    uint64_t size;
    hc_object_version version; /* the object's, before and then after the upload */
    hc_buffer description;     /* for the index */
} hc_draft;

typedef struct {
    const char *name;
    hc_file_lock lock;
    hc_remote *remote;
    hc_listing listing;   /* its files that are not hidden */
    hc_audience audience; /* of the run's inputs. Set it before the first draft. */

    pthread_mutex_t mutex; /* guards the rest */
    hc_draft *drafts;
    hc_replacement uploads;
    hc_early_sync early; /* for drafts that are too small for one of their own */
} hc_store_folder;

/* Waits for other runs, and lists the folder. hc_store_folder_close must follow, even after a failure. It discards what
 * has not been committed. */
hc_status hc_store_folder_open(const char *name, bool may_create, const hc_options *options, hc_store_folder *folder,
                               hc_error *error);
void hc_store_folder_close(hc_store_folder *folder);

/* Safe on any thread. `stored` is the part that it replaces, or NULL. */
hc_status hc_draft_part(hc_store_folder *folder, const hc_part *part, const hc_part *stored,
                        const hc_sketches *sketches, hc_error *error);
hc_status hc_draft_removal(hc_store_folder *folder, const hc_part *stored, hc_error *error);

/* Puts all drafts in place, each whole, and brings the index up to date. `sample` has the store's keys, and is NULL if
 * it has no part. With `erases`, the old index goes first, since it names keys that must not outlast a kill. */
hc_status hc_store_commit(hc_store_folder *folder, const hc_sketches *sample, bool erases, const hc_options *options,
                          hc_error *error);

#endif
