/* Two-level segregated fit (Masmano, Ripoll, Crespo and Real, 2004). A chunk is cut into blocks, and free neighbours
 * are joined, so that what one size leaves can serve another. That matters because many sketches outgrow a size
 * together.
 *
 *     | header | block | header | block | ... | the chunk's end: a header that is never free | */
#include "base/memory/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/lock.h"

enum {
    HEADER_SIZE = 64,
    LEAST_BLOCK_BITS = 11,
    LEAST_BLOCK = 1 << LEAST_BLOCK_BITS,
    LARGEST_BLOCK = HC_HUGE_PAGE - 2 * HEADER_SIZE,
    BLOCKS_PER_SMALL_CHUNK = 8, /* a chunk for larger blocks has two huge pages, so that less of it is left over */
    BIN_BITS = 2                /* free blocks are listed by their power of two, and so many bits below it */
};

typedef struct header {
    size_t size;          /* with the header. At a chunk's end, that of the chunk */
    size_t previous_size; /* 0 for a chunk's first block */
    struct header *next;  /* in its bin; at a chunk's end, the end of the chunk before it */
    struct header **link; /* what points to it, if it is in a bin: that is, if it is free */
    bool is_mapped;       /* only at a chunk's end */
} header;

_Static_assert(sizeof(header) <= HEADER_SIZE, "blocks start after the header");

struct hc_pool {
    _Atomic size_t further_owners;
    hc_lock lock;
    header *last_end;
    uint64_t filled_bins;
    header *bins[64];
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

static header *header_at(void *base, ptrdiff_t offset)
{
    return (header *)((uint8_t *)base + offset);
}

void hc_pool_destroy(hc_pool *pool)
{
    if (!pool || pool->further_owners--)
        return;
    for (header *end = pool->last_end; end;) {
        size_t size = end->size;
        header *chunk = header_at(end, HEADER_SIZE - (ptrdiff_t)size);
        bool is_mapped = end->is_mapped;
        end = end->next;
        ASAN_UNPOISON_MEMORY_REGION(chunk, size);
        if (is_mapped)
            munmap(chunk, size);
        else
            free(chunk);
    }
    free(pool);
}

bool hc_pool_serves(size_t size)
{
    return size >= LEAST_BLOCK && size <= LARGEST_BLOCK;
}

void *hc_map_aligned(size_t size)
{
    size += -size % (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *mapped = mmap(NULL, size + HC_HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    /* The higher of the aligned places, so that the chunks touch and the kernel joins their mappings. */
    size_t before = HC_HUGE_PAGE - (uintptr_t)mapped % HC_HUGE_PAGE;
    uint8_t *start = mapped + before;
    munmap(mapped, before);
    if (before < HC_HUGE_PAGE)
        munmap(start + size, HC_HUGE_PAGE - before);
    madvise(start, size, MADV_HUGEPAGE);
    return start;
}

static unsigned bin_of(size_t size)
{
    unsigned shift = 63 - (unsigned)__builtin_clzll(size) - BIN_BITS;
    return ((shift + BIN_BITS - LEAST_BLOCK_BITS) << BIN_BITS) + (size >> shift) % (1U << BIN_BITS);
}

static header *following(header *block)
{
    return header_at(block, (ptrdiff_t)block->size);
}

static void take_from_bin(hc_pool *pool, header *block)
{
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    block->link = NULL;
    if (!pool->bins[bin_of(block->size)])
        pool->filled_bins &= ~(UINT64_C(1) << bin_of(block->size));
}

static void set_free(hc_pool *pool, header *block)
{
    if (following(block)->link) {
        take_from_bin(pool, following(block));
        block->size += following(block)->size;
    }
    header *previous = header_at(block, -(ptrdiff_t)block->previous_size);
    if (previous->link) {
        take_from_bin(pool, previous);
        previous->size += block->size;
        block = previous;
    }
    following(block)->previous_size = block->size;
    block->link = &pool->bins[bin_of(block->size)];
    block->next = *block->link;
    if (block->next)
        block->next->link = &block->next;
    *block->link = block;
    pool->filled_bins |= UINT64_C(1) << bin_of(block->size);
}

static size_t with_header(size_t size)
{
    return HEADER_SIZE + size + -size % HEADER_SIZE;
}

/* Frees what the block has beyond `size` bytes of content, if that is enough for another. */
static void cut_down(hc_pool *pool, header *block, size_t size)
{
    size_t kept = with_header(size);
    ASAN_POISON_MEMORY_REGION(header_at(block, HEADER_SIZE), block->size - HEADER_SIZE);
    ASAN_UNPOISON_MEMORY_REGION(header_at(block, HEADER_SIZE), size);
    if (block->size < kept + LEAST_BLOCK)
        return;
    header *rest = header_at(block, (ptrdiff_t)kept);
    ASAN_UNPOISON_MEMORY_REGION(rest, sizeof *rest);
    *rest = (header){block->size - kept, kept};
    block->size = kept;
    set_free(pool, rest);
}

/* Any block of a higher bin is large enough. Those of its own bin are likely to have just this size. */
static header *find_free(const hc_pool *pool, size_t size)
{
    unsigned bin = bin_of(size);
    uint64_t higher = pool->filled_bins >> bin >> 1;
    if (pool->bins[bin] && pool->bins[bin]->size >= size)
        return pool->bins[bin];
    return higher ? pool->bins[bin + 1 + (unsigned)__builtin_ctzll(higher)] : NULL;
}

/* Returns its one block. Called with the lock held, but the first touch of a huge page takes long, and goes without. */
static header *add_chunk(hc_pool *pool, size_t block_size)
{
    size_t size = block_size > HC_HUGE_PAGE / BLOCKS_PER_SMALL_CHUNK ? 2 * HC_HUGE_PAGE : HC_HUGE_PAGE;
    /* The first chunk is malloc's, so that a small count stays small, and finds pages that others have touched. */
    bool is_mapped = pool->last_end != NULL;
    hc_lock_release(&pool->lock);
    header *block = is_mapped ? hc_map_aligned(size) : aligned_alloc(HEADER_SIZE, size);
    if (block) {
        *block = (header){size - HEADER_SIZE};
        *following(block) = (header){size, block->size, .is_mapped = is_mapped};
    }
    hc_lock_acquire(&pool->lock);
    if (block) {
        following(block)->next = pool->last_end;
        pool->last_end = following(block);
    }
    return block;
}

void *hc_pool_alloc(hc_pool *pool, size_t size)
{
    hc_lock_acquire(&pool->lock);
    header *block = find_free(pool, with_header(size));
    if (block)
        take_from_bin(pool, block);
    else
        block = add_chunk(pool, size);
    if (block)
        cut_down(pool, block, size);
    hc_lock_release(&pool->lock);
    return block ? header_at(block, HEADER_SIZE) : NULL;
}

void hc_pool_shrink(hc_pool *pool, void *memory, size_t size)
{
    hc_lock_acquire(&pool->lock);
    cut_down(pool, header_at(memory, -HEADER_SIZE), size < LEAST_BLOCK ? LEAST_BLOCK : size);
    hc_lock_release(&pool->lock);
}

void hc_pool_free(hc_pool *pool, void *memory)
{
    header *block = header_at(memory, -HEADER_SIZE);
    hc_lock_acquire(&pool->lock);
    ASAN_POISON_MEMORY_REGION(memory, block->size - HEADER_SIZE);
    set_free(pool, block);
    hc_lock_release(&pool->lock);
}

void hc_pool_trim(hc_pool *pool)
{
    if (!pool)
        return;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    hc_lock_acquire(&pool->lock);
    for (unsigned bin = bin_of(2 * page); bin < sizeof pool->bins / sizeof(header *); bin++)
        for (header *block = pool->bins[bin]; block; block = block->next) {
            size_t kept = page - (uintptr_t)block % page; /* the header's page */
            madvise((uint8_t *)block + kept, (block->size - kept) / page * page, MADV_DONTNEED);
        }
    hc_lock_release(&pool->lock);
}
