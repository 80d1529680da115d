/* The device under test, and the CPU back end's answers to compare it with. The same suites are built for OpenCL, for
 * CUDA on the stand-in driver, and for CUDA on a real card. */
#ifndef HC_TESTS_DEVICE_FIXTURE_H
#define HC_TESTS_DEVICE_FIXTURE_H

#include "backend/choice/backends.h"
#include "helpers/check_main.h"

extern const char tested_backend[];

/* Under HC_TEST_SMALL, as a simulator needs it, the tests take `small` in place of `usual`. */
size_t sized(size_t usual, size_t small);

/* For OpenCL, HC_TEST_KERNELS may name a file to use in place of the embedded source. */
hc_status try_device(const hc_device_options *options, hc_device **device, hc_error *error);
/* For a test that needs the driver itself. */
hc_driver *borrow_driver(void);
void return_driver(hc_driver *driver);
hc_device *open_device(const hc_device_options *options);
hc_channel *open_channel(hc_device *device);
/* Flushes, finishes and destroys both. */
void close_device(hc_device *device, hc_channel *channel);

uint64_t *random_counters(size_t count, uint64_t seed);
/* Fails unless the target is, byte for byte, what the CPU makes of these counters. Frees its sketch. */
void expect_sketch_of(const hc_shape *shape, hc_target *target, const uint64_t *counters, size_t count);

/* Adds a test unless HC_TEST_ONLY is set and is no part of its name. */
void add_loop(TCase *tests, const TTest *test, size_t count);

void add_array_tests(TCase *tests);
void add_producer_tests(TCase *tests);
void add_morris_tests(TCase *tests);
void add_page_tests(TCase *tests);
void add_reduce_tests(TCase *tests);
void add_snappy_tests(TCase *tests);
void add_stand_in_tests(TCase *tests);

#endif
