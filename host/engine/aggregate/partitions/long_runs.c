/* Runs that are long enough are hashed and added to their sketch at once, and do not wait at its partition.
 *
 * Each thread also makes its own copy of the first few sketches that it finds to have registers. If all threads raised
 * the same few, they would wait for each other, and the registers would move from core to core with every run. */
#include <stdlib.h>

#include "backend/cpu/philox.h"
#include "engine/aggregate/partitions/state.h"
#include "sketch/family.h"
#include "sketch/sets/compact_set.h"

enum {
    /* Counters skip the wait if there is one for each cache line of their sketch, or very many. */
    LEAST_AT_ONCE = 64,
    ALWAYS_AT_ONCE = 2048,
    LARGEST_SET_AT_ONCE = 1 << 20,
    HASHED_AT_ONCE = 8192,
    OWN_SLOT_BITS = 9,
    OWN_SLOTS = 1 << OWN_SLOT_BITS
};

typedef struct {
    uint64_t code;
    hc_cell cell; /* without a state in a free slot */
} own_cell;

struct hc_run_room {
    size_t own_count;
    own_cell own[OWN_SLOTS];
    uint64_t hashes[HASHED_AT_ONCE];
};

/* The slot that has this code, or the free one where it belongs. */
static own_cell *own_slot(struct hc_run_room *room, uint64_t code)
{
    size_t at = code * HC_SPREAD >> (64 - OWN_SLOT_BITS);
    while (room->own[at].code != code && room->own[at].cell.sketch.state)
        at = (at + 1) % OWN_SLOTS;
    return &room->own[at];
}

static hc_status copy_if_room(const hc_sketches *sketches, struct hc_run_room *room, uint64_t code,
                              const hc_sketch *sketch, hc_error *error)
{
    const hc_shape *shape = &sketches->shape;
    if (sketch->form != HC_FORM_ARRAY || room->own_count == OWN_SLOTS / 2 ||
        (room->own_count + 1) * hc_array_size(shape) > hc_thread_buffer_size(sketches) ||
        hc_budget_room(&sketches->budget) < sketches->budget.limit / 2)
        return HC_OK;
    own_cell *slot = own_slot(room, code);
    slot->code = code;
    room->own_count++;
    return hc_sketch_merge(shape, &slot->cell.sketch, shape, sketch, error);
}

hc_status hc_hand_in_own_cells(hc_partitioned_groups *groups, size_t thread, hc_error *error)
{
    struct hc_run_room *room = groups->threads[thread].runs;
    for (size_t at = 0; room && at < OWN_SLOTS; at++)
        if (room->own[at].cell.sketch.state)
            HC_TRY(hc_partition_receive_bytes(groups, thread, room->own[at].code, HC_CONTENT_CELL,
                                              (hc_view){(const uint8_t *)&room->own[at].cell, sizeof(hc_cell)}, error));
    return HC_OK;
}

void hc_run_room_destroy(const hc_shape *shape, struct hc_run_room *room)
{
    for (size_t at = 0; room && at < OWN_SLOTS; at++)
        hc_cell_clear(shape, &room->own[at].cell);
    free(room);
}

/* What registers would ask for. Fewer counters are not worth the search for their cell. */
static size_t least_at_once(const hc_shape *shape)
{
    size_t lines = hc_dense_reduction(shape) == HC_REDUCE_EMIT ? 0 : hc_array_size(shape) / HC_CACHE_LINE;
    return HC_MIN(lines, ALWAYS_AT_ONCE);
}

/* As the owner. Recent groups are the likeliest, and the search costs no more than a step for each counter. */
static bool find_group(const hc_partition_groups *combined, uint64_t group_code, size_t most_steps, size_t *place)
{
    size_t count = hc_group_list_count(&combined->groups);
    for (*place = count; *place > count - HC_MIN(most_steps, count);)
        if (hc_partition_codes(combined)[--*place] == group_code)
            return true;
    return false;
}

static bool suits_adding_at_once(const hc_partitioned_groups *groups, const hc_sketch *sketch, size_t count)
{
    const hc_shape *shape = &groups->sketches->shape;
    if (hc_is_compact(sketch))
        return false;
    size_t size = hc_sketch_size(shape, sketch);
    if (shape->kind == HC_KIND_EXACT && (size > LARGEST_SET_AT_ONCE || groups->has_spilled))
        return false;
    /* A multiset only appends them to a list. */
    return shape->counts_rows || count >= HC_MIN(size / HC_CACHE_LINE, ALWAYS_AT_ONCE);
}

/* Starts and ends as the owner, but lets others in while it hashes. Groups move, but keep their places. */
static hc_status hash_and_add(hc_partitioned_groups *groups, partition *part, thread_room *room, size_t place,
                              size_t column, hc_view counters, hc_error *error)
{
    const hc_shape *shape = &groups->sketches->shape;
    cell_at(part, place, column)->values += counters.size / sizeof(uint64_t);
    room->hashed += counters.size / sizeof(uint64_t);
    while (counters.size) {
        size_t count = HC_MIN(counters.size / sizeof(uint64_t), HASHED_AT_ONCE);
        hc_filter filter = hc_sketch_filter(shape, &cell_at(part, place, column)->sketch);
        pthread_mutex_unlock(&part->owner);
        size_t passed = hc_hash_and_filter(groups->isa, counters.data, count, shape->seed, filter, room->runs->hashes);
        pthread_mutex_lock(&part->owner);
        /* A sample may be sorted meanwhile. The other kinds take too little time for others to turn away. */
        part->is_busy = shape->kind == HC_KIND_KMV;
        hc_status status =
            hc_sketch_add(shape, &cell_at(part, place, column)->sketch, room->runs->hashes, passed, error);
        part->is_busy = false;
        HC_TRY(status);
        counters = hc_view_from(counters, count * sizeof(uint64_t));
    }
    return HC_OK;
}

static hc_status add_to_own(const hc_partitioned_groups *groups, thread_room *room, hc_cell *cell,
                            const uint8_t *counters, size_t count, hc_error *error)
{
    const hc_shape *shape = &groups->sketches->shape;
    uint64_t *hashes = room->runs->hashes;
    cell->values += count;
    room->hashed += count;
    for (size_t done = 0; done < count; done += HASHED_AT_ONCE) {
        size_t passed =
            hc_hash_and_filter(groups->isa, counters + done * sizeof *hashes, HC_MIN(count - done, HASHED_AT_ONCE),
                               shape->seed, hc_sketch_filter(shape, &cell->sketch), hashes);
        HC_TRY(hc_sketch_add(shape, &cell->sketch, hashes, passed, error));
    }
    return HC_OK;
}

hc_status hc_partition_add_at_once(hc_partitioned_groups *groups, size_t thread, uint64_t cell_code,
                                   const void *counters, size_t count, bool *added, hc_error *error)
{
    unsigned cell_bits = groups->codes->cell_bits;
    partition *part = &groups->partitions[hc_partition_of(cell_code, cell_bits)];
    thread_room *room = &groups->threads[thread];
    own_cell *own = room->runs ? own_slot(room->runs, cell_code) : NULL;
    if ((*added = own && own->cell.sketch.state))
        return add_to_own(groups, room, &own->cell, counters, count, error);
    if (count < LEAST_AT_ONCE || count < least_at_once(&groups->sketches->shape) || !part->groups_size ||
        part->is_busy || groups->sketches->shape.profile != HC_HASH_PHILOX)
        return HC_OK;
    if (!room->runs)
        HC_TRY_ALLOC(room->runs = calloc(1, sizeof *room->runs), error);
    uint64_t group_code = cell_code >> cell_bits << cell_bits;
    size_t column = (cell_code - group_code) >> HC_KIND_BITS;
    size_t place;
    hc_status status = HC_OK;
    pthread_mutex_lock(&part->owner);
    *added = find_group(&part->combined, group_code, count, &place) &&
             suits_adding_at_once(groups, &cell_at(part, place, column)->sketch, count);
    if (*added)
        status = hash_and_add(groups, part, room, place, column, (hc_view){counters, count * sizeof(uint64_t)}, error);
    if (*added && status == HC_OK)
        status = copy_if_room(groups->sketches, room->runs, cell_code, &cell_at(part, place, column)->sketch, error);
    pthread_mutex_unlock(&part->owner);
    HC_TRY(status);
    return hc_spill_if_due(groups, thread, error);
}
