#include "input/text/footer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "input/text/lines.h"

enum {
    LONGEST_FOOTER = 1 << 20
};

/* What may be the footer waits in `unread`. */
typedef struct {
    hc_stream base;
    uint64_t lines;
    size_t ready; /* bytes at the start of `unread` that are no footer */
    bool cut;     /* what follows them was too long to hold from its start */
} footer_stream;

hc_view hc_take_last_line(hc_view *text)
{
    size_t end = text->size;
    while (end && (hc_is_line_end(text->data[end - 1]) || text->data[end - 1] == ' ' ||
                   text->data[end - 1] == HC_DOS_END_MARK))
        end--;
    text->size = end;
    while (text->size && !hc_is_line_end(text->data[text->size - 1]))
        text->size--;
    return (hc_view){text->data + text->size, end - text->size};
}

static size_t footer_start(hc_view text, uint64_t lines)
{
    for (; lines && text.size; lines--)
        hc_take_last_line(&text);
    return text.size;
}

static hc_status check_footer(const char *name, hc_view footer, bool cut, hc_error *error)
{
    if (cut || footer.size > LONGEST_FOOTER)
        return hc_fail(error, HC_BAD_INPUT, "%s: the lines of --skip-footer are longer than the limit of 1 MiB",
                       hc_show_name(name).text);
    if (footer.size && memchr(footer.data, 0, footer.size))
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: the lines of --skip-footer hold zero bytes, as a file does that was not written whole\n"
                       "  Copy or write it again",
                       hc_show_name(name).text);
    return HC_OK;
}

hc_status hc_find_footer(hc_source *source, uint64_t lines, uint64_t *start, hc_error *error)
{
    HC_SCOPED(hc_buffer) scratch = {0};
    hc_view tail;
    *start = source->size - HC_MIN(source->size, LONGEST_FOOTER + 1);
    HC_TRY(source->view(source, *start, source->size - *start, &scratch, &tail, error));
    size_t offset = footer_start(tail, lines);
    *start += offset;
    return check_footer(source->name, hc_view_from(tail, offset), false, error);
}

/* More text can only move the footer's start on. */
static hc_status look_further(footer_stream *footer, hc_error *error)
{
    hc_stream *stream = &footer->base;
    HC_TRY(hc_stream_refill(stream, error));
    footer->ready = footer_start(stream->unread, footer->lines);
    footer->cut &= !footer->ready;
    if (stream->inner_ended)
        return check_footer(stream->name, hc_view_from(stream->unread, footer->ready), footer->cut, error);
    if (stream->unread.size - footer->ready > (size_t)2 * LONGEST_FOOTER) {
        footer->ready = stream->unread.size - LONGEST_FOOTER;
        footer->cut = true;
    }
    return HC_OK;
}

static hc_status read_above_footer(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    footer_stream *footer = (footer_stream *)stream;
    for (*size = 0; *size < capacity && (footer->ready || !stream->inner_ended);) {
        if (!footer->ready)
            HC_TRY(look_further(footer, error));
        size_t taken = hc_stream_take_unread(stream, into + *size, HC_MIN(footer->ready, capacity - *size));
        footer->ready -= taken;
        *size += taken;
    }
    return HC_OK;
}

static bool work_ahead(hc_stream *stream)
{
    return stream->inner->work_ahead(stream->inner);
}

hc_status hc_footer_stream_wrap(hc_stream **stream, hc_view taken, uint64_t lines, hc_error *error)
{
    footer_stream *footer = HC_TRY_ALLOC(malloc(sizeof *footer), error);
    *footer = (footer_stream){.base = {.read = read_above_footer,
                                       .work_ahead = (*stream)->work_ahead ? work_ahead : NULL,
                                       .name = (*stream)->name,
                                       .inner = *stream},
                              .lines = lines};
    *stream = &footer->base;
    HC_TRY(hc_buffer_append(&footer->base.input, taken.data, taken.size, error));
    footer->base.unread = hc_buffer_view(&footer->base.input);
    return HC_OK;
}

void hc_advise_of_footer(uint64_t skipped_lines, size_t last_lines, hc_error *error)
{
    hc_error_append(error, "\n  If a footer starts here, pass over it with --skip-footer %" PRIu64,
                    skipped_lines + last_lines);
}
