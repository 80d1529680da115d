#include "sketch/walk.h"

#include <assert.h>

#include "base/memory/states.h"
#include "base/parallel.h"
#include "sketch/estimators.h"
#include "sketch/exact/exact.h"
#include "sketch/multiset.h"

enum {
    SHARES_PER_THREAD = 16,
    LEAST_IDS_PER_RUN = 64 /* in a share, which must first be found in each run */
};

bool hc_sketch_keeps_ids(const hc_sketch *sketch)
{
    return sketch->form != HC_FORM_ARRAY;
}

static hc_status add_sample(const hc_shape *shape, const hc_sketch *sketch, hc_run_list *runs, uint64_t *threshold,
                            hc_error *error)
{
    HC_SCOPED(hc_buffer) hashes = {0};
    HC_TRY(hc_sketch_hashes(shape, sketch, &hashes, error));
    if (hc_sketch_is_sample(shape, sketch)) {
        hashes.size -= sizeof *threshold;
        *threshold = hc_load_le64(hashes.data + hashes.size);
    }
    if (hashes.size)
        HC_TRY(hc_run_of_sorted(shape, hc_buffer_view(&hashes), false, runs, error));
    return HC_OK;
}

typedef struct {
    hc_id_walk *walk;
    const hc_sketch *sketches;
    size_t per_task;
} sorting;

static hc_status sort_sketches(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)thread;
    const sorting *self = context;
    const hc_shape *shape = self->walk->shape;
    for (size_t i = task * self->per_task; i < hc_task_end(self->walk->count, self->per_task, task); i++) {
        const hc_sketch *sketch = &self->sketches[i];
        hc_sorted_sketch *sorted = &self->walk->sketches[i];
        assert(hc_sketch_keeps_ids(sketch));
        sorted->threshold = HC_NO_THRESHOLD;
        HC_TRY(shape->counts_rows ? hc_multiset_runs(shape, sketch, &sorted->runs, &sorted->threshold, error)
               : shape->kind == HC_KIND_EXACT ? hc_exact_runs(shape, sketch, &sorted->runs, error)
                                              : add_sample(shape, sketch, &sorted->runs, &sorted->threshold, error));
    }
    return HC_OK;
}

hc_status hc_id_walk_open(hc_id_walk *walk, const hc_shape *shape, const hc_sketch *sketches, size_t count,
                          size_t threads, hc_error *error)
{
    *walk = (hc_id_walk){.shape = shape};
    void *memory;
    HC_TRY(hc_state_alloc(shape->budget, (count + 1) * sizeof *walk->sketches, &memory, error));
    *walk = (hc_id_walk){shape, memory, count};
    sorting work = {walk, sketches, 1 + count / (threads * 256)};
    return hc_parallel_for(threads, hc_task_count(count, work.per_task), sort_sketches, &work, error);
}

void hc_id_walk_close(hc_id_walk *walk)
{
    if (!walk->sketches)
        return;
    for (size_t i = 0; i < walk->count; i++)
        hc_run_list_cut(walk->shape, &walk->sketches[i].runs, 0);
    hc_state_free(walk->shape->budget, walk->sketches, (walk->count + 1) * sizeof *walk->sketches);
    *walk = (hc_id_walk){0};
}

static hc_status list_runs(const hc_id_walk *walk, hc_walk_share share, hc_buffer *list, hc_error *error)
{
    for (size_t place = 0; place < (share.sketches ? share.sketch_count : walk->count); place++) {
        const hc_run_list *runs = &walk->sketches[share.sketches ? share.sketches[place] : place].runs;
        for (size_t i = 0; i < runs->count; i++) {
            hc_sorted_run part;
            HC_TRY(hc_run_within(walk->shape, &runs->items[i], share.first_hash, share.last_hash, &part, error));
            part.owner = place;
            if (part.counts.hashes || part.counts.texts)
                HC_TRY(hc_buffer_append(list, &part, sizeof part, error));
        }
    }
    return HC_OK;
}

hc_status hc_walk_some(const hc_id_walk *walk, hc_walk_share share, hc_id_visitor *visit, void *context,
                       hc_error *error)
{
    HC_SCOPED(hc_buffer) list = {0};
    HC_TRY(list_runs(walk, share, &list, error));
    return hc_walk_runs(walk->shape, (const hc_sorted_run *)list.data, list.size / sizeof(hc_sorted_run),
                        share.most_ids, visit, context, error);
}

typedef struct {
    const hc_id_walk *walk;
    hc_id_visitor *visit;
    uint8_t *contexts;
    size_t context_size;
    size_t share_count;
    uint64_t highest_threshold;
} shared_walk;

/* Shares are narrower at the low hashes, which the samples of all sizes have in common. */
static uint64_t share_start(const shared_walk *self, size_t share)
{
    return self->highest_threshold / (self->share_count * self->share_count) * share * share;
}

static hc_status walk_share(void *context, size_t task, size_t thread, hc_error *error)
{
    const shared_walk *self = context;
    size_t number = self->share_count - 1 - task; /* the last has the texts too, so it starts first */
    uint64_t first = share_start(self, number);
    uint64_t end = share_start(self, number + 1);
    if (task && first == end)
        return HC_OK;
    hc_walk_share share = {.first_hash = first, .last_hash = task ? end - 1 : UINT64_MAX, .most_ids = UINT64_MAX};
    return hc_walk_some(self->walk, share, self->visit, self->contexts + thread * self->context_size, error);
}

hc_status hc_walk_all(const hc_id_walk *walk, size_t threads, hc_id_visitor *visit, void *contexts, size_t context_size,
                      hc_error *error)
{
    shared_walk work = {walk, visit, contexts, context_size, 0, 0};
    uint64_t hashes = 0;
    size_t runs = 1;
    for (const hc_sorted_sketch *each = walk->sketches; each < walk->sketches + walk->count; each++) {
        work.highest_threshold = HC_MAX(work.highest_threshold, each->threshold);
        hashes += hc_run_list_counts(each->runs.items, each->runs.count).hashes;
        runs += each->runs.count;
    }
    work.share_count = 1 + HC_MIN(hashes / runs / LEAST_IDS_PER_RUN, (threads - 1) * SHARES_PER_THREAD);
    return hc_parallel_for(threads, work.share_count, walk_share, &work, error);
}

hc_status hc_walk_count_below(const hc_id_walk *walk, size_t sketch, uint64_t threshold, uint64_t *count,
                              hc_error *error)
{
    const hc_run_list *runs = &walk->sketches[sketch].runs;
    assert(runs->count <= 1);
    hc_sorted_run part = {0};
    if (runs->count && threshold)
        HC_TRY(hc_run_within(walk->shape, runs->items, 0, threshold - 1, &part, error));
    *count = part.counts.hashes;
    return HC_OK;
}

hc_estimate hc_estimate_below(double found, uint64_t threshold)
{
    return threshold == HC_NO_THRESHOLD ? hc_exactly(found) : hc_estimate_from_sample(found, hc_share_up_to(threshold));
}
