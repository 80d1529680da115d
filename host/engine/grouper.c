#include "engine/grouper.h"

#include <stdlib.h>

/* A pair's slot holds the number so far, the code and the new number, in that order. A first key's code stands in for
 * the number so far, with a bit that no number has. */
enum {
    FIELD_BITS = 21,
    FIELD_MASK = (1 << FIELD_BITS) - 1,
    FIRST_KEY_BIT = 1 << (FIELD_BITS - 1),
    MOST_PAIRS = 1 << 15
};

_Static_assert(MOST_PAIRS + HC_MOST_KEYS * HC_BATCH_ROWS < FIRST_KEY_BIT, "numbers fit their field");

static hc_status create_coders(hc_grouper *grouper, hc_error *error)
{
    const hc_count_plan *plan = grouper->plan;
    for (size_t i = 0; i < grouper->coder_count; i++) {
        const hc_test *test = i < grouper->key_count ? NULL : &plan->tests.items[i - grouper->key_count];
        hc_key key = test ? test->key : hc_parse_key(hc_view_of(plan->sketches->keys.items[i]));
        HC_TRY(hc_key_coder_create(key, test, plan->options, &grouper->coders[i], error));
    }
    return HC_OK;
}

hc_status hc_grouper_init(hc_grouper *grouper, hc_count_plan *plan, hc_error *error)
{
    size_t keys = plan->sketches->keys.count;
    *grouper = (hc_grouper){.used = HC_DROPPED + 1,
                            .capacity = keys > 1 ? MOST_PAIRS + (keys - 1) * HC_BATCH_ROWS : HC_CODE_LIMIT,
                            .plan = plan,
                            .key_count = keys,
                            .coder_count = keys + plan->tests.count};
    while (keys > 1 && (size_t)1 << grouper->pair_bits < grouper->capacity * 3 / 2)
        grouper->pair_bits++;
    grouper->groups = calloc(grouper->capacity, sizeof(hc_group *));
    grouper->coders = calloc(grouper->coder_count + 1, sizeof(hc_key_coder *));
    grouper->codes = calloc(grouper->coder_count + 1, sizeof *grouper->codes);
    grouper->pairs = calloc((size_t)1 << grouper->pair_bits, sizeof *grouper->pairs);
    if (!grouper->groups || !grouper->coders || !grouper->codes || !grouper->pairs)
        return hc_fail_no_memory(error);
    return create_coders(grouper, error);
}

void hc_grouper_free(hc_grouper *grouper)
{
    for (size_t i = 0; grouper->coders && i < grouper->coder_count; i++)
        hc_key_coder_destroy(grouper->coders[i]);
    free(grouper->coders);
    free(grouper->codes);
    free(grouper->pairs);
    free(grouper->groups);
    hc_buffer_free(&grouper->key);
}

static void pair_up(hc_grouper *grouper, const uint32_t *so_far, uint32_t flag, const uint32_t *codes, size_t rows,
                    uint32_t *numbers)
{
    uint64_t *pairs = grouper->pairs;
    unsigned shift = 64 - grouper->pair_bits;
    size_t mask = ((size_t)1 << grouper->pair_bits) - 1;
    for (size_t row = 0; row < rows; row++) {
        uint64_t pair = (uint64_t)(so_far[row] | flag) << FIELD_BITS | codes[row];
        size_t slot = pair * 0x9e3779b97f4a7c15U >> shift;
        while (__builtin_expect(pairs[slot] >> FIELD_BITS != pair, 0)) {
            if (pairs[slot])
                slot = (slot + 1) & mask;
            else
                pairs[slot] = pair << FIELD_BITS | grouper->used++;
        }
        numbers[row] = pairs[slot] & FIELD_MASK;
    }
}

static void combine_keys(hc_grouper *grouper, size_t rows, uint32_t *numbers)
{
    if (grouper->key_count == 1)
        memcpy(numbers, grouper->codes[0], rows * sizeof *numbers);
    for (size_t row = 0; grouper->key_count == 0 && row < rows; row++)
        numbers[row] = HC_CODE_FIRST;
    for (size_t key = 1; key < grouper->key_count; key++)
        pair_up(grouper, key == 1 ? grouper->codes[0] : numbers, key == 1 ? FIRST_KEY_BIT : 0, grouper->codes[key],
                rows, numbers);
}

static void apply_tests(const hc_grouper *grouper, size_t rows, uint32_t *numbers)
{
    for (size_t test = grouper->key_count; test < grouper->coder_count; test++)
        for (size_t row = 0; row < rows; row++)
            numbers[row] = grouper->codes[test][row] == HC_CODE_NULL ? HC_DROPPED : numbers[row];
}

static hc_status settle_faults(hc_grouper *grouper, const hc_batch *batch, uint32_t *numbers, hc_tally *tally,
                               size_t *failed_row, hc_error *error)
{
    for (size_t row = 0; row < batch->rows; row++)
        for (size_t i = 0; i < grouper->coder_count && numbers[row] != HC_DROPPED; i++) {
            if (grouper->codes[i][row] != HC_CODE_FAULT)
                continue;
            if (!grouper->plan->options->skip_bad_rows) {
                *failed_row = row;
                return hc_key_coder_explain(grouper->coders[i], &batch->columns[grouper->plan->first_key + i], row,
                                            error);
            }
            numbers[row] = HC_DROPPED;
            tally->skipped_rows++;
        }
    return HC_OK;
}

static hc_status find_group(hc_grouper *grouper, size_t row, uint32_t number, hc_error *error)
{
    grouper->key.size = 0;
    for (size_t i = 0; i < grouper->key_count; i++)
        HC_TRY(hc_key_append_part(&grouper->key, hc_key_coder_form(grouper->coders[i], grouper->codes[i][row]), error));
    grouper->used = HC_MAX(grouper->used, (size_t)number + 1);
    if (!grouper->plan->kept_a_row)
        grouper->plan->kept_a_row = true;
    return hc_sketches_group(grouper->plan->sketches, hc_buffer_view(&grouper->key), &grouper->groups[number], error);
}

hc_status hc_grouper_number(hc_grouper *grouper, const hc_batch *batch, uint32_t *numbers, hc_tally *tally,
                            size_t *failed_row, hc_error *error)
{
    size_t rows = batch->rows;
    bool has_faults = false;
    if (rows && !grouper->plan->saw_a_row)
        grouper->plan->saw_a_row = true;
    for (size_t i = 0; i < grouper->coder_count; i++) {
        HC_TRY(hc_key_coder_code(grouper->coders[i], &batch->columns[grouper->plan->first_key + i], rows,
                                 grouper->codes[i], error));
        has_faults |= hc_key_coder_has_faults(grouper->coders[i]);
    }
    combine_keys(grouper, rows, numbers);
    apply_tests(grouper, rows, numbers);
    if (has_faults)
        HC_TRY(settle_faults(grouper, batch, numbers, tally, failed_row, error));
    hc_group **groups = grouper->groups;
    for (size_t row = 0; row < rows; row++)
        if (__builtin_expect(!groups[numbers[row]] & (numbers[row] != HC_DROPPED), 0))
            HC_TRY(find_group(grouper, row, numbers[row], error));
    return HC_OK;
}

bool hc_grouper_is_full(const hc_grouper *grouper)
{
    for (size_t i = 0; i < grouper->key_count; i++)
        if (hc_key_coder_is_full(grouper->coders[i]))
            return true;
    return grouper->key_count > 1 && grouper->used >= MOST_PAIRS;
}

void hc_grouper_reset(hc_grouper *grouper)
{
    for (size_t i = 0; i < grouper->key_count; i++)
        hc_key_coder_reset(grouper->coders[i]);
    memset(grouper->pairs, 0, sizeof *grouper->pairs << grouper->pair_bits);
    memset(grouper->groups, 0, grouper->used * sizeof(hc_group *));
    grouper->used = HC_DROPPED + 1;
}
