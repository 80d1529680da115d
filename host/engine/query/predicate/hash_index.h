/* From 64-bit keys to the places of items in a list. Several items may have one key.
 *
 * Most keys that are looked up are not there. So a bitmap, small enough for the nearest cache, is asked first. */
#ifndef HC_ENGINE_QUERY_PREDICATE_HASH_INDEX_H
#define HC_ENGINE_QUERY_PREDICATE_HASH_INDEX_H

#include "base/error.h"

typedef struct {
    uint32_t check;         /* more bits of the key's hash */
    uint32_t place_and_one; /* 0 in a free slot */
} hc_index_slot;

typedef struct {
    uint64_t *bitmap;
    hc_index_slot *slots; /* open addressing, at most half full */
    unsigned bitmap_shift;
    unsigned slot_shift;
} hc_hash_index;

#define HC_NO_PLACE SIZE_MAX

/* For at most `capacity` keys. */
hc_status hc_hash_index_create(size_t capacity, hc_hash_index *index, hc_error *error);
void hc_hash_index_free(hc_hash_index *index);
void hc_hash_index_add(hc_hash_index *index, uint64_t key, size_t place);

/* The bits of a double lie mostly in its high half, which a product alone would not spread. */
static inline uint64_t hc_hash_of_key(uint64_t key)
{
    return (key ^ key >> 32) * HC_SPREAD;
}

static inline bool hc_hash_index_may_hold(const hc_hash_index *index, uint64_t key)
{
    uint64_t bit = hc_hash_of_key(key) >> index->bitmap_shift;
    return index->bitmap[bit / 64] >> bit % 64 & 1;
}

/* Gives each item of the key in turn, and then HC_NO_PLACE. Rarely it gives another key's item too, so the caller
 * compares. `*probes` starts at 0. */
static inline size_t hc_hash_index_next(const hc_hash_index *index, uint64_t key, size_t *probes)
{
    uint64_t hash = hc_hash_of_key(key);
    for (;;) {
        hc_index_slot slot =
            index->slots[((hash >> index->slot_shift) + (*probes)++) & UINT64_MAX >> index->slot_shift];
        if (!slot.place_and_one || slot.check == (uint32_t)(hash >> 16))
            return (size_t)slot.place_and_one - 1;
    }
}

static inline uint64_t hc_key_of_real(double number)
{
    return hc_load_le64(&number);
}

static inline uint64_t hc_fold_product(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)a * (b ^ HC_SPREAD);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Blind to letter case, as a UUID is. It reads at least eight bytes. */
static inline uint64_t hc_key_of_text(hc_view text)
{
    const uint64_t small = UINT64_C(0x2020202020202020);
    uint64_t first = hc_load_le64(text.data) | small;
    if (text.size < 8)
        return first & ((UINT64_C(1) << 8 * text.size) - 1);
    /* Words are taken in pairs from both ends, and the last pair may overlap. */
    const uint8_t *last = text.data + text.size - 8;
    uint64_t key = hc_fold_product(first, hc_load_le64(last) | small) + text.size;
    for (size_t at = 8; 2 * at < text.size; at += 8)
        key = hc_fold_product((hc_load_le64(text.data + at) | small) + key, hc_load_le64(last - at) | small);
    return key;
}

#endif
