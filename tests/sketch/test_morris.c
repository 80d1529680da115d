/* Morris counters on the CPU, against theory. All is seeded, so a failure is never chance. */
#include <Random123/philox.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "backend/cpu/cpu.h"
#include "helpers/check_main.h"
#include "sketch/morris.h"

enum {
    IDS = 2000
};

static hc_error error;

/* `settings` is names and values in turn, and then NULL. */
static hc_options *options_of(const char *const *settings)
{
    hc_options *options;
    ASSERT_OK(hc_options_create(&options, &error));
    for (; *settings; settings += 2)
        ASSERT_OK(hc_options_set(options, settings[0], settings[1], &error));
    return options;
}

/* Each of IDS indices gets so many events. */
static hc_morris *counted(const char *const *settings, size_t events)
{
    hc_options *options = options_of(settings);
    hc_morris *morris;
    ASSERT_OK(hc_morris_create(IDS, options, &morris, &error));
    hc_options_destroy(options);
    uint64_t indices[IDS];
    for (size_t i = 0; i < IDS; i++)
        indices[i] = i;
    while (events--)
        ASSERT_OK(hc_morris_increment(morris, indices, IDS, &error));
    return morris;
}

#define COUNTED(events, ...) counted((const char *[]){__VA_ARGS__, NULL}, events)

typedef struct {
    double mean;
    double variance;
    double coverage;
} summary;

/* Destroys the counters. */
static summary summed_up(hc_morris *morris, double events)
{
    double estimates[IDS];
    double lows[IDS];
    double highs[IDS];
    ASSERT_OK(hc_morris_estimate(morris, 0, IDS, estimates, lows, highs, &error));
    hc_morris_destroy(morris);
    summary found = {0};
    for (size_t i = 0; i < IDS; i++) {
        found.mean += estimates[i] / IDS;
        found.variance += pow(estimates[i] - events, 2) / IDS;
        found.coverage += (double)(lows[i] <= events && events <= highs[i]) / IDS;
    }
    return found;
}

static void assert_follows_theory(summary found, double events, double base, double copies)
{
    double variance = (base - 1) * events * (events - 1) / 2 / copies;
    ck_assert_double_eq_tol(found.mean, events, 4 * sqrt(variance / IDS));
    ck_assert_double_eq_tol(found.variance / variance, 1, base < 2 ? 0.15 : 0.35);
}

START_TEST(the_draws_are_those_of_random123)
{
    philox4x32_ctr_t block = philox4x32_R(10, (philox4x32_ctr_t){{7, 5, 3, 0}}, (philox4x32_key_t){{99, 0}});
    ck_assert_uint_eq(hc_morris_draw(UINT64_C(5) << 32 | 7, 3, 99), (uint64_t)block.v[1] << 32 | block.v[0]);
}
END_TEST

START_TEST(every_instruction_set_steps_the_same_counters)
{
    hc_morris_rule rule = hc_morris_rule_of(1.125, 3, false, 0xfffffff0);
    uint64_t indices[1001];
    uint64_t random = 1;
    for (size_t i = 0; i < HC_LENGTH(indices); i++)
        indices[i] = next_random(&random) % 40;
    uint8_t counters[HC_ISA_AVX512 + 1][120] = {{0}};
    for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++) {
        hc_morris_array array = {counters[isa], sizeof *counters, rule.copies, rule.seed, rule.thresholds};
        hc_cpu_morris_increment(&array, isa, indices, HC_LENGTH(indices), UINT32_MAX - 500);
        ck_assert_mem_eq(counters[isa], counters[HC_ISA_PORTABLE], sizeof *counters);
    }
    ck_assert_uint_gt(counters[HC_ISA_PORTABLE][119], 5);
}
END_TEST

/* By drawing how long each step waits. */
static double mean_value_after(double base, double events)
{
    hc_morris_rule rule = hc_morris_rule_of(base, 1, false, 0);
    uint64_t random = 1;
    unsigned steps = 0;
    for (int trial = 0; trial < 1000; trial++) {
        double left = events - 1;
        for (unsigned value = 1; left >= 0; value++, steps++)
            left -= ceil(log(ldexp((double)next_random(&random), -64)) /
                         log1p(-ldexp((double)rule.thresholds[value], -64)));
    }
    return steps / 1000.0;
}

START_TEST(a_billion_events_take_a_counter_to_30_or_158)
{
    ck_assert_double_eq_tol(mean_value_after(2, 1e9), 30, 0.5);
    ck_assert_double_eq_tol(mean_value_after(1.125, 1e9), 158, 0.5);
    ck_assert_double_eq(hc_morris_rule_of(2, 1, false, 0).events[30], 0x1p30 - 1);
    ck_assert_double_eq_tol(hc_morris_rule_of(1.125, 1, false, 0).events[158], 1e9, 0.06e9);
}
END_TEST

START_TEST(the_mean_and_the_variance_follow_theory)
{
    static const char *const cases[][2] = {{"1.125", "1"}, {"1.125", "8"}, {"2", "1"}, {"1.02", "1"}};
    summary found = summed_up(COUNTED(300, "base", cases[_i][0], "counters", cases[_i][1]), 300);
    assert_follows_theory(found, 300, strtod(cases[_i][0], NULL), strtod(cases[_i][1], NULL));
}
END_TEST

START_TEST(the_bounds_hold_at_least_95_times_in_100)
{
    static const size_t events[] = {0, 1, 2, 3, 7, 30, 200};
    static const char *const cases[][3] = {{"1.125", "1", "mean"}, {"1.125", "8", "mean"},   {"2", "1", "mean"},
                                           {"2", "8", "mean"},     {"1.125", "5", "median"}, {"2", "8", "median"}};
    summary found = {0};
    for (size_t i = 0; i < HC_LENGTH(events); i++) {
        found = summed_up(COUNTED(events[i], "base", cases[_i][0], "counters", cases[_i][1], "average", cases[_i][2]),
                          (double)events[i]);
        ck_assert_double_gt(found.coverage, 0.94);
    }
    /* Fine steps leave them little wider than they need be. */
    if (_i < 2)
        ck_assert_double_lt(found.coverage, 0.985);
}
END_TEST

START_TEST(the_median_ignores_an_outlier)
{
    static const uint8_t counters[] = {3, 200, 1, 4, 2};
    hc_morris_rule rule = hc_morris_rule_of(2, 5, true, 0);
    ck_assert_double_eq(hc_morris_events(&rule, counters), 7);
    rule.copies = 4;
    ck_assert_double_eq(hc_morris_events(&rule, counters), (7 + 15) / 2.0);
}
END_TEST

START_TEST(a_merge_is_distributed_like_one_count)
{
    hc_morris *all = COUNTED(100, "seed", "1", "counters", "2");
    static const char *const seeds[] = {"2", "3"};
    for (size_t i = 0; i < HC_LENGTH(seeds); i++) {
        hc_morris *part = COUNTED(i ? 250 : 50, "seed", seeds[i], "counters", "2");
        ASSERT_OK(hc_morris_merge(all, part, &error));
        ck_assert_int_eq(hc_morris_merge(all, part, &error), HC_BAD_USAGE);
        ck_assert_ptr_nonnull(strstr(error.message, "seed"));
        hc_morris_destroy(part);
    }
    assert_follows_theory(summed_up(all, 400), 400, 1.125, 2);
}
END_TEST

START_TEST(a_saturated_counter_stays_and_has_no_high_bound)
{
    hc_morris *first = COUNTED(200, "base", "1");
    hc_morris *second = COUNTED(200, "base", "1", "seed", "1");
    double found[3];
    ASSERT_OK(hc_morris_estimate(first, 5, 1, &found[0], &found[1], &found[2], &error));
    ck_assert(found[0] == 200 && found[1] == 200 && found[2] == 200);
    ASSERT_OK(hc_morris_merge(first, second, &error));
    ASSERT_OK(hc_morris_increment(first, (uint64_t[]){5, 5, 5}, 3, &error));
    ASSERT_OK(hc_morris_estimate(first, 5, 1, &found[0], &found[1], &found[2], &error));
    ck_assert(found[0] == 255 && found[1] == 255 && isinf(found[2]));
    hc_morris_destroy(first);
    hc_morris_destroy(second);
}
END_TEST

START_TEST(wrong_arguments_change_nothing)
{
    hc_morris *morris = COUNTED(0, "seed", "1");
    hc_morris *other = COUNTED(1, "base", "2");
    double estimate;
    ck_assert_int_eq(hc_morris_increment(morris, (uint64_t[]){0, IDS}, 2, &error), HC_BAD_USAGE);
    ck_assert_int_eq(hc_morris_estimate(morris, IDS, 1, &estimate, NULL, NULL, &error), HC_BAD_USAGE);
    ck_assert_int_eq(hc_morris_merge(morris, other, &error), HC_BAD_USAGE);
    ck_assert_double_eq(summed_up(morris, 0).mean, 0);
    hc_morris_destroy(other);
}
END_TEST

START_TEST(a_hundred_million_counters_take_100_mb)
{
    hc_options *options = options_of((const char *[]){"memory", "100MB", NULL});
    hc_morris *morris;
    ck_assert_int_eq(hc_morris_create(100000001, options, &morris, &error), HC_OUT_OF_MEMORY);
    ck_assert_int_eq(hc_morris_create(UINT64_MAX, options, &morris, &error), HC_OUT_OF_MEMORY);
    ASSERT_OK(hc_morris_create(100000000, options, &morris, &error));
    ASSERT_OK(hc_morris_increment(morris, (uint64_t[]){99999999}, 1, &error));
    double estimates[2];
    ASSERT_OK(hc_morris_estimate(morris, 99999998, 2, estimates, NULL, NULL, &error));
    ck_assert(estimates[0] == 0 && estimates[1] == 1);
    hc_morris_destroy(morris);
    hc_options_destroy(options);
}
END_TEST

/* At base 1 the counts are exact. The range and the keys both grow all the way through the file. */
START_TEST(threads_lose_no_event_while_the_arrays_grow)
{
    char path[] = "/tmp/headcount-morris-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    ck_assert_ptr_nonnull(file);
    fputs("id\n", file);
    for (int i = 1; i <= 5000; i++)
        for (int repeat = 0; repeat < 3; repeat++)
            fprintf(file, "%d\n%d\nuser%d\n", 100 * i, -100 * i, i);
    ck_assert_int_eq(fclose(file), 0);
    hc_options *options =
        options_of((const char *[]){"base", "1", "counters", "2", "threads", "4", "chunk-size", "2K", NULL});
    hc_table *table;
    hc_status status = hc_frequency((const char *[]){path}, 1, options, &table, NULL, &error);
    unlink(path);
    ASSERT_OK(status);
    size_t estimate = hc_table_find(table, "estimate");
    ck_assert_uint_eq(hc_table_rows(table), 15000);
    ck_assert_uint_eq(hc_table_count(table, 0, estimate), 3);
    ck_assert_uint_eq(hc_table_count(table, 14999, estimate), 3);
    hc_table_destroy(table);
    hc_options_destroy(options);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_draws_are_those_of_random123);
    tcase_add_test(tests, every_instruction_set_steps_the_same_counters);
    tcase_add_test(tests, a_billion_events_take_a_counter_to_30_or_158);
    tcase_add_loop_test(tests, the_mean_and_the_variance_follow_theory, 0, 4);
    tcase_add_loop_test(tests, the_bounds_hold_at_least_95_times_in_100, 0, 6);
    tcase_add_test(tests, the_median_ignores_an_outlier);
    tcase_add_test(tests, a_merge_is_distributed_like_one_count);
    tcase_add_test(tests, a_saturated_counter_stays_and_has_no_high_bound);
    tcase_add_test(tests, wrong_arguments_change_nothing);
    tcase_add_test(tests, a_hundred_million_counters_take_100_mb);
    tcase_add_test(tests, threads_lose_no_event_while_the_arrays_grow);
}
