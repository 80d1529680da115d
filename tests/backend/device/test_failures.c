/* What only the stand-in driver can show: which kernels ran, what was in flight, and what a failed call leads to. */
#include <cuda.h>
#include <stdlib.h>

#include "backend/stand_in/stand_in.h"
#include "helpers/device_fixture.h"

enum {
    CHUNK = 128,
    PAGES = 5,
    COUNT = 10 * CHUNK
};

static const hc_shape shape = {.kind = HC_KIND_HLL, .precision = 6};

/* Whole chunks of one sketch, then chunks that mix two: both kernels, and both routes. */
static hc_status feed(hc_device *device, hc_channel *channel, hc_target *targets, const uint64_t *counters,
                      hc_error *error)
{
    HC_TRY(channel->add(channel, counters, &(hc_run){&targets[0], COUNT - CHUNK}, 1, error));
    hc_run runs[] = {{&targets[0], CHUNK / 2}, {&targets[1], CHUNK / 2}};
    HC_TRY(channel->add(channel, counters + COUNT - CHUNK, runs, 2, error));
    HC_TRY(channel->flush(channel, error));
    return device->finish(device, error);
}

static hc_status count_in_every_tier(hc_error *error)
{
    hc_device_options options = {.shape = shape, .chunk_size = CHUNK * 8, .tuning.most_pool_bytes = 4096};
    hc_device *device;
    HC_TRY(try_device(&options, &device, error));
    uint64_t *counters = random_counters(COUNT, 1);
    hc_target targets[2] = {0};
    hc_channel *channel = open_channel(device);
    hc_status status = feed(device, channel, targets, counters, error);
    channel->destroy(channel);
    device->destroy(device);
    if (status == HC_OK) {
        expect_sketch_of(&shape, &targets[0], counters, COUNT - CHUNK / 2);
        expect_sketch_of(&shape, &targets[1], counters + COUNT - CHUNK / 2, CHUNK / 2);
    }
    hc_sketch_free(&shape, &targets[0].sketch);
    hc_sketch_free(&shape, &targets[1].sketch);
    free(counters);
    return status;
}

/* More batches than are in flight at once. The last page makes its batch, and the pinned memory, grow. */
static hc_status feed_encoded(hc_channel *channel, hc_target *target, hc_error *error)
{
    hc_decoder *decoder = channel->decoder;
    HC_TRY(channel->add_target(channel, target, error));
    for (size_t i = 0; i < PAGES; i++) {
        hc_encoded_page page = {.type = {.storage = HC_STORED_INT64, .width = 8},
                                .entries = CHUNK,
                                .body_size = i + 1 < PAGES ? 8 * CHUNK : 1000 * CHUNK};
        hc_added_page added;
        bool has_room;
        HC_TRY(decoder->next_batch(decoder, hc_need_of_page(&page), &has_room, error));
        HC_TRY(decoder->add_page(decoder, &page, &added, error));
        memset(added.room, 0, page.body_size);
        HC_TRY(decoder->count_rows(decoder, &(hc_values){HC_TYPE_DEVICE_ROWS, NULL, CHUNK}, (hc_row_groups){0}, error));
    }
    return channel->flush(channel, error);
}

static hc_status decode_pages(hc_error *error)
{
    hc_device *device;
    HC_TRY(try_device(&(hc_device_options){.shape = shape, .chunk_size = CHUNK * 8}, &device, error));
    hc_target target = {0};
    hc_channel *channel = open_channel(device);
    hc_status status = feed_encoded(channel, &target, error);
    if (status == HC_OK)
        status = device->finish(device, error);
    channel->destroy(channel);
    device->destroy(device);
    if (status == HC_OK)
        expect_sketch_of(&shape, &target, (uint64_t[HC_PADDING]){0}, 1);
    hc_sketch_free(&shape, &target.sketch);
    return status;
}

START_TEST(the_kernels_do_the_work_with_several_chunks_in_flight)
{
    hc_error error;
    ASSERT_OK(count_in_every_tier(&error));
    ck_assert_uint_eq(stand_in_launches(HC_KERNEL_reduce_one), 6);
    ck_assert_uint_eq(stand_in_launches(HC_KERNEL_reduce_pairs), 4);
    ck_assert_uint_ge(stand_in_most_busy_streams(), 3);
}
END_TEST

START_TEST(several_batches_of_pages_are_in_flight)
{
    hc_error error;
    ASSERT_OK(decode_pages(&error));
    ck_assert_uint_eq(stand_in_launches(HC_KERNEL_reduce_segments), PAGES);
    ck_assert_uint_ge(stand_in_most_busy_streams(), 2);
}
END_TEST

START_TEST(large_registers_get_shared_memory_beyond_48_kb)
{
    hc_device_options options = {.shape = {.kind = HC_KIND_HLL, .precision = 16}, .chunk_size = 1 << 14};
    uint64_t *counters = random_counters(20000, 2);
    hc_error error;
    hc_target target = {0};
    hc_device *device = open_device(&options);
    hc_channel *channel = open_channel(device);
    ASSERT_OK(channel->add(channel, counters, &(hc_run){&target, 20000}, 1, &error));
    close_device(device, channel);
    ck_assert_uint_gt(stand_in_launches(HC_KERNEL_reduce_one), 0);
    expect_sketch_of(&options.shape, &target, counters, 20000);
    free(counters);
}
END_TEST

/* The stand-in itself aborts on a leak. A failure while tidying up may leave the result, which is then right. */
START_TEST(a_failure_of_any_call_is_explained_and_leaks_nothing)
{
    static hc_status (*const jobs[])(hc_error *) = {count_in_every_tier, decode_pages};
    CUresult fault = _i % 2 ? CUDA_ERROR_LAUNCH_FAILED : CUDA_ERROR_OUT_OF_MEMORY;
    const char *words = _i % 2 ? "the CUDA device was lost" : "the CUDA device is out of memory";
    long refusals = 0;
    long calls = 0;
    do {
        hc_error error;
        stand_in_fail_after(calls++, (int)fault);
        hc_status status = jobs[_i / 2](&error);
        ck_assert(stand_in_is_released());
        if (status == HC_OK)
            continue;
        ck_assert_int_eq(status, HC_DEVICE_FAILED);
        ck_assert_msg(strstr(error.message, words), "%s", error.message);
        ck_assert_msg(++refusals == calls, "the failure of call %ld went unreported", refusals);
    } while (stand_in_has_failed());
    ck_assert_int_gt(refusals, calls / 2);
}
END_TEST

START_TEST(a_channel_can_be_destroyed_with_work_in_flight)
{
    hc_error error;
    uint64_t *counters = random_counters(COUNT, 3);
    hc_target target = {0};
    hc_device *device = open_device(&(hc_device_options){.shape = shape, .chunk_size = CHUNK * 8});
    hc_channel *channel = open_channel(device);
    ASSERT_OK(channel->add(channel, counters, &(hc_run){&target, COUNT}, 1, &error));
    channel->destroy(channel);
    device->destroy(device);
    ck_assert(stand_in_is_released());
    hc_sketch_free(&shape, &target.sketch);
    free(counters);
}
END_TEST

START_TEST(a_missing_device_is_named)
{
    hc_error error;
    hc_device *device;
    ck_assert_int_eq(try_device(&(hc_device_options){.device_index = 3}, &device, &error), HC_DEVICE_FAILED);
    ck_assert_ptr_nonnull(strstr(error.message, "there is no CUDA device 3: this machine has 1"));
    stand_in_fail_after(0, CUDA_ERROR_NO_DEVICE);
    ck_assert_int_eq(try_device(&(hc_device_options){0}, &device, &error), HC_DEVICE_FAILED);
    ck_assert_str_eq(error.message, "the NVIDIA driver finds no CUDA device");
}
END_TEST

START_TEST(morris_estimates_need_the_device_only_after_new_events)
{
    hc_error error;
    hc_options *options;
    hc_morris *morris;
    double estimate;
    ASSERT_OK(hc_options_create(&options, &error));
    ASSERT_OK(hc_options_set(options, "backend", "cuda", &error));
    ASSERT_OK(hc_morris_create(2, options, &morris, &error));
    ASSERT_OK(hc_morris_increment(morris, (uint64_t[]){1}, 1, &error));
    ASSERT_OK(hc_morris_estimate(morris, 0, 1, &estimate, NULL, NULL, &error));
    stand_in_fail_after(0, CUDA_ERROR_LAUNCH_FAILED);
    ASSERT_OK(hc_morris_estimate(morris, 1, 1, &estimate, NULL, NULL, &error));
    ck_assert_double_eq(estimate, 1);
    hc_morris_destroy(morris);
    hc_options_destroy(options);
}
END_TEST

void add_stand_in_tests(TCase *tests)
{
    add_loop(tests, the_kernels_do_the_work_with_several_chunks_in_flight, 1);
    add_loop(tests, several_batches_of_pages_are_in_flight, 1);
    add_loop(tests, large_registers_get_shared_memory_beyond_48_kb, 1);
    add_loop(tests, a_failure_of_any_call_is_explained_and_leaks_nothing, 4);
    add_loop(tests, a_channel_can_be_destroyed_with_work_in_flight, 1);
    add_loop(tests, a_missing_device_is_named, 1);
    add_loop(tests, morris_estimates_need_the_device_only_after_new_events, 1);
}
