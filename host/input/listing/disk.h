/* From a path on a disk to the files that it means. */
#ifndef HC_INPUT_LISTING_DISK_H
#define HC_INPUT_LISTING_DISK_H

#include "input/search.h"

/* The input is a file, a folder, a glob or "-". */
hc_status hc_disk_list(hc_search *search, const char *input, hc_error *error);
/* The first kind of log that the folder has. */
hc_log_kind hc_disk_find_log(const char *folder);

#endif
