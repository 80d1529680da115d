#include "engine/aggregate/codes/group_coder.h"

#include <stdlib.h>

enum {
    ROWS_IN_A_STEP = 4 /* a fixed number, so that compilers use vectors */
};

/* What a HAVING has in count(DISTINCT ...) is grouped as a key is, but its values are IDs. */
static bool is_counted(const hc_plan *plan, const hc_key *key)
{
    for (size_t i = 0; key->expression && key->bucket == HC_BUCKET_NONE && i < plan->metric_count; i++)
        for (size_t term = 0; term < plan->metrics[i].term_count; term++)
            if (plan->metrics[i].terms[term].counted == key->expression)
                return true;
    return false;
}

hc_status hc_group_coder_init(hc_group_coder *coder, hc_group_codes *shared, const hc_plan *plan, hc_error *error)
{
    coder->shared = shared;
    coder->isa = plan->reading.isa;
    coder->skips_bad_rows = plan->reading.skip_bad_rows;
    HC_TRY_ALLOC(coder->key_codes = calloc(plan->key_count + 1, sizeof *coder->key_codes), error);
    for (size_t i = 0; i < plan->key_count; i++) {
        HC_TRY(hc_key_coder_create(shared, i, plan->keys[i], plan, &coder->coders[i], error));
        hc_key_coder_identifier(coder->coders[i])->refuses_rounded =
            plan->identifier.refuses_rounded && is_counted(plan, &plan->keys[i]);
    }
    return HC_OK;
}

void hc_group_coder_free(hc_group_coder *coder)
{
    for (size_t i = 0; i < HC_MOST_KEYS; i++)
        hc_key_coder_destroy(coder->coders[i]);
    free(coder->key_codes);
    hc_staged_forms_free(&coder->wide_rows);
}

void hc_group_coder_drop_list(hc_group_coder *coder, size_t rows)
{
    if (coder->coded.places)
        coder->coded = (hc_row_codes){hc_spell_out(coder->coded, rows, coder->codes)};
}

/* Each code becomes its `kept` bits, the `fixed` ones, and the key's. Returns the bits that any of the key's have. */
HC_ALWAYS_INLINE uint64_t add_key_in_steps(uint64_t *restrict codes, uint64_t kept, uint64_t fixed,
                                           uint64_t *restrict key_codes, unsigned shift, size_t rows)
{
    uint64_t seen[ROWS_IN_A_STEP] = {0};
    memset(key_codes + rows, 0, -rows % ROWS_IN_A_STEP * sizeof *key_codes);
    for (size_t first = 0; first < rows; first += ROWS_IN_A_STEP)
        for (size_t i = 0; i < ROWS_IN_A_STEP; i++) {
            seen[i] |= key_codes[first + i];
            codes[first + i] = (codes[first + i] & kept) | fixed | key_codes[first + i] << shift;
        }
    for (size_t i = 1; i < ROWS_IN_A_STEP; i++)
        seen[0] |= seen[i];
    return seen[0];
}

#ifdef HC_X86
HC_TARGET_AVX2 static uint64_t add_key_avx2(uint64_t *restrict codes, uint64_t kept, uint64_t fixed,
                                            uint64_t *restrict key_codes, unsigned shift, size_t rows)
{
    return add_key_in_steps(codes, kept, fixed, key_codes, shift, rows);
}
#endif

static uint64_t add_key(hc_group_coder *coder, size_t key, uint64_t fixed, size_t rows)
{
    uint64_t kept = coder->coded.is_constant ? 0 : UINT64_MAX;
    unsigned shift = hc_key_shift(coder->shared, key);
    coder->coded.is_constant = false;
#ifdef HC_X86
    if (coder->isa >= HC_ISA_AVX2)
        return add_key_avx2(coder->codes, kept, fixed, coder->key_codes[key], shift, rows);
#endif
    return add_key_in_steps(coder->codes, kept, fixed, coder->key_codes[key], shift, rows);
}

/* For the rows that have a fault, or a key's code that is too long. */
static hc_status mend_codes(hc_group_coder *coder, const hc_column *keys, size_t rows, size_t *failed_row,
                            hc_error *error)
{
    size_t key_count = coder->shared->key_count;
    hc_staged_forms *wide = &coder->wide_rows;
    hc_staged_forms_clear(wide);
    for (size_t row = 0; row < rows; row++) {
        uint64_t parts[HC_MOST_KEYS];
        uint64_t seen = 0;
        size_t key = 0;
        for (; key < key_count && (parts[key] = coder->key_codes[key][row]) != HC_CODE_FAULT; key++)
            seen |= parts[key];
        if (key < key_count && !coder->skips_bad_rows) {
            *failed_row = row;
            return hc_key_coder_explain(coder->coders[key], &keys[key], row, error);
        }
        if (key < key_count) {
            coder->codes[row] = HC_CODE_FAULT;
            coder->skipped++;
        } else if (seen >> coder->shared->key_bits) {
            HC_TRY(hc_stage_form(wide, (hc_view){(const uint8_t *)parts, key_count * sizeof *parts}, row, error));
        }
    }
    uint64_t *found = coder->key_codes[key_count];
    HC_TRY(hc_codes_of_wide_rows(coder->shared, hc_staged_views(wide), wide->count, found, error));
    for (size_t i = 0; i < wide->count; i++)
        coder->codes[hc_staged_place(wide, i)] = found[i];
    return HC_OK;
}

static void add_places(const uint32_t *earlier, const uint32_t *key_places, uint32_t stride, size_t rows,
                       uint32_t *places)
{
    typedef uint32_t step __attribute__((vector_size(ROWS_IN_A_STEP * sizeof(uint32_t)), aligned(sizeof(uint32_t))));
    size_t row = 0;
    for (; row + ROWS_IN_A_STEP <= rows; row += ROWS_IN_A_STEP)
        *(step *)(places + row) = *(const step *)(earlier + row) + *(const step *)(key_places + row) * stride;
    for (; row < rows; row++)
        places[row] = earlier[row] + key_places[row] * stride;
}

/* If the keys that vary have short lists, lists every combination of their entries. False if it has not done so. */
static bool list_groups(hc_group_coder *coder, const hc_row_codes *keys, uint64_t fixed, uint64_t seen, size_t rows)
{
    const hc_group_codes *shared = coder->shared;
    size_t size = 1;
    for (const hc_row_codes *key = keys; key < keys + shared->key_count; key++)
        if (!key->is_constant && (!key->places || (size *= key->list_size) > rows / HC_ROWS_PER_LISTED))
            return false;
    hc_row_codes listed = {coder->list, .list_size = 1};
    coder->list[0] = fixed;
    for (const hc_row_codes *key = keys; key < keys + shared->key_count; key++) {
        if (key->is_constant)
            continue;
        unsigned shift = hc_key_shift(shared, (size_t)(key - keys));
        for (size_t entry = key->list_size; entry--;) {
            seen |= key->codes[entry];
            for (size_t i = 0; i < listed.list_size; i++)
                coder->list[entry * listed.list_size + i] = coder->list[i] | key->codes[entry] << shift;
        }
        if (listed.places)
            add_places(listed.places, key->places, (uint32_t)listed.list_size, rows, coder->places);
        listed.places = listed.places ? coder->places : key->places;
        listed.list_size *= key->list_size;
    }
    if (!listed.places || seen >> shared->key_bits)
        return false;
    coder->coded = listed;
    return true;
}

hc_status hc_group_coder_code(hc_group_coder *coder, const hc_column *keys, size_t rows, size_t *failed_row,
                              hc_error *error)
{
    const hc_group_codes *shared = coder->shared;
    hc_row_codes coded[HC_MOST_KEYS];
    uint64_t fixed = 0;
    uint64_t seen = 0;
    for (size_t key = 0; key < shared->key_count; key++) {
        HC_TRY(hc_key_coder_code(coder->coders[key], &keys[key], rows, coder->key_codes[key], &coded[key], error));
        uint64_t constant = coded[key].is_constant ? coded[key].codes[0] : 0;
        fixed |= constant << hc_key_shift(shared, key);
        seen |= constant;
    }
    coder->skipped = 0;
    if (list_groups(coder, coded, fixed, seen, rows))
        return HC_OK;
    coder->coded = (hc_row_codes){coder->codes, .is_constant = true};
    coder->codes[0] = fixed;
    for (size_t key = 0; key < shared->key_count; key++)
        if (!coded[key].is_constant) {
            hc_spell_out(coded[key], rows, coder->key_codes[key]);
            seen |= add_key(coder, key, fixed, rows);
        }
    if (!(seen >> shared->key_bits))
        return HC_OK;
    coder->coded = (hc_row_codes){hc_spell_out(coder->coded, rows, coder->codes)};
    for (size_t key = 0; key < shared->key_count; key++)
        if (coded[key].is_constant)
            hc_spell_out(coded[key], rows, coder->key_codes[key]);
    return mend_codes(coder, keys, rows, failed_row, error);
}
