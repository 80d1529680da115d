/* A step reads a slice of a row group, which is all of it unless the row group is large. Outside lists a page's
 * header tells its rows, so the headers alone say where each column's slice starts. A list is read only
 * alone, with each entry as a row, or through a lookup.
 *
 * With a filter, statistics rule out row groups and the page index rules out stretches of rows. */
#include "input/parquet/row_scan.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "input/parquet/lookup.h"
#include "input/parquet/offload.h"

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
    uint64_t end_row;            /* in the file, of the last row group that may pass; 0 until it is known */
    double passing_share;        /* of the row groups, by their statistics; set with `end_row` */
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

/* Slices shrink towards the end, so that the threads finish together. */
static uint64_t choose_slice_rows(const hc_pq_file *file, uint64_t rows_left)
{
    if (file->options->chunk_size)
        return 1 + HC_MIN(file->options->chunk_size / sizeof(uint64_t), UINT32_MAX);
    uint64_t even_share = rows_left / SLICES_PER_THREAD / HC_MAX(file->options->threads, 1);
    return HC_MIN(HC_MAX(even_share, LEAST_SLICE_ROWS), MOST_SLICE_ROWS);
}

static hc_status judge_row_group(const hc_pq_step *step, hc_pq_row_memory *memory, const hc_pq_chunk *chunks,
                                 hc_verdict *verdict, hc_error *error)
{
    hc_row_filter *filter = step->sink->filter;
    *verdict = HC_PASSES;
    if (!filter)
        return HC_OK;
    for (size_t i = 0; i < step->file->column_count; i++)
        if (filter->tested[i]) {
            hc_pq_statistics statistics = hc_pq_chunk_statistics(&chunks[i]);
            memory->bounds[i] = hc_pq_bounds(&step->file->footer, chunks[i].leaf, &statistics, &memory->bound_views[i]);
        }
    return filter->judge(filter, memory->bounds, verdict, error);
}

static void note_progress(const hc_pq_step *step, uint64_t rows)
{
    double entries = (double)rows * (double)step->file->column_count;
    step->tally->bytes_passed += (uint64_t)(entries * step->file->bytes_per_entry);
}

/* Finds the last row group that may pass the filter, by judging them from the file's end. If a device may be used, it
 * judges them all, since the share of rows that will be read decides whether the device pays. */
static hc_status survey_row_groups(hc_pq_row_scan *scan, const hc_pq_step *step, hc_pq_row_memory *memory,
                                   hc_error *error)
{
    const hc_pq_file *file = step->file;
    bool wants_share = file->device_saving > 0 && step->sink->find_decoder;
    for (size_t end = file->chunk_count; end > scan->next_chunk && (wants_share || !scan->end_row);
         end -= file->column_count) {
        const hc_pq_chunk *chunks = file->chunks + end - file->column_count;
        hc_verdict verdict;
        HC_TRY(judge_row_group(step, memory, chunks, &verdict, error));
        if (verdict == HC_FAILS)
            continue;
        scan->end_row = HC_MAX(scan->end_row, chunks->first_row + chunks->entries);
        scan->passing_share += (double)file->column_count / (double)file->chunk_count;
    }
    return HC_OK;
}

/* Sets each cursor's finder. The slice stays empty if no rows are left that may pass. */
static hc_status claim_slice(hc_pq_row_scan *scan, const hc_pq_step *step, hc_pq_row_memory *memory, slice *claimed,
                             hc_error *error)
{
    const hc_pq_file *file = step->file;
    hc_pq_row_cursor *cursors = memory->cursors;
    for (; !scan->next_row && scan->next_chunk < file->chunk_count; scan->next_chunk += file->column_count) {
        hc_verdict verdict;
        HC_TRY(judge_row_group(step, memory, file->chunks + scan->next_chunk, &verdict, error));
        if (verdict != HC_FAILS)
            break;
        note_progress(step, file->chunks[scan->next_chunk].entries);
    }
    if (scan->next_chunk == file->chunk_count)
        return HC_OK;
    const hc_pq_chunk *chunks = file->chunks + scan->next_chunk;
    for (size_t i = 0; i < file->column_count; i++) {
        if (!scan->next_row)
            scan->finders[i] = hc_pq_find_pages(&chunks[i]);
        cursors[i].finder = scan->finders[i];
    }
    *claimed = (slice){scan->next_row, chunks->entries};
    if (!scan->end_row)
        HC_TRY(survey_row_groups(scan, step, memory, error));
    scan->slice_rows =
        choose_slice_rows(file, scan->end_row - HC_MIN(chunks->first_row + scan->next_row, scan->end_row));
    /* From a remote source, looking ahead for the headers would fetch every page twice. */
    bool can_cut = !file->source->least_fetch && !file->selection->lookups;
    if (can_cut && chunks->entries - scan->next_row > scan->slice_rows + scan->slice_rows / 2)
        HC_TRY(cut_slice(scan, file, &cursors->column.window, claimed, error));
    scan->next_row = claimed->end_row;
    if (scan->next_row == chunks->entries) {
        scan->next_chunk += file->column_count;
        scan->next_row = 0;
    }
    return HC_OK;
}

typedef struct {
    hc_candidates base;
    const hc_pq_step *step;
    hc_pq_row_cursor *cursors;
    uint64_t row;      /* in the row group */
    bool named_a_page; /* in the error */
} late_batch;

static hc_status decode_late(hc_candidates *candidates, size_t column, hc_column *decoded, hc_error *error)
{
    late_batch *batch = (late_batch *)candidates;
    hc_pq_row_cursor *cursor = &batch->cursors[column];
    hc_status status =
        cursor->column.chunk->keys
            ? hc_pq_lookup_read(batch->step, cursor->lookup, batch->row, candidates->rows, decoded, error)
            : (cursor->is_on_device ? hc_pq_offload_rows : hc_pq_row_cursor_read)(batch->step, cursor, batch->row,
                                                                                  candidates->rows, decoded, error);
    batch->named_a_page = status != HC_OK;
    return status;
}

static hc_status decode_and_give(late_batch *batch, hc_column *columns, size_t *failed_row, hc_error *error)
{
    hc_sink *sink = batch->step->sink;
    if (sink->filter)
        return sink->filter->take(sink->filter, &batch->base, failed_row, error);
    for (size_t i = 0; i < batch->step->file->column_count; i++)
        HC_TRY(decode_late(&batch->base, i, &columns[i], error));
    return sink->take_rows(sink, &(hc_batch){batch->base.rows, columns}, failed_row, error);
}

static hc_status give_batch(const hc_pq_step *step, hc_pq_row_memory *memory, uint64_t row, size_t rows,
                            hc_error *error)
{
    const hc_pq_chunk *chunk = memory->cursors->column.chunk;
    late_batch batch = {{rows, chunk->first_row + row, decode_late}, step, memory->cursors, row, false};
    size_t failed_row = SIZE_MAX;
    hc_tally_enter(step->tally, HC_STAGE_DECODE);
    hc_status status = decode_and_give(&batch, memory->batch_columns, &failed_row, error);
    if (status == HC_OK || batch.named_a_page)
        return status;
    hc_shown name = hc_show_name(step->file->source->name);
    if (failed_row == SIZE_MAX && status == HC_BAD_USAGE)
        hc_error_prepend(error, "%s: ", name.text);
    else if (failed_row == SIZE_MAX)
        hc_error_prepend(error, "%s: row group %zu: ", name.text, chunk->row_group);
    else
        hc_error_prepend(error, "%s: row %" PRIu64 ": ", name.text, chunk->first_row + row + failed_row + 1);
    return status;
}

static hc_status scan_rows(const hc_pq_step *step, hc_pq_row_memory *memory, slice stretch, hc_error *error)
{
    const hc_row_filter *filter = step->sink->filter;
    for (uint64_t row = stretch.first_row; row < stretch.end_row;) {
        size_t rows = HC_MIN(stretch.end_row - row, HC_BATCH_ROWS);
        for (size_t i = 0; i < step->file->column_count; i++)
            if ((!filter || filter->needed[i]) && !memory->cursors[i].column.chunk->keys)
                HC_TRY(hc_pq_row_cursor_limit(step, &memory->cursors[i], row, &rows, error));
        HC_TRY(hc_pq_choose_sides(step, memory->cursors, filter ? filter->needed : NULL, error));
        HC_TRY(give_batch(step, memory, row, rows, error));
        row += rows;
    }
    return HC_OK;
}

/* Judges the rows from the stretch's first on that share a page in each tested column, and ends the stretch there. */
static hc_status judge_pages(const hc_pq_step *step, hc_pq_row_memory *memory, slice *stretch, hc_verdict *verdict,
                             hc_error *error)
{
    for (size_t i = 0; i < step->file->column_count; i++) {
        const hc_pq_row_cursor *cursor = &memory->cursors[i];
        if (!cursor->index.count || !cursor->index.has_statistics)
            continue;
        const hc_pq_indexed_page *page = hc_pq_page_index_find(&cursor->index, stretch->first_row);
        stretch->end_row = HC_MIN(stretch->end_row, page->end_row);
        memory->bounds[i] =
            hc_pq_bounds(&step->file->footer, cursor->column.chunk->leaf, &page->statistics, &memory->bound_views[i]);
    }
    return step->sink->filter->judge(step->sink->filter, memory->bounds, verdict, error);
}

/* With `failing`, moves `*row` past the pages whose rows all fail the filter; otherwise past those in which some may
 * pass. */
static hc_status pass_pages(const hc_pq_step *step, hc_pq_row_memory *memory, bool failing, uint64_t *row,
                            uint64_t end_row, hc_error *error)
{
    while (*row < end_row) {
        slice stretch = {*row, end_row};
        hc_verdict verdict;
        HC_TRY(judge_pages(step, memory, &stretch, &verdict, error));
        if ((verdict == HC_FAILS) != failing)
            break;
        *row = stretch.end_row;
    }
    return HC_OK;
}

/* The columns that are not tested need their index only to pass over pages. */
static hc_status scan_run(const hc_pq_step *step, hc_pq_row_memory *memory, slice run, bool is_whole, hc_error *error)
{
    for (hc_pq_row_cursor *cursor = memory->cursors; cursor < memory->cursors + step->file->column_count; cursor++) {
        if (!is_whole && !cursor->index.count && !cursor->page_end_row)
            HC_TRY(hc_pq_page_index_read(step->file, cursor->column.chunk, false, &memory->index_window, &cursor->index,
                                         error));
        hc_pq_row_cursor_aim(cursor, run.end_row);
    }
    for (slice stretch = run; stretch.first_row < run.end_row; stretch = (slice){stretch.end_row, run.end_row}) {
        hc_verdict verdict;
        HC_TRY(judge_pages(step, memory, &stretch, &verdict, error));
        HC_TRY(scan_rows(step, memory, stretch, error));
    }
    return HC_OK;
}

static hc_status scan_by_page_index(const hc_pq_step *step, hc_pq_row_memory *memory, slice rows, hc_error *error)
{
    const hc_row_filter *filter = step->sink->filter;
    hc_pq_row_cursor *cursors = memory->cursors;
    hc_tally_enter(step->tally, HC_STAGE_READ);
    for (size_t i = 0; i < step->file->column_count; i++)
        if (filter->tested[i] && filter->needed[i])
            HC_TRY(hc_pq_page_index_read(step->file, cursors[i].column.chunk, true, &memory->index_window,
                                         &cursors[i].index, error));
    for (slice run = rows; run.first_row < rows.end_row; run.first_row = run.end_row) {
        HC_TRY(pass_pages(step, memory, true, &run.first_row, rows.end_row, error));
        run.end_row = run.first_row;
        HC_TRY(pass_pages(step, memory, false, &run.end_row, rows.end_row, error));
        if (run.first_row < run.end_row)
            HC_TRY(scan_run(step, memory, run, run.first_row == rows.first_row && run.end_row == rows.end_row, error));
    }
    return HC_OK;
}

static hc_status scan_slice(const hc_pq_step *step, hc_pq_row_memory *memory, slice rows, hc_error *error)
{
    size_t count = step->file->column_count;
    for (hc_pq_row_cursor *cursor = memory->cursors; cursor < memory->cursors + count; cursor++) {
        hc_pq_row_cursor_start(cursor);
        if (cursor->column.chunk->keys)
            HC_TRY(hc_pq_lookup_start(&cursor->lookup, step->file, cursor->column.chunk, error));
    }
    hc_verdict verdict;
    HC_TRY(judge_row_group(step, memory, memory->cursors->column.chunk, &verdict, error));
    HC_TRY((verdict == HC_UNDECIDED ? scan_by_page_index : scan_rows)(step, memory, rows, error));
    for (hc_pq_row_cursor *cursor = memory->cursors; cursor < memory->cursors + count; cursor++)
        if (cursor->column.chunk->keys)
            hc_pq_lookup_finish(step, cursor->lookup);
        else
            hc_pq_row_cursor_finish(step, cursor);
    note_progress(step, rows.end_row - rows.first_row);
    return HC_OK;
}

static hc_status reserve_cursors(hc_pq_row_memory *memory, size_t count, hc_error *error)
{
    if (count <= memory->capacity)
        return HC_OK;
    hc_pq_row_memory_free(memory);
    memory->cursors = calloc(count, sizeof *memory->cursors);
    memory->batch_columns = calloc(count, sizeof *memory->batch_columns);
    memory->bounds = calloc(count, sizeof *memory->bounds);
    memory->bound_views = calloc(count, sizeof *memory->bound_views);
    if (!memory->cursors || !memory->batch_columns || !memory->bounds || !memory->bound_views)
        return hc_fail_no_memory(error);
    memory->capacity = count;
    return HC_OK;
}

hc_status hc_pq_row_scan_step(hc_pq_row_scan *scan, hc_pq_step *step, hc_pq_row_memory *memory, bool *exhausted,
                              hc_error *error)
{
    HC_TRY(reserve_cursors(memory, step->file->column_count, error));
    slice claimed = {0};
    pthread_mutex_lock(&scan->lock);
    memory->cursors->column.window.others_wait = true;
    hc_status status = claim_slice(scan, step, memory, &claimed, error);
    memory->cursors->column.window.others_wait = false;
    if (status != HC_OK)
        scan->next_chunk = step->file->chunk_count;
    double passing_share = scan->passing_share;
    pthread_mutex_unlock(&scan->lock);
    HC_TRY(status);
    *exhausted = !claimed.end_row;
    if (*exhausted)
        return HC_OK;
    HC_TRY(hc_pq_find_decoder(step, passing_share, error));
    return scan_slice(step, memory, claimed, error);
}

hc_status hc_pq_row_scan_create(const hc_pq_file *file, hc_pq_row_scan **scan, hc_error *error)
{
    HC_TRY_ALLOC(*scan = calloc(1, sizeof **scan + file->column_count * sizeof(hc_pq_page_finder)), error);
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
    for (size_t i = 0; i < memory->capacity; i++) {
        hc_pq_row_cursor_free(&memory->cursors[i]);
        hc_pq_lookup_destroy(memory->cursors[i].lookup);
    }
    free(memory->cursors);
    free(memory->batch_columns);
    free(memory->bounds);
    free(memory->bound_views);
    hc_buffer_free(&memory->index_window.memory);
    *memory = (hc_pq_row_memory){0};
}
