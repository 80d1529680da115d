/* A stand-in for NVIDIA's driver, libcuda.so.1, so that the CUDA host code can be tested where there is no GPU.
 * It is a test double: a run on it is no GPU run, and its times mean nothing.
 *
 * It does as little as the driver may: a command runs only when something waits for it, and new memory holds junk.
 * It aborts on what the driver would forbid or leave undefined, on a leak, and when a kernel gets memory that
 * another stream has yet to write. It executes nvcc's PTX: see thread.h and grid.c.
 * HC_STAND_IN_THREADS=N allows N threads in a block, and not 32.
 * HC_STAND_IN_FAIL=FUNCTION:CODE makes every call of one function fail with that CUresult.
 * HC_STAND_IN_VERSION=12040 makes it a driver of that release.
 * HC_STAND_IN_BUSY=N makes it slow: a stream with commands says N times that they are not done.
 * HC_STAND_IN_ONE_CONTEXT=1 makes it abort if the context, which is slow to make, is ended and made again. */
#ifndef HC_TESTS_STAND_IN_H
#define HC_TESTS_STAND_IN_H

#include <stdbool.h>
#include <stddef.h>

#include "backend/driver/driver.h"

/* The call after `calls` more fails with this CUresult. If it is not "out of memory", so does every later one, until
 * the context is released. */
HC_API void stand_in_fail_after(long calls, int result);
HC_API bool stand_in_has_failed(void);
HC_API size_t stand_in_launches(hc_kernel kernel);
/* The most streams that have had unfinished commands at once. */
HC_API size_t stand_in_most_busy_streams(void);
HC_API bool stand_in_is_released(void);
/* A context that is not the primary one, which must be held meanwhile. */
HC_API void *stand_in_other_context(void);
/* All that has been copied to the host. */
HC_API size_t stand_in_downloaded_bytes(void);

/* Between its own files. */

enum {
    STAND_IN_JOB_BYTES = 128
};

typedef struct stand_in_kernel stand_in_kernel;

typedef struct {
    _Alignas(uint64_t) uint8_t job[STAND_IN_JOB_BYTES];
    void *buffers[HC_MOST_KERNEL_BUFFERS];
    hc_view allocations[HC_MOST_KERNEL_BUFFERS]; /* that the buffers lie in */
    hc_kernel kernel;
    const stand_in_kernel *code;
    unsigned blocks;
    unsigned threads;
    size_t local_bytes;
} stand_in_launch;

void stand_in_run_grid(const stand_in_launch *launch);
HC_API _Noreturn void stand_in_abort(const char *fault);

long stand_in_setting(const char *name, long usual);

static inline long stand_in_most_threads(void)
{
    return stand_in_setting("HC_STAND_IN_THREADS", 32);
}

static inline void stand_in_require(bool holds, const char *fault)
{
    if (!holds)
        stand_in_abort(fault);
}

#endif
