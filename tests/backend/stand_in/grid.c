/* Schedules the threads of a launch, and checks their accesses.
 *
 * A few blocks run at once. Each thread in turn runs alone as far as its next barrier or atomic, which is the schedule
 * that a missing barrier survives least, and in which a compare-and-swap most often finds that its word has changed.
 * The turns go first to last in one set of blocks, and last to first in the next. */
#include <stdio.h>
#include <stdlib.h>

#include "thread.h"

enum {
    BLOCKS_AT_ONCE = 2,
    JUNK = 0xa5
};

static _Noreturn void fail_access(const stand_in_thread *thread, const char *source, const char *fault)
{
    char message[256];
    snprintf(message, sizeof message, "%s: %s, block %u, thread %u: %s", source, thread->launch->code->name,
             thread->block, thread->index, fault);
    stand_in_abort(message);
}

void *in_device_memory(const stand_in_thread *thread, uint64_t address, size_t size, const char *source)
{
    if (address & (size - 1))
        fail_access(thread, source, "an address in device memory is not aligned");
    for (unsigned i = 0; i < thread->launch->code->buffer_count; i++) {
        hc_view memory = thread->launch->allocations[i];
        uint64_t offset = address - (uintptr_t)memory.data;
        if (offset < memory.size && size <= memory.size - offset)
            return (uint8_t *)memory.data + offset;
    }
    fail_access(thread, source, "an access is outside the kernel's buffers");
}

void *in_shared_memory(const stand_in_thread *thread, uint32_t address, size_t size, const char *source)
{
    uint32_t offset = address - STAND_IN_SHARED_START;
    if (address & (size - 1))
        fail_access(thread, source, "an address in shared memory is not aligned");
    if (offset + size > thread->launch->local_bytes)
        fail_access(thread, source, "an access is outside shared memory");
    return thread->shared + offset;
}

/* Gives each running thread of a block one turn, and opens a barrier that all have reached. False once all have ended.
 */
static bool take_turns(stand_in_thread *threads, unsigned count, bool backwards)
{
    bool is_running = false;
    for (unsigned i = 0; i < count; i++) {
        stand_in_thread *thread = &threads[backwards ? count - 1 - i : i];
        if (thread->pause == STAND_IN_RUNNING)
            thread->pause = thread->launch->code->resume(thread);
        is_running |= thread->pause == STAND_IN_RUNNING;
    }
    if (is_running)
        return true;
    bool waits = threads[0].pause == STAND_IN_AT_BARRIER;
    for (unsigned i = 0; i < count; i++) {
        bool agrees = waits ? threads[i].pause == STAND_IN_AT_BARRIER && threads[i].paused_at == threads[0].paused_at
                            : threads[i].pause == STAND_IN_ENDED;
        stand_in_require(agrees, "threads disagree about a barrier");
        threads[i].pause = waits ? STAND_IN_RUNNING : STAND_IN_ENDED;
    }
    return waits;
}

static void run_blocks(stand_in_thread *threads, unsigned block_count)
{
    static bool backwards;
    backwards = !backwards;
    unsigned count = threads->launch->threads;
    for (bool is_running = true; is_running;) {
        is_running = false;
        for (size_t block = 0; block < block_count; block++)
            is_running |= take_turns(threads + block * count, count, backwards);
    }
}

void stand_in_run_grid(const stand_in_launch *launch)
{
    stand_in_require(launch->threads, "a launch has no threads");
    size_t thread_count = (size_t)BLOCKS_AT_ONCE * launch->threads;
    size_t shared_size = launch->local_bytes / 16 * 16 + 16;
    stand_in_thread *threads = malloc(thread_count * sizeof *threads);
    uint64_t *registers = malloc(thread_count * launch->code->register_count * sizeof *registers);
    uint8_t *shared = malloc(BLOCKS_AT_ONCE * shared_size);
    stand_in_require(threads && registers && shared, "out of host memory");
    for (unsigned left = launch->blocks, count; left; left -= count) {
        count = HC_MIN(left, (unsigned)BLOCKS_AT_ONCE);
        memset(shared, JUNK, BLOCKS_AT_ONCE * shared_size);
        for (size_t i = 0; i < thread_count; i++)
            threads[i] = (stand_in_thread){.launch = launch,
                                           .block = left - 1 - (uint32_t)(i / launch->threads),
                                           .index = (uint32_t)(i % launch->threads),
                                           .shared = shared + i / launch->threads * shared_size,
                                           .registers = registers + i * launch->code->register_count,
                                           .paused_at = -1};
        run_blocks(threads, count);
    }
    free(threads);
    free(registers);
    free(shared);
}
