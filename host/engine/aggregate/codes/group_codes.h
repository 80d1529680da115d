/* The 64-bit codes that stand for groups. They last the run, and are the same on every thread.
 *
 * A key's code has `key_bits` bits:
 *
 *     0 | 1 ... first_integer - 1            | first_integer ... code_of_zero ... 2^key_bits - 1
 *  null | a form's number in a table, plus 1 | whole numbers in their order, which need no table
 *
 * A form whose number is too high for that gets a wide code: 2^key_bits + its number. A group's code is its keys' codes
 * side by side, or, if one of them is wide, the number of the whole row of codes in another table:
 *
 *      63                       cell_bits                0
 *     | 0 | last key | ... | first key | for the caller |        a single key also has bit 63
 *     | 1 | the row's number           | for the caller |                                        */
#ifndef HC_ENGINE_AGGREGATE_CODES_GROUP_CODES_H
#define HC_ENGINE_AGGREGATE_CODES_GROUP_CODES_H

#include "engine/aggregate/codes/key_table.h"
#include "engine/query/keys.h"

/* Not a code: the value is no time, so it has no bucket. */
#define HC_CODE_FAULT UINT64_MAX

typedef struct {
    hc_key_table table;
    const uint8_t **entries; /* by number, once it is frozen */
    size_t entry_count;
} hc_numbered_forms;

typedef struct {
    size_t key_count;
    unsigned key_bits;
    unsigned cell_bits;
    uint64_t first_integer; /* the lowest code of a whole number */
    uint64_t code_of_zero;
    hc_budget *budget;
    hc_numbered_forms *numbered; /* for each key, and then for rows of codes */
} hc_group_codes;

/* Needs hc_group_codes_free even after a failure. */
hc_status hc_group_codes_init(hc_group_codes *codes, size_t key_count, unsigned cell_bits, size_t threads,
                              hc_budget *budget, hc_error *error);
void hc_group_codes_free(hc_group_codes *codes);

/* False for a number that the table must number. */
static inline bool hc_code_of_integer(const hc_group_codes *codes, int64_t number, uint64_t *code)
{
    *code = (uint64_t)number + codes->code_of_zero;
    return *code - codes->first_integer < (UINT64_C(1) << codes->key_bits) - codes->first_integer;
}

static inline unsigned hc_key_shift(const hc_group_codes *codes, size_t key)
{
    return codes->cell_bits + (unsigned)key * codes->key_bits;
}

/* No form has got this code yet, or a higher one that is not wide. */
static inline uint64_t hc_end_of_numbered_codes(const hc_group_codes *codes, size_t key)
{
    return codes->numbered[key].table.numbers_end + 1;
}

/* These two are safe on any thread. A key's code may need more than `key_bits` bits. */
hc_status hc_codes_of_forms(hc_group_codes *codes, size_t key, const hc_view *forms, size_t count, uint64_t *found,
                            hc_error *error);
/* Group codes for rows of key codes, 8 bytes for each key, that do not fit side by side. */
hc_status hc_codes_of_wide_rows(hc_group_codes *codes, const hc_view *rows, size_t count, uint64_t *found,
                                hc_error *error);

/* After the last new code, and before hc_append_key_of_code. */
hc_status hc_group_codes_freeze(hc_group_codes *codes, hc_error *error);
hc_status hc_append_key_of_code(const hc_group_codes *codes, uint64_t code, hc_buffer *key, hc_error *error);
/* Empty for null. */
hc_view hc_form_of_key_code(const hc_group_codes *codes, size_t key, uint64_t code, hc_bucket_form *space);
/* For a loop over `count` codes that is at the first: fetches what the next few will need. */
void hc_prefetch_keys_of_codes(const hc_group_codes *codes, const uint64_t *next, size_t count);

#endif
