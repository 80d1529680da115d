#include "engine/scan/workers.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/machine.h"

enum {
    PROGRESS_NANOSECONDS = 100000000,
    NANOSECONDS_PER_SECOND = 1000000000
};

typedef struct {
    hc_open_input *input;
    size_t ordinal;
    size_t users;
    _Atomic uint64_t next_bare_row;
    bool exhausted;
} shared_input;

typedef struct worker_crew worker_crew;

typedef struct {
    _Alignas(HC_CACHE_LINE) worker_crew *crew;
    pthread_t handle;
    hc_read_thread reading;
    hc_executor *executor;
    shared_input *current;
    _Atomic uint64_t bytes_passed;
    hc_error error;
} worker;

struct worker_crew {
    const hc_plan *plan;
    const hc_input_queue *inputs;
    hc_executor_job *job;
    const hc_sinks *sinks;
    worker *workers;
    atomic_bool stopping;

    pthread_mutex_t mutex; /* guards the rest, and each worker's `current` */
    pthread_cond_t opened;
    pthread_cond_t ended;
    size_t next_input;
    size_t opening;
    size_t running;
    hc_status status;
    size_t failed_ordinal;
    hc_error *error;
};

/* With the mutex held. The cause wins over the cancellations that it set off, and an earlier file over a later. */
static void record_failure(worker_crew *crew, hc_status status, size_t ordinal, const hc_error *error)
{
    if (status == HC_OK)
        return;
    if (crew->status == HC_OK ||
        (status != HC_CANCELLED && (crew->status == HC_CANCELLED || ordinal < crew->failed_ordinal))) {
        crew->status = status;
        crew->failed_ordinal = ordinal;
        *crew->error = *error;
    }
    crew->stopping = true;
    pthread_cond_broadcast(&crew->opened);
}

static void report(worker *self, hc_status status, size_t ordinal)
{
    if (status == HC_OK)
        return;
    pthread_mutex_lock(&self->crew->mutex);
    record_failure(self->crew, status, ordinal, &self->error);
    pthread_mutex_unlock(&self->crew->mutex);
}

static hc_status open_shared(worker *self, size_t ordinal, shared_input **shared)
{
    const hc_input_queue *inputs = self->crew->inputs;
    hc_open_input *input;
    HC_TRY(inputs->open(inputs->context, ordinal, &input, &self->error));
    if (!input)
        return HC_OK;
    *shared = malloc(sizeof **shared);
    if (!*shared) {
        hc_open_input_destroy(input);
        return hc_fail_no_memory(&self->error);
    }
    **shared = (shared_input){.input = input, .ordinal = ordinal};
    return HC_OK;
}

/* With the mutex held, which it gives up meanwhile. */
static shared_input *open_next(worker *self)
{
    worker_crew *crew = self->crew;
    size_t ordinal = crew->next_input++;
    crew->opening++;
    pthread_mutex_unlock(&crew->mutex);
    shared_input *shared = NULL;
    hc_tally_enter(&self->reading.tally, HC_STAGE_READ);
    hc_status status = open_shared(self, ordinal, &shared);
    hc_tally_enter(&self->reading.tally, HC_STAGE_WAIT);
    pthread_mutex_lock(&crew->mutex);
    crew->opening--;
    record_failure(crew, status, ordinal, &self->error);
    pthread_cond_broadcast(&crew->opened);
    return shared;
}

static shared_input *least_helped(const worker_crew *crew)
{
    shared_input *best = NULL;
    for (size_t i = 0; i < crew->plan->reading.threads; i++) {
        shared_input *shared = crew->workers[i].current;
        if (shared && !shared->exhausted && (!best || shared->users < best->users))
            best = shared;
    }
    return best;
}

static bool find_work(worker *self)
{
    worker_crew *crew = self->crew;
    shared_input *shared = NULL;
    pthread_mutex_lock(&crew->mutex);
    while (!shared && !crew->stopping) {
        if (crew->next_input < crew->inputs->end)
            shared = open_next(self);
        else if ((shared = least_helped(crew)) || !crew->opening)
            break;
        else
            pthread_cond_wait(&crew->opened, &crew->mutex);
    }
    self->current = shared;
    if (shared)
        shared->users++;
    pthread_mutex_unlock(&crew->mutex);
    return shared != NULL;
}

static hc_status check_unchanged(hc_source *source, hc_error *error)
{
    return source && source->check_unchanged ? source->check_unchanged(source, error) : HC_OK;
}

static hc_status take_step(worker *self, shared_input *shared, bool *exhausted)
{
    const hc_open_input *input = shared->input;
    if (input->bare_rows && hc_shard_owns(&self->crew->plan->reading, &input->selection, 0)) {
        uint64_t first = atomic_fetch_add(&shared->next_bare_row, HC_BATCH_ROWS);
        if (first < input->bare_rows)
            return hc_executor_bare_rows(self->executor, first, HC_MIN(input->bare_rows - first, HC_BATCH_ROWS),
                                         &self->error);
    }
    *exhausted = !input->selection.count;
    return *exhausted ? HC_OK : input->reader->step(input->reader, &self->reading, exhausted, &self->error);
}

static void work_on_current(worker *self)
{
    worker_crew *crew = self->crew;
    shared_input *shared = self->current;
    hc_open_input *input = shared->input;
    hc_status status = hc_executor_start(self->executor, input, &self->reading.sink, &self->error);
    for (bool exhausted = false; status == HC_OK && !exhausted && !crew->stopping;) {
        hc_tally_enter(&self->reading.tally, HC_STAGE_DECODE);
        status = take_step(self, shared, &exhausted);
        atomic_store_explicit(&self->bytes_passed, self->reading.tally.bytes_passed, memory_order_relaxed);
    }
    hc_tally_enter(&self->reading.tally, HC_STAGE_WAIT);
    /* If the file has changed, that is the better explanation of whatever was wrong with its bytes. */
    if (status == HC_BAD_INPUT)
        (void)check_unchanged(input->source, &self->error);

    pthread_mutex_lock(&crew->mutex);
    record_failure(crew, status, shared->ordinal, &self->error);
    shared->exhausted = true;
    self->current = NULL;
    bool last = --shared->users == 0;
    if (last && !crew->stopping)
        record_failure(crew, crew->inputs->take_stock(crew->inputs->context, input, &self->error), shared->ordinal,
                       &self->error);
    pthread_mutex_unlock(&crew->mutex);
    if (last) {
        report(self, check_unchanged(input->source, &self->error), shared->ordinal);
        hc_open_input_destroy(input);
        free(shared);
    }
}

static void work(worker *self)
{
    worker_crew *crew = self->crew;
    const hc_sinks *sinks = crew->sinks;
    size_t index = (size_t)(self - crew->workers);
    hc_tally *tally = &self->reading.tally;
    *tally = (hc_tally){.timed = sinks->timed, .stage_start = hc_now()};
    hc_sink *sink = NULL;
    hc_status status = sinks->start(sinks->context, index, tally, &sink, &self->error);
    if (status == HC_OK)
        status = hc_executor_create(crew->job, sink, tally, &self->executor, &self->error);
    report(self, status, SIZE_MAX);
    while (find_work(self))
        work_on_current(self);
    if (!crew->stopping && sinks->finish)
        report(self, sinks->finish(sinks->context, index, &self->error), SIZE_MAX);
    hc_tally_enter(tally, HC_STAGE_WAIT);

    for (hc_scratch *scratch = self->reading.scratch; scratch < self->reading.scratch + HC_FORMAT_COUNT; scratch++)
        if (scratch->state)
            scratch->destroy(scratch->state);
    pthread_mutex_lock(&crew->mutex);
    if (--crew->running == 0)
        pthread_cond_signal(&crew->ended);
    pthread_mutex_unlock(&crew->mutex);
    hc_executor_destroy(self->executor);
}

static void *work_on_new_thread(void *argument)
{
    worker *self = argument;
    /* Files are mapped only in a process that is ours, and that has memory to spare. */
    void *heap_filler = self->crew->plan->may_map ? hc_put_heap_on_huge_pages() : NULL;
    work(self);
    free(heap_filler);
    return NULL;
}

/* With the mutex held, which the callback runs without. */
static void watch_progress(worker_crew *crew)
{
    const hc_plan *plan = crew->plan;
    uint64_t total = crew->inputs->bytes;
    while (crew->running && plan->on_progress && !crew->stopping) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += PROGRESS_NANOSECONDS;
        until.tv_sec += until.tv_nsec / NANOSECONDS_PER_SECOND;
        until.tv_nsec %= NANOSECONDS_PER_SECOND;
        if (pthread_cond_clockwait(&crew->ended, &crew->mutex, CLOCK_MONOTONIC, &until) == 0)
            continue;
        pthread_mutex_unlock(&crew->mutex);
        uint64_t done = 0;
        for (size_t i = 0; i < crew->plan->reading.threads; i++)
            done += atomic_load_explicit(&crew->workers[i].bytes_passed, memory_order_relaxed);
        bool go_on = plan->on_progress(plan->progress_context, total ? HC_MIN(done, total) : done, total);
        pthread_mutex_lock(&crew->mutex);
        if (!go_on)
            record_failure(crew, HC_CANCELLED, SIZE_MAX, &(hc_error){"cancelled"});
    }
}

hc_status hc_run_workers(const hc_input_queue *inputs, hc_executor_job *job, const hc_sinks *sinks, hc_tally *tally,
                         hc_error *error)
{
    size_t threads = job->request.plan->reading.threads;
    worker_crew crew = {.plan = job->request.plan,
                        .inputs = inputs,
                        .job = job,
                        .sinks = sinks,
                        .workers = aligned_alloc(HC_CACHE_LINE, threads * sizeof(worker)),
                        .mutex = PTHREAD_MUTEX_INITIALIZER,
                        .opened = PTHREAD_COND_INITIALIZER,
                        .ended = PTHREAD_COND_INITIALIZER,
                        .next_input = inputs->first,
                        .error = error};
    if (!crew.workers)
        return hc_fail_no_memory(error);
    memset(crew.workers, 0, threads * sizeof(worker));

    /* The calling thread is the first worker, unless it has to report the progress. */
    const size_t first_new = crew.plan->on_progress ? 0 : 1;
    size_t started = first_new;
    crew.workers->crew = &crew;
    pthread_mutex_lock(&crew.mutex);
    while (started < threads && !crew.stopping) {
        worker *next = &crew.workers[started];
        next->crew = &crew;
        if (pthread_create(&next->handle, NULL, work_on_new_thread, next) == 0) {
            if (crew.plan->may_map)
                hc_move_off_this_core(next->handle);
            started++;
        } else {
            record_failure(&crew, HC_OUT_OF_MEMORY, SIZE_MAX, &(hc_error){"cannot start a thread\n  Lower --threads"});
        }
    }
    crew.running = started;
    watch_progress(&crew);
    pthread_mutex_unlock(&crew.mutex);
    if (first_new)
        work(crew.workers);
    for (size_t i = 0; i < started; i++) {
        if (i >= first_new)
            pthread_join(crew.workers[i].handle, NULL);
        hc_tally_add(tally, &crew.workers[i].reading.tally);
    }
    free(crew.workers);
    return crew.status;
}
