/* A thread scans its chunk from a guessed row start, and stages the result. In its turn it learns the true state from
 * the chunk before, finishes the row that the border cut (the seam), scans again if the guess was wrong, and hands on
 * its own last state. Only then do rows reach the sink. A turn costs one row, so threads seldom wait. */
#include "input/text/body.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text/text_cursor.h"
#include "input/text/footer.h"
#include "input/text/walk.h"

enum {
    LARGEST_KEPT_SEAM = 4 << 20,
    MOST_FOOTER_LINES = 8 /* for a hint */
};

/* A text with its staged rows. */
typedef struct {
    hc_view text;
    hc_text_place place;
    hc_view after; /* what follows the text in its chunk */
    hc_staging staging;
} passage;

typedef struct {
    hc_buffer chunk_space;
    passage chunk;
    hc_row_state end_state; /* if the chunk's scan began at the right place */
    uint64_t lines;         /* in the chunk, if it is from a stream */
    bool ends_file;

    hc_buffer seam_space;
    passage seam;
    hc_buffer batch_columns;
} workspace;

static void destroy_workspace(void *state)
{
    workspace *work = state;
    hc_buffer_free(&work->chunk_space);
    hc_staging_free(&work->chunk.staging);
    hc_buffer_free(&work->seam_space);
    hc_staging_free(&work->seam.staging);
    hc_buffer_free(&work->batch_columns);
    free(work);
}

/* A stream cannot be read twice, so its lines are counted as they pass. A file's are counted when a message asks. */
static hc_status find_line(const hc_text_body *body, const passage *within, size_t offset, uint64_t *line,
                           hc_error *error)
{
    hc_isa isa = body->options->isa;
    if (!body->chunks.stream)
        return hc_find_line(body->chunks.source, isa, within->place.offset + offset, line, error);
    *line = within->place.line + hc_count_lines(isa, (hc_view){within->text.data, offset}, within->place.after_cr);
    return HC_OK;
}

static hc_status fail_at(const hc_text_body *body, const passage *within, size_t offset, hc_status status,
                         hc_error *error)
{
    uint64_t line;
    HC_TRY(find_line(body, within, offset, &line, error));
    hc_name_place(body->chunks.source->name, line, error);
    return status;
}

static hc_status fail_in_open_row(const hc_text_body *body, hc_status status, hc_error *error)
{
    const passage open_row = {.text = hc_buffer_view(&body->open_row), .place = body->open_row_place};
    /* An object of JSON starts after the gap before it, which may hold line ends. */
    hc_view row = open_row.text;
    return fail_at(body, &open_row, hc_take_run(&row, " \t\r\n,[]").size, status, error);
}

static hc_status check_open_row_may_end(const hc_text_body *body, hc_error *error)
{
    if (!body->format->check_row_may_end)
        return HC_OK;
    return body->format->check_row_may_end(body->reader, body->state, hc_buffer_view(&body->open_row), error);
}

/* Those that are not blank; it stops above MOST_FOOTER_LINES. */
static size_t count_last_lines(hc_view text)
{
    size_t lines = 0;
    while (lines <= MOST_FOOTER_LINES && text.size && hc_take_last_line(&text).size)
        lines++;
    return lines;
}

/* From `offset` to the end of the file; 0 if they are many, or not known. */
static size_t count_lines_left(const workspace *work, const passage *rows, size_t offset)
{
    size_t lines = count_last_lines(hc_view_from(rows->text, offset)) + count_last_lines(rows->after);
    return work->ends_file && lines <= MOST_FOOTER_LINES ? lines : 0;
}

static hc_status check_rows(const hc_text_body *body, const workspace *work, const passage *rows, hc_error *error)
{
    if (!rows->staging.met_bad_row)
        return HC_OK;
    hc_view rest = hc_view_from(rows->text, rows->staging.end);
    hc_status status =
        body->format->fail_bad_row(body->reader, rest, count_lines_left(work, rows, rows->staging.end), error);
    return fail_at(body, rows, rows->staging.end, status, error);
}

/* After a text that starts with a row. */
static hc_row_state state_after(const hc_text_body *body, hc_view text)
{
    hc_row_state state = HC_AT_ROW_START;
    while (text.size)
        text = hc_view_from(text, body->format->finish_row(body->reader, &state, text));
    return state;
}

static hc_status scan_chunk(const hc_text_body *body, workspace *work, size_t start, hc_error *error)
{
    passage *chunk = &work->chunk;
    HC_TRY(body->format->scan(body->reader, chunk->text, start, &chunk->staging, error));
    if (!chunk->staging.met_bad_row)
        work->end_state = state_after(body, hc_view_from(chunk->text, chunk->staging.end));
    return HC_OK;
}

static hc_status scan_from_guess(const hc_text_body *body, workspace *work, const hc_chunk *chunk, hc_error *error)
{
    work->chunk.text = chunk->text;
    work->ends_file = chunk->last && body->has_last_row;
    work->chunk.place = (hc_text_place){.offset = chunk->offset, .after_cr = chunk->after_cr};
    work->lines = body->chunks.stream ? hc_count_lines(body->options->isa, chunk->text, chunk->after_cr) : 0;
    return scan_chunk(body, work, chunk->number ? body->format->guess_row_start(body->reader, chunk->text) : 0, error);
}

/* The open row is whole: it becomes this thread's seam. `after` is the rest of the chunk. */
static hc_status scan_seam(hc_text_body *body, workspace *work, hc_view after, hc_error *error)
{
    hc_buffer whole = body->open_row;
    body->open_row = work->seam_space;
    body->open_row.size = 0;
    work->seam_space = whole;
    work->seam.text = hc_buffer_view(&whole);
    work->seam.after = after;
    work->seam.place = body->open_row_place;
    HC_TRY(body->format->scan(body->reader, work->seam.text, 0, &work->seam.staging, error));
    return check_rows(body, work, &work->seam, error);
}

/* Continues the open row with the chunk's first bytes, and tells how many those are. */
static hc_status continue_open_row(hc_text_body *body, workspace *work, size_t *used, hc_error *error)
{
    hc_view text = work->chunk.text;
    if (!body->open_row.size)
        body->open_row_place = work->chunk.place;
    *used = body->format->finish_row(body->reader, &body->state, text);
    bool whole = body->state == HC_AT_ROW_START;
    if (body->open_row.size + *used > (size_t)HC_MAX_ROW_SIZE + whole)
        return fail_in_open_row(body, hc_fail_long_row(check_open_row_may_end(body, error) != HC_OK, error), error);
    HC_TRY(hc_buffer_append(&body->open_row, text.data, *used, error));
    return whole ? scan_seam(body, work, hc_view_from(text, *used), error) : HC_OK;
}

static hc_status take_turn(hc_text_body *body, workspace *work, bool is_first, hc_error *error)
{
    passage *chunk = &work->chunk;
    chunk->place.line = body->line;
    body->line += work->lines;
    size_t start = 0;
    if (!is_first)
        HC_TRY(continue_open_row(body, work, &start, error));
    if (start != chunk->staging.start)
        HC_TRY(scan_chunk(body, work, start, error));
    HC_TRY(check_rows(body, work, chunk, error));

    hc_view tail = hc_view_from(chunk->text, chunk->staging.end);
    if (!tail.size)
        return HC_OK;
    assert(!body->open_row.size); /* the seam has taken it */
    body->state = work->end_state;
    body->open_row_place = (hc_text_place){.offset = chunk->place.offset + chunk->staging.end};
    if (body->chunks.stream)
        body->open_row_place.line = body->line - hc_count_lines(body->options->isa, tail, false);
    return hc_buffer_append(&body->open_row, tail.data, tail.size, error);
}

static hc_status tell_of_passed_lines(hc_text_body *body, const passage *rows, hc_error *error)
{
    static const char *const messages[HC_PASSED_KINDS] = {
        [HC_PASSED_HEADER] = "the header comes again, as in files that were joined; such rows are not counted",
        [HC_PASSED_REMARK] = "passed over this line and any like it, as a comment or a remark",
        [HC_PASSED_ZEROS] = "a skipped row holds a long run of zero bytes, where a file was not written whole"};
    for (hc_passed_line kind = 0; kind < HC_PASSED_KINDS; kind++) {
        size_t offset = rows->staging.first_passed[kind];
        if (offset == HC_NOWHERE || atomic_exchange(&body->has_told[kind], true))
            continue;
        uint64_t line;
        HC_TRY(find_line(body, rows, offset, &line, error));
        hc_warn(&body->options->warner, messages[kind], "%s:%" PRIu64 ": %s",
                hc_show_name(body->chunks.source->name).text, line, messages[kind]);
    }
    return HC_OK;
}

/* Nothing records where a cell's row starts, so this bisects for the longest text that does not yet give the cell. */
static hc_status find_row_of_cell(const hc_text_body *body, passage *rows, hc_cell_place place, size_t *offset,
                                  hc_error *error)
{
    hc_staging *staging = &rows->staging;
    *offset = hc_skip_line_ends(rows->text, staging->start);
    for (size_t without = *offset, with = rows->text.size; without + 1 < with;) {
        hc_view part = {rows->text.data, without + (with - without) / 2};
        HC_TRY(body->format->scan(body->reader, part, *offset, staging, error));
        size_t cells = staging->columns[place.column].cells;
        if (cells > place.cell) {
            with = part.size;
        } else {
            without = part.size;
            place.cell -= cells;
            *offset = staging->end;
        }
    }
    return HC_OK;
}

static hc_status deliver(hc_text_body *body, workspace *work, passage *rows, hc_read_thread *thread, hc_error *error)
{
    if (!rows->text.size)
        return HC_OK;
    thread->tally.skipped_rows += rows->staging.skipped_rows;
    HC_TRY(tell_of_passed_lines(body, rows, error));
    hc_cell_place refused;
    hc_status status = hc_staging_deliver(&rows->staging, body->selection, body->types, thread->sink,
                                          &work->batch_columns, &refused, error);
    if (status == HC_OK)
        return HC_OK;
    if (refused.cell == HC_NOWHERE) {
        hc_error_prepend(error, "%s: ", hc_show_name(body->chunks.source->name).text);
        return status;
    }
    size_t offset;
    HC_TRY(find_row_of_cell(body, rows, refused, &offset, error));
    return fail_at(body, rows, offset, status, error);
}

/* A crash or a broken download leaves zeros where the rest of the file should be. */
static hc_status pass_over_zeros(const hc_text_body *body, hc_read_thread *thread, hc_error *error)
{
    if (body->options->skip_bad_rows) {
        thread->tally.skipped_rows++;
        return HC_OK;
    }
    hc_status status = hc_fail(error, HC_BAD_INPUT,
                               "the file ends in zero bytes, as one does that was not written whole\n"
                               "  Copy or write it again. To pass over this row: --on-bad-row skip");
    return fail_in_open_row(body, status, error);
}

/* A last row needs no line end. An open quote is never skipped: it may have swallowed any number of rows. */
static hc_status deliver_last_row(hc_text_body *body, workspace *work, hc_read_thread *thread, hc_error *error)
{
    const hc_read_options *options = body->options;
    char last = (char)body->open_row.data[body->open_row.size - 1];
    if (last == HC_DOS_END_MARK && last != options->delimiter && last != options->escape && last != options->quote) {
        body->open_row.size--;
        body->state = state_after(body, hc_buffer_view(&body->open_row));
    }
    if (check_open_row_may_end(body, error) != HC_OK)
        return fail_in_open_row(body, HC_BAD_INPUT, error);
    if (last == 0)
        return pass_over_zeros(body, thread, error);
    HC_TRY(hc_buffer_append(&body->open_row, "\n", 1, error));
    HC_TRY(scan_seam(body, work, (hc_view){0}, error));
    return deliver(body, work, &work->seam, thread, error);
}

hc_status hc_text_body_cut_footer(const hc_text_body *body, hc_view *ending, hc_error *error)
{
    const char *name = body->chunks.source->name;
    hc_view tail = hc_view_from(*ending, ending->size - HC_MIN(ending->size, HC_TEXT_TAIL_SIZE));
    size_t start;
    HC_TRY(hc_at_path(body->format->find_footer(body->reader, tail, tail.size == ending->size, &start, error), name,
                      error));
    hc_view footer = hc_view_from(tail, start);
    ending->size -= footer.size;
    hc_view first = {0};
    for (hc_view line; (line = hc_take_last_line(&footer)).size;) {
        hc_view words = line;
        hc_take_run(&words, "\t ,;|\"\1");
        first = words.size ? line : first;
    }
    if (first.size)
        hc_warn(&body->options->warner, "no rows", "%s: passed over what stands below the table: %.100s",
                hc_show_name(name).text, hc_show(first).text);
    return HC_OK;
}

static hc_status step(hc_text_body *body, workspace *work, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    hc_chunk chunk;
    hc_status status = hc_claim_chunk(&body->chunks, &work->chunk_space, &thread->tally, &chunk, exhausted, error);
    if (*exhausted)
        return status;
    hc_tally_enter(&thread->tally, HC_STAGE_DECODE);
    work->seam.text.size = 0;
    if (status == HC_OK && chunk.last && body->chunks.stream && body->chunks.kept_back)
        status = hc_text_body_cut_footer(body, &chunk.text, error);
    if (status == HC_OK)
        status = scan_from_guess(body, work, &chunk, error);

    /* A failure waits for its turn too, so that the first one in the file is the one reported. */
    hc_tally_enter(&thread->tally, HC_STAGE_WAIT);
    if (!hc_await_turn(&body->chunks, &chunk))
        return hc_fail(error, HC_CANCELLED, "stopped by an earlier failure");
    hc_tally_enter(&thread->tally, HC_STAGE_DECODE);
    if (status == HC_OK)
        status = take_turn(body, work, chunk.number == 0, error);
    hc_end_turn(&body->chunks, &chunk, status != HC_OK);
    HC_TRY(status);

    HC_TRY(deliver(body, work, &work->seam, thread, error));
    HC_TRY(deliver(body, work, &work->chunk, thread, error));
    hc_tally_enter(&thread->tally, HC_STAGE_READ);
    hc_release_chunk(&body->chunks, &chunk);
    if (chunk.last && body->open_row.size)
        HC_TRY(deliver_last_row(body, work, thread, error));
    return HC_OK;
}

hc_status hc_text_body_step(hc_text_body *body, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    hc_scratch *scratch = &thread->scratch[HC_FORMAT_TEXT];
    if (!scratch->state) {
        workspace *made = HC_TRY_ALLOC(calloc(1, sizeof *made), error);
        *scratch = (hc_scratch){made, destroy_workspace};
    }
    workspace *work = scratch->state;
    hc_stage before = thread->tally.stage;
    hc_status status = step(body, work, thread, exhausted, error);
    hc_tally_enter(&thread->tally, before);
    if (work->seam_space.capacity > LARGEST_KEPT_SEAM) {
        hc_buffer_free(&work->seam_space);
        hc_staging_free(&work->seam.staging);
    }
    return status;
}
