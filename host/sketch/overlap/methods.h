/* The ways to estimate an overlap: from a tally of IDs, or from arrays. */
#ifndef HC_SKETCH_OVERLAP_METHODS_H
#define HC_SKETCH_OVERLAP_METHODS_H

#include "sketch/overlap/overlap.h"

typedef struct {
    double in_any;
    double in_all;
    double in_first;
} hc_id_tally;

/* The sizes of the sets that are held in full, and INFINITY for the others. */
typedef struct {
    double of[2]; /* the first two */
    double smallest;
    size_t set_count;
} hc_known_sizes;

/* From the IDs whose hashes are below `threshold`. */
hc_overlap_estimate hc_overlap_of_ids(const hc_shape *shape, hc_id_tally found, uint64_t threshold,
                                      hc_known_sizes known);
/* Keeps estimates within the known sizes, and makes the parts of two sets add up to those and to the union. */
void hc_overlap_reconcile(const hc_shape *shape, hc_known_sizes known, hc_overlap_estimate *overlap);

/* Each set doubles the work of inclusion and exclusion, and adds to its error. */
enum {
    HC_MOST_ARRAYS_IN_OVERLAP = 12
};

/* These two are given `in_any`, and fill in the rest. */
void hc_overlap_by_likelihood(const hc_shape *shape, const uint8_t *first_ranks, const uint8_t *second_ranks,
                              hc_overlap_estimate *overlap);
hc_status hc_overlap_by_unions(const hc_shape *shape, const hc_sketch *arrays, size_t count,
                               hc_overlap_estimate *overlap, hc_error *error);

#endif
