/* Up to 14 hashes are a plain list. More go into a table of buckets, each one cache line of 8 slots that fill from
 * the front, with 0 for an empty slot; a full bucket spills into the next. One vector compare searches a bucket, and
 * no branch depends on whether the hash was new.
 *
 * A borrowed set is a plain list of any length, in memory that is not its own. */
#include "sketch/sets/hash_set.h"

#include <stdlib.h>

#include "base/isa.h"
#include "base/memory/states.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    BUCKET_SLOTS = 8,
    LEAST_LIST_BITS = 2,
    LEAST_TABLE_BITS = 5,
    MOST_TABLE_BITS = 40, /* as many as `count` has */
    LONG_RUN = 256,
    FEW = 1024, /* hashes, among which one that is new is mostly followed by repeats */
    STEP_AMONG_FEW = 64,
    PREFETCH_DISTANCE = 24
};

static bool is_list(unsigned size_bits)
{
    return size_bits < LEAST_TABLE_BITS || size_bits == HC_BORROWED_SET;
}

/* Short lists are two short of a power of two, which leaves room for malloc's header. */
static size_t capacity_of(unsigned size_bits)
{
    if (size_bits == 0 || size_bits == HC_BORROWED_SET)
        return 0;
    return ((size_t)1 << size_bits) - (is_list(size_bits) ? 2 : 0);
}

static size_t slots_of(unsigned size_bits)
{
    size_t capacity = capacity_of(size_bits);
    return is_list(size_bits) ? capacity : capacity + capacity / 4;
}

void hc_hash_set_free(hc_budget *budget, hc_hash_set *set)
{
    if (!hc_hash_set_is_borrowed(set))
        hc_state_free(budget, set->state, slots_of(set->size_bits) * sizeof(uint64_t));
    *set = (hc_hash_set){0};
}

/* The multiplier spreads hashes whose top bits are alike, as those of a `kmv` sample are. */
static inline uint64_t *home_bucket(uint64_t *slots, size_t buckets, uint64_t hash)
{
    uint64_t spread = hash * HC_SPREAD;
    return slots + BUCKET_SLOTS * (size_t)((__uint128_t)spread * buckets >> 64);
}

/* The first slot that holds the hash or nothing; BUCKET_SLOTS if there is none. */
typedef unsigned bucket_search(const uint64_t *bucket, uint64_t hash);

static inline unsigned search_portable(const uint64_t *bucket, uint64_t hash)
{
    unsigned passed = 0;
    while (passed < BUCKET_SLOTS && bucket[passed] != hash && bucket[passed] != 0)
        passed++;
    return passed;
}

/* The slot that holds the hash, or the empty one where it belongs. */
HC_ALWAYS_INLINE uint64_t *find(bucket_search *search, uint64_t *slots, size_t buckets, uint64_t hash)
{
    uint64_t *bucket = home_bucket(slots, buckets, hash);
    for (;;) {
        unsigned slot = search(bucket, hash);
        if (slot < BUCKET_SLOTS)
            return bucket + slot;
        bucket += BUCKET_SLOTS;
        if (bucket == slots + buckets * BUCKET_SLOTS)
            bucket = slots;
    }
}

HC_ALWAYS_INLINE void prefetch_bucket(const uint64_t *bucket)
{
    /* A small table comes from malloc, so its buckets may straddle two lines. */
    __builtin_prefetch(bucket);
    __builtin_prefetch(bucket + BUCKET_SLOTS - 1);
}

HC_ALWAYS_INLINE void insert_with(bucket_search *search, hc_hash_set *set, const uint64_t *hashes, size_t count)
{
    uint64_t *slots = set->state;
    size_t buckets = slots_of(set->size_bits) / BUCKET_SLOTS;
    size_t added = 0;
    for (size_t i = 0; i < HC_MIN(count, PREFETCH_DISTANCE); i++)
        prefetch_bucket(home_bucket(slots, buckets, hashes[i]));
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            prefetch_bucket(home_bucket(slots, buckets, hashes[i + PREFETCH_DISTANCE]));
        uint64_t hash = hashes[i];
        if (__builtin_expect(hash == 0, 0)) {
            added += !set->has_zero;
            set->has_zero = 1;
            continue;
        }
        uint64_t *slot = find(search, slots, buckets, hash);
        added += *slot == 0;
        *slot = hash;
    }
    set->count += added;
}

/* How many at the front are in the table already. Inserting them would write their buckets again, and a vector that is
 * read from a bucket just written has to wait for the cache. */
HC_ALWAYS_INLINE size_t count_known_with(bucket_search *search, const hc_hash_set *set, const uint64_t *hashes,
                                         size_t count)
{
    size_t buckets = slots_of(set->size_bits) / BUCKET_SLOTS;
    size_t known = 0;
    while (known < count && *find(search, set->state, buckets, hashes[known]))
        known++;
    return known;
}

#ifdef HC_X86
HC_TARGET_AVX2 static inline unsigned stops_in_half(const uint64_t *half, __m256i hash)
{
    __m256i slots = _mm256_loadu_si256((const __m256i *)half);
    __m256i stops = _mm256_or_si256(_mm256_cmpeq_epi64(slots, hash), _mm256_cmpeq_epi64(slots, _mm256_setzero_si256()));
    return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(stops));
}

HC_TARGET_AVX2 static inline unsigned search_avx2(const uint64_t *bucket, uint64_t hash)
{
    __m256i wanted = _mm256_set1_epi64x((long long)hash);
    return _tzcnt_u32(stops_in_half(bucket, wanted) | stops_in_half(bucket + 4, wanted) << 4 | 1U << BUCKET_SLOTS);
}

HC_TARGET_AVX2 static size_t count_known_avx2(const hc_hash_set *set, const uint64_t *hashes, size_t count)
{
    return count_known_with(search_avx2, set, hashes, count);
}

HC_TARGET_AVX2 static void insert_avx2(hc_hash_set *set, const uint64_t *hashes, size_t count)
{
    insert_with(search_avx2, set, hashes, count);
}
#endif

static void insert_into_list(hc_hash_set *set, const uint64_t *hashes, size_t count)
{
    uint64_t *list = set->state;
    size_t size = set->count;
    for (size_t i = 0; i < count; i++) {
        bool is_known = false;
        for (size_t at = 0; at < size; at++)
            is_known |= list[at] == hashes[i];
        list[size] = hashes[i];
        size += !is_known;
    }
    set->count = size;
}

static size_t count_known(const hc_hash_set *set, const uint64_t *hashes, size_t count)
{
#ifdef HC_X86
    if (hc_best_isa() >= HC_ISA_AVX2)
        return count_known_avx2(set, hashes, count);
#endif
    return count_known_with(search_portable, set, hashes, count);
}

/* There is room for all of them. */
static void insert(hc_hash_set *set, const uint64_t *hashes, size_t count)
{
    if (is_list(set->size_bits))
        insert_into_list(set, hashes, count);
#ifdef HC_X86
    else if (hc_best_isa() >= HC_ISA_AVX2)
        insert_avx2(set, hashes, count);
#endif
    else
        insert_with(search_portable, set, hashes, count);
}

bool hc_hash_set_next(const hc_hash_set *set, hc_hash_block *block)
{
    const uint64_t *slots = set->state;
    bool is_table = !is_list(set->size_bits);
    size_t end = is_table ? slots_of(set->size_bits) : (size_t)set->count;
    if (block->position >= end)
        return false;
    size_t count = block->position == 0 && set->has_zero;
    block->hashes[0] = 0;
    end = HC_MIN(end, block->position + HC_LENGTH(block->hashes) - 1);
    for (size_t at = block->position; is_table && at < end; at++) {
        block->hashes[count] = slots[at];
        count += slots[at] != 0;
    }
    if (!is_table) {
        count = end - block->position;
        memcpy(block->hashes, slots + block->position, count * sizeof *slots);
    }
    block->position = end;
    block->count = count;
    return true;
}

static void insert_all(hc_hash_set *set, const hc_hash_set *other)
{
    hc_hash_block block;
    for (block.position = 0; hc_hash_set_next(other, &block);)
        insert(set, block.hashes, block.count);
}

/* A set's hashes all differ, and often come bucket after bucket. Searching for each would wait for the store before it,
 * so the new table's buckets are counted instead. */
static hc_status move_to_table(hc_hash_set *table, const hc_hash_set *old, hc_error *error)
{
    uint64_t *slots = table->state;
    size_t buckets = slots_of(table->size_bits) / BUCKET_SLOTS;
    uint8_t *fills = HC_TRY_ALLOC(calloc(buckets + 1, sizeof *fills), error);
    hc_hash_block block;
    for (block.position = 0; hc_hash_set_next(old, &block);)
        for (size_t i = 0; i < block.count; i++) {
            if (__builtin_expect(!block.hashes[i], 0)) {
                table->has_zero = 1;
                continue;
            }
            size_t bucket = (size_t)(home_bucket(slots, buckets, block.hashes[i]) - slots) / BUCKET_SLOTS;
            while (fills[bucket] == BUCKET_SLOTS)
                bucket = bucket + 1 < buckets ? bucket + 1 : 0;
            slots[bucket * BUCKET_SLOTS + fills[bucket]++] = block.hashes[i];
        }
    free(fills);
    table->count = old->count;
    return HC_OK;
}

static hc_status rebuild(hc_budget *budget, hc_hash_set *set, size_t count, hc_error *error)
{
    unsigned size_bits = LEAST_LIST_BITS;
    while (size_bits < MOST_TABLE_BITS && capacity_of(size_bits) < count)
        size_bits++;
    hc_hash_set grown = {.size_bits = size_bits};
    HC_TRY(hc_state_alloc(budget, slots_of(size_bits) * sizeof(uint64_t), &grown.state, error));
    if (is_list(size_bits) || !set->count) {
        insert_all(&grown, set);
    } else if (move_to_table(&grown, set, error) != HC_OK) {
        hc_hash_set_free(budget, &grown);
        return HC_OUT_OF_MEMORY;
    }
    hc_hash_set_free(budget, set);
    *set = grown;
    return HC_OK;
}

hc_status hc_hash_set_reserve(hc_budget *budget, hc_hash_set *set, size_t count, hc_error *error)
{
    return count <= capacity_of(set->size_bits) ? HC_OK
                                                : rebuild(budget, set, HC_MAX(count, (size_t)set->count), error);
}

hc_status hc_hash_set_own(hc_budget *budget, hc_hash_set *set, hc_error *error)
{
    return hc_hash_set_is_borrowed(set) ? rebuild(budget, set, set->count, error) : HC_OK;
}

static bool list_holds(const hc_hash_set *set, uint64_t hash)
{
    const uint64_t *list = set->state;
    for (size_t at = 0; at < set->count; at++)
        if (list[at] == hash)
            return true;
    return false;
}

size_t hc_hash_set_size(const hc_hash_set *set)
{
    return (hc_hash_set_is_borrowed(set) ? (size_t)set->count : slots_of(set->size_bits)) * sizeof(uint64_t);
}

/* How many hashes surely fit. A table may run an eighth over its capacity, so that a full one takes them in bulk. */
static size_t room_in(const hc_hash_set *set)
{
    size_t capacity = capacity_of(set->size_bits);
    return capacity + (is_list(set->size_bits) ? 0 : capacity / 8) - (size_t)set->count;
}

hc_status hc_small_set_add(hc_budget *budget, hc_hash_set *set, size_t most, const uint64_t *hashes, size_t count,
                           size_t *taken, hc_error *error)
{
    HC_TRY(hc_hash_set_own(budget, set, error));
    /* Searching a list is a branch that cannot be predicted, so a long run pays for the smallest table. */
    if (count >= LONG_RUN && is_list(set->size_bits))
        HC_TRY(hc_hash_set_reserve(budget, set, capacity_of(LEAST_TABLE_BITS - 1) + 1, error));
    size_t done = 0;
    while (done < count && set->count <= most) {
        size_t needed = set->count;
        if (room_in(set) == 0 && is_list(set->size_bits)) {
            if (list_holds(set, hashes[done])) {
                done++;
                continue;
            }
            needed++;
        }
        HC_TRY(hc_hash_set_reserve(budget, set, needed, error));
        bool has_few = count >= LONG_RUN && set->count <= FEW;
        done += has_few ? count_known(set, hashes + done, count - done) : 0;
        size_t step = HC_MIN(HC_MIN(count - done, room_in(set)), has_few ? STEP_AMONG_FEW : SIZE_MAX);
        insert(set, hashes + done, step);
        done += step;
    }
    *taken = done;
    return HC_OK;
}

hc_status hc_hash_set_add(hc_budget *budget, hc_hash_set *set, const uint64_t *hashes, size_t count, hc_error *error)
{
    size_t taken;
    return hc_small_set_add(budget, set, SIZE_MAX, hashes, count, &taken, error);
}

static hc_status copy_set(hc_budget *budget, hc_hash_set *set, const hc_hash_set *other, hc_error *error)
{
    size_t size = slots_of(other->size_bits) * sizeof(uint64_t);
    void *state;
    HC_TRY(hc_state_take(budget, size, &state, error));
    memcpy(state, other->state, size);
    *set = *other;
    set->state = state;
    return HC_OK;
}

hc_status hc_hash_set_merge(hc_budget *budget, hc_hash_set *set, const hc_hash_set *other, hc_error *error)
{
    if (other->count == 0)
        return HC_OK;
    if (!set->state && hc_hash_set_is_borrowed(other)) {
        hc_hash_set copy = *other;
        HC_TRY(hc_hash_set_own(budget, &copy, error));
        *set = copy;
        return HC_OK;
    }
    if (!set->state)
        return copy_set(budget, set, other, error);
    if (is_list(other->size_bits))
        return hc_hash_set_add(budget, set, other->state, other->count, error);
    HC_TRY(hc_hash_set_reserve(budget, set, (size_t)set->count + (size_t)other->count, error));
    insert_all(set, other);
    return HC_OK;
}
