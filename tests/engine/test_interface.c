/* What headcount.h promises of options, tables, callbacks and threads. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/table.h"
#include "engine/query/options.h"
#include "helpers/counting.h"

#define VISITS_CSV HC_SOURCE_DIR "/data/visits.csv"
#define VISITS_PARQUET HC_SOURCE_DIR "/data/visits.parquet"

enum {
    THREADS = 4,
    ENDLESS = 10000
};

START_TEST(sizes_have_binary_and_decimal_units)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {{"65536", 65536}, {"1.5k", 1536}, {"2MB", 2000000}, {"2MiB", 2 << 20}, {"4G", UINT64_C(4) << 30}};
    for (size_t i = 0; i < HC_LENGTH(sizes); i++) {
        hc_options *options = options_of("memory=%s", sizes[i].text);
        ck_assert_uint_eq(hc_options_memory(options), sizes[i].bytes);
        hc_options_destroy(options);
    }
}
END_TEST

START_TEST(a_wrong_option_is_named_and_changes_nothing)
{
    static const char *const wrong[][2] = {
        {"colour", "red"},    {"column", NULL},   {"no-header", "yes"},  {"threads", "-1"},
        {"threads", ""},      {"memory", "1e9"},  {"memory", "0"},       {"memory", "99999999999T"},
        {"chunk-size", "2G"}, {"shard", "0/0"},   {"shard", "1"},        {"error", "0%"},
        {"error", "%"},       {"sketch", "\x1b"}, {"text-as", "unsaid"}, {"escape", ""},
        {"delimiter", "\n"}};
    hc_options *options = options_of("threads=3 memory=1G shard=1/2");
    uint8_t before[sizeof *options];
    memcpy(before, options, sizeof before);
    for (size_t i = 0; i < HC_LENGTH(wrong); i++) {
        hc_error error;
        ck_assert_int_eq(hc_options_set(options, wrong[i][0], wrong[i][1], &error), HC_BAD_USAGE);
        ck_assert_msg(strstr(error.message, wrong[i][0]) && !strchr(error.message, '\x1b'), "%s", error.message);
    }
    ck_assert_mem_eq(before, options, sizeof before);
    hc_options_destroy(options);
}
END_TEST

START_TEST(lists_grow_and_other_options_take_the_last_value)
{
    hc_options *options = options_of("by=a,b by=c column=a,b window=a:1 window=b:2 seed=1 seed=2 delimiter=tab");
    ck_assert(options->by.count == 3 && options->columns.count == 1 && options->seed == 2);
    ck_assert(options->window.count == 2 && options->delimiter == '\t');
    ck_assert_str_eq(options->window.items[1], "b:2");
    hc_options_destroy(options);
}
END_TEST

START_TEST(a_cell_reads_as_its_own_type_only_and_as_null_outside)
{
    hc_error error;
    hc_table *table = hc_table_create();
    hc_table_add_text(table, "text", "");
    hc_table_add_count(table, "count", 7);
    hc_table_add_real(table, "real", 0.5);
    hc_table_put_text(table, (hc_view){(const uint8_t *)"a\0b", 3});
    hc_table_put_null(table);
    hc_table_put_real(table, NAN);
    ASSERT_OK(hc_table_finish(table, HC_OK, &table, &error));

    ck_assert(hc_table_rows(table) == 2 && hc_table_fields(table) == 3);
    ck_assert(hc_table_find(table, "real") == 2 && hc_table_field_type(table, 2) == HC_FIELD_REAL);
    ck_assert(hc_table_find(table, "Real") == SIZE_MAX && !hc_table_field_name(table, 3));
    ck_assert(hc_table_count(table, 0, 1) == 7 && hc_table_real(table, 0, 2) == 0.5);
    ck_assert_str_eq(hc_table_text(table, 0, 0, NULL), "");
    size_t size;
    ck_assert_mem_eq(hc_table_text(table, 1, 0, &size), "a\0b", 4);
    ck_assert_uint_eq(size, 3);
    ck_assert(!hc_table_text(table, 0, 1, &size) && size == 0);
    ck_assert(hc_table_count(table, 0, 2) == 0 && hc_table_real(table, 0, 1) == 0);
    const size_t nulls[][2] = {{1, 1}, {1, 2}, {2, 0}, {0, 3}, {0, SIZE_MAX}, {SIZE_MAX, 0}, {SIZE_MAX / 3 + 1, 0}};
    for (size_t i = 0; i < HC_LENGTH(nulls); i++)
        ck_assert(hc_table_is_null(table, nulls[i][0], nulls[i][1]) &&
                  !hc_table_count(table, nulls[i][0], nulls[i][1]));
    hc_table_destroy(table);
}
END_TEST

START_TEST(null_stands_for_the_defaults_and_for_no_result)
{
    hc_error error;
    hc_sketches *sketches = count_text(hc_view_of("id\n1\n2\n1\n"), NULL);
    hc_table *report = report_of(sketches, NULL);
    ck_assert_uint_eq(count_at(report, 0, "estimate"), 2);
    hc_sketches_destroy(sketches);
    hc_table_destroy(report);
    ck_assert_int_eq(hc_count(NULL, 0, NULL, &sketches, &report, &error), HC_BAD_USAGE);
    ck_assert(!sketches && !report);
    hc_sketches_destroy(NULL);
    hc_table_destroy(NULL);
    hc_options_destroy(NULL);
}
END_TEST

typedef struct {
    pthread_t caller;
    int calls_with_progress;
    uint64_t done;
    uint64_t total;
    bool in_order;
} watcher;

static bool cancel_when_under_way(void *context, uint64_t done, uint64_t total)
{
    watcher *self = context;
    self->in_order &= pthread_equal(pthread_self(), self->caller) && done >= self->done && done <= total;
    self->done = done;
    self->total = total;
    self->calls_with_progress += done > 0;
    return self->calls_with_progress < 2;
}

/* A file is read once in each partition, however often it is named. So these are links to it, in so many partitions. */
static void make_partitions(char *root, const char *file, size_t count)
{
    ck_assert_ptr_nonnull(mkdtemp(root));
    bool made = true;
    for (size_t i = 0; i < count; i++) {
        char path[64];
        size_t size = (size_t)snprintf(path, sizeof path, "%s/n=%zu", root, i);
        made &= mkdir(path, S_IRWXU) == 0;
        snprintf(path + size, sizeof path - size, "/rows");
        made &= symlink(file, path) == 0;
    }
    ck_assert(made);
}

static void remove_partitions(const char *root, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char path[64];
        snprintf(path, sizeof path, "%s/n=%zu/rows", root, i);
        unlink(path);
        *strrchr(path, '/') = '\0';
        rmdir(path);
    }
    ck_assert_int_eq(rmdir(root), 0);
}

START_TEST(progress_comes_on_the_callers_thread_and_can_cancel)
{
    char root[] = P_tmpdir "/hc-XXXXXX";
    make_partitions(root, _i % 2 ? VISITS_CSV : VISITS_PARQUET, ENDLESS);
    hc_options *options = options_of("column=user_id threads=3 %s", _i < 2 ? "" : "by=ts:day,country");
    watcher watching = {.caller = pthread_self(), .in_order = true};
    hc_options_on_progress(options, cancel_when_under_way, &watching);
    hc_error error;
    hc_sketches *sketches;
    ck_assert_int_eq(hc_count((const char *[]){root}, 1, options, &sketches, NULL, &error), HC_CANCELLED);
    remove_partitions(root, ENDLESS);
    ck_assert(!sketches && watching.in_order && watching.calls_with_progress == 2);
    ck_assert(watching.done < watching.total && watching.total % ENDLESS == 0);
    hc_options_destroy(options);
}
END_TEST

static void count_warning(void *warnings, const char *message)
{
    *(int *)warnings += *message != '\0';
}

START_TEST(warnings_from_many_threads_come_one_at_a_time)
{
    char titled[] = P_tmpdir "/hc-XXXXXX";
    FILE *file = fdopen(mkstemp(titled), "w");
    ck_assert(file && fputs("A title\nid,k\n1,2\n", file) >= 0 && fclose(file) == 0);
    char root[] = P_tmpdir "/hc-XXXXXX";
    make_partitions(root, titled, THREADS);
    hc_options *options = options_of("column=id threads=%d", THREADS);
    int warnings = 0;
    hc_options_on_warning(options, count_warning, &warnings);
    hc_error error;
    hc_sketches *sketches;
    ASSERT_OK(hc_count((const char *[]){root}, 1, options, &sketches, NULL, &error));
    ck_assert_int_eq(warnings, THREADS);
    remove_partitions(root, THREADS);
    unlink(titled);
    hc_sketches_destroy(sketches);
    hc_options_destroy(options);
}
END_TEST

static hc_status count_visits(hc_options *options, hc_sketches **sketches, hc_error *error)
{
    hc_status status = hc_count((const char *[]){VISITS_CSV, VISITS_PARQUET}, 2, options, sketches, NULL, error);
    hc_options_destroy(options);
    return status;
}

static const char *const plans[] = {"column=user_id", "column=user_id sketch=exact column=ts:hour",
                                    "column=user_id precision=8 by=ts:day,country where=page!=/",
                                    "key=user_id,page sketch=exact by=country", "column=page sketch=kmv by=user_id"};

START_TEST(threads_and_chunks_change_no_byte)
{
    hc_error error;
    hc_sketches *alone;
    hc_sketches *together;
    ASSERT_OK(count_visits(options_of("%s threads=1", plans[_i]), &alone, &error));
    ASSERT_OK(count_visits(options_of("%s threads=5 chunk-size=9000", plans[_i]), &together, &error));
    assert_same_bytes(alone, together);
}
END_TEST

START_TEST(running_out_of_memory_at_any_point_leaks_nothing)
{
    hc_error error;
    hc_sketches *sketches;
    hc_status status;
    size_t limit = 100;
    while ((status = count_visits(options_of("%s threads=3 memory=%zu", plans[_i], limit), &sketches, &error)) ==
           HC_OUT_OF_MEMORY) {
        ck_assert(!sketches && strstr(error.message, "--memory"));
        limit *= 4;
    }
    ASSERT_OK(status);
    ck_assert_uint_gt(limit, 10000);
    hc_sketches_destroy(sketches);
}
END_TEST

static void *report_windows(void *sketches)
{
    return report_of(sketches, options_of("window=ts:day:7"));
}

START_TEST(threads_may_share_sketches_that_none_changes)
{
    hc_error error;
    hc_sketches *sketches;
    ASSERT_OK(count_visits(options_of("column=user_id by=ts:day %s", small_kinds[_i ? 2 : 0]), &sketches, &error));
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, report_windows, sketches), 0);
    hc_table *wanted = report_windows(sketches);
    for (size_t i = 0; i < THREADS; i++) {
        void *found;
        pthread_join(threads[i], &found);
        ck_assert_uint_eq(count_at(found, 30, "estimate"), count_at(wanted, 30, "estimate"));
        hc_table_destroy(found);
    }
    hc_table_destroy(wanted);
    hc_sketches_destroy(sketches);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, sizes_have_binary_and_decimal_units);
    tcase_add_test(tests, a_wrong_option_is_named_and_changes_nothing);
    tcase_add_test(tests, lists_grow_and_other_options_take_the_last_value);
    tcase_add_test(tests, a_cell_reads_as_its_own_type_only_and_as_null_outside);
    tcase_add_test(tests, null_stands_for_the_defaults_and_for_no_result);
    tcase_add_loop_test(tests, progress_comes_on_the_callers_thread_and_can_cancel, 1, 3);
    tcase_add_test(tests, warnings_from_many_threads_come_one_at_a_time);
    tcase_add_loop_test(tests, threads_and_chunks_change_no_byte, 0, HC_LENGTH(plans));
    tcase_add_loop_test(tests, running_out_of_memory_at_any_point_leaks_nothing, 0, HC_LENGTH(plans));
    tcase_add_loop_test(tests, threads_may_share_sketches_that_none_changes, 0, 2);
}
