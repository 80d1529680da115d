/* Linear probing. A slot holds 24 bits of its text's hash above the text's position plus one, so a text is read only
 * when it is all but sure to match. Texts come in batches, which lets both of those reads be prefetched. */
#include "sketch/text_set.h"

#include <xxhash.h>

#include "sketch/memory.h"

enum {
    BATCH = 64,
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
static uint64_t *next_candidate(const hc_text_set *set, uint64_t hash, size_t *at)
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
static uint64_t *find(const hc_text_set *set, hc_view text, uint64_t hash)
{
    for (size_t at = hash;;) {
        uint64_t *slot = next_candidate(set, hash, &at);
        size_t position = position_in(*slot);
        if (*slot == 0 || hc_view_equals(hc_text_set_next(set, &position), text))
            return slot;
    }
}

static void hash_and_prefetch(const hc_text_set *set, const hc_view *texts, size_t count, uint64_t *hashes)
{
    for (size_t i = 0; i < count; i++) {
        hashes[i] = XXH3_64bits(texts[i].data, texts[i].size);
        __builtin_prefetch(&set->slots[hashes[i] & (set->slot_count - 1)]);
    }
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
        hash_and_prefetch(set, texts, count, hashes);
        for (size_t i = 0; i < count; i++)
            point_at(find(set, texts[i], hashes[i]), hashes[i],
                     (size_t)(texts[i].data - set->entries) - sizeof(uint32_t));
    }
    return HC_OK;
}

static hc_status append_entry(hc_budget *budget, hc_text_set *set, hc_view text, hc_error *error)
{
    size_t needed = set->entries_size + sizeof(uint32_t) + text.size + set->payload_size;
    if (text.size > UINT32_MAX || needed >= POSITION_MASK)
        return hc_fail(error, HC_OUT_OF_MEMORY, "a table of IDs holds at most 1 TiB of text, and 4 GiB for one ID");
    if (needed > set->entries_capacity) {
        size_t capacity = needed + needed / 4;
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
    set->count++;
    return HC_OK;
}

static hc_status add_batch(hc_budget *budget, hc_text_set *set, const hc_view *texts, size_t count, size_t *payloads,
                           hc_error *error)
{
    while (set->count + count > set->slot_count / 4 * 3)
        HC_TRY(double_slots(budget, set, error));
    uint64_t hashes[BATCH];
    hash_and_prefetch(set, texts, count, hashes);
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i];
        uint64_t slot = *next_candidate(set, hashes[i], &at);
        if (slot) {
            __builtin_prefetch(set->entries + position_in(slot));
            __builtin_prefetch(set->entries + HC_MIN(position_in(slot) + texts[i].size + 3, set->entries_size));
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t *slot = find(set, texts[i], hashes[i]);
        if (*slot == 0) {
            size_t position = set->entries_size;
            HC_TRY(append_entry(budget, set, texts[i], error));
            point_at(slot, hashes[i], position);
        }
        if (payloads)
            payloads[i] = position_in(*slot) + sizeof(uint32_t) + texts[i].size;
    }
    return HC_OK;
}

hc_status hc_text_set_add(hc_budget *budget, hc_text_set *set, const hc_view *texts, size_t count, size_t *payloads,
                          hc_error *error)
{
    for (size_t at = 0; at < count; at += BATCH)
        HC_TRY(add_batch(budget, set, texts + at, HC_MIN(count - at, BATCH), payloads ? payloads + at : NULL, error));
    return HC_OK;
}

bool hc_text_set_holds(const hc_text_set *set, hc_view text)
{
    return set->count && *find(set, text, XXH3_64bits(text.data, text.size));
}

hc_status hc_text_set_merge(hc_budget *budget, hc_text_set *set, const hc_text_set *other, hc_error *error)
{
    for (size_t position = 0; position < other->entries_size;) {
        hc_view texts[BATCH];
        size_t count = next_batch(other, &position, texts);
        HC_TRY(add_batch(budget, set, texts, count, NULL, error));
    }
    return HC_OK;
}
