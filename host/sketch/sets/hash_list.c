/* A set of hashes in ascending order, which is how files store it. */
#include "base/counting_sort.h"
#include "base/cursor.h"
#include "base/memory/states.h"
#include "sketch/sets/hash_set.h"

enum {
    MOST_FOR_INSERTION = 24,
    MOST_IN_CACHE = 16383,
    WANTED_IN_CACHE = 4096,
    MOST_DIGIT_BITS = 9,
    SPARE_BITS = 5, /* sorting by so many more bits than the count has leaves few hashes out of place */
    MOVES_PER_HASH = 8
};

/* `from` may be `into`. Gives up after `most_moves`, with all the hashes in `into`, and returns whether it has
 * finished. */
static bool insertion_sort(const uint64_t *from, uint64_t *into, size_t count, size_t most_moves)
{
    uint64_t greatest = 0;
    for (size_t i = 0, moves = 0; i < count; i++) {
        uint64_t hash = from[i];
        if (__builtin_expect(greatest <= hash, 1)) {
            into[i] = greatest = hash;
            continue;
        }
        size_t at = i;
        for (; at > 0 && into[at - 1] > hash; at--)
            into[at] = into[at - 1];
        into[at] = hash;
        if ((moves += i - at) > most_moves) {
            memmove(into + i + 1, from + i + 1, (count - i - 1) * sizeof *into);
            return false;
        }
    }
    return true;
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* The hashes of a sample, or of one bucket, lie in a narrow range. */
typedef struct {
    uint64_t least;
    unsigned bits; /* of the greatest less the least */
} hash_range;

static hash_range range_of(const uint64_t *hashes, size_t count)
{
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    /* From both ends, which halves the chain of comparisons. */
    for (size_t i = 0; 2 * i < count; i++) {
        uint64_t lesser = HC_MIN(hashes[i], hashes[count - 1 - i]);
        least = HC_MIN(least, lesser);
        greatest = HC_MAX(greatest, hashes[i] ^ hashes[count - 1 - i] ^ lesser);
    }
    return (hash_range){least, bit_length(greatest - least)};
}

static hc_sort_key digit_at(uint64_t least, unsigned shift, unsigned bits)
{
    hc_sort_key by = {NULL, least, shift, (UINT64_C(1) << bits) - 1};
    if (!by.mask)
        __builtin_unreachable();
    return by;
}

/* Two digits leave each hash next to its place, unless they are far from evenly spread. They come from `hashes` or from
 * `spare`, and end in `hashes`, sorted or not. */
static bool sort_in_cache(uint64_t *hashes, uint64_t *spare, bool are_in_spare, size_t count, hash_range range)
{
    uint64_t *from = are_in_spare ? spare : hashes;
    uint64_t *between = are_in_spare ? hashes : spare;
    unsigned digit_bits = HC_MIN((bit_length(count) + SPARE_BITS) / 2, range.bits / 2);
    if (count > MOST_FOR_INSERTION && digit_bits) {
        hc_sort_key low = digit_at(range.least, range.bits - 2 * digit_bits, digit_bits);
        hc_sort_key high = digit_at(range.least, range.bits - digit_bits, digit_bits);
        size_t low_ends[1 << MOST_DIGIT_BITS];
        size_t high_ends[1 << MOST_DIGIT_BITS];
        memset(low_ends, 0, sizeof *low_ends << digit_bits);
        memset(high_ends, 0, sizeof *high_ends << digit_bits);
        hc_count_buckets(low, from, count, low_ends);
        hc_count_buckets(high, from, count, high_ends);
        hc_sizes_to_starts(low_ends, low.mask + 1);
        hc_sizes_to_starts(high_ends, high.mask + 1);
        hc_move_to_buckets(low, from, count, low_ends, between);
        hc_move_to_buckets(high, between, count, high_ends, from);
    }
    return insertion_sort(from, hashes, count, count > MOST_FOR_INSERTION ? MOVES_PER_HASH * count : SIZE_MAX);
}

/* Hashes are split by their highest digit until they fit the cache. Each split takes some bits, which bounds the
 * recursion. */
static void split_and_sort(uint64_t *hashes, uint64_t *spare, size_t count)
{
    hash_range range = range_of(hashes, count);
    unsigned digit_bits = HC_MIN(HC_MIN(bit_length(count / WANTED_IN_CACHE) + 1, MOST_DIGIT_BITS), range.bits);
    if (!digit_bits)
        return;
    hc_sort_key by = digit_at(range.least, range.bits - digit_bits, digit_bits);
    size_t ends[1 << MOST_DIGIT_BITS];
    memset(ends, 0, sizeof *ends << digit_bits);
    hc_count_buckets(by, hashes, count, ends);
    hc_sizes_to_starts(ends, by.mask + 1);
    hc_move_to_buckets(by, hashes, count, ends, spare);
    for (size_t digit = 0, start = 0; digit <= by.mask; start = ends[digit++]) {
        size_t size = ends[digit] - start;
        if (size > MOST_IN_CACHE)
            memcpy(hashes + start, spare + start, size * sizeof *hashes);
        if (size > MOST_IN_CACHE || !sort_in_cache(hashes + start, spare + start, true, size,
                                                   (hash_range){by.least + (digit << by.shift), by.shift}))
            split_and_sort(hashes + start, spare + start, size);
    }
}

void hc_sort_hashes(uint64_t *hashes, uint64_t *spare, size_t count)
{
    if (count > MOST_IN_CACHE || !sort_in_cache(hashes, spare, false, count, range_of(hashes, count)))
        split_and_sort(hashes, spare, count);
}

hc_status hc_hash_set_sort(hc_budget *budget, const hc_hash_set *set, hc_sorted_hashes *sorted, hc_error *error)
{
    size_t count = set->count;
    sorted->hashes = sorted->few;
    sorted->count = 0;
    sorted->allocated = 0;
    if (2 * count > HC_LENGTH(sorted->few)) {
        void *memory;
        HC_TRY(hc_state_alloc(budget, 2 * count * sizeof(uint64_t), &memory, error));
        sorted->hashes = memory;
        sorted->allocated = 2 * count * sizeof(uint64_t);
    }
    hc_hash_block block;
    for (block.position = 0; hc_hash_set_next(set, &block); sorted->count += block.count)
        memcpy(sorted->hashes + sorted->count, block.hashes, block.count * sizeof(uint64_t));
    hc_sort_hashes(sorted->hashes, sorted->hashes + count, sorted->count);
    return HC_OK;
}

void hc_sorted_hashes_free(hc_budget *budget, hc_sorted_hashes *sorted)
{
    if (sorted->allocated)
        hc_state_free(budget, sorted->hashes, sorted->allocated);
    sorted->allocated = 0;
}

hc_status hc_hash_set_append(hc_budget *budget, const hc_hash_set *set, size_t most, hc_buffer *bytes, hc_error *error)
{
    hc_sorted_hashes sorted;
    HC_TRY(hc_hash_set_sort(budget, set, &sorted, error));
    hc_status status = hc_buffer_append(bytes, sorted.hashes, HC_MIN(sorted.count, most) * sizeof(uint64_t), error);
    hc_sorted_hashes_free(budget, &sorted);
    return status;
}

hc_status hc_hash_set_encode(hc_budget *budget, const hc_hash_set *set, size_t most, hc_buffer *bytes, hc_error *error)
{
    HC_TRY(hc_buffer_append_varint(bytes, HC_MIN((size_t)set->count, most) + 1, error));
    return hc_hash_set_append(budget, set, most, bytes, error);
}

hc_status hc_take_unchecked_hashes(hc_view *cursor, size_t most, hc_view *list, hc_error *error)
{
    uint64_t count;
    HC_TRY(hc_take_shortest_varint(cursor, &count, error));
    if (count-- == 0)
        return hc_fail(error, HC_BAD_INPUT, "a sketch holds registers, but its kind has none");
    if (count > HC_MIN(most, SIZE_MAX / sizeof(uint64_t)))
        return hc_fail(error, HC_BAD_INPUT, "a sketch lists %" PRIu64 " hashes, more than its size allows", count);
    return hc_take(cursor, count * sizeof(uint64_t), list, error);
}

hc_status hc_check_ascending(hc_view list, hc_error *error)
{
    for (size_t at = sizeof(uint64_t); at < list.size; at += sizeof(uint64_t))
        if (hc_load_le64(list.data + at) <= hc_load_le64(list.data + at - sizeof(uint64_t)))
            return hc_fail(error, HC_BAD_INPUT, "a sketch's hashes are not in ascending order");
    return HC_OK;
}

hc_status hc_take_hash_list(hc_view *cursor, size_t most, hc_view *list, hc_error *error)
{
    HC_TRY(hc_take_unchecked_hashes(cursor, most, list, error));
    return hc_check_ascending(*list, error);
}

hc_status hc_hash_set_decode(hc_budget *budget, hc_view *cursor, size_t most, hc_hash_set *set, hc_error *error)
{
    hc_view list;
    HC_TRY(hc_take_hash_list(cursor, most, &list, error));
    return hc_hash_set_add_list(budget, set, list, error);
}

hc_status hc_hash_set_add_list(hc_budget *budget, hc_hash_set *set, hc_view list, hc_error *error)
{
    HC_TRY(hc_hash_set_reserve(budget, set, list.size / sizeof(uint64_t), error));
    uint64_t aligned[512];
    for (size_t at = 0; at < list.size; at += sizeof aligned) {
        size_t size = HC_MIN(sizeof aligned, list.size - at);
        memcpy(aligned, list.data + at, size);
        HC_TRY(hc_hash_set_add(budget, set, aligned, size / sizeof *aligned, error));
    }
    return HC_OK;
}
