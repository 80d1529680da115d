/* The CPU back end, on every instruction set, against Random123 and against feeding a sketch directly. */
#include <Random123/philox.h>
#include <pthread.h>
#include <stdlib.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/philox.h"
#include "helpers/check_main.h"

static uint64_t random123_hash(uint64_t counter, uint32_t key)
{
    philox2x32_ctr_t words =
        philox2x32_R(10, (philox2x32_ctr_t){{(uint32_t)counter, (uint32_t)(counter >> 32)}}, (philox2x32_key_t){{key}});
    return (uint64_t)words.v[1] << 32 | words.v[0];
}

/* They start at the second byte, so that they are unaligned. */
static uint8_t *random_counters(size_t count, uint64_t *seed)
{
    uint8_t *bytes = malloc(1 + 8 * count);
    for (size_t i = 0; i < count; i++) {
        uint64_t counter = next_random(seed) >> i % 3 * 20;
        memcpy(bytes + 1 + 8 * i, &counter, sizeof counter);
    }
    return bytes;
}

START_TEST(every_instruction_set_hashes_as_random123_does)
{
    uint64_t seed = 1;
    for (size_t count = 1; count < 300; count++) {
        uint8_t *counters = random_counters(count, &seed);
        uint64_t *hashes = malloc(8 * count);
        uint32_t key = count % 2 ? (uint32_t)next_random(&seed) : 0;
        for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++) {
            memset(hashes, 0, 8 * count);
            hc_hash_counters(isa, counters + 1, count, key, hashes);
            size_t wrong = 0;
            for (size_t i = 0; i < count; i++)
                wrong += hashes[i] != random123_hash(hc_load_le64(counters + 1 + 8 * i), key);
            ck_assert_uint_eq(wrong, 0);
        }
        free(hashes);
        free(counters);
    }
}
END_TEST

START_TEST(filtering_keeps_all_that_pass_and_drops_most_others)
{
    uint64_t seed = 2;
    for (unsigned trial = 0; trial < 200; trial++) {
        size_t count = 1 + next_random(&seed) % 5000;
        uint8_t *counters = random_counters(count, &seed);
        uint64_t *hashes = calloc(count, 8);
        uint64_t mask = UINT64_MAX >> trial % 3 * 14;
        hc_filter filter = {mask, (trial % 2 ? mask : next_random(&seed) & mask) >> trial % 13};
        for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++) {
            size_t kept = hc_hash_and_filter(isa, counters + 1, count, trial, filter, hashes);
            size_t matched = 0;
            for (size_t i = 0; i < count; i++) {
                uint64_t hash = random123_hash(hc_load_le64(counters + 1 + 8 * i), trial);
                if (matched < kept && hashes[matched] == hash)
                    matched++;
                else if ((hash & filter.mask) <= filter.limit)
                    ck_abort_msg("%s lost a hash in trial %u", hc_isa_name(isa), trial);
            }
            ck_assert_uint_eq(matched, kept);
            if (trial % 13 >= 4)
                ck_assert_uint_le(kept, count / 8 + HC_PHILOX_STEP);
        }
        free(hashes);
        free(counters);
    }
}
END_TEST

enum {
    TARGETS = 5,
    RUNS = 300,
    THREADS = 3
};

typedef struct {
    hc_device *device;
    const uint8_t *counters;
    const hc_run *runs;
    size_t run_count;
    uint64_t hashed;
} share;

static void *add_share(void *argument)
{
    share *work = argument;
    hc_error error;
    hc_channel *channel;
    if (work->device->create_channel(work->device, &channel, &error) != HC_OK)
        return NULL;
    if (channel->add(channel, work->counters, work->runs, work->run_count, &error) == HC_OK &&
        channel->flush(channel, &error) == HC_OK)
        work->hashed = channel->hashed;
    channel->destroy(channel);
    return NULL;
}

static size_t total_of(const hc_run *runs, size_t run_count)
{
    size_t total = 0;
    for (size_t i = 0; i < run_count; i++)
        total += runs[i].count;
    return total;
}

static void add_on_threads(const hc_device_options *options, const uint8_t *counters, const hc_run *runs)
{
    hc_error error;
    hc_device *device;
    ASSERT_OK(hc_cpu_backend.create_device(options, &device, &error));
    pthread_t threads[THREADS];
    share shares[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        size_t first = i * RUNS / THREADS;
        shares[i] = (share){device, counters + 8 * total_of(runs, first), runs + first, RUNS / THREADS, 0};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, add_share, &shares[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(shares[i].hashed, total_of(shares[i].runs, shares[i].run_count));
    }
    ASSERT_OK(device->finish(device, &error));
    device->destroy(device);
}

static hc_buffer expected_encoding(const hc_shape *shape, const uint8_t *counters, const hc_run *runs,
                                   const hc_target *target)
{
    hc_error error;
    hc_sketch sketch = {0};
    for (const hc_run *run = runs; run < runs + RUNS; counters += 8 * run++->count)
        for (size_t i = 0; i < run->count && run->target == target; i++) {
            uint64_t counter = hc_load_le64(counters + 8 * i);
            uint64_t hash = shape->profile == HC_HASH_PHILOX ? random123_hash(counter, shape->seed) : counter;
            if (hc_sketch_add(shape, &sketch, &hash, 1, &error) != HC_OK)
                ck_abort_msg("%s", error.message);
        }
    hc_buffer bytes = {0};
    ASSERT_OK(hc_sketch_encode(shape, &sketch, &bytes, &error));
    hc_sketch_free(shape, &sketch);
    return bytes;
}

static void assert_runs_reach_their_targets(hc_shape shape, hc_isa isa, uint64_t *seed)
{
    hc_target targets[TARGETS] = {0};
    hc_run runs[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        uint64_t random = next_random(seed);
        size_t most = i % 50 == 0 ? 20000 : i % 100 < 50 ? 300 : 3;
        /* The last target gets only the shortest runs, and stays a small set. */
        runs[i] = (hc_run){&targets[most > 3 ? random % (TARGETS - 1) : TARGETS - 1], (random >> 8) % most};
    }
    uint8_t *counters = random_counters(total_of(runs, RUNS), seed);
    add_on_threads(&(hc_device_options){.shape = shape, .channels = THREADS, .isa = isa}, counters + 1, runs);
    for (size_t i = 0; i < TARGETS; i++) {
        hc_error error;
        hc_buffer expected = expected_encoding(&shape, counters + 1, runs, &targets[i]);
        hc_buffer got = {0};
        ASSERT_OK(hc_sketch_encode(&shape, &targets[i].sketch, &got, &error));
        ck_assert(hc_view_equals(hc_buffer_view(&got), hc_buffer_view(&expected)));
        hc_buffer_free(&got);
        hc_buffer_free(&expected);
        hc_sketch_free(&shape, &targets[i].sketch);
    }
    free(counters);
}

START_TEST(runs_of_any_length_from_several_threads_reach_their_targets)
{
    const hc_shape shapes[] = {{.kind = HC_KIND_HLL, .precision = 4, .seed = 7},
                               {.kind = HC_KIND_HLL, .precision = 12},
                               {.kind = HC_KIND_ULL, .precision = 4},
                               {.kind = HC_KIND_KMV, .precision = 6},
                               {.kind = HC_KIND_LINEAR, .precision = 16},
                               {.kind = HC_KIND_HLL, .precision = 6, .profile = HC_HASH_POSTGRES}};
    uint64_t seed = 3;
    for (size_t i = 0; i < HC_LENGTH(shapes); i++)
        for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++)
            assert_runs_reach_their_targets(shapes[i], isa, &seed);
}
END_TEST

START_TEST(there_is_one_cpu_device)
{
    hc_error error;
    hc_buffer facts = {0};
    ASSERT_OK(hc_cpu_backend.list_devices(&facts, &error));
    ck_assert_uint_eq(facts.size, sizeof(hc_device_facts));
    hc_buffer_free(&facts);
    hc_device *device;
    ck_assert_int_eq(hc_cpu_backend.create_device(&(hc_device_options){.device_index = 1}, &device, &error),
                     HC_DEVICE_FAILED);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_instruction_set_hashes_as_random123_does);
    tcase_add_test(tests, filtering_keeps_all_that_pass_and_drops_most_others);
    tcase_add_test(tests, runs_of_any_length_from_several_threads_reach_their_targets);
    tcase_add_test(tests, there_is_one_cpu_device);
}
