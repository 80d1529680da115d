#include "input/remote/object.h"

#include <stdlib.h>
#include <strings.h>

enum {
    /* Headers and footers are asked for in small pieces, so both ends are fetched at once and kept. */
    END_SIZE = 64 << 10,
    LARGEST_KEPT_WHOLE = 512 << 10,
    /* A store takes about as long to answer as one connection takes to carry this much. */
    LEAST_PART = 2 << 20
};

typedef struct {
    hc_source base;
    const hc_listed_file *file;
    hc_listed_file adopted;
    hc_address address;
    hc_buffer head;
    hc_buffer tail;
} object_source;

static hc_status add_file(hc_http *http, const hc_address *address, const char *version, const char *stream_etag,
                          hc_listing *listing, hc_listed_file **file, hc_error *error)
{
    HC_TRY(hc_listing_add(listing, address->name, *version ? version : NULL, file, error));
    size_t url_size = strlen(address->url) + 1;
    size_t etag_size = strlen(stream_etag) + 1;
    hc_remote_file *remote = HC_TRY_ALLOC(calloc(1, sizeof *remote + url_size + etag_size), error);
    remote->http = http;
    if (address->bucket)
        remote->bucket = *address->bucket;
    memcpy(remote->url, address->url, url_size);
    remote->stream_etag = memcpy(remote->url + url_size, stream_etag, etag_size);
    remote->stream_size = HC_UNKNOWN_SIZE;
    (*file)->remote = remote;
    return HC_OK;
}

/* The readers know gzip and zstd by their first bytes. Nothing asks for an encoding, but a store sends what it holds.
 */
static hc_status check_encoding(const hc_transfer *transfer, hc_error *error)
{
    static const char *const unreadable[] = {"br", "deflate", "compress", "x-compress"};
    for (size_t i = 0; i < HC_LENGTH(unreadable); i++)
        if (strcasecmp(transfer->answer.encoding, unreadable[i]) == 0)
            return hc_fail(error, HC_BAD_INPUT, "%s: its Content-Encoding is %s, and only gzip and zstd can be read",
                           hc_show_name(transfer->address->name).text, unreadable[i]);
    return HC_OK;
}

hc_status hc_object_add_file(hc_http *http, const hc_address *address, uint64_t size, const char *etag,
                             hc_listing *listing, hc_error *error)
{
    hc_listed_file *file;
    HC_TRY(add_file(http, address, etag, "", listing, &file, error));
    file->size = size;
    file->found = true;
    return HC_OK;
}

void hc_probe_prepare(hc_probe *probe)
{
    probe->transfer = (hc_transfer){.size = sizeof probe->first_bytes, .into = probe->first_bytes};
}

bool hc_probe_found_content(const hc_probe *probe)
{
    return hc_answer_is_content(&probe->transfer.answer) && probe->transfer.answer.received;
}

static bool starts_like(const hc_probe *probe, const char *start)
{
    size_t size = probe->transfer.answer.received;
    size_t at = 0;
    while (at < size && probe->first_bytes[at] <= ' ')
        at++;
    return size - at >= strlen(start) && strncasecmp((const char *)probe->first_bytes + at, start, strlen(start)) == 0;
}

hc_status hc_probe_add_file(const hc_probe *probe, hc_http *http, hc_listing *listing, hc_error *error)
{
    const hc_address *address = probe->transfer.address;
    const hc_answer *answer = &probe->transfer.answer;
    bool is_empty = answer->code == HC_HTTP_BAD_RANGE || (hc_answer_is_content(answer) && !answer->received);
    if (!is_empty && !hc_answer_is_content(answer))
        return hc_transfer_fail(&probe->transfer, "open", error);
    HC_TRY(check_encoding(&probe->transfer, error));
    /* Links that need a login, or that show a file instead of sending it, answer with a page and no error. */
    if (!is_empty && (starts_like(probe, "<!doctype html") || starts_like(probe, "<html")))
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: the server sends a web page\n  Use the address that downloads the file itself",
                       hc_show_name(address->name).text);
    bool is_stream = !is_empty && (answer->code == HC_HTTP_OK || answer->whole_size == HC_UNKNOWN_SIZE);
    if (is_stream && starts_like(probe, "PAR1\x15"))
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: the server does not send byte ranges, which Parquet needs\n  Download the file first",
                       hc_show_name(address->name).text);
    hc_listed_file *file;
    const char *version = *answer->etag ? answer->etag : answer->modified;
    HC_TRY(add_file(http, address, is_stream ? "" : version, is_stream ? answer->etag : "", listing, &file, error));
    file->size = is_empty || is_stream ? 0 : answer->whole_size;
    file->remote->is_stream = is_stream;
    file->remote->stream_size = answer->whole_size;
    file->remote->is_versioned_by_time = !*answer->etag;
    return HC_OK;
}

hc_address hc_object_address(const hc_listed_file *file)
{
    const hc_remote_file *remote = file->remote;
    return (hc_address){file->path, remote->url, remote->bucket.settings ? &remote->bucket : NULL};
}

static bool shows_change(const hc_listed_file *file, const hc_answer *answer)
{
    if (!hc_answer_is_content(answer))
        return answer->code == HC_HTTP_BAD_RANGE || answer->code == HC_HTTP_NOT_FOUND;
    const char *version = file->remote->is_versioned_by_time ? answer->modified : answer->etag;
    return (file->version && *version && strcmp(version, file->version) != 0) ||
           (answer->whole_size != HC_UNKNOWN_SIZE && answer->whole_size != file->size);
}

hc_status hc_object_fail_changed(const hc_listed_file *file, const hc_answer *answer, hc_error *error)
{
    return hc_fail(error, HC_IO_FAILED, "%s: the file %s while it was read\n  Wait until its writer has finished",
                   hc_show_name(file->path).text, answer->code == HC_HTTP_NOT_FOUND ? "was deleted" : "changed");
}

/* Every answer is checked, so no two ranges can come from different versions. */
static hc_status check_part(const hc_listed_file *file, const hc_transfer *part, hc_error *error)
{
    const hc_answer *answer = &part->answer;
    if (shows_change(file, answer))
        return hc_object_fail_changed(file, answer, error);
    if (!hc_answer_is_content(answer))
        return hc_transfer_fail(part, "read", error);
    /* A server may send the start of a range only, if it says so. */
    bool is_start = answer->code == HC_HTTP_PARTIAL && answer->received &&
                    answer->last_byte == answer->first_byte + answer->received - 1;
    if (answer->first_byte != part->offset || (answer->received != part->size && !is_start) || answer->overflowed)
        return hc_fail(error, HC_IO_FAILED, "%s: asked for %zu bytes at offset %ju, the server sends other bytes",
                       hc_show_name(file->path).text, part->size, (uintmax_t)part->offset);
    return check_encoding(part, error);
}

static hc_status request_parts(const object_source *object, hc_transfer *parts, size_t count, hc_error *error)
{
    for (size_t i = 0; i < count; i++)
        parts[i].address = &object->address;
    return hc_http_fetch(object->file->remote->http, parts, count, error);
}

/* Checks the answers, and asks again for what they left out. */
static hc_status complete_parts(const object_source *object, hc_transfer *parts, size_t count, hc_error *error)
{
    while (count) {
        size_t short_count = 0;
        for (const hc_transfer *part = parts; part < parts + count; part++) {
            HC_TRY(check_part(object->file, part, error));
            size_t got = part->answer.received;
            if (got < part->size)
                parts[short_count++] =
                    (hc_transfer){.offset = part->offset + got, .size = part->size - got, .into = part->into + got};
        }
        count = short_count;
        if (count)
            HC_TRY(request_parts(object, parts, count, error));
    }
    return HC_OK;
}

static hc_status view_object(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                             hc_error *error)
{
    const object_source *object = (object_source *)source;
    HC_TRY(hc_source_check_range(source, offset, size, error));
    uint64_t tail_offset = source->size - object->tail.size;
    if (offset + size <= object->head.size) {
        *view = (hc_view){object->head.data + offset, size};
        return HC_OK;
    }
    if (offset >= tail_offset || size == 0) {
        *view = (hc_view){object->tail.data + (size ? offset - tail_offset : 0), size};
        return HC_OK;
    }
    HC_TRY(hc_buffer_reserve(scratch, size, error));
    hc_transfer parts[HC_CLIENT_WIDTH];
    size_t count = HC_MAX(1, HC_MIN(size / LEAST_PART, HC_CLIENT_WIDTH));
    for (size_t i = 0; i < count; i++) {
        size_t start = size * i / count;
        parts[i] = (hc_transfer){
            .offset = offset + start, .size = size * (i + 1) / count - start, .into = scratch->data + start};
    }
    HC_TRY(request_parts(object, parts, count, error));
    HC_TRY(complete_parts(object, parts, count, error));
    scratch->size = size;
    *view = hc_buffer_view(scratch);
    return HC_OK;
}

static hc_status fetch_ends(object_source *object, bool *has_ranges, hc_error *error)
{
    uint64_t size = object->base.size;
    size_t head_size = size <= LARGEST_KEPT_WHOLE ? size : END_SIZE;
    size_t tail_size = size <= LARGEST_KEPT_WHOLE ? 0 : END_SIZE;
    HC_TRY(hc_buffer_reserve(&object->head, head_size, error));
    HC_TRY(hc_buffer_reserve(&object->tail, tail_size, error));
    object->head.size = head_size;
    object->tail.size = tail_size;
    hc_transfer ends[] = {{.offset = 0, .size = head_size, .into = object->head.data},
                          {.offset = size - tail_size, .size = tail_size, .into = object->tail.data}};
    if (!size)
        return HC_OK;
    HC_TRY(request_parts(object, ends, tail_size ? 2 : 1, error));
    const hc_answer *first = &ends[0].answer;
    *has_ranges = first->code != HC_HTTP_OK || (!first->overflowed && first->received == size);
    return *has_ranges ? complete_parts(object, ends, tail_size ? 2 : 1, error) : HC_OK;
}

static void destroy_object(hc_source *source)
{
    object_source *object = (object_source *)source;
    hc_buffer_free(&object->head);
    hc_buffer_free(&object->tail);
    hc_listed_file_free(&object->adopted);
    free(object);
}

hc_status hc_object_source_create(const hc_listed_file *file, hc_source **source, hc_error *error)
{
    object_source *object = HC_TRY_ALLOC(malloc(sizeof *object), error);
    *object = (object_source){.base = {.name = file->path,
                                       .size = file->size,
                                       .least_fetch = HC_CLIENT_WIDTH * LEAST_PART,
                                       .view = view_object,
                                       .destroy = destroy_object},
                              .file = file,
                              .address = hc_object_address(file)};
    bool has_ranges = true;
    hc_status status = fetch_ends(object, &has_ranges, error);
    *source = status == HC_OK && has_ranges ? &object->base : NULL;
    if (!*source)
        destroy_object(&object->base);
    return status;
}

hc_status hc_object_source_adopt(const hc_listed_file *file, const char *name, hc_source **source, hc_error *error)
{
    hc_listed_file adopted = *file;
    *source = NULL;
    hc_status status = file->remote->is_stream ? HC_OK : hc_object_source_create(file, source, error);
    object_source *object = (object_source *)*source;
    if (!object) {
        hc_listed_file_free(&adopted);
        return status;
    }
    object->adopted = adopted;
    object->file = &object->adopted;
    object->base.name = name;
    return HC_OK;
}
