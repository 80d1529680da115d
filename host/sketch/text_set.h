/* A set of byte strings, compared in full: the IDs of `exact` that are not integers. */
#ifndef HC_SKETCH_TEXT_SET_H
#define HC_SKETCH_TEXT_SET_H

#include "base/budget.h"

/* All zeros is empty. */
typedef struct {
    uint64_t *slots;
    size_t slot_count;
    size_t count;
    uint8_t *entries; /* in order of arrival: a 32-bit size, then the bytes */
    size_t entries_size;
    size_t entries_capacity;
} hc_text_set;

void hc_text_set_free(hc_budget *budget, hc_text_set *set);
hc_status hc_text_set_add(hc_budget *budget, hc_text_set *set, const hc_view *texts, size_t count, hc_error *error);
hc_status hc_text_set_merge(hc_budget *budget, hc_text_set *set, const hc_text_set *other, hc_error *error);

/* The text at `*position`, which starts at zero, moves on, and is below `entries_size`. */
static inline hc_view hc_text_set_next(const hc_text_set *set, size_t *position)
{
    hc_view text = {set->entries + *position + sizeof(uint32_t), hc_load_le32(set->entries + *position)};
    *position += sizeof(uint32_t) + text.size;
    return text;
}

#endif
