/* A list of files, which local and remote listings fill. */
#ifndef HC_INPUT_LISTED_FILE_H
#define HC_INPUT_LISTED_FILE_H

#include <sys/types.h>

#include "base/text/text.h"
#include "input/filter.h"
#include "input/source.h"

typedef struct hc_archives hc_archives;
typedef struct hc_remote hc_remote;
typedef struct hc_remote_file hc_remote_file;
typedef struct hc_snapshot hc_snapshot;
typedef struct hc_snapshot_file hc_snapshot_file;

typedef struct hc_listed_file {
    char *path;    /* of a URL, only what may be shown */
    char *version; /* changes when the content does; NULL for a pipe, or if a server gives none */
    uint64_t size;
    bool found;             /* in a folder or by a glob, not named */
    hc_remote_file *remote; /* NULL for a local file */

    /* Zeros unless it is on a disk. */
    dev_t device;
    ino_t inode;
    bool is_link;
    bool is_below_link; /* one that the search has followed */

    /* NULL unless it is a member of an archive. Its path then goes on from the archive's. */
    const struct hc_listed_file *archive;
    hc_archives *archives; /* the listing's */
    size_t member;         /* its place among the archive's entries */

    /* NULL unless it is a live file of a Delta or Iceberg table. Its version then changes with its deletes too. */
    const char *table;     /* the table's folder */
    const char *partition; /* as "day=1/country=fr"; empty if the table has none */
    const hc_snapshot_file *in_snapshot;
} hc_listed_file;

typedef struct {
    hc_listed_file *files; /* sorted by path, but an archive's members in their own order */
    size_t count;
    size_t capacity;
    bool filtered;           /* some folders were left out */
    hc_names doubled_keys;   /* but none by these keys, which are the files' columns too */
    bool found_no_file;      /* so only its tables' schemas can tell of a wrong column */
    hc_remote *remote;       /* the connections, which open sources use; NULL without a URL */
    hc_archives *archives;   /* NULL without one */
    hc_names tables;         /* the folders that were read as tables, even if they have no live file */
    hc_snapshot **snapshots; /* one for each */
} hc_listing;

/* Says whether anything in a folder can matter. */
typedef struct {
    hc_status (*wants)(void *context, hc_view folder, bool *wanted, hc_error *error);
    void *context;
    /* The same for a table's file, from what its log says of the columns that may be `tested`. May be NULL. */
    hc_status (*wants_rows)(void *context, const hc_view *names, const hc_bounds *bounds, size_t count, bool *wanted,
                            hc_error *error);
    const hc_names *tested;
} hc_folder_filter;

/* Zeros are the defaults. */
typedef struct {
    const hc_folder_filter *filter;
    hc_names excluded; /* globs for the names of files and folders; borrowed */
    bool may_be_empty; /* a folder or a glob that has no file is no error */
    bool as_files;     /* a table's data files may be read without its log */
    bool of_rows;      /* exports are wanted, not sketch files, and none is listed twice */
    size_t threads;
    uint64_t memory; /* the limit, or 0 for the default */
    bool has_snapshot;
    int64_t snapshot;
} hc_listing_options;

#define HC_GLOB_CHARACTERS "*?["

/* Copies both texts; `version` may be NULL. The caller fills in the rest of `file`. */
hc_status hc_listing_add(hc_listing *listing, const char *path, const char *version, hc_listed_file **file,
                         hc_error *error);
/* Whether one part of a glob matches a name. Names that start with _ or a dot match only a part that does too,
 * but for a folder that is named _key=value. */
bool hc_name_matches(const char *pattern, const char *name, bool is_folder);
/* Removes the files from `first` on that `drops` says yes to. */
void hc_listing_drop(hc_listing *listing, size_t first, bool (*drops)(const void *context, const hc_listed_file *file),
                     const void *context);
/* Removes the files that have been freed or moved, and set to zeros. */
void hc_listing_drop_cleared(hc_listing *listing);
/* The file itself; or for a member, the outermost archive. */
const hc_listed_file *hc_stored_file(const hc_listed_file *file);
void hc_listed_file_free(hc_listed_file *file);

#endif
