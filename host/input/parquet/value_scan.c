/* A thread takes a chunk of its own while there is one, so that each dictionary is read once, and after that joins
 * the others in theirs. Within a chunk, threads claim runs of pages, and only the headers are read under a lock. */
#include "input/parquet/value_scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "input/parquet/offload.h"

enum {
    RUN_PAGES = 128,
    DEFAULT_RUN_BYTES = 2 << 20,
    RUNS_PER_STEP = 16,
    /* Small chunks this close together are claimed, and fetched, as one. */
    WIDEST_GAP = 16 << 10
};

typedef struct shared_chunk {
    pthread_mutex_t lock;
    hc_pq_page_finder finder;
    uint64_t entries_done;
    uint64_t rows_done;

    /* Under the scan's lock. */
    size_t workers;
    struct shared_chunk *next;
    bool listed;
} shared_chunk;

struct hc_pq_value_scan {
    hc_pq_chunk *chunks; /* in the file's order */
    size_t chunk_count;
    uint64_t run_bytes;

    pthread_mutex_t lock;
    size_t claimed;
    shared_chunk *open; /* those with pages left to claim */
};

typedef struct {
    hc_pq_page pages[RUN_PAGES];
    size_t count;
    hc_pq_page dictionary;
    bool last;
} page_run;

/* A step's work: part of a large chunk, or all of some small ones. */
typedef struct {
    shared_chunk *large;
    size_t first_small;
    size_t small_count;
} claim;

/* Only the levels say how many rows a chunk of lists has, so whoever finishes it checks them. */
static hc_status account_for(const hc_pq_step *step, shared_chunk *shared, uint64_t entries, uint64_t rows,
                             hc_error *error)
{
    step->tally->bytes_passed += (uint64_t)((double)entries * step->file->bytes_per_entry);
    pthread_mutex_lock(&shared->lock);
    const hc_pq_chunk *chunk = shared->finder.chunk;
    entries = shared->entries_done += entries;
    rows = shared->rows_done += rows;
    pthread_mutex_unlock(&shared->lock);
    if (entries < chunk->entries || rows == chunk->rows)
        return HC_OK;
    hc_error_set(error, "the column has %" PRIu64 " rows, but the footer states %" PRIu64, rows, chunk->rows);
    return hc_pq_at_page(HC_BAD_INPUT, step->file, chunk, chunk->start, error);
}

static hc_status scan_run(const hc_pq_step *step, hc_pq_page_reader *pages, shared_chunk *shared, const page_run *run,
                          hc_error *error)
{
    uint64_t entries = 0;
    uint64_t rows = 0;
    for (const hc_pq_page *page = run->pages; page < run->pages + run->count; page++) {
        uint64_t held = page->type == HC_PQ_DICTIONARY_PAGE ? 0 : (uint64_t)page->entries;
        bool taken;
        HC_TRY(hc_pq_offload_page(step, &pages->column, &run->dictionary, page, &taken, error));
        if (taken)
            rows += held;
        else
            HC_TRY(hc_pq_read_page(step, pages, &run->dictionary, page, &rows, error));
        entries += held;
    }
    return account_for(step, shared, entries, rows, error);
}

/* The size of a page as work, in bytes: a well compressed one is more than it looks. */
static uint64_t weight_of(const hc_pq_page *page)
{
    return (uint64_t)HC_MAX(page->size, page->stored_size);
}

/* From a remote source, a run is what one fetch brings: the page that the fetch cuts is left for the next run. */
static hc_status find_run(const hc_pq_value_scan *scan, const hc_pq_file *file, hc_pq_page_finder *finder,
                          hc_pq_window *window, page_run *run, hc_error *error)
{
    bool remote = file->source->least_fetch > 0;
    for (uint64_t weight = 0; finder->entries_left && run->count < RUN_PAGES && (remote || weight < scan->run_bytes);) {
        if (remote && run->count && !hc_pq_next_page_is_at_hand(file, finder, window))
            break;
        hc_pq_page *page = &run->pages[run->count++];
        HC_TRY(hc_pq_next_page(file, finder, window, page, error));
        weight += weight_of(page);
    }
    return HC_OK;
}

static hc_status claim_run(const hc_pq_value_scan *scan, const hc_pq_step *step, shared_chunk *shared,
                           hc_pq_window *window, page_run *run, hc_error *error)
{
    hc_tally_enter(step->tally, HC_STAGE_READ);
    run->count = 0;
    pthread_mutex_lock(&shared->lock);
    window->others_wait = scan->chunk_count < step->file->options->threads;
    hc_status status = find_run(scan, step->file, &shared->finder, window, run, error);
    window->others_wait = false;
    if (status != HC_OK)
        shared->finder.entries_left = 0;
    run->dictionary = shared->finder.dictionary;
    run->last = !shared->finder.entries_left;
    pthread_mutex_unlock(&shared->lock);
    return status;
}

/* A step that leaves a large chunk must read its dictionary again, so it stays for several times that work. */
static hc_status scan_chunk(const hc_pq_value_scan *scan, const hc_pq_step *step, hc_pq_page_reader *pages,
                            shared_chunk *shared, bool large, bool *finished, hc_error *error)
{
    page_run run;
    hc_pq_page_reader_start(pages);
    *finished = false;
    for (uint64_t runs = 0, most = RUNS_PER_STEP; !*finished && (!large || runs < most); runs++) {
        HC_TRY(claim_run(scan, step, shared, &pages->column.window, &run, error));
        *finished = run.last;
        if (!run.count)
            break;
        HC_TRY(scan_run(step, pages, shared, &run, error));
        if (large)
            hc_pq_release(step->file, run.pages[0].offset, hc_pq_page_end(&run.pages[run.count - 1]));
        most = RUNS_PER_STEP * (1 + weight_of(&run.dictionary) / DEFAULT_RUN_BYTES);
    }
    HC_TRY(hc_pq_page_reader_finish(step, pages, &run.dictionary, error));
    if (large && run.dictionary.offset)
        hc_pq_release(step->file, run.dictionary.offset, hc_pq_page_end(&run.dictionary));
    return HC_OK;
}

static hc_status scan_small_chunks(const hc_pq_value_scan *scan, const hc_pq_step *step, hc_pq_page_reader *pages,
                                   const hc_pq_chunk *chunks, size_t count, hc_error *error)
{
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++)
        end = HC_MAX(end, chunks[i].end);
    hc_pq_window_reset(&pages->column.window, end);
    for (size_t i = 0; i < count; i++) {
        shared_chunk own = {.lock = PTHREAD_MUTEX_INITIALIZER, .finder = hc_pq_find_pages(&chunks[i])};
        bool finished = false;
        hc_pq_column_start(&pages->column, &chunks[i]);
        hc_status status = scan_chunk(scan, step, pages, &own, false, &finished, error);
        pthread_mutex_destroy(&own.lock);
        HC_TRY(status);
    }
    hc_pq_release(step->file, chunks[0].start, end);
    return HC_OK;
}

static void destroy_shared(shared_chunk *shared)
{
    pthread_mutex_destroy(&shared->lock);
    free(shared);
}

static void leave(hc_pq_value_scan *scan, shared_chunk *shared, bool finished)
{
    pthread_mutex_lock(&scan->lock);
    if (finished && shared->listed) {
        shared_chunk **link = &scan->open;
        while (*link != shared)
            link = &(*link)->next;
        *link = shared->next;
        shared->listed = false;
    }
    bool unused = --shared->workers == 0 && !shared->listed;
    pthread_mutex_unlock(&scan->lock);
    if (unused)
        destroy_shared(shared);
}

static size_t count_small_neighbours(const hc_pq_value_scan *scan)
{
    const hc_pq_chunk *chunks = scan->chunks + scan->claimed;
    size_t count = 0;
    for (uint64_t entries = 0; count < scan->chunk_count - scan->claimed; count++) {
        entries += chunks[count].entries;
        if (chunks[count].end - chunks[0].start > scan->run_bytes || entries > scan->run_bytes ||
            (count && chunks[count].start > chunks[count - 1].end + WIDEST_GAP))
            break;
    }
    return count;
}

static hc_status claim_work(hc_pq_value_scan *scan, claim *work, hc_error *error)
{
    shared_chunk *quietest = scan->open;
    for (shared_chunk *shared = scan->open; shared; shared = shared->next)
        if (shared->workers <= quietest->workers)
            quietest = shared;
    if (scan->claimed < scan->chunk_count && (!quietest || quietest->workers)) {
        *work = (claim){.first_small = scan->claimed, .small_count = count_small_neighbours(scan)};
        scan->claimed += work->small_count;
        if (work->small_count)
            return HC_OK;
        HC_TRY_ALLOC(quietest = malloc(sizeof *quietest), error);
        *quietest = (shared_chunk){.lock = PTHREAD_MUTEX_INITIALIZER,
                                   .finder = hc_pq_find_pages(&scan->chunks[scan->claimed++]),
                                   .next = scan->open,
                                   .listed = true};
        scan->open = quietest;
    }
    if (quietest)
        quietest->workers++;
    work->large = quietest;
    return HC_OK;
}

hc_status hc_pq_value_scan_step(hc_pq_value_scan *scan, hc_pq_step *step, hc_pq_page_reader *pages, bool *exhausted,
                                hc_error *error)
{
    HC_TRY(hc_pq_find_decoder(step, 1, error));
    claim work = {0};
    pthread_mutex_lock(&scan->lock);
    hc_status status = claim_work(scan, &work, error);
    pthread_mutex_unlock(&scan->lock);
    HC_TRY(status);
    *exhausted = !work.large && !work.small_count;
    if (work.small_count)
        return scan_small_chunks(scan, step, pages, scan->chunks + work.first_small, work.small_count, error);
    if (work.large) {
        const hc_pq_chunk *chunk = work.large->finder.chunk;
        bool finished = false;
        hc_pq_column_start(&pages->column, chunk);
        hc_pq_window_reset(&pages->column.window, chunk->end);
        status = scan_chunk(scan, step, pages, work.large, true, &finished, error);
        leave(scan, work.large, finished || status != HC_OK);
    }
    return status;
}

static int compare_starts(const void *first, const void *second)
{
    uint64_t a = ((const hc_pq_chunk *)first)->start;
    uint64_t b = ((const hc_pq_chunk *)second)->start;
    return (a > b) - (a < b);
}

hc_status hc_pq_value_scan_create(const hc_pq_file *file, hc_pq_value_scan **scan, hc_error *error)
{
    hc_pq_value_scan *made = malloc(sizeof *made);
    hc_pq_chunk *chunks = calloc(file->chunk_count + 1, sizeof *chunks);
    if (!made || !chunks) {
        free(made);
        free(chunks);
        return hc_fail_no_memory(error);
    }
    for (size_t i = 0; i < file->chunk_count; i++)
        chunks[i] = file->chunks[i];
    qsort(chunks, file->chunk_count, sizeof *chunks, compare_starts);
    uint64_t run_bytes = file->options->chunk_size ? file->options->chunk_size : DEFAULT_RUN_BYTES;
    *made = (hc_pq_value_scan){chunks, file->chunk_count, HC_MAX(run_bytes, file->source->least_fetch),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    *scan = made;
    return HC_OK;
}

void hc_pq_value_scan_destroy(hc_pq_value_scan *scan)
{
    if (!scan)
        return;
    while (scan->open) {
        shared_chunk *shared = scan->open;
        scan->open = shared->next;
        destroy_shared(shared);
    }
    pthread_mutex_destroy(&scan->lock);
    free(scan->chunks);
    free(scan);
}
