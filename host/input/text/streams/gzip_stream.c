/* gzip (RFC 1952) through ISA-L: any number of members, each with its checksum and length verified. */
#include <inttypes.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "input/text/streams/stream.h"

/* BGZF's members have an extra field that starts with its name (the SAM specification, 4.1). */
enum {
    FLAGS_OFFSET = 3,
    HAS_EXTRA_FIELD = 4,
    BGZF_NAME_OFFSET = 12,
    BGZF_HEADER_SIZE = 18
};

typedef enum {
    BETWEEN_MEMBERS,
    IN_HEADER,
    IN_DATA
} gzip_phase;

typedef struct {
    hc_stream base;
    gzip_phase phase;
    bool is_bgzf; /* the last member; such a file ends with an empty one */
    struct isal_gzip_header header;
    struct inflate_state inflater;
} gzip_stream;

static bool starts_like_gzip(hc_view head)
{
    return hc_view_starts_with(head, hc_view_of("\x1f\x8b"));
}

static hc_status fail_damaged(const hc_stream *stream, const char *cause, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "%s: the gzip data is damaged near byte %" PRIu64 ": %s",
                   hc_show_name(stream->name).text, hc_stream_position(stream), cause);
}

/* Tapes and block devices pad with zeros, which gzip itself accepts. */
static hc_status find_member(gzip_stream *gzip, hc_error *error)
{
    hc_view *unread = &gzip->base.unread;
    while (unread->size && unread->data[0] == 0)
        *unread = (hc_view){unread->data + 1, unread->size - 1};
    if (!unread->size)
        return HC_OK;
    if (unread->size < BGZF_HEADER_SIZE)
        HC_TRY(hc_stream_refill(&gzip->base, error));
    if (!starts_like_gzip(*unread))
        return fail_damaged(&gzip->base, "what follows a member is not another member", error);
    gzip->is_bgzf = unread->size >= BGZF_HEADER_SIZE && unread->data[FLAGS_OFFSET] & HAS_EXTRA_FIELD &&
                    memcmp(unread->data + BGZF_NAME_OFFSET, "BC\2\0", 4) == 0;
    isal_inflate_init(&gzip->inflater);
    gzip->header = (struct isal_gzip_header){0};
    isal_gzip_header_init(&gzip->header);
    gzip->phase = IN_HEADER;
    return HC_OK;
}

/* The header is read apart from the data, so that its state survives from one piece of input to the next. */
static hc_status inflate_some(gzip_stream *gzip, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    struct inflate_state *inflater = &gzip->inflater;
    inflater->next_in = (uint8_t *)gzip->base.unread.data;
    inflater->avail_in = (uint32_t)gzip->base.unread.size;
    inflater->next_out = into + *size;
    inflater->avail_out = (uint32_t)HC_MIN(capacity - *size, INT32_MAX);
    int result = gzip->phase == IN_HEADER ? isal_read_gzip_header(inflater, &gzip->header) : isal_inflate(inflater);
    gzip->base.unread = (hc_view){inflater->next_in, inflater->avail_in};
    *size = (size_t)(inflater->next_out - into);

    if (result == ISAL_INCORRECT_CHECKSUM)
        return fail_damaged(&gzip->base, "its checksum is wrong", error);
    if (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)
        return fail_damaged(&gzip->base, "it cannot be inflated", error);
    if (gzip->phase == IN_HEADER && result == ISAL_DECOMP_OK) {
        inflater->crc_flag = ISAL_GZIP_NO_HDR_VER;
        gzip->phase = IN_DATA;
    } else if (inflater->block_state == ISAL_BLOCK_FINISH) {
        gzip->phase = BETWEEN_MEMBERS;
    }
    return HC_OK;
}

static hc_status read_gzip(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    gzip_stream *gzip = (gzip_stream *)stream;
    for (*size = 0; *size < capacity;) {
        if (!stream->unread.size)
            HC_TRY(hc_stream_refill(stream, error));
        bool starved = !stream->unread.size;
        if (gzip->phase == BETWEEN_MEMBERS) {
            if (starved && gzip->is_bgzf && gzip->inflater.total_out)
                return hc_fail(error, HC_BAD_INPUT,
                               "%s: the bgzip data lacks its end block: the file is cut short\n  Fetch it again, or "
                               "wait until its writer has finished",
                               hc_show_name(stream->name).text);
            if (starved || hc_stream_has_stopped(stream))
                break;
            HC_TRY(find_member(gzip, error));
            continue;
        }
        size_t before = *size;
        HC_TRY(inflate_some(gzip, into, capacity, size, error));
        if (starved && *size == before && gzip->phase != BETWEEN_MEMBERS)
            return hc_fail(error, HC_BAD_INPUT, "%s: the gzip data ends early: the file is cut short or damaged",
                           hc_show_name(stream->name).text);
    }
    return HC_OK;
}

static hc_status wrap_gzip(hc_stream **stream, hc_error *error)
{
    gzip_stream *gzip = HC_TRY_ALLOC(malloc(sizeof *gzip), error);
    gzip->base = (hc_stream){.read = read_gzip, .name = (*stream)->name, .inner = *stream};
    gzip->phase = BETWEEN_MEMBERS;
    gzip->is_bgzf = false;
    *stream = &gzip->base;
    return HC_OK;
}

const hc_codec hc_gzip_codec = {"gzip", "\x1f\x8b\x08", starts_like_gzip, wrap_gzip};
