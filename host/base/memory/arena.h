/* Many small blocks that never move and are freed together. For one thread at a time; all zeros is an empty one. */
#ifndef HC_BASE_MEMORY_ARENA_H
#define HC_BASE_MEMORY_ARENA_H

#include "base/memory/budget.h"

/* Under AddressSanitizer each block has padding of its own, and then a red zone that nothing may touch. */
enum {
#ifdef HC_HAS_ASAN
    HC_ARENA_RED_ZONE = 16,
    HC_ARENA_GAP = HC_PADDING + HC_ARENA_RED_ZONE
#else
    HC_ARENA_RED_ZONE = 0,
    HC_ARENA_GAP = 0
#endif
};

enum {
    HC_ARENA_AHEAD = 768 /* how far to prefetch */
};

typedef struct hc_arena_chunk hc_arena_chunk;

typedef struct {
    uint8_t *next;
    size_t left;
    size_t size; /* of all chunks */
    hc_arena_chunk *newest;
    hc_arena_chunk *oldest;
} hc_arena;

hc_status hc_arena_grow(hc_budget *budget, hc_arena *arena, size_t size, hc_error *error);
/* Takes over the blocks of `other`, which has the same budget and is empty afterwards. */
void hc_arena_adopt(hc_arena *arena, hc_arena *other);
void hc_arena_free(hc_budget *budget, hc_arena *arena);

/* Aligned to 8, and not zeroed. HC_PADDING bytes past it may be read. */
static inline hc_status hc_arena_take(hc_budget *budget, hc_arena *arena, size_t size, void **block, hc_error *error)
{
    size += -size % sizeof(uint64_t) + HC_ARENA_GAP;
    if (size > arena->left)
        HC_TRY(hc_arena_grow(budget, arena, size, error));
    *block = arena->next;
    ASAN_UNPOISON_MEMORY_REGION(*block, size - HC_ARENA_RED_ZONE);
    /* A store that misses the cache holds up every later load that cannot be served from a store. */
    __builtin_prefetch(arena->next + HC_ARENA_AHEAD, 1);
    arena->next += size;
    arena->left -= size;
    return HC_OK;
}

/* Shortens the newest block by a multiple of 8. */
static inline void hc_arena_give_back(hc_arena *arena, size_t size)
{
    arena->next -= size;
    arena->left += size;
    ASAN_POISON_MEMORY_REGION(arena->next - HC_ARENA_RED_ZONE, size + HC_ARENA_RED_ZONE);
}

/* As hc_arena_take, but zeroed. */
static inline hc_status hc_arena_alloc(hc_budget *budget, hc_arena *arena, size_t size, void **block, hc_error *error)
{
    HC_TRY(hc_arena_take(budget, arena, size, block, error));
    memset(*block, 0, size);
    return HC_OK;
}

#endif
