/* Replaces a file whole or not at all: it is written under a temporary name, synced, and renamed. */
#ifndef HC_BASE_REPLACE_FILE_H
#define HC_BASE_REPLACE_FILE_H

#include "base/error.h"

typedef struct {
    const char *name; /* as given, for messages */
    char *path;       /* with links followed */
    char *temporary;  /* NULL for a device or a pipe, which is written to directly */
    int descriptor;
} hc_replacement;

/* hc_replacement_end must follow, even after a failure. */
hc_status hc_replacement_begin(hc_replacement *file, const char *path, hc_error *error);
hc_status hc_replacement_write(hc_replacement *file, hc_view bytes, hc_error *error);
/* Puts the new file in place if `status` is HC_OK, and otherwise removes it. */
hc_status hc_replacement_end(hc_replacement *file, hc_status status, hc_error *error);

/* "FOLDER/.NAME.SUFFIX" for "FOLDER/NAME", or NULL. Release it with free(). */
char *hc_hidden_sibling(const char *path, const char *suffix);
/* The path with links followed, or as it is if there is no such file yet; or NULL. Release it with free(). */
char *hc_follow_links(const char *path);

#endif
