#include "base/memory/arena.h"

#include "base/memory/states.h"

enum {
    FULL_CHUNK = 39 << 10
};

struct hc_arena_chunk {
    hc_arena_chunk *older;
    size_t size;
};

hc_status hc_arena_grow(hc_budget *budget, hc_arena *arena, size_t size, hc_error *error)
{
    size_t least = sizeof(hc_arena_chunk) + size + HC_PADDING;
    /* Few sizes, since the budget's pool keeps a span for each. */
    size_t wanted = (size_t)2 << (63 - __builtin_clzll(HC_MAX(least, arena->size / 2) - 1));
    size_t chunk_size = wanted < FULL_CHUNK / 2 ? wanted : HC_MAX(least, FULL_CHUNK);
    void *memory;
    HC_TRY(hc_state_take(budget, chunk_size, &memory, error));
    hc_arena_chunk *chunk = memory;
    *chunk = (hc_arena_chunk){arena->newest, chunk_size};
    *arena = (hc_arena){(uint8_t *)(chunk + 1), chunk_size - sizeof *chunk - HC_PADDING, arena->size + chunk_size,
                        chunk, arena->oldest ? arena->oldest : chunk};
    ASAN_POISON_MEMORY_REGION(arena->next, chunk_size - sizeof *chunk);
    return HC_OK;
}

void hc_arena_adopt(hc_arena *arena, hc_arena *other)
{
    if (other->newest) {
        other->oldest->older = arena->newest;
        other->oldest = arena->oldest ? arena->oldest : other->oldest;
        other->size += arena->size;
        *arena = *other;
    }
    *other = (hc_arena){0};
}

void hc_arena_free(hc_budget *budget, hc_arena *arena)
{
    for (hc_arena_chunk *chunk = arena->newest, *older; chunk; chunk = older) {
        older = chunk->older;
        ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
        hc_state_free(budget, chunk, chunk->size);
    }
    *arena = (hc_arena){0};
}
