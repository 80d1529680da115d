/* Requests for one object on S3, by its key. Writes are conditional, so that two runs cannot lose each other's work. */
#ifndef HC_INPUT_REMOTE_S3_OBJECT_H
#define HC_INPUT_REMOTE_S3_OBJECT_H

#include "input/remote/object.h"
#include "input/search.h"

typedef struct {
    hc_http *http;
    hc_s3_bucket bucket; /* follows the server to another region */
    const char *name;    /* its s3:// URL */
    const char *key;
} hc_s3_object;

/* S3 refuses a request for the wrong region, and names the right one. Says whether to ask again. */
bool hc_s3_follow_bucket(hc_s3_bucket *bucket, const hc_answer *answer, bool *has_followed);
/* Fills in `url` and `address`, to which the transfer then points. The caller judges the answer's code. */
hc_status hc_s3_object_request(hc_s3_object *object, hc_buffer *url, hc_address *address, hc_transfer *transfer,
                               hc_error *error);

/* remote.h describes these. An `etag` has HC_VALIDATOR_SIZE bytes. */
hc_status hc_s3_object_open(hc_s3_object *object, hc_source **source, hc_error *error);
hc_status hc_s3_object_get(hc_s3_object *object, hc_buffer *bytes, char *etag, hc_error *error);
/* Without `bytes`, it removes the object. */
hc_status hc_s3_object_replace(hc_s3_object *object, const hc_view *bytes, char *etag, hc_error *error);

/* s3_listing.c: from an s3:// URL to its objects, by the rules that hold for local files, folders and globs. */
hc_status hc_s3_list(hc_s3_object *input, hc_search *search, hc_error *error);
/* The names of the objects right in a folder, whatever they are, in order. */
hc_status hc_s3_list_names(hc_s3_object *folder, hc_names *names, hc_error *error);
hc_status hc_s3_find_log(const hc_s3_object *folder, hc_log_kind *kind, bool *is_known, hc_error *error);

#endif
