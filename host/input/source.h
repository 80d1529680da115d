/* Where bytes come from: a file, a pipe, memory, or a URL. */
#ifndef HC_INPUT_SOURCE_H
#define HC_INPUT_SOURCE_H

#include "base/buffer.h"

typedef struct hc_source hc_source;

/* A source's own errors already name it. */
struct hc_source {
    const char *name;   /* as the user would recognise it; outlives the source */
    uint64_t size;      /* 0 for a pipe */
    size_t least_fetch; /* each view costs a round trip, so ask for at least this much of a wanted range; or 0 */

    /* Lends a range, followed by HC_PADDING readable bytes, until `scratch` is next used. A range past the end is
     * an error. Safe on several threads. NULL for a pipe. */
    hc_status (*view)(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                      hc_error *error);
    /* As `view`, but by a copy, which for a few bytes is quicker than a page fault. NULL unless the file is mapped. */
    hc_status (*copy)(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                      hc_error *error);
    /* Fills the caller's memory with a range, which is quicker than copying a view. NULL unless it is a local file. */
    hc_status (*read_at)(hc_source *source, uint64_t offset, size_t size, uint8_t *into, hc_error *error);
    /* Says that a range will not be needed again, which keeps a mapped file's resident memory flat. Views of the range
     * stay valid. May be NULL. */
    void (*release)(hc_source *source, uint64_t offset, uint64_t size);
    /* Only for a pipe: fills `into`, short only at the end. */
    hc_status (*read)(hc_source *source, void *into, size_t capacity, size_t *size, hc_error *error);
    /* Fails if the content has changed since it was opened. May be NULL. */
    hc_status (*check_unchanged)(hc_source *source, hc_error *error);
    void (*destroy)(hc_source *source);

    hc_source *unpacked; /* its content, if a reader has found it packed; destroyed with it */
};

/* "-" is standard input. */
hc_status hc_file_source_create(const char *path, bool may_map, hc_source **source, hc_error *error);
/* The bytes are borrowed. */
hc_status hc_memory_source_create(const char *name, hc_view bytes, hc_source **source, hc_error *error);

/* Copies the first bytes, and fewer only if there are no more. A pipe has lost them afterwards. */
hc_status hc_source_take_head(hc_source *source, void *into, size_t capacity, size_t *size, hc_error *error);

static inline hc_status hc_source_check_range(const hc_source *source, uint64_t offset, size_t size, hc_error *error)
{
    if (offset > source->size || size > source->size - offset)
        return hc_fail(error, HC_BAD_INPUT, "%s: %zu bytes at offset %ju lie past the end of the file",
                       hc_show_name(source->name).text, size, (uintmax_t)offset);
    return HC_OK;
}

static inline void hc_source_release(hc_source *source, uint64_t offset, uint64_t size)
{
    if (source->release)
        source->release(source, offset, size);
}

static inline void hc_source_destroy(hc_source *source)
{
    if (!source)
        return;
    hc_source_destroy(source->unpacked);
    source->destroy(source);
}
HC_DEFINE_OWNED(hc_source)

#endif
