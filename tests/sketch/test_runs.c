/* Sets that spill, and walks over them, against plain arrays of the same random IDs. */
#include <stdio.h>
#include <stdlib.h>

#include "helpers/check_main.h"
#include "kernels/hash.h"
#include "sketch/walk.h"

static hc_error error;

enum {
    SETS = 3,
    MOST_IDS = 40000,
    BATCH = 700
};

/* Even IDs are integers, and odd ones texts: some alike for long, some longer than a buffer. */
static hc_view text_of(uint32_t id, char space[1000])
{
    int width = id % 1001 == 0 ? 900 : id % 3 == 0 ? 30 : 1;
    return (hc_view){(const uint8_t *)space, (size_t)snprintf(space, 1000, "%0*u", width, id)};
}

typedef struct {
    hc_budget budget;
    hc_shape shape;
    hc_sketch sketches[SETS];
    uint32_t rows[SETS][MOST_IDS];
} sample;

static void add_batch(sample *made, size_t set, uint32_t ids, uint64_t *random)
{
    static char spaces[BATCH][1000];
    uint64_t hashes[BATCH];
    hc_view texts[BATCH];
    size_t hash_count = 0;
    size_t text_count = 0;
    for (size_t i = 0; i < BATCH; i++) {
        uint32_t id = (uint32_t)(next_random(random) % ids);
        id -= made->shape.kind == HC_KIND_EXACT ? 0 : id % 2;
        made->rows[set][id]++;
        if (id % 2)
            texts[text_count++] = text_of(id, spaces[i]);
        else
            hashes[hash_count++] = hc_philox(id, 0);
    }
    ASSERT_OK(hc_sketch_add(&made->shape, &made->sketches[set], hashes, hash_count, &error));
    ASSERT_OK(hc_sketch_add_forms(&made->shape, &made->sketches[set], texts, text_count, &error));
}

static sample *sample_of(hc_shape shape, uint64_t limit, uint64_t random)
{
    sample *made = calloc(1, sizeof *made);
    ASSERT_OK(hc_budget_open(&made->budget, limit, NULL, &error));
    made->shape = shape;
    made->shape.budget = &made->budget;
    uint32_t ids = MOST_IDS >> random % 3;
    for (size_t batch = 0; batch < 150; batch++)
        add_batch(made, next_random(&random) % SETS, ids, &random);
    return made;
}

static void sample_destroy(sample *made)
{
    for (size_t set = 0; set < SETS; set++)
        hc_sketch_free(&made->shape, &made->sketches[set]);
    ck_assert_uint_eq(hc_budget_total(&made->budget), 0);
    ck_assert_uint_eq(made->budget.account->extents, 0);
    hc_budget_close(&made->budget);
    free(made);
}

static void assert_same_encoding(const sample *a, const sample *b, size_t set)
{
    hc_buffer bytes[2] = {{0}};
    ASSERT_OK(hc_sketch_encode(&a->shape, &a->sketches[set], &bytes[0], &error));
    ASSERT_OK(hc_sketch_encode(&b->shape, &b->sketches[set], &bytes[1], &error));
    ck_assert(hc_view_equals(hc_buffer_view(&bytes[0]), hc_buffer_view(&bytes[1])));
    hc_buffer_free(&bytes[0]);
    hc_buffer_free(&bytes[1]);
}

START_TEST(spilled_sets_have_the_bytes_of_those_in_memory)
{
    sample *samples[] = {sample_of((hc_shape){.kind = HC_KIND_EXACT}, (400 << 10) + _i * 50000, _i),
                         sample_of((hc_shape){.kind = HC_KIND_EXACT}, UINT64_MAX, _i)};
    ck_assert_uint_gt(samples[0]->budget.account->extents, 0);
    ck_assert_uint_eq(samples[1]->budget.account->extents, 0);
    for (size_t set = 0; set < SETS; set++) {
        assert_same_encoding(samples[0], samples[1], set);
        /* Each takes in the other's, so runs and tables are merged both ways. */
        for (size_t i = 0; i < 2; i++)
            ASSERT_OK(hc_sketch_merge(&samples[i]->shape, samples[i]->sketches, &samples[1 - i]->shape,
                                      &samples[1 - i]->sketches[set], &error));
        assert_same_encoding(samples[0], samples[1], 0);
    }
    hc_buffer bytes = {0};
    ASSERT_OK(hc_sketch_encode(&samples[1]->shape, samples[1]->sketches, &bytes, &error));
    hc_sketch_free(&samples[0]->shape, samples[0]->sketches);
    hc_view cursor = hc_buffer_view(&bytes);
    ASSERT_OK(hc_sketch_decode(&samples[0]->shape, &cursor, samples[0]->sketches, &error));
    assert_same_encoding(samples[0], samples[1], 0);
    hc_buffer_free(&bytes);
    sample_destroy(samples[1]);
    sample_destroy(samples[0]);
}
END_TEST

typedef struct {
    hc_id_walk walk;
    uint64_t last_hash;
    bool is_wrong;
    uint64_t sums[SETS]; /* of each ID's hash, or number if it is a text, times its rows */
} visits;

static hc_status add_to_sums(void *context, const hc_walked_id *id, hc_error *unused)
{
    (void)unused;
    visits *seen = context;
    char text[1000] = "";
    if (id->text.data)
        memcpy(text, id->text.data, id->text.size);
    seen->is_wrong |= !id->text.data && id->hash <= seen->last_hash;
    seen->last_hash = id->text.data ? UINT64_MAX : id->hash;
    for (const hc_holder *holder = id->holders; holder < id->holders + id->holder_count; holder++) {
        seen->is_wrong |= holder > id->holders && holder[-1].sketch >= holder->sketch;
        seen->sums[holder->sketch] +=
            (id->text.data ? strtoul(text, NULL, 10) : id->hash) * (seen->walk.shape->counts_rows ? holder->rows : 1);
    }
    return HC_OK;
}

static void assert_sums(const sample *made, const visits *seen)
{
    ck_assert(!seen->is_wrong);
    for (size_t set = 0; set < SETS; set++) {
        uint64_t sum = 0;
        size_t count = 0;
        for (uint32_t id = 0; id < MOST_IDS; id++) {
            uint64_t rows = made->shape.counts_rows ? made->rows[set][id] : made->rows[set][id] > 0;
            rows *= hc_is_below_threshold(hc_philox(id, 0), seen->walk.sketches[set].threshold);
            sum += (id % 2 ? id : hc_philox(id, 0)) * rows;
            count += rows > 0;
        }
        ck_assert_uint_eq(seen->sums[set], sum);
        if (made->shape.kind == HC_KIND_KMV)
            ck_assert_uint_eq(count, (1U << made->shape.precision) - 1);
    }
}

static void walk_in_halves(visits *seen)
{
    for (uint64_t half = 0; half < 2; half++) {
        hc_walk_share share = {.first_hash = half << 63, .last_hash = UINT64_MAX >> (1 - half), .most_ids = UINT64_MAX};
        ASSERT_OK(hc_walk_some(&seen->walk, share, add_to_sums, seen, &error));
    }
}

START_TEST(a_walk_gives_each_id_once_with_its_sets_and_rows)
{
    hc_shape shape = {.kind = _i & 1 ? HC_KIND_KMV : HC_KIND_EXACT, .precision = _i & 1 ? 9 : 0, .counts_rows = _i & 2};
    sample *made = sample_of(shape, _i & 4 ? 600 << 10 : UINT64_MAX, _i);
    ASSERT_OK(hc_sketch_merge(&made->shape, &made->sketches[0], &made->shape, &made->sketches[1], &error));
    for (size_t id = 0; id < MOST_IDS; id++)
        made->rows[0][id] += made->rows[1][id];
    visits seen = {0};
    ASSERT_OK(hc_id_walk_open(&seen.walk, &made->shape, made->sketches, SETS, 2, &error));
    ASSERT_OK(hc_walk_all(&seen.walk, 1, add_to_sums, &seen, 0, &error));
    assert_sums(made, &seen);
    seen = (visits){seen.walk};
    walk_in_halves(&seen);
    assert_sums(made, &seen);
    hc_id_walk_close(&seen.walk);
    sample_destroy(made);
}
END_TEST

static int compare_hashes(const void *a, const void *b)
{
    return (hc_load_le64(a) > hc_load_le64(b)) - (hc_load_le64(a) < hc_load_le64(b));
}

/* Even ones, as hashes should be; few different ones; and crowds beside one outlier, as chosen IDs could give. */
START_TEST(hashes_are_sorted_however_they_are_spread)
{
    static const uint64_t masks[] = {UINT64_MAX, 1, 0xff00000000000003, 0xffff};
    uint64_t random = _i;
    for (size_t count = 1; count < 100000; count = 3 * count + 1) {
        uint64_t *hashes = calloc(3 * count, sizeof *hashes);
        uint64_t *wanted = hashes + 2 * count;
        for (size_t i = 0; i < count; i++)
            hashes[i] = wanted[i] = _i == 3 && i == 7 ? UINT64_MAX : next_random(&random) & masks[_i];
        hc_sort_hashes(hashes, hashes + count, count);
        qsort(wanted, count, sizeof *wanted, compare_hashes);
        ck_assert(memcmp(hashes, wanted, count * sizeof *hashes) == 0);
        free(hashes);
    }
}
END_TEST

/* The set `i` has the hashes that `i + 2` divides. */
static hc_status check_holders(void *context, const hc_walked_id *id, hc_error *unused)
{
    (void)unused;
    visits *seen = context;
    ck_assert_uint_gt(id->hash, seen->last_hash);
    seen->last_hash = id->hash;
    for (size_t i = 0; i < id->holder_count; i++)
        seen->sums[id->holders[i].sketch]++;
    size_t found = 0;
    for (size_t set = 0; set < seen->walk.count; set++)
        if (id->hash % (set + 2) == 0)
            ck_assert_uint_eq(id->holders[found++].sketch, set);
    ck_assert_uint_eq(id->holder_count, found);
    return HC_OK;
}

START_TEST(a_walk_orders_hashes_that_differ_only_in_their_low_bits)
{
    static const uint64_t starts[] = {1, UINT64_MAX / 2, UINT64_MAX - 100};
    hc_shape shape = {.kind = HC_KIND_KMV, .precision = 10};
    hc_sketch sketches[SETS] = {0};
    for (size_t set = 0; set < SETS; set++)
        for (size_t i = 0; i < HC_LENGTH(starts); i++)
            for (uint64_t hash = starts[i]; hash < starts[i] + 40; hash++)
                ASSERT_OK(hc_sketch_add(&shape, &sketches[set], &hash, hash % (set + 2) == 0, &error));
    visits seen = {0};
    ASSERT_OK(hc_id_walk_open(&seen.walk, &shape, sketches, (size_t)_i, 1, &error));
    ASSERT_OK(hc_walk_all(&seen.walk, 1, check_holders, &seen, 0, &error));
    for (size_t set = 0; set < (size_t)_i; set++)
        ck_assert_uint_eq(seen.sums[set], sketches[set].count);
    hc_id_walk_close(&seen.walk);
    for (size_t set = 0; set < SETS; set++)
        hc_sketch_free(&shape, &sketches[set]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_walk_orders_hashes_that_differ_only_in_their_low_bits, 1, SETS + 1);
    tcase_add_loop_test(tests, hashes_are_sorted_however_they_are_spread, 0, 4);
    tcase_add_loop_test(tests, spilled_sets_have_the_bytes_of_those_in_memory, 0, 4);
    tcase_add_loop_test(tests, a_walk_gives_each_id_once_with_its_sets_and_rows, 0, 8);
}
