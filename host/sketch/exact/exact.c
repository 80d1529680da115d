#include "sketch/exact/exact.h"

#include "base/lock.h"
#include "sketch/runs/merge.h"

/* Between two looks at the memory. */
enum {
    HASHES_AT_ONCE = 8192,
    TEXTS_AT_ONCE = 1024, /* or more, which lets a table grow for all at once, if there is ample room */
    SPARE_BYTES_PER_TEXT = 1 << 14,
    UUIDS_SPELLED_AT_ONCE = 256
};

/* A set that has spilled is too large for its table to catch many repeats. So this many hashes go straight to a run. */
enum {
    LEAST_FOR_OWN_RUN = 16384
};

typedef struct {
    hc_run_list runs;
    hc_lock lock; /* for the next two, since readers fill them in */
    bool is_counted;
    hc_id_counts counts; /* of the whole sketch */
} spilled_ids;

typedef struct {
    hc_hash_set integers;
    hc_text_set texts;
    hc_uuid_set uuids;    /* only in a piece */
    spilled_ids *spilled; /* or NULL */
} all_sets;

/* What a sketch that is not in pieces holds, as a copy to read. */
static all_sets sets_of(const hc_sketch *sketch)
{
    return sketch->form == HC_FORM_ALL_SETS ? *(const all_sets *)sketch->state : (all_sets){.integers = *sketch};
}

static hc_hash_set *integers_to_change(hc_sketch *sketch)
{
    return sketch->form == HC_FORM_ALL_SETS ? &((all_sets *)sketch->state)->integers : sketch;
}

static hc_status sets_to_change(const hc_shape *shape, hc_sketch *sketch, all_sets **sets, hc_error *error)
{
    if (sketch->form != HC_FORM_ALL_SETS) {
        void *memory;
        HC_TRY(hc_hash_set_own(shape->budget, sketch, error));
        HC_TRY(hc_budget_alloc(shape->budget, sizeof(all_sets), &memory, error));
        ((all_sets *)memory)->integers = *sketch;
        *sketch = (hc_sketch){.state = memory, .form = HC_FORM_ALL_SETS};
    }
    *sets = sketch->state;
    return HC_OK;
}

static hc_status runs_to_change(const hc_shape *shape, hc_sketch *sketch, hc_run_list **runs, hc_error *error)
{
    all_sets *sets;
    HC_TRY(sets_to_change(shape, sketch, &sets, error));
    void *memory = sets->spilled;
    if (!memory)
        HC_TRY(hc_budget_alloc(shape->budget, sizeof(spilled_ids), &memory, error));
    sets->spilled = memory;
    sets->spilled->is_counted = false;
    *runs = &sets->spilled->runs;
    return HC_OK;
}

/* A sketch that is whole is its own one piece. */
typedef struct {
    const hc_sketch *first;
    const hc_sketch *end;
} piece_range;

static piece_range pieces_of(const hc_sketch *sketch)
{
    const hc_sketch *first = sketch->form == HC_FORM_PIECES ? sketch->state : sketch;
    return (piece_range){first, first + (sketch->form == HC_FORM_PIECES ? sketch->count : 1)};
}

hc_status hc_exact_take_pieces(const hc_shape *shape, hc_sketch *sketch, hc_sketch *const *pieces, size_t count,
                               hc_error *error)
{
    void *memory;
    HC_TRY(hc_budget_alloc(shape->budget, count * sizeof(hc_sketch), &memory, error));
    *sketch = (hc_sketch){.state = memory, .count = count, .form = HC_FORM_PIECES};
    for (size_t i = 0; i < count; i++) {
        ((hc_sketch *)memory)[i] = *pieces[i];
        *pieces[i] = (hc_sketch){0};
    }
    return HC_OK;
}

static void free_tables(const hc_shape *shape, all_sets *sets)
{
    hc_hash_set_free(shape->budget, &sets->integers);
    hc_text_set_free(shape->budget, &sets->texts);
    hc_uuid_set_free(shape->budget, &sets->uuids);
}

static void exact_free(const hc_shape *shape, hc_sketch *sketch)
{
    if (sketch->form == HC_FORM_PIECES) {
        for (size_t i = 0; i < sketch->count; i++)
            exact_free(shape, (hc_sketch *)sketch->state + i);
        hc_budget_free(shape->budget, sketch->state, sketch->count * sizeof(hc_sketch));
    } else if (sketch->form == HC_FORM_ALL_SETS) {
        all_sets *sets = sketch->state;
        free_tables(shape, sets);
        if (sets->spilled)
            hc_run_list_cut(shape, &sets->spilled->runs, 0);
        hc_budget_free(shape->budget, sets->spilled, sizeof *sets->spilled);
        hc_budget_free(shape->budget, sets, sizeof *sets);
    } else {
        hc_hash_set_free(shape->budget, sketch);
    }
}

size_t hc_exact_memory(const hc_sketch *sketch)
{
    if (sketch->form == HC_FORM_HASHES)
        return hc_hash_set_size(sketch);
    size_t size = 0;
    for (piece_range rest = pieces_of(sketch); rest.first < rest.end; rest.first++) {
        all_sets sets = sets_of(rest.first);
        size += hc_hash_set_size(&sets.integers) + hc_text_set_size(&sets.texts) + hc_uuid_set_size(&sets.uuids);
    }
    return size;
}

static hc_status sort_tables(const hc_shape *shape, const all_sets *sets, bool to_disk, hc_run_list *list,
                             hc_error *error)
{
    HC_TRY(hc_runs_of_hashes(shape, &sets->integers, 1, to_disk, list, error));
    HC_TRY(hc_runs_of_texts(shape, &sets->texts, to_disk, list, error));
    return hc_runs_of_uuids(shape, &sets->uuids, to_disk, list, error);
}

hc_status hc_exact_spill(const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    for (size_t i = 0; sketch->form == HC_FORM_PIECES && i < sketch->count; i++)
        HC_TRY(hc_exact_spill(shape, (hc_sketch *)sketch->state + i, error));
    if (sketch->form == HC_FORM_PIECES || !hc_exact_memory(sketch))
        return HC_OK;
    hc_run_list *runs;
    HC_TRY(runs_to_change(shape, sketch, &runs, error));
    HC_TRY(sort_tables(shape, sketch->state, true, runs, error));
    free_tables(shape, sketch->state);
    return hc_limit_runs(shape, runs, error);
}

hc_status hc_exact_runs(const hc_shape *shape, const hc_sketch *sketch, hc_run_list *list, hc_error *error)
{
    for (piece_range rest = pieces_of(sketch); rest.first < rest.end; rest.first++) {
        all_sets sets = sets_of(rest.first);
        if (sets.spilled)
            HC_TRY(hc_run_list_add(shape, list, sets.spilled->runs.items, sets.spilled->runs.count, error));
        HC_TRY(sort_tables(shape, &sets, false, list, error));
    }
    return HC_OK;
}

static hc_status count_spilled(const hc_shape *shape, const hc_sketch *piece, hc_id_counts *counts, hc_error *error)
{
    spilled_ids *spilled = sets_of(piece).spilled;
    hc_lock_acquire(&spilled->lock);
    bool is_counted = spilled->is_counted;
    *counts = spilled->counts;
    hc_lock_release(&spilled->lock);
    if (is_counted)
        return HC_OK;
    hc_run_list runs = {0};
    hc_status status = hc_exact_runs(shape, piece, &runs, error);
    if (status == HC_OK)
        status = hc_count_runs(shape, &runs, counts, error);
    hc_run_list_cut(shape, &runs, 0);
    HC_TRY(status);
    hc_lock_acquire(&spilled->lock);
    spilled->is_counted = true;
    spilled->counts = *counts;
    hc_lock_release(&spilled->lock);
    return HC_OK;
}

hc_status hc_exact_counts(const hc_shape *shape, const hc_sketch *sketch, hc_id_counts *counts, hc_error *error)
{
    *counts = (hc_id_counts){0};
    for (piece_range rest = pieces_of(sketch); rest.first < rest.end; rest.first++) {
        all_sets sets = sets_of(rest.first);
        hc_id_counts piece = {sets.integers.count, sets.texts.count + sets.uuids.count,
                              sets.texts.encoded_size + sets.uuids.count * (1 + sizeof(hc_uuid_form))};
        if (sets.spilled)
            HC_TRY(count_spilled(shape, rest.first, &piece, error));
        *counts = (hc_id_counts){counts->hashes + piece.hashes, counts->texts + piece.texts,
                                 counts->text_bytes + piece.text_bytes};
    }
    return HC_OK;
}

uint64_t hc_exact_size_bound(const hc_shape *shape, const hc_sketch *sketch)
{
    uint64_t size = 0;
    for (piece_range rest = pieces_of(sketch); rest.first < rest.end; rest.first++) {
        all_sets sets = sets_of(rest.first);
        size += sets.integers.count * sizeof(uint64_t) + sets.texts.encoded_size +
                sets.uuids.count * (1 + sizeof(hc_uuid_form));
        if (sets.spilled)
            size += hc_run_size(shape, hc_run_list_counts(sets.spilled->runs.items, sets.spilled->runs.count));
    }
    return size;
}

/* Adds a few items to the tables. Doing so twice does no harm. */
typedef hc_status table_change(const hc_shape *shape, hc_sketch *sketch, const void *items, size_t count,
                               hc_error *error);

/* Every change of the tables comes through here. Others may have taken the room that a table needs to grow. */
static hc_status change_tables(const hc_shape *shape, hc_sketch *sketch, table_change *change, const void *items,
                               size_t count, hc_error *error)
{
    if (sketch->form == HC_FORM_ALL_SETS && sets_of(sketch).spilled)
        sets_of(sketch).spilled->is_counted = false;
    hc_status status = change(shape, sketch, items, count, error);
    if (status == HC_OUT_OF_MEMORY && shape->budget && shape->budget->account &&
        hc_exact_memory(sketch) >= HC_LEAST_SPILLED) {
        HC_TRY(hc_exact_spill(shape, sketch, error));
        status = change(shape, sketch, items, count, error);
    }
    HC_TRY(status);
    return hc_should_spill(shape, hc_exact_memory(sketch)) ? hc_exact_spill(shape, sketch, error) : HC_OK;
}

static hc_status put_hashes(const hc_shape *shape, hc_sketch *sketch, const void *hashes, size_t count, hc_error *error)
{
    return hc_hash_set_add(shape->budget, integers_to_change(sketch), hashes, count, error);
}

static hc_status put_texts(const hc_shape *shape, hc_sketch *sketch, const void *texts, size_t count, hc_error *error)
{
    all_sets *sets;
    HC_TRY(sets_to_change(shape, sketch, &sets, error));
    return hc_text_set_add(shape->budget, &sets->texts, texts, count, NULL, error);
}

static hc_status put_uuids(const hc_shape *shape, hc_sketch *sketch, const void *uuids, size_t count, hc_error *error)
{
    all_sets *sets;
    HC_TRY(sets_to_change(shape, sketch, &sets, error));
    return hc_uuid_set_add(shape->budget, &sets->uuids, uuids, count, error);
}

static hc_status put_tables(const hc_shape *shape, hc_sketch *sketch, const void *all, size_t count, hc_error *error)
{
    (void)count;
    const all_sets *other = all;
    HC_TRY(hc_hash_set_merge(shape->budget, integers_to_change(sketch), &other->integers, error));
    if (other->texts.count + other->uuids.count == 0)
        return HC_OK;
    all_sets *sets;
    HC_TRY(sets_to_change(shape, sketch, &sets, error));
    for (size_t position = 0, left = other->uuids.count; left;) {
        hc_uuid_form spelled[UUIDS_SPELLED_AT_ONCE];
        hc_view forms[UUIDS_SPELLED_AT_ONCE];
        size_t step = 0;
        for (hc_packed_uuid uuid; step < HC_LENGTH(forms) && hc_uuid_set_next(&other->uuids, &position, &uuid); step++)
            forms[step] = hc_form_of_packed_uuid(uuid, &spelled[step]);
        HC_TRY(hc_text_set_add(shape->budget, &sets->texts, forms, step, NULL, error));
        left -= step;
    }
    return hc_text_set_merge(shape->budget, &sets->texts, &other->texts, error);
}

static bool holds_run(const hc_run_list *list, const hc_sorted_run *run)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].spool == run->spool && list->items[i].hashes_at == run->hashes_at)
            return true;
    return false;
}

hc_status hc_exact_add_runs(const hc_shape *shape, hc_sketch *sketch, const hc_sorted_run *runs, size_t count,
                            hc_error *error)
{
    hc_run_list *list;
    HC_TRY(runs_to_change(shape, sketch, &list, error));
    for (size_t i = 0; i < count; i++)
        if (!holds_run(list, &runs[i]))
            HC_TRY(hc_run_list_add(shape, list, &runs[i], 1, error));
    return hc_limit_runs(shape, list, error);
}

static hc_status merge_piece(const hc_shape *shape, hc_sketch *sketch, const hc_sketch *piece, hc_error *error)
{
    all_sets other = sets_of(piece);
    if (other.spilled)
        HC_TRY(hc_exact_add_runs(shape, sketch, other.spilled->runs.items, other.spilled->runs.count, error));
    /* Packed UUIDs take twice as much once they are spelled. */
    if (!hc_should_spill(shape, hc_exact_memory(piece) + hc_uuid_set_size(&other.uuids)))
        return change_tables(shape, sketch, put_tables, &other, 1, error);
    hc_run_list *runs;
    HC_TRY(runs_to_change(shape, sketch, &runs, error));
    HC_TRY(sort_tables(shape, &other, true, runs, error));
    return hc_limit_runs(shape, runs, error);
}

/* Each piece is freed as soon as it has been copied. */
static hc_status join_pieces(const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    if (sketch->form != HC_FORM_PIECES)
        return HC_OK;
    hc_sketch whole = {0};
    hc_status status = HC_OK;
    for (size_t i = 0; i < sketch->count && status == HC_OK; i++) {
        status = merge_piece(shape, &whole, (hc_sketch *)sketch->state + i, error);
        hc_sketch_free(shape, (hc_sketch *)sketch->state + i);
    }
    exact_free(shape, sketch);
    *sketch = whole;
    return status;
}

static hc_status exact_add(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                           hc_error *error)
{
    HC_TRY(join_pieces(shape, sketch, error));
    if (count >= LEAST_FOR_OWN_RUN && sets_of(sketch).spilled) {
        hc_run_list *runs;
        hc_hash_set list = hc_borrowed_set((uint64_t *)hashes, count);
        HC_TRY(runs_to_change(shape, sketch, &runs, error));
        HC_TRY(hc_runs_of_hashes(shape, &list, 1, true, runs, error));
        return hc_limit_runs(shape, runs, error);
    }
    for (size_t done = 0; done < count; done += HASHES_AT_ONCE)
        HC_TRY(change_tables(shape, sketch, put_hashes, hashes + done, HC_MIN(count - done, HASHES_AT_ONCE), error));
    return HC_OK;
}

hc_status hc_exact_add_forms(const hc_shape *shape, hc_sketch *sketch, const hc_view *forms, size_t count,
                             hc_error *error)
{
    HC_TRY(join_pieces(shape, sketch, error));
    size_t step = HC_MAX(hc_budget_spare(shape->budget) / SPARE_BYTES_PER_TEXT, TEXTS_AT_ONCE);
    for (size_t done = 0; done < count; done += HC_MIN(count - done, step))
        HC_TRY(change_tables(shape, sketch, put_texts, forms + done, HC_MIN(count - done, step), error));
    return HC_OK;
}

hc_status hc_piece_add_uuids(const hc_shape *shape, hc_sketch *piece, hc_view packed, hc_error *error)
{
    return change_tables(shape, piece, put_uuids, packed.data, packed.size / sizeof(hc_packed_uuid), error);
}

static hc_status exact_merge(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape,
                             const hc_sketch *other, hc_error *error)
{
    (void)other_shape;
    HC_TRY(join_pieces(shape, sketch, error));
    for (piece_range rest = pieces_of(other); rest.first < rest.end; rest.first++)
        HC_TRY(merge_piece(shape, sketch, rest.first, error));
    return HC_OK;
}

static hc_filter exact_filter(const hc_shape *shape, const hc_sketch *sketch)
{
    (void)shape;
    (void)sketch;
    return (hc_filter){0, 0};
}

static hc_status exact_estimate(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator, uint64_t values,
                                hc_estimate *estimate, hc_error *error)
{
    (void)estimator;
    (void)values;
    hc_id_counts counts;
    HC_TRY(hc_exact_counts(shape, sketch, &counts, error));
    *estimate = hc_exactly((double)(counts.hashes + counts.texts));
    return HC_OK;
}

const hc_family hc_exact_family = {exact_free,     exact_add,       exact_merge,    exact_filter,
                                   exact_estimate, hc_exact_encode, hc_exact_decode};
