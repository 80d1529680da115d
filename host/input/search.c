#include "input/search.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

const hc_table_format hc_table_formats[] = {
    [HC_LOG_DELTA] = {"a Delta", "_delta_log", "*"},
    [HC_LOG_ICEBERG] = {"an Iceberg", "metadata", "*.metadata.json*"},
    [HC_LOG_HUDI] = {"a Hudi", ".hoodie", "*"},
    [HC_LOG_SPARK_SINK] = {"a Spark", "_spark_metadata", "*"},
};

bool hc_may_be_part_of_table(const char *name)
{
    return strchr(name, '=') || strcmp(name, "data") == 0;
}

bool hc_is_absent(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static bool has_log(const char *folder, const char *log_name, const char *entry_pattern)
{
    char path[PATH_MAX];
    DIR *log = snprintf(path, sizeof path, "%s/%s", folder, log_name) < PATH_MAX ? opendir(path) : NULL;
    if (!log)
        return false;
    const struct dirent *entry;
    do
        entry = readdir(log);
    while (entry && fnmatch(entry_pattern, entry->d_name, 0) != 0);
    closedir(log);
    return entry != NULL;
}

static hc_status meet_sink(hc_search *search, const char *root, const char *searched, const char *between,
                           hc_error *error)
{
    const hc_names *sinks = &search->sinks;
    for (size_t i = 0; i < sinks->count; i += 3)
        if (strcmp(sinks->items[i + 1], searched) == 0)
            return HC_OK;
    HC_TRY(hc_names_add(&search->sinks, hc_view_of(root), error));
    HC_TRY(hc_names_add(&search->sinks, hc_view_of(searched), error));
    return hc_names_add(&search->sinks, hc_view_of(between), error);
}

hc_status hc_search_meet_log(hc_search *search, const char *folder, hc_log_kind kind, bool whole, hc_error *error)
{
    if (kind == HC_LOG_SPARK_SINK)
        return meet_sink(search, folder, folder, "", error);
    if (whole && kind != HC_LOG_HUDI)
        return hc_names_find(&search->tables, folder) == SIZE_MAX
                   ? hc_names_add(&search->tables, hc_view_of(folder), error)
                   : HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: the folder of %s table also holds replaced and deleted files, so a count of its files would be "
                   "wrong\n  %s",
                   hc_show_name(folder).text, hc_table_formats[kind].name,
                   kind == HC_LOG_HUDI ? "Export the table's current rows to Parquet, and count those"
                                       : "Name that folder itself, and choose partitions with --where");
}

static hc_status add_path(hc_names *paths, hc_view folder, hc_view name, hc_error *error)
{
    hc_buffer path = {0};
    HC_TRY(hc_buffer_print(&path, error, "%.*s%s%.*s", (int)folder.size, folder.data,
                           folder.size && folder.data[folder.size - 1] != '/' ? "/" : "", (int)name.size, name.data));
    hc_status status = hc_names_add(paths, hc_buffer_view(&path), error);
    hc_buffer_free(&path);
    return status;
}

hc_status hc_search_meet_name(hc_search *search, hc_view folder, hc_view name, bool is_folder, const char *glob,
                              hc_error *error)
{
    if (!name.size || name.data[0] != '_')
        return HC_OK;
    if (!is_folder && (hc_view_starts_with(name, hc_view_of(HC_STARTED_MARKER)) ||
                       hc_view_starts_with(name, hc_view_of(HC_COMMITTED_MARKER))))
        return add_path(&search->markers, folder, name, error);
    bool wants_all = !*glob || (*glob == '*' && strchr("/", glob[strspn(glob, "*")]));
    if (is_folder && wants_all && memchr(name.data, '=', name.size) && !search->hidden_partitions.count)
        return add_path(&search->hidden_partitions, folder, name, error);
    return HC_OK;
}

static hc_log_kind log_of(const char *folder)
{
    hc_log_kind kind = 0;
    while (kind < HC_LOG_KINDS &&
           !has_log(folder, hc_table_formats[kind].log_name, hc_table_formats[kind].entry_pattern))
        kind++;
    return kind;
}

hc_status hc_search_look_for_log(hc_search *search, const char *folder, bool whole, bool *is_table, hc_error *error)
{
    hc_log_kind kind = log_of(folder);
    *is_table = kind < HC_LOG_SPARK_SINK;
    return kind < HC_LOG_KINDS ? hc_search_meet_log(search, folder, kind, whole, error) : HC_OK;
}

hc_status hc_search_look_above(hc_search *search, const char *folder, hc_error *error)
{
    char whole_path[PATH_MAX];
    char path[PATH_MAX];
    if (!realpath(folder, whole_path))
        return HC_OK; /* the walk reports it */
    memcpy(path, whole_path, sizeof path);
    for (char *slash; (slash = strrchr(path, '/')) && hc_may_be_part_of_table(slash + 1);) {
        *slash = '\0';
        hc_log_kind kind = log_of(path);
        if (kind == HC_LOG_SPARK_SINK)
            return meet_sink(search, path, folder, whole_path + (slash - path), error);
        if (kind < HC_LOG_KINDS)
            return hc_search_meet_log(search, path, kind, false, error);
    }
    return HC_OK;
}

bool hc_is_within_table(const char *folder)
{
    hc_search search = {0};
    hc_error refusal;
    bool is_within =
        log_of(folder) < HC_LOG_SPARK_SINK || hc_search_look_above(&search, folder, &refusal) == HC_BAD_INPUT;
    hc_names_free(&search.sinks);
    return is_within;
}
