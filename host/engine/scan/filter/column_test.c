#include "engine/scan/filter/column_test.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "engine/scan/filter/selection.h"
#include "engine/scan/filter/vector_test.h"
#include "id/canonical.h"

enum {
    MEMO_BITS = 11,
    MEMO_WORDS = 4
};

/* A short value's bytes, and its verdict. */
typedef struct {
    uint64_t words[MEMO_WORDS];
    uint32_t size_and_one; /* 0 in a free memo */
    uint32_t verdict;
} memo;

struct hc_column_test {
    hc_node *node;
    hc_identifier identifier;
    hc_buffer form;
    hc_buffer scratch;
    hc_verdict of_null;
    hc_verdict of_any_value; /* undecided, unless the node asks only whether a value is null */

    hc_type type; /* to which the rest is bound; its width is 0 at first */
    hc_vector_test *vector;
    memo *memos; /* made on first use */
    uint64_t dictionary;
    hc_buffer of_entries;
    size_t odd_entry; /* the only one whose verdict is not that of the rest, as under = and !=; or SIZE_MAX */
    hc_buffer of_values;
};

static hc_status judge_any_value(void *context, hc_node *node, hc_verdict *verdict, hc_error *error)
{
    (void)context;
    (void)error;
    *verdict = node->predicate.outcomes == HC_EQUAL ? HC_FAILS : HC_PASSES;
    if (node->predicate.kind != HC_IS_NULL)
        *verdict = HC_UNDECIDED;
    return HC_OK;
}

hc_status hc_column_test_create(hc_node *node, hc_id_rule rule, hc_isa isa, hc_column_test **test, hc_error *error)
{
    hc_column_test *made = HC_TRY_ALLOC(*test = calloc(1, sizeof *made), error);
    made->node = node;
    made->identifier = (hc_identifier){.rule = rule, .isa = isa};
    hc_node *cause;
    HC_TRY(hc_node_judge(node, judge_any_value, NULL, &made->of_any_value, &cause, error));
    hc_subject null = {0};
    return hc_node_evaluate(node, (hc_evaluation){HC_TO_DECIDE, NULL, &null, NULL}, &made->of_null, error);
}

void hc_column_test_destroy(hc_column_test *test)
{
    if (!test)
        return;
    hc_identifier_free(&test->identifier);
    hc_buffer_free(&test->form);
    hc_buffer_free(&test->scratch);
    hc_vector_test_destroy(test->vector);
    free(test->memos);
    hc_buffer_free(&test->of_entries);
    hc_buffer_free(&test->of_values);
    free(test);
}

static hc_status bind(hc_column_test *test, hc_type type, hc_error *error)
{
    if (memcmp(&test->type, &type, sizeof type) == 0)
        return HC_OK;
    test->type = type;
    test->dictionary = 0;
    free(test->memos);
    test->memos = NULL;
    hc_vector_test_destroy(test->vector);
    return hc_vector_test_create(test->node, type, test->identifier.isa, &test->vector, error);
}

static hc_status evaluate(hc_column_test *test, const hc_values *values, size_t index, hc_purpose purpose,
                          hc_verdict *verdict, hc_error *error)
{
    hc_subject subject;
    *verdict = HC_UNDECIDED;
    hc_status status = hc_subject_of_value(&test->identifier, values, index, &test->form, &subject, error);
    if (status != HC_OK)
        return status == HC_BAD_INPUT && purpose != HC_TO_INSIST ? HC_OK : status;
    return hc_node_evaluate(test->node, (hc_evaluation){purpose, NULL, &subject, &test->scratch}, verdict, error);
}

static hc_verdict either(hc_verdict a, hc_verdict b)
{
    return a == b ? a : HC_UNDECIDED;
}

static hc_status judge_between(hc_column_test *test, const hc_values *least, const hc_values *greatest,
                               hc_verdict *verdict, hc_error *error)
{
    hc_view low = hc_bytes_of_value(least->type, least->data);
    hc_view high = hc_bytes_of_value(greatest->type, greatest->data);
    if (hc_view_equals(low, high))
        return evaluate(test, least, 0, HC_TO_DECIDE, verdict, error);
    HC_TRY(bind(test, least->type, error));
    *verdict = hc_vector_test_judge(test->vector, least, greatest);
    return HC_OK;
}

static hc_status judge_values(hc_column_test *test, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error)
{
    *verdict = test->of_any_value;
    if (*verdict != HC_UNDECIDED || !bounds->least.count || !bounds->greatest.count)
        return HC_OK;
    HC_TRY(judge_between(test, &bounds->least, &bounds->greatest, verdict, error));
    if (!hc_type_is_real(bounds->least.type) || bounds->no_nans)
        return HC_OK;
    const double nan[1 + HC_PADDING / sizeof(double)] = {NAN};
    hc_values values = {{HC_STORED_DOUBLE, HC_MEANS_ITSELF, sizeof(double), 0}, (const uint8_t *)nan, 1};
    hc_verdict of_nan;
    HC_TRY(evaluate(test, &values, 0, HC_TO_DECIDE, &of_nan, error));
    *verdict = either(*verdict, of_nan);
    return HC_OK;
}

hc_status hc_column_test_judge(hc_column_test *test, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error)
{
    *verdict = test->of_null;
    if (!bounds->only_nulls)
        HC_TRY(judge_values(test, bounds, verdict, error));
    if (!bounds->no_nulls)
        *verdict = either(*verdict, test->of_null);
    return HC_OK;
}

static hc_status decide(hc_column_test *test, const hc_values *values, size_t index, uint8_t *found, hc_error *error)
{
    hc_verdict verdict;
    HC_TRY(evaluate(test, values, index, HC_TO_DECIDE, &verdict, error));
    *found = (uint8_t)verdict;
    return HC_OK;
}

static inline hc_status decide_by_memo(hc_column_test *test, const hc_values *values, size_t index, uint8_t *verdict,
                                       hc_error *error)
{
    /* Read from the right offset, these give ones for the value's bytes and zeros for its padding. */
    static const uint64_t window[2 * MEMO_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    hc_view raw = hc_bytes_of_value(values->type, values->data + index * values->type.width);
    uint64_t words[MEMO_WORDS];
    if (raw.size > sizeof words)
        return decide(test, values, index, verdict, error);
    if (!test->memos && !(test->memos = calloc(1 << MEMO_BITS, sizeof(memo))))
        return hc_fail_no_memory(error);
    const uint8_t *mask = (const uint8_t *)window + sizeof words - raw.size;
#pragma GCC unroll 4
    for (size_t i = 0; i < MEMO_WORDS; i++)
        words[i] = hc_load_le64(raw.data + 8 * i) & hc_load_le64(mask + 8 * i);
    uint64_t mixed =
        (words[0] + words[3]) * 0x9e3779b97f4a7c15U + words[1] * 0xc2b2ae3d27d4eb4fU + words[2] * 0x165667b19e3779f9U;
    memo *known = &test->memos[mixed >> (64 - MEMO_BITS)];
    uint64_t differing = known->size_and_one ^ (raw.size + 1);
#pragma GCC unroll 4
    for (size_t i = 0; i < MEMO_WORDS; i++)
        differing |= known->words[i] ^ words[i];
    if (differing) {
        HC_TRY(decide(test, values, index, verdict, error));
        *known = (memo){{words[0], words[1], words[2], words[3]}, (uint32_t)raw.size + 1, *verdict};
    }
    *verdict = (uint8_t)known->verdict;
    return HC_OK;
}

/* Of the eight verdicts from `first` on, each undecided one (binary 01, beside 00 and 11) sets its byte's low bit. */
static inline uint64_t undecided_from(const uint8_t *verdicts, size_t first, size_t count)
{
    uint64_t eight = hc_load_le64(verdicts + first);
    uint64_t undecided = eight & ~(eight >> 1) & UINT64_C(0x0101010101010101);
    return count - first < 8 ? undecided & ((UINT64_C(1) << 8 * (count - first)) - 1) : undecided;
}

static hc_status decide_values(hc_column_test *test, const hc_values *values, uint8_t *verdicts, hc_error *error)
{
    hc_vector_test_run(test->vector, values, verdicts);
    if (!memchr(verdicts, HC_UNDECIDED, values->count))
        return HC_OK;
    for (size_t first = 0; first < values->count; first += 8)
        for (uint64_t undecided = undecided_from(verdicts, first, values->count); undecided;
             undecided &= undecided - 1) {
            size_t i = first + (size_t)__builtin_ctzll(undecided) / 8;
            HC_TRY(decide_by_memo(test, values, i, &verdicts[i], error));
        }
    return HC_OK;
}

static size_t find_odd_entry(const uint8_t *verdicts, size_t count)
{
    if (count < 3 || memchr(verdicts, HC_UNDECIDED, count))
        return SIZE_MAX;
    uint8_t usual = verdicts[0] == verdicts[1] ? verdicts[0] : verdicts[2];
    const uint8_t *odd = memchr(verdicts, usual ^ HC_PASSES, count);
    bool is_alone = odd && !memchr(odd + 1, *odd, (size_t)(verdicts + count - odd - 1));
    return is_alone ? (size_t)(odd - verdicts) : SIZE_MAX;
}

/* In whole blocks, which compilers turn into vector code. That takes a third of the time of looking each up. */
__attribute__((noinline)) static void compare_with_odd_entry(const uint32_t *restrict indices, size_t count,
                                                             uint32_t entry, uint8_t verdict,
                                                             uint8_t *restrict verdicts)
{
    size_t done = 0;
    for (; done + HC_PADDING <= count; done += HC_PADDING)
        for (size_t i = 0; i < HC_PADDING; i++)
            verdicts[done + i] = indices[done + i] == entry ? verdict : verdict ^ HC_PASSES;
    for (; done < count; done++)
        verdicts[done] = indices[done] == entry ? verdict : verdict ^ HC_PASSES;
}

/* An entry that no row uses is never evaluated, so it cannot stop the run. */
static hc_status decide_entries(hc_column_test *test, const hc_column *column, uint64_t dictionary, uint8_t *verdicts,
                                hc_error *error)
{
    if (test->dictionary != dictionary) {
        HC_TRY(hc_buffer_reserve(&test->of_entries, column->values.count, error));
        hc_vector_test_run(test->vector, &column->values, test->of_entries.data);
        test->dictionary = dictionary;
        test->odd_entry = find_odd_entry(test->of_entries.data, column->values.count);
    }
    uint8_t *of_entries = test->of_entries.data;
    if (test->odd_entry != SIZE_MAX) {
        compare_with_odd_entry(column->indices, column->present, (uint32_t)test->odd_entry, of_entries[test->odd_entry],
                               verdicts);
        return HC_OK;
    }
    hc_look_up_bytes(test->identifier.isa, of_entries, column->values.count, column->indices, column->present,
                     verdicts);
    if (!memchr(verdicts, HC_UNDECIDED, column->present))
        return HC_OK;
    for (size_t first = 0; first < column->present; first += 8)
        for (uint64_t undecided = undecided_from(verdicts, first, column->present); undecided;
             undecided &= undecided - 1) {
            size_t i = first + (size_t)__builtin_ctzll(undecided) / 8;
            uint32_t entry = column->indices[i];
            if (of_entries[entry] == HC_UNDECIDED)
                HC_TRY(decide_by_memo(test, &column->values, entry, &of_entries[entry], error));
            verdicts[i] = of_entries[entry];
        }
    return HC_OK;
}

static hc_status decide_present(hc_column_test *test, const hc_column *column, uint64_t dictionary, uint8_t *verdicts,
                                hc_error *error)
{
    if (test->of_any_value != HC_UNDECIDED || !column->present) {
        memset(verdicts, (int)test->of_any_value, column->present);
        return HC_OK;
    }
    HC_TRY(bind(test, column->values.type, error));
    return column->indices ? decide_entries(test, column, dictionary, verdicts, error)
                           : decide_values(test, &column->values, verdicts, error);
}

hc_status hc_column_test_run(hc_column_test *test, const hc_column *column, uint64_t dictionary, size_t rows,
                             uint8_t *verdicts, hc_error *error)
{
    assert(dictionary || !column->indices);
    assert(column->present <= rows && rows <= HC_BATCH_ROWS);
    if (column->present == rows)
        return decide_present(test, column, dictionary, verdicts, error);
    HC_TRY(hc_buffer_reserve(&test->of_values, HC_BATCH_ROWS, error));
    HC_TRY(decide_present(test, column, dictionary, test->of_values.data, error));
    hc_spread_bytes(test->identifier.isa, test->of_values.data, column->valid, rows, (uint8_t)test->of_null, verdicts);
    return HC_OK;
}

hc_status hc_column_test_explain(hc_column_test *test, const hc_column *column, size_t row, hc_error *error)
{
    hc_verdict verdict;
    return evaluate(test, &column->values, hc_value_of_row(column, row), HC_TO_INSIST, &verdict, error);
}
