/* A chunk is cut into spans, and a span into blocks of one size. A span whose blocks are all free may serve another
 * size, which matters because many sketches outgrow a size together. */
#include "base/memory/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/lock.h"

enum {
    HUGE_PAGE = 2 << 20,
    CHUNK_SIZE = HUGE_PAGE,
    SPAN_SIZE = 512 << 10,
    SIZE_STEP = 512,
    LEAST_BLOCK = 2 << 10,
    LARGEST_BLOCK = 40 << 10,
    HEADER_SIZE = 64
};

typedef struct span {
    struct span *next; /* in a list of spans that have room */
    struct span **link;
    struct span *previous_chunk; /* in a chunk's first span */
    void *free_block;            /* it begins with the next one's address */
    uint32_t block_size;
    uint32_t untouched; /* where the blocks that were never given out begin */
    uint32_t blocks_out;
} span;

_Static_assert(sizeof(span) <= HEADER_SIZE, "blocks start after the header");

struct hc_pool {
    _Atomic size_t further_owners;
    hc_lock lock;
    span *last_chunk;
    span *empty;
    span *with_room[LARGEST_BLOCK / SIZE_STEP + 1];
};

hc_pool *hc_pool_create(void)
{
    return calloc(1, sizeof(hc_pool));
}

hc_pool *hc_pool_share(hc_pool *pool)
{
    pool->further_owners++;
    return pool;
}

void hc_pool_destroy(hc_pool *pool)
{
    if (!pool || pool->further_owners--)
        return;
    while (pool->last_chunk) {
        span *chunk = pool->last_chunk;
        pool->last_chunk = chunk->previous_chunk;
        ASAN_UNPOISON_MEMORY_REGION(chunk, CHUNK_SIZE);
        munmap(chunk, CHUNK_SIZE);
    }
    free(pool);
}

bool hc_pool_serves(size_t size)
{
    return size >= LEAST_BLOCK && size <= LARGEST_BLOCK && size % SIZE_STEP == 0;
}

static void push(span **list, span *pushed)
{
    pushed->next = *list;
    pushed->link = list;
    if (*list)
        (*list)->link = &pushed->next;
    *list = pushed;
}

static void take_out(span *taken)
{
    *taken->link = taken->next;
    if (taken->next)
        taken->next->link = taken->link;
}

void *hc_map_aligned(size_t size, bool huge)
{
    uint8_t *mapped = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    /* The higher of the aligned places, so that the chunks touch and the kernel joins their mappings. */
    size_t before = HUGE_PAGE - (uintptr_t)mapped % HUGE_PAGE;
    uint8_t *start = mapped + before;
    munmap(mapped, before);
    if (before < HUGE_PAGE)
        munmap(start + size, HUGE_PAGE - before);
    if (huge)
        madvise(start, size, MADV_HUGEPAGE);
    return start;
}

static void add_chunk(hc_pool *pool, uint8_t *chunk)
{
    for (size_t at = 0; at < CHUNK_SIZE; at += SPAN_SIZE) {
        push(&pool->empty, (span *)(chunk + at));
        ASAN_POISON_MEMORY_REGION(chunk + at + HEADER_SIZE, SPAN_SIZE - HEADER_SIZE);
    }
    ((span *)chunk)->previous_chunk = pool->last_chunk;
    pool->last_chunk = (span *)chunk;
}

static bool is_full(const span *blocks)
{
    return !blocks->free_block && blocks->untouched + blocks->block_size > SPAN_SIZE;
}

static void *take_block(hc_pool *pool, size_t size)
{
    span **list = &pool->with_room[size / SIZE_STEP];
    span *blocks = *list;
    if (!blocks) {
        if (!pool->empty)
            return NULL;
        blocks = pool->empty;
        take_out(blocks);
        *blocks =
            (span){.previous_chunk = blocks->previous_chunk, .block_size = (uint32_t)size, .untouched = HEADER_SIZE};
        push(list, blocks);
    }
    void *block = blocks->free_block ? blocks->free_block : (uint8_t *)blocks + blocks->untouched;
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    if (blocks->free_block)
        blocks->free_block = *(void **)block;
    else
        blocks->untouched += blocks->block_size;
    blocks->blocks_out++;
    if (is_full(blocks))
        take_out(blocks);
    return block;
}

void *hc_pool_alloc(hc_pool *pool, size_t size)
{
    hc_lock_acquire(&pool->lock);
    void *block = take_block(pool, size);
    if (!block) {
        /* The first chunk has small pages, so that a small count stays small. */
        bool huge = pool->last_chunk != NULL;
        hc_lock_release(&pool->lock);
        uint8_t *chunk = hc_map_aligned(CHUNK_SIZE, huge);
        if (!chunk)
            return NULL;
        /* Without the lock, since the first touch of a huge page takes long. */
        *(span *)chunk = (span){0};
        hc_lock_acquire(&pool->lock);
        add_chunk(pool, chunk);
        block = take_block(pool, size);
    }
    hc_lock_release(&pool->lock);
    return block;
}

void hc_pool_free(hc_pool *pool, void *block)
{
    span *blocks = (span *)((uint8_t *)block - (uintptr_t)block % SPAN_SIZE);
    hc_lock_acquire(&pool->lock);
    if (is_full(blocks))
        push(&pool->with_room[blocks->block_size / SIZE_STEP], blocks);
    *(void **)block = blocks->free_block;
    blocks->free_block = block;
    ASAN_POISON_MEMORY_REGION(block, blocks->block_size);
    if (--blocks->blocks_out == 0) {
        take_out(blocks);
        push(&pool->empty, blocks);
    }
    hc_lock_release(&pool->lock);
}

void hc_pool_trim(hc_pool *pool)
{
    if (!pool)
        return;
    size_t first_page = (size_t)sysconf(_SC_PAGESIZE); /* it has the span's header */
    hc_lock_acquire(&pool->lock);
    for (span *empty = pool->empty; empty; empty = empty->next)
        madvise((uint8_t *)empty + first_page, SPAN_SIZE - first_page, MADV_DONTNEED);
    hc_lock_release(&pool->lock);
}
