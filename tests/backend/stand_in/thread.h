/* One thread of a kernel, as translate.py makes it from nvcc's PTX: a function that returns at each barrier and before
 * each atomic, and goes on from there when it is called again. Its registers outlive the call. */
#ifndef HC_TESTS_STAND_IN_THREAD_H
#define HC_TESTS_STAND_IN_THREAD_H

#include "stand_in.h"

/* Not 0, so that a null pointer is no address of shared memory. */
#define STAND_IN_SHARED_START 1024U

typedef enum {
    STAND_IN_RUNNING,
    STAND_IN_AT_BARRIER,
    STAND_IN_ENDED
} stand_in_pause;

typedef struct {
    const stand_in_launch *launch;
    uint32_t block;
    uint32_t index;
    uint8_t *shared;
    uint64_t *registers;
    int paused_at; /* the number of an instruction, or -1 before the start */
    stand_in_pause pause;
} stand_in_thread;

struct stand_in_kernel {
    const char *name;
    stand_in_pause (*resume)(stand_in_thread *thread);
    size_t register_count;
    size_t job_size;
    unsigned buffer_count;
};

/* Ends in one without a name. A test preloads broken kernels under the same name. */
HC_API extern const stand_in_kernel stand_in_kernels[];

/* These abort, and name the kernel's source line, unless the access is aligned and within its memory. */
HC_API void *in_device_memory(const stand_in_thread *thread, uint64_t address, size_t size, const char *source);
HC_API void *in_shared_memory(const stand_in_thread *thread, uint32_t address, size_t size, const char *source);

#define BEGIN_THREAD                          \
    uint64_t *restrict r = thread->registers; \
    switch (thread->paused_at) {              \
    default:
#define PAUSE(number, why)        \
    thread->paused_at = (number); \
    return (why);                 \
    case (number):;
#define END_THREAD \
    }              \
    return STAND_IN_ENDED;

/* PTX's prmt: each digit of the selector picks one of the eight bytes, or with its high bit that byte's sign. */
static inline uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    uint32_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint8_t byte = (uint8_t)(((uint64_t)high << 32 | low) >> 8 * (selector & 7));
        result |= (selector & 8 ? 0xffU * (byte >> 7) : byte) << 8 * i;
    }
    return result;
}

#endif
