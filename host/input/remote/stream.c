/* A file from a server that has no ranges, read once from start to end. A broken transfer cannot be taken up again. */

#include <stdlib.h>

#include "input/remote/object.h"

typedef struct {
    hc_source base;
    const hc_listed_file *file;
    hc_address address;
    hc_client *client;
    hc_transfer transfer;
    hc_buffer body;
    size_t taken; /* of the body */
    uint64_t total;
    uint64_t expected_size; /* or HC_UNKNOWN_SIZE */
} stream_source;

static hc_status check_end(const stream_source *stream, hc_error *error)
{
    if (stream->transfer.result != CURLE_OK)
        return hc_transfer_fail(&stream->transfer, "read", error);
    if (stream->expected_size != HC_UNKNOWN_SIZE && stream->total != stream->expected_size)
        return hc_object_fail_changed(stream->file, &stream->transfer.answer, error);
    return HC_OK;
}

static hc_status read_stream(hc_source *source, void *into, size_t capacity, size_t *size, hc_error *error)
{
    stream_source *stream = (stream_source *)source;
    for (*size = 0; *size < capacity;) {
        if (stream->taken < stream->body.size) {
            size_t some = HC_MIN(capacity - *size, stream->body.size - stream->taken);
            memcpy((uint8_t *)into + *size, stream->body.data + stream->taken, some);
            stream->taken += some;
            stream->total += some;
            *size += some;
        } else if (stream->transfer.running) {
            stream->taken = stream->body.size = 0;
            HC_TRY(hc_client_continue(stream->client, error));
        } else {
            return check_end(stream, error);
        }
    }
    return HC_OK;
}

static void destroy_stream(hc_source *source)
{
    stream_source *stream = (stream_source *)source;
    if (stream->client)
        hc_client_give_back(stream->client);
    hc_buffer_free(&stream->body);
    free(stream);
}

static hc_status start_stream(stream_source *stream, hc_error *error)
{
    const hc_listed_file *file = stream->file;
    const hc_answer *answer = &stream->transfer.answer;
    /* A store that decompresses an object has listed the size of what it holds. This asks it to send just that. */
    stream->transfer.accepts_gzip = !file->remote->is_stream;
    HC_TRY(hc_client_borrow(file->remote->http, &stream->client, error));
    HC_TRY(hc_client_fetch(stream->client, &stream->transfer, 1, error));
    if (answer->code != HC_HTTP_OK)
        return hc_transfer_fail(&stream->transfer, "open", error);

    bool is_listed_etag = file->version && !file->remote->is_versioned_by_time;
    const char *etag = is_listed_etag ? file->version : file->remote->stream_etag;
    bool has_etags = *etag && *answer->etag;
    if (has_etags && strcmp(etag, answer->etag) != 0)
        return hc_object_fail_changed(file, answer, error);
    stream->expected_size = file->remote->is_stream ? file->remote->stream_size
                            : has_etags             ? HC_UNKNOWN_SIZE
                                                    : file->size;
    return HC_OK;
}

hc_status hc_stream_source_create(const hc_listed_file *file, hc_source **source, hc_error *error)
{
    stream_source *stream = HC_TRY_ALLOC(malloc(sizeof *stream), error);
    *stream = (stream_source){.base = {.name = file->path, .read = read_stream, .destroy = destroy_stream},
                              .file = file,
                              .address = hc_object_address(file),
                              .transfer = {.address = &stream->address, .body = &stream->body, .streamed = true}};
    hc_status status = start_stream(stream, error);
    if (status == HC_OK)
        *source = &stream->base;
    else
        destroy_stream(&stream->base);
    return status;
}
