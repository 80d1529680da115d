/* New hashes wait in a list, one for each row. When the list is long it is sorted, and merged with the run of those
 * before it, of which `kmv` keeps the first k. An ID among the k smallest was never dropped, so it has all its rows. */
#include "sketch/multiset.h"

#include <assert.h>

#include "base/memory/states.h"
#include "sketch/estimators.h"
#include "sketch/runs/merge.h"

enum {
    LEAST_LIST = 16,
    MOST_BLOCKS = 64, /* each is as large as all before it */
    LEAST_SORTED = 256,
    WAITING_PER_SORTED = 16, /* so that a hash is seldom merged again */
    ADDED_AT_ONCE = 1024
};

typedef struct block {
    struct block *older;
    size_t capacity;
    size_t count;
    uint64_t hashes[];
} block;

typedef struct {
    block *waiting; /* the newest part of the list */
    size_t waiting_count;
    size_t capacity; /* of all blocks */
    uint64_t limit;  /* no greater hash can be among the k smallest */
    hc_text_set texts;
    hc_run_list runs;
} multiset;

static uint64_t most_ids(const hc_shape *shape)
{
    return shape->kind == HC_KIND_KMV ? UINT64_C(1) << shape->precision : UINT64_MAX;
}

static hc_status to_change(const hc_shape *shape, hc_sketch *sketch, multiset **set, hc_error *error)
{
    if (!sketch->state) {
        HC_TRY(hc_budget_alloc(shape->budget, sizeof **set, &sketch->state, error));
        *(multiset *)sketch->state = (multiset){.limit = UINT64_MAX};
        sketch->form = HC_FORM_MULTISET;
    }
    *set = sketch->state;
    return HC_OK;
}

static void free_unsorted(const hc_shape *shape, multiset *set)
{
    for (block *each = set->waiting, *older; each; each = older) {
        older = each->older;
        hc_state_free(shape->budget, each, sizeof *each + each->capacity * sizeof *each->hashes);
    }
    hc_text_set_free(shape->budget, &set->texts);
    *set = (multiset){.limit = set->limit, .runs = set->runs};
}

static void multiset_free(const hc_shape *shape, hc_sketch *sketch)
{
    multiset *set = sketch->state;
    if (!set)
        return;
    free_unsorted(shape, set);
    hc_run_list_cut(shape, &set->runs, 0);
    hc_budget_free(shape->budget, set, sizeof *set);
}

static bool first_run_is_in_memory(const multiset *set)
{
    return set->runs.count && hc_spool_memory(set->runs.items->spool);
}

static size_t unsorted_size(const multiset *set)
{
    return set->capacity * sizeof(uint64_t) + hc_text_set_size(&set->texts);
}

size_t hc_multiset_memory(const hc_sketch *sketch)
{
    const multiset *set = sketch->state;
    size_t size = set ? unsorted_size(set) : 0;
    for (size_t i = 0; set && i < set->runs.count; i++)
        if (hc_spool_memory(set->runs.items[i].spool))
            size += hc_run_size(&(hc_shape){.counts_rows = true}, set->runs.items[i].counts);
    return size;
}

/* A failure adds no runs, since their rows would be counted twice. */
static hc_status sort_unsorted(const hc_shape *shape, const multiset *set, bool to_disk, hc_run_list *list,
                               hc_error *error)
{
    size_t before = list->count;
    hc_hash_set parts[MOST_BLOCKS];
    size_t part_count = 0;
    for (block *each = set->waiting; each; each = each->older)
        parts[part_count++] = hc_borrowed_set(each->hashes, each->count);
    hc_status status = hc_runs_of_hashes(shape, parts, part_count, to_disk, list, error);
    if (status == HC_OK)
        status = hc_runs_of_texts(shape, &set->texts, to_disk, list, error);
    if (status != HC_OK)
        hc_run_list_cut(shape, list, before);
    return status;
}

/* Makes one run of those from `first` on. If that has k hashes, `last` becomes the k-th. */
static hc_status keep_smallest(const hc_shape *shape, hc_run_list *list, size_t first, uint64_t *last, hc_error *error)
{
    if (list->count == first)
        return HC_OK;
    if (list->count > first + 1 || list->items[first].counts.hashes > most_ids(shape))
        HC_TRY(hc_merge_runs(shape, list, first, most_ids(shape), false, error));
    const hc_sorted_run *run = &list->items[first];
    if (run->counts.hashes < most_ids(shape))
        return HC_OK;
    return hc_spool_read(run->spool, run->hashes_at + hc_run_size(shape, (hc_id_counts){run->counts.hashes - 1}),
                         sizeof *last, last, error);
}

hc_status hc_multiset_spill(const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    multiset *set = sketch->state;
    if (!set)
        return HC_OK;
    if (first_run_is_in_memory(set))
        HC_TRY(hc_merge_runs(shape, &set->runs, 0, UINT64_MAX, true, error));
    HC_TRY(sort_unsorted(shape, set, true, &set->runs, error));
    free_unsorted(shape, set);
    return hc_limit_runs(shape, &set->runs, error);
}

static hc_status sort_if_due(const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    multiset *set = sketch->state;
    if (shape->kind == HC_KIND_EXACT && hc_should_spill(shape, unsorted_size(set)))
        return hc_multiset_spill(shape, sketch, error);
    uint64_t sorted = hc_run_list_counts(set->runs.items, set->runs.count).hashes;
    if (set->waiting_count < HC_MAX(WAITING_PER_SORTED * HC_MIN(sorted, most_ids(shape) / 8), LEAST_SORTED))
        return HC_OK;
    /* Once it has spilled, all that waits is to follow. */
    if (shape->kind == HC_KIND_EXACT && set->runs.count && !first_run_is_in_memory(set))
        return HC_OK;
    HC_TRY(sort_unsorted(shape, set, false, &set->runs, error));
    free_unsorted(shape, set);
    return keep_smallest(shape, &set->runs, 0, &set->limit, error);
}

static hc_status add_block(const hc_shape *shape, multiset *set, size_t coming, hc_error *error)
{
    size_t capacity = HC_MAX(HC_MAX(set->capacity, HC_MIN(coming, ADDED_AT_ONCE)), LEAST_LIST);
    void *memory;
    HC_TRY(hc_state_take(shape->budget, sizeof(block) + capacity * sizeof(uint64_t), &memory, error));
    *(block *)memory = (block){set->waiting, capacity};
    set->waiting = memory;
    set->capacity += capacity;
    return HC_OK;
}

static hc_status multiset_add(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                              hc_error *error)
{
    multiset *set;
    HC_TRY(to_change(shape, sketch, &set, error));
    for (size_t done = 0, step; done < count; done += step) {
        if (!set->waiting)
            HC_TRY(add_block(shape, set, count - done, error));
        block *last = set->waiting;
        step = HC_MIN(count - done, last->capacity - last->count);
        size_t passed = hc_copy_hashes_up_to(set->limit, hashes + done, step, last->hashes + last->count);
        last->count += passed;
        set->waiting_count += passed;
        if (!step)
            HC_TRY(sort_if_due(shape, sketch, error));
        if (!step && set->waiting)
            HC_TRY(add_block(shape, set, count - done, error));
    }
    return HC_OK;
}

hc_status hc_multiset_add_forms(const hc_shape *shape, hc_sketch *sketch, const hc_view *forms, size_t count,
                                hc_error *error)
{
    multiset *set;
    HC_TRY(to_change(shape, sketch, &set, error));
    for (size_t done = 0; done < count; done += ADDED_AT_ONCE) {
        size_t payloads[ADDED_AT_ONCE];
        size_t step = HC_MIN(count - done, ADDED_AT_ONCE);
        set->texts.payload_size = sizeof(uint64_t);
        HC_TRY(hc_text_set_add(shape->budget, &set->texts, forms + done, step, payloads, error));
        for (size_t i = 0; i < step; i++) {
            uint8_t *rows = set->texts.entries + payloads[i];
            memcpy(rows, &(uint64_t){hc_load_le64(rows) + 1}, sizeof(uint64_t));
        }
        HC_TRY(sort_if_due(shape, sketch, error));
    }
    return HC_OK;
}

static hc_status add_all_runs(const hc_shape *shape, const multiset *set, hc_run_list *list, hc_error *error)
{
    if (!set)
        return HC_OK;
    HC_TRY(hc_run_list_add(shape, list, set->runs.items, set->runs.count, error));
    return sort_unsorted(shape, set, false, list, error);
}

hc_status hc_multiset_runs(const hc_shape *shape, const hc_sketch *sketch, hc_run_list *list, uint64_t *threshold,
                           hc_error *error)
{
    size_t first = list->count;
    HC_TRY(add_all_runs(shape, sketch->state, list, error));
    if (hc_run_list_counts(list->items + first, list->count - first).hashes < most_ids(shape))
        return HC_OK;
    HC_TRY(keep_smallest(shape, list, first, threshold, error));
    assert(list->items);
    list->items[first].counts.hashes -= list->items[first].counts.hashes == most_ids(shape);
    return HC_OK;
}

static hc_status multiset_merge(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape,
                                const hc_sketch *other, hc_error *error)
{
    (void)other_shape;
    multiset *set;
    HC_TRY(to_change(shape, sketch, &set, error));
    HC_TRY(add_all_runs(shape, other->state, &set->runs, error));
    if (hc_run_list_counts(set->runs.items, set->runs.count).hashes / 2 > most_ids(shape))
        return keep_smallest(shape, &set->runs, 0, &set->limit, error);
    return hc_limit_runs(shape, &set->runs, error);
}

static hc_filter multiset_filter(const hc_shape *shape, const hc_sketch *sketch)
{
    (void)shape;
    return (hc_filter){UINT64_MAX, sketch->state ? ((const multiset *)sketch->state)->limit : UINT64_MAX};
}

static hc_status multiset_estimate(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator,
                                   uint64_t values, hc_estimate *estimate, hc_error *error)
{
    (void)estimator;
    (void)values;
    hc_run_list runs = {0};
    hc_id_counts counts = {0};
    uint64_t last = UINT64_MAX;
    hc_status status = hc_multiset_runs(shape, sketch, &runs, &last, error);
    if (status == HC_OK)
        status = hc_count_runs(shape, &runs, &counts, error);
    hc_run_list_cut(shape, &runs, 0);
    *estimate = last == UINT64_MAX ? hc_exactly((double)(counts.hashes + counts.texts))
                                   : hc_kmv_estimate((double)most_ids(shape), last);
    return status;
}

static hc_status multiset_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error)
{
    (void)shape;
    (void)sketch;
    (void)bytes;
    return hc_fail(error, HC_BAD_USAGE, "a sketch file cannot hold the number of rows of each ID");
}

/* No file has such sketches, so there is nothing to decode. */
const hc_family hc_multiset_family = {multiset_free,   multiset_add, multiset_merge, multiset_filter, multiset_estimate,
                                      multiset_encode, NULL};
