/* The search of one input, on a disk, in a bucket or in an archive: which folders it enters, and what it notes there.
 *
 * In some folders not every file counts. A table keeps replaced and deleted files, and Spark leaves those of failed
 * tasks; only a log or a marker says which are live. */
#ifndef HC_INPUT_SEARCH_H
#define HC_INPUT_SEARCH_H

#include "input/listed_file.h"

typedef enum {
    HC_LOG_DELTA,
    HC_LOG_ICEBERG,
    HC_LOG_HUDI,
    HC_LOG_SPARK_SINK,
    HC_LOG_KINDS /* also for no log */
} hc_log_kind;

typedef struct {
    const char *name;
    const char *log_name;      /* a folder in the table's own */
    const char *entry_pattern; /* a glob for something in that log */
} hc_table_format;

extern const hc_table_format hc_table_formats[HC_LOG_KINDS];

/* Without the backslashes it would hold trigraphs. */
#define HC_UUID_GLOB "???????\?-???\?-???\?-???\?-????????????"
#define HC_STARTED_MARKER "_started_"
#define HC_COMMITTED_MARKER "_committed_"

/* The output folder of one of Spark's streams. */
typedef struct {
    char *folder;   /* which holds its log */
    char *searched; /* that folder or one within it, as the paths of the listed files start */
    char *between;  /* the path from the first to the second, such as "/day=1"; or empty */
} hc_spark_sink;

typedef struct {
    hc_listing *listing;
    const hc_listing_options *options;
    const hc_folder_filter *filter; /* the options' */
    size_t shared_size;             /* how much of each path is the folder that all inputs lie in */
    bool names_hidden_ones;         /* a part of the input's glob starts with _ */

    char *root;              /* the folder in which the search has started; NULL if the input is a file */
    const char *member_glob; /* the rest of an input that goes on into an archive; or NULL */
    bool saw_roots_logs;     /* so only those of the folders above are still unknown */
    bool filtered;           /* the filter has left something out */
    bool excluded;           /* --exclude has */
    hc_names tables;         /* folders that are reached whole */
    hc_buffer sinks;         /* hc_spark_sink */
    hc_names markers;        /* the paths of Databricks' _started_ and _committed_ files */
    hc_names keys;           /* "FOLDER/key=" for the partition folders that were met; some more than once */
} hc_search;

/* Whether --exclude names the file or the folder, or a folder above it. */
bool hc_search_excludes(const hc_search *search, const char *path);
/* Asks the filter and --exclude. The folder's path has no closing slash, unless it was typed so. */
hc_status hc_search_wants_folder(hc_search *search, const char *folder, bool *wanted, hc_error *error);
/* For a file that is found. An empty one is passed over; but among sketch files it is listed, since it is damage. Among
 * exports, a sketch file is passed over. */
bool hc_search_wants_file(const hc_search *search, const char *path, uint64_t size);

/* For each name in a folder that is searched, hidden or not. */
hc_status hc_search_meet_name(hc_search *search, hc_view folder, hc_view name, bool is_folder, hc_error *error);
/* Says whether the log makes it a table that is read `whole`, so that the search need not enter it. A part of a table
 * is refused. */
hc_status hc_search_meet_log(hc_search *search, const char *folder, hc_log_kind kind, bool whole, bool *is_table,
                             hc_error *error);
hc_status hc_search_meet_sink(hc_search *search, const char *folder, const char *searched, const char *between,
                              hc_error *error);
/* Hadoop's jobs write a partition as _key=value and then rename it, so one beside a folder of another key is half
 * written. Drops its files, from `first` on. */
void hc_search_drop_unfinished_partitions(hc_search *search, size_t first);
void hc_search_free(hc_search *search);

/* The kind of log that a path within a table's folder starts with, as in "_delta_log/0.json". */
hc_log_kind hc_log_of_entry(const char *path);
/* Adds to a message what to do about the files of such a table. */
void hc_advise_of_table(hc_log_kind kind, hc_error *error);

/* True only if there is surely nothing of that name on the disk, not even a broken link. */
bool hc_is_absent(const char *path);

/* glob.c */

/* Whether the glob means the file at `path`, by naming it or a folder above it. If the path ends in a slash: whether
 * it can mean anything in that folder. The empty glob means every file that is not hidden. */
bool hc_glob_reaches(const char *glob, const char *path);

#endif
