/* Folders in which not every file counts. A table keeps replaced and deleted files, and Spark leaves those of failed
 * tasks; only a log or a marker says which are live. A search notes these as it meets them. */
#ifndef HC_INPUT_SEARCH_H
#define HC_INPUT_SEARCH_H

#include "input/listed_file.h"

typedef enum {
    HC_LOG_DELTA,
    HC_LOG_ICEBERG,
    HC_LOG_HUDI,
    HC_LOG_SPARK_SINK,
    HC_LOG_KINDS
} hc_log_kind;

typedef struct {
    const char *name;
    const char *log_name;      /* a folder in the table's own */
    const char *entry_pattern; /* a glob for something in that log */
} hc_table_format;

extern const hc_table_format hc_table_formats[HC_LOG_KINDS];

#define HC_STARTED_MARKER "_started_"
#define HC_COMMITTED_MARKER "_committed_"

/* Whether a folder of this name may lie inside a table: a partition, or Iceberg's data folder. */
bool hc_may_be_part_of_table(const char *name);

/* Fails unless it is a sink, or a table that is wanted `whole`. */
hc_status hc_search_meet_log(hc_search *search, const char *folder, hc_log_kind kind, bool whole, hc_error *error);
/* For each name in a folder that is searched, hidden or not. `glob` is what the name has to match. */
hc_status hc_search_meet_name(hc_search *search, hc_view folder, hc_view name, bool is_folder, const char *glob,
                              hc_error *error);

/* On a disk: meets the folder's log, if it has one, and says whether that makes it a table. */
hc_status hc_search_look_for_log(hc_search *search, const char *folder, bool whole, bool *is_table, hc_error *error);
/* The same for the folders above, of which this one may be a partition or the data folder. */
hc_status hc_search_look_above(hc_search *search, const char *folder, hc_error *error);

/* Whether the files in this folder on a disk belong to a table. */
bool hc_is_within_table(const char *folder);

/* True only if there is surely nothing of that name, not even a broken link. */
bool hc_is_absent(const char *path);

#endif
