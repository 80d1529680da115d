/* Keys of several parts, and their order. A key is its parts side by side, each after its size as a varint. An empty
 * part is a null. */
#ifndef HC_BASE_KEY_ORDER_H
#define HC_BASE_KEY_ORDER_H

#include "base/memory/budget.h"

/* For a key that is known to be well formed. */
static inline hc_view hc_key_take_part(hc_view *key)
{
    size_t size = 0;
    size_t at = 0;
    do
        size |= (size_t)(key->data[at] & 0x7f) << 7 * at;
    while (key->data[at++] & 0x80);
    hc_view part = {key->data + at, size};
    *key = hc_view_from(*key, at + size);
    return part;
}

/* Part by part, bytewise, with null last. */
int hc_key_compare(hc_view a, hc_view b);

/* Each item starts with its key's size, in 32 bits. HC_PADDING bytes can be read after its key. */
typedef struct {
    size_t key_offset;
    size_t key_count; /* of parts */
    size_t threads;
    hc_budget *budget; /* if that has no room to spare, sorting is only slower */
    bool is_plain;     /* the whole key is its one part, with no size before it */
} hc_key_order;

/* `items` is an array of pointers. Keys may be equal. */
void hc_sort_by_key(const hc_key_order *order, void *items, size_t count);

#endif
