/* The settings for S3, and the addresses of buckets and objects. */
#ifndef HC_INPUT_REMOTE_S3_H
#define HC_INPUT_REMOTE_S3_H

#include "base/buffer.h"
#include "input/remote/aws/credentials.h"

enum {
    HC_REGION_SIZE = 64,
    HC_BUCKET_SIZE = 256
};

typedef enum {
    HC_ADDRESSING_AUTO,
    HC_ADDRESSING_PATH,   /* the bucket is the path's first name */
    HC_ADDRESSING_VIRTUAL /* it is the host's first name */
} hc_s3_addressing;

typedef struct {
    hc_aws_profile profile;
    hc_aws_credentials *credentials;
    /* Each points into the environment or the profile, or is NULL. */
    const char *endpoint;
    const char *region; /* never NULL */
    const char *ca_bundle;
    hc_s3_addressing addressing;
    bool uses_fips;
    bool uses_dual_stack;
    bool pays_for_requests;
} hc_s3_settings;

typedef struct {
    const hc_s3_settings *settings;
    char name[HC_BUCKET_SIZE];
    char region[HC_REGION_SIZE];
} hc_s3_bucket;

/* They must stay in their place. Free them even after a failure. */
hc_status hc_s3_read_settings(hc_s3_settings *settings, hc_error *error);
void hc_s3_settings_free(hc_s3_settings *settings);
/* `key` is the rest of `url`. */
hc_status hc_s3_parse(const char *url, const hc_s3_settings *settings, hc_s3_bucket *bucket, const char **key,
                      hc_error *error);
/* Takes a region that the server has named, if it is another one and is fit for a host name. */
bool hc_s3_move_bucket(hc_s3_bucket *bucket, const char *region);

/* A URL is signed as it is given, so these are in canonical form: encoded, with the query sorted.
 * Both replace what `url` holds. */
hc_status hc_s3_object_url(const hc_s3_bucket *bucket, const char *key, hc_buffer *url, hc_error *error);
/* `token` and `start_after` may be NULL. */
hc_status hc_s3_listing_url(const hc_s3_bucket *bucket, const char *prefix, const char *token, const char *start_after,
                            hc_buffer *url, hc_error *error);

#endif
