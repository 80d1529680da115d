/* Sets that are held in full, or as `kmv` samples, are compared ID by ID. Arrays go to methods.h. */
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
    hc_status status = hc_id_walk_open(&walk, all->shape, all->sketches, all->count, 1, error);
    for (size_t set = 0; status == HC_OK && set < all->count; set++)
        compared->threshold = HC_MIN(compared->threshold, walk.sketches[set].threshold);
    if (status == HC_OK)
        status = hc_walk_all(&walk, 1, tally_id, compared, 0, error);
    hc_id_walk_close(&walk);
    return status;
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

hc_status hc_sketch_overlap(const hc_shape *shape, const hc_sketch *sketches, size_t count,
                            hc_overlap_estimate *overlap, hc_error *error)
{
    sets all = {shape, sketches, count};
    hc_known_sizes known = {{INFINITY, INFINITY}, INFINITY, count};
    bool all_known = true;
    unsigned id_types = 0;
    for (size_t set = 0; set < count; set++) {
        double size;
        HC_TRY(hc_sketch_add_id_types(shape, &sketches[set], &id_types, error));
        HC_TRY(known_size(&all, set, &size, error));
        if (set < HC_LENGTH(known.of))
            known.of[set] = size;
        known.smallest = fmin(known.smallest, size);
        all_known &= isfinite(size) != 0;
    }
    if (all_known || shape->kind == HC_KIND_KMV) {
        comparison ids;
        HC_TRY(compare_ids(&all, &ids, error));
        *overlap = hc_overlap_of_ids(shape, ids.found, ids.threshold, known);
        return HC_OK;
    }
    HC_TRY(array_overlap(&all, overlap, error));
    hc_overlap_reconcile(shape, known, overlap);
    return HC_OK;
}
