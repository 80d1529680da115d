/* Decodes a page that a device has returned. If it is damaged, this is where the error that names it comes from. Its
 * file may be closed by then, so all that is needed of that was noted beside the page. */
#ifndef HC_PARQUET_RETURNED_PAGE_H
#define HC_PARQUET_RETURNED_PAGE_H

#include "input/parquet/metadata/page_finder.h"

/* For a page that is counted with no regard to rows. */
#define HC_PQ_NO_ROW UINT64_MAX

typedef struct {
    const char *file_name;
    const hc_read_options *options;
    hc_pq_chunk chunk;
    hc_pq_leaf leaf;
    hc_pq_page dictionary;
    hc_pq_page page;
    uint64_t first_row; /* in the row group */
    size_t column_name_size;
    uint8_t column_name[sizeof(hc_shown)]; /* as much as a message shows */
} hc_pq_page_note;

/* Whether a device gets the page's body as it is stored. The host expands any other. */
static inline bool hc_pq_stays_snappy(const hc_pq_chunk *chunk, const hc_pq_page *page)
{
    return page->compressed && chunk->codec == HC_PQ_SNAPPY &&
           page->size > page->repetition_size + page->definition_size;
}

/* The result points to `note`. `dictionary` is that of the chunk's hc_pq_page_finder. */
hc_fallback hc_pq_note_page(hc_pq_page_note *note, const hc_pq_file *file, const hc_pq_chunk *chunk,
                            const hc_pq_page *dictionary, const hc_pq_page *page, uint64_t first_row);

#endif
