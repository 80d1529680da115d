/* A step reads a slice of a row group, which is all of it unless the row group is large. Outside lists a page's
 * header tells its rows, so the headers alone say where each column's slice starts. A list is read only
 * alone, with each entry as a row. */
#include "input/parquet/row_scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "input/parquet/row_cursor.h"

enum {
    LEAST_SLICE_ROWS = 1 << 17,
    MOST_SLICE_ROWS = 1 << 21,
    SLICES_PER_THREAD = 2,
    /* Each slice reads the dictionaries again. */
    LEAST_ROWS_PER_ENTRY = 2
};

struct hc_pq_row_scan {
    uint64_t slice_rows;
    pthread_mutex_t lock;
    size_t next_chunk; /* the first of the row group that is being handed out */
    uint64_t next_row;
    hc_pq_page_finder finders[]; /* each before the page that holds `next_row` */
};

typedef struct {
    uint64_t first_row;
    uint64_t end_row;
} slice;

/* Moves `finder` to just before the page that holds `row`, and gives the row at which that page ends. */
static hc_status find_row(const hc_pq_file *file, hc_pq_page_finder *finder, hc_pq_window *window, uint64_t row,
                          uint64_t *page_end_row, hc_error *error)
{
    hc_pq_window_reset(window, finder->chunk->end);
    for (hc_pq_page_finder ahead = *finder;; *finder = ahead) {
        hc_pq_page page;
        HC_TRY(hc_pq_next_page(file, &ahead, window, &page, error));
        *page_end_row = ahead.chunk->entries - ahead.entries_left;
        if (*page_end_row > row)
            return HC_OK;
    }
}

/* Two slices both decode the page in which they meet. So a slice reaches at least to the end of every page that it
 * starts in, and no page is decoded more than twice. */
static hc_status cut_slice(hc_pq_row_scan *scan, const hc_pq_file *file, hc_pq_window *window, slice *cut,
                           hc_error *error)
{
    uint64_t end = cut->first_row + scan->slice_rows;
    uint64_t page_end = 0;
    for (size_t i = 0; i < file->column_count; i++) {
        hc_pq_page_finder *finder = &scan->finders[i];
        HC_TRY(find_row(file, finder, window, cut->first_row, &page_end, error));
        end = HC_MAX(end, page_end);
        end = HC_MAX(end, cut->first_row + (uint64_t)finder->dictionary.entries * LEAST_ROWS_PER_ENTRY);
    }
    if (end + scan->slice_rows / 2 >= cut->end_row)
        return HC_OK;
    cut->end_row = end;
    for (size_t i = 0; i < file->column_count; i++)
        HC_TRY(find_row(file, &scan->finders[i], window, end, &page_end, error));
    return HC_OK;
}

/* Slices shrink towards the end of the file, so that the threads finish together. */
static uint64_t choose_slice_rows(const hc_pq_file *file, uint64_t rows_before)
{
    if (file->options->chunk_size)
        return 1 + HC_MIN(file->options->chunk_size / sizeof(uint64_t), UINT32_MAX);
    uint64_t rows_left = file->footer.rows - HC_MIN(rows_before, file->footer.rows);
    uint64_t even_share = rows_left / SLICES_PER_THREAD / HC_MAX(file->options->threads, 1);
    return HC_MIN(HC_MAX(even_share, LEAST_SLICE_ROWS), MOST_SLICE_ROWS);
}

/* Sets each cursor's finder. The slice stays empty if no rows are left. */
static hc_status claim_slice(hc_pq_row_scan *scan, const hc_pq_file *file, hc_pq_row_cursor *cursors, slice *claimed,
                             hc_error *error)
{
    if (scan->next_chunk == file->chunk_count)
        return HC_OK;
    const hc_pq_chunk *chunks = file->chunks + scan->next_chunk;
    for (size_t i = 0; i < file->column_count; i++) {
        if (!scan->next_row)
            scan->finders[i] = hc_pq_find_pages(&chunks[i]);
        cursors[i].finder = scan->finders[i];
    }
    *claimed = (slice){scan->next_row, chunks->entries};
    scan->slice_rows = choose_slice_rows(file, chunks->first_row + scan->next_row);
    /* From a remote source, looking ahead for the headers would fetch every page twice. */
    if (!file->source->least_fetch && chunks->entries - scan->next_row > scan->slice_rows + scan->slice_rows / 2)
        HC_TRY(cut_slice(scan, file, &cursors->column.window, claimed, error));
    scan->next_row = claimed->end_row;
    if (scan->next_row == chunks->entries) {
        scan->next_chunk += file->column_count;
        scan->next_row = 0;
    }
    return HC_OK;
}

static hc_status give_batch(const hc_pq_step *step, const hc_batch *batch, const hc_pq_chunk *chunk, uint64_t row,
                            hc_error *error)
{
    size_t failed_row = SIZE_MAX;
    hc_status status = step->sink->take_rows(step->sink, batch, &failed_row, error);
    if (status == HC_OK)
        return HC_OK;
    hc_shown name = hc_show_name(step->file->source->name);
    if (failed_row == SIZE_MAX)
        hc_error_prepend(error, "%s: row group %zu: ", name.text, chunk->row_group);
    else
        hc_error_prepend(error, "%s: row %" PRIu64 ": ", name.text, chunk->first_row + row + failed_row + 1);
    return status;
}

static hc_status scan_slice(const hc_pq_step *step, hc_pq_row_memory *memory, slice rows, hc_error *error)
{
    size_t count = step->file->column_count;
    hc_pq_row_cursor *cursors = memory->cursors;
    for (size_t i = 0; i < count; i++)
        HC_TRY(hc_pq_row_cursor_start(step, &cursors[i], rows.first_row, error));
    hc_batch batch = {.columns = memory->batch_columns};
    for (uint64_t row = rows.first_row; row < rows.end_row; row += batch.rows) {
        batch.rows = HC_MIN(rows.end_row - row, HC_BATCH_ROWS);
        for (size_t i = 0; i < count; i++)
            HC_TRY(hc_pq_row_cursor_limit(step, &cursors[i], &batch.rows, error));
        hc_tally_enter(step->tally, HC_STAGE_DECODE);
        for (size_t i = 0; i < count; i++)
            HC_TRY(hc_pq_row_cursor_read(step, &cursors[i], batch.rows, &memory->batch_columns[i], error));
        HC_TRY(give_batch(step, &batch, cursors->column.chunk, row, error));
    }
    for (size_t i = 0; i < count; i++)
        hc_pq_row_cursor_finish(step, &cursors[i]);
    double entries = (double)(rows.end_row - rows.first_row) * (double)count;
    step->tally->bytes_passed += (uint64_t)(entries * step->file->bytes_per_entry);
    return HC_OK;
}

static hc_status reserve_cursors(hc_pq_row_memory *memory, size_t count, hc_error *error)
{
    if (count <= memory->capacity)
        return HC_OK;
    hc_pq_row_memory_free(memory);
    memory->cursors = calloc(count, sizeof *memory->cursors);
    memory->batch_columns = calloc(count, sizeof *memory->batch_columns);
    if (!memory->cursors || !memory->batch_columns)
        return hc_fail_no_memory(error);
    memory->capacity = count;
    return HC_OK;
}

hc_status hc_pq_row_scan_step(hc_pq_row_scan *scan, const hc_pq_step *step, hc_pq_row_memory *memory, bool *exhausted,
                              hc_error *error)
{
    HC_TRY(reserve_cursors(memory, step->file->column_count, error));
    slice claimed = {0};
    pthread_mutex_lock(&scan->lock);
    memory->cursors->column.window.others_wait = true;
    hc_status status = claim_slice(scan, step->file, memory->cursors, &claimed, error);
    memory->cursors->column.window.others_wait = false;
    if (status != HC_OK)
        scan->next_chunk = step->file->chunk_count;
    pthread_mutex_unlock(&scan->lock);
    HC_TRY(status);
    *exhausted = !claimed.end_row;
    return *exhausted ? HC_OK : scan_slice(step, memory, claimed, error);
}

hc_status hc_pq_row_scan_create(const hc_pq_file *file, hc_pq_row_scan **scan, hc_error *error)
{
    *scan = calloc(1, sizeof **scan + file->column_count * sizeof(hc_pq_page_finder));
    if (!*scan)
        return hc_fail_no_memory(error);
    (*scan)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return HC_OK;
}

void hc_pq_row_scan_destroy(hc_pq_row_scan *scan)
{
    if (scan)
        pthread_mutex_destroy(&scan->lock);
    free(scan);
}

void hc_pq_row_memory_free(hc_pq_row_memory *memory)
{
    for (size_t i = 0; i < memory->capacity; i++)
        hc_pq_row_cursor_free(&memory->cursors[i]);
    free(memory->cursors);
    free(memory->batch_columns);
    *memory = (hc_pq_row_memory){0};
}
