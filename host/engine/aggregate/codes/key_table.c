/* A key's payload is its number plus one, in 32 bits. */
#include "engine/aggregate/codes/key_table.h"

enum {
    BLOCK = 2048,
    SHARDS_PER_THREAD = 4
};

static size_t shard_of(const hc_key_table *table, uint64_t hash)
{
    return table->threads <= 1 ? 0
                               : (hash & UINT32_MAX) * HC_MIN(SHARDS_PER_THREAD * table->threads, HC_KEY_SHARDS) >> 32;
}

/* With the shard's lock held. `numbers` is in the order of `forms`. */
static hc_status number_in_shard(hc_key_table *table, hc_text_set *set, hc_budget *budget, const hc_view *forms,
                                 const uint64_t *hashes, size_t count, size_t *numbers, hc_error *error)
{
    size_t before = set->count;
    set->payload_size = sizeof(uint32_t);
    HC_TRY(hc_text_set_add_hashed(budget, set, forms, hashes, count, numbers, error));
    size_t added = set->count - before;
    uint64_t last = added ? atomic_fetch_add(&table->count, added) : 0;
    if (last + added > UINT32_MAX)
        return hc_fail(error, HC_OUT_OF_MEMORY, "a table of keys holds at most 2^32 - 1 IDs");
    for (size_t i = 0; i < count; i++) {
        uint8_t *payload = set->entries + numbers[i];
        if (hc_load_le32(payload) == 0)
            memcpy(payload, &(uint32_t){(uint32_t)++last}, sizeof(uint32_t));
        numbers[i] = hc_load_le32(payload) - 1;
    }
    return HC_OK;
}

/* Sorted by shard, so that each lock is taken once. */
static hc_status number_block(hc_key_table *table, hc_budget *budget, const hc_view *forms, size_t count,
                              uint64_t *numbers, hc_error *error)
{
    uint64_t hashes[BLOCK];
    uint16_t places[BLOCK];
    uint16_t starts[HC_KEY_SHARDS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hc_hash_text(forms[i]);
        places[i] = (uint16_t)shard_of(table, hashes[i]);
        starts[places[i]]++;
    }
    for (size_t shard = 1; shard <= HC_KEY_SHARDS; shard++)
        starts[shard] += starts[shard - 1];
    hc_view sorted[BLOCK];
    uint64_t sorted_hashes[BLOCK];
    for (size_t i = 0; i < count; i++) {
        places[i] = --starts[places[i]];
        sorted[places[i]] = forms[i];
        sorted_hashes[places[i]] = hashes[i];
    }
    size_t found[BLOCK];
    memset(found, 0, count * sizeof *found);
    /* Threads that all began at one shard would queue behind each other. */
    for (size_t turn = 0, first = shard_of(table, hashes[0]); turn < HC_KEY_SHARDS; turn++) {
        size_t at = (first + turn) % HC_KEY_SHARDS;
        if (starts[at] == starts[at + 1])
            continue;
        hc_key_shard *shard = &table->shards[at];
        hc_lock_acquire(&shard->lock);
        hc_status status = number_in_shard(table, &shard->set, budget, sorted + starts[at], sorted_hashes + starts[at],
                                           starts[at + 1] - starts[at], found + starts[at], error);
        hc_lock_release(&shard->lock);
        HC_TRY(status);
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = found[places[i]];
    return HC_OK;
}

hc_status hc_key_table_number(hc_key_table *table, hc_budget *budget, const hc_view *forms, size_t count,
                              uint64_t *numbers, hc_error *error)
{
    for (size_t done = 0; done < count; done += BLOCK)
        HC_TRY(number_block(table, budget, forms + done, HC_MIN(count - done, BLOCK), numbers + done, error));
    return HC_OK;
}

void hc_key_table_free(hc_key_table *table, hc_budget *budget)
{
    for (size_t at = 0; at < HC_KEY_SHARDS; at++)
        hc_text_set_free(budget, &table->shards[at].set);
}

bool hc_key_table_next(const hc_key_table *table, hc_key_cursor *cursor)
{
    for (; cursor->shard < HC_KEY_SHARDS; cursor->shard++, cursor->position = 0) {
        const hc_text_set *set = &table->shards[cursor->shard].set;
        if (cursor->position < set->entries_size) {
            cursor->form = hc_text_set_next(set, &cursor->position);
            cursor->number = hc_load_le32(cursor->form.data + cursor->form.size) - 1;
            return true;
        }
    }
    return false;
}
