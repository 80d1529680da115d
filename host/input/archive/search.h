/* Lists an archive's members, by the rules that hold for a folder's files. */
#ifndef HC_INPUT_ARCHIVE_SEARCH_H
#define HC_INPUT_ARCHIVE_SEARCH_H

#include "input/search.h"

/* Replaces each archive among the listed files, from `first` on, by its members. */
hc_status hc_expand_archives(hc_search *search, size_t first, hc_error *error);

#endif
