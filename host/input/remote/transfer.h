/* One request and its answer. */
#ifndef HC_INPUT_REMOTE_TRANSFER_H
#define HC_INPUT_REMOTE_TRANSFER_H

#include "input/remote/libcurl.h"
#include "input/remote/s3.h"

enum {
    HC_VALIDATOR_SIZE = 256,
    HC_ERROR_BODY_SIZE = 2048,
    HC_STALL_SECONDS = 30
};

#define HC_UNKNOWN_SIZE UINT64_MAX

typedef enum {
    HC_HTTP_OK = 200,
    HC_HTTP_NO_CONTENT = 204,
    HC_HTTP_PARTIAL = 206,
    HC_HTTP_FORBIDDEN = 403,
    HC_HTTP_NOT_FOUND = 404,
    HC_HTTP_CONDITION_FAILED = 412,
    HC_HTTP_BAD_RANGE = 416
} hc_http_code;

typedef struct {
    const char *name;           /* for messages: it holds no secret */
    const char *url;            /* never shown */
    const hc_s3_bucket *bucket; /* NULL unless it is on S3 */
} hc_address;

typedef struct {
    long code;
    uint64_t first_byte; /* of a partial answer */
    uint64_t last_byte;
    uint64_t whole_size; /* of the object, or HC_UNKNOWN_SIZE */
    char etag[HC_VALIDATOR_SIZE];
    char modified[HC_VALIDATOR_SIZE];
    char region[HC_REGION_SIZE];
    char encoding[sizeof "x-compress"];
    time_t date;          /* by the server's clock, or 0 */
    time_t retry_date;    /* or 0 */
    uint64_t retry_after; /* seconds */
    size_t received;      /* of a range, or of the error's body */
    bool overflowed;      /* there was more than the request has room for, and the rest was not waited for */
    char error_body[HC_ERROR_BODY_SIZE]; /* how the body of a refusal starts */
} hc_answer;

static inline bool hc_answer_is_content(const hc_answer *answer)
{
    return answer->code == HC_HTTP_OK || answer->code == HC_HTTP_PARTIAL;
}

typedef struct {
    const hc_address *address;
    /* Either a range, */
    uint64_t offset;
    size_t size;
    uint8_t *into;
    /* or everything. A streamed body is left running once it has begun. */
    hc_buffer *body;
    size_t largest_body; /* or 0 for any size */
    bool streamed;
    /* Only on S3. */
    const char *method; /* NULL for GET */
    hc_view payload;
    bool accepts_gzip;
    const char *header; /* one more, as "name:value" in lower case; or NULL */

    CURL *handle;
    const hc_libcurl *curl;
    struct curl_slist *headers;
    uint64_t key_generation;
    bool running;
    CURLcode result;
    hc_answer answer;
} hc_transfer;

/* Readies the transfer's handle for one attempt. */
hc_status hc_transfer_prepare(hc_transfer *transfer, hc_error *error);
/* When the attempt is over. It completes the answer. */
void hc_transfer_release(hc_transfer *transfer);

/* Whether it failed in a way that may pass. */
bool hc_transfer_deserves_retry(const hc_transfer *transfer);
/* Explains a broken transfer, or an answer's code. Always returns a failure. */
hc_status hc_transfer_fail(const hc_transfer *transfer, const char *action, hc_error *error);

/* Without its quotes and its W/, which a listing and a header may not agree on. */
hc_view hc_bare_etag(hc_view etag);

#endif
