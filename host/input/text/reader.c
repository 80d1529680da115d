#include "input/text/reader.h"

#include "input/text/walk.h"
#include "time/reading.h"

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
    hc_buffer_free(&reader->types);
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

/* The footer of a stream that has not ended yet is left to its last chunk. */
static hc_status leave_out_footer(hc_text_reader *reader, hc_error *error)
{
    hc_text_top *top = &reader->top;
    if (top->ended) {
        HC_TRY(hc_text_body_cut_footer(&reader->body, &top->rest, error));
        top->end = top->is_plain_file ? top->place.offset + top->rest.size : top->end;
    }
    if (top->ended || !top->is_plain_file)
        return HC_OK;
    hc_source *source = top->source;
    uint64_t start = top->end - HC_MIN(top->end - top->place.offset, HC_TEXT_TAIL_SIZE + 1);
    HC_SCOPED(hc_buffer) scratch = {0};
    hc_view ending;
    HC_TRY((source->copy ? source->copy : source->view)(source, start, top->end - start, &scratch, &ending, error));
    HC_TRY(hc_text_body_cut_footer(&reader->body, &ending, error));
    top->end = start + ending.size;
    return HC_OK;
}

/* What the head shows of a column, such as its decimal mark, travels with the values as their type. */
static hc_status learn_from_head(hc_text_reader *reader, const hc_selection *selection, hc_buffer *copy,
                                 hc_staging *rows, hc_error *error)
{
    const hc_text_format *format = reader->body.format;
    hc_view head = hc_top_head(&reader->top, 0);
    /* A column that is only counted needs its decimal mark only for a value such as 1.000. */
    bool needs_traits =
        selection->aligned || reader->traits || (head.size && memmem(head.data, head.size, ".000", strlen(".000")));
    if (!format->learn_from_head && !needs_traits)
        return HC_OK;
    /* The last row of a file may lack its line end. */
    if (reader->top.ended && head.size == reader->top.rest.size) {
        HC_TRY(hc_buffer_append(copy, head.data, head.size, error));
        HC_TRY(hc_buffer_append(copy, "\n", 1, error));
        head = hc_buffer_view(copy);
    }
    HC_TRY(format->scan(reader, head, 0, rows, error));
    if (format->learn_from_head && format->learn_from_head(reader, rows))
        HC_TRY(format->scan(reader, head, 0, rows, error));
    for (size_t i = 0; needs_traits && i < selection->count; i++) {
        hc_values values = {HC_TYPE_TEXT, rows->columns[i].values.data, rows->columns[i].present};
        values.type.traits = HC_TRAIT_FROM_TEXT_FILE | reader->traits | hc_traits_of_head(&values);
        HC_TRY(hc_buffer_append(&reader->types, &values.type, sizeof values.type, error));
    }
    return HC_OK;
}

hc_status hc_text_reader_start(hc_text_reader *reader, const hc_selection *selection, hc_error *error)
{
    const hc_text_top *top = &reader->top;
    const hc_read_options *options = top->options;
    hc_text_body *body = &reader->body;
    HC_TRY(leave_out_footer(reader, error));
    hc_buffer copy = {0};
    hc_staging rows = {0};
    hc_status status = learn_from_head(reader, selection, &copy, &rows, error);
    hc_staging_free(&rows);
    hc_buffer_free(&copy);
    HC_TRY(status);
    bool can_be_split = top->is_plain_file && body->format->find_state;
    if (!can_be_split && !hc_shard_owns(options, selection, 0))
        return HC_OK;
    uint64_t start = top->place.offset;
    uint64_t end = top->end;
    if (can_be_split && options->shard_count) {
        HC_TRY(find_shard_border(reader, options->shard_index, &start, error));
        HC_TRY(find_shard_border(reader, options->shard_index + 1, &end, error));
    }
    body->selection = selection;
    body->types = (const hc_type *)reader->types.data;
    body->has_last_row = end == top->end;
    body->line = top->place.line;
    hc_chunks_start(&body->chunks, top, start, HC_MAX(start, end));
    return HC_OK;
}
