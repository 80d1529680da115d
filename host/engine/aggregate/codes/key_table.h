/* Numbers the forms of IDs as they arrive, on any number of threads, none of which waits unless the table grows. */
#ifndef HC_ENGINE_AGGREGATE_CODES_KEY_TABLE_H
#define HC_ENGINE_AGGREGATE_CODES_KEY_TABLE_H

#include <pthread.h>

#include "base/isa.h"
#include "base/lock.h"
#include "base/memory/budget.h"

/* Entries lie in chunks, which never move. An entry is its form's size and its number, in 32 bits each, and the form.
 */
typedef struct {
    uint8_t *entries;
    size_t size;
    size_t capacity;
} hc_key_chunk;

/* What one thread at a time writes new entries with. */
typedef struct {
    _Alignas(HC_CACHE_LINE) hc_lock is_taken;
    hc_key_chunk *chunk; /* or NULL */
    size_t chunk_size;   /* kept here, so that writers share no cache line */
    uint64_t next_number;
    uint64_t numbers_end;
} hc_key_writer;

typedef struct {
    hc_budget *budget;
    size_t threads;
    _Atomic uint64_t count;       /* of forms */
    _Atomic uint64_t numbers_end; /* all are below it. A large table leaves out a few. */
    _Atomic size_t chunk_count;

    pthread_rwlock_t growth; /* written only to move the slots */
    _Atomic uint64_t *slots;
    size_t slot_count;
    _Atomic uint64_t promised; /* slots: `count`, and those that the calls under way may fill */
    hc_key_chunk *chunks;
    _Atomic size_t bytes;
    hc_key_writer *writers;
} hc_key_table;

/* Needs hc_key_table_free even after a failure. That also accepts all zeros. */
hc_status hc_key_table_init(hc_key_table *table, size_t threads, hc_budget *budget, hc_error *error);
void hc_key_table_free(hc_key_table *table);

/* On up to `threads` threads at once. */
hc_status hc_key_table_number(hc_key_table *table, const hc_view *forms, size_t count, uint64_t *numbers,
                              hc_error *error);
/* After the last form: frees all but the entries. */
void hc_key_table_freeze(hc_key_table *table);

static inline hc_view hc_form_of_entry(const uint8_t *entry)
{
    return (hc_view){entry + 2 * sizeof(uint32_t), hc_load_le32(entry)};
}

static inline uint32_t hc_number_of_entry(const uint8_t *entry)
{
    return hc_load_le32(entry + sizeof(uint32_t));
}

static inline size_t hc_key_entry_size(size_t form_size)
{
    return 2 * sizeof(uint32_t) + form_size + -form_size % sizeof(uint32_t);
}

/* The entry at `*position` of a chunk, which starts at zero and moves on; NULL at the end. */
static inline const uint8_t *hc_next_key_entry(const hc_key_chunk *chunk, size_t *position)
{
    const uint8_t *entry = *position < chunk->size ? chunk->entries + *position : NULL;
    *position += entry ? hc_key_entry_size(hc_form_of_entry(entry).size) : 0;
    return entry;
}

#endif
