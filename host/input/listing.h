/* From the inputs that a user names to the files that they mean. */
#ifndef HC_INPUT_LISTING_H
#define HC_INPUT_LISTING_H

#include "input/source.h"

typedef struct hc_remote hc_remote;
typedef struct hc_remote_file hc_remote_file;

typedef struct {
    char *path;    /* of a URL, only what may be shown */
    char *version; /* changes when the content does; NULL for a pipe, or if a server gives none */
    uint64_t size;
    bool found;             /* in a folder or by a glob, not named */
    hc_remote_file *remote; /* NULL for a local file */
} hc_listed_file;

typedef struct {
    hc_listed_file *files; /* sorted by path, so that the order of the inputs never matters */
    size_t count;
    size_t capacity;
    bool filtered;     /* some folders were left out */
    hc_remote *remote; /* the connections, which open sources use; NULL without a URL */
} hc_listing;

/* Says whether anything in a folder can matter. */
typedef struct {
    hc_status (*wants)(void *context, hc_view folder, bool *wanted, hc_error *error);
    void *context;
} hc_folder_filter;

/* An input that holds no file is an error, unless the filter, which may be NULL, left something out. */
hc_status hc_listing_create(const char *const *inputs, size_t input_count, const hc_folder_filter *filter,
                            hc_listing *listing, hc_error *error);
/* 0 if there is a pipe. */
uint64_t hc_listing_size(const hc_listing *listing);
void hc_listing_destroy(hc_listing *listing);
void hc_listed_file_free(hc_listed_file *file);

/* The listing must outlive the source. */
hc_status hc_listed_file_open(const hc_listed_file *file, bool may_map, hc_source **source, hc_error *error);
/* A name that is the same however the file was reached. Release it with free(). */
hc_status hc_listed_file_identity(const hc_listed_file *file, char **identity, hc_error *error);

/* Whether an input names something that exists, or is a glob or a URL that may. */
bool hc_input_may_exist(const char *input);
/* An input as it may be shown or stored: a URL loses its password and its query. Release it with free(). */
hc_status hc_input_name(const char *input, char **name, hc_error *error);

/* What local and remote listings share. */

#define HC_GLOB_CHARACTERS "*?["

/* Copies both texts; `version` may be NULL. The caller fills in the rest of `file`. */
hc_status hc_listing_add(hc_listing *listing, const char *path, const char *version, hc_listed_file **file,
                         hc_error *error);
/* Whether one part of a glob matches a name. Names that start with _ or a dot match only a part that does too. */
bool hc_name_matches(const char *pattern, const char *name);

#endif
