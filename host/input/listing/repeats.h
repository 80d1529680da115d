/* The order of a listing's files, and those that it has more than once. */
#ifndef HC_INPUT_LISTING_REPEATS_H
#define HC_INPUT_LISTING_REPEATS_H

#include "input/listed_file.h"

/* By path, from `first` on, so that the order of the inputs never matters. */
void hc_sort_files(hc_listing *listing, size_t first);
/* Sorts them, and keeps one file of each path. */
void hc_drop_repeated_paths(hc_listing *listing, size_t first);
/* Of a sorted listing: keeps one of the paths that lead to one file and give it the same partition. */
hc_status hc_drop_repeated_files(hc_listing *listing, hc_error *error);

#endif
