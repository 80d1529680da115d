/* A state depends on the set of IDs alone, however they reached it. */
#include <stdio.h>

#include "helpers/sketching.h"
#include "sketch/bytes.h"

static hc_error error;

/* On both sides of every change of form, at precision 10. */
static const uint64_t counts[] = {0, 1, 2, 3, 14, 15, 16, 17, 64, 65, 127, 128, 129, 1023, 1024, 1025, 1600, 40000};

static hc_shape shape_of(int kind, unsigned precision)
{
    return (hc_shape){.kind = (hc_kind)kind, .precision = kind == HC_KIND_EXACT ? 0 : precision};
}

static hc_buffer encoded(const hc_shape *shape, const hc_sketch *sketch)
{
    hc_buffer bytes = {0};
    ASSERT_OK(hc_sketch_encode(shape, sketch, &bytes, &error));
    return bytes;
}

/* Frees the sketch. */
static void assert_equals_scan(const hc_shape *shape, hc_sketch *sketch, uint64_t count)
{
    hc_sketch scan = sketch_of_range(shape, 0, count);
    hc_buffer found = encoded(shape, sketch);
    hc_buffer wanted = encoded(shape, &scan);
    ck_assert_msg(hc_view_equals(hc_buffer_view(&found), hc_buffer_view(&wanted)), "%s, p = %u, %d IDs",
                  hc_kind_facts_of(shape->kind)->name, shape->precision, (int)count);
    hc_buffer_free(&found);
    hc_buffer_free(&wanted);
    hc_sketch_free(shape, &scan);
    hc_sketch_free(shape, sketch);
}

static void merge_range(const hc_shape *shape, hc_sketch *sketch, const hc_shape *from, uint64_t first, uint64_t end)
{
    hc_sketch part = sketch_of_range(from, first, end);
    ASSERT_OK(hc_sketch_merge(shape, sketch, from, &part, &error));
    hc_sketch_free(from, &part);
}

START_TEST(order_and_repeats_change_nothing)
{
    hc_shape shape = shape_of(_i, 10);
    for (size_t i = 0; i < HC_LENGTH(counts); i++) {
        hc_sketch sketch = {0};
        for (uint64_t id = counts[i]; id-- > 0;)
            add_range(&shape, &sketch, id, HC_MIN(id + 3, counts[i]));
        assert_equals_scan(&shape, &sketch, counts[i]);
    }
}
END_TEST

START_TEST(merging_overlapping_parts_in_any_order_equals_a_scan)
{
    hc_shape shape = shape_of(_i, 10);
    uint64_t random = 1;
    for (size_t round = 0; round < 3 * HC_LENGTH(counts); round++) {
        uint64_t count = counts[round / 3];
        uint64_t cut = next_random(&random) % (count + 1);
        uint64_t parts[][2] = {{0, cut}, {cut / 2, cut + (count - cut) / 2}, {cut, count}};
        hc_sketch sketch = {0};
        for (size_t i = round; i < round + 4; i++)
            merge_range(&shape, &sketch, &shape, parts[i % 3][0], parts[i % 3][1]);
        ASSERT_OK(hc_sketch_merge(&shape, &sketch, &shape, &sketch, &error));
        assert_equals_scan(&shape, &sketch, count);
    }
}
END_TEST

START_TEST(a_downgrade_equals_a_scan_at_the_lower_precision)
{
    static const unsigned pairs[][2] = {{4, 5}, {4, 18}, {7, 10}, {10, 11}, {10, 13}};
    for (size_t pair = 0; pair < HC_LENGTH(pairs); pair++) {
        hc_shape lower = shape_of(_i, pairs[pair][0]);
        hc_shape higher = shape_of(_i, pairs[pair][1]);
        for (size_t i = 0; i < HC_LENGTH(counts); i++) {
            hc_sketch sketch = sketch_of_range(&lower, 0, counts[i] / 8);
            merge_range(&lower, &sketch, &higher, counts[i] / 8, counts[i]);
            assert_equals_scan(&lower, &sketch, counts[i]);
        }
    }
}
END_TEST

START_TEST(the_filter_drops_only_what_would_change_nothing)
{
    hc_shape shape = shape_of(_i, 6);
    hc_sketch sketch = {0};
    uint64_t passed = 0;
    for (uint64_t id = 0; id < 200000; id++) {
        hc_filter filter = hc_sketch_filter(&shape, &sketch);
        if ((hc_philox(id, 0) & filter.mask) <= filter.limit) {
            add_range(&shape, &sketch, id, id + 1);
            passed++;
        }
    }
    if (shape.kind != HC_KIND_EXACT && shape.kind != HC_KIND_LINEAR)
        ck_assert_uint_lt(passed, 20000);
    assert_equals_scan(&shape, &sketch, 200000);
}
END_TEST

static void reduce(hc_reduction reduction, unsigned precision, uint64_t hash, uint32_t *words)
{
    size_t at = hc_register_of(hash, precision);
    uint32_t rank = hc_rank_of(hash, precision);
    if (reduction == HC_REDUCE_MAX_RANK)
        words[at] = HC_MAX(words[at], rank);
    else if (reduction == HC_REDUCE_RANK_BITS)
        words[2 * at + (rank - 1) / 32] |= 1U << (rank - 1) % 32;
    else
        words[at / 32] |= 1U << at % 32;
}

START_TEST(absorbing_reduced_words_equals_a_scan)
{
    for (unsigned precision = 4; precision <= 10; precision++) {
        hc_shape shape = shape_of(_i, precision);
        uint64_t size = UINT64_C(1) << precision;
        hc_sketch sketch = {0};
        ck_assert_int_eq(hc_sketch_reduction(&shape, &sketch), HC_REDUCE_EMIT);
        add_range(&shape, &sketch, 0, size / 2);
        hc_reduction reduction = hc_sketch_reduction(&shape, &sketch);
        ck_assert_int_eq(reduction == HC_REDUCE_EMIT, shape.kind == HC_KIND_KMV || shape.kind == HC_KIND_EXACT);
        uint64_t count = reduction == HC_REDUCE_EMIT ? size / 2 : 2 * size;
        uint32_t words[2048] = {0};
        for (uint64_t id = size / 2; id < count; id++)
            reduce(reduction, precision, hc_philox(id, 0), words);
        if (reduction != HC_REDUCE_EMIT)
            hc_sketch_absorb(&shape, &sketch, words);
        assert_equals_scan(&shape, &sketch, count);
    }
}
END_TEST

START_TEST(an_encoding_reads_back_and_can_be_added_to)
{
    hc_shape shape = shape_of(_i, 10);
    for (size_t i = 0; i < HC_LENGTH(counts); i++) {
        hc_sketch sketch = sketch_of_range(&shape, 0, counts[i]);
        hc_buffer bytes = encoded(&shape, &sketch);
        hc_sketch_free(&shape, &sketch);
        hc_view cursor = hc_buffer_view(&bytes);
        ASSERT_OK(hc_sketch_decode(&shape, &cursor, &sketch, &error));
        ck_assert_uint_eq(cursor.size, 0);
        add_range(&shape, &sketch, counts[i] / 2, counts[i] + i % 2);
        assert_equals_scan(&shape, &sketch, counts[i] + i % 2);
        hc_buffer_free(&bytes);
    }
}
END_TEST

/* Whether the bytes are accepted. If so they must be canonical, and give ordered bounds. */
static bool try_decoding(const hc_shape *shape, hc_view bytes)
{
    hc_sketch sketch = {0};
    hc_view cursor = bytes;
    if (hc_sketch_decode(shape, &cursor, &sketch, &error) != HC_OK)
        return false;
    hc_buffer again = encoded(shape, &sketch);
    ck_assert(hc_view_equals(hc_buffer_view(&again), (hc_view){bytes.data, bytes.size - cursor.size}));
    hc_estimate estimate;
    if (hc_sketch_estimate(shape, &sketch, HC_ESTIMATOR_DEFAULT, 0, &estimate, &error) == HC_OK)
        ck_assert(0 <= estimate.low && estimate.low <= estimate.value && estimate.value <= estimate.high);
    hc_buffer_free(&again);
    hc_sketch_free(shape, &sketch);
    return true;
}

START_TEST(damaged_encodings_are_refused_or_canonical)
{
    hc_shape shape = shape_of(_i, 5);
    uint64_t random = 2;
    for (uint64_t count = 3; count < 100; count *= 4) {
        hc_sketch sketch = sketch_of_range(&shape, 0, count);
        hc_view texts[] = {hc_view_of("ab"), hc_view_of("aa"), hc_view_of("")};
        if (shape.kind == HC_KIND_EXACT)
            ASSERT_OK(hc_sketch_add_forms(&shape, &sketch, texts, HC_LENGTH(texts), &error));
        hc_buffer bytes = encoded(&shape, &sketch);
        for (size_t at = 0; at < bytes.size; at++) {
            ck_assert(!try_decoding(&shape, (hc_view){bytes.data, at}));
            uint8_t saved = bytes.data[at];
            uint8_t changes[] = {0, 0x80, 0xff, (uint8_t)next_random(&random)};
            for (size_t i = 0; i < sizeof changes; i++) {
                bytes.data[at] = changes[i];
                try_decoding(&shape, hc_buffer_view(&bytes));
            }
            bytes.data[at] = saved;
        }
        ck_assert(try_decoding(&shape, hc_buffer_view(&bytes)));
        hc_buffer_free(&bytes);
        hc_sketch_free(&shape, &sketch);
    }
}
END_TEST

START_TEST(impossible_registers_are_refused)
{
    static const struct {
        hc_kind kind;
        size_t at;
        uint8_t highest_allowed;
        uint8_t refused;
    } cases[] = {{HC_KIND_HLL, 1, 61, 62}, {HC_KIND_HLL, 1, 1, 0},  {HC_KIND_ULL, 1, 247, 248},
                 {HC_KIND_ULL, 1, 4, 6},   {HC_KIND_ULL, 1, 10, 9}, {HC_KIND_PCSA, 8, 0x10, 0x20}};
    for (size_t i = 0; i < HC_LENGTH(cases); i++) {
        hc_shape shape = shape_of(cases[i].kind, 4);
        uint8_t bytes[200] = {0};
        bytes[cases[i].at] = cases[i].highest_allowed;
        ck_assert(try_decoding(&shape, (hc_view){bytes, sizeof bytes}));
        bytes[cases[i].at] = cases[i].refused;
        ck_assert(!try_decoding(&shape, (hc_view){bytes, sizeof bytes}));
    }
}
END_TEST

START_TEST(the_hash_zero_counts_once)
{
    hc_shape shape = shape_of(_i, 14);
    uint64_t zeros[] = {0, 0};
    for (uint64_t others = 0; others < 200; others += 13) {
        hc_sketch sketch = sketch_of_range(&shape, 0, others / 2);
        ASSERT_OK(hc_sketch_add(&shape, &sketch, zeros, 2, &error));
        add_range(&shape, &sketch, 0, others);
        ASSERT_OK(hc_sketch_add(&shape, &sketch, zeros, 2, &error));
        ck_assert(estimate_of(&shape, &sketch, HC_ESTIMATOR_DEFAULT).value == (double)others + 1);
        hc_buffer bytes = encoded(&shape, &sketch);
        ck_assert(try_decoding(&shape, hc_buffer_view(&bytes)));
        hc_buffer_free(&bytes);
        hc_sketch_free(&shape, &sketch);
    }
}
END_TEST

START_TEST(the_budget_stops_growth_and_gets_everything_back)
{
    hc_budget budget = {.limit = 5000};
    hc_shape shape = shape_of(_i, 18);
    shape.budget = &budget;
    hc_sketch sketch = {0};
    hc_status status = HC_OK;
    for (uint64_t id = 0; id < 1000; id++) {
        uint64_t hash = hc_philox(id, 0);
        status = hc_sketch_add(&shape, &sketch, &hash, 1, &error);
        if (id == 9)
            ck_assert_uint_le(budget.used, 128);
    }
    ck_assert_int_eq(status, HC_OUT_OF_MEMORY);
    ck_assert_ptr_nonnull(strstr(error.message, "--memory"));
    budget.limit = UINT64_MAX;
    add_range(&shape, &sketch, 0, 500000);
    assert_equals_scan(&shape, &sketch, 500000);
    ck_assert_uint_eq(budget.used, 0);
}
END_TEST

static void add_texts(const hc_shape *shape, hc_sketch *sketch, int first, int end)
{
    for (int id = first; id < end; id++) {
        char text[32];
        hc_view form = {(const uint8_t *)text, (size_t)snprintf(text, sizeof text, "user%d", id)};
        if (hc_sketch_add_forms(shape, sketch, &form, 1, &error) != HC_OK)
            ck_abort_msg("%s", error.message);
    }
}

START_TEST(exact_counts_texts_beside_integers)
{
    hc_budget budget = {.limit = UINT64_MAX};
    hc_shape shape = {.kind = HC_KIND_EXACT, .budget = &budget};
    hc_sketch first = sketch_of_range(&shape, 0, 100);
    hc_sketch second = {0};
    add_texts(&shape, &first, 0, 30000);
    add_texts(&shape, &second, 20000, 50000);
    add_range(&shape, &second, 50, 200);
    ASSERT_OK(hc_sketch_merge(&shape, &first, &shape, &second, &error));
    ASSERT_OK(hc_sketch_merge(&shape, &second, &shape, &first, &error));
    ck_assert(estimate_of(&shape, &first, HC_ESTIMATOR_DEFAULT).value == 50200);
    hc_buffer one = encoded(&shape, &first);
    hc_buffer other = encoded(&shape, &second);
    ck_assert(hc_view_equals(hc_buffer_view(&one), hc_buffer_view(&other)));
    ck_assert(try_decoding(&shape, hc_buffer_view(&one)));
    hc_buffer_free(&one);
    hc_buffer_free(&other);
    hc_sketch_free(&shape, &first);
    hc_sketch_free(&shape, &second);
    ck_assert_uint_eq(budget.used, 0);
}
END_TEST

START_TEST(the_vector_histogram_equals_the_portable_one)
{
    static uint8_t bytes[1 << 14];
    uint64_t random = 3;
    for (unsigned width = 1; width < 60; width++) {
        size_t count = sizeof bytes >> width % 11;
        uint64_t least = width % 2 ? 256 - width : width;
        for (size_t at = 0; at < count; at++)
            bytes[at] = (uint8_t)(least + next_random(&random) % width);
        uint32_t portable[256];
        uint32_t vector[256];
        hc_byte_histogram(bytes, count, HC_ISA_PORTABLE, portable);
        hc_byte_histogram(bytes, count, hc_best_isa(), vector);
        ck_assert_mem_eq(portable, vector, sizeof portable);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, order_and_repeats_change_nothing, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, merging_overlapping_parts_in_any_order_equals_a_scan, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, a_downgrade_equals_a_scan_at_the_lower_precision, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, the_filter_drops_only_what_would_change_nothing, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, absorbing_reduced_words_equals_a_scan, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, an_encoding_reads_back_and_can_be_added_to, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, damaged_encodings_are_refused_or_canonical, 0, HC_KIND_COUNT);
    tcase_add_test(tests, impossible_registers_are_refused);
    tcase_add_loop_test(tests, the_hash_zero_counts_once, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, the_budget_stops_growth_and_gets_everything_back, 0, HC_KIND_COUNT);
    tcase_add_test(tests, exact_counts_texts_beside_integers);
    tcase_add_test(tests, the_vector_histogram_equals_the_portable_one);
}
