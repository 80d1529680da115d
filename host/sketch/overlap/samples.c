#include "sketch/overlap/samples.h"

#include <stdlib.h>

#include "base/memory/states.h"
#include "sketch/estimators.h"
#include "sketch/family.h"
#include "sketch/overlap/methods.h"
#include "sketch/walk.h"

struct hc_samples {
    hc_shape shape;
    size_t count;
    hc_id_walk walk;
    uint64_t *cohort_thresholds; /* the lowest of the sets up to each */
    uint64_t *tallies;           /* [earlier set * count + later set] */

    /* For pairs. */
    uint64_t *sizes;      /* of each set, so far */
    uint64_t *below;      /* [a * count + b]: the IDs of set b below the threshold of set a */
    size_t *by_threshold; /* the sets, in ascending order of that */
    size_t thresholds_passed;
};

bool hc_sketch_has_sample(const hc_sketch *sketch)
{
    return sketch->form != HC_FORM_ARRAY;
}

/* All arrays are in one block. */
static size_t block_size(size_t count)
{
    return (2 * count * count + 3 * count + 1) * sizeof(uint64_t);
}

static hc_status open_walk(hc_samples *all, const hc_sketch *sketches, hc_error *error)
{
    size_t count = all->count;
    void *block;
    HC_TRY(hc_state_alloc(all->shape.budget, block_size(count), &block, error));
    all->tallies = block;
    all->below = all->tallies + count * count;
    all->sizes = all->below + count * count;
    all->cohort_thresholds = all->sizes + count;
    all->by_threshold = (size_t *)(all->cohort_thresholds + count);
    HC_TRY(hc_id_walk_open(&all->walk, &all->shape, sketches, count, error));
    uint64_t lowest = HC_NO_THRESHOLD;
    for (size_t set = 0; set < count; set++) {
        all->cohort_thresholds[set] = lowest = HC_MIN(lowest, all->walk.thresholds[set]);
        all->by_threshold[set] = set;
    }
    return HC_OK;
}

hc_status hc_samples_create(const hc_shape *shape, const hc_sketch *sketches, size_t count, hc_samples **samples,
                            hc_error *error)
{
    *samples = calloc(1, sizeof **samples);
    if (!*samples)
        return hc_fail_no_memory(error);
    **samples = (hc_samples){*shape, count};
    hc_status status = open_walk(*samples, sketches, error);
    if (status != HC_OK) {
        hc_samples_destroy(*samples);
        *samples = NULL;
    }
    return status;
}

void hc_samples_destroy(hc_samples *samples)
{
    if (!samples)
        return;
    hc_id_walk_close(&samples->walk);
    if (samples->tallies)
        hc_state_free(samples->shape.budget, samples->tallies, block_size(samples->count));
    free(samples);
}

static void note_sizes_below_next_threshold(hc_samples *all)
{
    size_t set = all->by_threshold[all->thresholds_passed++];
    memcpy(all->below + set * all->count, all->sizes, all->count * sizeof *all->sizes);
}

static hc_status tally_pairs(void *context, const hc_walked_id *id, hc_error *error)
{
    (void)error;
    hc_samples *all = context;
    while (all->thresholds_passed < all->count &&
           !hc_is_below_threshold(id->hash, all->walk.thresholds[all->by_threshold[all->thresholds_passed]]))
        note_sizes_below_next_threshold(all);
    for (size_t first = 0; first < id->holder_count; first++) {
        uint64_t *restrict row = all->tallies + id->holders[first].sketch * all->count;
        all->sizes[id->holders[first].sketch]++;
        for (size_t second = first + 1; second < id->holder_count; second++)
            row[id->holders[second].sketch]++;
    }
    return HC_OK;
}

static int compare_thresholds(const void *first, const void *second, void *thresholds)
{
    uint64_t a = ((const uint64_t *)thresholds)[*(const size_t *)first];
    uint64_t b = ((const uint64_t *)thresholds)[*(const size_t *)second];
    return (a > b) - (a < b);
}

hc_status hc_samples_count_pairs(hc_samples *samples, hc_error *error)
{
    qsort_r(samples->by_threshold, samples->count, sizeof(size_t), compare_thresholds, samples->walk.thresholds);
    HC_TRY(hc_walk_ids(&samples->walk, tally_pairs, samples, error));
    while (samples->thresholds_passed < samples->count)
        note_sizes_below_next_threshold(samples);
    return HC_OK;
}

static double known_size(const hc_samples *all, size_t set)
{
    return all->walk.thresholds[set] == HC_NO_THRESHOLD ? (double)all->sizes[set] : INFINITY;
}

hc_overlap_estimate hc_samples_overlap(const hc_samples *samples, size_t first, size_t second)
{
    const uint64_t *thresholds = samples->walk.thresholds;
    size_t lower = thresholds[first] < thresholds[second] ? first : second;
    const uint64_t *below = samples->below + lower * samples->count;
    hc_id_tally found = {.in_all = (double)samples->tallies[first * samples->count + second],
                         .in_first = (double)below[first]};
    found.in_any = found.in_first + (double)below[second] - found.in_all;
    if (thresholds[lower] == HC_NO_THRESHOLD)
        return hc_overlap_of_all_ids(found);
    hc_overlap_estimate overlap = hc_overlap_of_sample(&samples->shape, found, thresholds[lower]);
    double sizes[] = {known_size(samples, first), known_size(samples, second)};
    hc_overlap_limit(&samples->shape, sizes[0], sizes[1], fmin(sizes[0], sizes[1]), &overlap);
    return overlap;
}

/* Past an earlier set's threshold, that set may hold the ID unseen, so its cohort is unknown. */
static hc_status tally_cohort(void *context, const hc_walked_id *id, hc_error *error)
{
    (void)error;
    hc_samples *all = context;
    size_t cohort = id->holders->sketch;
    for (size_t i = 0; hc_is_below_threshold(id->hash, all->cohort_thresholds[cohort]) && i < id->holder_count; i++)
        all->tallies[cohort * all->count + id->holders[i].sketch]++;
    return HC_OK;
}

hc_status hc_samples_count_cohorts(hc_samples *samples, hc_error *error)
{
    return hc_walk_ids(&samples->walk, tally_cohort, samples, error);
}

hc_estimate hc_samples_retained(const hc_samples *samples, size_t cohort, size_t later)
{
    uint64_t threshold = HC_MIN(samples->cohort_thresholds[cohort], samples->walk.thresholds[later]);
    double sampled = (double)samples->tallies[cohort * samples->count + later];
    return threshold == HC_NO_THRESHOLD ? hc_exactly(sampled)
                                        : hc_estimate_from_sample(sampled, hc_share_up_to(threshold));
}
