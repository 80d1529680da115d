/* Finds a chunk's pages by their headers. It looks at no page's body. */
#ifndef HC_PARQUET_PAGE_FINDER_H
#define HC_PARQUET_PAGE_FINDER_H

#include "input/parquet/metadata/file.h"

/* Sizes and counts are within the chunk and the limits, and none is negative. */
typedef struct {
    uint64_t offset; /* of the header */
    uint64_t body_offset;
    int32_t type;
    int32_t stored_size; /* of the body */
    int32_t size;        /* after decompression */
    int32_t entries;     /* values, nulls and empty lists */
    int32_t encoding;
    bool has_checksum;
    uint32_t checksum;

    /* Version 1, whose levels are compressed with the values. */
    int32_t repetition_encoding;
    int32_t definition_encoding;

    /* Version 2, whose levels come first and are never compressed. */
    int32_t repetition_size;
    int32_t definition_size;
    int32_t nulls;
    bool compressed;
} hc_pq_page;

static inline uint64_t hc_pq_page_end(const hc_pq_page *page)
{
    return page->body_offset + (uint64_t)page->stored_size;
}

static inline bool hc_pq_page_uses_dictionary(const hc_pq_page *page)
{
    return page->encoding == HC_PQ_PLAIN_DICTIONARY || page->encoding == HC_PQ_RLE_DICTIONARY;
}

/* A place in a chunk. It may be copied, to go on from there twice. */
typedef struct {
    const hc_pq_chunk *chunk;
    uint64_t offset;
    uint64_t entries_left; /* 0 at the chunk's end */
    hc_pq_page dictionary; /* its offset is 0 until one has been passed */
} hc_pq_page_finder;

static inline hc_pq_page_finder hc_pq_find_pages(const hc_pq_chunk *chunk)
{
    return (hc_pq_page_finder){.chunk = chunk, .offset = chunk->start, .entries_left = chunk->entries};
}

/* The next dictionary page or data page, while there are entries left. Errors name the place. */
hc_status hc_pq_next_page(const hc_pq_file *file, hc_pq_page_finder *finder, hc_pq_window *window, hc_pq_page *page,
                          hc_error *error);
/* Whether the next page lies whole in the bytes that need no fetch. */
bool hc_pq_next_page_is_at_hand(const hc_pq_file *file, const hc_pq_page_finder *finder, const hc_pq_window *window);

#endif
