/* Puts a sketch file in its place, on a disk or on S3, whole or not at all. */
#ifndef HC_ENGINE_STORE_SAVE_H
#define HC_ENGINE_STORE_SAVE_H

#include "base/replace_file.h"
#include "engine/aggregate/sketches.h"
#include "input/remote/remote.h"

/* What must succeed before the old file is replaced, such as printing the results. All zeros is nothing. */
typedef struct {
    hc_status (*run)(void *context, const hc_sketches *sketches, hc_error *error);
    void *context;
} hc_last_step;

typedef struct {
    const char *path;
    hc_remote **remote;        /* this and the next are for S3 */
    hc_object_version version; /* the one that may be replaced */
    hc_last_step last_step;
} hc_destination;

bool hc_is_on_s3(const char *path);
/* Begins a file without a name, which holds bytes until they are sent to `url`. */
hc_status hc_begin_upload(hc_replacement *file, const char *url, hc_error *error);
/* Sends what has been written to such a file. */
hc_status hc_finish_upload(const hc_replacement *file, hc_destination *to, hc_error *error);
/* `ledger` is empty for none. */
hc_status hc_save(const hc_sketches *sketches, hc_view ledger, hc_destination *to, hc_error *error);

/* hc_sketches_save and hc_update, with a last step. It is taken even if an update has nothing to save. */
hc_status hc_save_after(const hc_sketches *sketches, const char *path, hc_last_step step, hc_error *error);
hc_status hc_update_after(const char *path, const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_last_step step, hc_sketches **sketches, hc_table **stats, hc_error *error);
/* hc_store, with a step before any part is put in place. It is taken only if the sketches are wanted. */
hc_status hc_store_after(const char *folder, const char *const *inputs, size_t input_count, const hc_options *options,
                         hc_last_step step, hc_sketches **sketches, hc_table **stats, hc_error *error);

#endif
