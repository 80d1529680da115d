/* The stand-in driver's one device. */
#ifndef HC_TESTS_STAND_IN_STATE_H
#define HC_TESTS_STAND_IN_STATE_H

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "thread.h"

struct CUfunc_st {
    hc_kernel kernel;
    size_t most_local_bytes;
    const stand_in_kernel *code;
};

/* Takes the one lock until the end of the function, and names what the call is to return: an injected failure, or
 * success. A call that frees something does so either way. */
#define CALL(result, needs_context) \
    __attribute__((cleanup(stand_in_leave))) CUresult result = stand_in_enter(__func__, needs_context)
#define CALL_OR_FAIL(needs_context) \
    CALL(injected, needs_context);  \
    if (injected != CUDA_SUCCESS)   \
    return injected

CUresult stand_in_enter(const char *function, bool needs_context);
void stand_in_leave(const CUresult *result);

/* Counts the things that must be given back before the context is. */
void *stand_in_create(size_t size);
void stand_in_destroy(void *object);
/* A copy takes the address as a number, which is what CUdeviceptr is. Aborts unless the range is in one allocation. */
void *stand_in_device_range(CUdeviceptr address, size_t size);
hc_view stand_in_allocation_around(const void *at);
bool stand_in_has_command_on(const void *memory, size_t size);

#endif
