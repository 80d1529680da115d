/* A set of hashes in ascending order, which is how files store it. */
#include "base/cursor.h"
#include "base/memory/states.h"
#include "sketch/sets/hash_set.h"

enum {
    FEWEST_FOR_RADIX = 8,
    MOST_FOR_INSERTION = 31, /* all ones, so that the OR of sizes exceeds it only if a size does */
    MOST_DIGIT_BITS = 11
};

static void insertion_sort(uint64_t *hashes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t hash = hashes[i];
        size_t at = i;
        for (; at > 0 && hashes[at - 1] > hash; at--)
            hashes[at] = hashes[at - 1];
        hashes[at] = hash;
    }
}

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Copies by one pass of a bubble sort, which has no branch to mispredict, and leaves few neighbours out of order. */
static void copy_nearly_sorted(const uint64_t *from, uint64_t *to, size_t count)
{
    uint64_t greatest = from[0];
    for (size_t i = 1; i < count; i++) {
        to[i - 1] = HC_MIN(from[i], greatest);
        greatest = HC_MAX(from[i], greatest);
    }
    to[count - 1] = greatest;
}

/* Radix sort from the highest bit in which the hashes differ. They are evenly spread, so one pass usually leaves
 * each next to its place. Every level that goes deeper takes at least 6 bits, which bounds the recursion. */
// NOLINTNEXTLINE(misc-no-recursion)
void hc_sort_hashes(uint64_t *hashes, uint64_t *spare, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; count >= FEWEST_FOR_RADIX && i < count; i++)
        differing |= hashes[i] ^ hashes[0];
    if (differing) {
        unsigned digit_bits = HC_MIN(HC_MIN(bit_length(count), MOST_DIGIT_BITS), bit_length(differing));
        unsigned shift = bit_length(differing) - digit_bits;
        size_t digits = (size_t)1 << digit_bits;
        size_t starts[(1 << MOST_DIGIT_BITS) + 1];
        memset(starts, 0, (digits + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[hashes[i] >> shift & (digits - 1)]++;
        size_t any_size = 0;
        for (size_t digit = 0, end = 0; digit <= digits; digit++) {
            any_size |= starts[digit];
            starts[digit] = end += starts[digit];
        }
        for (size_t i = 0; i < count; i++)
            spare[--starts[hashes[i] >> shift & (digits - 1)]] = hashes[i];
        for (size_t digit = 0; any_size > MOST_FOR_INSERTION && digit < digits; digit++)
            if (starts[digit + 1] - starts[digit] > MOST_FOR_INSERTION)
                hc_sort_hashes(spare + starts[digit], hashes, starts[digit + 1] - starts[digit]);
        copy_nearly_sorted(spare, hashes, count);
    }
    insertion_sort(hashes, count);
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
