/* Linear probing. A slot is
 *
 *      63                    32                         0
 *     | top of the text's hash | its position / 4, plus 1 |
 *
 * The hash's top bits choose the first slot. So a text is read only when it is all but sure to match, and growing reads
 * no text and goes through the slots in order. Texts come in batches, so slots and texts are fetched well ahead. */
#include "sketch/sets/text_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/buffer.h"
#include "base/isa.h"
#include "base/memory/states.h"

enum {
    BATCH = 512,
    LEAST_STEP = 32,
    TEXTS_AHEAD = 16,
    POSITION_BITS = 32,
    LEAST_SLOT_BITS = 3,
    MOST_CACHED = 1 << 20, /* bytes */
    MOST_GROWTH = 16
};

#define POSITION_MASK ((UINT64_C(1) << POSITION_BITS) - 1)

void hc_text_set_free(hc_budget *budget, hc_text_set *set)
{
    hc_state_free(budget, set->slots, set->slot_count * sizeof *set->slots);
    hc_state_free(budget, set->entries, set->entries_capacity);
    *set = (hc_text_set){0};
}

/* Of a hash, or of what a slot holds. */
static size_t home_of(uint64_t hash, size_t slot_count)
{
    return (hash >> POSITION_BITS) * slot_count >> POSITION_BITS;
}

/* The first slot from `at` that is empty or has this hash's top bits. */
static inline uint64_t *next_candidate(const hc_text_set *set, uint64_t hash, size_t *at)
{
    for (;;) {
        uint64_t *slot = &set->slots[(*at)++ & (set->slot_count - 1)];
        if (*slot == 0 || (*slot ^ hash) >> POSITION_BITS == 0)
            return slot;
    }
}

static size_t position_in(uint64_t slot)
{
    return ((slot & POSITION_MASK) - 1) * HC_ENTRY_ALIGNMENT;
}

static hc_status fail_too_large(hc_error *error)
{
    return hc_fail(error, HC_OUT_OF_MEMORY, "a table of texts holds at most 16 GiB, and 4 GiB for one text");
}

static hc_status reserve_slots(hc_budget *budget, hc_text_set *set, size_t count, hc_error *error)
{
    size_t slot_count = HC_MAX(set->slot_count, 1 << LEAST_SLOT_BITS);
    while (count > slot_count / 4 * 3)
        slot_count *= 2;
    if (slot_count > POSITION_MASK + 1)
        return fail_too_large(error);
    void *memory;
    HC_TRY(hc_state_alloc(budget, slot_count * sizeof *set->slots, &memory, error));
    uint64_t *slots = memory;
    for (const uint64_t *old = set->slots; old && old < set->slots + set->slot_count; old++) {
        size_t at = home_of(*old, slot_count);
        while (*old && slots[at])
            at = (at + 1) & (slot_count - 1);
        slots[at] |= *old;
    }
    hc_state_free(budget, set->slots, set->slot_count * sizeof *set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    return HC_OK;
}

static hc_status reserve_entries(hc_budget *budget, hc_text_set *set, size_t size, hc_error *error)
{
    size_t capacity = HC_MAX(size, set->entries_size + set->entries_size / 4) + HC_PADDING;
    /* A mapping keeps its huge pages only if it moves by whole ones. */
    if (capacity > 2 * HC_HUGE_PAGE)
        capacity += -capacity % HC_HUGE_PAGE;
    void *entries = set->entries;
    HC_TRY(hc_state_grow(budget, set->entries_capacity, capacity, &entries, error));
    set->entries = entries;
    set->entries_capacity = capacity;
    return HC_OK;
}

static inline hc_status append_entry(hc_budget *budget, hc_text_set *set, hc_view text, hc_error *error)
{
    size_t needed = set->entries_size + hc_entry_size(set, text.size);
    if (text.size > UINT32_MAX || needed / HC_ENTRY_ALIGNMENT >= POSITION_MASK)
        return fail_too_large(error);
    if (needed + HC_PADDING > set->entries_capacity)
        HC_TRY(reserve_entries(budget, set, needed, error));
    uint32_t size = (uint32_t)text.size;
    memcpy(set->entries + set->entries_size, &size, sizeof size);
    if (size)
        memcpy(set->entries + set->entries_size + sizeof size, text.data, size);
    if (set->payload_size)
        memset(set->entries + set->entries_size + sizeof size + size, 0, set->payload_size);
    set->entries_size = needed;
    set->encoded_size += hc_varint_size(text.size) + text.size;
    set->count++;
    return HC_OK;
}

HC_ALWAYS_INLINE void prefetch_entry(const hc_text_set *set, hc_view text, uint64_t hash)
{
    size_t at = home_of(hash, set->slot_count);
    uint64_t slot = *next_candidate(set, hash, &at);
    if (slot) {
        __builtin_prefetch(set->entries + position_in(slot));
        __builtin_prefetch(set->entries + position_in(slot) + text.size + sizeof(uint32_t));
    }
}

static inline hc_status add_text(hc_budget *budget, hc_text_set *set, hc_view text, uint64_t hash, size_t *payload,
                                 hc_error *error)
{
    uint64_t *slot;
    for (size_t at = home_of(hash, set->slot_count); *(slot = next_candidate(set, hash, &at));)
        if (hc_view_equals(hc_text_set_next(set, &(size_t){position_in(*slot)}), text))
            break;
    if (*slot == 0) {
        size_t position = set->entries_size;
        HC_TRY(append_entry(budget, set, text, error));
        *slot = (hash & ~POSITION_MASK) | (position / HC_ENTRY_ALIGNMENT + 1);
    }
    if (payload)
        *payload = position_in(*slot) + sizeof(uint32_t) + text.size;
    return HC_OK;
}

static hc_status add_batch(hc_budget *budget, hc_text_set *set, const hc_view *texts, const uint64_t *hashes,
                           size_t count, size_t *payloads, hc_error *error)
{
    if (set->count + count > set->slot_count / 4 * 3)
        HC_TRY(reserve_slots(budget, set, set->count + count, error));
    bool is_cached = hc_text_set_size(set) < MOST_CACHED;
    for (size_t i = is_cached ? 2 * TEXTS_AHEAD : 0; i < count + 2 * TEXTS_AHEAD; i++) {
        size_t second = i - TEXTS_AHEAD;
        size_t third = second - TEXTS_AHEAD;
        if (i < count)
            __builtin_prefetch(&set->slots[home_of(hashes[i], set->slot_count)]);
        if (second < count && !is_cached)
            prefetch_entry(set, texts[second], hashes[second]);
        if (third < count)
            HC_TRY(add_text(budget, set, texts[third], hashes[third], payloads ? payloads + third : NULL, error));
    }
    return HC_OK;
}

/* The last texts were all but a few new, and so the next `coming` may be: the set grows once for them. */
static hc_status expect_more(hc_budget *budget, hc_text_set *set, size_t coming, hc_error *error)
{
    size_t count = set->count + HC_MIN(coming, MOST_GROWTH * set->count);
    size_t size = (size_t)((double)set->entries_size / (double)set->count * (double)count * 1.02);
    if (size > hc_budget_spare(budget) / MOST_GROWTH)
        return HC_OK;
    if (count > set->slot_count / 4 * 3)
        HC_TRY(reserve_slots(budget, set, count, error));
    return size / 10 * 9 > set->entries_capacity ? reserve_entries(budget, set, size, error) : HC_OK;
}

hc_status hc_text_set_add(hc_budget *budget, hc_text_set *set, const hc_view *texts, size_t count, size_t *payloads,
                          hc_error *error)
{
    for (size_t at = 0, step; at < count; at += step) {
        /* Room is made for a whole step, so a small set takes small ones. */
        step = HC_MIN(HC_MIN(count - at, BATCH), LEAST_STEP + set->count / 4);
        uint64_t hashes[BATCH];
        for (size_t i = 0; i < step; i++) {
            __builtin_prefetch(texts[HC_MIN(at + i + TEXTS_AHEAD, count - 1)].data);
            hashes[i] = XXH3_64bits(texts[at + i].data, texts[at + i].size);
        }
        size_t before = set->count;
        HC_TRY(add_batch(budget, set, texts + at, hashes, step, payloads ? payloads + at : NULL, error));
        if (at + step < count && set->count - before >= step - step / 16)
            HC_TRY(expect_more(budget, set, count - at - step, error));
    }
    return HC_OK;
}

hc_status hc_text_set_merge(hc_budget *budget, hc_text_set *set, const hc_text_set *other, hc_error *error)
{
    for (size_t position = 0; position < other->entries_size;) {
        hc_view texts[BATCH];
        size_t count = 0;
        while (count < BATCH && position < other->entries_size)
            texts[count++] = hc_text_set_next(other, &position);
        HC_TRY(hc_text_set_add(budget, set, texts, count, NULL, error));
    }
    return HC_OK;
}
