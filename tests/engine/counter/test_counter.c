/* A counter gives the bytes that a file of the same IDs gives, however it is fed. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/counter/intake.h"
#include "helpers/counting.h"

enum {
    MOST_IDS = 5000,
    LONGEST_TEXT = 300,
    THREADS = 4
};

/* Around the ends of the queue, of a block and of the small sets. */
static const size_t id_counts[] = {1, 4, 257, 1025, MOST_IDS};

static const char *const other_settings[] = {"seed=7 id=text",
                                             "error=5% isa=portable",
                                             "hash=redis",
                                             "hash=bigquery precision=10",
                                             "hash=postgres precision=8",
                                             "hash=datasketches precision=8",
                                             "hash=datasketches sketch=kmv precision=8"};

static const char *settings_at(int index)
{
    return index < KINDS ? small_kinds[index] : other_settings[index - KINDS];
}

static hc_counter *counter_of(hc_options *options)
{
    hc_error error;
    hc_counter *counter;
    ASSERT_OK(hc_counter_create(options, &counter, &error));
    hc_options_destroy(options);
    return counter;
}

/* These two take their first argument over. */
static hc_sketches *sketches_of(hc_counter *counter)
{
    hc_error error;
    hc_sketches *sketches;
    ASSERT_OK(hc_counter_sketches(counter, NULL, &sketches, &error));
    hc_counter_destroy(counter);
    return sketches;
}

static void assert_same_as_file(hc_counter *counter, const hc_buffer *csv, hc_options *options)
{
    hc_error error;
    uint64_t found[3];
    hc_sketches *from_file = count_text(hc_buffer_view(csv), options);
    hc_table *report = report_of(from_file, NULL);
    ASSERT_OK(hc_counter_estimate(counter, &found[0], &found[1], &found[2], &error));
    ck_assert_uint_eq(found[0], count_at(report, 0, "estimate"));
    ck_assert_uint_eq(found[1], count_at(report, 0, "low"));
    ck_assert_uint_eq(found[2], count_at(report, 0, "high"));
    hc_table_destroy(report);
    assert_same_bytes(sketches_of(counter), from_file);
}

static hc_buffer draw_integers(int64_t *ids, size_t count)
{
    hc_error error;
    hc_buffer csv = {0};
    uint64_t state = count;
    hc_status status = hc_buffer_print(&csv, &error, "id\n");
    for (size_t i = 0; i < count; i++) {
        ids[i] = i % 3 == 2 ? ids[i / 2] : (int64_t)next_random(&state) >> i % 64;
        status |= hc_buffer_print(&csv, &error, "%" PRId64 "\n", ids[i]);
    }
    ASSERT_OK(status);
    return csv;
}

static hc_options *options_for(int settings, const char *text_as)
{
    bool needs_type = strstr(settings_at(settings), "hash=");
    return options_of("column=id %s %s%s", settings_at(settings), needs_type ? "text-as=" : "",
                      needs_type ? text_as : "");
}

START_TEST(integers_give_the_sketch_of_their_file_singly_and_in_arrays)
{
    static int64_t ids[MOST_IDS];
    for (size_t trial = 0; trial < HC_LENGTH(id_counts); trial++) {
        size_t count = id_counts[trial];
        hc_buffer csv = draw_integers(ids, count);
        hc_error error;
        hc_counter *singly = counter_of(options_for(_i, "int64"));
        hc_counter *in_arrays = counter_of(options_for(_i, "int64"));
        hc_status status = HC_OK;
        for (size_t i = 0; i < count; i++)
            status |= hc_counter_add_integer(singly, ids[i], &error);
        for (size_t done = 0, size = 0; done < count; done += size, size = 4 * size + 1)
            status |= hc_counter_add_integers(in_arrays, ids + done, HC_MIN(size, count - done), &error);
        ASSERT_OK(status);
        assert_same_as_file(singly, &csv, options_for(_i, "int64"));
        assert_same_as_file(in_arrays, &csv, options_for(_i, "int64"));
        hc_buffer_free(&csv);
    }
}
END_TEST

/* Each in a block of its own size, where AddressSanitizer sees a read past it. */
static char *draw_text(size_t index, uint64_t *state, size_t *size)
{
    char text[LONGEST_TEXT + 1];
    unsigned number = (unsigned)(next_random(state) % 900);
    if (index % 4 == 3) {
        *size = 1 + index / 4 % LONGEST_TEXT;
        for (size_t at = 0; at < *size; at++)
            text[at] = (char)('a' + next_random(state) % 26);
    } else if (index % 4 == 2) {
        *size = (size_t)sprintf(text, "%08x-%s-0000-0000-000000000000", number, index % 8 == 2 ? "ABCD" : "abcd");
    } else {
        *size = (size_t)sprintf(text, "%u%s", number, index % 4 ? ".0" : "");
    }
    return memcpy(malloc(*size), text, *size);
}

START_TEST(texts_give_the_sketch_of_their_file_singly_and_in_arrays)
{
    static char *ids[MOST_IDS];
    static size_t sizes[MOST_IDS];
    hc_error error;
    hc_buffer csv = {0};
    uint64_t state = 1;
    hc_counter *singly = counter_of(options_for(_i, "text"));
    hc_counter *in_array = counter_of(options_for(_i, "text"));
    hc_status status = hc_buffer_print(&csv, &error, "id,other\n,1\n,2\n");
    for (size_t i = 0; i < MOST_IDS; i++) {
        ids[i] = draw_text(i, &state, &sizes[i]);
        status |= hc_buffer_print(&csv, &error, "%.*s,\n", (int)sizes[i], ids[i]);
        status |= hc_counter_add_text(singly, ids[i], sizes[i], &error);
    }
    ASSERT_OK(status);
    ASSERT_OK(hc_counter_add_texts(in_array, (const char *const *)ids, sizes, MOST_IDS, &error));
    ASSERT_OK(hc_counter_add_nulls(singly, 2, &error));
    ASSERT_OK(hc_counter_add_nulls(in_array, 2, &error));
    for (size_t i = 0; i < MOST_IDS; i++)
        free(ids[i]);
    assert_same_as_file(singly, &csv, options_for(_i, "text"));
    assert_same_as_file(in_array, &csv, options_for(_i, "text"));
    hc_buffer_free(&csv);
}
END_TEST

static uint64_t estimate_of(hc_counter *counter)
{
    hc_error error;
    uint64_t estimate;
    ASSERT_OK(hc_counter_estimate(counter, &estimate, NULL, NULL, &error));
    return estimate;
}

START_TEST(an_id_counts_once_in_whichever_type_it_comes)
{
    hc_error error;
    hc_counter *counter = counter_of(options_of("sketch=%s", _i ? "exact" : "hll"));
    ck_assert_uint_eq(estimate_of(counter), 0);
    ck_assert_ptr_null(counter->body);
    ASSERT_OK(hc_counter_add_unsigned(counter, (uint64_t[]){42, UINT64_MAX}, 2, &error));
    ASSERT_OK(hc_counter_add_integer(counter, 42, &error));
    ASSERT_OK(hc_counter_add_text(counter, "42", 2, &error));
    ASSERT_OK(hc_counter_add_text(counter, "18446744073709551615", 20, &error));
    ck_assert_uint_eq(estimate_of(counter), 2);
    ASSERT_OK(hc_counter_add_integer(counter, -1, &error));
    ASSERT_OK(hc_counter_add_text(counter, "42", 3, &error));
    ASSERT_OK(hc_counter_add_text(counter, NULL, 0, &error));
    ck_assert_uint_eq(estimate_of(counter), 5);
    hc_counter_destroy(counter);
}
END_TEST

START_TEST(ids_may_end_where_memory_does)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(mprotect(pages + page, page, PROT_NONE), 0);
    const char *end = (char *)memset(pages, '1', page) + page;
    const char *texts[100];
    size_t sizes[100];
    hc_error error;
    hc_counter *counter = counter_of(options_of("%s", _i ? "hash=redis" : ""));
    for (size_t count = 0; count < HC_LENGTH(texts); count++) {
        texts[count] = end - count;
        sizes[count] = count;
        ASSERT_OK(hc_counter_add_texts(counter, texts, sizes, count + 1, &error));
        ASSERT_OK(hc_counter_add_integers(counter, (const int64_t *)(const void *)end - count, count, &error));
        ASSERT_OK(hc_counter_add_unsigned(counter, (const uint64_t *)(const void *)end - count, count, &error));
    }
    ck_assert_uint_eq(estimate_of(counter), HC_LENGTH(texts) + 1);
    hc_counter_destroy(counter);
    munmap(pages, 2 * page);
}
END_TEST

typedef struct {
    hc_counter *own;
    const hc_counter *shared;
    const int64_t *ids;
    hc_status status;
} feeder;

static void *feed(void *context)
{
    feeder *self = context;
    hc_error error;
    self->status = hc_counter_merge(self->own, self->shared, &error);
    for (size_t i = 0; i < MOST_IDS / THREADS; i++)
        self->status |= hc_counter_add_integer(self->own, self->ids[i], &error);
    return NULL;
}

START_TEST(the_counters_of_threads_merge_into_that_of_all_ids)
{
    static int64_t ids[MOST_IDS];
    hc_error error;
    hc_buffer csv = draw_integers(ids, MOST_IDS);
    hc_counter *shared = counter_of(options_for(_i, "int64"));
    hc_counter *total = counter_of(options_for(_i, "int64"));
    ASSERT_OK(hc_counter_add_integer(shared, 7, &error));
    feeder feeders[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        feeders[i] = (feeder){counter_of(options_for(_i, "int64")), shared, ids + i * (MOST_IDS / THREADS), HC_OK};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, feed, &feeders[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(feeders[i].status, HC_OK);
        ASSERT_OK(hc_counter_merge(total, feeders[i].own, &error));
        ASSERT_OK(hc_buffer_print(&csv, &error, "7\n"));
        hc_counter_destroy(feeders[i].own);
    }
    assert_same_as_file(total, &csv, options_for(_i, "int64"));
    hc_counter_destroy(shared);
    hc_buffer_free(&csv);
}
END_TEST

static void assert_says(const hc_error *error, const char *words)
{
    ck_assert_msg(strstr(error->message, words), "%s", error->message);
}

START_TEST(unlike_counters_do_not_merge)
{
    static const char *const unlike[][2] = {{"precision=12", "precision: 14 and 12"},
                                            {"sketch=ull", "kind"},
                                            {"seed=1", "seed"},
                                            {"id=text", "identity rule"},
                                            {"hash=redis", "hash"}};
    hc_error error;
    hc_counter *counter = counter_of(NULL);
    for (size_t i = 0; i < HC_LENGTH(unlike); i++) {
        hc_counter *other = counter_of(options_of("%s", unlike[i][0]));
        ASSERT_OK(hc_counter_add_integer(other, 1, &error));
        ck_assert_int_eq(hc_counter_merge(counter, other, &error), HC_BAD_INPUT);
        assert_says(&error, unlike[i][1]);
        hc_counter_destroy(other);
    }
    ck_assert_int_eq(hc_counter_merge(counter, counter, &error), HC_BAD_USAGE);
    ck_assert_uint_eq(estimate_of(counter), 0);
    hc_counter_destroy(counter);
}
END_TEST

START_TEST(options_that_a_counter_cannot_follow_are_refused)
{
    static const char *const wrong[] = {"by=day", "where=a>1", "key=a,b", "precision=3", "hash=redis sketch=ull"};
    for (size_t i = 0; i < HC_LENGTH(wrong); i++) {
        hc_error error;
        hc_counter *counter;
        hc_options *options = options_of("%s", wrong[i]);
        ck_assert_int_eq(hc_counter_create(options, &counter, &error), HC_BAD_USAGE);
        ck_assert_ptr_null(counter);
        hc_options_destroy(options);
    }
}
END_TEST

START_TEST(an_ambiguous_id_is_named_by_its_index)
{
    hc_error error;
    hc_counter *counter = counter_of(options_of("hash=postgres"));
    ck_assert_int_eq(hc_counter_add_texts(counter, (const char *[]){"a", "42"}, (size_t[]){1, 2}, 2, &error),
                     HC_BAD_INPUT);
    assert_says(&error, "index 1: ");
    assert_says(&error, "--text-as");
    hc_counter_destroy(counter);
}
END_TEST

START_TEST(sketches_take_their_name_from_the_options_and_rounded_ids_need_a_flag)
{
    hc_error error;
    hc_sketches *sketches;
    hc_counter *counter = counter_of(NULL);
    ck_assert_int_eq(hc_counter_add_text(counter, "1.23457E+11", 11, &error), HC_BAD_INPUT);
    assert_says(&error, "--allow-rounded");
    hc_counter_destroy(counter);
    hc_options *options = options_of("column=user allow-rounded");
    ASSERT_OK(hc_counter_create(options, &counter, &error));
    ASSERT_OK(hc_counter_add_text(counter, "1.23457E+11", 11, &error));
    ASSERT_OK(hc_counter_sketches(counter, options, &sketches, &error));
    hc_counter_destroy(counter);
    assert_same_bytes(sketches, count_text(hc_view_of("user\n1.23457E+11\n"), options));
}
END_TEST

void add_tests(TCase *tests)
{
#ifdef __SANITIZE_THREAD__
    int settings = 1; /* threads meet in the same way under all of them, and each takes long here */
#else
    int settings = KINDS + HC_LENGTH(other_settings);
#endif
    tcase_add_loop_test(tests, integers_give_the_sketch_of_their_file_singly_and_in_arrays, 0, settings);
    tcase_add_loop_test(tests, texts_give_the_sketch_of_their_file_singly_and_in_arrays, 0, settings);
    tcase_add_loop_test(tests, an_id_counts_once_in_whichever_type_it_comes, 0, 2);
    tcase_add_loop_test(tests, ids_may_end_where_memory_does, 0, 2);
    tcase_add_loop_test(tests, the_counters_of_threads_merge_into_that_of_all_ids, 0, settings);
    tcase_add_test(tests, unlike_counters_do_not_merge);
    tcase_add_test(tests, options_that_a_counter_cannot_follow_are_refused);
    tcase_add_test(tests, an_ambiguous_id_is_named_by_its_index);
    tcase_add_test(tests, sketches_take_their_name_from_the_options_and_rounded_ids_need_a_flag);
}
