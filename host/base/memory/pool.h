/* Blocks of 2 KiB to 2 MiB, cut from huge pages. Thousands of sketches on malloc's small pages spend more time in page
 * faults than in counting. Safe on any thread. */
#ifndef HC_BASE_MEMORY_POOL_H
#define HC_BASE_MEMORY_POOL_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__has_feature) && !defined(__SANITIZE_ADDRESS__)
#if __has_feature(address_sanitizer)
#define HC_HAS_ASAN
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define HC_HAS_ASAN
#endif

/* AddressSanitizer knows only malloc's blocks, so pools and arenas tell it of theirs. */
#ifdef HC_HAS_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    HC_HUGE_PAGE = 2 << 20
};

typedef struct hc_pool hc_pool;

/* NULL if there is no memory. */
hc_pool *hc_pool_create(void);
/* For one more owner. The pool goes, with every block, when each of them has destroyed it. */
hc_pool *hc_pool_share(hc_pool *pool);
void hc_pool_destroy(hc_pool *pool);

bool hc_pool_serves(size_t size);
/* Aligned to a cache line, and not zeroed; or NULL. */
void *hc_pool_alloc(hc_pool *pool, size_t size);
/* It stays where it is. */
void hc_pool_shrink(hc_pool *pool, void *memory, size_t size);
void hc_pool_free(hc_pool *pool, void *memory);
/* Gives the system back the pages that hold no block. `pool` may be NULL. */
void hc_pool_trim(hc_pool *pool);

/* Zeroed memory on huge pages, or NULL. For munmap. */
void *hc_map_aligned(size_t size);

#endif
