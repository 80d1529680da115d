/* Sets that are held in full, or as `kmv` samples, are compared ID by ID. Arrays go to methods.h. */
#include "sketch/estimators.h"
#include "sketch/family.h"
#include "sketch/overlap/methods.h"
#include "sketch/walk.h"

typedef struct {
    const hc_shape *shape;
    const hc_sketch *sketches;
    size_t count;
} sets;

/* Below the lowest of the sets' thresholds, every set is known in full. */
typedef struct {
    size_t set_count;
    uint64_t threshold;
    hc_id_tally found;
} comparison;

static hc_status tally_id(void *context, const hc_walked_id *id, hc_error *error)
{
    (void)error;
    comparison *self = context;
    if (hc_is_below_threshold(id->hash, self->threshold)) {
        self->found.in_any++;
        self->found.in_first += id->holders->sketch == 0;
        self->found.in_all += id->holder_count == self->set_count;
    }
    return HC_OK;
}

static hc_status compare_ids(const sets *all, comparison *compared, hc_error *error)
{
    *compared = (comparison){all->count, HC_NO_THRESHOLD};
    hc_id_walk walk;
    hc_status status = hc_id_walk_open(&walk, all->shape, all->sketches, all->count, error);
    for (size_t set = 0; status == HC_OK && set < all->count; set++)
        compared->threshold = HC_MIN(compared->threshold, walk.thresholds[set]);
    if (status == HC_OK)
        status = hc_walk_ids(&walk, tally_id, compared, error);
    hc_id_walk_close(&walk);
    return status;
}

hc_overlap_estimate hc_overlap_of_all_ids(hc_id_tally found)
{
    return (hc_overlap_estimate){hc_exactly(found.in_any), hc_exactly(found.in_all),
                                 hc_exactly(found.in_any > 0 ? found.in_all / found.in_any : 0),
                                 hc_exactly(found.in_first - found.in_all), hc_exactly(found.in_any - found.in_first)};
}

/* Wilson's interval, narrowed because the sample is `share` of all there is. */
static hc_estimate proportion(double hits, double trials, double share)
{
    if (trials == 0)
        return (hc_estimate){0, 0, 1, NULL};
    double spread = HC_DEVIATIONS_95 * HC_DEVIATIONS_95 * (1 - share);
    double middle = (hits + spread / 2) / (trials + spread);
    double reach = sqrt(spread * hits * (1 - hits / trials) + spread * spread / 4) / (trials + spread);
    return (hc_estimate){hits / trials, hits > 0 ? middle - reach : 0, hits < trials ? middle + reach : 1, NULL};
}

hc_overlap_estimate hc_overlap_of_sample(const hc_shape *shape, hc_id_tally found, uint64_t threshold)
{
    double share = hc_share_up_to(threshold);
    return (hc_overlap_estimate){
        shape->precision ? hc_estimate_from_sample(found.in_any, share) : hc_kmv_estimate(1, threshold),
        hc_estimate_from_sample(found.in_all, share), proportion(found.in_all, found.in_any, share),
        hc_estimate_from_sample(found.in_first - found.in_all, share),
        hc_estimate_from_sample(found.in_any - found.in_first, share)};
}

/* `arrays` starts empty, and has room for the union after the sets. */
static hc_status compare_arrays(const sets *all, hc_sketch *arrays, hc_overlap_estimate *overlap, hc_error *error)
{
    const hc_shape *shape = all->shape;
    for (size_t set = 0; set < all->count; set++) {
        HC_TRY(hc_become_array(shape, &arrays[set], error));
        HC_TRY(hc_sketch_merge(shape, &arrays[set], shape, &all->sketches[set], error));
        HC_TRY(hc_sketch_merge(shape, &arrays[all->count], shape, &arrays[set], error));
    }
    HC_TRY(hc_sketch_estimate(shape, &arrays[all->count], HC_ESTIMATOR_DEFAULT, 0, &overlap->in_any, error));
    if (all->count > 2 || hc_kind_entry_of(shape->kind)->array != &hc_max_ranks)
        return hc_overlap_by_unions(shape, arrays, all->count, overlap, error);
    hc_overlap_by_likelihood(shape, arrays[0].state, arrays[1].state, overlap);
    return HC_OK;
}

static hc_status array_overlap(const sets *all, hc_overlap_estimate *overlap, hc_error *error)
{
    if (all->count > HC_MOST_ARRAYS_IN_OVERLAP)
        return hc_fail(error, HC_BAD_USAGE,
                       "%s sketches can give the overlap of %d sets at most, and there are %zu\n"
                       "  Count them with --sketch kmv, which has no such limit",
                       hc_kind_facts_of(all->shape->kind)->name, HC_MOST_ARRAYS_IN_OVERLAP, all->count);
    hc_sketch arrays[HC_MOST_ARRAYS_IN_OVERLAP + 1] = {0};
    hc_status status = compare_arrays(all, arrays, overlap, error);
    for (size_t set = 0; set <= all->count; set++)
        hc_sketch_free(all->shape, &arrays[set]);
    return status;
}

/* The size of a set that is held in full, else INFINITY. */
static hc_status known_size(const sets *all, size_t set, double *size, hc_error *error)
{
    const hc_sketch *sketch = &all->sketches[set];
    hc_estimate estimate = {INFINITY};
    if (sketch->form != HC_FORM_ARRAY && !hc_sketch_is_sample(all->shape, sketch))
        HC_TRY(hc_sketch_estimate(all->shape, sketch, HC_ESTIMATOR_DEFAULT, 0, &estimate, error));
    *size = estimate.value;
    return HC_OK;
}

static void limit(hc_estimate *estimate, double most, const char *method)
{
    double value = fmin(fmax(estimate->value, 0), most);
    *estimate =
        (hc_estimate){value, fmin(fmax(estimate->low, 0), value), fmax(fmin(estimate->high, most), value), method};
}

void hc_overlap_limit(const hc_shape *shape, double first, double second, double smallest, hc_overlap_estimate *overlap)
{
    const char *method = hc_kind_facts_of(shape->kind)->name;
    double most = overlap->in_any.high;
    limit(&overlap->in_all, fmin(most, smallest), method);
    limit(&overlap->jaccard, fmin(1, smallest / overlap->in_any.low), method);
    limit(&overlap->only_first, fmin(most, first), method);
    limit(&overlap->only_second, fmin(most, second), method);
    overlap->in_all.value = fmin(overlap->in_all.value, overlap->in_any.value);
    overlap->in_all.low = fmin(overlap->in_all.low, overlap->in_all.value);
}

hc_status hc_sketch_overlap(const hc_shape *shape, const hc_sketch *sketches, size_t count,
                            hc_overlap_estimate *overlap, hc_error *error)
{
    sets all = {shape, sketches, count};
    double first_sizes[2] = {INFINITY, INFINITY};
    double smallest = INFINITY;
    bool all_known = true;
    unsigned id_types = 0;
    for (size_t set = 0; set < count; set++) {
        double size;
        HC_TRY(hc_sketch_add_id_types(shape, &sketches[set], &id_types, error));
        HC_TRY(known_size(&all, set, &size, error));
        if (set < HC_LENGTH(first_sizes))
            first_sizes[set] = size;
        smallest = fmin(smallest, size);
        all_known &= isfinite(size) != 0;
    }
    if (all_known || shape->kind == HC_KIND_KMV) {
        comparison ids;
        HC_TRY(compare_ids(&all, &ids, error));
        *overlap = all_known ? hc_overlap_of_all_ids(ids.found) : hc_overlap_of_sample(shape, ids.found, ids.threshold);
    } else {
        HC_TRY(array_overlap(&all, overlap, error));
    }
    if (!all_known)
        hc_overlap_limit(shape, first_sizes[0], first_sizes[1], smallest, overlap);
    return HC_OK;
}
