/* Many sets compared ID by ID in one pass: the overlap of every pair, and retention by cohort.
 *
 * A set is known in full below a threshold: the k-th hash of `kmv`, or everywhere for `exact` and small sets. So the
 * hashes below the lowest threshold of the sets that a figure depends on are a uniform sample for that figure. */
#ifndef HC_SKETCH_OVERLAP_SAMPLES_H
#define HC_SKETCH_OVERLAP_SAMPLES_H

#include "sketch/overlap/overlap.h"
#include "sketch/walk.h"

typedef struct {
    hc_id_walk walk;
    uint64_t *cohort_thresholds; /* the lowest of the sets up to each */
    uint64_t *tallies;           /* of two sets: [earlier * count + later] */
    size_t size;                 /* of the one block that holds both */
} hc_samples;

/* The sketches must all keep their IDs. hc_samples_free must follow either, even after a failure. */
hc_status hc_samples_count_pairs(hc_samples *samples, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                                 size_t threads, hc_error *error);
hc_status hc_samples_count_cohorts(hc_samples *samples, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                                   size_t threads, hc_error *error);
void hc_samples_free(hc_samples *samples);

/* Of pairs, for `first` below `second`: what hc_sketch_overlap gives for the two. */
hc_status hc_samples_overlap(const hc_samples *samples, size_t first, size_t second, hc_overlap_estimate *overlap,
                             hc_error *error);
/* Of cohorts: the IDs in that set, and in none before it. */
hc_estimate hc_samples_cohort_size(const hc_samples *samples, size_t cohort);
/* Those of them that are also in a set from `cohort` on. `whole` is the cohort's size. */
hc_estimate hc_samples_retained(const hc_samples *samples, size_t cohort, size_t later, hc_estimate whole);

#endif
