/* A radix sort on a few bytes of the keys at a time, copied beside the pointer: comparing the keys in place costs two
 * cache misses each time. */
#include "base/key_order.h"

#include <stdlib.h>

#include "base/memory/states.h"
#include "base/parallel.h"

enum {
    DIGIT_BYTES = 7,
    GOES_ON = DIGIT_BYTES + 1,
    MOST_FOR_INSERTION = 24,
    MOST_SPLIT_BITS = 10,
    MOST_BUCKETS = 1 << MOST_SPLIT_BITS,
    MOST_DEPTH = 48,            /* bounds the recursion */
    LEAST_PER_THREAD = 1 << 13, /* of entries to sort */
    LEAST_PER_SLICE = 1 << 16,  /* one pass over fewer takes less time than starting a thread for it */
    MOST_SLICES = 64,
    ITEMS_AHEAD = 16
};

typedef struct {
    uint64_t digit;
    const void *item;
} entry;

/* Entries whose keys agree before `offset` in `part`, which is where their digits are taken. */
typedef struct {
    const hc_key_order *order;
    entry *entries;
    entry *spare;
    size_t count;
    size_t part;
    size_t offset;
    unsigned depth;
    size_t part_start; /* in each of the keys, since the parts before it are the same in all */
} range;

static hc_view key_of(const hc_key_order *order, const void *item)
{
    return (hc_view){(const uint8_t *)item + order->key_offset, hc_load_le32(item)};
}

int hc_key_compare(hc_view a, hc_view b)
{
    while (a.size) {
        hc_view left = hc_key_take_part(&a);
        hc_view right = hc_key_take_part(&b);
        int order = left.size && right.size ? hc_view_compare(left, right) : !left.size - !right.size;
        if (order)
            return order;
    }
    return 0;
}

static int compare_items(const void *a, const void *b, void *context)
{
    const hc_key_order *order = context;
    hc_view left = key_of(order, *(void *const *)a);
    hc_view right = key_of(order, *(void *const *)b);
    return order->is_plain ? hc_view_compare(left, right) : hc_key_compare(left, right);
}

static int compare_entries(const void *a, const void *b, void *order)
{
    return compare_items(&((const entry *)a)->item, &((const entry *)b)->item, order);
}

static inline hc_view current_part(const range *at, const void *item)
{
    hc_view rest = hc_view_from(key_of(at->order, item), at->part_start);
    return at->order->is_plain ? rest : hc_key_take_part(&rest);
}

/* The bytes, padded with zeros, and then how many are left, so that a part comes before those that it begins. It reads
 * into the padding of the key's memory. */
static inline uint64_t digit_of(const range *at, const void *item)
{
    hc_view part = current_part(at, item);
    if (!part.size && !at->order->is_plain)
        return UINT64_MAX;
    size_t left = part.size - at->offset;
    return (hc_load_be64(part.data + at->offset) & ~(UINT64_MAX >> 8 * HC_MIN(left, DIGIT_BYTES))) |
           HC_MIN(left, GOES_ON);
}

static void take_digits(const range *whole)
{
    /* Copies, which the stores below cannot change. */
    hc_key_order order = *whole->order;
    range at = *whole;
    at.order = &order;
    size_t first_byte = order.key_offset + at.part_start + at.offset;
    for (size_t i = 0; i < at.count; i++) {
        if (i + ITEMS_AHEAD < at.count) {
            __builtin_prefetch(at.entries[i + ITEMS_AHEAD].item);
            __builtin_prefetch((const uint8_t *)at.entries[i + ITEMS_AHEAD].item + first_byte + DIGIT_BYTES);
        }
        at.entries[i].digit = digit_of(&at, at.entries[i].item);
    }
}

/* For equal digits. False if the keys have ended. */
static bool advance(range *at)
{
    if ((uint8_t)at->entries->digit == GOES_ON) {
        at->offset += DIGIT_BYTES;
        return true;
    }
    hc_view part = current_part(at, at->entries->item);
    at->part_start = (size_t)(part.data + part.size - key_of(at->order, at->entries->item).data);
    at->offset = 0;
    return ++at->part < at->order->key_count;
}

static range part_of(range whole, size_t first, size_t end)
{
    whole.entries += first;
    whole.spare += first;
    whole.count = end - first;
    whole.depth++;
    return whole;
}

static uint64_t bits_unlike(const range *at, uint64_t digit)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < at->count; i++)
        differing |= at->entries[i].digit ^ digit;
    return differing;
}

/* The highest bits in which the digits differ choose a bucket. */
typedef struct {
    unsigned shift;
    size_t buckets;
} split;

static split split_for(uint64_t differing, size_t count)
{
    unsigned length = 64 - (unsigned)__builtin_clzll(differing);
    unsigned bits = HC_MIN(HC_MIN(length, 63 - (unsigned)__builtin_clzll(count)), MOST_SPLIT_BITS);
    return (split){length - bits, (size_t)1 << bits};
}

static void count_buckets(const range *at, split by, size_t *sizes)
{
    memset(sizes, 0, by.buckets * sizeof *sizes);
    for (size_t i = 0; i < at->count; i++)
        sizes[at->entries[i].digit >> by.shift & (by.buckets - 1)]++;
}

static void move_to_buckets(const range *at, split by, size_t *next, entry *into)
{
    for (size_t i = 0; i < at->count; i++)
        into[next[at->entries[i].digit >> by.shift & (by.buckets - 1)]++] = at->entries[i];
}

static void sort_range(range at);

/* Sorts by the digits alone, and then each run of equal ones by the next. */
static void insertion_sort(const range *at)
{
    for (entry *next = at->entries + 1; next < at->entries + at->count; next++) {
        entry moved = *next;
        entry *place = next;
        for (; place > at->entries && place[-1].digit > moved.digit; place--)
            *place = place[-1];
        *place = moved;
    }
    for (size_t first = 0, end = 1; end < at->count; first = end++) {
        while (end < at->count && at->entries[end].digit == at->entries[first].digit)
            end++;
        range run = part_of(*at, first, end);
        if (run.count > 1 && advance(&run)) {
            take_digits(&run);
            sort_range(run);
        }
    }
}

/* The digits have been taken. */
static void sort_range(range at)
{
    if (at.depth >= MOST_DEPTH) {
        qsort_r(at.entries, at.count, sizeof(entry), compare_entries, (void *)at.order);
        return;
    }
    if (at.count <= MOST_FOR_INSERTION) {
        insertion_sort(&at);
        return;
    }
    uint64_t differing;
    while (!(differing = bits_unlike(&at, at.entries->digit))) {
        if (!advance(&at))
            return;
        take_digits(&at);
    }
    split by = split_for(differing, at.count);
    size_t ends[MOST_BUCKETS];
    count_buckets(&at, by, ends);
    hc_sizes_to_starts(ends, by.buckets);
    move_to_buckets(&at, by, ends, at.spare);
    memcpy(at.entries, at.spare, at.count * sizeof(entry));
    for (size_t bucket = 0, start = 0; bucket < by.buckets; start = ends[bucket++])
        if (ends[bucket] - start > 1)
            sort_range(part_of(at, start, ends[bucket]));
}

/* One step of sort_range, with a slice of the entries for each thread. */
typedef struct {
    range at;
    size_t slices;
    const void **items; /* of the whole sort */
    uint64_t first_digit;
    _Atomic uint64_t differing;
    split by;
    size_t (*next)[MOST_BUCKETS]; /* for each slice; the last one's become the buckets' ends */
} team_step;

static range slice_of(const team_step *step, size_t slice)
{
    return part_of(step->at, step->at.count * slice / step->slices, step->at.count * (slice + 1) / step->slices);
}

static range bucket_of(const team_step *step, size_t bucket)
{
    const size_t *ends = step->next[step->slices - 1];
    return part_of(step->at, bucket ? ends[bucket - 1] : 0, ends[bucket]);
}

static size_t threads_for(const range *at, size_t least_each)
{
    return HC_MAX(HC_MIN(HC_MIN(at->order->threads, MOST_SLICES), at->count / least_each), 1);
}

/* More than a thread's share would keep the others waiting. */
static bool needs_the_team(const team_step *step, const range *bucket)
{
    return bucket->count > step->at.count / threads_for(&step->at, LEAST_PER_THREAD) / 2 &&
           threads_for(bucket, LEAST_PER_THREAD) > 1;
}

typedef enum {
    LOAD_ITEMS,
    TAKE_DIGITS,
    COUNT_BUCKETS,
    MOVE_TO_BUCKETS,
    SORT_BUCKET,
    STORE_ITEMS
} action;

typedef struct {
    team_step *step;
    action what;
} team_order;

static hc_status act(void *context, size_t index, size_t thread, hc_error *error)
{
    (void)thread;
    (void)error;
    team_step *step = ((team_order *)context)->step;
    action what = ((team_order *)context)->what;
    range mine = what == SORT_BUCKET ? bucket_of(step, index) : slice_of(step, index);
    size_t first = (size_t)(mine.entries - step->at.entries);
    switch (what) {
    case LOAD_ITEMS:
        for (size_t i = 0; i < mine.count; i++)
            mine.entries[i].item = step->items[first + i];
        break;
    case TAKE_DIGITS:
        take_digits(&mine);
        step->differing |= bits_unlike(&mine, step->first_digit);
        break;
    case COUNT_BUCKETS:
        count_buckets(&mine, step->by, step->next[index]);
        break;
    case MOVE_TO_BUCKETS:
        move_to_buckets(&mine, step->by, step->next[index], step->at.spare);
        break;
    case SORT_BUCKET:
        memcpy(mine.entries, mine.spare, mine.count * sizeof(entry));
        if (!needs_the_team(step, &mine))
            sort_range(mine);
        break;
    case STORE_ITEMS:
        for (size_t i = 0; i < mine.count; i++)
            step->items[first + i] = mine.entries[i].item;
        break;
    }
    return HC_OK;
}

static void run_team(team_step *step, action what)
{
    hc_error unused;
    size_t threads = what == SORT_BUCKET ? threads_for(&step->at, LEAST_PER_THREAD) : step->slices;
    (void)hc_parallel_for(threads, what == SORT_BUCKET ? step->by.buckets : step->slices, act,
                          &(team_order){step, what}, &unused);
}

static void split_as_a_team(team_step *step)
{
    run_team(step, COUNT_BUCKETS);
    for (size_t bucket = 0, start = 0; bucket < step->by.buckets; bucket++)
        for (size_t slice = 0; slice < step->slices; slice++) {
            size_t size = step->next[slice][bucket];
            step->next[slice][bucket] = start;
            start += size;
        }
    run_team(step, MOVE_TO_BUCKETS);
}

/* Moves on to the first byte in which the digits differ, if that is far in. Taking them again costs little while the
 * items are in the order of their memory, and may save taking the next ones when they no longer are. */
static bool skip_shared_bytes(team_step *step)
{
    size_t shared = (size_t)__builtin_clzll(step->differing) / 8;
    if (step->at.depth || shared < DIGIT_BYTES / 2 || (uint8_t)step->differing || (uint8_t)step->first_digit != GOES_ON)
        return false;
    step->at.offset += shared;
    step->differing = 0;
    return true;
}

static void sort_as_a_team(range at)
{
    team_step step = {at, threads_for(&at, LEAST_PER_SLICE), .next = NULL};
    do {
        step.first_digit = digit_of(&step.at, at.entries->item);
        run_team(&step, TAKE_DIGITS);
    } while (step.differing ? skip_shared_bytes(&step) : advance(&step.at));
    if (!step.differing)
        return;
    if (threads_for(&at, LEAST_PER_THREAD) == 1 || at.depth >= MOST_DEPTH ||
        !(step.next = malloc(step.slices * sizeof *step.next))) {
        sort_range(step.at);
        return;
    }
    step.by = split_for(step.differing, at.count);
    split_as_a_team(&step);
    run_team(&step, SORT_BUCKET);
    for (size_t i = 0; i < step.by.buckets; i++) {
        range bucket = bucket_of(&step, i);
        if (needs_the_team(&step, &bucket))
            sort_as_a_team(bucket);
    }
    free(step.next);
}

void hc_sort_by_key(const hc_key_order *order, void *items, size_t count)
{
    if (count < 2 || !order->key_count)
        return;
    void *memory;
    hc_error ignored;
    if (hc_state_alloc(order->budget, 2 * count * sizeof(entry), &memory, &ignored) != HC_OK) {
        qsort_r(items, count, sizeof(void *), compare_items, (void *)order);
        return;
    }
    range all = {order, memory, (entry *)memory + count, count, 0, 0, 0, 0};
    team_step step = {all, threads_for(&all, LEAST_PER_SLICE), items, .next = NULL};
    run_team(&step, LOAD_ITEMS);
    sort_as_a_team(all);
    run_team(&step, STORE_ITEMS);
    hc_state_free(order->budget, memory, 2 * count * sizeof(entry));
}
