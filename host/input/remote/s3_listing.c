/* A bucket is listed flat, a thousand keys to a request, because asking for each folder would cost a round trip for
 * each. When a page ends inside a folder that is not wanted, the next one starts behind that folder. */
#include "input/remote/s3_object.h"

#include "base/parallel.h"
#include "input/remote/s3_page.h"
#include "input/search.h"

#define LAST_CHARACTER "\xf4\x8f\xbf\xbf" /* U+10FFFF */

enum {
    LARGEST_PAGE = 256 << 20
};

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
    bool is_done;      /* the keys that are left cannot matter */
    bool looks_ahead;  /* for a log, once there is a second page */
    bool is_unordered; /* so no folder can be leapt over */
    hc_buffer last_key;
    hc_buffer unwanted; /* the folder that the last key lay in, if it is not wanted */

    hc_buffer url;
    hc_buffer name;
};

static void s3_lister_free(s3_lister *lister)
{
    hc_buffer_free(&lister->last_key);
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
    HC_SCOPED(hc_buffer) xml = {0};
    hc_address address = {.name = lister->input->name, .bucket = &lister->input->bucket};
    hc_transfer transfer = {.address = &address, .body = &xml, .largest_body = LARGEST_PAGE};
    bool has_followed = false;
    do {
        HC_TRY(hc_s3_listing_url(&lister->input->bucket, prefix, token, start_after, &lister->url, error));
        address.url = text_of(&lister->url);
        hc_status status = hc_http_fetch(lister->input->http, &transfer, 1, error);
        lister->was_forbidden = transfer.answer.code == HC_HTTP_FORBIDDEN;
        HC_TRY(status);
    } while (hc_s3_follow_bucket(&lister->input->bucket, &transfer.answer, &has_followed));
    if (transfer.answer.code != HC_HTTP_OK)
        return hc_transfer_fail(&transfer, "list", error);
    return hc_at_path(hc_s3_page_parse(hc_http_libcurl(lister->input->http), hc_buffer_view(&xml), page, error),
                      lister->input->name, error);
}

static hc_status visit_page(s3_lister *lister, const char *prefix, const hc_s3_page *page, const char *token,
                            entry_visitor *visit, hc_error *error)
{
    if (token && page->next_token && strcmp(token, page->next_token) == 0)
        return hc_fail(error, HC_IO_FAILED, "%s: the server's listing does not advance",
                       hc_show_name(lister->input->name).text);
    for (size_t i = 0; i < page->count; i++)
        lister->is_unordered |=
            strcmp(page->entries[i].key, i ? page->entries[i - 1].key : text_of(&lister->last_key)) < 0;
    if (page->count)
        HC_TRY(set_text(&lister->last_key, "", 0, page->entries[page->count - 1].key, error));
    for (size_t i = 0; i < page->count && !lister->is_done; i++)
        if (hc_starts_with(page->entries[i].key, prefix))
            HC_TRY(visit(lister, &page->entries[i], error));
    return HC_OK;
}

/* A table's log may come after millions of its files, which need no listing. */
static hc_status look_ahead(s3_lister *lister, const char *prefix, hc_error *error)
{
    lister->looks_ahead = false;
    hc_s3_object folder = *lister->input;
    folder.key = prefix;
    hc_log_kind kind;
    bool is_known;
    HC_TRY(hc_s3_find_log(&folder, &kind, &is_known, error));
    HC_TRY(set_name(lister, prefix, strlen(prefix), error));
    return hc_search_meet_log(lister->search, text_of(&lister->name), kind, true, &lister->is_done, error);
}

static hc_status visit_keys(s3_lister *lister, const char *prefix, entry_visitor *visit, hc_error *error)
{
    HC_SCOPED(hc_s3_page) page = {0};
    HC_SCOPED(hc_buffer) skip_to = {0};
    lister->unwanted.size = lister->last_key.size = 0;
    lister->is_done = false;
    do {
        /* Only ever forward, so that a server which ignores start-after cannot make this endless. */
        bool skips = !lister->is_unordered && strcmp(text_of(&lister->unwanted), text_of(&skip_to)) > 0;
        if (skips)
            HC_TRY(set_text(&skip_to, text_of(&lister->unwanted), lister->unwanted.size, LAST_CHARACTER, error));
        HC_SCOPED(hc_s3_page) before = page;
        page = (hc_s3_page){0};
        const char *token = skips ? NULL : before.next_token;
        HC_TRY(fetch_page(lister, prefix, token, skips ? text_of(&skip_to) : NULL, &page, error));
        HC_TRY(visit_page(lister, prefix, &page, token, visit, error));
        if (page.next_token && lister->looks_ahead && !lister->is_done)
            HC_TRY(look_ahead(lister, prefix, error));
    } while (page.next_token && !lister->is_done);
    return HC_OK;
}

static hc_status set_folder(hc_buffer *prefix, const char *key, hc_error *error)
{
    size_t size = strlen(key);
    return set_text(prefix, key, size, size && key[size - 1] != '/' ? "/" : "", error);
}

typedef struct {
    const hc_s3_object *folder;
    bool is_found[HC_LOG_KINDS];
    bool is_forbidden[HC_LOG_KINDS];
} log_finder;

static hc_status visit_log_entry(s3_lister *lister, const hc_s3_entry *entry, hc_error *error)
{
    (void)error;
    lister->is_done = hc_log_of_entry(entry->key + lister->folder_size) < HC_LOG_KINDS;
    return HC_OK;
}

static hc_status look_for_log(void *context, size_t kind, size_t thread, hc_error *error)
{
    (void)thread;
    log_finder *finder = context;
    hc_s3_object folder = *finder->folder;
    HC_SCOPED(hc_buffer) prefix = {0};
    HC_TRY(set_folder(&prefix, folder.key, error));
    HC_SCOPED(s3_lister) lister = {.input = &folder, .folder_size = prefix.size};
    HC_TRY(hc_buffer_print(&prefix, error, "%s/", hc_table_formats[kind].log_name));
    hc_status status = visit_keys(&lister, text_of(&prefix), visit_log_entry, error);
    finder->is_found[kind] = lister.is_done;
    finder->is_forbidden[kind] = lister.was_forbidden;
    return lister.was_forbidden ? HC_OK : status;
}

hc_status hc_s3_find_log(const hc_s3_object *folder, hc_log_kind *kind, bool *is_known, hc_error *error)
{
    log_finder finder = {.folder = folder};
    HC_TRY(hc_parallel_for(HC_LOG_KINDS, HC_LOG_KINDS, look_for_log, &finder, error));
    *is_known = true;
    for (*kind = 0; *kind < HC_LOG_KINDS && !finder.is_found[*kind]; ++*kind)
        *is_known &= !finder.is_forbidden[*kind];
    *is_known |= *kind < HC_LOG_KINDS;
    return HC_OK;
}

/* Of the folder that is the first `size` bytes of `key`. */
static hc_status is_wanted_whole(s3_lister *lister, const char *key, size_t size, bool *whole, hc_error *error)
{
    *whole = !*lister->glob;
    if (size <= lister->folder_size)
        return HC_OK;
    HC_TRY(set_text(&lister->name, key + lister->folder_size, size - lister->folder_size - strlen("/"), "", error));
    *whole = hc_glob_reaches(lister->glob, text_of(&lister->name));
    return HC_OK;
}

/* Tells the search what the key shows of the folder that is its first `size` bytes. */
static hc_status meet_entry(s3_lister *lister, const char *key, size_t size, bool *is_table, hc_error *error)
{
    const char *name = key + size;
    size_t name_size = strcspn(name, "/");
    hc_log_kind log = hc_log_of_entry(name);
    bool whole = false;
    if (log < HC_LOG_KINDS)
        HC_TRY(is_wanted_whole(lister, key, size, &whole, error));
    HC_TRY(set_name(lister, key, size, error));
    HC_TRY(hc_search_meet_log(lister->search, text_of(&lister->name), log, whole, is_table, error));
    return hc_search_meet_name(lister->search, hc_buffer_view(&lister->name),
                               (hc_view){(const uint8_t *)name, name_size}, name[name_size] == '/', error);
}

static hc_status visit_marker(s3_lister *lister, const hc_s3_entry *entry, hc_error *error)
{
    bool is_table;
    return meet_entry(lister, entry->key, lister->folder_size, &is_table, error);
}

/* A server that forbids this also hides the folder's logs, and the listing stops for that. */
static hc_status look_for_markers(s3_lister *lister, const char *key, hc_error *error)
{
    static const char *const markers[] = {HC_STARTED_MARKER, HC_COMMITTED_MARKER};
    hc_buffer prefix = {0};
    hc_status status = HC_OK;
    for (size_t i = 0; i < HC_LENGTH(markers) && status == HC_OK; i++) {
        status = set_text(&prefix, key, lister->folder_size, markers[i], error);
        if (status == HC_OK)
            status = visit_keys(lister, text_of(&prefix), visit_marker, error);
    }
    hc_buffer_free(&prefix);
    return lister->was_forbidden ? HC_OK : status;
}

/* Of the folder that is the first `size` bytes of `key`. */
static hc_status judge_folder(s3_lister *lister, const char *key, size_t size, bool *wanted, hc_error *error)
{
    HC_TRY(set_name(lister, key, size, error));
    const char *below_start = text_of(&lister->name) + lister->name.size - size + lister->folder_size;
    *wanted = hc_glob_reaches(lister->glob, below_start);
    lister->name.data[lister->name.size - strlen("/")] = '\0';
    return *wanted ? hc_search_wants_folder(lister->search, text_of(&lister->name), wanted, error) : HC_OK;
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
            return hc_starts_with(key + parent_size, "metadata/") ? HC_OK
                                                                  : set_text(&lister->unwanted, key, size, "", error);
        bool is_table;
        HC_TRY(meet_entry(lister, key, size, &is_table, error));
        if (is_table) {
            lister->is_done = size == lister->folder_size;
            return set_text(&lister->unwanted, key, size, "", error);
        }
        const char *slash = strchr(key + size, '/');
        if (!slash)
            break;
        parent_size = size;
        size = (size_t)(slash + 1 - key);
    }
    if (!hc_search_wants_file(lister->search, key, entry->size) || !key[size] ||
        !hc_glob_reaches(lister->glob, key + lister->folder_size))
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
    HC_TRY(set_name(lister, prefix, folder_size, error));
    if (!(lister->search->root = strdup(text_of(&lister->name))))
        return hc_fail_no_memory(error);
    /* A prefix that ends inside a name has hidden the folder's own logs and markers. */
    lister->search->saw_roots_logs = !prefix[folder_size];
    return prefix[folder_size] ? look_for_markers(lister, prefix, error) : HC_OK;
}

/* As on a disk, a folder with the very name wins over a glob. */
static hc_status search_folder_or_glob(s3_lister *lister, const char *key, hc_buffer *prefix, hc_error *error)
{
    HC_TRY(set_folder(prefix, key, error));
    HC_TRY(search_prefix(lister, text_of(prefix), "", error));
    size_t fixed = strcspn(key, HC_GLOB_CHARACTERS);
    if (lister->saw_key || !key[fixed])
        return HC_OK;
    HC_TRY(set_text(prefix, key, fixed, "", error));
    const char *slash = memrchr(key, '/', fixed);
    return search_prefix(lister, text_of(prefix), slash ? slash + 1 : key, error);
}

/* The object is tried first, since reading it needs no right to list. An empty one may only mark a folder. */
static hc_status list_key(s3_lister *lister, const char *key, hc_error *error)
{
    HC_SCOPED(hc_buffer) url = {0};
    HC_SCOPED(hc_buffer) prefix = {0};
    if (!*key || key[strlen(key) - 1] == '/')
        return search_folder_or_glob(lister, key, &prefix, error);
    hc_address address;
    hc_probe probe;
    hc_probe_prepare(&probe);
    HC_TRY(hc_s3_object_request(lister->input, &url, &address, &probe.transfer, error));
    if (!hc_probe_found_content(&probe)) {
        hc_status status = search_folder_or_glob(lister, key, &prefix, error);
        if (lister->saw_key || strpbrk(key, HC_GLOB_CHARACTERS) || (status != HC_OK && !lister->was_forbidden))
            return status;
        /* A bucket has no empty folders. */
        if (status == HC_OK && lister->search->options->may_be_empty)
            return HC_OK;
    }
    return hc_probe_add_file(&probe, lister->input->http, lister->search->listing, error);
}

hc_status hc_s3_list(hc_s3_object *input, hc_search *search, hc_error *error)
{
    HC_SCOPED(s3_lister) lister = {.input = input, .search = search};
    return list_key(&lister, input->key, error);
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
    HC_SCOPED(hc_buffer) prefix = {0};
    HC_TRY(set_folder(&prefix, folder->key, error));
    HC_SCOPED(s3_lister) lister = {.input = folder, .names = names, .folder_size = prefix.size};
    HC_TRY(visit_keys(&lister, text_of(&prefix), visit_name, error));
    hc_names_sort(names);
    return HC_OK;
}
