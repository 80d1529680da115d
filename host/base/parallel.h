/* Numbered tasks, shared among threads. The caller is one of them. */
#ifndef HC_BASE_PARALLEL_H
#define HC_BASE_PARALLEL_H

#include "base/error.h"

/* `thread` is below the number of threads asked for, and runs one task at a time. */
typedef hc_status hc_task(void *context, size_t index, size_t thread, hc_error *error);

/* After a failure no more tasks start, and the error is that of the lowest index. */
hc_status hc_parallel_for(size_t threads, size_t count, hc_task *task, void *context, hc_error *error);
/* Each task is followed by `in_turn` on the same thread: one at a time, and in the order of the indices. */
hc_status hc_parallel_in_order(size_t threads, size_t count, hc_task *task, hc_task *in_turn, void *context,
                               hc_error *error);

/* Zeroed, with each item on cache lines of its own if its type is aligned so; or NULL. Release it with free(). */
void *hc_calloc_lines(size_t count, size_t size);

/* `total` items, cut into tasks of `each`. */
static inline size_t hc_task_count(size_t total, size_t each)
{
    return (total + each - 1) / each;
}

static inline size_t hc_task_end(size_t total, size_t each, size_t index)
{
    return HC_MIN(total, (index + 1) * each);
}

#endif
