#include <math.h>

#include "helpers/sketching.h"
#include "sketch/overlap/overlap.h"

static hc_error error;

enum {
    MOST_SETS = 13
};

/* All sets share `shared` IDs. The first has `first` more of its own, and every other one `other`. */
typedef struct {
    hc_kind kind;
    unsigned precision;
    size_t sets;
    uint64_t first;
    uint64_t other;
    uint64_t shared;
} scenario;

static hc_status overlap_in(const scenario *sets, uint32_t seed, hc_overlap_estimate *overlap)
{
    hc_shape shape = {.kind = sets->kind, .precision = sets->precision, .seed = seed};
    hc_sketch sketches[MOST_SETS];
    for (uint64_t set = 0; set < sets->sets; set++) {
        uint64_t own = (set + 1) << 32;
        sketches[set] = sketch_of_range(&shape, own, own + (set ? sets->other : sets->first));
        add_range(&shape, &sketches[set], 0, sets->shared);
    }
    hc_status status = hc_sketch_overlap(&shape, sketches, sets->sets, overlap, &error);
    for (size_t set = 0; set < sets->sets; set++)
        hc_sketch_free(&shape, &sketches[set]);
    return status;
}

static void assert_exactly(hc_estimate estimate, double truth)
{
    ck_assert(estimate.value == truth && estimate.low == truth && estimate.high == truth);
    ck_assert_str_eq(estimate.method, "exact");
}

START_TEST(sets_of_10000_and_12000_with_a_union_of_15000_share_7000)
{
    hc_overlap_estimate overlap;
    /* Large enough to keep each set whole. */
    scenario sets = {(hc_kind)_i, _i == HC_KIND_LINEAR ? 20 : 18, 2, 3000, 5000, 7000};
    ASSERT_OK(overlap_in(&sets, 0, &overlap));
    assert_exactly(overlap.in_any, 15000);
    assert_exactly(overlap.in_all, 7000);
    assert_exactly(overlap.only_first, 3000);
    assert_exactly(overlap.only_second, 5000);
    assert_exactly(overlap.jaccard, 7000.0 / 15000);
}
END_TEST

START_TEST(exact_sets_overlap_in_their_texts_too)
{
    hc_shape shape = {.kind = HC_KIND_EXACT};
    hc_view texts[] = {hc_view_of("a"), hc_view_of("b"), hc_view_of("c"), hc_view_of("d"), hc_view_of("e")};
    hc_sketch sketches[3];
    for (size_t set = 0; set < 3; set++) {
        sketches[set] = sketch_of_range(&shape, 10 * set, 10 * set + 30);
        ASSERT_OK(hc_sketch_add_forms(&shape, &sketches[set], texts + set, 3, &error));
    }
    hc_overlap_estimate overlap;
    ASSERT_OK(hc_sketch_overlap(&shape, sketches, 3, &overlap, &error));
    assert_exactly(overlap.in_any, 55);
    assert_exactly(overlap.in_all, 11);
    for (size_t set = 0; set < 3; set++)
        hc_sketch_free(&shape, &sketches[set]);
}
END_TEST

static const struct {
    scenario sets;
    double most_coverage; /* 1 where the truth is at the edge of what is possible */
} coverage_cases[] = {
    {{HC_KIND_HLL, 8, 2, 1500, 1500, 1500}, 0.99},    {{HC_KIND_HLL, 8, 2, 3000, 3000, 300}, 0.99},
    {{HC_KIND_HLL, 8, 2, 3000, 3000, 0}, 1},          {{HC_KIND_HLL, 8, 2, 0, 0, 3000}, 1},
    {{HC_KIND_HLL, 8, 2, 10, 3000, 20}, 1},           {{HC_KIND_HLL, 13, 2, 100, 100, 1200}, 0.995},
    {{HC_KIND_KMV, 8, 2, 1500, 1500, 1500}, 0.99},    {{HC_KIND_KMV, 8, 2, 3000, 3000, 100}, 0.99},
    {{HC_KIND_KMV, 8, 2, 100, 1000, 100}, 0.99},      {{HC_KIND_KMV, 8, 4, 100, 100, 200}, 0.99},
    {{HC_KIND_HLL, 8, 3, 1000, 1000, 1000}, 0.995},   {{HC_KIND_ULL, 8, 2, 1500, 1500, 1500}, 0.99},
    {{HC_KIND_PCSA, 8, 2, 1500, 1500, 1500}, 0.99},   {{HC_KIND_LINEAR, 13, 2, 3000, 3000, 3000}, 1},
    {{HC_KIND_PACKED, 8, 2, 1500, 1500, 1500}, 0.99},
};

START_TEST(bounds_hold_about_95_times_in_100)
{
    const uint32_t seeds = 200;
    scenario sets = coverage_cases[_i].sets;
    double in_any = (double)(sets.first + (sets.sets - 1) * sets.other + sets.shared);
    double truths[] = {in_any, (double)sets.shared, (double)sets.shared / in_any, (double)sets.first,
                       (double)sets.other};
    size_t quantities = sets.sets == 2 ? 5 : 3;
    double held[5] = {0};
    bool ordered = true;
    for (uint32_t seed = 0; seed < seeds; seed++) {
        hc_overlap_estimate overlap;
        ASSERT_OK(overlap_in(&sets, seed, &overlap));
        hc_estimate found[] = {overlap.in_any, overlap.in_all, overlap.jaccard, overlap.only_first,
                               overlap.only_second};
        for (size_t i = 0; i < quantities; i++) {
            held[i] += found[i].low <= truths[i] && truths[i] <= found[i].high;
            ordered &= 0 <= found[i].low && found[i].low <= found[i].value && found[i].value <= found[i].high;
        }
    }
    ck_assert(ordered);
    for (size_t i = 0; i < quantities; i++)
        ck_assert_msg(held[i] >= 0.9 * seeds && held[i] <= coverage_cases[_i].most_coverage * seeds,
                      "quantity %zu: the bounds held %g times in %u", i, held[i], seeds);
}
END_TEST

START_TEST(the_parts_add_up_to_the_union_and_to_a_set_that_is_known_in_full)
{
    for (uint32_t seed = 0; seed < 60; seed++) {
        uint64_t own = seed % 2 ? 3000 : 5;
        hc_overlap_estimate found;
        ASSERT_OK(overlap_in(&(scenario){(hc_kind)_i, _i == HC_KIND_LINEAR ? 13 : 8, 2, own, 3000, 10}, seed, &found));
        ck_assert_double_eq(found.in_all.value + found.only_first.value + found.only_second.value, found.in_any.value);
        ck_assert(found.only_first.value >= 0 && found.only_second.value >= 0);
        if (own == 5)
            ck_assert_double_eq(found.in_all.value + found.only_first.value, 15);
    }
}
END_TEST

START_TEST(likelihood_beats_subtraction_on_a_small_overlap)
{
    double by_likelihood = 0;
    double by_subtraction = 0;
    for (uint32_t seed = 0; seed < 100; seed++) {
        hc_overlap_estimate overlap;
        ASSERT_OK(overlap_in(&(scenario){HC_KIND_HLL, 8, 2, 3000, 3000, 100}, seed, &overlap));
        by_likelihood += pow(overlap.in_all.value - 100, 2);
        hc_shape shape = {.kind = HC_KIND_HLL, .precision = 8, .seed = seed};
        uint64_t ranges[][2] = {{0, 3100}, {3000, 6100}, {0, 6100}};
        double difference = -100;
        for (size_t i = 0; i < 3; i++) {
            hc_sketch sketch = sketch_of_range(&shape, ranges[i][0], ranges[i][1]);
            difference += (i < 2 ? 1 : -1) * estimate_of(&shape, &sketch, HC_ESTIMATOR_DEFAULT).value;
            hc_sketch_free(&shape, &sketch);
        }
        by_subtraction += difference * difference;
    }
    ck_assert_double_lt(by_likelihood, by_subtraction / 2);
}
END_TEST

START_TEST(the_smallest_sketches_and_empty_sets_give_finite_bounds)
{
    hc_overlap_estimate overlap;
    unsigned precision = _i == HC_KIND_LINEAR ? 9 : hc_kind_facts_of((hc_kind)_i)->least_precision;
    for (size_t sets = 2; sets <= 3; sets++) {
        ASSERT_OK(overlap_in(&(scenario){(hc_kind)_i, precision, sets, 50, 50, 50}, 0, &overlap));
        ck_assert(overlap.in_all.low <= 50 && overlap.in_all.high >= 50 && isfinite(overlap.in_all.high));
        ASSERT_OK(overlap_in(&(scenario){(hc_kind)_i, precision, sets, 0, 100, 0}, 0, &overlap));
        ck_assert(overlap.in_all.high == 0 && overlap.jaccard.high == 0 && overlap.only_first.high == 0);
    }
}
END_TEST

START_TEST(too_many_register_sketches_are_sent_to_kmv)
{
    hc_overlap_estimate overlap;
    ck_assert_int_eq(overlap_in(&(scenario){HC_KIND_HLL, 6, MOST_SETS, 50, 50, 50}, 0, &overlap), HC_BAD_USAGE);
    ck_assert_ptr_nonnull(strstr(error.message, "--sketch kmv"));
    ASSERT_OK(overlap_in(&(scenario){HC_KIND_KMV, 6, MOST_SETS, 50, 50, 50}, 0, &overlap));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sets_of_10000_and_12000_with_a_union_of_15000_share_7000, 0, HC_KIND_COUNT);
    tcase_add_test(tests, exact_sets_overlap_in_their_texts_too);
    tcase_add_loop_test(tests, bounds_hold_about_95_times_in_100, 0, HC_LENGTH(coverage_cases));
    tcase_add_loop_test(tests, the_parts_add_up_to_the_union_and_to_a_set_that_is_known_in_full, 0, HC_KIND_COUNT);
    tcase_add_test(tests, likelihood_beats_subtraction_on_a_small_overlap);
    tcase_add_loop_test(tests, the_smallest_sketches_and_empty_sets_give_finite_bounds, 0, HC_KIND_EXACT);
    tcase_add_test(tests, too_many_register_sketches_are_sent_to_kmv);
}
