/* One page of a bucket's listing, as ListObjectsV2 sends it. */
#ifndef HC_INPUT_REMOTE_S3_PAGE_H
#define HC_INPUT_REMOTE_S3_PAGE_H

#include "input/remote/libcurl.h"

typedef struct {
    char *key;
    char *etag; /* bare; NULL if there is none */
    uint64_t size;
} hc_s3_entry;

typedef struct {
    hc_s3_entry *entries;
    size_t count;
    char *next_token; /* NULL on the last page */
} hc_s3_page;

/* Free the page even after a failure, whose message names no place. */
hc_status hc_s3_page_parse(const hc_libcurl *curl, hc_view xml, hc_s3_page *page, hc_error *error);
void hc_s3_page_free(hc_s3_page *page);

#endif
