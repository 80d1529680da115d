#include "helpers/device_fixture.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/device/device.h"

size_t sized(size_t usual, size_t small)
{
    return getenv("HC_TEST_SMALL") ? small : usual;
}

#ifdef TEST_OPENCL
const char tested_backend[] = "opencl";

static hc_status open_driver(hc_driver **driver, hc_error *error)
{
    const char *path = getenv("HC_TEST_KERNELS");
    char *changed_source = NULL;
    if (path) {
        FILE *file = fopen(path, "r");
        ck_assert(file && getdelim(&changed_source, &(size_t){0}, '\0', file) > 0);
        fclose(file);
    }
    hc_status status = hc_opencl_driver_create(0, path ? changed_source : hc_opencl_source(), driver, error);
    free(changed_source);
    return status;
}

/* PoCL, and the compiler inside it, leak at exit. */
const char *__lsan_default_suppressions(void);
HC_API const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang\n";
}
#else
const char tested_backend[] = "cuda";
#define open_driver(driver, error) hc_cuda_backend.open_driver(0, driver, error)
#endif

#ifdef TEST_STAND_IN
hc_status try_device(const hc_device_options *options, hc_device **device, hc_error *error)
{
    hc_device_options apart = *options;
    apart.tuning.allocates_apart = true;
    return hc_cuda_backend.create_device(&apart, device, error);
}

hc_driver *borrow_driver(void)
{
    hc_error error;
    hc_driver *driver = NULL;
    ASSERT_OK(open_driver(&driver, &error));
    return driver;
}

void return_driver(hc_driver *driver)
{
    driver->destroy(driver);
}
#else
/* One driver serves every test, since starting it takes longer than any of them. */
hc_driver *borrow_driver(void)
{
    static hc_driver *driver;
    hc_error error;
    if (!driver)
        ASSERT_OK(open_driver(&driver, &error));
    return driver;
}

void return_driver(hc_driver *driver)
{
    (void)driver;
}

hc_status try_device(const hc_device_options *options, hc_device **device, hc_error *error)
{
    /* A race checker keeps a record for every byte of every buffer. */
    hc_device_options fitted = *options;
    fitted.chunk_size = options->chunk_size ? options->chunk_size : sized(0, 4096);
    fitted.tuning.most_pool_bytes = options->tuning.most_pool_bytes ? options->tuning.most_pool_bytes : sized(0, 8192);
    fitted.tuning.allocates_apart = true;
    return hc_device_create_on(borrow_driver(), &fitted, device, error);
}
#endif

hc_device *open_device(const hc_device_options *options)
{
    hc_error error;
    hc_device *device = NULL;
    ASSERT_OK(try_device(options, &device, &error));
    return device;
}

hc_channel *open_channel(hc_device *device)
{
    hc_error error;
    hc_channel *channel = NULL;
    ASSERT_OK(device->create_channel(device, &channel, &error));
    return channel;
}

void close_device(hc_device *device, hc_channel *channel)
{
    hc_error error;
    ASSERT_OK(channel->flush(channel, &error));
    ASSERT_OK(device->finish(device, &error));
    channel->destroy(channel);
    device->destroy(device);
}

uint64_t *random_counters(size_t count, uint64_t seed)
{
    uint64_t *counters = malloc(count * sizeof *counters + HC_PADDING);
    ck_assert_ptr_nonnull(counters);
    for (size_t i = 0; i < count; i++)
        counters[i] = next_random(&seed);
    return counters;
}

void expect_sketch_of(const hc_shape *shape, hc_target *target, const uint64_t *counters, size_t count)
{
    hc_error error;
    hc_device *cpu = NULL;
    hc_target expected = {0};
    ASSERT_OK(hc_cpu_backend.create_device(&(hc_device_options){.shape = *shape, .channels = 1}, &cpu, &error));
    hc_channel *channel = open_channel(cpu);
    ASSERT_OK(channel->add(channel, counters, &(hc_run){&expected, count}, 1, &error));
    close_device(cpu, channel);

    hc_buffer wanted = {0};
    hc_buffer got = {0};
    ASSERT_OK(hc_sketch_encode(shape, &expected.sketch, &wanted, &error));
    ASSERT_OK(hc_sketch_encode(shape, &target->sketch, &got, &error));
    ck_assert_msg(hc_view_equals(hc_buffer_view(&wanted), hc_buffer_view(&got)),
                  "the %s sketch of %zu IDs at p = %u is not the CPU's", hc_kind_facts_of(shape->kind)->name, count,
                  shape->precision);
    ck_assert_uint_eq(target->device_slot, 0);
    hc_buffer_free(&wanted);
    hc_buffer_free(&got);
    hc_sketch_free(shape, &expected.sketch);
    hc_sketch_free(shape, &target->sketch);
}

void add_loop(TCase *tests, const TTest *test, size_t count)
{
    const char *only = getenv("HC_TEST_ONLY");
    if (!only || strstr(test->name, only))
        tcase_add_loop_test(tests, test, 0, (int)count);
}

void add_tests(TCase *tests)
{
#ifndef TEST_STAND_IN
    setenv("CK_FORK", "no", 1); /* so that the tests can share the driver */
#endif
    add_reduce_tests(tests);
    add_morris_tests(tests);
    add_snappy_tests(tests);
    add_page_tests(tests);
    add_array_tests(tests);
#ifndef TEST_OPENCL
    add_producer_tests(tests);
#endif
#ifdef TEST_STAND_IN
    add_stand_in_tests(tests);
#endif
}
