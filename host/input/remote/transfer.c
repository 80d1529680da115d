#include "input/remote/transfer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum {
    CONNECT_SECONDS = 15,
    STALL_SECONDS = 30,
    MOST_REDIRECTS = 10,
    RECEIVE_BUFFER_SIZE = 256 << 10,
    LARGEST_BODY = 256 << 20
};

/* Takes the text up to the separator, and the separator, off the front of `rest`. */
static hc_view take_until(hc_view *rest, char separator)
{
    const uint8_t *found = memchr(rest->data, separator, rest->size);
    hc_view front = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    size_t taken = front.size + (found != NULL);
    *rest = (hc_view){rest->data + taken, rest->size - taken};
    return front;
}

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
    take_until(&etag, '"');
    return take_until(&etag, '"');
}

static void take_field(hc_answer *answer, hc_view name, hc_view value)
{
    if (hc_loosely_equals(name, hc_view_of("content-range"))) {
        take_until(&value, ' '); /* bytes FIRST-LAST/SIZE */
        hc_view range = take_until(&value, '/');
        answer->first_byte = number_or(take_until(&range, '-'), HC_UNKNOWN_SIZE);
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
        answer->retry_after = number_or(value, 0);
    }
}

static size_t take_header(char *text, size_t unit, size_t size, void *context)
{
    (void)unit;
    hc_answer *answer = context;
    hc_view line = {(const uint8_t *)text, size};
    while (line.size && line.data[line.size - 1] <= ' ')
        line.size--;
    /* A status line starts afresh: a redirect or a proxy's answer may have come before it. */
    if (hc_view_starts_with(line, hc_view_of("HTTP/"))) {
        take_until(&line, ' ');
        *answer = (hc_answer){.code = (long)number_or(take_until(&line, ' '), 0), .whole_size = HC_UNKNOWN_SIZE};
    } else {
        hc_view name = take_until(&line, ':');
        take_field(answer, name, hc_trim_spaces(line));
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
        bool fits = transfer->body->size < LARGEST_BODY;
        return fits && hc_buffer_append(transfer->body, bytes, size, &ignored) == HC_OK ? size : 0;
    }
    uint8_t *into = is_content ? transfer->into : (uint8_t *)answer->complaint;
    size_t room = (is_content ? transfer->size : sizeof answer->complaint - 1) - answer->received;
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

static hc_status add_header(hc_transfer *transfer, const char *name, const char *value, hc_error *error)
{
    hc_buffer line = {0};
    HC_TRY(hc_buffer_print(&line, error, "%s: %s", name, value));
    struct curl_slist *headers = transfer->curl->slist_append(transfer->headers, (const char *)line.data);
    hc_buffer_free(&line);
    if (!headers)
        return hc_fail_no_memory(error);
    transfer->headers = headers;
    return HC_OK;
}

/* No redirect is followed, since it would carry the session token along. */
static hc_status prepare_for_s3(hc_transfer *transfer, const hc_s3_bucket *bucket, hc_error *error)
{
    const hc_s3_settings *settings = bucket->settings;
    SET(PATH_AS_IS, 1L);
    if (settings->ca_bundle)
        SET(CAINFO, settings->ca_bundle);
    if (!settings->key_id)
        return HC_OK;
    char scope[HC_REGION_SIZE + sizeof "aws:amz::s3"];
    snprintf(scope, sizeof scope, "aws:amz:%s:s3", bucket->region);
    SET(AWS_SIGV4, scope);
    SET(USERNAME, settings->key_id);
    SET(PASSWORD, settings->secret_key);
    HC_TRY(add_header(transfer, "x-amz-content-sha256", SHA256_OF_NOTHING, error));
    if (settings->session_token)
        HC_TRY(add_header(transfer, "x-amz-security-token", settings->session_token, error));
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
    /* A stream stands still whenever its reader does, and a server may think long before it sends one. */
    if (!transfer->streamed) {
        SET(LOW_SPEED_LIMIT, 1L);
        SET(LOW_SPEED_TIME, (long)STALL_SECONDS);
    }
    SET(TCP_KEEPALIVE, 1L);
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, &transfer->answer);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, transfer);
    if (hc_variable("SSL_CERT_FILE"))
        SET(CAINFO, hc_variable("SSL_CERT_FILE"));
    if (transfer->body) {
        transfer->body->size = 0;
    } else {
        char range[sizeof "18446744073709551615-18446744073709551615"];
        snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, transfer->offset, transfer->offset + transfer->size - 1);
        SET(RANGE, range);
    }
    const hc_s3_bucket *bucket = transfer->address->bucket;
    return bucket ? prepare_for_s3(transfer, bucket, error) : prepare_for_web(transfer, error);
}

void hc_transfer_release(hc_transfer *transfer)
{
    transfer->curl->slist_free_all(transfer->headers);
    transfer->headers = NULL;
}

bool hc_transfer_deserves_retry(const hc_transfer *transfer)
{
    static const long busy_codes[] = {408, 429, 500, 502, 503, 504};
    switch (transfer->result) {
    case CURLE_OK:
        for (size_t i = 0; i < HC_LENGTH(busy_codes); i++)
            if (transfer->answer.code == busy_codes[i])
                return true;
        return false;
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

/* Only S3's one-word code is shown: the rest of such a body may repeat a key or a token. */
static hc_view complaint_code(const hc_answer *answer)
{
    const char *tag = strstr(answer->complaint, "<Code>");
    const char *code = tag ? tag + strlen("<Code>") : "";
    size_t size = strspn(code, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return (hc_view){(const uint8_t *)code, code[size] == '<' ? size : 0};
}

static const char *advice_for(const hc_transfer *transfer)
{
    const hc_s3_bucket *bucket = transfer->address->bucket;
    if (transfer->result == CURLE_PEER_FAILED_VERIFICATION || transfer->result == CURLE_SSL_CACERT_BADFILE)
        return bucket ? "\n  AWS_CA_BUNDLE names a file of certificates to trust"
                      : "\n  SSL_CERT_FILE names a file of certificates to trust";
    if (transfer->result == CURLE_UNSUPPORTED_PROTOCOL && transfer->answer.code)
        return "\n  The server redirects, and only redirects to https:// are followed";
    if (!bucket || transfer->answer.code != HC_HTTP_FORBIDDEN)
        return "";
    return bucket->settings->key_id ? "\n  Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, and "
                                      "that they allow s3:GetObject and s3:ListBucket"
                                    : "\n  AWS_ACCESS_KEY_ID is not set. To take it from a profile or a role: "
                                      "eval \"$(aws configure export-credentials --format env)\"";
}

hc_status hc_transfer_fail(const hc_transfer *transfer, const char *action, hc_error *error)
{
    hc_error_set(error, "%s: cannot %s: ", hc_show_name(transfer->address->name).text, action);
    hc_view code = complaint_code(&transfer->answer);
    /* libcurl's detailed messages can quote a URL or a proxy's password, so only its fixed texts are used. */
    if (transfer->result != CURLE_OK)
        hc_error_append(error, "%s", transfer->curl->easy_strerror(transfer->result));
    else if (code.size)
        hc_error_append(error, "the server answers HTTP %ld (%s)", transfer->answer.code, hc_show(code).text);
    else
        hc_error_append(error, "the server answers HTTP %ld", transfer->answer.code);
    hc_error_append(error, "%s", advice_for(transfer));
    return HC_IO_FAILED;
}
