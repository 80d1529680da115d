#include "input/tables/copies.h"

void *hc_arena_room(hc_arena *arena, size_t size)
{
    void *room;
    hc_error ignored;
    return hc_arena_alloc(NULL, arena, HC_MAX(size, 1), &room, &ignored) == HC_OK ? room : NULL;
}

hc_status hc_arena_copy(hc_arena *arena, hc_view bytes, hc_view *copy, hc_error *error)
{
    uint8_t *room = HC_TRY_ALLOC(hc_arena_room(arena, bytes.size + 1), error);
    if (bytes.size)
        memcpy(room, bytes.data, bytes.size);
    *copy = (hc_view){room, bytes.size};
    return HC_OK;
}

hc_status hc_arena_text(hc_arena *arena, hc_view text, const char **copy, hc_error *error)
{
    HC_TRY(hc_arena_copy(arena, text, &text, error));
    *copy = (const char *)text.data;
    return HC_OK;
}

hc_status hc_json_to_arena(hc_arena *arena, hc_json value, hc_view *text, hc_error *error)
{
    HC_SCOPED(hc_buffer) plain = {0};
    HC_TRY(hc_json_append_text(value, &plain, error));
    return hc_arena_copy(arena, hc_buffer_view(&plain), text, error);
}
