/* Many sketch files into one collection, with no more than the sum and one file in memory. */
#ifndef HC_ENGINE_STORE_LOAD_H
#define HC_ENGINE_STORE_LOAD_H

#include "engine/store/sketch_file.h"
#include "input/listing/listing.h"

/* As hc_sketches_load, for at least one file. Keeps only the groups that pass the options' --where, and gives its
 * warnings. A report on them needs no --where. */
hc_status hc_load_passing(const hc_listing *listing, const hc_options *options, hc_sketches **sketches,
                          hc_error *error);

#endif
