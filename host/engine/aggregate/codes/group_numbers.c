#include "engine/aggregate/codes/group_numbers.h"

#include "base/isa.h"
#include "base/memory/states.h"
#include "engine/aggregate/codes/group_codes.h"

enum {
    LEAST_SLOT_BITS = 10,
    MOST_SLOT_BITS = 33,
    /* A code that is not in its first slot costs a missed branch, so a table that fits the cache is kept emptier. */
    MOST_SPARSE_BITS = 16,
    SLOTS_PER_CODE_IF_SPARSE = 16,
    SLOTS_PER_CODE = 4
};

static size_t capacity_of(unsigned slot_bits)
{
    return ((size_t)1 << slot_bits) / (slot_bits <= MOST_SPARSE_BITS ? SLOTS_PER_CODE_IF_SPARSE : SLOTS_PER_CODE);
}

static size_t slots_size(unsigned slot_bits)
{
    return sizeof(uint32_t) << slot_bits;
}

/* The codes follow the slots, in one block. Before them stands HC_CODE_FAULT, as the code of an empty slot. */
static size_t block_size(unsigned slot_bits)
{
    return slots_size(slot_bits) + (1 + capacity_of(slot_bits)) * sizeof(uint64_t);
}

HC_ALWAYS_INLINE size_t first_slot(uint64_t code, unsigned shift)
{
    /* Not HC_SPREAD, whose top bits are alike within a partition. */
    return code * UINT64_C(0xc2b2ae3d27d4eb4f) >> shift;
}

/* Returns false for a new code if the table must grow first. */
HC_ALWAYS_INLINE bool number_if_room(hc_group_numbers *table, uint64_t code, uint32_t *number)
{
    unsigned shift = 64 - table->slot_bits;
    const uint64_t *by_slot = table->codes - 1;
    size_t slot = first_slot(code, shift);
    uint32_t found;
    while (__builtin_expect(by_slot[found = table->slots[slot]] != code, 0)) {
        if (found) {
            slot = (slot + 1) & (SIZE_MAX >> shift);
            continue;
        }
        if (table->count == table->capacity)
            return false;
        table->codes[table->count++] = code;
        found = table->slots[slot] = (uint32_t)table->count;
        break;
    }
    *number = found - 1;
    return true;
}

static hc_status grow(hc_group_numbers *table, hc_error *error)
{
    if (table->slot_bits >= MOST_SLOT_BITS)
        return hc_fail(error, HC_OUT_OF_MEMORY, "one thread can number at most 2^31 groups");
    unsigned bits = HC_MAX(table->slot_bits + 1, LEAST_SLOT_BITS);
    void *block;
    hc_budget own = {.limit = UINT64_MAX, .pool = table->pool};
    HC_TRY(hc_state_alloc(table->budget ? table->budget : &own, block_size(bits), &block, error));
    uint64_t *codes = (uint64_t *)((uint8_t *)block + slots_size(bits));
    *codes++ = HC_CODE_FAULT;
    hc_group_numbers grown = {table->budget, table->pool, 0, codes, block, bits, capacity_of(bits)};
    for (size_t number = 0; number < table->count; number++)
        number_if_room(&grown, table->codes[number], &(uint32_t){0});
    hc_group_numbers_free(table);
    *table = grown;
    return HC_OK;
}

/* Stops when the table is full, and returns how many codes have their numbers. */
static size_t number_while_room(hc_group_numbers *table, const uint64_t *codes, size_t count, uint32_t *numbers)
{
    hc_group_numbers local = *table; /* the compiler keeps a copy in registers */
    size_t done = 0;
#pragma GCC unroll 4
    for (; done < count; done++)
        if (!number_if_room(&local, codes[done], &numbers[done]))
            break;
    table->count = local.count;
    return done;
}

hc_status hc_number_groups(hc_group_numbers *table, const uint64_t *codes, size_t count, uint32_t *numbers,
                           hc_error *error)
{
    size_t done = 0;
    /* Without any codes, their array may be NULL. */
    while (!table->slots ||
           (count && (done += number_while_room(table, codes + done, count - done, numbers + done)) < count))
        HC_TRY(grow(table, error));
    return HC_OK;
}

void hc_group_numbers_clear(hc_group_numbers *table)
{
    if (table->count)
        memset(table->slots, 0, slots_size(table->slot_bits));
    table->count = 0;
}

void hc_group_numbers_free(hc_group_numbers *table)
{
    hc_budget own = {.limit = UINT64_MAX, .pool = table->pool};
    if (table->slots)
        hc_state_free(table->budget ? table->budget : &own, table->slots, block_size(table->slot_bits));
    *table = (hc_group_numbers){table->budget, table->pool};
}
