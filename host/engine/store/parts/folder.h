/* Where a store's files lie. All that lists, replaces or removes them goes through here. */
#ifndef HC_ENGINE_STORE_PARTS_FOLDER_H
#define HC_ENGINE_STORE_PARTS_FOLDER_H

#include "engine/aggregate/sketches.h"
#include "engine/store/file_lock.h"
#include "input/listing/listing.h"

typedef struct {
    const char *name;
    hc_file_lock lock;
    hc_remote *remote;
    hc_listing listing; /* its files that are not hidden, as of the last hc_store_folder_list */
    hc_buffer path;
} hc_store_folder;

/* Waits for other runs, and lists the folder. hc_store_folder_close must follow, even after a failure. */
hc_status hc_store_folder_open(const char *name, bool may_create, const hc_options *options, hc_store_folder *folder,
                               hc_error *error);
hc_status hc_store_folder_list(hc_store_folder *folder, hc_error *error);
void hc_store_folder_close(hc_store_folder *folder);

/* `ledger` may be NULL. */
hc_status hc_read_listed_sketches(const hc_listed_file *file, const hc_options *options, hc_sketches **sketches,
                                  hc_buffer *ledger, hc_error *error);

/* Each replaces or removes one file whole. `old` is that file as it was listed, or NULL if it was not there. */
hc_status hc_store_folder_save(hc_store_folder *folder, const char *name, const hc_listed_file *old,
                               const hc_sketches *sketches, hc_view ledger, hc_error *error);
hc_status hc_store_folder_remove(hc_store_folder *folder, const hc_listed_file *old, hc_error *error);

/* The hidden file that index.h describes. One that is missing or cannot be read is empty. */
void hc_store_read_index(const char *folder, hc_buffer *bytes);
hc_status hc_store_folder_save_index(hc_store_folder *folder, hc_view bytes, hc_error *error);

#endif
