/* A set of byte strings, compared in full. Each may have a few bytes of its owner's beside it. */
#ifndef HC_SKETCH_SETS_TEXT_SET_H
#define HC_SKETCH_SETS_TEXT_SET_H

#include "base/memory/budget.h"

enum {
    HC_ENTRY_ALIGNMENT = 4
};

/* All zeros is empty. */
typedef struct {
    uint64_t *slots;
    size_t slot_count;
    size_t count;
    uint8_t *entries; /* in order of arrival: a 32-bit size, the text, the payload. HC_PADDING follows. */
    size_t entries_size;
    size_t entries_capacity;
    size_t encoded_size; /* of the texts, each after its size as a varint */
    size_t payload_size; /* the owner sets it before the first text */
} hc_text_set;

void hc_text_set_free(hc_budget *budget, hc_text_set *set);
/* `payloads` may be NULL, or gets the offset in `entries` of each text's payload, which starts as zeros. */
hc_status hc_text_set_add(hc_budget *budget, hc_text_set *set, const hc_view *texts, size_t count, size_t *payloads,
                          hc_error *error);
hc_status hc_text_set_merge(hc_budget *budget, hc_text_set *set, const hc_text_set *other, hc_error *error);

static inline size_t hc_text_set_size(const hc_text_set *set)
{
    return set->slot_count * sizeof *set->slots + set->entries_capacity;
}

static inline size_t hc_entry_size(const hc_text_set *set, size_t text_size)
{
    size_t size = sizeof(uint32_t) + text_size + set->payload_size;
    return size + -size % HC_ENTRY_ALIGNMENT;
}

/* The text at `*position`, which starts at zero, moves on, and is below `entries_size`. */
static inline hc_view hc_text_set_next(const hc_text_set *set, size_t *position)
{
    hc_view text = {set->entries + *position + sizeof(uint32_t), hc_load_le32(set->entries + *position)};
    *position += hc_entry_size(set, text.size);
    return text;
}

#endif
