/* Linear probing, in slots that are filled by compare-and-swap once their entries have been written:
 *
 *      63                     32            20                    0
 *     | top of the form's hash | chunk, plus 1 | offset in it / 4 |
 *
 * The hash's top bits choose the first slot. So an entry is read only when it is all but sure to match, and growing
 * reads none. Forms come in batches, so slots and entries are fetched well ahead. */
#include "engine/aggregate/codes/key_table.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory/states.h"
#include "base/parallel.h"

enum {
    BATCH = 1024,
    FORMS_AHEAD = 16,
    PLACE_BITS = 32,
    OFFSET_BITS = 20,
    MOST_CHUNKS = (1 << (PLACE_BITS - OFFSET_BITS)) - 1,
    LEAST_CHUNK = 1 << 10,
    LARGEST_CHUNK = sizeof(uint32_t) << OFFSET_BITS,
    CHUNKS_PER_WRITER = 3,
    MOST_CHUNKS_PER_SHARE = 64, /* with more, small chunks would use up their numbers */
    LEAST_SLOTS = 64,
    SLOTS_PER_TASK = 1 << 18,
    /* A writer takes several numbers at once, but not while the few that it may leave unused would matter. */
    NUMBERS_PER_SPARE = 1 << 12,
    MOST_NUMBERS_AT_ONCE = 64
};

hc_status hc_key_table_init(hc_key_table *table, size_t threads, hc_budget *budget, hc_error *error)
{
    /* Readers overlap all the time, so a writer must not wait for a gap among them. */
    *table = (hc_key_table){budget, threads, .growth = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    table->chunks = malloc(MOST_CHUNKS * sizeof *table->chunks);
    table->writers = aligned_alloc(HC_CACHE_LINE, threads * sizeof *table->writers);
    for (size_t i = 0; table->writers && i < threads; i++)
        table->writers[i] = (hc_key_writer){0};
    return table->chunks && table->writers ? HC_OK : hc_fail_no_memory(error);
}

void hc_key_table_freeze(hc_key_table *table)
{
    for (size_t i = 0; table->writers && i < table->threads; i++)
        if (table->writers[i].chunk)
            table->writers[i].chunk->size = table->writers[i].chunk_size;
    free(table->writers);
    table->writers = NULL;
    hc_state_free(table->budget, (void *)table->slots, table->slot_count * sizeof *table->slots);
    table->slots = NULL;
    table->slot_count = 0;
}

void hc_key_table_free(hc_key_table *table)
{
    hc_key_table_freeze(table);
    for (size_t i = 0; i < HC_MIN(table->chunk_count, MOST_CHUNKS); i++)
        hc_state_free(table->budget, table->chunks[i].entries, table->chunks[i].capacity + HC_PADDING);
    free(table->chunks);
    *table = (hc_key_table){0};
}

static hc_status fail_too_large(hc_error *error)
{
    return hc_fail(error, HC_OUT_OF_MEMORY, "a table of keys holds at most 2^31 of them, in about 15 GiB");
}

/* Of a hash, or of what a slot holds. */
static size_t home_of(uint64_t hash, size_t slot_count)
{
    return (hash >> PLACE_BITS) * slot_count >> PLACE_BITS;
}

typedef struct {
    const hc_key_table *table;
    uint64_t *slots;
    size_t slot_count;
} slot_move;

static size_t next_gap(const hc_key_table *table, size_t at)
{
    while (atomic_load_explicit(&table->slots[at & (table->slot_count - 1)], memory_order_relaxed))
        at++;
    return at;
}

/* A task takes the slots from one gap to another. They move to the same stretch of the larger table, which no other
 * task reaches. */
static hc_status move_slots(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)thread;
    (void)error;
    const slot_move move = *(const slot_move *)context;
    size_t old_count = move.table->slot_count;
    size_t end = next_gap(move.table, hc_task_end(old_count, SLOTS_PER_TASK, task));
    for (size_t old = next_gap(move.table, task * SLOTS_PER_TASK); old < end; old++) {
        uint64_t slot = atomic_load_explicit(&move.table->slots[old & (old_count - 1)], memory_order_relaxed);
        if (!slot)
            continue;
        size_t at = home_of(slot, move.slot_count);
        while (move.slots[at])
            at = (at + 1) & (move.slot_count - 1);
        move.slots[at] = slot;
    }
    return HC_OK;
}

static bool has_room(const hc_key_table *table, size_t slot_count)
{
    return table->promised <= slot_count / 4 * 3;
}

/* With the lock written. The other threads are asleep, so their cores can help. */
static hc_status grow(hc_key_table *table, hc_error *error)
{
    slot_move move = {table, NULL, HC_MAX(table->slot_count, LEAST_SLOTS)};
    while (!has_room(table, move.slot_count))
        move.slot_count *= 2;
    if (move.slot_count == table->slot_count)
        return HC_OK;
    if (move.slot_count > UINT64_C(1) << PLACE_BITS)
        return fail_too_large(error);
    void *memory;
    HC_TRY(hc_state_alloc(table->budget, move.slot_count * sizeof *move.slots, &memory, error));
    move.slots = memory;
    (void)hc_parallel_for(table->threads, hc_task_count(table->slot_count, SLOTS_PER_TASK), move_slots, &move, error);
    hc_state_free(table->budget, (void *)table->slots, table->slot_count * sizeof *table->slots);
    table->slots = memory;
    table->slot_count = move.slot_count;
    return HC_OK;
}

static hc_status start_chunk(hc_key_table *table, hc_key_writer *writer, size_t least, hc_error *error)
{
    size_t index = table->chunk_count++;
    if (index >= MOST_CHUNKS)
        return fail_too_large(error);
    /* The open chunks of all writers should be a small part of the whole. */
    size_t share = table->bytes / HC_MIN(CHUNKS_PER_WRITER * table->threads, MOST_CHUNKS_PER_SHARE);
    size_t size = HC_MIN(HC_MAX(share, LEAST_CHUNK), LARGEST_CHUNK);
    /* A longer entry fills a chunk of its own. */
    size = HC_MAX(size - HC_PADDING, least);
    void *memory;
    table->chunks[index] = (hc_key_chunk){0};
    HC_TRY(hc_state_take(table->budget, size + HC_PADDING, &memory, error));
    table->chunks[index] = (hc_key_chunk){memory, 0, size};
    table->bytes += size;
    if (writer->chunk)
        writer->chunk->size = writer->chunk_size;
    writer->chunk = &table->chunks[index];
    writer->chunk_size = 0;
    return HC_OK;
}

/* Writes an entry after the writer's last, which counts only once a slot has it. */
static hc_status draft_entry(hc_key_table *table, hc_key_writer *writer, hc_view form, uint64_t *place, hc_error *error)
{
    size_t size = hc_key_entry_size(form.size);
    if (!writer->chunk || writer->chunk_size + size > writer->chunk->capacity)
        HC_TRY(start_chunk(table, writer, size, error));
    if (writer->next_number == writer->numbers_end) {
        uint64_t count = HC_MIN(1 + table->numbers_end / NUMBERS_PER_SPARE, MOST_NUMBERS_AT_ONCE);
        writer->next_number = atomic_fetch_add(&table->numbers_end, count);
        writer->numbers_end = writer->next_number + count;
    }
    if (form.size > UINT32_MAX)
        return fail_too_large(error);
    uint8_t *entry = writer->chunk->entries + writer->chunk_size;
    /* The compare-and-swap must wait for this entry's stores. */
    __builtin_prefetch(entry + FORMS_AHEAD * HC_CACHE_LINE, 1);
    memcpy(entry, (uint32_t[]){(uint32_t)form.size, (uint32_t)writer->next_number}, 2 * sizeof(uint32_t));
    memcpy(entry + 2 * sizeof(uint32_t), form.data, form.size);
    *place = (uint64_t)(writer->chunk - table->chunks + 1) << OFFSET_BITS | writer->chunk_size / sizeof(uint32_t);
    return HC_OK;
}

HC_ALWAYS_INLINE const uint8_t *entry_of(const hc_key_table *table, uint64_t slot)
{
    return table->chunks[((uint32_t)slot >> OFFSET_BITS) - 1].entries + slot % (1U << OFFSET_BITS) * sizeof(uint32_t);
}

/* What the first slot from `at` holds that is empty or has this hash's top bits. `at` stays at that slot. */
HC_ALWAYS_INLINE uint64_t next_candidate(const hc_key_table *table, uint64_t hash, size_t *at)
{
    for (;; *at = (*at + 1) & (table->slot_count - 1)) {
        uint64_t slot = atomic_load_explicit(&table->slots[*at], memory_order_acquire);
        if (!slot || (slot ^ hash) >> PLACE_BITS == 0)
            return slot;
    }
}

static hc_status find_or_add(hc_key_table *table, hc_key_writer *writer, hc_view form, uint64_t hash, size_t at,
                             uint64_t *number, size_t *added, hc_error *error)
{
    for (;;) {
        uint64_t slot = next_candidate(table, hash, &at);
        if (slot && hc_view_equals(hc_form_of_entry(entry_of(table, slot)), form)) {
            *number = hc_number_of_entry(entry_of(table, slot));
            return HC_OK;
        }
        if (slot) {
            at = (at + 1) & (table->slot_count - 1);
            continue;
        }
        uint64_t place;
        HC_TRY(draft_entry(table, writer, form, &place, error));
        if (atomic_compare_exchange_strong(&table->slots[at], &slot, hash >> PLACE_BITS << PLACE_BITS | place)) {
            writer->chunk_size += hc_key_entry_size(form.size);
            *number = writer->next_number++;
            ++*added;
            return HC_OK;
        }
    }
}

/* With the lock read. Known forms go first, since a compare-and-swap would hold up the fetches for them. */
static hc_status number_batch(hc_key_table *table, hc_key_writer *writer, const hc_view *forms, size_t count,
                              uint64_t *numbers, size_t *added, hc_error *error)
{
    uint64_t hashes[BATCH];
    uint64_t candidates[BATCH];
    uint32_t places[BATCH];
    uint16_t unknown[BATCH];
    size_t unknown_count = 0;
    for (size_t i = 0; i < count + 2 * FORMS_AHEAD; i++) {
        size_t second = i - FORMS_AHEAD;
        size_t third = second - FORMS_AHEAD;
        if (i < count) {
            hashes[i] = XXH3_64bits(forms[i].data, forms[i].size);
            const uint8_t *home = (const uint8_t *)&table->slots[home_of(hashes[i], table->slot_count)];
            __builtin_prefetch(home);
            __builtin_prefetch(home + HC_CACHE_LINE / 4);
        }
        if (second < count) {
            size_t at = home_of(hashes[second], table->slot_count);
            uint64_t slot = candidates[second] = next_candidate(table, hashes[second], &at);
            places[second] = (uint32_t)at;
            if (slot) {
                __builtin_prefetch(entry_of(table, slot));
                __builtin_prefetch(entry_of(table, slot) + hc_key_entry_size(forms[second].size) - 1);
            }
        }
        if (third >= count)
            continue;
        if (candidates[third] && hc_view_equals(hc_form_of_entry(entry_of(table, candidates[third])), forms[third]))
            numbers[third] = hc_number_of_entry(entry_of(table, candidates[third]));
        else {
            __builtin_prefetch((const void *)&table->slots[places[third]], 1);
            unknown[unknown_count++] = (uint16_t)third;
        }
    }
    for (const uint16_t *i = unknown; i < unknown + unknown_count; i++)
        HC_TRY(find_or_add(table, writer, forms[*i], hashes[*i], places[*i], &numbers[*i], added, error));
    return HC_OK;
}

/* Ends with the lock read, if all goes well. */
static hc_status wait_for_room(hc_key_table *table, hc_error *error)
{
    for (pthread_rwlock_rdlock(&table->growth); !has_room(table, table->slot_count);
         pthread_rwlock_rdlock(&table->growth)) {
        pthread_rwlock_unlock(&table->growth);
        pthread_rwlock_wrlock(&table->growth);
        hc_status status = grow(table, error);
        pthread_rwlock_unlock(&table->growth);
        HC_TRY(status);
    }
    return HC_OK;
}

static hc_status number_all(hc_key_table *table, hc_key_writer *writer, const hc_view *forms, size_t count,
                            uint64_t *numbers, hc_error *error)
{
    for (size_t done = 0; done < count; done += BATCH) {
        size_t step = HC_MIN(count - done, BATCH);
        size_t added = 0;
        table->promised += step;
        HC_TRY(wait_for_room(table, error));
        hc_status status = number_batch(table, writer, forms + done, step, numbers + done, &added, error);
        pthread_rwlock_unlock(&table->growth);
        table->count += added;
        table->promised -= step - added;
        HC_TRY(status);
    }
    return HC_OK;
}

hc_status hc_key_table_number(hc_key_table *table, const hc_view *forms, size_t count, uint64_t *numbers,
                              hc_error *error)
{
    if (!count)
        return HC_OK;
    size_t index = 0;
    while (atomic_exchange(&table->writers[index].is_taken, true))
        index = (index + 1) % table->threads;
    hc_status status = number_all(table, &table->writers[index], forms, count, numbers, error);
    hc_lock_release(&table->writers[index].is_taken);
    return status;
}
