#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory/states.h"

/* Buffers are not charged to anyone. */
static hc_budget budget_of(const hc_buffer *buffer)
{
    return (hc_budget){.limit = UINT64_MAX, .pool = buffer->pool};
}

static size_t allocated_size(const hc_buffer *buffer)
{
    return buffer->data ? buffer->capacity + HC_PADDING : 0;
}

hc_status hc_buffer_grow(hc_buffer *buffer, size_t capacity, hc_error *error)
{
    if (capacity > SIZE_MAX / 4)
        return hc_fail_no_memory(error);
    capacity = HC_MAX(capacity, buffer->capacity + buffer->capacity / 2);
    void *data = buffer->data;
    hc_budget budget = budget_of(buffer);
    if (buffer->pool)
        HC_TRY(hc_state_grow(&budget, allocated_size(buffer), capacity + HC_PADDING, &data, error));
    else if (!(data = realloc(data, capacity + HC_PADDING)))
        return hc_fail_no_memory(error);
    buffer->data = data;
    buffer->capacity = capacity;
    return HC_OK;
}

hc_status hc_buffer_append_varint(hc_buffer *buffer, uint64_t value, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(buffer, buffer->size + hc_varint_size(value), error));
    uint8_t *at = buffer->data + buffer->size;
    buffer->size += hc_varint_size(value);
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return HC_OK;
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
    hc_budget budget = budget_of(buffer);
    if (buffer->pool)
        hc_state_free(&budget, buffer->data, allocated_size(buffer));
    else
        free(buffer->data);
    *buffer = (hc_buffer){.pool = buffer->pool};
}
