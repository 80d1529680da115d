/* Files that were reached from within a table or a Spark sink, so that no search has met its log. */

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/listing/steps.h"
#include "input/remote/remote.h"
#include "input/remote/storage.h"
#include "input/remote/url.h"

/* The nearest log at or above a folder. */
typedef struct {
    char start[PATH_MAX]; /* that folder, without links and without a closing slash */
    size_t size;          /* how much of it is the folder that has the log */
    hc_log_kind kind;
    bool is_near;    /* only partition folders, or Iceberg's "data", lie in between */
    bool is_unknown; /* the server forbids the listing of a near folder */
} enclosure;

/* Tables also keep data in folders of any name, such as Delta's random prefixes. There, a file's own name tells: every
 * writer puts a UUID in it. */
static bool has_uuid(const char *path)
{
    return fnmatch("*" HC_UUID_GLOB "*", basename(path), 0) == 0;
}

/* Trino gives its files no ending. */
static bool may_be_parquet(const char *path)
{
    const char *name = basename(path);
    return strstr(name, ".parq") || !strchr(name, '.');
}

static bool may_be_sparks(const char *path)
{
    return hc_starts_with(basename(path), "part-");
}

static bool is_usual_in_table(const char *name)
{
    return strchr(name, '=') || strcmp(name, "data") == 0 || strcmp(name, "_change_data") == 0;
}

/* False if the folder cannot be found; whoever opens its files reports that. */
static bool set_start(enclosure *found, const char *folder)
{
    *found = (enclosure){.kind = HC_LOG_KINDS, .is_near = true};
    if (hc_is_url(folder))
        snprintf(found->start, sizeof found->start, "%s", folder);
    else if (!realpath(*folder ? folder : ".", found->start))
        return false;
    found->size = hc_without_last_slashes(hc_view_of(found->start)).size;
    found->start[found->size] = '\0';
    return true;
}

static hc_status find_enclosure(hc_remote **remote, const char *folder, bool skips_start, bool goes_far,
                                enclosure *found, hc_error *error)
{
    if (!set_start(found, folder))
        return HC_OK;
    char path[PATH_MAX];
    memcpy(path, found->start, found->size + 1);
    for (bool is_skipped = skips_start;; is_skipped = false) {
        bool is_known = true;
        if (!is_skipped && hc_is_url(folder))
            HC_TRY(hc_remote_find_log(remote, path, &found->kind, &is_known, error));
        else if (!is_skipped)
            found->kind = hc_disk_find_log(path);
        found->is_unknown = !is_known && found->is_near;
        char *slash = strrchr(path, '/');
        if (found->kind < HC_LOG_KINDS || !is_known || !slash || (slash > path && slash[-1] == '/'))
            return HC_OK;
        found->is_near &= is_usual_in_table(slash + 1);
        if (!found->is_near && !goes_far)
            return HC_OK;
        *slash = '\0';
        found->size = (size_t)(slash - path);
    }
}

static hc_status check_file(const enclosure *found, const char *path, const char *real_path, bool was_found,
                            hc_error *error)
{
    if (found->kind == HC_LOG_KINDS && !found->is_unknown)
        return HC_OK;
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%.*s", (int)found->size, found->start);
    hc_shown folder = hc_show_name(whole);
    /* Reading one object needs no right to list, so that is asked only of one with a name like a table's. */
    if (found->is_unknown && (may_be_parquet(real_path) || may_be_sparks(real_path)) &&
        (was_found || has_uuid(real_path)))
        return hc_fail(error, HC_IO_FAILED,
                       "%s: cannot tell whether it is a file of a table: the server forbids listing %s/ (HTTP 403)\n"
                       "  Allow s3:ListBucket there. Or, if that folder is no table and no Spark sink, add --as-files",
                       hc_show_name(path).text, folder.text);
    bool is_data =
        found->kind == HC_LOG_SPARK_SINK
            ? found->is_near && !was_found && fnmatch("*.hcs", real_path, 0) != 0
            : found->kind < HC_LOG_KINDS && may_be_parquet(real_path) && (found->is_near || has_uuid(real_path));
    if (!is_data)
        return HC_OK;
    hc_error_set(error, "%s: it lies in %s, and the folder of", hc_show_name(path).text, folder.text);
    hc_advise_of_table(found->kind, error);
    return HC_BAD_INPUT;
}

hc_status hc_check_folders_above(hc_search *search, size_t first, hc_error *error)
{
    hc_listing *listing = search->listing;
    if (!search->root || search->options->as_files || listing->count == first)
        return HC_OK;
    bool goes_far = false;
    for (size_t i = first; i < listing->count && !goes_far; i++)
        goes_far = may_be_parquet(listing->files[i].path) && has_uuid(listing->files[i].path);
    enclosure found;
    HC_TRY(find_enclosure(&listing->remote, search->root, search->saw_roots_logs, goes_far, &found, error));
    for (size_t i = first; i < listing->count; i++)
        HC_TRY(check_file(&found, listing->files[i].path, listing->files[i].path, true, error));
    if (found.kind != HC_LOG_SPARK_SINK || !found.is_near)
        return HC_OK;
    char sink[PATH_MAX];
    snprintf(sink, sizeof sink, "%.*s/", (int)found.size, found.start);
    return hc_search_meet_sink(search, sink, *search->root ? search->root : ".", found.start + found.size, error);
}

/* Neighbours in the listing mostly share their folder, which is then looked at once. */
typedef struct {
    hc_search *search;
    char folder[PATH_MAX];
    bool has_folder;
    bool went_far;
    bool has_markers;
    enclosure found;
} named_checker;

static hc_status note_markers(named_checker *self, hc_error *error)
{
    self->has_markers = true;
    HC_SCOPED(hc_names) names = {0};
    HC_TRY(hc_storage_list(&self->search->listing->remote, *self->folder ? self->folder : ".", &names, error));
    for (size_t i = 0; i < names.count; i++)
        HC_TRY(hc_search_meet_name(self->search, hc_view_of(self->folder), hc_view_of(names.items[i]), false, error));
    return HC_OK;
}

static hc_status check_named_file(named_checker *self, const hc_listed_file *file, hc_error *error)
{
    char real[PATH_MAX];
    const char *path = file->is_link && realpath(file->path, real) ? real : file->path;
    /* Each look at a bucket costs a round trip. */
    if (file->remote && (!hc_url_has_scheme(path, "s3://") || (!may_be_parquet(path) && !may_be_sparks(path))))
        return HC_OK;
    hc_view folder = hc_folder_of(path);
    bool goes_far = has_uuid(path);
    if (!self->has_folder || !hc_view_equals(folder, hc_view_of(self->folder)) || (goes_far && !self->went_far)) {
        snprintf(self->folder, sizeof self->folder, "%.*s", (int)folder.size, folder.data);
        self->has_folder = true;
        self->went_far = goes_far;
        self->has_markers = false;
        HC_TRY(find_enclosure(&self->search->listing->remote, self->folder, false, goes_far, &self->found, error));
    }
    HC_TRY(check_file(&self->found, file->path, path, file->found && !file->is_link, error));
    return !file->found && !self->has_markers && strstr(basename(path), "-tid-") ? note_markers(self, error) : HC_OK;
}

hc_status hc_check_named_files(hc_search *search, hc_error *error)
{
    named_checker self = {.search = search};
    const hc_listing *listing = search->listing;
    for (size_t i = 0; i < listing->count && !search->options->as_files; i++) {
        const hc_listed_file *file = &listing->files[i];
        if ((!file->found || file->is_link || file->is_below_link) && file->version)
            HC_TRY(check_named_file(&self, file, error));
    }
    return HC_OK;
}
