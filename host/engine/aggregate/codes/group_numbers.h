/* Numbers codes (group_codes.h) 0, 1, 2, ... in the order in which one thread meets them. Dense numbers index arrays:
 * those of a counting sort on the CPU, and a device's table of sketches. */
#ifndef HC_ENGINE_AGGREGATE_CODES_GROUP_NUMBERS_H
#define HC_ENGINE_AGGREGATE_CODES_GROUP_NUMBERS_H

#include "base/isa.h"
#include "base/memory/budget.h"

/* The number of HC_CODE_FAULT: the row is in no group. */
#define HC_NO_GROUP UINT32_MAX

/* Set `budget`, which may be NULL, and leave the rest zero. */
typedef struct {
    hc_budget *budget;
    size_t count;    /* of the numbers given out */
    uint64_t *codes; /* by number */
    uint32_t *slots; /* a hash table of numbers plus one */
    unsigned slot_bits;
    size_t capacity;
} hc_group_numbers;

/* Codes that are new get the numbers from the earlier `count` up. */
hc_status hc_number_groups(hc_group_numbers *table, const uint64_t *codes, size_t count, uint32_t *numbers,
                           hc_error *error);
/* Forgets every code, and keeps the memory. */
void hc_group_numbers_clear(hc_group_numbers *table);
void hc_group_numbers_free(hc_group_numbers *table);

/* These two are for a caller's own loop, over a table that has grown at least once. */
hc_status hc_group_numbers_grow(hc_group_numbers *table, hc_error *error);

/* HC_NO_GROUP for a new code if the table must grow first. The code is not HC_CODE_FAULT. */
HC_ALWAYS_INLINE uint32_t hc_number_group_if_room(hc_group_numbers *table, uint64_t code)
{
    /* Not HC_SPREAD, whose top bits are alike within a partition. */
    const uint64_t spread = UINT64_C(0xc2b2ae3d27d4eb4f);
    unsigned shift = 64 - table->slot_bits;
    for (size_t slot = (code ^ code >> 29) * spread >> shift;; slot = (slot + 1) & (SIZE_MAX >> shift)) {
        uint32_t found = table->slots[slot];
        if (__builtin_expect(found && table->codes[found - 1] == code, 1))
            return found - 1;
        if (found)
            continue;
        if (table->count == table->capacity)
            return HC_NO_GROUP;
        table->codes[table->count++] = code;
        return (table->slots[slot] = (uint32_t)table->count) - 1;
    }
}

#endif
