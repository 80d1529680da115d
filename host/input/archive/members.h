/* archive/ lists the members of archives, and opens them as sources. Nothing is unpacked to disk. */
#ifndef HC_INPUT_ARCHIVE_MEMBERS_H
#define HC_INPUT_ARCHIVE_MEMBERS_H

#include "input/archive/unpacker.h"
#include "input/search.h"

/* An archive that is open, and stands before its entry number `next`. */
typedef struct hc_archive_cursor {
    const hc_listed_file *file;
    hc_source *source;
    hc_unpacker *unpacker;
    size_t next;
} hc_archive_cursor;

/* Close it even after a failure. */
hc_status hc_archive_cursor_open(const hc_listed_file *archive, hc_archive_cursor *cursor, hc_error *error);
void hc_archive_cursor_close(hc_archive_cursor *cursor);

/* Moves a file of the listing, which then needs no freeing, to where its members can point to it. */
hc_status hc_archives_adopt(hc_listing *listing, const hc_listing_options *options, hc_listed_file *file,
                            hc_listed_file **archive, hc_error *error);
void hc_archives_destroy(hc_archives *archives);

/* Safe on several threads. */
hc_status hc_member_open(const hc_listed_file *member, hc_source **source, hc_error *error);
/* For packed bytes that no listing has looked into: sets `packed->unpacked` to their content, which must be one file.
 * `head` is as for hc_unpacker_create. */
hc_status hc_unpack_sole_member(hc_source *packed, hc_view head, hc_error *error);

/* search.c */

/* Replaces each archive among the listed files, from `first` on, by its members. */
hc_status hc_expand_archives(hc_search *search, size_t first, hc_error *error);

#endif
