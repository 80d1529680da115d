#include "input/text/reader.h"

#include "input/text/walk.h"

static hc_status step(hc_reader *reader, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    return hc_text_body_step(&((hc_text_reader *)reader)->body, thread, exhausted, error);
}

void hc_text_reader_init(hc_text_reader *reader, const hc_text_format *format, hc_text_top *top)
{
    reader->base.step = step;
    reader->top = *top;
    reader->body = (hc_text_body){.reader = reader, .format = format, .options = top->options};
    hc_chunks_init(&reader->body.chunks, top->source, top->is_plain_file ? NULL : top->stream, top->options);
    *top = (hc_text_top){0};
}

void hc_text_reader_free(hc_text_reader *reader)
{
    hc_chunks_free(&reader->body.chunks);
    hc_buffer_free(&reader->body.open_row);
    hc_buffer_free(&reader->head);
    hc_staging_free(&reader->head_rows);
    hc_buffer_free(&reader->head_values);
    hc_text_top_free(&reader->top);
}

/* A shard has the rows that start in its share of the bytes. */
static hc_status find_shard_border(const hc_text_reader *reader, uint64_t shard, uint64_t *border, hc_error *error)
{
    const hc_text_top *top = &reader->top;
    const hc_text_format *format = reader->body.format;
    uint64_t size = top->end - top->place.offset;
    uint64_t count = top->options->shard_count;
    *border = top->place.offset + size / count * shard + HC_MIN(shard, size % count);
    if (*border == top->place.offset || *border == top->end)
        return HC_OK;
    hc_row_state state;
    HC_TRY(format->find_state(reader, *border, &state, error));
    hc_walk walk = {.source = top->source};
    hc_walk_range(&walk, *border, top->end);
    hc_status status = HC_OK;
    hc_view piece;
    while (state != HC_AT_ROW_START && walk.at < walk.end && (status = hc_walk_next(&walk, &piece, error)) == HC_OK)
        *border += format->finish_row(reader, &state, piece);
    hc_walk_end(&walk);
    return status;
}

/* The last row of a file may lack its line end. */
static hc_status stage_head(hc_text_reader *reader, const hc_selection *selection, hc_error *error)
{
    hc_text_top *top = &reader->top;
    HC_TRY(hc_buffer_append(&reader->head, top->rest.data, HC_MIN(top->rest.size, 4 * HC_TOP_LOOKAHEAD), error));
    HC_TRY(hc_buffer_append(&reader->head, "\n", reader->head.size == top->rest.size, error));
    HC_TRY(reader->body.format->scan(reader, hc_buffer_view(&reader->head), 0, &reader->head_rows, error));
    for (size_t i = 0; i < selection->count; i++) {
        const hc_staged_column *column = &reader->head_rows.columns[i];
        hc_values values = {HC_TYPE_TEXT, column->values.data, column->present};
        HC_TRY(hc_buffer_append(&reader->head_values, &values, sizeof values, error));
    }
    reader->base.head_values = (const hc_values *)reader->head_values.data;
    return HC_OK;
}

hc_status hc_text_reader_start(hc_text_reader *reader, const hc_selection *selection, hc_error *error)
{
    const hc_text_top *top = &reader->top;
    const hc_read_options *options = top->options;
    HC_TRY(stage_head(reader, selection, error));
    if (!top->is_plain_file && !hc_shard_owns(options, selection, 0))
        return HC_OK;
    uint64_t start = top->place.offset;
    uint64_t end = top->end;
    if (top->is_plain_file && options->shard_count) {
        HC_TRY(find_shard_border(reader, options->shard_index, &start, error));
        HC_TRY(find_shard_border(reader, options->shard_index + 1, &end, error));
    }
    hc_text_body *body = &reader->body;
    body->selection = selection;
    body->advice = reader->base.advice;
    body->has_last_row = end == top->end;
    body->line = top->place.line;
    hc_chunks_start(&body->chunks, top->rest, top->place.after_cr, start, HC_MAX(start, end));
    return HC_OK;
}
