#include "input/remote/s3_object.h"

#include <stdio.h>
#include <stdlib.h>

bool hc_s3_follow_bucket(hc_s3_bucket *bucket, const hc_answer *answer, bool *has_followed)
{
    if (*has_followed || hc_answer_is_content(answer))
        return false;
    return *has_followed = hc_s3_move_bucket(bucket, answer->region);
}

hc_status hc_s3_object_request(hc_s3_object *object, hc_buffer *url, hc_address *address, hc_transfer *transfer,
                               hc_error *error)
{
    transfer->address = address;
    bool has_followed = false;
    do {
        HC_TRY(hc_s3_object_url(&object->bucket, object->key, url, error));
        *address = (hc_address){object->name, (const char *)url->data, &object->bucket};
        HC_TRY(hc_http_fetch(object->http, transfer, 1, error));
    } while (hc_s3_follow_bucket(&object->bucket, &transfer->answer, &has_followed));
    return HC_OK;
}

hc_status hc_s3_object_open(hc_s3_object *object, hc_source **source, hc_error *error)
{
    HC_SCOPED(hc_buffer) url = {0};
    hc_address address;
    hc_probe probe;
    hc_probe_prepare(&probe);
    hc_listing one = {0};
    hc_status status = hc_s3_object_request(object, &url, &address, &probe.transfer, error);
    if (status == HC_OK)
        status = hc_probe_add_file(&probe, object->http, &one, error);
    if (status == HC_OK)
        status = hc_object_source_adopt(one.files, object->name, source, error);
    else if (one.count)
        hc_listed_file_free(one.files);
    free(one.files);
    return status;
}

hc_status hc_s3_object_get(hc_s3_object *object, hc_buffer *bytes, char *etag, hc_error *error)
{
    HC_SCOPED(hc_buffer) url = {0};
    hc_address address;
    uint8_t first_byte;
    hc_transfer transfer = {.body = bytes, .size = sizeof first_byte, .into = &first_byte};
    HC_TRY(hc_s3_object_request(object, &url, &address, &transfer, error));
    const hc_answer *answer = &transfer.answer;
    bool exists = hc_answer_is_content(answer);
    /* An empty object has no first byte. */
    if (!bytes && answer->code == HC_HTTP_BAD_RANGE) {
        HC_SCOPED(hc_buffer) nothing = {0};
        return hc_s3_object_get(object, &nothing, etag, error);
    }
    if (!exists && (!etag || answer->code != HC_HTTP_NOT_FOUND))
        return hc_transfer_fail(&transfer, "open", error);
    if (etag && exists && !*answer->etag)
        return hc_fail(error, HC_IO_FAILED, "%s: the server gives no ETag, without which a write could undo another's",
                       hc_show_name(object->name).text);
    if (etag)
        snprintf(etag, HC_VALIDATOR_SIZE, "%s", exists ? answer->etag : "");
    return HC_OK;
}

/* If the answer to a write is lost, its second attempt finds the condition broken by the first. */
static hc_status check_conflict(hc_s3_object *object, const hc_view *bytes, char *etag, hc_error *error)
{
    HC_SCOPED(hc_buffer) found = {0};
    char found_etag[HC_VALIDATOR_SIZE] = "";
    HC_TRY(hc_s3_object_get(object, &found, found_etag, error));
    bool is_as_wanted = bytes ? *found_etag && hc_view_equals(hc_buffer_view(&found), *bytes) : !*found_etag;
    if (!is_as_wanted)
        return hc_fail(error, HC_IO_FAILED, "%s: another run has written it meanwhile, and it is left so\n  Run again",
                       hc_show_name(object->name).text);
    memcpy(etag, found_etag, sizeof found_etag);
    return HC_OK;
}

hc_status hc_s3_object_replace(hc_s3_object *object, const hc_view *bytes, char *etag, hc_error *error)
{
    if (!bytes && !*etag)
        return HC_OK;
    HC_SCOPED(hc_buffer) url = {0};
    hc_address address;
    char condition[HC_VALIDATOR_SIZE + sizeof "if-match:\"\""] = "if-none-match:*";
    if (*etag)
        snprintf(condition, sizeof condition, "if-match:\"%s\"", etag);
    uint8_t ignored;
    hc_transfer transfer = {.method = bytes ? "PUT" : "DELETE",
                            .payload = bytes ? *bytes : (hc_view){0},
                            .header = condition,
                            .into = &ignored};
    HC_TRY(hc_s3_object_request(object, &url, &address, &transfer, error));
    long code = transfer.answer.code;
    if (code == HC_HTTP_CONDITION_FAILED || (code == HC_HTTP_NOT_FOUND && *etag))
        return check_conflict(object, bytes, etag, error);
    if (code != HC_HTTP_OK && code != HC_HTTP_NO_CONTENT)
        return hc_transfer_fail(&transfer, bytes ? "write" : "remove", error);
    snprintf(etag, HC_VALIDATOR_SIZE, "%s", bytes ? transfer.answer.etag : "");
    return HC_OK;
}
