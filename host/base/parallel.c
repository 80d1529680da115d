#include "base/parallel.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/isa.h"

typedef struct {
    hc_task *task;
    hc_task *in_turn;
    void *context;
    size_t count;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t turn_passed;
    size_t threads_started;
    size_t next;
    size_t turn;
    size_t failed_index;
    hc_status status;
    hc_error *error;
} team;

/* With the mutex held, which it gives up meanwhile. */
static void run_task(team *self, hc_task *task, size_t index, size_t thread)
{
    hc_error error;
    pthread_mutex_unlock(&self->mutex);
    hc_status status = task(self->context, index, thread, &error);
    pthread_mutex_lock(&self->mutex);
    if (status != HC_OK && index < self->failed_index) {
        self->failed_index = index;
        self->status = status;
        *self->error = error;
    }
}

static void take_turn(team *self, size_t index, size_t thread)
{
    while (self->turn < index)
        pthread_cond_wait(&self->turn_passed, &self->mutex);
    if (index < self->failed_index)
        run_task(self, self->in_turn, index, thread);
    self->turn++;
    pthread_cond_broadcast(&self->turn_passed);
}

static void *work(void *argument)
{
    team *self = argument;
    pthread_mutex_lock(&self->mutex);
    size_t thread = self->threads_started++;
    while (self->next < self->count && self->status == HC_OK) {
        size_t index = self->next++;
        run_task(self, self->task, index, thread);
        if (self->in_turn)
            take_turn(self, index, thread);
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

hc_status hc_parallel_in_order(size_t threads, size_t count, hc_task *task, hc_task *in_turn, void *context,
                               hc_error *error)
{
    team self = {task,
                 in_turn,
                 context,
                 count,
                 PTHREAD_MUTEX_INITIALIZER,
                 PTHREAD_COND_INITIALIZER,
                 .failed_index = SIZE_MAX,
                 .error = error};
    threads = HC_MIN(threads, count);
    pthread_t *helpers = threads > 1 ? calloc(threads - 1, sizeof *helpers) : NULL;
    size_t started = 0;
    /* With fewer threads than were asked for, the work only takes longer. */
    while (helpers && started < threads - 1 && pthread_create(&helpers[started], NULL, work, &self) == 0)
        started++;
    work(&self);
    while (started)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    return self.status;
}

void *hc_calloc_lines(size_t count, size_t size)
{
    size_t lines = hc_task_count(count * size + 1, HC_CACHE_LINE);
    void *memory = aligned_alloc(HC_CACHE_LINE, lines * HC_CACHE_LINE);
    return memory ? memset(memory, 0, lines * HC_CACHE_LINE) : NULL;
}

hc_status hc_parallel_for(size_t threads, size_t count, hc_task *task, void *context, hc_error *error)
{
    return hc_parallel_in_order(threads, count, task, NULL, context, error);
}
