/* One file on a server, as a source. */
#ifndef HC_INPUT_REMOTE_OBJECT_H
#define HC_INPUT_REMOTE_OBJECT_H

#include "input/listed_file.h"
#include "input/remote/http.h"

/* What a listed file needs to be opened. One allocation. */
struct hc_remote_file {
    hc_http *http;
    hc_s3_bucket bucket;       /* without settings if it is not on S3 */
    bool is_stream;            /* the server has no ranges */
    bool is_versioned_by_time; /* the server gave no ETag */
    uint64_t stream_size;      /* as the probe of a stream was told it, or HC_UNKNOWN_SIZE */
    char *stream_etag;         /* the same, or empty */
    char url[];
};

/* A request for a file's first bytes, which tells its size and version. A signed URL would not allow a HEAD. */
typedef struct {
    hc_transfer transfer;
    uint8_t first_bytes[32];
} hc_probe;

/* The caller gives the transfer its address, and fetches it. */
void hc_probe_prepare(hc_probe *probe);
bool hc_probe_found_content(const hc_probe *probe);
/* Lists the file that was found, or explains the refusal. */
hc_status hc_probe_add_file(const hc_probe *probe, hc_http *http, hc_listing *listing, hc_error *error);

/* For a file that a bucket's listing has described. */
hc_status hc_object_add_file(hc_http *http, const hc_address *address, uint64_t size, const char *etag,
                             hc_listing *listing, hc_error *error);

hc_address hc_object_address(const hc_listed_file *file);

hc_status hc_object_fail_changed(const hc_listed_file *file, const hc_answer *answer, hc_error *error);

/* Reads ranges. The file outlives the source. Gives NULL if the server turns out to send none of this file, as a store
 * does that decompresses it on the way. */
hc_status hc_object_source_create(const hc_listed_file *file, hc_source **source, hc_error *error);
/* The same, but it takes the file over, even if it fails. The name outlives the source. */
hc_status hc_object_source_adopt(const hc_listed_file *file, const char *name, hc_source **source, hc_error *error);

/* stream.c */

/* The source is a pipe. */
hc_status hc_stream_source_create(const hc_listed_file *file, hc_source **source, hc_error *error);

#endif
