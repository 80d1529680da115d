#include "input/tables/iceberg/inflate.h"

#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    LIKELY_RATIO = 8,
    LARGEST_PLAIN = 1 << 30
};

static enum libdeflate_result try_once(struct libdeflate_decompressor *deflate, hc_packing packing, hc_view packed,
                                       hc_buffer *plain)
{
    if (packing != HC_PACKED_ZSTD)
        return (packing == HC_PACKED_GZIP ? libdeflate_gzip_decompress : libdeflate_deflate_decompress)(
            deflate, packed.data, packed.size, plain->data, plain->capacity, &plain->size);
    size_t size = ZSTD_decompress(plain->data, plain->capacity, packed.data, packed.size);
    if (ZSTD_isError(size))
        return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? LIBDEFLATE_INSUFFICIENT_SPACE
                                                                      : LIBDEFLATE_BAD_DATA;
    plain->size = size;
    return LIBDEFLATE_SUCCESS;
}

hc_status hc_inflate(hc_packing packing, hc_view packed, hc_buffer *plain, hc_error *error)
{
    struct libdeflate_decompressor *deflate = HC_TRY_ALLOC(libdeflate_alloc_decompressor(), error);
    hc_status status = HC_OK;
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
    for (size_t room = HC_MIN(packed.size * LIKELY_RATIO + 1, LARGEST_PLAIN);
         status == HC_OK && result == LIBDEFLATE_INSUFFICIENT_SPACE && room <= LARGEST_PLAIN;
         room = 2 * plain->capacity) {
        plain->size = 0;
        status = hc_buffer_reserve(plain, room, error);
        if (status == HC_OK)
            result = try_once(deflate, packing, packed, plain);
    }
    libdeflate_free_decompressor(deflate);
    HC_TRY(status);
    if (result != LIBDEFLATE_SUCCESS)
        return hc_fail(error, HC_BAD_INPUT, "its compressed data is %s",
                       result == LIBDEFLATE_INSUFFICIENT_SPACE ? "too large" : "damaged");
    return HC_OK;
}
