/* Reads the entries of a ZIP or tar archive in their order, through libarchive. Data that is only packed, by xz or
 * bzip2, is one entry. For one thread at a time; errors name the source. */
#ifndef HC_INPUT_ARCHIVE_UNPACKER_H
#define HC_INPUT_ARCHIVE_UNPACKER_H

#include "input/source.h"

enum {
    HC_MOST_NESTED_ARCHIVES = 4
};

typedef enum {
    HC_ENTRY_END,
    HC_ENTRY_FILE,
    HC_ENTRY_FOLDER,
    HC_ENTRY_OTHER,     /* a link or a device */
    HC_ENTRY_NO_ARCHIVE /* the source's only content, which has no name */
} hc_entry_kind;

typedef struct {
    hc_entry_kind kind;
    const char *path; /* relative; lent until the next entry */
    uint64_t size;    /* UINT64_MAX if it is not stated */
} hc_archive_entry;

typedef struct hc_unpacker hc_unpacker;

/* By a file's first 16 bytes. A tar archive's magic comes later than that. */
bool hc_starts_as_zip(hc_view head);
bool hc_starts_as_xz_or_bzip2(hc_view head);
hc_status hc_fail_too_deep(const char *name, hc_error *error);

/* The source is borrowed. `head` is its first HC_HEAD_SIZE bytes; from a pipe they are already taken. Destroy the
 * unpacker even after a failure. */
hc_status hc_unpacker_create(hc_source *source, hc_view head, hc_unpacker **unpacker, hc_error *error);
/* Refuses a spreadsheet's workbook, which is a ZIP archive too. */
hc_status hc_unpacker_next(hc_unpacker *unpacker, hc_archive_entry *entry, hc_error *error);
/* Of the current entry: fills `into`, short only at its end. */
hc_status hc_unpacker_read(hc_unpacker *unpacker, void *into, size_t capacity, size_t *size, hc_error *error);
void hc_unpacker_destroy(hc_unpacker *unpacker);

#endif
