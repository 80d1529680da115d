/* The frame of a sketch file, which keeps its sections apart and shows any damage.
 *
 *   | magic, 8 | version, 4 | section | section | ... | the section DONE |
 *   a section:  | tag, 4 | size, 8 | payload | XXH64 of those three, seeded with the checksum before it, 8 | */
#ifndef HC_ENGINE_STORE_FRAME_H
#define HC_ENGINE_STORE_FRAME_H

#include "base/memory/spool.h"
#include "input/source.h"
#include "sketch/sketch.h"

#define HC_FILE_MAGIC "\x89HCS\r\n\x1a\n"

enum {
    HC_FILE_VERSION = 1, /* unless the sketches need more */
    HC_NEWEST_FILE_VERSION = 2,
    HC_MAGIC_SIZE = sizeof HC_FILE_MAGIC - 1,
    HC_FILE_START_SIZE = HC_MAGIC_SIZE + 4,
    HC_TAG_SIZE = 4,
    HC_SECTION_START_SIZE = HC_TAG_SIZE + 8,
    HC_CHECKSUM_SIZE = 8
};

typedef struct {
    uint64_t start;
    uint64_t size; /* of its payload */
    char tag[HC_TAG_SIZE];
} hc_section;

static inline bool hc_section_is(const hc_section *section, const char *tag)
{
    return memcmp(section->tag, tag, HC_TAG_SIZE) == 0;
}

typedef struct {
    hc_source *source;
    uint32_t version;
    uint64_t first_seed;
    hc_section *sections; /* the whole ones, up to DONE. There is at least one. Release them with free(). */
    size_t count;
    uint64_t end; /* of the last of them */
} hc_frame;

/* False for a pipe, whose bytes cannot be looked at twice. */
hc_status hc_is_sketch_file(hc_source *source, bool *is_sketch_file, hc_error *error);
/* Reads no payload. */
hc_status hc_frame_read(hc_source *source, hc_frame *frame, hc_error *error);
/* The first with this tag, or NULL. */
const hc_section *hc_frame_find(const hc_frame *frame, const char *tag);
/* Fails unless the last section is DONE. */
hc_status hc_frame_check_complete(const hc_frame *frame, hc_error *error);
/* Puts the file's name and the offset before the message, if `status` is a failure. */
hc_status hc_frame_fail_at(const hc_frame *frame, uint64_t offset, hc_status status, hc_error *error);

/* One thread's room for the section that it is reading. All zeros is empty. */
typedef struct {
    hc_buffer memory;
    size_t charged;          /* for that, once it is large */
    hc_mapped_spool spooled; /* in its place, for an exact set that is too large for the memory */
} hc_section_space;

/* Lends the payload, once its checksum has been checked. `shape` is the sketches', whose budget pays for a long
 * section, and may be NULL. So many `threads` may each hold one. */
hc_status hc_frame_view(const hc_frame *frame, const hc_section *section, const hc_shape *shape, size_t threads,
                        hc_section_space *space, hc_view *payload, hc_error *error);
/* `budget` is that of the shape, or NULL. */
void hc_section_space_free(hc_section_space *space, hc_budget *budget);

#endif
