/* The paths that a table's log names, which are those of the place where it was written. */
#include "input/tables/snapshot.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text/text_cursor.h"
#include "input/remote/url.h"

typedef struct {
    hc_view scheme;
    hc_view host;
    hc_view path;
} uri;

static size_t size_before_slash(hc_view text)
{
    return hc_take_until(&text, '/').size;
}

static uri split(hc_view text)
{
    uri parts = {.path = text};
    size_t first = size_before_slash(text);
    if (first && first < text.size && text.data[first - 1] == ':' && !memchr(text.data, '=', first)) {
        parts.scheme = (hc_view){text.data, first - 1};
        parts.path = hc_view_from(text, first);
    }
    if (parts.scheme.size && hc_view_starts_with(parts.path, hc_view_of("//"))) {
        hc_view rest = hc_view_from(parts.path, 2);
        parts.host = (hc_view){rest.data, size_before_slash(rest)};
        parts.path = hc_view_from(rest, parts.host.size);
    }
    while (hc_view_starts_with(parts.path, hc_view_of("./")))
        parts.path = hc_view_from(parts.path, 2);
    return parts;
}

hc_view hc_path_without_host(hc_view path)
{
    return split(path).path;
}

static bool is_on_s3(uri parts)
{
    return parts.scheme.size <= strlen("s3a") && hc_view_starts_with(parts.scheme, hc_view_of("s3"));
}

/* Some writers add the host of the default file system, which the table's location lacks. */
static bool lies_within(uri file, const char *location, hc_view *below)
{
    uri root = split(hc_view_of(location));
    root.path = hc_without_last_slashes(root.path);
    if ((is_on_s3(file) && is_on_s3(root) && !hc_view_equals(file.host, root.host)) ||
        (!root.path.size && !root.host.size) || file.path.size <= root.path.size ||
        !hc_view_starts_with(file.path, root.path) || file.path.data[root.path.size] != '/')
        return false;
    *below = hc_view_from(file.path, root.path.size + 1);
    return true;
}

static bool print_path(char path[PATH_MAX], const char *folder, hc_view below)
{
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    return snprintf(path, PATH_MAX, "%s%s%.*s", folder, slash, (int)below.size, below.data) < PATH_MAX;
}

static bool is_there(const char *path, int64_t size)
{
    struct stat facts;
    return stat(path, &facts) == 0 && (size < 0 || facts.st_size == size);
}

/* Delta does not record where a table was, so the longest ending of the path that its folder has is taken. */
static bool find_by_ending(const char *folder, hc_view logged, int64_t size, char path[PATH_MAX])
{
    for (hc_view ending = logged;; ending = hc_view_from(ending, size_before_slash(ending) + 1)) {
        if (print_path(path, folder, ending) && is_there(path, size))
            return true;
        if (size_before_slash(ending) == ending.size)
            return false;
    }
}

/* False if no folder is left above it. */
static bool cut_last_name(char *path)
{
    char *slash = memrchr(path, '/', hc_without_last_slashes(hc_view_of(path)).size);
    if (slash)
        slash[1] = '\0';
    return slash != NULL;
}

/* A file outside the table's old location may have moved along with it, when a whole warehouse was copied. */
static bool find_beside(const hc_snapshot *snapshot, uri file, int64_t size, char path[PATH_MAX])
{
    char old_folder[PATH_MAX];
    char folder[PATH_MAX];
    if (!snapshot->location || !print_path(old_folder, "", hc_view_of(snapshot->location)) ||
        !realpath(snapshot->folder, folder))
        return false;
    for (hc_view below; cut_last_name(old_folder) && cut_last_name(folder);)
        if (lies_within(file, old_folder, &below))
            return print_path(path, folder, below) && is_there(path, size);
    return false;
}

static bool locate(const hc_snapshot *snapshot, uri file, int64_t size, char path[PATH_MAX])
{
    const char *folder = snapshot->folder;
    hc_view below = file.path;
    bool is_absolute = file.scheme.size || hc_view_starts_with(file.path, hc_view_of("/"));
    if ((snapshot->location && lies_within(file, snapshot->location, &below)) ||
        (!is_absolute && (!snapshot->location || hc_is_url(folder))))
        return print_path(path, folder, below);
    if (hc_is_url(folder))
        return is_on_s3(file) && snprintf(path, PATH_MAX, "s3://%.*s%.*s", (int)file.host.size, file.host.data,
                                          (int)file.path.size, file.path.data) < PATH_MAX;
    bool is_local = !file.scheme.size || hc_loosely_equals(file.scheme, hc_view_of("file"));
    const char *start = is_absolute ? "" : folder;
    if (is_local && print_path(path, start, file.path) && is_there(path, -1))
        return true;
    return find_beside(snapshot, file, size, path) ||
           find_by_ending(folder, hc_view_from(file.path, is_absolute && file.path.size), size, path) ||
           (is_local && print_path(path, start, file.path));
}

hc_status hc_snapshot_resolve(hc_snapshot *snapshot, hc_view logged, int64_t size, const char **path, hc_error *error)
{
    char found[PATH_MAX];
    uri file = split(logged);
    if (!file.path.size || memchr(logged.data, '\0', logged.size) || logged.size >= PATH_MAX)
        return hc_fail(error, HC_BAD_INPUT, "'%s' is not the path of a file", hc_show(logged).text);
    if (!locate(snapshot, file, size, found) || (hc_is_url(found) && !hc_is_url(snapshot->folder)))
        return hc_fail(error, HC_BAD_INPUT,
                       "the table names '%s', which is outside its folder and on another kind of storage\n"
                       "  Read the table where it was written, or copy that file into its folder",
                       hc_show(logged).text);
    return hc_arena_text(&snapshot->arena, hc_view_of(found), path, error);
}

/* In place: "a//b" and "a/./b" become "a/b". */
static void drop_empty_names(char *path)
{
    char *end = path;
    for (const char *at = path; *at; at++)
        if (*at != '/' || (at[1] != '/' && strncmp(at, "/./", 3) != 0))
            *end++ = *at;
        else if (at[1] == '.')
            at++;
    *end = '\0';
}

/* The path below the table's folder; or else the whole path, as this machine names it. */
static hc_view path_within_table(const hc_snapshot *snapshot, uri file, char space[PATH_MAX])
{
    bool is_on_disk = !hc_is_url(snapshot->folder);
    char real_folder[PATH_MAX];
    char located[PATH_MAX];
    const char *folder = is_on_disk && realpath(snapshot->folder, real_folder) ? real_folder : snapshot->folder;
    hc_view path = file.path;
    if (lies_within(file, folder, &path) || !locate(snapshot, file, -1, located))
        return path;
    if (!is_on_disk || !realpath(located, space))
        memcpy(space, located, strlen(located) + 1);
    path = hc_view_of(space);
    lies_within(split(path), folder, &path);
    return path;
}

hc_status hc_logged_file_identity(const hc_snapshot *snapshot, hc_view logged, hc_arena *arena, hc_view *identity,
                                  hc_error *error)
{
    uri file = split(logged);
    char space[PATH_MAX];
    bool is_absolute = file.scheme.size || hc_view_starts_with(file.path, hc_view_of("/"));
    hc_view path = is_absolute ? path_within_table(snapshot, file, space) : file.path;
    HC_TRY(hc_arena_copy(arena, path, identity, error));
    if (!hc_is_url(snapshot->folder))
        drop_empty_names((char *)identity->data);
    *identity = hc_view_of((const char *)identity->data);
    return HC_OK;
}
