/* The one way to read untrusted bytes: a view that shrinks from the front. */
#ifndef HC_BASE_CURSOR_H
#define HC_BASE_CURSOR_H

#include <inttypes.h>

#include "base/error.h"

static inline hc_status hc_take(hc_view *cursor, uint64_t size, hc_view *taken, hc_error *error)
{
    if (size > cursor->size)
        return hc_fail(error, HC_BAD_INPUT, "the data ends early: %" PRIu64 " bytes are needed, and %zu are left", size,
                       cursor->size);
    *taken = (hc_view){cursor->data, size};
    cursor->data += size;
    cursor->size -= size;
    return HC_OK;
}

/* A little-endian number of up to 8 bytes. */
static inline hc_status hc_take_le(hc_view *cursor, size_t size, uint64_t *value, hc_error *error)
{
    hc_view bytes;
    HC_TRY(hc_take(cursor, size, &bytes, error));
    *value = 0;
    memcpy(value, bytes.data, size);
    return HC_OK;
}

/* Unsigned LEB128. */
static inline hc_status hc_take_varint(hc_view *cursor, uint64_t *value, hc_error *error)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte;
        HC_TRY(hc_take_le(cursor, 1, &byte, error));
        if (shift == 63 && byte > 1)
            break;
        *value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return HC_OK;
    }
    return hc_fail(error, HC_BAD_INPUT, "a variable-length number has more than 64 bits");
}

/* Where equal content must have equal bytes, a number has only one spelling. */
static inline hc_status hc_take_shortest_varint(hc_view *cursor, uint64_t *value, hc_error *error)
{
    const uint8_t *first = cursor->data;
    HC_TRY(hc_take_varint(cursor, value, error));
    if (cursor->data - first > 1 && cursor->data[-1] == 0)
        return hc_fail(error, HC_BAD_INPUT, "a number is not in its shortest form");
    return HC_OK;
}

/* What hc_append_sized has written. */
static inline hc_status hc_take_sized(hc_view *cursor, hc_view *bytes, hc_error *error)
{
    uint64_t size;
    HC_TRY(hc_take_shortest_varint(cursor, &size, error));
    return hc_take(cursor, size, bytes, error);
}

#endif
