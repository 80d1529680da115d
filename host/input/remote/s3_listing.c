/* A bucket is listed flat, a thousand keys to a request, because asking for each folder would cost a round trip for
 * each. When a page ends inside a folder that is not wanted, the next one starts behind that folder. */
#include "input/remote/s3_listing.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "input/remote/key_glob.h"
#include "input/remote/s3_page.h"
#include "input/search.h"

#define LAST_CHARACTER "\xf4\x8f\xbf\xbf" /* U+10FFFF */

typedef struct s3_lister s3_lister;
typedef hc_status entry_visitor(s3_lister *lister, const hc_s3_entry *entry, hc_error *error);

/* The buffers hold texts, each followed by a zero byte. */
struct s3_lister {
    hc_s3_object *input;
    hc_search *search;
    hc_names *names; /* where there is no search */

    size_t folder_size; /* of the part of each key that the glob is not matched against */
    const char *glob;
    bool saw_key;
    bool was_forbidden;
    bool is_done;       /* the keys that are left cannot matter */
    bool looks_ahead;   /* for a log, once there is a second page */
    hc_buffer unwanted; /* the folder that the last key lay in, if it is not wanted */

    hc_buffer url;
    hc_buffer name;
};

static void free_lister(s3_lister *lister)
{
    hc_buffer_free(&lister->unwanted);
    hc_buffer_free(&lister->url);
    hc_buffer_free(&lister->name);
}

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
    return hc_buffer_print(&lister->name, error, "s3://%s/%.*s", lister->input->bucket.name, (int)size, key);
}

static hc_status fetch_page(s3_lister *lister, const char *prefix, const char *token, const char *start_after,
                            hc_s3_page *page, hc_error *error)
{
    hc_buffer xml = {0};
    hc_address address = {.name = lister->input->name, .bucket = &lister->input->bucket};
    hc_transfer transfer = {.address = &address, .body = &xml};
    hc_status status;
    bool has_followed = false;
    do {
        HC_TRY(hc_s3_listing_url(&lister->input->bucket, prefix, token, start_after, &lister->url, error));
        address.url = text_of(&lister->url);
        status = hc_http_fetch(lister->input->http, &transfer, 1, error);
    } while (status == HC_OK && hc_s3_follow_bucket(&lister->input->bucket, &transfer.answer, &has_followed));

    lister->was_forbidden = transfer.answer.code == HC_HTTP_FORBIDDEN;
    if (status == HC_OK && transfer.answer.code != HC_HTTP_OK)
        status = hc_transfer_fail(&transfer, "list", error);
    if (status == HC_OK) {
        status = hc_s3_page_parse(hc_http_libcurl(lister->input->http), hc_buffer_view(&xml), page, error);
        if (status != HC_OK)
            hc_error_prepend(error, "%s: ", hc_show_name(lister->input->name).text);
    }
    hc_buffer_free(&xml);
    return status;
}

static hc_status visit_page(s3_lister *lister, const char *prefix, const hc_s3_page *page, const char *token,
                            entry_visitor *visit, hc_error *error)
{
    if (token && page->next_token && strcmp(token, page->next_token) == 0)
        return hc_fail(error, HC_IO_FAILED, "%s: the server's listing does not advance",
                       hc_show_name(lister->input->name).text);
    for (size_t i = 0; i < page->count && !lister->is_done; i++)
        if (hc_view_starts_with(hc_view_of(page->entries[i].key), hc_view_of(prefix)))
            HC_TRY(visit(lister, &page->entries[i], error));
    return HC_OK;
}

static hc_status look_for_logs(const s3_lister *outer, const char *key, size_t size, bool whole, bool with_markers,
                               hc_error *error);

/* A table's log may come after millions of its files, which need no listing. */
static hc_status look_ahead(s3_lister *lister, const char *folder, hc_error *error)
{
    lister->looks_ahead = false;
    size_t known = lister->search->tables.count;
    HC_TRY(look_for_logs(lister, folder, strlen(folder), true, false, error));
    lister->is_done = lister->search->tables.count > known;
    return HC_OK;
}

static hc_status visit_keys(s3_lister *lister, const char *prefix, entry_visitor *visit, hc_error *error)
{
    hc_s3_page before = {0};
    hc_buffer skip_to = {0};
    hc_status status = HC_OK;
    lister->unwanted.size = 0;
    lister->is_done = false;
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
        if (status == HC_OK && page.next_token && lister->looks_ahead && !lister->is_done)
            status = look_ahead(lister, prefix, error);
        hc_s3_page_free(&before);
        before = page;
    } while (status == HC_OK && before.next_token && !lister->is_done);
    hc_s3_page_free(&before);
    hc_buffer_free(&skip_to);
    return status;
}

/* The kind of log that `path` starts with, or HC_LOG_KINDS. */
static hc_log_kind log_at(const char *path)
{
    hc_log_kind kind = 0;
    for (; kind < HC_LOG_KINDS; kind++) {
        size_t size = strlen(hc_table_formats[kind].log_name);
        if (strncmp(path, hc_table_formats[kind].log_name, size) == 0 && path[size] == '/')
            break;
    }
    return kind;
}

/* Of the folder that is the first `size` bytes of `key`. */
static hc_status is_wanted_whole(s3_lister *lister, const char *key, size_t size, bool *whole, hc_error *error)
{
    *whole = lister->glob && !*lister->glob;
    if (size <= lister->folder_size || !lister->glob)
        return HC_OK;
    HC_TRY(set_text(&lister->name, key + lister->folder_size, size - lister->folder_size - strlen("/"), "", error));
    *whole = hc_glob_reaches(lister->glob, text_of(&lister->name));
    return HC_OK;
}

/* Tells the search what the key shows of the folder that is its first `size` bytes. */
static hc_status meet_entry(s3_lister *lister, const char *key, size_t size, hc_log_kind *log, hc_error *error)
{
    const char *name = key + size;
    size_t name_size = strcspn(name, "/");
    *log = log_at(name);
    if (*log < HC_LOG_KINDS && fnmatch(hc_table_formats[*log].entry_pattern, name + name_size + 1, 0) != 0)
        *log = HC_LOG_KINDS;
    if (*log == HC_LOG_KINDS && *name != '_')
        return HC_OK;
    bool whole;
    HC_TRY(is_wanted_whole(lister, key, size, &whole, error));
    HC_TRY(set_name(lister, key, size, error));
    if (*log < HC_LOG_KINDS)
        return hc_search_meet_log(lister->search, text_of(&lister->name), *log, whole, error);
    const char *glob = whole ? "" : lister->glob && size == lister->folder_size ? lister->glob : "?";
    return hc_search_meet_name(lister->search, hc_buffer_view(&lister->name),
                               (hc_view){(const uint8_t *)name, name_size}, name[name_size] == '/', glob, error);
}

static hc_status visit_log_entry(s3_lister *lister, const hc_s3_entry *entry, hc_error *error)
{
    hc_log_kind log;
    HC_TRY(meet_entry(lister, entry->key, lister->folder_size, &log, error));
    lister->is_done |= log < HC_LOG_KINDS;
    return HC_OK;
}

/* Lists the folder's logs, and perhaps its markers, apart from its other keys. A policy may allow listing only one
 * prefix, and then what lies beside it stays unknown. */
static hc_status look_for_logs(const s3_lister *outer, const char *key, size_t size, bool whole, bool with_markers,
                               hc_error *error)
{
    static const char *const markers[] = {HC_STARTED_MARKER, HC_COMMITTED_MARKER};
    s3_lister lister = {.input = outer->input, .search = outer->search, .folder_size = size, .glob = whole ? "" : NULL};
    hc_buffer prefix = {0};
    hc_status status = HC_OK;
    for (size_t i = 0; i < HC_LOG_KINDS + with_markers * HC_LENGTH(markers) && status == HC_OK; i++) {
        bool is_log = i < HC_LOG_KINDS;
        prefix.size = 0;
        status = hc_buffer_print(&prefix, error, "%.*s%s%s", (int)size, key,
                                 is_log ? hc_table_formats[i].log_name : markers[i - HC_LOG_KINDS], is_log ? "/" : "");
        if (status == HC_OK)
            status = visit_keys(&lister, text_of(&prefix), visit_log_entry, error);
        if (lister.was_forbidden)
            status = HC_OK;
    }
    hc_buffer_free(&prefix);
    free_lister(&lister);
    return status;
}

/* Looks for a table in the folders above the one that is the first `size` bytes of `key`. */
static hc_status look_above(s3_lister *lister, const char *key, size_t size, hc_error *error)
{
    while (size) {
        const char *slash = memrchr(key, '/', size - 1);
        size_t parent_size = slash ? (size_t)(slash + 1 - key) : 0;
        HC_TRY(set_text(&lister->name, key + parent_size, size - 1 - parent_size, "", error));
        if (!hc_may_be_part_of_table(text_of(&lister->name)))
            break;
        size = parent_size;
        HC_TRY(look_for_logs(lister, key, size, false, false, error));
    }
    return HC_OK;
}

/* Of the folder that is the first `size` bytes of `key`. */
static hc_status judge_folder(s3_lister *lister, const char *key, size_t size, bool *wanted, hc_error *error)
{
    HC_TRY(set_name(lister, key, size, error));
    const char *below_start = text_of(&lister->name) + lister->name.size - size + lister->folder_size;
    *wanted = hc_glob_reaches(lister->glob, below_start);
    if (*wanted && lister->search->filter) {
        hc_view folder = {lister->name.data, lister->name.size - strlen("/")};
        HC_TRY(lister->search->filter->wants(lister->search->filter->context, folder, wanted, error));
        lister->search->filtered |= !*wanted;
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
        /* A folder that may be Iceberg's log is read to its end, since its telling key need not be its first. */
        if (!wanted)
            return log_at(key + parent_size) == HC_LOG_ICEBERG ? HC_OK
                                                               : set_text(&lister->unwanted, key, size, "", error);
        hc_log_kind log;
        HC_TRY(meet_entry(lister, key, size, &log, error));
        if (log < HC_LOG_SPARK_SINK) {
            lister->is_done = size == lister->folder_size;
            return set_text(&lister->unwanted, key, size, "", error);
        }
        const char *slash = strchr(key + size, '/');
        if (!slash)
            break;
        parent_size = size;
        size = (size_t)(slash + 1 - key);
    }
    if (!entry->size || !key[size] || !hc_glob_reaches(lister->glob, key + lister->folder_size))
        return HC_OK;
    HC_TRY(set_name(lister, key, strlen(key), error));
    HC_TRY(hc_s3_object_url(&lister->input->bucket, key, &lister->url, error));
    hc_address address = {text_of(&lister->name), text_of(&lister->url), &lister->input->bucket};
    return hc_object_add_file(lister->input->http, &address, entry->size, entry->etag ? entry->etag : "",
                              lister->search->listing, error);
}

/* Lists the keys that start with `prefix`, and matches `glob` against what follows the prefix's last slash. */
static hc_status search_prefix(s3_lister *lister, const char *prefix, const char *glob, hc_error *error)
{
    const char *slash = strrchr(prefix, '/');
    size_t folder_size = slash ? (size_t)(slash + 1 - prefix) : 0;
    lister->folder_size = folder_size;
    lister->glob = glob;
    lister->looks_ahead = !*glob;
    HC_TRY(visit_keys(lister, prefix, visit_object, error));
    if (!lister->saw_key)
        return HC_OK;
    /* A prefix that ends inside a name has hidden the folder's own log and markers. */
    if (prefix[folder_size])
        HC_TRY(look_for_logs(lister, prefix, folder_size, false, true, error));
    return look_above(lister, prefix, folder_size, error);
}

/* As on a disk, a folder with the very name wins over a glob. */
static hc_status search_folder_or_glob(s3_lister *lister, const char *key, hc_buffer *prefix, hc_error *error)
{
    size_t size = strlen(key);
    HC_TRY(set_text(prefix, key, size, size && key[size - 1] != '/' ? "/" : "", error));
    HC_TRY(search_prefix(lister, text_of(prefix), "", error));
    size_t fixed = strcspn(key, HC_GLOB_CHARACTERS);
    if (lister->saw_key || !key[fixed])
        return HC_OK;
    HC_TRY(set_text(prefix, key, fixed, "", error));
    const char *slash = memrchr(key, '/', fixed);
    return search_prefix(lister, text_of(prefix), slash ? slash + 1 : key, error);
}

/* The object is tried first, since reading it needs no right to list. An empty one may only mark a folder. */
static hc_status list_key(s3_lister *lister, const char *key, hc_buffer *url, hc_buffer *prefix, hc_error *error)
{
    if (!*key || key[strlen(key) - 1] == '/')
        return search_folder_or_glob(lister, key, prefix, error);
    hc_address address;
    hc_probe probe;
    hc_probe_prepare(&probe);
    HC_TRY(hc_s3_object_request(lister->input, url, &address, &probe.transfer, error));
    if (!hc_probe_found_content(&probe)) {
        hc_status status = search_folder_or_glob(lister, key, prefix, error);
        if (lister->saw_key || strpbrk(key, HC_GLOB_CHARACTERS) || (status != HC_OK && !lister->was_forbidden))
            return status;
        /* A bucket has no empty folders. */
        if (status == HC_OK && lister->search->may_be_empty)
            return HC_OK;
    }
    return hc_probe_add_file(&probe, lister->input->http, lister->search->listing, error);
}

hc_status hc_s3_list(hc_s3_object *input, hc_search *search, hc_error *error)
{
    s3_lister lister = {.input = input, .search = search};
    hc_buffer object_url = {0};
    hc_buffer prefix = {0};
    hc_status status = list_key(&lister, input->key, &object_url, &prefix, error);
    hc_buffer_free(&object_url);
    hc_buffer_free(&prefix);
    free_lister(&lister);
    return status;
}

static hc_status visit_name(s3_lister *lister, const hc_s3_entry *entry, hc_error *error)
{
    const char *name = entry->key + lister->folder_size;
    const char *slash = strchr(name, '/');
    lister->unwanted.size = 0;
    if (slash)
        return set_text(&lister->unwanted, entry->key, (size_t)(slash + 1 - entry->key), "", error);
    return *name ? hc_names_add(lister->names, hc_view_of(name), error) : HC_OK;
}

hc_status hc_s3_list_names(hc_s3_object *folder, hc_names *names, hc_error *error)
{
    hc_buffer prefix = {0};
    size_t size = strlen(folder->key);
    HC_TRY(set_text(&prefix, folder->key, size, size && folder->key[size - 1] != '/' ? "/" : "", error));
    s3_lister lister = {.input = folder, .names = names, .folder_size = prefix.size};
    hc_status status = visit_keys(&lister, text_of(&prefix), visit_name, error);
    hc_buffer_free(&prefix);
    free_lister(&lister);
    return status;
}
