/* Growable bytes, kept for reuse. All zeros is an empty buffer. */
#ifndef HC_BASE_BUFFER_H
#define HC_BASE_BUFFER_H

#include "base/error.h"

typedef struct {
    uint8_t *data; /* HC_PADDING more bytes than `capacity` may be read and written */
    size_t size;
    size_t capacity;
    struct hc_pool *pool; /* set it first, for megabytes that are worth huge pages; NULL for malloc's memory */
} hc_buffer;

hc_status hc_buffer_grow(hc_buffer *buffer, size_t capacity, hc_error *error);
hc_status hc_buffer_append_varint(hc_buffer *buffer, uint64_t value, hc_error *error);
HC_PRINTF(3) hc_status hc_buffer_print(hc_buffer *buffer, hc_error *error, const char *format, ...);
void hc_buffer_free(hc_buffer *buffer);

static inline size_t hc_varint_size(uint64_t value)
{
    return (70 - (size_t)__builtin_clzll(value | 1)) / 7;
}

/* Keeps the content. Afterwards `data` is never NULL. */
static inline hc_status hc_buffer_reserve(hc_buffer *buffer, size_t capacity, hc_error *error)
{
    return buffer->data && capacity <= buffer->capacity ? HC_OK : hc_buffer_grow(buffer, capacity, error);
}

static inline hc_status hc_buffer_append(hc_buffer *buffer, const void *bytes, size_t size, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(buffer, buffer->size + size, error));
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return HC_OK;
}

/* A varint size, then the bytes. */
static inline hc_status hc_append_sized(hc_buffer *buffer, hc_view bytes, hc_error *error)
{
    HC_TRY(hc_buffer_append_varint(buffer, bytes.size, error));
    return hc_buffer_append(buffer, bytes.data, bytes.size, error);
}

/* To `size` bytes, unless it has more. */
static inline hc_status hc_buffer_extend_with_zeros(hc_buffer *buffer, size_t size, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(buffer, size, error));
    memset(buffer->data + buffer->size, 0, size - HC_MIN(buffer->size, size));
    buffer->size = HC_MAX(buffer->size, size);
    return HC_OK;
}

/* The low `size` bytes of `value`, little-endian. */
static inline hc_status hc_buffer_append_le(hc_buffer *buffer, uint64_t value, size_t size, hc_error *error)
{
    return hc_buffer_append(buffer, &value, size, error);
}

static inline hc_view hc_buffer_view(const hc_buffer *buffer)
{
    return (hc_view){buffer->data, buffer->size};
}

#endif
