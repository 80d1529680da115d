#include "input/remote/remote.h"

#include <stdlib.h>

#include "input/remote/object.h"
#include "input/remote/s3_object.h"
#include "input/remote/url.h"

struct hc_remote {
    hc_http *http;
    hc_s3_settings s3;   /* read when S3 is first named */
    hc_s3_bucket bucket; /* the last that was listed, in the region that its server named */
};

static hc_status start(hc_remote **remote, hc_error *error)
{
    if (!*remote && !(*remote = calloc(1, sizeof **remote)))
        return hc_fail_no_memory(error);
    return (*remote)->http ? HC_OK : hc_http_create(&(*remote)->http, error);
}

static hc_status locate(hc_remote **remote, const char *url, hc_s3_object *object, hc_error *error)
{
    if (!hc_url_has_scheme(url, "s3://"))
        return hc_fail(error, HC_BAD_USAGE, "of all URLs, only s3:// ones can hold a table or be written to");
    HC_TRY(start(remote, error));
    hc_remote *self = *remote;
    if (!self->s3.credentials)
        HC_TRY(hc_s3_read_settings(&self->s3, error));
    *object = (hc_s3_object){.http = self->http, .name = url};
    HC_TRY(hc_s3_parse(url, &self->s3, &object->bucket, &object->key, error));
    if (strcmp(object->bucket.name, self->bucket.name) == 0)
        object->bucket = self->bucket;
    return HC_OK;
}

void hc_remote_destroy(hc_remote *remote)
{
    if (!remote)
        return;
    hc_http_destroy(remote->http);
    hc_s3_settings_free(&remote->s3);
    free(remote);
}

/* The file's path is decoded, because signers encode the = of key=value folders. */
static hc_status list_web_file(hc_listing *listing, const char *url, const char *name, hc_error *error)
{
    hc_http *http = listing->remote->http;
    char *path;
    HC_TRY(hc_libcurl_decode(hc_http_libcurl(http), name, &path, error));
    hc_buffer encoded = {0};
    hc_status status = hc_url_append(&encoded, url, HC_KEEP_IN_WHOLE_URL, error);
    hc_address address = {.name = path, .url = (const char *)encoded.data};
    hc_probe probe;
    hc_probe_prepare(&probe);
    probe.transfer.address = &address;
    if (status == HC_OK)
        status = hc_http_fetch(http, &probe.transfer, 1, error);
    if (status == HC_OK)
        status = hc_probe_add_file(&probe, http, listing, error);
    hc_buffer_free(&encoded);
    free(path);
    return status;
}

/* Catalogs and Spark name tables in these ways. */
static hc_status refuse_scheme(const char *name, hc_error *error)
{
    const char *rest = strstr(name, "://") + strlen("://");
    hc_error_set(error, "%s: only s3://, https:// and http:// URLs can be read", hc_show_name(name).text);
    if (hc_url_has_scheme(name, "s3a://") || hc_url_has_scheme(name, "s3n://"))
        hc_error_append(error, "\n  Write it as s3://%s", hc_show_name(rest).text);
    else if (hc_url_has_scheme(name, "file:///"))
        hc_error_append(error, "\n  Write it as %s", hc_show_name(rest).text);
    return HC_BAD_USAGE;
}

static hc_status list_named(hc_search *search, const char *url, const char *name, hc_error *error)
{
    if (!hc_url_is_http(url) && !hc_url_has_scheme(url, "s3://"))
        return refuse_scheme(name, error);
    hc_listing *listing = search->listing;
    HC_TRY(start(&listing->remote, error));
    if (hc_url_is_http(url))
        return list_web_file(listing, url, name, error);
    hc_s3_object input;
    HC_TRY(locate(&listing->remote, url, &input, error));
    HC_TRY(hc_s3_list(&input, search, error));
    listing->remote->bucket = input.bucket;
    return HC_OK;
}

hc_status hc_remote_list(hc_search *search, const char *url, hc_error *error)
{
    char *name;
    HC_TRY(hc_url_name(url, &name, error));
    hc_status status = list_named(search, url, name, error);
    free(name);
    return status;
}

hc_status hc_remote_open(const hc_listed_file *file, hc_source **source, hc_error *error)
{
    *source = NULL;
    if (!file->remote->is_stream)
        HC_TRY(hc_object_source_create(file, source, error));
    return *source ? HC_OK : hc_stream_source_create(file, source, error);
}

/* A query may be a signature that changes each time, or may choose the content; and it must not be stored. */
hc_status hc_remote_identity(const hc_listed_file *file, char **identity, hc_error *error)
{
    if (strchr(file->remote->url, '?'))
        return hc_fail(error, HC_BAD_USAGE,
                       "%s: --update cannot tell whether a URL with a query is a file that it has counted\n"
                       "  Name the file by an s3:// URL, or by one without a query",
                       hc_show_name(file->path).text);
    *identity = strdup(file->path);
    return *identity ? HC_OK : hc_fail_no_memory(error);
}

hc_status hc_remote_list_names(hc_remote **remote, const char *folder, hc_names *names, hc_error *error)
{
    hc_s3_object object;
    HC_TRY(locate(remote, folder, &object, error));
    HC_TRY(hc_s3_list_names(&object, names, error));
    (*remote)->bucket = object.bucket;
    return HC_OK;
}

hc_status hc_remote_find_log(hc_remote **remote, const char *folder, hc_log_kind *kind, bool *is_known, hc_error *error)
{
    hc_s3_object object;
    HC_TRY(locate(remote, folder, &object, error));
    return hc_s3_find_log(&object, kind, is_known, error);
}

hc_status hc_remote_open_url(hc_remote **remote, const char *url, hc_source **source, hc_error *error)
{
    hc_s3_object object;
    HC_TRY(locate(remote, url, &object, error));
    return hc_s3_object_open(&object, source, error);
}

hc_status hc_remote_get(hc_remote **remote, const char *url, hc_buffer *bytes, hc_object_version *version,
                        hc_error *error)
{
    hc_s3_object object;
    HC_TRY(locate(remote, url, &object, error));
    return hc_s3_object_get(&object, bytes, version ? version->etag : NULL, error);
}

hc_status hc_remote_put(hc_remote **remote, const char *url, hc_view bytes, hc_object_version *version, hc_error *error)
{
    _Static_assert(sizeof version->etag == HC_VALIDATOR_SIZE, "an ETag is kept whole");
    hc_s3_object object;
    HC_TRY(locate(remote, url, &object, error));
    return hc_s3_object_replace(&object, &bytes, version->etag, error);
}

hc_status hc_remote_remove(hc_remote **remote, const char *url, hc_object_version *version, hc_error *error)
{
    hc_s3_object object;
    HC_TRY(locate(remote, url, &object, error));
    return hc_s3_object_replace(&object, NULL, version->etag, error);
}
