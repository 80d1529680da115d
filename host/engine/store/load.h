/* Many sketch files into one collection. Each thread holds one file at a time. */
#ifndef HC_ENGINE_STORE_LOAD_H
#define HC_ENGINE_STORE_LOAD_H

#include "engine/store/sketch_file.h"
#include "engine/store/sum.h"
#include "input/listing/listing.h"

/* Adds all the groups of some of a store's parts. */
hc_status hc_sum_add_files(hc_sum *sum, const hc_listing *files, const char *store, hc_error *error);

/* `ledger` may be NULL. */
hc_status hc_read_listed_sketches(const hc_listed_file *file, const hc_options *options, hc_sketches **sketches,
                                  hc_buffer *ledger, hc_error *error);

/* Takes files out of the listing that cannot matter to the options' --where. At least one stays. */
typedef hc_status hc_file_pruner(const char *path, const hc_options *options, hc_listing *listing, hc_error *error);
/* hc_sketches_load; and with a pruner, hc_sketches_load_where. */
hc_status hc_load(const char *const *paths, size_t path_count, const hc_options *options, hc_file_pruner *prune,
                  hc_sketches **sketches, hc_error *error);

#endif
