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

/* The codes follow the slots, in one block. */
static size_t block_size(unsigned slot_bits)
{
    return slots_size(slot_bits) + capacity_of(slot_bits) * sizeof(uint64_t);
}

/* HC_NO_GROUP for a new code if the table must grow first, and for HC_CODE_FAULT. */
HC_ALWAYS_INLINE uint32_t number_if_room(hc_group_numbers *table, uint64_t code)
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
        if (table->count == table->capacity || code == HC_CODE_FAULT)
            return HC_NO_GROUP;
        table->codes[table->count++] = code;
        return (table->slots[slot] = (uint32_t)table->count) - 1;
    }
}

static hc_status grow(hc_group_numbers *table, hc_error *error)
{
    if (table->slot_bits == MOST_SLOT_BITS)
        return hc_fail(error, HC_OUT_OF_MEMORY, "one thread can number at most 2^31 groups");
    unsigned bits = HC_MAX(table->slot_bits + 1, LEAST_SLOT_BITS);
    void *block;
    hc_budget own = {.limit = UINT64_MAX, .pool = table->pool};
    HC_TRY(hc_state_alloc(table->budget ? table->budget : &own, block_size(bits), &block, error));
    hc_group_numbers grown = {
        table->budget, table->pool,      0, (uint64_t *)((uint8_t *)block + slots_size(bits)), block,
        bits,          capacity_of(bits)};
    for (size_t number = 0; number < table->count; number++)
        number_if_room(&grown, table->codes[number]);
    hc_group_numbers_free(table);
    *table = grown;
    return HC_OK;
}

/* Stops when the table is full, and returns how many codes have their numbers. */
static size_t number_while_room(hc_group_numbers *table, const uint64_t *codes, size_t count, uint32_t *numbers)
{
    hc_group_numbers local = *table; /* the compiler keeps a copy in registers */
    size_t done = 0;
    for (; done < count; done++) {
        numbers[done] = number_if_room(&local, codes[done]);
        if (__builtin_expect(numbers[done] == HC_NO_GROUP, 0) && codes[done] != HC_CODE_FAULT)
            break;
    }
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
