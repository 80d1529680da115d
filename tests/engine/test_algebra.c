/* The laws of merging, for every kind, with groups on both sides of the limit of small sets. */
#include <inttypes.h>

#include "engine/aggregate/sketches.h"
#include "helpers/counting.h"

enum {
    ROUNDS = 6,
    DAYS = 20,
    WHOLE = 3
};

#define HEADER "day,land,id\n"

/* Three parts of random rows, and then all of them. The first and last days have rows; some between have none. */
static void make_rows(uint64_t seed, hc_buffer texts[WHOLE + 1])
{
    hc_error error;
    hc_status status = HC_OK;
    for (size_t part = 0; part <= WHOLE; part++)
        ASSERT_OK(hc_buffer_print(&texts[part], &error, HEADER));
    for (int day = 1; day <= DAYS; day++) {
        uint64_t rows = (UINT64_C(1) << next_random(&seed) % 9) - (day > 1 && day < DAYS);
        for (uint64_t row = 0; row < rows; row++) {
            uint64_t id = next_random(&seed) % 400;
            hc_buffer *targets[] = {&texts[next_random(&seed) % WHOLE], &texts[WHOLE]};
            for (size_t i = 0; i < HC_LENGTH(targets) && status == HC_OK; i++)
                status = hc_buffer_print(targets[i], &error, "2026-01-%02d,%s,%s%.0" PRIu64 "\n", day,
                                         row % 5 ? "DE" : "", id % 2 ? "u" : "", id);
        }
    }
    ASSERT_OK(status);
}

static void free_rows(hc_buffer texts[WHOLE + 1])
{
    for (size_t part = 0; part <= WHOLE; part++)
        hc_buffer_free(&texts[part]);
}

static hc_sketches *count_groups(const hc_buffer *text, int kind, const char *more)
{
    return count_text(hc_buffer_view(text),
                      options_of("column=id by=day,land threads=1 %s %s", small_kinds[kind], more));
}

/* Takes `other` over. */
static hc_sketches *merged(hc_sketches *into, hc_sketches *other)
{
    hc_error error;
    hc_options *options = options_of("allow-downgrade");
    ASSERT_OK(hc_merge(into, other, options, &error));
    hc_options_destroy(options);
    hc_sketches_destroy(other);
    return into;
}

START_TEST(any_split_merged_in_any_order_gives_the_bytes_of_one_count)
{
    static const int orders[][WHOLE] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        hc_buffer texts[WHOLE + 1] = {0};
        make_rows(round, texts);
        hc_sketches *parts[WHOLE + 1];
        for (size_t part = 0; part <= WHOLE; part++)
            parts[part] = count_groups(&texts[part], _i, "");
        for (size_t i = 0; i < HC_LENGTH(orders); i++) {
            const hc_sketches *a = parts[orders[i][0]];
            const hc_sketches *b = parts[orders[i][1]];
            const hc_sketches *c = parts[orders[i][2]];
            assert_same_bytes(merged(merged(copy_of(a), copy_of(b)), copy_of(c)), copy_of(parts[WHOLE]));
            assert_same_bytes(merged(copy_of(a), merged(copy_of(b), copy_of(c))), copy_of(parts[WHOLE]));
        }
        for (size_t part = 0; part <= WHOLE; part++)
            hc_sketches_destroy(parts[part]);
        free_rows(texts);
    }
}
END_TEST

static void assert_same_states(const hc_sketches *a, const hc_sketches *b)
{
    hc_error error;
    ck_assert_uint_eq(a->group_count, b->group_count);
    for (size_t i = 0; i < a->group_count; i++) {
        hc_buffer states[2] = {0};
        ASSERT_OK(hc_sketch_encode(&a->shape, &a->groups[i]->cells[0].sketch, &states[0], &error));
        ASSERT_OK(hc_sketch_encode(&b->shape, &b->groups[i]->cells[0].sketch, &states[1], &error));
        ck_assert(hc_view_equals(hc_buffer_view(&states[0]), hc_buffer_view(&states[1])));
        hc_buffer_free(&states[0]);
        hc_buffer_free(&states[1]);
    }
}

START_TEST(merging_the_same_again_changes_only_the_values_read)
{
    hc_error error;
    hc_buffer texts[WHOLE + 1] = {0};
    make_rows(7, texts);
    hc_sketches *once = count_groups(&texts[WHOLE], _i, "");
    hc_sketches *with_a_part = merged(copy_of(once), count_groups(&texts[0], _i, ""));
    hc_sketches *with_itself = copy_of(once);
    ASSERT_OK(hc_merge(with_itself, with_itself, NULL, &error));
    assert_same_states(once, with_a_part);
    assert_same_states(once, with_itself);
    assert_same_bytes(with_itself, merged(once, copy_of(once)));
    hc_sketches_destroy(with_a_part);
    free_rows(texts);
}
END_TEST

START_TEST(a_downgrade_gives_the_bytes_of_a_scan_at_that_precision)
{
    for (uint64_t round = 0; round < ROUNDS; round++) {
        hc_buffer texts[WHOLE + 1] = {0};
        make_rows(round, texts);
        hc_sketches *parts[WHOLE];
        for (size_t part = 0; part < WHOLE; part++)
            parts[part] = count_groups(&texts[part], _i,
                                       (const char *[]){"", "precision=11", "precision=14"}[(part + round) % WHOLE]);
        assert_same_bytes(merged(merged(parts[0], parts[1]), parts[2]), count_groups(&texts[WHOLE], _i, ""));
        free_rows(texts);
    }
}
END_TEST

START_TEST(a_refused_merge_changes_nothing)
{
    static const char *const differences[] = {"seed=1", "precision=7", "by=id", "column=day"};
    hc_error error;
    hc_buffer texts[WHOLE + 1] = {0};
    make_rows(1, texts);
    hc_sketches *into = count_groups(&texts[0], 0, "");
    hc_sketches *other = count_groups(&texts[1], 0, differences[_i]);
    ck_assert_int_eq(hc_merge(into, other, NULL, &error), HC_BAD_INPUT);
    assert_same_bytes(into, count_groups(&texts[0], 0, ""));
    hc_sketches_destroy(other);
    free_rows(texts);
}
END_TEST

static void assert_window(const hc_sketches *sketches, const hc_table *windows, int day, int length)
{
    static const char *const fields[] = {"estimate", "low", "high", "values", "nulls"};
    hc_table *naive = report_of(
        sketches, options_of("where=day>=2026-01-%02d where=day<=2026-01-%02d", HC_MAX(day - length + 1, 1), day));
    for (size_t i = 0; i < HC_LENGTH(fields); i++)
        ck_assert_uint_eq(count_at(windows, (size_t)day - 1, fields[i]), count_at(naive, 0, fields[i]));
    hc_table_destroy(naive);
}

START_TEST(a_window_is_the_union_of_its_buckets)
{
    static const int lengths[] = {1, 2, 3, 7, DAYS - 1, DAYS, 1000};
    hc_buffer texts[WHOLE + 1] = {0};
    make_rows((uint64_t)_i, texts);
    hc_sketches *sketches = count_groups(&texts[WHOLE], _i, "");
    for (size_t i = 0; i < HC_LENGTH(lengths); i++) {
        hc_table *windows = report_of(sketches, options_of("window=day:%d", lengths[i]));
        ck_assert_uint_eq(hc_table_rows(windows), DAYS);
        for (int day = 1; day <= DAYS; day++)
            assert_window(sketches, windows, day, lengths[i]);
        hc_table_destroy(windows);
    }
    hc_sketches_destroy(sketches);
    free_rows(texts);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_split_merged_in_any_order_gives_the_bytes_of_one_count, 0, KINDS);
    tcase_add_loop_test(tests, merging_the_same_again_changes_only_the_values_read, 0, KINDS);
    tcase_add_loop_test(tests, a_downgrade_gives_the_bytes_of_a_scan_at_that_precision, 0, KINDS - 1);
    tcase_add_loop_test(tests, a_refused_merge_changes_nothing, 0, 4);
    tcase_add_loop_test(tests, a_window_is_the_union_of_its_buckets, 0, KINDS);
}
