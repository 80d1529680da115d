#include "input/remote/aws/signature.h"

#include <stdio.h>

#include "base/buffer.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

typedef struct {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
} digest;

typedef struct {
    char text[2 * SHA256_DIGEST_LENGTH + 1];
} hex_digest;

typedef struct {
    const hc_libcrypto *crypto;
    hc_names *headers;
    char time[sizeof "20130524T000000Z"];
    char day[sizeof "20130524"];
    hex_digest payload_hash;
    hc_buffer names; /* of the headers */
    hc_buffer text;
} signer;

hc_status hc_libcrypto_open(hc_libcrypto *crypto, hc_error *error)
{
    static const char *const names[] = {HC_LIBCRYPTO_FUNCTIONS(HC_FUNCTION_NAME) NULL};
    return hc_shared_library_open((hc_shared_library){HC_SONAME_crypto, "signing for S3", "libssl3"}, names, crypto,
                                  error);
}

static hex_digest hex_of(digest value)
{
    hex_digest hex;
    for (size_t i = 0; i < sizeof value.bytes; i++)
        snprintf(hex.text + 2 * i, sizeof "ff", "%02x", value.bytes[i]);
    return hex;
}

static hex_digest hash_of(const signer *self, hc_view bytes)
{
    digest hash = {0};
    self->crypto->SHA256(bytes.size ? bytes.data : (const uint8_t *)"", bytes.size, hash.bytes);
    return hex_of(hash);
}

static digest hmac_of(const signer *self, hc_view key, hc_view text)
{
    digest code = {0};
    self->crypto->HMAC(self->crypto->EVP_sha256(), key.data, (int)key.size, text.data, text.size, code.bytes, NULL);
    return code;
}

static hc_status add_header(signer *self, const char *name, hc_view value, hc_error *error)
{
    self->text.size = 0;
    HC_TRY(hc_buffer_print(&self->text, error, "%s:%.*s", name, (int)value.size, value.data));
    return hc_names_add(self->headers, hc_buffer_view(&self->text), error);
}

/* Every store knows MD5, but a library in FIPS mode refuses it. */
hc_status hc_aws_add_checksum(const hc_libcrypto *crypto, hc_view payload, hc_names *headers, hc_error *error)
{
    digest sum = {0};
    unsigned size = sizeof sum.bytes;
    bool is_md5 = crypto->EVP_Digest(payload.data, payload.size, sum.bytes, &size, crypto->EVP_md5(), NULL);
    if (!is_md5)
        crypto->EVP_Digest(payload.data, payload.size, sum.bytes, &size, crypto->EVP_sha256(), NULL);
    char line[sizeof "x-amz-checksum-sha256:" + 2 * sizeof sum.bytes];
    char *value = stpcpy(line, is_md5 ? "content-md5:" : "x-amz-checksum-sha256:");
    crypto->EVP_EncodeBlock((uint8_t *)value, sum.bytes, (int)size);
    return hc_names_add(headers, hc_view_of(line), error);
}

/* Leaves it in `text`. */
static hc_status write_canonical_request(signer *self, const char *method, const char *path, hc_error *error)
{
    hc_names_sort(self->headers);
    size_t path_size = strcspn(path, "?");
    self->text.size = 0;
    HC_TRY(hc_buffer_print(&self->text, error, "%s\n%.*s\n%s\n", method, (int)path_size, path,
                           path + path_size + (path[path_size] == '?')));
    for (size_t i = 0; i < self->headers->count; i++) {
        const char *line = self->headers->items[i];
        HC_TRY(hc_buffer_print(&self->text, error, "%s\n", line));
        HC_TRY(hc_buffer_print(&self->names, error, "%s%.*s", i ? ";" : "", (int)strcspn(line, ":"), line));
    }
    return hc_buffer_print(&self->text, error, "\n%s\n%s", (const char *)self->names.data, self->payload_hash.text);
}

static hc_status add_authorization(signer *self, const hc_aws_key *key, const char *region, hc_error *error)
{
    hex_digest request_hash = hash_of(self, hc_buffer_view(&self->text));
    self->text.size = 0;
    HC_TRY(hc_buffer_print(&self->text, error, "AWS4%s", key->secret_key));
    digest code = hmac_of(self, hc_buffer_view(&self->text), hc_view_of(self->day));
    self->text.size = 0;
    HC_TRY(hc_buffer_print(&self->text, error, ALGORITHM "\n%s\n%s/%s/s3/aws4_request\n%s", self->time, self->day,
                           region, request_hash.text));
    const char *const steps[] = {region, "s3", "aws4_request", (const char *)self->text.data};
    for (size_t i = 0; i < HC_LENGTH(steps); i++)
        code = hmac_of(self, (hc_view){code.bytes, sizeof code.bytes}, hc_view_of(steps[i]));
    self->text.size = 0;
    HC_TRY(hc_buffer_print(&self->text, error,
                           "authorization:" ALGORITHM
                           " Credential=%s/%s/%s/s3/aws4_request, SignedHeaders=%s, Signature=%s",
                           key->key_id, self->day, region, (const char *)self->names.data, hex_of(code).text));
    return hc_names_add(self->headers, hc_buffer_view(&self->text), error);
}

static hc_status sign(signer *self, const hc_aws_key *key, const hc_aws_request *request, hc_error *error)
{
    const char *host = strstr(request->url, "://") + strlen("://");
    const char *path = host + strcspn(host, "/");
    const char *user_end = memrchr(host, '@', (size_t)(path - host));
    host = user_end ? user_end + 1 : host;
    HC_TRY(add_header(self, "host", (hc_view){(const uint8_t *)host, (size_t)(path - host)}, error));
    HC_TRY(add_header(self, "x-amz-content-sha256", hc_view_of(self->payload_hash.text), error));
    HC_TRY(add_header(self, "x-amz-date", hc_view_of(self->time), error));
    if (key->session_token)
        HC_TRY(add_header(self, "x-amz-security-token", hc_view_of(key->session_token), error));
    HC_TRY(write_canonical_request(self, request->method, path, error));
    return add_authorization(self, key, request->region, error);
}

hc_status hc_aws_sign(const hc_libcrypto *crypto, const hc_aws_key *key, const hc_aws_request *request,
                      hc_names *headers, hc_error *error)
{
    signer self = {.crypto = crypto, .headers = headers};
    struct tm utc;
    gmtime_r(&request->time, &utc);
    strftime(self.time, sizeof self.time, "%Y%m%dT%H%M%SZ", &utc);
    strftime(self.day, sizeof self.day, "%Y%m%d", &utc);
    self.payload_hash = hash_of(&self, request->payload);
    hc_status status = sign(&self, key, request, error);
    hc_buffer_free(&self.names);
    hc_buffer_free(&self.text);
    return status;
}
