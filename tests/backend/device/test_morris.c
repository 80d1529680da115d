/* Morris counters step on a device as kernels/morris.h says, however many threads meet at one word. */
#include <math.h>
#include <stdlib.h>

#include "helpers/device_fixture.h"
#include "kernels/morris.h"

#define BASE 1.125

typedef struct {
    hc_morris_array array;
    uint64_t thresholds[HC_MORRIS_TOP + 1];
    hc_device *device;
    hc_channel *channel;
} counting;

static void start_counting(counting *run, size_t ids, uint32_t copies, double base, uint8_t start)
{
    for (unsigned counter = 0; counter <= HC_MORRIS_TOP; counter++)
        run->thresholds[counter] = counter && base > 1 ? (uint64_t)ldexp(pow(base, -(double)counter), 64) : UINT64_MAX;
    run->array = (hc_morris_array){malloc(ids * copies), ids * copies, copies, 77, run->thresholds};
    ck_assert_ptr_nonnull(run->array.counters);
    memset(run->array.counters, start, run->array.size);
    run->device = open_device(&(hc_device_options){.morris = &run->array, .chunk_size = sized(1 << 16, 1024)});
    run->channel = open_channel(run->device);
}

/* With no two events of one ID in flight, the order is fixed, and so is every byte. */
START_TEST(morris_counters_step_by_their_own_draws)
{
    enum {
        IDS = 67,
        COPIES = 3
    };
    counting run;
    start_counting(&run, IDS, COPIES, BASE, 2);
    uint8_t expected[IDS * COPIES];
    memset(expected, 2, sizeof expected);
    uint64_t indices[IDS];
    for (size_t i = 0; i < IDS; i++)
        indices[i] = i * 5 % IDS;
    for (uint64_t round = 0; round < sized(20, 2); round++) {
        hc_error error;
        uint64_t first_event = round << 32;
        ASSERT_OK(run.channel->increment(run.channel, indices, IDS, first_event, &error));
        ASSERT_OK(run.channel->flush(run.channel, &error));
        for (size_t i = 0; i < sizeof expected; i++) {
            uint8_t *counter = &expected[indices[i / COPIES] * COPIES + i % COPIES];
            *counter += hc_morris_draw(first_event + i / COPIES, i % COPIES, 77) <= run.thresholds[*counter];
        }
    }
    close_device(run.device, run.channel);
    ck_assert_mem_eq(run.array.counters, expected, sizeof expected);
    free(run.array.counters);
}
END_TEST

static void count_evenly(counting *run, size_t ids, size_t events_each)
{
    hc_error error;
    uint64_t *indices = random_counters(ids * events_each, 0);
    for (size_t i = 0; i < ids * events_each; i++)
        indices[i] = i % ids;
    ASSERT_OK(run->channel->increment(run->channel, indices, ids * events_each, 0, &error));
    ck_assert_uint_eq(run->channel->hashed, ids * events_each);
    close_device(run->device, run->channel);
    free(indices);
}

/* At base 1 every event is a step. */
START_TEST(morris_counters_lose_no_step_and_do_not_wrap)
{
    counting run;
    start_counting(&run, 7, 1, 1, _i ? 200 : 0);
    count_evenly(&run, 7, 100);
    for (size_t i = 0; i < 7; i++)
        ck_assert_uint_eq(run.array.counters[i], _i ? HC_MORRIS_TOP : 100);
    free(run.array.counters);
}
END_TEST

START_TEST(morris_counters_have_the_mean_and_variance_of_theory)
{
    enum {
        IDS = 2000,
        EVENTS = 200
    };
    counting run;
    start_counting(&run, IDS, 1, BASE, 0);
    count_evenly(&run, IDS, EVENTS);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < IDS; i++) {
        double miss = (pow(BASE, run.array.counters[i]) - 1) / (BASE - 1) - EVENTS;
        sum += miss;
        squares += miss * miss;
    }
    double variance = (BASE - 1) * EVENTS * (EVENTS - 1) / 2;
    ck_assert_double_eq_tol(sum / IDS, 0, 5 * sqrt(variance / IDS));
    ck_assert_double_eq_tol(squares / IDS / variance, 1, 0.2);
    free(run.array.counters);
}
END_TEST

START_TEST(public_morris_arrays_go_on_counting_after_an_estimate_and_a_merge)
{
    hc_error error;
    hc_options *options;
    ASSERT_OK(hc_options_create(&options, &error));
    ASSERT_OK(hc_options_set(options, "backend", tested_backend, &error));
    ASSERT_OK(hc_options_set(options, "base", "1", &error));
    hc_morris *arrays[2];
    double estimates[3];
    for (size_t i = 0; i < 2; i++) {
        ASSERT_OK(hc_options_set(options, "seed", i ? "1" : "0", &error));
        ASSERT_OK(hc_morris_create(3, options, &arrays[i], &error));
        ASSERT_OK(hc_morris_increment(arrays[i], (uint64_t[]){2, 2, i}, 3, &error));
    }
    ASSERT_OK(hc_morris_estimate(arrays[0], 0, 3, estimates, NULL, NULL, &error));
    ck_assert(estimates[0] == 1 && estimates[1] == 0 && estimates[2] == 2);
    ASSERT_OK(hc_morris_increment(arrays[0], (uint64_t[]){0}, 1, &error));
    ASSERT_OK(hc_morris_merge(arrays[0], arrays[1], &error));
    ASSERT_OK(hc_morris_increment(arrays[0], (uint64_t[]){2}, 1, &error));
    ASSERT_OK(hc_morris_estimate(arrays[0], 0, 3, estimates, NULL, NULL, &error));
    ck_assert(estimates[0] == 2 && estimates[1] == 1 && estimates[2] == 5);
    hc_morris_destroy(arrays[0]);
    hc_morris_destroy(arrays[1]);
    hc_options_destroy(options);
}
END_TEST

void add_morris_tests(TCase *tests)
{
    add_loop(tests, morris_counters_step_by_their_own_draws, 1);
    add_loop(tests, morris_counters_lose_no_step_and_do_not_wrap, 2);
    if (sized(true, false)) {
        add_loop(tests, morris_counters_have_the_mean_and_variance_of_theory, 1);
        add_loop(tests, public_morris_arrays_go_on_counting_after_an_estimate_and_a_merge, 1);
    }
}
