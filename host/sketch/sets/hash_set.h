/* A set of 64-bit hashes: the small sets, the sample of `kmv`, and the integers of `exact`. */
#ifndef HC_SKETCH_SETS_HASH_SET_H
#define HC_SKETCH_SETS_HASH_SET_H

#include "sketch/sketch.h"

/* It uses the sketch's own fields, so that a group of ten IDs needs only one small block. All zeros is empty. */
typedef hc_sketch hc_hash_set;

enum {
    HC_BORROWED_SET = 255 /* in `size_bits` */
};

/* Distinct hashes, at least one, in memory that outlasts the set. */
static inline hc_hash_set hc_borrowed_set(uint64_t *hashes, size_t count)
{
    /* As one word, with `count` in its low bits. Compilers store the fields in parts and then load the whole, which
     * must wait until every earlier store has reached the cache. */
    static const hc_hash_set empty = {.size_bits = HC_BORROWED_SET};
    uint64_t fields = hc_load_le64(&empty.state + 1) | count;
    hc_hash_set set = {hashes};
    memcpy(&set.state + 1, &fields, sizeof fields);
    return set;
}

static inline bool hc_hash_set_is_borrowed(const hc_hash_set *set)
{
    return set->size_bits == HC_BORROWED_SET;
}

/* Gives a borrowed set a copy of its own. Every function that changes a set does so first. */
hc_status hc_hash_set_own(hc_budget *budget, hc_hash_set *set, hc_error *error);
void hc_hash_set_free(hc_budget *budget, hc_hash_set *set);

/* For a set of at most `most`: adds from the front of `hashes`, and stops early once the set holds more. */
hc_status hc_small_set_add(hc_budget *budget, hc_hash_set *set, size_t most, const uint64_t *hashes, size_t count,
                           size_t *taken, hc_error *error);
hc_status hc_hash_set_add(hc_budget *budget, hc_hash_set *set, const uint64_t *hashes, size_t count, hc_error *error);
/* Makes room for `count` in all. Needed before adding in another set's order, which would crowd the first buckets. */
hc_status hc_hash_set_reserve(hc_budget *budget, hc_hash_set *set, size_t count, hc_error *error);
hc_status hc_hash_set_merge(hc_budget *budget, hc_hash_set *set, const hc_hash_set *other, hc_error *error);

/* Its bytes in memory, borrowed or not. */
size_t hc_hash_set_size(const hc_hash_set *set);

/* Returns how many have passed. `passed` has room for all, and may be `hashes`. */
static inline size_t hc_copy_hashes_up_to(uint64_t limit, const uint64_t *hashes, size_t count, uint64_t *passed)
{
    size_t passed_count = 0;
    for (size_t i = 0; i < count; i++) {
        passed[passed_count] = hashes[i];
        passed_count += hashes[i] <= limit;
    }
    return passed_count;
}

/* Reads a set a block at a time, in no useful order. Start with `position` at zero. */
typedef struct {
    size_t position;
    size_t count;
    uint64_t hashes[1024];
} hc_hash_block;

bool hc_hash_set_next(const hc_hash_set *set, hc_hash_block *block);

/* `spare` has room for as many. */
void hc_sort_hashes(uint64_t *hashes, uint64_t *spare, size_t count);

/* From sorted hashes. Returns how many are left. */
static inline size_t hc_drop_repeats(uint64_t *hashes, size_t count)
{
    size_t distinct = count > 0;
    for (uint64_t i = 1, previous = count ? hashes[0] : 0; i < count; i++) {
        uint64_t hash = hashes[distinct] = hashes[i];
        distinct += hash != previous;
        previous = hash;
    }
    return distinct;
}

/* A set's hashes in ascending order. */
typedef struct {
    uint64_t *hashes;
    size_t count;
    size_t allocated; /* bytes; 0 while `few` is enough */
    uint64_t few[2 * 1024];
} hc_sorted_hashes;

hc_status hc_hash_set_sort(hc_budget *budget, const hc_hash_set *set, hc_sorted_hashes *sorted, hc_error *error);
void hc_sorted_hashes_free(hc_budget *budget, hc_sorted_hashes *sorted);

/* Appends the hashes in ascending order: at most the `most` smallest. */
hc_status hc_hash_set_append(hc_budget *budget, const hc_hash_set *set, size_t most, hc_buffer *bytes, hc_error *error);
/* The same, after their number plus one as a varint. */
hc_status hc_hash_set_encode(hc_budget *budget, const hc_hash_set *set, size_t most, hc_buffer *bytes, hc_error *error);
/* Checks an encoded set, and lends its hashes, which may be unaligned. */
hc_status hc_take_hash_list(hc_view *cursor, size_t most, hc_view *list, hc_error *error);
/* Its two steps. */
hc_status hc_take_unchecked_hashes(hc_view *cursor, size_t most, hc_view *list, hc_error *error);
hc_status hc_check_ascending(hc_view list, hc_error *error);
hc_status hc_hash_set_add_list(hc_budget *budget, hc_hash_set *set, hc_view list, hc_error *error);
hc_status hc_hash_set_decode(hc_budget *budget, hc_view *cursor, size_t most, hc_hash_set *set, hc_error *error);

#endif
