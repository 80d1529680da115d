/* A table at one version, in terms that fit both Delta and Iceberg: its columns, and its live files with their
 * partition values and their deletes. */
#ifndef HC_INPUT_TABLES_SNAPSHOT_H
#define HC_INPUT_TABLES_SNAPSHOT_H

#include "input/search.h"
#include "input/tables/schema.h"

struct hc_snapshot {
    const char *format; /* "delta" or "iceberg" */
    const char *folder;
    const char *metadata_path; /* Iceberg's file, or a commit of a Delta log that was named; or NULL */
    const char *location;      /* where the log says that the folder is, or NULL */
    int64_t number;            /* Delta's version or Iceberg's snapshot ID; -1 for a table that was never written to */
    hc_table_schema schema;
    bool matches_ids;   /* a file's columns go by their field IDs, if it has any */
    bool matches_names; /* or else by their names */
    bool constants_win; /* over a file's column of the same name */
    hc_remote *remote;  /* the listing's */
    hc_arena arena;     /* holds all of this, and the files */
    struct hc_delete_set *delete_sets;
};

typedef struct {
    const hc_table_column *column;
    hc_values value;
} hc_partition_value;

/* A Roaring bitmap of deleted rows, as Delta and Puffin both frame it. */
typedef struct {
    const char *path; /* NULL if it is inline */
    uint64_t offset;  /* of its length, which its bytes and their checksum follow */
    uint64_t size;    /* of the bytes alone */
    const uint8_t *inline_bytes;
    uint64_t cardinality;
} hc_deletion_vector;

struct hc_snapshot_file {
    hc_snapshot *snapshot;
    const hc_partition_value *constants;
    size_t constant_count;
    const hc_deletion_vector *vector; /* or NULL */
    /* Iceberg's. */
    hc_view logged_path; /* as hc_path_without_host gives it */
    int64_t sequence;
    struct hc_delete_set *const *delete_sets;
    size_t delete_set_count;
};

/* Lists a snapshot's files. */
typedef struct {
    hc_snapshot *snapshot;
    hc_search *search;
    const hc_listing_options *options;
    bool was_named;           /* the user has named the metadata file, which was not found by a search */
    const char *derived_logs; /* the formats whose logs Delta writes beside its own, as in "iceberg,hudi" */

    /* The columns that --where tests, and what is known of them in the file at hand. */
    size_t tested_count;
    const hc_table_column **tested;
    hc_view *tested_names;
    hc_bounds *bounds;
    hc_arena passing;    /* for the bounds; emptied for each file */
    hc_buffer partition; /* of the file at hand */
    hc_buffer text;
} hc_planner;

/* Once the snapshot has its schema. */
hc_status hc_planner_start(hc_planner *planner, hc_error *error);
/* Adds the file's constants to the bounds, asks the filter, and clears them. */
hc_status hc_planner_wants(hc_planner *planner, const hc_snapshot_file *file, bool *wanted, hc_error *error);
/* Appends to `partition`. A value without data is null. */
hc_status hc_planner_add_partition(hc_planner *planner, hc_view name, hc_view value, hc_error *error);
/* Copies `file`. `changes` is a hash of what else may change its rows. */
hc_status hc_planner_add_file(hc_planner *planner, const char *path, uint64_t size, uint64_t changes,
                              const hc_snapshot_file *file, hc_error *error);
void hc_planner_free(hc_planner *planner);

/* logged_path.c */

/* What follows the scheme and the host, if there are any. */
hc_view hc_path_without_host(hc_view path);
/* Where a path of the log is now. `size` is the file's, or -1 if that is not known. The result lies in the arena. */
hc_status hc_snapshot_resolve(hc_snapshot *snapshot, hc_view logged, int64_t size, const char **path, hc_error *error);
/* A text that is equal for all spellings of one file's path, which need not exist any more. It lies in `arena`. */
hc_status hc_logged_file_identity(const hc_snapshot *snapshot, hc_view logged, hc_arena *arena, hc_view *identity,
                                  hc_error *error);

#endif
