#include "input/text/streams/stream.h"

#include <stdlib.h>

#include "input/reader.h"

enum {
    REFILL_SIZE = 64 << 10,
    RELEASE_SIZE = 4 << 20
};

typedef struct {
    hc_stream base;
    hc_source *source;
    uint8_t head[HC_HEAD_SIZE];
    uint64_t viewed; /* the offset after `unread` */
    uint64_t released;
} source_stream;

size_t hc_stream_take_unread(hc_stream *stream, uint8_t *into, size_t capacity)
{
    size_t size = HC_MIN(capacity, stream->unread.size);
    if (size) {
        memcpy(into, stream->unread.data, size);
        stream->unread = (hc_view){stream->unread.data + size, stream->unread.size - size};
    }
    return size;
}

static hc_status read_pipe(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    hc_source *source = ((source_stream *)stream)->source;
    *size = hc_stream_take_unread(stream, into, capacity);
    if (!stream->inner_ended) {
        size_t more;
        HC_TRY(source->read(source, into + *size, capacity - *size, &more, error));
        *size += more;
        stream->inner_ended = *size < capacity;
    }
    stream->source_bytes += *size;
    return HC_OK;
}

static hc_status read_file(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    source_stream *file = (source_stream *)stream;
    hc_source *source = file->source;
    *size = hc_stream_take_unread(stream, into, capacity);
    if (*size < capacity && file->viewed < source->size) {
        if (file->viewed - file->released >= RELEASE_SIZE) {
            hc_source_release(source, file->released, file->viewed - file->released);
            file->released = file->viewed;
        }
        /* The first read is often the only one: it finds the header. */
        size_t wanted = HC_MAX(capacity - *size, file->viewed ? source->least_fetch : 0);
        wanted = HC_MIN(wanted, source->size - file->viewed);
        HC_TRY(source->view(source, file->viewed, wanted, &stream->input, &stream->unread, error));
        file->viewed += wanted;
        *size += hc_stream_take_unread(stream, into + *size, capacity - *size);
    }
    stream->source_bytes += *size;
    return HC_OK;
}

hc_status hc_source_stream_create(hc_source *source, hc_view head, hc_stream **stream, hc_error *error)
{
    source_stream *made = HC_TRY_ALLOC(malloc(sizeof *made), error);
    *made = (source_stream){{.read = read_file, .name = source->name}, .source = source};
    if (!source->view) {
        if (head.size)
            memcpy(made->head, head.data, head.size);
        made->base.read = read_pipe;
        made->base.unread = (hc_view){made->head, head.size};
        made->base.inner_ended = head.size < HC_HEAD_SIZE;
    }
    *stream = &made->base;
    return HC_OK;
}

hc_status hc_file_stream_create(hc_source *source, uint64_t start, hc_stream **stream, hc_error *error)
{
    HC_TRY(hc_source_stream_create(source, (hc_view){0}, stream, error));
    source_stream *file = (source_stream *)*stream;
    file->base.source_bytes = file->viewed = file->released = start;
    return HC_OK;
}

hc_status hc_stream_refill(hc_stream *stream, hc_error *error)
{
    if (stream->inner_ended)
        return HC_OK;
    size_t kept = stream->unread.size;
    if (kept)
        memmove(stream->input.data, stream->unread.data, kept);
    HC_TRY(hc_buffer_reserve(&stream->input, kept + REFILL_SIZE, error));
    size_t size;
    HC_TRY(stream->inner->read(stream->inner, stream->input.data + kept, REFILL_SIZE, &size, error));
    stream->inner_ended = size < REFILL_SIZE;
    stream->unread = (hc_view){stream->input.data, kept + size};
    return HC_OK;
}

uint64_t hc_stream_source_bytes(const hc_stream *stream)
{
    while (stream->inner)
        stream = stream->inner;
    return stream->source_bytes;
}

uint64_t hc_stream_position(const hc_stream *stream)
{
    return hc_stream_source_bytes(stream) - stream->unread.size;
}

bool hc_stream_has_stopped(const hc_stream *stream)
{
    return stream->stop && hc_stream_position(stream) >= stream->stop;
}

void hc_stream_destroy(hc_stream *stream)
{
    while (stream) {
        hc_stream *inner = stream->inner;
        hc_buffer_free(&stream->input);
        if (stream->destroy)
            stream->destroy(stream);
        free(stream);
        stream = inner;
    }
}
