/* The steps of a listing, which listing.c takes in turn. */
#ifndef HC_INPUT_LISTING_STEPS_H
#define HC_INPUT_LISTING_STEPS_H

#include "input/search.h"

/* disk.c */

/* The input is a file, a folder, a glob or "-". */
hc_status hc_disk_list(hc_search *search, const char *input, hc_error *error);
/* The first kind of log that the folder has. */
hc_log_kind hc_disk_find_log(const char *path);

/* tables.c */

/* Whether an input names an Iceberg table's metadata file, a Delta table's log, or one commit of that log. */
bool hc_names_table_log(const char *input, const hc_listing_options *options);
/* `path` is a table's folder, or such an input. The listing gains the table and its snapshot. */
hc_status hc_list_table(hc_search *search, const char *path, hc_error *error);
void hc_snapshot_destroy(hc_snapshot *snapshot);

/* table_files.c */

/* For the files that a search has found, from `first` on: refuses a table's, and notes a sink that lies above. */
hc_status hc_check_folders_above(hc_search *search, size_t first, hc_error *error);
/* For all files that were named, or reached by a link: refuses those of a table or a sink, and notes the markers beside
 * them. */
hc_status hc_check_named_files(hc_search *search, hc_error *error);

/* repeats.c */

/* By path, from `first` on, so that the order of the inputs never matters. */
void hc_sort_files(hc_listing *listing, size_t first);
/* Sorts them, and keeps one file of each path. */
void hc_drop_repeated_paths(hc_listing *listing, size_t first);
/* Of a sorted listing: keeps one of the paths that lead to one file and give it the same partition. */
hc_status hc_drop_repeated_files(hc_listing *listing, hc_error *error);

#endif
