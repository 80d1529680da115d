#include "sketch/walk.h"

#include <stdlib.h>

#include "sketch/exact/exact.h"
#include "sketch/multiset.h"

static hc_status add_sample(const hc_shape *shape, const hc_sketch *sketch, hc_run_list *runs, uint64_t *threshold,
                            hc_error *error)
{
    hc_buffer hashes = {0};
    hc_status status = hc_sketch_hashes(shape, sketch, &hashes, error);
    if (status == HC_OK && hc_sketch_is_sample(shape, sketch)) {
        hashes.size -= sizeof *threshold;
        *threshold = hc_load_le64(hashes.data + hashes.size);
    }
    if (status == HC_OK && hashes.size)
        status = hc_run_of_sorted(shape, hc_buffer_view(&hashes), false, runs, error);
    hc_buffer_free(&hashes);
    return status;
}

static hc_status add_runs(const hc_shape *shape, const hc_sketch *sketch, hc_run_list *runs, uint64_t *threshold,
                          hc_error *error)
{
    *threshold = HC_NO_THRESHOLD;
    if (shape->counts_rows)
        return hc_multiset_runs(shape, sketch, runs, threshold, error);
    return shape->kind == HC_KIND_EXACT ? hc_exact_runs(shape, sketch, runs, error)
                                        : add_sample(shape, sketch, runs, threshold, error);
}

hc_status hc_id_walk_open(hc_id_walk *walk, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                          hc_error *error)
{
    *walk = (hc_id_walk){shape, .thresholds = calloc(count + 1, sizeof *walk->thresholds)};
    if (!walk->thresholds)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        size_t first = walk->runs.count;
        HC_TRY(add_runs(shape, &sketches[i], &walk->runs, &walk->thresholds[i], error));
        while (first < walk->runs.count)
            walk->runs.items[first++].owner = i;
    }
    return HC_OK;
}

void hc_id_walk_close(hc_id_walk *walk)
{
    hc_run_list_cut(walk->shape, &walk->runs, 0);
    free(walk->thresholds);
    walk->thresholds = NULL;
}
