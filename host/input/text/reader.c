#include "input/text/reader.h"

#include <inttypes.h>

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

static void warn_of_null_word(const hc_text_reader *reader, const hc_staged_column *column, hc_view name)
{
    const hc_view *values = (const hc_view *)column->values.data;
    for (size_t i = 0; i < column->present; i++) {
        if (hc_view_equals(values[i], hc_view_of("NULL")) || hc_view_equals(values[i], hc_view_of("null"))) {
            hc_warn(&reader->top.options->warner, "null word",
                    "%s: column '%s' holds the text %s, which is taken as a value\n  If it means none, add --null %s",
                    hc_show_name(reader->top.source->name).text, hc_show(name).text, hc_show(values[i]).text,
                    hc_show(values[i]).text);
            return;
        }
    }
}

/* A comment in a list, or one with the right number of separators, is a valid row. */
static void warn_of_comment(const hc_text_reader *reader, hc_view text)
{
    const hc_text_top *top = &reader->top;
    const uint8_t *found = top->options->comment ? NULL : memmem(text.data, text.size, "\n# ", 3);
    if (found && !memchr(text.data, '"', (size_t)(found - text.data)))
        hc_warn(&top->options->warner, "comment",
                "%s:%" PRIu64
                ": this line is read as a row\n  If lines that start with # are comments, add --comment '#'",
                hc_show_name(top->source->name).text, hc_top_line_at(top, (size_t)(found + 1 - text.data)));
}

/* Those that came with the top. A last one may lack its line end. */
static hc_status look_at_first_rows(const hc_text_reader *reader, const hc_selection *selection, hc_error *error)
{
    const hc_text_top *top = &reader->top;
    hc_buffer text = {0};
    hc_staging rows = {0};
    hc_status status = hc_buffer_append(&text, top->rest.data, HC_MIN(top->rest.size, 4 * HC_TOP_LOOKAHEAD), error);
    if (status == HC_OK && top->ended && text.size == top->rest.size)
        status = hc_buffer_append(&text, "\n", 1, error);
    if (status == HC_OK)
        status = reader->body.format->scan(reader, hc_buffer_view(&text), 0, &rows, error);
    for (size_t i = 0; status == HC_OK && i < selection->count; i++)
        warn_of_null_word(reader, &rows.columns[i], reader->base.fields[selection->fields[i]].name);
    if (status == HC_OK && !rows.skipped_rows)
        warn_of_comment(reader, (hc_view){text.data, rows.end});
    hc_staging_free(&rows);
    hc_buffer_free(&text);
    return status;
}

hc_status hc_text_reader_start(hc_text_reader *reader, const hc_selection *selection, hc_error *error)
{
    const hc_text_top *top = &reader->top;
    const hc_read_options *options = top->options;
    if (!top->is_plain_file && !hc_shard_owns(options, selection, 0))
        return HC_OK;
    HC_TRY(look_at_first_rows(reader, selection, error));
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
