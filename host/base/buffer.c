#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

hc_status hc_buffer_grow(hc_buffer *buffer, size_t capacity, hc_error *error)
{
    if (capacity > SIZE_MAX / 4)
        return hc_fail_no_memory(error);
    capacity = HC_MAX(capacity, buffer->capacity + buffer->capacity / 2);
    uint8_t *data = realloc(buffer->data, capacity + HC_PADDING);
    if (!data)
        return hc_fail_no_memory(error);
    buffer->data = data;
    buffer->capacity = capacity;
    return HC_OK;
}

hc_status hc_buffer_append_varint(hc_buffer *buffer, uint64_t value, hc_error *error)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return hc_buffer_append(buffer, bytes, size, error);
}

hc_status hc_buffer_print(hc_buffer *buffer, hc_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    HC_TRY(hc_buffer_reserve(buffer, buffer->size + size, error));
    va_start(arguments, format);
    vsnprintf((char *)buffer->data + buffer->size, size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
    return HC_OK;
}

void hc_buffer_free(hc_buffer *buffer)
{
    free(buffer->data);
    *buffer = (hc_buffer){0};
}
