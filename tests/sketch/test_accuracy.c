/* The estimators against their known values and their theory. All is seeded, so a failure is never chance. */
#include "helpers/simulate.h"
#include "helpers/sketching.h"
#include "sketch/estimators.h"
#include "sketch/family.h"

static hc_error error;

START_TEST(the_rank_of_00010110_is_4)
{
    ck_assert_uint_eq(hc_rank_of(UINT64_C(0x16) << (64 - 14 - 8), 14), 4);
    ck_assert_uint_eq(hc_rank_of(0, 14), 51);
}
END_TEST

START_TEST(a_merge_keeps_the_higher_register_and_stores_six_bits)
{
    hc_shape shape = {.kind = HC_KIND_HLL, .precision = 4};
    hc_sketch first = {0};
    hc_sketch second = {0};
    ASSERT_OK(hc_sketch_merge_ranks(&shape, &first, (uint8_t[16]){3, 1, 4, 2}, &error));
    ASSERT_OK(hc_sketch_merge_ranks(&shape, &second, (uint8_t[16]){2, 5, 1, 2}, &error));
    ASSERT_OK(hc_sketch_merge(&shape, &first, &shape, &second, &error));
    ck_assert_mem_eq(hc_sketch_ranks(&first), ((uint8_t[16]){3, 5, 4, 2}), 16);
    hc_buffer bytes = {0};
    ASSERT_OK(hc_sketch_encode(&shape, &first, &bytes, &error));
    ck_assert_uint_eq(bytes.size, 13);
    ck_assert_mem_eq(bytes.data, ((uint8_t[13]){0, 0x43, 0x41, 0x08}), 13);
    hc_buffer_free(&bytes);
    hc_sketch_free(&shape, &first);
    hc_sketch_free(&shape, &second);
}
END_TEST

START_TEST(linear_counting_has_its_known_values)
{
    ck_assert_double_eq_tol(hc_linear_count(65536, 56247), 10017, 0.5);
    ck_assert_double_eq_tol(hc_linear_count(0x1p24, 16767219), 10000, 0.5);
    ck_assert_double_eq_tol(hc_linear_count(0x1p24, 15806183), 1000267, 0.5);
}
END_TEST

START_TEST(the_classic_estimators_follow_the_papers)
{
    static const struct {
        hc_kind kind;
        unsigned precision;
        double factor; /* of m * 2^rank */
        double tolerance;
    } cases[] = {{HC_KIND_HLL, 4, 0.673, 1e-9},         {HC_KIND_HLL, 5, 0.697, 1e-9},
                 {HC_KIND_HLL, 6, 0.709, 1e-9},         {HC_KIND_HLL, 10, 0.7213 / (1 + 1.079 / 1024), 1e-9},
                 {HC_KIND_LOGLOG, 4, 0.376, 0.005},     {HC_KIND_LOGLOG, 10, 0.39701, 0.001},
                 {HC_KIND_SUPERLOGLOG, 10, 0.77, 0.003}};
    uint8_t ranks[1024];
    memset(ranks, 10, sizeof ranks);
    for (size_t i = 0; i < HC_LENGTH(cases); i++) {
        double value = hc_kind_entry_of(cases[i].kind)->estimate(ranks, cases[i].precision, HC_ESTIMATOR_CLASSIC).value;
        ck_assert_double_eq_tol(value / ldexp(cases[i].factor, (int)cases[i].precision + 10), 1, cases[i].tolerance);
    }
}
END_TEST

START_TEST(kmv_of_one_hash_is_the_min_value_estimator)
{
    hc_shape shape = {.kind = HC_KIND_KMV};
    hc_sketch sketch = {0};
    uint64_t hashes[] = {UINT64_MAX / 2, UINT64_MAX / 100, UINT64_MAX / 3};
    ASSERT_OK(hc_sketch_add(&shape, &sketch, hashes, 3, &error));
    ck_assert_double_eq_tol(estimate_of(&shape, &sketch, HC_ESTIMATOR_DEFAULT).value, 99, 1e-6);
    hc_sketch_free(&shape, &sketch);
}
END_TEST

START_TEST(hll_is_exact_then_linear_counting_then_itself)
{
    static const struct {
        uint64_t count;
        const char *method;
    } steps[] = {{2048, "exact"}, {2049, "linear-counting"}, {7900, "linear-counting"}, {8500, "hll"}};
    hc_shape shape = {.kind = HC_KIND_HLL, .precision = 14};
    for (size_t i = 0; i < HC_LENGTH(steps); i++) {
        hc_sketch sketch = sketch_of_range(&shape, 0, steps[i].count);
        ck_assert_str_eq(estimate_of(&shape, &sketch, HC_ESTIMATOR_DEFAULT).method, steps[i].method);
        hc_sketch_free(&shape, &sketch);
    }
}
END_TEST

START_TEST(a_full_bitmap_names_a_size_that_is_enough)
{
    hc_shape shape = {.kind = HC_KIND_LINEAR, .precision = 8};
    hc_sketch sketch = sketch_of_range(&shape, 0, 100000);
    hc_estimate estimate;
    ck_assert_int_eq(hc_sketch_estimate(&shape, &sketch, HC_ESTIMATOR_DEFAULT, 100000, &estimate, &error),
                     HC_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(error.message, "-p 14"));
    hc_sketch_free(&shape, &sketch);
    shape.precision = 14;
    add_range(&shape, &sketch, 0, 100000);
    ck_assert_double_eq_tol(estimate_of(&shape, &sketch, HC_ESTIMATOR_DEFAULT).value, 100000, 10000);
    hc_sketch_free(&shape, &sketch);
}
END_TEST

START_TEST(an_error_picks_the_least_size_that_reaches_it)
{
    static const unsigned for_one_percent[HC_KIND_COUNT] = {
        [HC_KIND_HLL] = 14,  [HC_KIND_ULL] = 13,    [HC_KIND_KMV] = 14,         [HC_KIND_LINEAR] = 24,
        [HC_KIND_PCSA] = 13, [HC_KIND_LOGLOG] = 15, [HC_KIND_SUPERLOGLOG] = 14, [HC_KIND_PACKED] = 13};
    unsigned precision;
    ASSERT_OK(hc_precision_for_error((hc_kind)_i, 0.01, &precision, &error));
    ck_assert_uint_eq(precision, for_one_percent[_i]);
    ck_assert_int_eq(hc_precision_for_error((hc_kind)_i, 1e-6, &precision, &error),
                     _i == HC_KIND_EXACT ? HC_OK : HC_BAD_USAGE);
}
END_TEST

typedef struct {
    double bias;
    double rmse;
    double coverage;
} accuracy;

static accuracy measure(hc_shape shape, hc_estimator estimator, double count, uint32_t seeds)
{
    accuracy found = {0};
    uint64_t random = 1;
    uint64_t hashed = count > 1e6 ? UINT64_C(1) << shape.precision : (uint64_t)count;
    for (shape.seed = 0; shape.seed < seeds; shape.seed++) {
        hc_sketch sketch = sketch_of_range(&shape, 0, hashed);
        if (count > (double)hashed)
            simulate_ids(&shape, &sketch, count - (double)hashed, &random);
        hc_estimate estimate = estimate_of(&shape, &sketch, estimator);
        found.bias += (estimate.value / count - 1) / seeds;
        found.rmse += pow(estimate.value / count - 1, 2) / seeds;
        found.coverage += (double)(round(estimate.low) <= count && count <= round(estimate.high)) / seeds;
        hc_sketch_free(&shape, &sketch);
    }
    found.rmse = sqrt(found.rmse);
    return found;
}

/* The margins are 3.5 standard errors of the measurement. */
static void assert_follows_theory(hc_shape shape, double count, double theory, uint32_t seeds)
{
    accuracy found = measure(shape, HC_ESTIMATOR_DEFAULT, count, seeds);
    double margin = 3.5 / sqrt(seeds);
    ck_assert_msg(fabs(found.rmse / theory - 1) < margin * M_SQRT1_2 && fabs(found.bias) < margin * theory &&
                      fabs(found.coverage - 0.95) < margin * 0.22,
                  "%s at %g: RMSE %g, not %g; bias %g; coverage %g", hc_kind_facts_of(shape.kind)->name, count,
                  found.rmse, theory, found.bias, found.coverage);
}

static const struct {
    hc_kind kind;
    double error_times_root_of_size;
} published[] = {{HC_KIND_HLL, 1.04},    {HC_KIND_ULL, 0.76},         {HC_KIND_KMV, 1.0},     {HC_KIND_PCSA, 0.78},
                 {HC_KIND_LOGLOG, 1.30}, {HC_KIND_SUPERLOGLOG, 1.05}, {HC_KIND_PACKED, 0.649}};

START_TEST(a_trillion_ids_have_the_published_error)
{
    hc_shape shape = {.kind = published[_i].kind, .precision = 8};
    assert_follows_theory(shape, 1e12, published[_i].error_times_root_of_size / 16, 1000);
}
END_TEST

START_TEST(the_middle_range_has_the_predicted_error)
{
    static const double loads[] = {0.5, 1.25, 2, 2.7, 5};
    hc_shape shape = {.kind = (hc_kind)_i, .precision = 10};
    /* At the first load kmv is exact, and at the last a bitmap is all but full. */
    for (size_t i = shape.kind == HC_KIND_KMV; i < HC_LENGTH(loads) - (shape.kind == HC_KIND_LINEAR); i++) {
        double count = round(1024 * loads[i]);
        assert_follows_theory(shape, count, hc_kind_relative_error(shape.kind, 10, count), 400);
    }
}
END_TEST

START_TEST(sixteen_registers_have_no_bias)
{
    hc_shape shape = {.kind = published[_i].kind, .precision = 4};
    ck_assert_double_eq_tol(measure(shape, HC_ESTIMATOR_DEFAULT, 1e9, 5000).bias, 0, 0.015);
}
END_TEST

START_TEST(hll_has_its_known_errors_at_a_billion_ids)
{
    ck_assert_uint_eq(hc_kind_full_size(HC_KIND_HLL, 11), 1536);
    ck_assert_uint_eq(hc_kind_full_size(HC_KIND_HLL, 14), 12288);
    ck_assert_double_eq_tol(hc_kind_relative_error(HC_KIND_HLL, 11, 1e9), 0.023, 0.0005);
    ck_assert_double_eq_tol(hc_kind_relative_error(HC_KIND_HLL, 14, 1e9), 0.0081, 0.00005);
    assert_follows_theory((hc_shape){.kind = HC_KIND_HLL, .precision = 11}, 1e9, 0.023, 400);
    assert_follows_theory((hc_shape){.kind = HC_KIND_HLL, .precision = 14}, 1e9, 0.0081, 200);
}
END_TEST

START_TEST(only_the_classic_estimator_has_a_bump)
{
    hc_shape shape = {.kind = HC_KIND_HLL, .precision = 12};
    ck_assert_double_gt(measure(shape, HC_ESTIMATOR_CLASSIC, 10500, 200).bias, 0.018);
    ck_assert_double_eq_tol(measure(shape, HC_ESTIMATOR_DEFAULT, 10500, 200).bias, 0, 0.003);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_rank_of_00010110_is_4);
    tcase_add_test(tests, a_merge_keeps_the_higher_register_and_stores_six_bits);
    tcase_add_test(tests, linear_counting_has_its_known_values);
    tcase_add_test(tests, the_classic_estimators_follow_the_papers);
    tcase_add_test(tests, kmv_of_one_hash_is_the_min_value_estimator);
    tcase_add_test(tests, hll_is_exact_then_linear_counting_then_itself);
    tcase_add_test(tests, a_full_bitmap_names_a_size_that_is_enough);
    tcase_add_loop_test(tests, an_error_picks_the_least_size_that_reaches_it, 0, HC_KIND_COUNT);
    tcase_add_loop_test(tests, a_trillion_ids_have_the_published_error, 0, HC_LENGTH(published));
    tcase_add_loop_test(tests, the_middle_range_has_the_predicted_error, 0, HC_KIND_EXACT);
    tcase_add_loop_test(tests, the_middle_range_has_the_predicted_error, HC_KIND_PACKED, HC_KIND_COUNT);
    tcase_add_loop_test(tests, sixteen_registers_have_no_bias, 0, HC_LENGTH(published));
    tcase_add_test(tests, hll_has_its_known_errors_at_a_billion_ids);
    tcase_add_test(tests, only_the_classic_estimator_has_a_bump);
}
