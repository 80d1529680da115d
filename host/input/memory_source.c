#include <stdlib.h>

#include "input/source.h"

typedef struct {
    hc_source base;
    const uint8_t *data;
} memory_source;

/* Copies, because the caller's bytes have no padding. */
static hc_status view_memory(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                             hc_error *error)
{
    HC_TRY(hc_source_check_range(source, offset, size, error));
    scratch->size = 0;
    HC_TRY(hc_buffer_append(scratch, size ? ((memory_source *)source)->data + offset : NULL, size, error));
    *view = hc_buffer_view(scratch);
    return HC_OK;
}

static void destroy_memory(hc_source *source)
{
    free(source);
}

hc_status hc_memory_source_create(const char *name, hc_view bytes, hc_source **source, hc_error *error)
{
    memory_source *memory = HC_TRY_ALLOC(malloc(sizeof *memory), error);
    *memory =
        (memory_source){{.name = name, .size = bytes.size, .view = view_memory, .destroy = destroy_memory}, bytes.data};
    *source = &memory->base;
    return HC_OK;
}

hc_status hc_source_take_head(hc_source *source, void *into, size_t capacity, size_t *size, hc_error *error)
{
    if (!source->view)
        return source->read(source, into, capacity, size, error);
    HC_SCOPED(hc_buffer) scratch = {0};
    hc_view head;
    *size = HC_MIN(source->size, capacity);
    if (!*size)
        return HC_OK;
    HC_TRY(source->view(source, 0, *size, &scratch, &head, error));
    memcpy(into, head.data, *size);
    return HC_OK;
}
