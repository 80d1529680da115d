/* AWS Signature Version 4, for S3. libcurl has its own, but each of its versions signs some request wrongly. */
#ifndef HC_INPUT_REMOTE_AWS_SIGNATURE_H
#define HC_INPUT_REMOTE_AWS_SIGNATURE_H

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#include "base/shared_library.h"
#include "base/text/text.h"

#define HC_LIBCRYPTO_FUNCTIONS(X) X(SHA256) X(HMAC) X(EVP_sha256) X(EVP_md5) X(EVP_Digest) X(EVP_EncodeBlock)

typedef struct {
    HC_LIBCRYPTO_FUNCTIONS(HC_FUNCTION_POINTER)
} hc_libcrypto;

hc_status hc_libcrypto_open(hc_libcrypto *crypto, hc_error *error);

typedef struct {
    const char *key_id;
    const char *secret_key;
    const char *session_token; /* or NULL */
} hc_aws_key;

typedef struct {
    const char *method;
    const char *url; /* in canonical form: encoded, with the query sorted */
    const char *region;
    hc_view payload;
    time_t time;
} hc_aws_request;

/* A bucket with Object Lock takes no write without one. */
hc_status hc_aws_add_checksum(const hc_libcrypto *crypto, hc_view payload, hc_names *headers, hc_error *error);
/* `headers` are lines such as "range:bytes=0-9", with names in lower case. All are signed, and it gains the others
 * that the request needs. */
hc_status hc_aws_sign(const hc_libcrypto *crypto, const hc_aws_key *key, const hc_aws_request *request,
                      hc_names *headers, hc_error *error);

#endif
