/* Text in a named encoding, as UTF-8, through iconv. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>

#include "input/text/lines.h"
#include "input/text/streams/stream.h"

/* iconv writes whole characters, and a reader may ask for any number of bytes, so the output waits here. */
enum {
    CONVERTED_SIZE = 64 << 10
};

typedef struct {
    hc_stream base;
    iconv_t converter;
    const char *encoding;
    uint64_t line;
    bool after_cr;
    bool ended;
    hc_view ready;
    uint8_t converted[CONVERTED_SIZE + HC_PADDING];
} encoding_stream;

static hc_status convert_some(encoding_stream *text, hc_error *error)
{
    hc_stream *stream = &text->base;
    if (stream->unread.size < HC_PADDING)
        HC_TRY(hc_stream_refill(stream, error));
    char *input = (char *)stream->unread.data;
    char *output = (char *)text->converted;
    size_t room = CONVERTED_SIZE;
    /* The last call, without input, gives up a character that was held back in case an accent followed. */
    text->ended = !stream->unread.size;
    size_t result = iconv(text->converter, text->ended ? NULL : &input, &stream->unread.size, &output, &room);
    bool stuck = result == (size_t)-1 && errno != E2BIG && (errno != EINVAL || (uint8_t *)input == stream->unread.data);
    stream->unread.data = (uint8_t *)input;

    text->ready = (hc_view){text->converted, CONVERTED_SIZE - room};
    text->line += hc_count_lines(HC_ISA_PORTABLE, text->ready, text->after_cr);
    if (text->ready.size)
        text->after_cr = text->converted[text->ready.size - 1] == '\r';
    if (stuck)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s:%" PRIu64
                       ": the text is not valid %s\n  If it has another encoding, name that with --encoding",
                       hc_show_name(stream->name).text, text->line, hc_show_name(text->encoding).text);
    return HC_OK;
}

static hc_status read_converted(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    encoding_stream *text = (encoding_stream *)stream;
    for (*size = 0; *size < capacity && (text->ready.size || !text->ended);) {
        if (!text->ready.size)
            HC_TRY(convert_some(text, error));
        size_t taken = HC_MIN(text->ready.size, capacity - *size);
        memcpy(into + *size, text->ready.data, taken);
        text->ready = hc_view_from(text->ready, taken);
        *size += taken;
    }
    return HC_OK;
}

static void destroy_converted(hc_stream *stream)
{
    iconv_close(((encoding_stream *)stream)->converter);
}

hc_status hc_encoding_stream_wrap(hc_stream **stream, hc_view taken, const char *encoding, hc_error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return hc_fail(error, HC_BAD_USAGE, "--encoding: \"%s\" is not known\n  iconv -l lists the names",
                       hc_show_name(encoding).text);
    encoding_stream *text = calloc(1, sizeof *text);
    if (!text) {
        iconv_close(converter);
        return hc_fail_no_memory(error);
    }
    text->base =
        (hc_stream){.read = read_converted, .destroy = destroy_converted, .name = (*stream)->name, .inner = *stream};
    text->converter = converter;
    text->encoding = encoding;
    text->line = 1;
    *stream = &text->base;
    HC_TRY(hc_buffer_append(&text->base.input, taken.data, taken.size, error));
    text->base.unread = hc_buffer_view(&text->base.input);
    return HC_OK;
}
