/* The two passes of a counting sort of 64-bit words. hc_sizes_to_starts goes between them.
 *
 * Many processors, and most under a hypervisor, let no load pass a store whose address is not yet known. So these take
 * a few items in a step, and load all that the step needs before they store anything. That halves their time. */
#ifndef HC_BASE_COUNTING_SORT_H
#define HC_BASE_COUNTING_SORT_H

#include "base/isa.h"
#include "base/view.h"

#define HC_SORT_STEP 4
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name that is declared
#define HC_FOR_STEP(index) _Pragma("GCC unroll 4") for (size_t index = 0; index < HC_SORT_STEP; index++)

/* An item's bucket is a digit of its word; or, if `mask` is 0, its number. */
typedef struct {
    const uint32_t *numbers;
    uint64_t least; /* the digit is (word - least) >> shift & mask */
    unsigned shift;
    uint64_t mask;
} hc_sort_key;

HC_ALWAYS_INLINE size_t hc_sort_bucket(hc_sort_key by, const uint8_t *words, size_t index)
{
    return by.mask ? (hc_load_le64(words + index * sizeof(uint64_t)) - by.least) >> by.shift & by.mask
                   : by.numbers[index];
}

HC_ALWAYS_INLINE void hc_count_buckets(hc_sort_key by, const void *words, size_t count, size_t *sizes)
{
    size_t done = 0;
    for (; done + HC_SORT_STEP <= count; done += HC_SORT_STEP) {
        size_t buckets[HC_SORT_STEP];
        HC_FOR_STEP (i)
            buckets[i] = hc_sort_bucket(by, words, done + i);
        HC_FOR_STEP (i)
            sizes[buckets[i]]++;
    }
    for (; done < count; done++)
        sizes[hc_sort_bucket(by, words, done)]++;
}

/* Moves each bucket's entry of `next` from its start to its end. The words may be unaligned. */
HC_ALWAYS_INLINE void hc_move_to_buckets(hc_sort_key by, const void *words, size_t count, size_t *next,
                                         uint64_t *sorted)
{
    const uint8_t *bytes = words;
    size_t done = 0;
    for (; done + HC_SORT_STEP <= count; done += HC_SORT_STEP) {
        size_t places[HC_SORT_STEP];
        uint64_t moved[HC_SORT_STEP];
        HC_FOR_STEP (i) {
            places[i] = hc_sort_bucket(by, words, done + i);
            moved[i] = hc_load_le64(bytes + (done + i) * sizeof *moved);
        }
        HC_FOR_STEP (i)
            places[i] = next[places[i]]++;
        HC_FOR_STEP (i) {
            sorted[places[i]] = moved[i];
            /* The processor follows a few streams by itself, but not one for each bucket. */
            if (!by.mask)
                __builtin_prefetch((uint8_t *)&sorted[places[i]] + HC_CACHE_LINE, 1);
        }
    }
    for (; done < count; done++)
        sorted[next[hc_sort_bucket(by, words, done)]++] = hc_load_le64(bytes + done * sizeof *sorted);
}

#endif
