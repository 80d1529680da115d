#include "engine/aggregate/repeats.h"

#include <stdlib.h>

#include "id/canonical.h"

/* A quarter of the bits are for negative numbers. */
static uint64_t bit_of(int64_t number, uint64_t bits)
{
    return (uint64_t)number + bits / 4;
}

/* False if a value needs more than 64 bits. */
HC_ALWAYS_INLINE bool widen(hc_type type, const hc_values *values, uint64_t *numbers)
{
    bool all_fit = true;
    const uint8_t *data = values->data;
    for (size_t i = 0, count = values->count; i < count; i++) {
        int64_t number = 0;
        all_fit &= hc_unscaled_of_value(type, data + i * type.width, &number);
        numbers[i] = (uint64_t)number;
    }
    return all_fit;
}

/* Marking comes after all the tests, whose loads can then overlap. So a batch may keep a number twice. */
static size_t keep_new(uint64_t *seen, uint64_t bits, uint64_t *numbers, size_t count)
{
    size_t kept = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t bit = bit_of((int64_t)(numbers[kept] = numbers[i]), bits);
        kept += bit >= bits ? 1 : ~seen[bit / 64] >> bit % 64 & 1;
    }
    for (size_t i = 0; i < kept; i++) {
        uint64_t bit = bit_of((int64_t)numbers[i], bits);
        if (bit < bits)
            seen[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return kept;
}

hc_status hc_repeats_drop(hc_repeats *repeats, hc_values *values, uint64_t *space, hc_error *error)
{
    hc_type type = values->type;
    uint64_t bits = repeats->size / sizeof *repeats->seen * 64;
    int64_t first = 0;
    /* The first value stands for the others, so that a column of large numbers pays nothing. */
    if (!values->count || !hc_unscaled_of_value(type, values->data, &first) || bit_of(first, bits) >= bits)
        return HC_OK;
    if (type.storage == HC_STORED_INT64 ? !widen((hc_type){HC_STORED_INT64, .width = type.width}, values, space)
                                        : !widen(type, values, space))
        return HC_OK;
    if (repeats->scale != type.scale)
        hc_repeats_free(repeats);
    repeats->scale = type.scale;
    if (!repeats->seen && !(repeats->seen = calloc(bits / 64, sizeof *repeats->seen)))
        return hc_fail_no_memory(error);
    *values = (hc_values){{HC_STORED_INT64, type.meaning, sizeof *space, type.scale},
                          (const uint8_t *)space,
                          keep_new(repeats->seen, bits, space, values->count)};
    return HC_OK;
}

void hc_repeats_free(hc_repeats *repeats)
{
    free(repeats->seen);
    repeats->seen = NULL;
}
