#include "sketch/overlap/samples.h"

#include <stdlib.h>

#include "base/memory/states.h"
#include "sketch/overlap/methods.h"

enum {
    MOST_TALLY_BYTES = 32 << 20 /* for all threads together; it limits their number when there are many sets */
};

typedef struct {
    const hc_samples *samples;
    uint64_t *tallies; /* the thread's own */
} tallier;

static hc_status tally_all(hc_samples *self, size_t threads, hc_id_visitor *tally, hc_error *error)
{
    size_t count = self->walk.count;
    size_t cells = count * count;
    threads = HC_MIN(threads, 1 + MOST_TALLY_BYTES / sizeof(uint64_t) / (cells + 1));
    void *block;
    self->size = (count + threads * cells + 1) * sizeof(uint64_t);
    HC_TRY(hc_state_alloc(self->walk.shape->budget, self->size, &block, error));
    self->cohort_thresholds = block;
    self->tallies = self->cohort_thresholds + count;
    uint64_t lowest = HC_NO_THRESHOLD;
    for (size_t set = 0; set < count; set++)
        self->cohort_thresholds[set] = lowest = HC_MIN(lowest, self->walk.sketches[set].threshold);

    tallier *talliers = HC_TRY_ALLOC(calloc(threads, sizeof *talliers), error);
    for (size_t thread = 0; thread < threads; thread++)
        talliers[thread] = (tallier){self, self->tallies + thread * cells};
    hc_status status = hc_walk_all(&self->walk, threads, tally, talliers, sizeof *talliers, error);
    for (size_t thread = 1; thread < threads; thread++)
        for (size_t cell = 0; cell < cells; cell++)
            self->tallies[cell] += talliers[thread].tallies[cell];
    free(talliers);
    return status;
}

void hc_samples_free(hc_samples *samples)
{
    if (samples->cohort_thresholds)
        hc_state_free(samples->walk.shape->budget, samples->cohort_thresholds, samples->size);
    hc_id_walk_close(&samples->walk);
    *samples = (hc_samples){0};
}

static double tally_of(const hc_samples *samples, size_t earlier, size_t later)
{
    return (double)samples->tallies[earlier * samples->walk.count + later];
}

/* A set's tally with itself is its size. */
static hc_status tally_pairs(void *context, const hc_walked_id *id, hc_error *error)
{
    (void)error;
    const tallier *self = context;
    for (size_t first = 0; first < id->holder_count; first++) {
        uint64_t *restrict row = self->tallies + id->holders[first].sketch * self->samples->walk.count;
        for (size_t second = first; second < id->holder_count; second++)
            row[id->holders[second].sketch]++;
    }
    return HC_OK;
}

hc_status hc_samples_count_pairs(hc_samples *samples, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                                 size_t threads, hc_error *error)
{
    *samples = (hc_samples){0};
    HC_TRY(hc_id_walk_open(&samples->walk, shape, sketches, count, threads, error));
    return tally_all(samples, threads, tally_pairs, error);
}

hc_status hc_samples_overlap(const hc_samples *samples, size_t first, size_t second, hc_overlap_estimate *overlap,
                             hc_error *error)
{
    const hc_id_walk *walk = &samples->walk;
    uint64_t threshold = HC_MIN(walk->sketches[first].threshold, walk->sketches[second].threshold);
    double below[2];
    hc_known_sizes known;
    for (size_t i = 0, set = first; i < 2; i++, set = second) {
        uint64_t count = (uint64_t)tally_of(samples, set, set);
        known.of[i] = walk->sketches[set].threshold == HC_NO_THRESHOLD ? (double)count : INFINITY;
        if (threshold < walk->sketches[set].threshold)
            HC_TRY(hc_walk_count_below(walk, set, threshold, &count, error));
        below[i] = (double)count;
    }
    known.set_count = 2;
    known.smallest = fmin(known.of[0], known.of[1]);
    double in_both = tally_of(samples, first, second);
    *overlap = hc_overlap_of_ids(walk->shape, (hc_id_tally){below[0] + below[1] - in_both, in_both, below[0]},
                                 threshold, known);
    return HC_OK;
}

/* Past an earlier set's threshold, that set may hold the ID unseen, so its cohort is unknown. */
static hc_status tally_cohort(void *context, const hc_walked_id *id, hc_error *error)
{
    (void)error;
    const tallier *self = context;
    size_t cohort = id->holders->sketch;
    if (hc_is_below_threshold(id->hash, self->samples->cohort_thresholds[cohort]))
        for (size_t i = 0; i < id->holder_count; i++)
            self->tallies[cohort * self->samples->walk.count + id->holders[i].sketch]++;
    return HC_OK;
}

hc_status hc_samples_count_cohorts(hc_samples *samples, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                                   size_t threads, hc_error *error)
{
    *samples = (hc_samples){0};
    HC_TRY(hc_id_walk_open(&samples->walk, shape, sketches, count, threads, error));
    return tally_all(samples, threads, tally_cohort, error);
}

static hc_estimate estimate_retained(const hc_samples *samples, size_t cohort, size_t later)
{
    uint64_t threshold = HC_MIN(samples->cohort_thresholds[cohort], samples->walk.sketches[later].threshold);
    return hc_estimate_below(tally_of(samples, cohort, later), threshold);
}

hc_estimate hc_samples_cohort_size(const hc_samples *samples, size_t cohort)
{
    return estimate_retained(samples, cohort, cohort);
}

hc_estimate hc_samples_retained(const hc_samples *samples, size_t cohort, size_t later, hc_estimate whole)
{
    /* A later, larger set is sampled more thinly than the cohort, and must not make it seem to grow. */
    hc_estimate part = estimate_retained(samples, cohort, later);
    part.value = HC_MIN(part.value, whole.value);
    return (hc_estimate){part.value, HC_MIN(part.low, part.value), HC_MIN(part.high, whole.high), part.method};
}
