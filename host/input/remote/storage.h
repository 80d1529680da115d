/* Files by their exact paths, on a disk or on S3. `*remote` holds the connections. It starts as NULL, and may be shared
 * by threads once one URL has been used. */
#ifndef HC_INPUT_REMOTE_STORAGE_H
#define HC_INPUT_REMOTE_STORAGE_H

#include "input/listed_file.h"

/* Adds the names of the folder's files, empty and hidden ones too, in order. A missing folder has none. */
hc_status hc_storage_list(hc_remote **remote, const char *folder, hc_names *names, hc_error *error);
/* The path outlives the source. */
hc_status hc_storage_open(hc_remote **remote, const char *path, bool may_map, hc_source **source, hc_error *error);
/* Replaces what `bytes` holds. */
hc_status hc_storage_read(hc_remote **remote, const char *path, hc_buffer *bytes, hc_error *error);

/* The bytes of the file at `index` are lent for the call. */
typedef hc_status hc_file_visitor(void *context, size_t index, hc_view bytes, hc_error *error);
/* Visits the files in order. Those on S3 are fetched several at a time, so `*remote` must have been used. */
hc_status hc_storage_read_each(hc_remote **remote, const hc_names *paths, hc_file_visitor *visit, void *context,
                               hc_error *error);

/* Replaces what `path` holds with "FOLDER/NAME". */
hc_status hc_path_join(const char *folder, const char *name, hc_buffer *path, hc_error *error);
/* Takes a line, and its ending, off the front of a file's bytes. */
hc_view hc_take_line(hc_view *rest);

#endif
