/* A 64-bit word for each row of a column: its counter, or its code. */
#ifndef HC_ENGINE_AGGREGATE_CODES_WORDS_H
#define HC_ENGINE_AGGREGATE_CODES_WORDS_H

#include "input/batch.h"

static inline void hc_gather_words(const uint8_t *restrict entries, const uint32_t *restrict indices, size_t count,
                                   uint64_t *restrict words)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        words[i] = hc_load_le64(entries + indices[i] * sizeof *words);
}

/* The codes of some rows: one for each; or one for all; or a short list, with each row's place in it, so that work is
 * done for each entry and not for each row. */
typedef struct {
    const uint64_t *codes;
    bool is_constant;
    const uint32_t *places; /* or NULL */
    size_t list_size;
} hc_row_codes;

enum {
    HC_ROWS_PER_LISTED = 2 /* a longer list does not pay */
};

/* A code for each row: their own, or those written to `space`, which must not hold the list. */
static inline const uint64_t *hc_spell_out(hc_row_codes coded, size_t rows, uint64_t *space)
{
    if (coded.places)
        hc_gather_words((const uint8_t *)coded.codes, coded.places, rows, space);
    for (uint64_t row = 0, code = coded.codes[0]; coded.is_constant && row < rows; row++)
        space[row] = code;
    return coded.places || coded.is_constant ? space : coded.codes;
}

/* Moves the words of the values that are present to their rows. No branch depends on where the nulls are. */
static inline void hc_spread_over_rows(const hc_column *column, size_t rows, uint64_t for_null, uint64_t *words)
{
    const uint8_t *valid = column->valid;
    for (size_t row = rows, left = column->present; row > left; row--) {
        uint64_t mask = 0 - (uint64_t)valid[row - 1];
        left -= valid[row - 1];
        words[row - 1] = (words[left] & mask) | (for_null & ~mask);
    }
}

#endif
