/* Numbers codes (group_codes.h) 0, 1, 2, ... in the order in which one thread meets them. Dense numbers index arrays:
 * those of a counting sort on the CPU, and a device's table of sketches. */
#ifndef HC_ENGINE_AGGREGATE_CODES_GROUP_NUMBERS_H
#define HC_ENGINE_AGGREGATE_CODES_GROUP_NUMBERS_H

#include "base/memory/budget.h"

/* The number of HC_CODE_FAULT: the row is in no group. */
#define HC_NO_GROUP UINT32_MAX

/* Set `budget`, or else `pool` for a table that is not charged, or neither, and leave the rest zero. */
typedef struct {
    hc_budget *budget;
    hc_pool *pool;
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

#endif
