/* Lists an archive's members, by the rules that hold for a folder's files. */

#include <fnmatch.h>
#include <limits.h>

#include "input/archive/members.h"
#include "input/search.h"

enum {
    MOST_MEMBERS = 1000000,
    TAR_MAGIC_OFFSET = 257
};

typedef struct {
    hc_search *search;
    hc_listed_file *archive;
    hc_archive_cursor cursor;
    hc_names paths;
    hc_buffer path;
} expansion;

static bool has_archives_name(const char *path)
{
    const char *name = basename(path);
    return (strcasestr(name, ".zip") || strcasestr(name, ".t")) &&
           fnmatch("*.@(zip|tar|tar.*|tgz|txz|tbz|tbz2|tzst)", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Opening every file of a folder once more would cost too much, so only a named one is asked for its first bytes. If
 * that fails, its reader will say why. */
static bool may_be_archive(const hc_listed_file *file)
{
    if (!file->version || has_archives_name(file->path))
        return file->version != NULL;
    hc_source *source;
    hc_error ignored;
    if (file->found || file->remote || strstr(file->path, ".parq") ||
        hc_file_source_create(file->path, false, &source, &ignored) != HC_OK)
        return false;
    uint8_t head[TAR_MAGIC_OFFSET + sizeof "ustar"] = {0};
    size_t size = 0;
    bool is_read = source->view && hc_source_take_head(source, head, sizeof head, &size, &ignored) == HC_OK;
    hc_source_destroy(source);
    return is_read && (hc_starts_as_zip((hc_view){head, size}) ||
                       (memcmp(head + TAR_MAGIC_OFFSET, "ustar", strlen("ustar")) == 0 && memchr(head, 0, size)));
}

/* A log names its files by paths that lead out of the archive. */
static hc_status refuse_folder(const expansion *self, const char *content, hc_error *error)
{
    if (self->search->options->as_files)
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: it holds %s, so not every file may count\n"
                   "  Unpack it, and name the folder. To read the files as they are: --as-files",
                   hc_show_name(self->archive->path).text, content);
}

/* Tells the search of each folder on the way to the entry, whose path is at hand. */
static hc_status meet_folders(expansion *self, bool *wanted, hc_error *error)
{
    char *path = (char *)self->path.data;
    *wanted = true;
    for (char *slash = path + strlen(self->archive->path); slash && *wanted; slash = strchr(slash + 1, '/')) {
        const char *name = slash + 1;
        size_t size = strcspn(name, "/");
        *slash = '\0';
        hc_status status = hc_search_wants_folder(self->search, path, wanted, error);
        hc_log_kind log = hc_log_of_entry(name);
        if (status == HC_OK && *wanted && log < HC_LOG_KINDS)
            status = refuse_folder(self, hc_table_formats[log].name, error);
        if (status == HC_OK && name[size])
            status = hc_search_meet_name(self->search, hc_view_of(path), (hc_view){(const uint8_t *)name, size}, true,
                                         error);
        *slash = '/';
        HC_TRY(status);
    }
    return HC_OK;
}

static hc_status add_member(expansion *self, const hc_archive_entry *entry, hc_error *error)
{
    hc_search *search = self->search;
    self->path.size = 0;
    HC_TRY(hc_buffer_print(&self->path, error, "%s/%s", self->archive->path, entry->path));
    const char *path = (const char *)self->path.data;
    if (self->path.size >= PATH_MAX || search->listing->count > MOST_MEMBERS)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: it is past the limits of %d files, and of %d bytes for a path\n  Unpack it first",
                       hc_show_name(self->archive->path).text, MOST_MEMBERS, PATH_MAX);
    bool wanted;
    HC_TRY(meet_folders(self, &wanted, error));
    const char *name = basename(path);
    if (wanted && *name == '_')
        HC_TRY(hc_search_meet_name(search, (hc_view){self->path.data, (size_t)(name - path)}, hc_view_of(name), false,
                                   error));
    const char *glob = search->member_glob && !self->archive->archive ? search->member_glob : "";
    if (!wanted || !hc_glob_reaches(glob, entry->path))
        return HC_OK;
    if (hc_search_excludes(search, path)) {
        search->excluded = true;
        return HC_OK;
    }
    if (entry->kind == HC_ENTRY_OTHER)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: a link in an archive is not followed\n  Unpack the archive, or pass over it with --exclude",
                       hc_show_name(path).text);
    if (!hc_search_wants_file(search, path, entry->size))
        return HC_OK;
    hc_listed_file *member;
    HC_TRY(hc_listing_add(search->listing, path, self->archive->version, &member, error));
    member->size = entry->size == UINT64_MAX ? 0 : entry->size;
    member->found = true;
    member->archive = self->archive;
    member->archives = search->listing->archives;
    member->member = self->cursor.next;
    return hc_names_add(&self->paths, hc_view_of(path), error);
}

/* A tar archive can be appended to. Whether a later file replaces an earlier one or adds to it, only its maker knows.
 */
static hc_status refuse_repeats(expansion *self, hc_error *error)
{
    hc_names_sort(&self->paths);
    for (size_t i = 1; i < self->paths.count; i++)
        if (strcmp(self->paths.items[i - 1], self->paths.items[i]) == 0)
            return hc_fail(error, HC_BAD_INPUT, "%s: the archive holds two files of this name\n  Unpack it first",
                           hc_show_name(self->paths.items[i]).text);
    return HC_OK;
}

/* Databricks leaves a pair of markers for each write. With any others, some files may be uncommitted or removed. */
static hc_status refuse_unclean_writes(const expansion *self, size_t first_marker, hc_error *error)
{
    hc_names markers = {self->search->markers.items + first_marker, self->search->markers.count - first_marker};
    hc_names_sort(&markers);
    for (size_t i = 0; i < markers.count; i++) {
        const char *name = basename(markers.items[i]);
        size_t folder_size = (size_t)(name - markers.items[i]);
        const char *before = i ? markers.items[i - 1] : "";
        bool is_first = strncmp(before, markers.items[i], folder_size) != 0 || basename(before) != before + folder_size;
        bool is_start = hc_starts_with(name, HC_STARTED_MARKER);
        if (is_start ? is_first || strcmp(strrchr(before, '_'), strrchr(name, '_')) != 0 : !is_first)
            return refuse_folder(self, "several writes of Spark, or one that is not committed", error);
    }
    return HC_OK;
}

/* `file` does not outlast the first new member, since the listing then grows. */
static hc_status expand(expansion *self, hc_listed_file *file, hc_error *error)
{
    size_t depth = 0;
    for (const hc_listed_file *outer = file; outer; outer = outer->archive)
        if (++depth > HC_MOST_NESTED_ARCHIVES)
            return hc_fail_too_deep(file->path, error);
    HC_TRY(hc_archives_adopt(self->search->listing, self->search->options, file, &self->archive, error));
    HC_TRY(hc_archive_cursor_open(self->archive, &self->cursor, error));
    size_t first_marker = self->search->markers.count;
    for (;; self->cursor.next++) {
        hc_archive_entry entry;
        HC_TRY(hc_unpacker_next(self->cursor.unpacker, &entry, error));
        if (entry.kind == HC_ENTRY_END) {
            HC_TRY(self->search->markers.count ? refuse_unclean_writes(self, first_marker, error) : HC_OK);
            return refuse_repeats(self, error);
        }
        if (entry.kind == HC_ENTRY_NO_ARCHIVE) {
            /* Only its name was an archive's, so it is listed again. */
            hc_archive_cursor_close(&self->cursor);
            *file = *self->archive;
            *self->archive = (hc_listed_file){0};
            return HC_OK;
        }
        if (entry.kind != HC_ENTRY_FOLDER)
            HC_TRY(add_member(self, &entry, error));
    }
}

hc_status hc_expand_archives(hc_search *search, size_t first, hc_error *error)
{
    hc_listing *listing = search->listing;
    for (size_t i = first; i < listing->count; i++) {
        if (!may_be_archive(&listing->files[i]))
            continue;
        expansion self = {.search = search};
        hc_status status = expand(&self, &listing->files[i], error);
        hc_archive_cursor_close(&self.cursor);
        hc_names_free(&self.paths);
        hc_buffer_free(&self.path);
        HC_TRY(status);
    }
    if (search->member_glob && listing->count > first && listing->files[first].path)
        return hc_fail(error, HC_IO_FAILED, "%s: cannot open: it is no folder and no archive",
                       hc_show_name(listing->files[first].path).text);
    if (listing->archives) {
        hc_listing_drop_cleared(listing);
        hc_search_drop_unfinished_partitions(search, first);
    }
    return HC_OK;
}
