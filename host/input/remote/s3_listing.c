/* A bucket is listed flat, a thousand keys to a request, because asking for each folder would cost a round trip for
 * each. When a page ends inside a folder that is not wanted, the next one starts behind that folder. */
#include "input/remote/s3_listing.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "input/remote/key_glob.h"
#include "input/remote/object.h"
#include "input/remote/s3_page.h"
#include "input/table_folder.h"

#define LAST_CHARACTER "\xf4\x8f\xbf\xbf" /* U+10FFFF */

typedef struct s3_lister s3_lister;
typedef hc_status entry_visitor(s3_lister *lister, const hc_s3_entry *entry, hc_error *error);

/* The buffers hold texts, each followed by a zero byte. */
struct s3_lister {
    hc_http *http;
    hc_s3_bucket bucket;
    const char *input;
    const hc_folder_filter *filter;
    hc_listing *listing;
    bool *filtered;

    size_t folder_size; /* of the part of each key that the glob is not matched against */
    const char *glob;
    bool saw_key;
    bool was_forbidden;
    hc_buffer unwanted; /* the folder that the last key lay in, if it is not wanted */

    hc_buffer url;
    hc_buffer name;
};

static const char *text_of(const hc_buffer *buffer)
{
    return buffer->size ? (const char *)buffer->data : "";
}

static hc_status set_text(hc_buffer *buffer, const char *start, size_t size, const char *end, hc_error *error)
{
    buffer->size = 0;
    return hc_buffer_print(buffer, error, "%.*s%s", (int)size, start, end);
}

static hc_status set_name(s3_lister *lister, const char *key, size_t size, hc_error *error)
{
    lister->name.size = 0;
    return hc_buffer_print(&lister->name, error, "s3://%s/%.*s", lister->bucket.name, (int)size, key);
}

/* S3 refuses a request for the wrong region, and names the right one. */
static bool follow_bucket(s3_lister *lister, const hc_answer *answer, bool *has_followed)
{
    if (*has_followed || hc_answer_is_content(answer))
        return false;
    return *has_followed = hc_s3_move_bucket(&lister->bucket, answer->region);
}

static hc_status fetch_page(s3_lister *lister, const char *prefix, const char *token, const char *start_after,
                            hc_s3_page *page, hc_error *error)
{
    hc_buffer xml = {0};
    hc_address address = {.name = lister->input, .bucket = &lister->bucket};
    hc_transfer transfer = {.address = &address, .body = &xml};
    hc_status status;
    bool has_followed = false;
    do {
        HC_TRY(hc_s3_listing_url(&lister->bucket, prefix, token, start_after, &lister->url, error));
        address.url = text_of(&lister->url);
        status = hc_http_fetch(lister->http, &transfer, 1, error);
    } while (status == HC_OK && follow_bucket(lister, &transfer.answer, &has_followed));

    lister->was_forbidden = transfer.answer.code == HC_HTTP_FORBIDDEN;
    if (status == HC_OK && transfer.answer.code != HC_HTTP_OK)
        status = hc_transfer_fail(&transfer, "list", error);
    if (status == HC_OK) {
        status = hc_s3_page_parse(hc_http_libcurl(lister->http), hc_buffer_view(&xml), page, error);
        if (status != HC_OK)
            hc_error_prepend(error, "%s: ", hc_show_name(lister->input).text);
    }
    hc_buffer_free(&xml);
    return status;
}

static hc_status visit_page(s3_lister *lister, const char *prefix, const hc_s3_page *page, const char *token,
                            entry_visitor *visit, hc_error *error)
{
    if (token && page->next_token && strcmp(token, page->next_token) == 0)
        return hc_fail(error, HC_IO_FAILED, "%s: the server's listing does not advance",
                       hc_show_name(lister->input).text);
    for (size_t i = 0; i < page->count; i++)
        if (hc_view_starts_with(hc_view_of(page->entries[i].key), hc_view_of(prefix)))
            HC_TRY(visit(lister, &page->entries[i], error));
    return HC_OK;
}

static hc_status visit_keys(s3_lister *lister, const char *prefix, entry_visitor *visit, hc_error *error)
{
    hc_s3_page before = {0};
    hc_buffer skip_to = {0};
    hc_status status = HC_OK;
    lister->unwanted.size = 0;
    do {
        /* Only ever forward, so that a server which ignores start-after cannot make this endless. */
        bool skips = strcmp(text_of(&lister->unwanted), text_of(&skip_to)) > 0;
        if (skips)
            status = set_text(&skip_to, text_of(&lister->unwanted), lister->unwanted.size, LAST_CHARACTER, error);
        const char *token = skips ? NULL : before.next_token;
        hc_s3_page page = {0};
        if (status == HC_OK)
            status = fetch_page(lister, prefix, token, skips ? text_of(&skip_to) : NULL, &page, error);
        if (status == HC_OK)
            status = visit_page(lister, prefix, &page, token, visit, error);
        hc_s3_page_free(&before);
        before = page;
    } while (status == HC_OK && before.next_token);
    hc_s3_page_free(&before);
    hc_buffer_free(&skip_to);
    return status;
}

/* The format whose log `path` starts with, or NULL. */
static const hc_table_format *log_at(const char *path)
{
    for (size_t i = 0; i < HC_LENGTH(hc_table_formats); i++) {
        size_t size = strlen(hc_table_formats[i].log_name);
        if (strncmp(path, hc_table_formats[i].log_name, size) == 0 && path[size] == '/')
            return &hc_table_formats[i];
    }
    return NULL;
}

/* Fails if the key is in the log of a table whose folder is its first `size` bytes. */
static hc_status refuse_log_entry(s3_lister *lister, const char *key, size_t size, hc_error *error)
{
    const hc_table_format *format = log_at(key + size);
    if (!format || fnmatch(format->entry_pattern, key + size + strlen(format->log_name) + 1, 0) != 0)
        return HC_OK;
    HC_TRY(set_name(lister, key, size, error));
    return hc_fail_table_folder(text_of(&lister->name), format, error);
}

static hc_status visit_log_entry(s3_lister *lister, const hc_s3_entry *entry, hc_error *error)
{
    return refuse_log_entry(lister, entry->key, lister->folder_size, error);
}

/* A policy may allow listing only one prefix, and then what lies beside it stays unknown. */
static hc_status refuse_table_folder(s3_lister *lister, const char *key, size_t size, hc_error *error)
{
    hc_buffer log = {0};
    hc_status status = HC_OK;
    lister->folder_size = size;
    for (size_t i = 0; i < HC_LENGTH(hc_table_formats) && status == HC_OK; i++) {
        log.size = 0;
        HC_TRY(hc_buffer_print(&log, error, "%.*s%s/", (int)size, key, hc_table_formats[i].log_name));
        status = visit_keys(lister, text_of(&log), visit_log_entry, error);
        if (lister->was_forbidden)
            status = HC_OK;
    }
    hc_buffer_free(&log);
    return status;
}

/* Looks for a table in the folders above the one that is the first `size` bytes of `key`. */
static hc_status refuse_part_of_table(s3_lister *lister, const char *key, size_t size, hc_error *error)
{
    while (size) {
        const char *slash = memrchr(key, '/', size - 1);
        size_t parent_size = slash ? (size_t)(slash + 1 - key) : 0;
        HC_TRY(set_text(&lister->name, key + parent_size, size - 1 - parent_size, "", error));
        if (!hc_may_be_part_of_table(text_of(&lister->name)))
            break;
        size = parent_size;
        HC_TRY(refuse_table_folder(lister, key, size, error));
    }
    return HC_OK;
}

/* Of the folder that is the first `size` bytes of `key`. */
static hc_status judge_folder(s3_lister *lister, const char *key, size_t size, bool *wanted, hc_error *error)
{
    HC_TRY(set_name(lister, key, size, error));
    const char *below_start = text_of(&lister->name) + lister->name.size - size + lister->folder_size;
    *wanted = hc_glob_reaches(lister->glob, below_start);
    if (*wanted && lister->filter) {
        hc_view folder = {lister->name.data, lister->name.size - strlen("/")};
        HC_TRY(lister->filter->wants(lister->filter->context, folder, wanted, error));
        *lister->filtered |= !*wanted;
    }
    return HC_OK;
}

static hc_status visit_object(s3_lister *lister, const hc_s3_entry *entry, hc_error *error)
{
    const char *key = entry->key;
    lister->saw_key = true;
    if (lister->unwanted.size && hc_view_starts_with(hc_view_of(key), hc_buffer_view(&lister->unwanted)))
        return HC_OK;
    lister->unwanted.size = 0;
    size_t size = lister->folder_size;
    for (size_t parent_size = size;;) {
        bool wanted;
        HC_TRY(judge_folder(lister, key, size, &wanted, error));
        /* A folder that may be a log is read to its end, since its telling key need not be its first. */
        if (!wanted)
            return log_at(key + parent_size) ? HC_OK : set_text(&lister->unwanted, key, size, "", error);
        HC_TRY(refuse_log_entry(lister, key, size, error));
        const char *slash = strchr(key + size, '/');
        if (!slash)
            break;
        parent_size = size;
        size = (size_t)(slash + 1 - key);
    }
    if (!entry->size || !key[size] || !hc_glob_reaches(lister->glob, key + lister->folder_size))
        return HC_OK;
    HC_TRY(set_name(lister, key, strlen(key), error));
    HC_TRY(hc_s3_object_url(&lister->bucket, key, &lister->url, error));
    hc_address address = {text_of(&lister->name), text_of(&lister->url), &lister->bucket};
    return hc_object_add_file(lister->http, &address, entry->size, entry->etag ? entry->etag : "", lister->listing,
                              error);
}

/* Lists the keys that start with `prefix`, and matches `glob` against what follows the prefix's last slash. */
static hc_status search(s3_lister *lister, const char *prefix, const char *glob, hc_error *error)
{
    const char *slash = strrchr(prefix, '/');
    size_t folder_size = slash ? (size_t)(slash + 1 - prefix) : 0;
    lister->folder_size = folder_size;
    lister->glob = glob;
    HC_TRY(visit_keys(lister, prefix, visit_object, error));
    if (!lister->saw_key)
        return HC_OK;
    /* A prefix that ends inside a name has hidden the folder's own log. */
    if (prefix[folder_size])
        HC_TRY(refuse_table_folder(lister, prefix, folder_size, error));
    return refuse_part_of_table(lister, prefix, folder_size, error);
}

/* As on a disk, a folder with the very name wins over a glob. */
static hc_status search_folder_or_glob(s3_lister *lister, const char *key, hc_buffer *prefix, hc_error *error)
{
    size_t size = strlen(key);
    HC_TRY(set_text(prefix, key, size, size && key[size - 1] != '/' ? "/" : "", error));
    HC_TRY(search(lister, text_of(prefix), "", error));
    size_t fixed = strcspn(key, HC_GLOB_CHARACTERS);
    if (lister->saw_key || !key[fixed])
        return HC_OK;
    HC_TRY(set_text(prefix, key, fixed, "", error));
    const char *slash = memrchr(key, '/', fixed);
    return search(lister, text_of(prefix), slash ? slash + 1 : key, error);
}

static hc_status probe_object(s3_lister *lister, const char *key, hc_buffer *url, hc_address *address, hc_probe *probe,
                              hc_error *error)
{
    bool has_followed = false;
    do {
        HC_TRY(hc_s3_object_url(&lister->bucket, key, url, error));
        address->url = text_of(url);
        HC_TRY(hc_probe_send(lister->http, address, probe, error));
    } while (follow_bucket(lister, &probe->transfer.answer, &has_followed));
    return HC_OK;
}

/* The object is tried first, since reading it needs no right to list. An empty one may only mark a folder. */
static hc_status list_key(s3_lister *lister, const char *key, hc_buffer *url, hc_buffer *prefix, hc_error *error)
{
    if (!*key || key[strlen(key) - 1] == '/')
        return search_folder_or_glob(lister, key, prefix, error);
    hc_address address = {.name = lister->input, .bucket = &lister->bucket};
    hc_probe probe;
    HC_TRY(probe_object(lister, key, url, &address, &probe, error));
    if (!hc_probe_found_content(&probe)) {
        hc_status status = search_folder_or_glob(lister, key, prefix, error);
        if (lister->saw_key || strpbrk(key, HC_GLOB_CHARACTERS) || (status != HC_OK && !lister->was_forbidden))
            return status;
    }
    return hc_probe_add_file(&probe, lister->http, lister->listing, error);
}

hc_status hc_s3_list(hc_http *http, const hc_s3_settings *settings, const char *url, const hc_folder_filter *filter,
                     hc_listing *listing, bool *filtered, hc_error *error)
{
    s3_lister lister = {.http = http, .input = url, .filter = filter, .listing = listing, .filtered = filtered};
    const char *key;
    HC_TRY(hc_s3_parse(url, settings, &lister.bucket, &key, error));
    hc_buffer object_url = {0};
    hc_buffer prefix = {0};
    hc_status status = list_key(&lister, key, &object_url, &prefix, error);
    hc_buffer *buffers[] = {&object_url, &prefix, &lister.unwanted, &lister.url, &lister.name};
    for (size_t i = 0; i < HC_LENGTH(buffers); i++)
        hc_buffer_free(buffers[i]);
    return status;
}
