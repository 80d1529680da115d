/* Several threads in one column chunk. */
#include <pthread.h>

#include "helpers/check_main.h"
#include "helpers/parquet_digest.h"
#include "helpers/parquet_samples.h"

enum {
    THREADS = 4,
    PAGES = 2000
};

typedef struct {
    digest sum;
    hc_reader *reader;
    pthread_barrier_t *all_have_work;
    hc_status status;
    hc_error error;
} worker;

/* Waits after its first step, so that no thread can do all the work before the others have started. */
static void *work(void *context)
{
    worker *self = context;
    hc_read_thread thread = {.sink = &self->sum.sink};
    bool exhausted = false;
    self->status = self->reader->step(self->reader, &thread, &exhausted, &self->error);
    pthread_barrier_wait(self->all_have_work);
    while (self->status == HC_OK && !exhausted)
        self->status = self->reader->step(self->reader, &thread, &exhausted, &self->error);
    thread.scratch[HC_FORMAT_PARQUET].destroy(thread.scratch[HC_FORMAT_PARQUET].state);
    return NULL;
}

static void share(const file_plan *plan, bool aligned, worker workers[THREADS])
{
    hc_error error;
    hc_buffer file = build_file(plan);
    hc_source *source = NULL;
    hc_reader *reader = NULL;
    hc_read_options options = {.isa = hc_best_isa(), .threads = THREADS, .chunk_size = 100};
    hc_selection selection = {.fields = &(size_t){0}, .count = 1, .aligned = aligned};
    ASSERT_OK(hc_memory_source_create("file", hc_buffer_view(&file), &source, &error));
    ASSERT_OK(hc_parquet_reader_create(source, &options, &reader, &error));
    ASSERT_OK(reader->select(reader, &selection, &error));

    pthread_t threads[THREADS];
    pthread_barrier_t all_have_work;
    pthread_barrier_init(&all_have_work, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (worker){.sum = digest_start(), .reader = reader, .all_have_work = &all_have_work};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&all_have_work);
    reader->destroy(reader);
    hc_source_destroy(source);
    hc_buffer_free(&file);
}

START_TEST(every_thread_gets_a_share_of_one_chunk_and_no_page_is_read_twice)
{
    file_plan plan = {.nodes = {LEAF(INT32, REQUIRED)},
                      .pages = {{DICTIONARY_PAGE_OF_3},
                                {INDEX_PAGE_OF_4, .more_copies = PAGES - 1},
                                {PLAIN_PAGE, .more_copies = PAGES - 1}}};
    worker workers[THREADS];
    share(&plan, _i, workers);
    uint64_t values = 0;
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_msg(workers[i].status == HC_OK, "%s", workers[i].error.message);
        ck_assert_uint_gt(workers[i].sum.values, 0);
        values += workers[i].sum.values;
    }
    ck_assert_uint_eq(values, (uint64_t)PAGES * (4 + 3));
}
END_TEST

START_TEST(a_damaged_header_fails_one_thread_and_the_others_end)
{
    file_plan plan = {.nodes = {LEAF(INT32, REQUIRED)},
                      .pages = {{PLAIN_PAGE, .more_copies = PAGES},
                                {PLAIN_PAGE, .stated_size = -1},
                                {PLAIN_PAGE, .more_copies = PAGES}}};
    worker workers[THREADS];
    share(&plan, _i, workers);
    size_t failed = 0;
    for (size_t i = 0; i < THREADS; i++)
        failed += workers[i].status == HC_BAD_INPUT && strstr(workers[i].error.message, "its header is damaged");
    ck_assert_uint_eq(failed, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_thread_gets_a_share_of_one_chunk_and_no_page_is_read_twice, 0, 2);
    tcase_add_loop_test(tests, a_damaged_header_fails_one_thread_and_the_others_end, 0, 2);
}
