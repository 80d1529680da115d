/* Linear probing. A slot holds 24 bits of its text's hash above the text's position plus one, so a text is read only
 * when it is all but sure to match. Texts come in batches, so both of those reads are asked for well before they are
 * needed. */
#include "sketch/sets/text_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/buffer.h"
#include "base/isa.h"
#include "base/memory/states.h"

enum {
    BATCH = 512,
    LEAST_STEP = 32,
    TEXTS_AHEAD = 12,
    HUGE_PAGE = 2 << 20,
    POSITION_BITS = 40,
    LEAST_SLOTS = 8
};

#define POSITION_MASK ((UINT64_C(1) << POSITION_BITS) - 1)

void hc_text_set_free(hc_budget *budget, hc_text_set *set)
{
    hc_state_free(budget, set->slots, set->slot_count * sizeof *set->slots);
    hc_state_free(budget, set->entries, set->entries_capacity);
    *set = (hc_text_set){0};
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
    return (slot & POSITION_MASK) - 1;
}

/* The slot that holds the text, or the empty one where it belongs. */
static inline uint64_t *find(const hc_text_set *set, hc_view text, uint64_t hash)
{
    for (size_t at = hash;;) {
        uint64_t *slot = next_candidate(set, hash, &at);
        size_t position = position_in(*slot);
        if (*slot == 0 || hc_view_equals(hc_text_set_next(set, &position), text))
            return slot;
    }
}

static uint64_t hash_and_prefetch(const hc_text_set *set, hc_view text)
{
    uint64_t hash = XXH3_64bits(text.data, text.size);
    __builtin_prefetch(&set->slots[hash & (set->slot_count - 1)]);
    return hash;
}

static size_t next_batch(const hc_text_set *set, size_t *position, hc_view texts[BATCH])
{
    size_t count = 0;
    while (count < BATCH && *position < set->entries_size)
        texts[count++] = hc_text_set_next(set, position);
    return count;
}

static void point_at(uint64_t *slot, uint64_t hash, size_t position)
{
    *slot = (hash & ~POSITION_MASK) | (position + 1);
}

static hc_status double_slots(hc_budget *budget, hc_text_set *set, hc_error *error)
{
    size_t slot_count = HC_MAX(2 * set->slot_count, LEAST_SLOTS);
    void *slots;
    HC_TRY(hc_state_alloc(budget, slot_count * sizeof *set->slots, &slots, error));
    hc_state_free(budget, set->slots, set->slot_count * sizeof *set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (size_t position = 0; position < set->entries_size;) {
        hc_view texts[BATCH];
        uint64_t hashes[BATCH];
        size_t count = next_batch(set, &position, texts);
        for (size_t i = 0; i < count + TEXTS_AHEAD; i++) {
            size_t second = i - TEXTS_AHEAD;
            if (i < count)
                hashes[i] = hash_and_prefetch(set, texts[i]);
            if (second < count)
                point_at(find(set, texts[second], hashes[second]), hashes[second],
                         (size_t)(texts[second].data - set->entries) - sizeof(uint32_t));
        }
    }
    return HC_OK;
}

static hc_status append_entry(hc_budget *budget, hc_text_set *set, hc_view text, hc_error *error)
{
    size_t needed = set->entries_size + sizeof(uint32_t) + text.size + set->payload_size;
    if (text.size > UINT32_MAX || needed >= POSITION_MASK)
        return hc_fail(error, HC_OUT_OF_MEMORY, "a table of IDs holds at most 1 TiB of text, and 4 GiB for one ID");
    if (needed + HC_PADDING > set->entries_capacity) {
        size_t capacity = needed + needed / 4 + HC_PADDING;
        /* A mapping keeps its huge pages only if it moves by whole ones. */
        if (capacity > 2 * HUGE_PAGE)
            capacity += -capacity % HUGE_PAGE;
        void *entries = set->entries;
        HC_TRY(hc_state_grow(budget, set->entries_capacity, capacity, &entries, error));
        set->entries = entries;
        set->entries_capacity = capacity;
    }
    uint32_t size = (uint32_t)text.size;
    memcpy(set->entries + set->entries_size, &size, sizeof size);
    if (size)
        memcpy(set->entries + set->entries_size + sizeof size, text.data, size);
    memset(set->entries + needed - set->payload_size, 0, set->payload_size);
    set->entries_size = needed;
    set->encoded_size += hc_varint_size(text.size) + text.size;
    set->count++;
    return HC_OK;
}

HC_ALWAYS_INLINE void prefetch_entry(const hc_text_set *set, hc_view text, uint64_t hash)
{
    size_t at = hash;
    uint64_t slot = *next_candidate(set, hash, &at);
    size_t position = slot ? position_in(slot) : set->entries_size;
    if (set->entries) {
        __builtin_prefetch(set->entries + position);
        __builtin_prefetch(set->entries + position + text.size + sizeof(uint32_t) - 1);
    }
}

static inline hc_status add_text(hc_budget *budget, hc_text_set *set, hc_view text, uint64_t hash, size_t *payload,
                                 hc_error *error)
{
    uint64_t *slot = find(set, text, hash);
    if (*slot == 0) {
        size_t position = set->entries_size;
        HC_TRY(append_entry(budget, set, text, error));
        point_at(slot, hash, position);
    }
    if (payload)
        *payload = position_in(*slot) + sizeof(uint32_t) + text.size;
    return HC_OK;
}

static hc_status add_batch(hc_budget *budget, hc_text_set *set, const hc_view *texts, size_t count, size_t *payloads,
                           hc_error *error)
{
    while (set->count + count > set->slot_count / 4 * 3)
        HC_TRY(double_slots(budget, set, error));
    uint64_t hashes[BATCH];
    for (size_t i = 0; i < count + 2 * TEXTS_AHEAD; i++) {
        size_t second = i - TEXTS_AHEAD;
        size_t third = second - TEXTS_AHEAD;
        if (i < count)
            hashes[i] = hash_and_prefetch(set, texts[i]);
        if (second < count)
            prefetch_entry(set, texts[second], hashes[second]);
        if (third < count)
            HC_TRY(add_text(budget, set, texts[third], hashes[third], payloads ? payloads + third : NULL, error));
    }
    return HC_OK;
}

hc_status hc_text_set_add(hc_budget *budget, hc_text_set *set, const hc_view *texts, size_t count, size_t *payloads,
                          hc_error *error)
{
    for (size_t at = 0, step; at < count; at += step) {
        /* Room is made for a whole step, so a small set takes small ones. */
        step = HC_MIN(HC_MIN(count - at, BATCH), LEAST_STEP + set->count / 4);
        HC_TRY(add_batch(budget, set, texts + at, step, payloads ? payloads + at : NULL, error));
    }
    return HC_OK;
}

hc_status hc_text_set_merge(hc_budget *budget, hc_text_set *set, const hc_text_set *other, hc_error *error)
{
    for (size_t position = 0; position < other->entries_size;) {
        hc_view texts[BATCH];
        size_t count = next_batch(other, &position, texts);
        HC_TRY(hc_text_set_add(budget, set, texts, count, NULL, error));
    }
    return HC_OK;
}
