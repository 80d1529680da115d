/* Every kind, in every memory tier, comes out of a device as it does out of the CPU. */
#include <pthread.h>
#include <stdlib.h>

#include "helpers/device_fixture.h"

static const hc_device_tuning tiers[] = {
    {0},                                          /* the pool, and a copy in each block */
    {.most_local_bytes = 1},                      /* the pool alone */
    {.most_local_bytes = 1, .most_pool_bytes = 1} /* emitting alone */
};

static const hc_shape shapes[] = {
    {.kind = HC_KIND_HLL, .precision = 6, .seed = 0xfeedbeef},
    {.kind = HC_KIND_ULL, .precision = 5},
    {.kind = HC_KIND_LINEAR, .precision = 12},
    {.kind = HC_KIND_KMV, .precision = 6},
    /* The rest repeat the kernels' paths, at other sizes. */
    {.kind = HC_KIND_HLL, .precision = 4},
    {.kind = HC_KIND_HLL, .precision = 14},
    {.kind = HC_KIND_HLL, .precision = 18},
    {.kind = HC_KIND_ULL, .precision = 13},
    {.kind = HC_KIND_PCSA, .precision = 10},
    {.kind = HC_KIND_LOGLOG, .precision = 10},
    {.kind = HC_KIND_SUPERLOGLOG, .precision = 11},
    {.kind = HC_KIND_LINEAR, .precision = 22},
    {.kind = HC_KIND_KMV, .precision = 0},
    {.kind = HC_KIND_EXACT},
};

enum {
    DISTINCT_SHAPES = 4
};

static void add_one_run(hc_channel *channel, hc_target *target, const void *counters, size_t count)
{
    hc_error error;
    ASSERT_OK(channel->add(channel, counters, &(hc_run){target, count}, 1, &error));
}

START_TEST(one_sketch_is_the_cpus_in_every_tier)
{
    hc_device_options options = {.shape = shapes[(size_t)_i / HC_LENGTH(tiers)],
                                 .tuning = tiers[(size_t)_i % HC_LENGTH(tiers)],
                                 .chunk_size = sized(160000, 2000)};
    size_t count = sized(200001, 1501);
    uint64_t *counters = random_counters(count, (uint64_t)_i);
    hc_target target = {0};
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    for (size_t done = 0, step = 1; done < count; done += step, step *= 3)
        add_one_run(channel, &target, counters + done, HC_MIN(step, count - done));
    hc_error error;
    ASSERT_OK(channel->flush(channel, &error));
    ck_assert_uint_eq(channel->hashed, count);
    close_device(device, channel);
    expect_sketch_of(&options.shape, &target, counters, count);
    free(counters);
}
END_TEST

/* The counter with this hash under seed 0: Philox's rounds, backwards. */
static uint64_t counter_that_hashes_to(uint64_t hash)
{
    uint32_t inverse = 0xd256d193U;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - 0xd256d193U * inverse;
    uint32_t word0 = (uint32_t)hash;
    uint32_t word1 = (uint32_t)(hash >> 32);
    for (uint32_t round = 10; round--;) {
        uint32_t before = word1 * inverse;
        word1 = word0 ^ (uint32_t)((uint64_t)before * 0xd256d193U >> 32) ^ (round * 0x9e3779b9U);
        word0 = before;
    }
    return (uint64_t)word1 << 32 | word0;
}

START_TEST(the_highest_ranks_reach_their_registers)
{
    ck_assert_uint_eq(counter_that_hashes_to(0x48b7c649ba9696bd), 42);
    static const hc_kind kinds[] = {HC_KIND_HLL, HC_KIND_ULL, HC_KIND_PCSA};
    hc_device_options options = {.shape = {.kind = kinds[_i / 2], .precision = 6}, .tuning = tiers[_i % 2]};
    uint64_t *counters = random_counters(300, 1);
    for (uint64_t chosen = 0; chosen < 64; chosen++)
        counters[236 + chosen] = counter_that_hashes_to(chosen << 58 | (UINT64_C(1) << 57) >> chosen);
    hc_error error;
    hc_target target = {0};
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    add_one_run(channel, &target, counters, 236);
    ASSERT_OK(channel->flush(channel, &error));
    ck_assert_int_ne(hc_sketch_reduction(&options.shape, &target.sketch), HC_REDUCE_EMIT);
    add_one_run(channel, &target, counters + 236, 64);
    close_device(device, channel);
    expect_sketch_of(&options.shape, &target, counters, 300);
    free(counters);
}
END_TEST

/* Each ID is the only one in its register, so a single one that the kernel's loops miss would show. */
START_TEST(no_id_is_missed_at_any_length)
{
    hc_device_options options = {.shape = {.kind = HC_KIND_LINEAR, .precision = 15}, .tuning = tiers[_i]};
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    enum {
        PRIMING = 1000
    };
    uint64_t *counters = random_counters(1 << 15, 0);
    for (uint64_t i = 0; i < 1 << 15; i++)
        counters[i] = counter_that_hashes_to(i << 49);
    for (size_t count = 1; count < sized(30000, 3); count += 1 + count * 3 / 4) {
        hc_error error;
        hc_target target = {0};
        add_one_run(channel, &target, counters, PRIMING);
        ASSERT_OK(channel->flush(channel, &error));
        ck_assert_int_ne(hc_sketch_reduction(&options.shape, &target.sketch), HC_REDUCE_EMIT);
        add_one_run(channel, &target, counters + PRIMING, count);
        ASSERT_OK(channel->flush(channel, &error));
        ASSERT_OK(device->finish(device, &error));
        expect_sketch_of(&options.shape, &target, counters, PRIMING + count);
    }
    close_device(device, channel);
    free(counters);
}
END_TEST

enum {
    GROUPS = 40,
    CHANNELS = 3
};

/* Group g has the counters from g * stride, and ever fewer of them, so that some groups are dense and some tiny. */
typedef struct {
    hc_channel *channel;
    hc_target *targets;
    const uint64_t *counters;
    size_t stride;
    size_t number;
    hc_status status;
    hc_error error;
} feeder;

static size_t size_of_group(size_t stride, size_t group)
{
    return stride / (1 + group * group);
}

static void *feed_groups(void *argument)
{
    feeder *self = argument;
    for (size_t piece = self->number; piece * 5 < self->stride && self->status == HC_OK; piece += CHANNELS) {
        uint64_t batch[5 * GROUPS];
        hc_run runs[GROUPS];
        size_t total = 0;
        for (size_t group = 0; group < GROUPS; group++) {
            size_t size = size_of_group(self->stride, group);
            runs[group] = (hc_run){&self->targets[group], HC_MIN(5, size - HC_MIN(size, piece * 5))};
            memcpy(batch + total, self->counters + group * self->stride + piece * 5, runs[group].count * 8);
            total += runs[group].count;
        }
        self->status = self->channel->add(self->channel, batch, runs, GROUPS, &self->error);
    }
    if (self->status == HC_OK)
        self->status = self->channel->flush(self->channel, &self->error);
    return NULL;
}

START_TEST(groups_fed_by_several_threads_are_the_cpus)
{
    hc_device_options options = {.shape = shapes[_i / 2], .chunk_size = sized(8192, 1024), .channels = CHANNELS};
    options.tuning.most_pool_bytes = _i % 2 ? 1024 : 1 << 16; /* too little for all the dense groups, or enough */
    size_t stride = sized(20000, 800);
    uint64_t *counters = random_counters(GROUPS * stride, (uint64_t)_i);
    hc_target targets[GROUPS] = {0};
    feeder feeders[CHANNELS];
    pthread_t threads[CHANNELS];
    hc_device *device = open_device(&options);
    bool in_parallel = sized(true, false); /* Oclgrind is not thread-safe */
    for (size_t i = 0; i < CHANNELS; i++) {
        feeders[i] = (feeder){open_channel(device), targets, counters, stride, i, HC_OK, {{0}}};
        if (in_parallel)
            ck_assert_int_eq(pthread_create(&threads[i], NULL, feed_groups, &feeders[i]), 0);
        else
            feed_groups(&feeders[i]);
    }
    for (size_t i = 0; i < CHANNELS; i++) {
        if (in_parallel)
            pthread_join(threads[i], NULL);
        ck_assert_msg(feeders[i].status == HC_OK, "%s", feeders[i].error.message);
        if (i)
            feeders[i].channel->destroy(feeders[i].channel);
    }
    close_device(device, feeders[0].channel);
    for (size_t group = 0; group < GROUPS; group++)
        expect_sketch_of(&options.shape, &targets[group], counters + group * stride, size_of_group(stride, group));
    free(counters);
}
END_TEST

/* Some groups are dense and some tiny, and the odd ones draw their IDs from only a few. */
START_TEST(pairs_in_any_order_give_the_cpus_groups)
{
    hc_device_options options = {.shape = shapes[(size_t)_i / HC_LENGTH(tiers)],
                                 .tuning = tiers[(size_t)_i % HC_LENGTH(tiers)],
                                 .chunk_size = sized(8192, 1024)};
    size_t count = sized(40000, 700);
    uint64_t random = (uint64_t)_i;
    uint64_t *counters = random_counters(count, random);
    uint64_t *of_group = random_counters(count, 0);
    uint32_t *groups = (uint32_t *)random_counters(count, 0);
    hc_target targets[GROUPS] = {0};
    hc_error error;
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    size_t known = 0;
    for (size_t done = 0; done < count; done += 100) {
        for (size_t i = done; i < done + 100; i++) {
            groups[i] = (uint32_t)(GROUPS / (1 + next_random(&random) % (1 + i * GROUPS / count)) - 1);
            groups[i] = (uint32_t)HC_MIN(groups[i], i / 8); /* groups appear all along */
            counters[i] = groups[i] % 2 ? counters[i] % 5 : counters[i];
            for (; known <= groups[i]; known++)
                ASSERT_OK(channel->add_target(channel, &targets[known], &error));
        }
        ASSERT_OK(channel->add_pairs(channel, (hc_row_groups){.groups = groups + done}, counters + done, 100, &error));
        if (done == count / 200 * 100) {
            ASSERT_OK(channel->flush(channel, &error));
            ASSERT_OK(device->finish(device, &error));
        }
    }
    close_device(device, channel);
    for (size_t group = 0; group < GROUPS; group++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (groups[i] == group)
                of_group[size++] = counters[i];
        ck_assert_uint_eq(targets[group].values, size);
        expect_sketch_of(&options.shape, &targets[group], of_group, size);
    }
    free(counters);
    free(of_group);
    free(groups);
}
END_TEST

/* Several blocks, each of which copies the registers several times. */
START_TEST(a_long_launch_renews_its_copy_of_the_registers)
{
    hc_device_options options = {.shape = shapes[0], .chunk_size = sized(1 << 20, 8192)};
    size_t count = sized(100001, 1000);
    uint64_t *counters = random_counters(count, 7);
    hc_error error;
    hc_target target = {0};
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    add_one_run(channel, &target, counters, 20);
    ASSERT_OK(channel->flush(channel, &error));
    add_one_run(channel, &target, counters + 20, count - 20);
    close_device(device, channel);
    expect_sketch_of(&options.shape, &target, counters, count);
    free(counters);
}
END_TEST

START_TEST(several_columns_and_work_after_finish_are_counted)
{
    enum {
        COLUMNS = 7,
        CHUNK = 128,
        ROUNDS = 12
    };
    hc_device_options options = {.shape = shapes[0], .chunk_size = CHUNK * 8, .tuning.most_pool_bytes = 1 << 16};
    size_t rounds = sized(ROUNDS, 4);
    uint64_t *counters = random_counters(COLUMNS * CHUNK * rounds, 5);
    hc_target targets[COLUMNS] = {0};
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t column = 0; column < COLUMNS; column++)
            add_one_run(channel, &targets[column], counters + (column * rounds + round) * CHUNK, CHUNK);
        hc_error error;
        if (round % 6 == 5) {
            ASSERT_OK(channel->flush(channel, &error));
            ASSERT_OK(device->finish(device, &error));
        }
    }
    close_device(device, channel);
    for (size_t column = 0; column < COLUMNS; column++)
        expect_sketch_of(&options.shape, &targets[column], counters + column * rounds * CHUNK, rounds * CHUNK);
    free(counters);
}
END_TEST

START_TEST(a_sketch_that_outgrows_the_budget_stops_the_channel)
{
    hc_budget budget = {.limit = 1000};
    hc_device_options options = {.shape = {.kind = HC_KIND_EXACT, .budget = &budget}};
    uint64_t *counters = random_counters(500, 6);
    hc_error error;
    hc_target target = {0};
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    add_one_run(channel, &target, counters, 500);
    ck_assert_int_eq(channel->flush(channel, &error), HC_OUT_OF_MEMORY);
    channel->destroy(channel);
    device->destroy(device);
    hc_sketch_free(&options.shape, &target.sketch);
    free(counters);
}
END_TEST

void add_reduce_tests(TCase *tests)
{
    add_loop(tests, one_sketch_is_the_cpus_in_every_tier, sized(HC_LENGTH(shapes), DISTINCT_SHAPES) * HC_LENGTH(tiers));
    add_loop(tests, the_highest_ranks_reach_their_registers, 6);
    add_loop(tests, no_id_is_missed_at_any_length, 2);
    add_loop(tests, groups_fed_by_several_threads_are_the_cpus, 2 * sized(DISTINCT_SHAPES, 2));
    add_loop(tests, pairs_in_any_order_give_the_cpus_groups, sized(DISTINCT_SHAPES, 1) * HC_LENGTH(tiers));
    add_loop(tests, a_long_launch_renews_its_copy_of_the_registers, 1);
    add_loop(tests, several_columns_and_work_after_finish_are_counted, 1);
    add_loop(tests, a_sketch_that_outgrows_the_budget_stops_the_channel, 1);
}
