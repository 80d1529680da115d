/* Files that were reached from within a table or a Spark sink, so that no search has met its log. */
#ifndef HC_INPUT_LISTING_TABLE_FILES_H
#define HC_INPUT_LISTING_TABLE_FILES_H

#include "input/search.h"

/* For the files that a search has found, from `first` on: refuses a table's, and notes a sink that lies above. */
hc_status hc_check_folders_above(hc_search *search, size_t first, hc_error *error);
/* For all files that were named, or reached by a link: refuses those of a table or a sink, and notes the markers beside
 * them. */
hc_status hc_check_named_files(hc_search *search, hc_error *error);

#endif
