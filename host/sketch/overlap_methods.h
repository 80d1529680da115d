/* The ways to estimate an overlap from arrays. Each is given `in_any`, and fills in the rest. */
#ifndef HC_SKETCH_OVERLAP_METHODS_H
#define HC_SKETCH_OVERLAP_METHODS_H

#include "sketch/overlap.h"

/* Each set doubles the work of inclusion and exclusion, and adds to its error. */
enum {
    HC_MOST_ARRAYS_IN_OVERLAP = 12
};

void hc_overlap_by_likelihood(const hc_shape *shape, const uint8_t *first_ranks, const uint8_t *second_ranks,
                              hc_overlap_estimate *overlap);
hc_status hc_overlap_by_unions(const hc_shape *shape, const hc_sketch *arrays, size_t count,
                               hc_overlap_estimate *overlap, hc_error *error);

#endif
