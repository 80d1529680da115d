#include <stdlib.h>

#include "base/parallel.h"
#include "engine/aggregate/partitions/state.h"

enum {
    LARGEST_THREAD_BUFFER = 4 << 20,
    LEAST_THREAD_BUFFER = 512 << 10,
    MOST_IN_THREAD_BUFFERS = 16 << 20, /* over all threads */
    MEMORY_PER_BUFFER = 16,            /* they take this share of --memory at most */

    LEAST_DUE = 24 << 10, /* less would not repay the fixed costs of combining */
    MOST_DUE_PER_BYTE = 8,
    MOST_FOR_POOL = 256 << 10,   /* bytes for each group */
    BYTES_PER_DUE_IF_SHORT = 16, /* close to the limit a little still waits, or each block would cost a rewriting */
    MEMORY_PER_DUE = 32,         /* combining takes about as much again, which nobody is charged for */
    LEAST_BYTES_FOR_THREADS = 1 << 20
};

size_t hc_thread_buffer_size(const hc_sketches *sketches)
{
    uint64_t share = HC_MIN(sketches->budget.limit / MEMORY_PER_BUFFER, MOST_IN_THREAD_BUFFERS) / sketches->threads;
    return HC_MIN(HC_MAX(share, LEAST_THREAD_BUFFER), LARGEST_THREAD_BUFFER);
}

/* Half way to the limit, so that tables can still grow. What cannot be spilled raises it. */
static uint64_t next_spill_mark(const hc_budget *budget)
{
    return hc_budget_total(budget) + hc_budget_room(budget) / 2;
}

hc_status hc_partitioned_groups_create(hc_sketches *sketches, hc_group_codes *codes, hc_isa isa,
                                       hc_partitioned_groups **groups, hc_error *error)
{
    hc_partitioned_groups *made = HC_TRY_ALLOC(*groups = aligned_alloc(HC_CACHE_LINE, sizeof *made), error);
    /* Records and groups share the pool, so that the groups grow into the memory that the records leave. */
    if (!sketches->budget.pool)
        sketches->budget.pool = hc_pool_create();
    *made = (hc_partitioned_groups){
        .sketches = sketches,
        .codes = codes,
        .isa = isa,
        .threads = aligned_alloc(HC_CACHE_LINE, sketches->threads * sizeof(thread_room)),
        .spill_mark = sketches->shape.kind == HC_KIND_EXACT ? next_spill_mark(&sketches->budget) : UINT64_MAX,
        .next_to_spill = HC_PARTITIONS};
    for (size_t i = 0; i < HC_PARTITIONS; i++) {
        made->partitions[i].owner = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
        atomic_init(&made->partitions[i].wanted_size, LEAST_DUE);
    }
    for (size_t i = 0; made->threads && i < sketches->threads; i++)
        made->threads[i] = (thread_room){0};
    return sketches->budget.pool && made->threads ? HC_OK : hc_fail_no_memory(error);
}

static void clear_cells_in(hc_partitioned_groups *groups, hc_block *blocks)
{
    for (hc_block *block = blocks; block; block = block->next)
        for (hc_record *record = block->records; hc_block_holds(block, record); record = hc_next_record(record))
            if (hc_record_holds(record, HC_CONTENT_CELL))
                hc_cell_clear(&groups->sketches->shape, (hc_cell *)(record + 1));
}

void hc_partitioned_groups_destroy(hc_partitioned_groups *groups)
{
    if (!groups)
        return;
    for (partition *each = groups->partitions; each < groups->partitions + HC_PARTITIONS; each++) {
        clear_cells_in(groups, each->first);
        hc_arena_free(&groups->sketches->budget, &each->waiting);
        hc_partition_groups_free(groups->sketches, &each->combined);
    }
    for (size_t i = 0; groups->threads && i < groups->sketches->threads; i++) {
        hc_combiner_destroy(groups->threads[i].combiner);
        hc_run_room_destroy(&groups->sketches->shape, groups->threads[i].runs);
    }
    free(groups->threads);
    free(groups);
}

/* Waiting wastes only the memory that combining would free. So records wait until that is likely to be the size
 * of the groups, judging by how much the last ones made them grow. */
static size_t wanted_size(const hc_sketches *sketches, const hc_partition_groups *combined, size_t before,
                          size_t records)
{
    size_t after = combined->size;
    size_t freed = records - HC_MIN(after - HC_MIN(before, after), records);
    double per_byte = (double)records / (double)(freed + 1);
    /* Only sets from the pool grow into the memory that records leave. */
    double most = after / HC_MAX(combined->count, 1) < MOST_FOR_POOL ? MOST_DUE_PER_BYTE : 1;
    size_t wanted = (size_t)((double)after * HC_MIN(per_byte, most));
    /* Sketches of most kinds stop growing at some size. Twice that many records take them past their small sets. */
    uint64_t full =
        combined->count * sketches->columns.count * hc_kind_full_size(sketches->shape.kind, sketches->shape.precision);
    return LEAST_DUE + (full ? HC_MIN(wanted, HC_MAX(after, 2 * full - HC_MIN(after, 2 * full))) : wanted);
}

/* As its owner. */
static hc_status combine(hc_partitioned_groups *groups, partition *part, size_t thread, hc_combining how,
                         hc_error *error)
{
    hc_combiner **combiner = &groups->threads[thread].combiner;
    if (!*combiner)
        HC_TRY(hc_combiner_create(groups->sketches, groups->codes, groups->isa, combiner, error));
    hc_lock_acquire(&part->lock);
    hc_arena records = part->waiting;
    hc_block *blocks = part->first;
    part->waiting = (hc_arena){0};
    part->first = part->last = NULL;
    size_t records_size = atomic_exchange(&part->waiting_size, 0);
    hc_lock_release(&part->lock);
    part->is_busy = true;
    hc_status status = hc_combine(*combiner, &part->combined, blocks, how, error);
    part->is_busy = false;
    if (status != HC_OK)
        clear_cells_in(groups, blocks);
    hc_arena_free(&groups->sketches->budget, &records);
    part->wanted_size = wanted_size(groups->sketches, &part->combined, part->groups_size, records_size);
    part->groups_size = part->combined.size;
    return status;
}

hc_status hc_spill_if_due(hc_partitioned_groups *groups, size_t thread, hc_error *error)
{
    const hc_budget *budget = &groups->sketches->budget;
    uint64_t mark = groups->spill_mark;
    if (mark != UINT64_MAX && hc_budget_total(budget) > mark &&
        atomic_compare_exchange_strong(&groups->spill_mark, &mark, UINT64_MAX)) {
        groups->has_spilled = true;
        groups->spilled_count = 0;
        groups->next_to_spill = 0;
    }
    for (size_t index; groups->next_to_spill < HC_PARTITIONS && (index = groups->next_to_spill++) < HC_PARTITIONS;) {
        partition *part = &groups->partitions[index];
        pthread_mutex_lock(&part->owner);
        hc_status status = part->is_used ? combine(groups, part, thread, (hc_combining){.spills = true}, error) : HC_OK;
        pthread_mutex_unlock(&part->owner);
        HC_TRY(status);
        if (++groups->spilled_count == HC_PARTITIONS)
            groups->spill_mark = next_spill_mark(budget);
    }
    return HC_OK;
}

static size_t due_size(const hc_partitioned_groups *groups, const partition *part)
{
    const hc_budget *budget = &groups->sketches->budget;
    /* Sets that spill write a run for each combining, so then as much waits as there is room for. */
    uint64_t wanted = groups->has_spilled ? UINT64_MAX : part->wanted_size;
    uint64_t share = HC_MIN(hc_budget_room(budget) / 2 / groups->used_count, budget->limit / MEMORY_PER_DUE);
    return HC_MIN(wanted, HC_MAX(share, part->groups_size / BYTES_PER_DUE_IF_SHORT));
}

static hc_status combine_if_due(hc_partitioned_groups *groups, partition *part, size_t thread, hc_error *error)
{
    size_t due = due_size(groups, part);
    if (part->waiting_size < due)
        return HC_OK;
    /* Threads go on while another owns the partition, until they are far ahead of it. */
    if (part->waiting_size >= 2 * due)
        pthread_mutex_lock(&part->owner);
    else if (pthread_mutex_trylock(&part->owner) != 0)
        return HC_OK;
    hc_status status = part->waiting_size >= due ? combine(groups, part, thread, (hc_combining){0}, error) : HC_OK;
    pthread_mutex_unlock(&part->owner);
    return status;
}

/* Called with the lock held, and returns so. New memory is slow to touch, so others may go on meanwhile. */
static hc_status make_room(hc_budget *budget, partition *part, size_t size, hc_error *error)
{
    size_t so_far = part->waiting.size;
    hc_arena more = {.size = so_far};
    hc_lock_release(&part->lock);
    hc_status status = hc_arena_grow(budget, &more, size + HC_ARENA_GAP, error);
    more.size -= so_far;
    hc_lock_acquire(&part->lock);
    hc_arena_adopt(&part->waiting, &more);
    return status;
}

/* A block of `head` and then `rest`. */
static hc_status append_block(hc_partitioned_groups *groups, partition *part, hc_view head, hc_view rest,
                              hc_error *error)
{
    size_t size = head.size + rest.size + -rest.size % sizeof(uint64_t);
    void *memory;
    hc_lock_acquire(&part->lock);
    hc_budget *budget = &groups->sketches->budget;
    hc_status status = HC_OK;
    if (sizeof(hc_block) + size > part->waiting.left)
        status = make_room(budget, part, sizeof(hc_block) + size, error);
    if (status == HC_OK)
        status = hc_arena_take(budget, &part->waiting, sizeof(hc_block) + size, &memory, error);
    if (status == HC_OK) {
        hc_block *block = memory;
        *block = (hc_block){NULL, (uint8_t *)block->records + size};
        memcpy(block->records, head.data, head.size);
        if (rest.size)
            memcpy((uint8_t *)block->records + head.size, rest.data, rest.size);
        *(part->last ? &part->last->next : &part->first) = block;
        part->last = block;
        part->waiting_size += sizeof(hc_block) + size;
    }
    if (!part->is_used) {
        groups->used_count++;
        part->is_used = true;
    }
    hc_lock_release(&part->lock);
    return status;
}

hc_status hc_partition_receive(hc_partitioned_groups *groups, size_t index, size_t thread, hc_view records,
                               hc_error *error)
{
    HC_TRY(append_block(groups, &groups->partitions[index], records, (hc_view){0}, error));
    HC_TRY(combine_if_due(groups, &groups->partitions[index], thread, error));
    return hc_spill_if_due(groups, thread, error);
}

hc_status hc_partition_receive_bytes(hc_partitioned_groups *groups, size_t thread, uint64_t cell_code,
                                     hc_record_content content, hc_view bytes, hc_error *error)
{
    partition *part = &groups->partitions[hc_partition_of(cell_code, groups->codes->cell_bits)];
    hc_record record = hc_record_of_bytes(cell_code, content, bytes.size);
    HC_TRY(append_block(groups, part, (hc_view){(const uint8_t *)&record, sizeof record}, bytes, error));
    if (content == HC_CONTENT_CELL)
        memset((void *)bytes.data, 0, bytes.size);
    HC_TRY(combine_if_due(groups, part, thread, error));
    return hc_spill_if_due(groups, thread, error);
}

/* Counting a spilled set means reading it. The pieces of one are counted here side by side, and remember the result. */
static hc_status count_pieces(const hc_sketches *sketches, const partition *part, hc_error *error)
{
    hc_estimate unused;
    for (size_t place = 0; place < part->combined.count; place++)
        for (size_t column = 0; column < sketches->columns.count; column++)
            HC_TRY(hc_sketch_estimate(&sketches->shape, &cell_at(part, place, column)->sketch, HC_ESTIMATOR_DEFAULT, 0,
                                      &unused, error));
    return HC_OK;
}

static hc_status combine_last(void *context, size_t index, size_t thread, hc_error *error)
{
    hc_partitioned_groups *groups = context;
    const hc_sketches *sketches = groups->sketches;
    partition *part = &groups->partitions[index];
    if (!part->is_used || (!sketches->columns.count && !part->waiting_size))
        return HC_OK;
    bool spills = groups->has_spilled || hc_budget_total(&sketches->budget) > groups->spill_mark;
    HC_TRY(combine(groups, part, thread, (hc_combining){spills, true}, error));
    if (!sketches->columns.count)
        return HC_OK;
    hc_buffer_free(&part->combined.codes);
    bool has_pieces = !sketches->keys.count && sketches->shape.kind == HC_KIND_EXACT && !sketches->shape.counts_rows;
    return has_pieces ? count_pieces(sketches, part, error) : HC_OK;
}

hc_status hc_partitioned_groups_finish(hc_partitioned_groups *groups, uint64_t *hashed, hc_error *error)
{
    hc_sketches *sketches = groups->sketches;
    for (size_t thread = 0; thread < sketches->threads; thread++)
        HC_TRY(hc_hand_in_own_cells(groups, thread, error));
    size_t size = groups->has_spilled ? LEAST_BYTES_FOR_THREADS : 0;
    hc_group_list *lists[HC_PARTITIONS];
    for (size_t i = 0; i < HC_PARTITIONS; i++) {
        size += groups->partitions[i].waiting_size + groups->partitions[i].groups_size;
        lists[i] = &groups->partitions[i].combined.groups;
    }
    HC_TRY(hc_group_codes_freeze(groups->codes, error));
    HC_TRY(hc_parallel_for(size < LEAST_BYTES_FOR_THREADS ? 1 : sketches->threads, HC_PARTITIONS, combine_last, groups,
                           error));
    for (const thread_room *room = groups->threads; room < groups->threads + sketches->threads; room++)
        *hashed += room->hashed + (room->combiner ? hc_combiner_hashed(room->combiner) : 0);
    if (!sketches->columns.count)
        return HC_OK;
    /* The sketches are about to pay for the pointers. */
    for (size_t i = 0; i < HC_PARTITIONS; i++) {
        hc_budget_give_back(&sketches->budget, groups->partitions[i].combined.charged);
        groups->partitions[i].combined.charged = 0;
    }
    return hc_sketches_take(sketches, lists, HC_PARTITIONS, error);
}

const hc_partition_groups *hc_partition_at(const hc_partitioned_groups *groups, size_t index)
{
    return &groups->partitions[index].combined;
}
