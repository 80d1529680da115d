/* What stands between a row and its group's sketch: pooled memory, and small sets fed in runs of any length. Also the
 * order of groups. */
#include <pthread.h>
#include <stdlib.h>

#include "base/memory/pool.h"
#include "base/memory/states.h"
#include "engine/aggregate/sketches.h"
#include "helpers/check_main.h"
#include "sketch/sets/compact_set.h"

static hc_error error;

static bool is_filled_with(const uint8_t *block, size_t size, uint8_t byte)
{
    return block[0] == byte && memcmp(block, block + 1, size - 1) == 0;
}

/* Returns the pool if every block came zeroed and stayed its owner's alone. */
static void *churn(void *pool)
{
    enum {
        HELD = 250
    };
    uint8_t *blocks[HELD] = {0};
    size_t sizes[HELD] = {0};
    uint64_t random = 7;
    bool is_sound = true;
    for (size_t round = 0; round < 3000; round++) {
        size_t at = next_random(&random) % HELD;
        if (blocks[at]) {
            is_sound &= is_filled_with(blocks[at], sizes[at], (uint8_t)(at + 1));
            hc_pool_free(pool, blocks[at]);
        }
        sizes[at] = (size_t)(2048 + next_random(&random) % 2000) << next_random(&random) % (1 + round / 300);
        hc_error unused;
        void *block = NULL;
        if (hc_state_alloc(&(hc_budget){.limit = UINT64_MAX, .pool = pool}, sizes[at], &block, &unused) != HC_OK)
            return NULL;
        blocks[at] = block;
        is_sound &= hc_pool_serves(sizes[at]) && is_filled_with(blocks[at], sizes[at], 0);
        if (round % 5 == 0)
            hc_pool_shrink(pool, block, sizes[at] /= 3);
        memset(blocks[at], (int)at + 1, sizes[at]);
    }
    return is_sound ? pool : NULL;
}

START_TEST(pooled_blocks_are_zeroed_and_never_overlap)
{
    hc_pool *pool = hc_pool_create();
    pthread_t other;
    void *verdict;
    ck_assert_int_eq(pthread_create(&other, NULL, churn, pool), 0);
    ck_assert_ptr_eq(churn(pool), pool);
    pthread_join(other, &verdict);
    ck_assert_ptr_eq(verdict, pool);
    hc_pool_destroy(pool);
}
END_TEST

static hc_buffer encoded_and_freed(const hc_shape *shape, hc_sketch *sketch)
{
    hc_buffer bytes = {0};
    ASSERT_OK(hc_sketch_encode(shape, sketch, &bytes, &error));
    hc_sketch_free(shape, sketch);
    return bytes;
}

START_TEST(a_small_set_is_the_same_in_runs_of_any_length)
{
    static const uint64_t distinct_counts[] = {1, 20, 40, 100, 700, 2048, 2049, 3000, 7000};
    static uint64_t hashes[40000];
    uint64_t random = (uint64_t)_i;
    hc_budget budget = {.limit = UINT64_MAX, .pool = hc_pool_create()};
    hc_shape shape = {.precision = _i % 2 ? 14 : 16, .budget = &budget};
    uint64_t distinct = distinct_counts[_i / 2 % HC_LENGTH(distinct_counts)];
    size_t count = HC_MAX(distinct * (1 + next_random(&random) % 5), 300);
    hc_sketch one_by_one = {0};
    for (size_t i = 0; i < count; i++) {
        /* The first is the hash 0, which tables treat apart. */
        hashes[i] = (i < distinct ? i : (next_random(&random) >> 32) * distinct >> 32) * 0xd1342543de82ef95U;
        if (hc_sketch_add(&shape, &one_by_one, &hashes[i], 1, &error) != HC_OK)
            ck_abort_msg("%s", error.message);
    }
    static hc_set_builder builder;
    hc_set_builder_init(&builder, &shape);
    hc_arena arena = {0};
    hc_sketch in_runs[2] = {{0}};
    for (size_t done = 0, run; done < count; done += run) {
        run = 1 + next_random(&random) % (2U << next_random(&random) % 12);
        run = HC_MIN(run, count - done);
        hc_sketch *into = &in_runs[_i % 3 == 0 && run % 2];
        if (_i % 4 == 3 && next_random(&random) % 8 == 0)
            ASSERT_OK(hc_sketch_add(&shape, into, hashes + done, run, &error));
        else
            ASSERT_OK(hc_sketch_add_compactly(&shape, into, hashes + done, run, &builder, &arena, &error));
    }
    ASSERT_OK(hc_sketch_merge(&shape, &in_runs[0], &shape, &in_runs[1], &error));
    hc_sketch_free(&shape, &in_runs[1]);

    hc_buffer expected = encoded_and_freed(&shape, &one_by_one);
    hc_buffer found = encoded_and_freed(&shape, &in_runs[0]);
    ck_assert(hc_view_equals(hc_buffer_view(&expected), hc_buffer_view(&found)));
    hc_arena_free(&budget, &arena);
    ck_assert_uint_eq(budget.used, 0);
    hc_buffer_free(&expected);
    hc_buffer_free(&found);
    hc_pool_destroy(budget.pool);
}
END_TEST

/* Few kinds of byte, zeros among them, so that parts often begin one another or differ only past `shared`. */
static void append_random_part(hc_buffer *key, size_t shared, uint64_t *random)
{
    static const uint8_t alphabet[] = {0, 0, 0, 8, 0xff};
    uint8_t part[256];
    size_t size = next_random(random) % 16 ? shared + next_random(random) % 10 : 0;
    for (size_t i = 0; i < size; i++)
        part[i] = i < shared ? 0xff : alphabet[next_random(random) % sizeof alphabet];
    if (hc_append_sized(key, (hc_view){part, size}, &error) != HC_OK)
        ck_abort_msg("%s", error.message);
}

START_TEST(groups_sort_as_their_keys_compare)
{
    static const size_t shared_sizes[] = {0, 3, 7, 13, 200};
    uint64_t random = (uint64_t)_i;
    hc_names columns = {0};
    hc_names keys = {0};
    ASSERT_OK(hc_names_add(&columns, hc_view_of("id"), &error));
    for (int i = 0; i <= _i % 3; i++)
        ASSERT_OK(hc_names_add(&keys, (hc_view){(const uint8_t *)"abc" + i, 1}, &error));
    hc_sketches_layout layout = {
        .shape.precision = 14, .columns = &columns, .keys = &keys, .memory = UINT64_MAX, .threads = 1 + _i % 4};
    hc_sketches *sketches;
    ASSERT_OK(hc_sketches_create(&layout, &sketches, &error));
    hc_buffer key = {0};
    for (size_t row = 0; row < (_i % 7 == 1 ? 60000U : 5000U); row++) {
        key.size = 0;
        for (size_t part = 0; part < keys.count; part++)
            append_random_part(&key, shared_sizes[_i % HC_LENGTH(shared_sizes)], &random);
        hc_group *group;
        if (hc_sketches_group(sketches, hc_buffer_view(&key), &group, &error) != HC_OK)
            ck_abort_msg("%s", error.message);
    }
    hc_text_set_free(&sketches->budget, &sketches->by_key);
    uint64_t used = sketches->budget.used;
    if (_i % 4 == 3)
        sketches->budget.limit = used;

    hc_sketches_sort(sketches);
    size_t rising = 0;
    for (size_t i = 1; i < sketches->group_count; i++)
        rising += hc_key_compare(hc_group_key(sketches, sketches->groups[i - 1]),
                                 hc_group_key(sketches, sketches->groups[i])) < 0;
    ck_assert_uint_gt(rising, 500);
    ck_assert_uint_eq(rising + 1, sketches->group_count);
    ck_assert_uint_eq(sketches->budget.used, used);
    hc_buffer_free(&key);
    hc_sketches_destroy(sketches);
    hc_names_free(&columns);
    hc_names_free(&keys);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, pooled_blocks_are_zeroed_and_never_overlap);
    tcase_add_loop_test(tests, a_small_set_is_the_same_in_runs_of_any_length, 0, 72);
    tcase_add_loop_test(tests, groups_sort_as_their_keys_compare, 0, 30);
}
