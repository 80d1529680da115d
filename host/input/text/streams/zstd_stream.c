/* Zstandard (RFC 8878): any number of frames, with their checksums verified. */
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "input/text/streams/stream.h"

typedef struct {
    hc_stream base;
    ZSTD_DCtx *context;
    bool in_frame;
} zstd_stream;

static bool starts_like_zstd(hc_view head)
{
    uint32_t magic = head.size >= 4 ? hc_load_le32(head.data) : 0;
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static hc_status fail_zstd(const hc_stream *stream, size_t result, hc_error *error)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_memory_allocation:
        return hc_fail_no_memory(error);
    case ZSTD_error_frameParameter_windowTooLarge:
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: the zstd data needs a window above the limit of 128 MiB\n"
                       "  Unpack it into a pipe: zstd -dc --long=31 FILE | headcount count -",
                       hc_show_name(stream->name).text);
    default:
        return hc_fail(error, HC_BAD_INPUT, "%s: the zstd data is damaged after byte %" PRIu64 ": %s",
                       hc_show_name(stream->name).text, hc_stream_position(stream), ZSTD_getErrorName(result));
    }
}

static hc_status read_zstd(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    zstd_stream *zstd = (zstd_stream *)stream;
    for (*size = 0; *size < capacity;) {
        if (!stream->unread.size)
            HC_TRY(hc_stream_refill(stream, error));
        ZSTD_inBuffer input = {stream->unread.data, stream->unread.size, 0};
        if (!zstd->in_frame && (!input.size || hc_stream_has_stopped(stream)))
            break;
        ZSTD_outBuffer output = {.size = capacity - *size};
        output.dst = into + *size;
        size_t result = ZSTD_decompressStream(zstd->context, &output, &input);
        if (ZSTD_isError(result))
            return fail_zstd(stream, result, error);
        zstd->in_frame = result != 0;
        if (!input.size && !output.pos && zstd->in_frame)
            return hc_fail(error, HC_BAD_INPUT, "%s: the zstd data ends early: the file is cut short or damaged",
                           hc_show_name(stream->name).text);
        stream->unread = (hc_view){stream->unread.data + input.pos, input.size - input.pos};
        *size += output.pos;
    }
    return HC_OK;
}

static void destroy_zstd(hc_stream *stream)
{
    ZSTD_freeDCtx(((zstd_stream *)stream)->context);
}

static hc_status wrap_zstd(hc_stream **stream, hc_error *error)
{
    zstd_stream *zstd = malloc(sizeof *zstd);
    ZSTD_DCtx *context = zstd ? ZSTD_createDCtx() : NULL;
    if (!context) {
        free(zstd);
        return hc_fail_no_memory(error);
    }
    *zstd = (zstd_stream){
        {.read = read_zstd, .destroy = destroy_zstd, .name = (*stream)->name, .inner = *stream}, context, false};
    *stream = &zstd->base;
    return HC_OK;
}

const hc_codec hc_zstd_codec = {"zstd", "\x28\xb5\x2f\xfd", starts_like_zstd, wrap_zstd};
