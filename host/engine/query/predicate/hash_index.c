#include "engine/query/predicate/hash_index.h"

#include <stdlib.h>

enum {
    /* 16 bits for each slot let about one absent key in 40 pass the bitmap. */
    LOG_BITS_PER_SLOT = 4,
    LEAST_LOG_BITS = 12
};

hc_status hc_hash_index_create(size_t capacity, hc_hash_index *index, hc_error *error)
{
    unsigned log_slots = 2;
    while ((size_t)1 << log_slots < 2 * capacity)
        log_slots++;
    unsigned log_bits = HC_MAX(log_slots + LOG_BITS_PER_SLOT, LEAST_LOG_BITS);
    *index = (hc_hash_index){calloc((size_t)1 << (log_bits - 6), sizeof *index->bitmap),
                             calloc((size_t)1 << log_slots, sizeof *index->slots), 64 - log_bits, 64 - log_slots};
    return index->bitmap && index->slots ? HC_OK : hc_fail_no_memory(error);
}

void hc_hash_index_free(hc_hash_index *index)
{
    free(index->bitmap);
    free(index->slots);
    *index = (hc_hash_index){0};
}

void hc_hash_index_add(hc_hash_index *index, uint64_t key, size_t place)
{
    uint64_t hash = hc_hash_of_key(key);
    uint64_t bit = hash >> index->bitmap_shift;
    index->bitmap[bit / 64] |= UINT64_C(1) << bit % 64;
    size_t slot = hash >> index->slot_shift;
    while (index->slots[slot].place_and_one)
        slot = (slot + 1) & UINT64_MAX >> index->slot_shift;
    index->slots[slot] = (hc_index_slot){(uint32_t)(hash >> 16), (uint32_t)place + 1};
}
