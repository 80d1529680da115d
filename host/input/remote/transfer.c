#include "input/remote/transfer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text/text.h"
#include "base/text/text_cursor.h"

enum {
    CONNECT_SECONDS = 15,
    MOST_REDIRECTS = 10,
    RECEIVE_BUFFER_SIZE = 256 << 10
};

static uint64_t number_or(hc_view text, uint64_t otherwise)
{
    uint64_t number;
    return hc_parse_count(hc_trim_spaces(text), &number) ? number : otherwise;
}

static void keep_text(char *into, size_t capacity, hc_view text)
{
    snprintf(into, capacity, "%.*s", (int)text.size, text.data);
}

hc_view hc_bare_etag(hc_view etag)
{
    if (!memchr(etag.data, '"', etag.size))
        return etag;
    hc_take_until(&etag, '"');
    return hc_take_until(&etag, '"');
}

/* 0 if it is none. */
static time_t date_of(const hc_transfer *transfer, hc_view value)
{
    char text[HC_VALIDATOR_SIZE];
    keep_text(text, sizeof text, value);
    time_t date = transfer->curl->getdate(text, NULL);
    return HC_MAX(date, 0);
}

static void take_field(hc_transfer *transfer, hc_view name, hc_view value)
{
    hc_answer *answer = &transfer->answer;
    if (hc_loosely_equals(name, hc_view_of("content-range"))) {
        hc_take_until(&value, ' '); /* bytes FIRST-LAST/SIZE */
        hc_view range = hc_take_until(&value, '/');
        answer->first_byte = number_or(hc_take_until(&range, '-'), HC_UNKNOWN_SIZE);
        answer->last_byte = number_or(range, HC_UNKNOWN_SIZE);
        answer->whole_size = number_or(value, HC_UNKNOWN_SIZE);
    } else if (hc_loosely_equals(name, hc_view_of("content-length")) && answer->code == HC_HTTP_OK) {
        answer->whole_size = number_or(value, HC_UNKNOWN_SIZE);
    } else if (hc_loosely_equals(name, hc_view_of("etag"))) {
        keep_text(answer->etag, sizeof answer->etag, hc_bare_etag(value));
    } else if (hc_loosely_equals(name, hc_view_of("last-modified"))) {
        keep_text(answer->modified, sizeof answer->modified, value);
    } else if (hc_loosely_equals(name, hc_view_of("x-amz-bucket-region"))) {
        keep_text(answer->region, sizeof answer->region, value);
    } else if (hc_loosely_equals(name, hc_view_of("retry-after"))) {
        if (!hc_parse_count(value, &answer->retry_after))
            answer->retry_date = date_of(transfer, value);
    } else if (hc_loosely_equals(name, hc_view_of("date")) && !hc_answer_is_content(answer)) {
        answer->date = date_of(transfer, value);
    } else if (hc_loosely_equals(name, hc_view_of("content-encoding"))) {
        keep_text(answer->encoding, sizeof answer->encoding, value);
    }
}

static size_t take_header(char *text, size_t unit, size_t size, void *context)
{
    (void)unit;
    hc_transfer *transfer = context;
    hc_answer *answer = &transfer->answer;
    hc_view line = {(const uint8_t *)text, size};
    while (line.size && line.data[line.size - 1] <= ' ')
        line.size--;
    /* A status line starts afresh: a redirect or a proxy's answer may have come before it. */
    if (hc_view_starts_with(line, hc_view_of("HTTP/"))) {
        hc_take_until(&line, ' ');
        *answer = (hc_answer){.code = (long)number_or(hc_take_until(&line, ' '), 0), .whole_size = HC_UNKNOWN_SIZE};
    } else {
        hc_view name = hc_take_until(&line, ':');
        take_field(transfer, name, hc_trim_spaces(line));
    }
    return size;
}

/* Taking less than all ends the transfer. */
static size_t take_body(char *bytes, size_t unit, size_t size, void *context)
{
    (void)unit;
    hc_transfer *transfer = context;
    hc_answer *answer = &transfer->answer;
    bool is_content = hc_answer_is_content(answer);
    if (is_content && transfer->body) {
        hc_error ignored;
        bool fits = !transfer->largest_body || transfer->body->size < transfer->largest_body;
        return fits && hc_buffer_append(transfer->body, bytes, size, &ignored) == HC_OK ? size : 0;
    }
    uint8_t *into = is_content ? transfer->into : (uint8_t *)answer->error_body;
    size_t room = (is_content ? transfer->size : sizeof answer->error_body - 1) - answer->received;
    size_t taken = HC_MIN(size, room);
    memcpy(into + answer->received, bytes, taken);
    answer->received += taken;
    answer->overflowed = taken < size;
    return taken;
}

#define SET(option, value)                                                                         \
    do {                                                                                           \
        CURLcode refusal = transfer->curl->easy_setopt(transfer->handle, CURLOPT_##option, value); \
        if (refusal != CURLE_OK)                                                                   \
            return hc_fail(error, HC_IO_FAILED, "libcurl refuses CURLOPT_" #option ": %s",         \
                           transfer->curl->easy_strerror(refusal));                                \
    } while (0)

static hc_status add_header(hc_transfer *transfer, const char *line, hc_error *error)
{
    struct curl_slist *headers = transfer->curl->slist_append(transfer->headers, line);
    if (!headers)
        return hc_fail_no_memory(error);
    transfer->headers = headers;
    return HC_OK;
}

static hc_status add_signed_headers(hc_transfer *transfer, const hc_s3_bucket *bucket, hc_names *lines, hc_error *error)
{
    hc_aws_request request = {transfer->method ? transfer->method : "GET", transfer->address->url, bucket->region,
                              transfer->payload, time(NULL)};
    if (transfer->header)
        HC_TRY(hc_names_add(lines, hc_view_of(transfer->header), error));
    if (bucket->settings->pays_for_requests)
        HC_TRY(hc_names_add(lines, hc_view_of("x-amz-request-payer:requester"), error));
    if (transfer->payload.size)
        HC_TRY(hc_names_add(lines, hc_view_of("content-type:application/octet-stream"), error));
    HC_TRY(hc_aws_credentials_sign(bucket->settings->credentials, &request, lines, &transfer->key_generation, error));
    for (size_t i = 0; i < lines->count; i++)
        HC_TRY(add_header(transfer, lines->items[i], error));
    /* It stays out of the signature, because Google's front end rewrites it. */
    return transfer->accepts_gzip ? add_header(transfer, "accept-encoding:gzip", error) : HC_OK;
}

/* No redirect is followed, since it would carry the session token along. */
static hc_status prepare_for_s3(hc_transfer *transfer, const hc_s3_bucket *bucket, hc_error *error)
{
    SET(PATH_AS_IS, 1L);
    if (bucket->settings->ca_bundle)
        SET(CAINFO, bucket->settings->ca_bundle);
    SET(CUSTOMREQUEST, transfer->method);
    if (transfer->payload.size) {
        SET(POSTFIELDS, transfer->payload.data);
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)transfer->payload.size);
    }
    HC_SCOPED(hc_names) lines = {0};
    HC_TRY(add_signed_headers(transfer, bucket, &lines, error));
    SET(HTTPHEADER, transfer->headers);
    return HC_OK;
}

/* Redirects lead only to HTTPS, so a server cannot send us to a machine's internal services, which speak plain HTTP. */
static hc_status prepare_for_web(hc_transfer *transfer, hc_error *error)
{
    SET(FOLLOWLOCATION, 1L);
    SET(MAXREDIRS, (long)MOST_REDIRECTS);
    SET(REDIR_PROTOCOLS, (long)CURLPROTO_HTTPS);
    return HC_OK;
}

hc_status hc_transfer_prepare(hc_transfer *transfer, hc_error *error)
{
    transfer->answer = (hc_answer){0};
    transfer->result = CURLE_OK;
    transfer->curl->easy_reset(transfer->handle);
    SET(URL, transfer->address->url);
    SET(USERAGENT, "headcount/" HC_VERSION);
    SET(NOSIGNAL, 1L);
    /* HTTP/2 would put parallel ranges on one connection, and stores limit the rate of each. */
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(BUFFERSIZE, (long)RECEIVE_BUFFER_SIZE);
    SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    /* A stream stands still whenever its reader does, so its client times only the waits for it. */
    if (!transfer->streamed) {
        SET(LOW_SPEED_LIMIT, 1L);
        SET(LOW_SPEED_TIME, (long)HC_STALL_SECONDS);
    }
    SET(TCP_KEEPALIVE, 1L);
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, transfer);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, transfer);
    if (hc_variable("SSL_CERT_FILE"))
        SET(CAINFO, hc_variable("SSL_CERT_FILE"));
    if (transfer->body) {
        transfer->body->size = 0;
    } else if (transfer->size) {
        char range[sizeof "18446744073709551615-18446744073709551615"];
        snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, transfer->offset, transfer->offset + transfer->size - 1);
        SET(RANGE, range);
    }
    const hc_s3_bucket *bucket = transfer->address->bucket;
    return bucket ? prepare_for_s3(transfer, bucket, error) : prepare_for_web(transfer, error);
}

/* The word after a tag in S3's error response. No more of it is ever shown: the rest may repeat a key or a token. */
static hc_view word_of_error(const hc_answer *answer, const char *tag, const char *characters)
{
    const char *found = strstr(answer->error_body, tag);
    const char *word = found ? found + strlen(tag) : "";
    size_t size = strspn(word, characters);
    return (hc_view){(const uint8_t *)word, word[size] == '<' || word[size] == '.' ? size : 0};
}

static hc_view error_code(const hc_answer *answer)
{
    return word_of_error(answer, "<Code>", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static bool has_error_code(const hc_transfer *transfer, const char *code)
{
    return hc_view_equals(error_code(&transfer->answer), hc_view_of(code));
}

/* It stands alone, or in a host's name such as logs.s3.eu-west-1.amazonaws.com. */
static hc_view region_of_error(const hc_answer *answer)
{
    static const char *const marks[] = {"<Region>", ".s3.", ".s3-", "<Endpoint>s3.", "<Endpoint>s3-"};
    for (size_t i = 0; i < HC_LENGTH(marks) && (!i || strstr(answer->error_body, "<Endpoint>")); i++) {
        hc_view region = word_of_error(answer, marks[i], "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (region.size && !hc_view_equals(region, hc_view_of("amazonaws")))
            return region;
    }
    return hc_view_of("");
}

void hc_transfer_release(hc_transfer *transfer)
{
    transfer->curl->slist_free_all(transfer->headers);
    transfer->headers = NULL;
    hc_answer *answer = &transfer->answer;
    if (!*answer->region)
        keep_text(answer->region, sizeof answer->region, region_of_error(answer));
    time_t now = answer->date ? answer->date : time(NULL);
    if (answer->retry_date > now)
        answer->retry_after = (uint64_t)(answer->retry_date - now);
}

static bool is_passing_refusal(const hc_transfer *transfer)
{
    static const long busy_codes[] = {408, 429, 500, 502, 503, 504};
    for (size_t i = 0; i < HC_LENGTH(busy_codes); i++)
        if (transfer->answer.code == busy_codes[i])
            return true;
    const hc_s3_bucket *bucket = transfer->address->bucket;
    if (bucket && (has_error_code(transfer, "ExpiredToken") || has_error_code(transfer, "TokenRefreshRequired")))
        return hc_aws_credentials_expire(bucket->settings->credentials, transfer->key_generation);
    return has_error_code(transfer, "RequestTimeout") || has_error_code(transfer, "ConditionalRequestConflict");
}

bool hc_transfer_deserves_retry(const hc_transfer *transfer)
{
    switch (transfer->result) {
    case CURLE_OK:
        return is_passing_refusal(transfer);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
        return true;
    default:
        return false;
    }
}

static void advise_on_clock(const hc_answer *answer, hc_error *error)
{
    time_t lead = time(NULL) - answer->date;
    hc_error_append(error, "\n  This machine's clock is wrong");
    if (answer->date)
        hc_error_append(error, ": it is %jd minutes %s the server's", (imaxabs(lead) + 30) / 60,
                        lead > 0 ? "ahead of" : "behind");
}

static void advise(const hc_transfer *transfer, hc_error *error)
{
    const hc_s3_bucket *bucket = transfer->address->bucket;
    if (transfer->result == CURLE_PEER_FAILED_VERIFICATION || transfer->result == CURLE_SSL_CACERT_BADFILE)
        hc_error_append(error, "\n  %s names a file of certificates to trust",
                        bucket ? "AWS_CA_BUNDLE" : "SSL_CERT_FILE");
    else if (transfer->result == CURLE_UNSUPPORTED_PROTOCOL && transfer->answer.code)
        hc_error_append(error, "\n  The server redirects, and only redirects to https:// are followed");
    else if (has_error_code(transfer, "InvalidObjectState"))
        hc_error_append(error, "\n  The object is archived, as in Glacier. Restore it first");
    else if (bucket && has_error_code(transfer, "RequestTimeTooSkewed"))
        advise_on_clock(&transfer->answer, error);
    else if (bucket && (transfer->answer.code == HC_HTTP_FORBIDDEN || has_error_code(transfer, "ExpiredToken")))
        hc_aws_credentials_advise(bucket->settings->credentials, error);
    if (bucket && has_error_code(transfer, "AccessDenied") && !bucket->settings->pays_for_requests)
        hc_error_append(error, "\n  If the bucket is requester-pays, agree to that with AWS_REQUEST_PAYER=requester");
}

hc_status hc_transfer_fail(const hc_transfer *transfer, const char *action, hc_error *error)
{
    hc_error_set(error, "%s: cannot %s: ", hc_show_name(transfer->address->name).text, action);
    hc_view code = error_code(&transfer->answer);
    /* libcurl's detailed messages can quote a URL or a proxy's password, so only its fixed texts are used. */
    if (transfer->result != CURLE_OK)
        hc_error_append(error, "%s", transfer->curl->easy_strerror(transfer->result));
    else if (code.size)
        hc_error_append(error, "the server answers HTTP %ld (%s)", transfer->answer.code, hc_show(code).text);
    else
        hc_error_append(error, "the server answers HTTP %ld", transfer->answer.code);
    advise(transfer, error);
    return HC_IO_FAILED;
}
