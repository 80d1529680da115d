/* Files that are named by URLs. */
#ifndef HC_INPUT_REMOTE_REMOTE_H
#define HC_INPUT_REMOTE_REMOTE_H

#include "input/search.h"

enum {
    /* For the small files of a log or a store, whose time is the server's delay. */
    HC_FETCHED_AT_ONCE = 16
};

/* Adds the files that a URL means. */
hc_status hc_remote_list(hc_search *search, const char *url, hc_error *error);
void hc_remote_destroy(hc_remote *remote);
HC_DEFINE_OWNED(hc_remote)

hc_status hc_remote_open(const hc_listed_file *file, hc_source **source, hc_error *error);
hc_status hc_remote_identity(const hc_listed_file *file, char **identity, hc_error *error);

/* The rest take the exact s3:// URL of an object or a folder. `*remote` starts as NULL. */

hc_status hc_remote_list_names(hc_remote **remote, const char *folder, hc_names *names, hc_error *error);
/* The first kind of log that the folder has. `*is_known` is false if it has none but the server forbids some listing.
 */
hc_status hc_remote_find_log(hc_remote **remote, const char *folder, hc_log_kind *kind, bool *is_known,
                             hc_error *error);
/* Gives NULL if the server sends no ranges. The URL outlives the source. */
hc_status hc_remote_open_url(hc_remote **remote, const char *url, hc_source **source, hc_error *error);

/* An object's ETag; empty if there is no such object. */
typedef struct {
    char etag[256];
} hc_object_version;

/* With a `version`, a missing object is no error; `bytes` may then be NULL. */
hc_status hc_remote_get(hc_remote **remote, const char *url, hc_buffer *bytes, hc_object_version *version,
                        hc_error *error);
/* These two fail if the object is no longer that version, which they move on. */
hc_status hc_remote_put(hc_remote **remote, const char *url, hc_view bytes, hc_object_version *version,
                        hc_error *error);
hc_status hc_remote_remove(hc_remote **remote, const char *url, hc_object_version *version, hc_error *error);

#endif
