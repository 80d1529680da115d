#include "input/search.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    /* A bucket's listing meets a folder again with each of its keys, and only a few other folders in between. */
    REMEMBERED_KEYS = 8
};

const hc_table_format hc_table_formats[] = {
    [HC_LOG_DELTA] = {"a Delta table", "_delta_log", "*"},
    [HC_LOG_ICEBERG] = {"an Iceberg table", "metadata", "*.metadata.json*"},
    [HC_LOG_HUDI] = {"a Hudi table", ".hoodie", "*"},
    [HC_LOG_SPARK_SINK] = {"a Spark sink", "_spark_metadata", "*"},
};

hc_log_kind hc_log_of_entry(const char *path)
{
    hc_log_kind kind = 0;
    for (; kind < HC_LOG_KINDS; kind++) {
        size_t size = strlen(hc_table_formats[kind].log_name);
        if (strncmp(path, hc_table_formats[kind].log_name, size) == 0 && path[size] == '/' &&
            fnmatch(hc_table_formats[kind].entry_pattern, path + size + 1, 0) == 0)
            break;
    }
    return kind;
}

bool hc_is_absent(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* Whether the glob matches one of the names from `start` on; or several in a row, if it has slashes. */
static bool matches_some_names(const char *glob, const char *path, size_t start)
{
    char pattern[PATH_MAX];
    size_t size = strlen(glob);
    snprintf(pattern, sizeof pattern, "%.*s", (int)(size - (size > 1 && glob[size - 1] == '/')), glob);
    for (const char *names = strchr(pattern, '/') ? path : path + start;; names++) {
        if (fnmatch(pattern, names, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
        if (!(names = strchr(names, '/')))
            return false;
    }
}

/* The folders that all inputs lie in are not asked: --exclude 'tmp*' does not mean everything below /tmp. */
bool hc_search_excludes(const hc_search *search, const char *path)
{
    const hc_names *globs = &search->options->excluded;
    size_t start = globs->count ? strnlen(path, search->shared_size) : 0;
    while (start && path[start - 1] != '/')
        start--;
    for (size_t i = 0; i < globs->count; i++)
        if (matches_some_names(globs->items[i], path, start))
            return true;
    return false;
}

hc_status hc_search_wants_folder(hc_search *search, const char *folder, bool *wanted, hc_error *error)
{
    *wanted = strlen(folder) <= search->shared_size || !hc_search_excludes(search, folder);
    search->excluded |= !*wanted;
    if (*wanted && search->filter) {
        HC_TRY(search->filter->wants(search->filter->context, hc_view_of(folder), wanted, error));
        search->filtered |= !*wanted;
    }
    return HC_OK;
}

bool hc_search_wants_file(const hc_search *search, const char *path, uint64_t size)
{
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".hcs") == 0 ? !search->options->of_rows : size > 0;
}

static hc_status add_path(hc_names *paths, hc_view folder, hc_view name, hc_error *error)
{
    char path[2 * PATH_MAX];
    if (folder.size + name.size + sizeof "/" > sizeof path)
        return HC_OK; /* no such path can be opened */
    char *end = mempcpy(path, folder.data, folder.size);
    if (folder.size && end[-1] != '/')
        *end++ = '/';
    *(char *)mempcpy(end, name.data, name.size) = '\0';
    for (size_t i = paths->count; i && paths->count - i < REMEMBERED_KEYS; i--)
        if (strcmp(paths->items[i - 1], path) == 0)
            return HC_OK;
    return hc_names_add(paths, hc_view_of(path), error);
}

hc_status hc_search_meet_name(hc_search *search, hc_view folder, hc_view name, bool is_folder, hc_error *error)
{
    if (!is_folder && (hc_view_starts_with(name, hc_view_of(HC_STARTED_MARKER)) ||
                       hc_view_starts_with(name, hc_view_of(HC_COMMITTED_MARKER))))
        return add_path(&search->markers, folder, name, error);
    const uint8_t *equals = is_folder && name.size && name.data[0] != '.' ? memchr(name.data, '=', name.size) : NULL;
    return equals ? add_path(&search->keys, folder, (hc_view){name.data, (size_t)(equals + 1 - name.data)}, error)
                  : HC_OK;
}

static int compare_folders_then_names(const void *first, const void *second)
{
    const char *a = *(char *const *)first;
    const char *b = *(char *const *)second;
    int order = hc_view_compare(hc_folder_of(a), hc_folder_of(b));
    return order ? order : strcmp(a, b);
}

static bool lies_below(const void *prefix, const hc_listed_file *file)
{
    return hc_starts_with(file->path, prefix);
}

static void drop_below(hc_search *search, size_t first, const char *prefix)
{
    hc_listing_drop(search->listing, first, lies_below, prefix);
    hc_names *tables = &search->tables;
    for (size_t i = tables->count; i--;)
        if (hc_starts_with(tables->items[i], prefix)) {
            free(tables->items[i]);
            tables->items[i] = tables->items[--tables->count];
        }
}

void hc_search_drop_unfinished_partitions(hc_search *search, size_t first)
{
    char **keys = search->keys.items;
    size_t count = search->names_hidden_ones ? 0 : search->keys.count;
    if (count)
        qsort(keys, count, sizeof *keys, compare_folders_then_names);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && hc_view_equals(hc_folder_of(keys[end]), hc_folder_of(keys[start])))
            end++;
        for (size_t i = start; i < end && strcmp(keys[start], keys[end - 1]) != 0; i++)
            if (*basename(keys[i]) == '_')
                drop_below(search, first, keys[i]);
    }
}

hc_status hc_search_meet_sink(hc_search *search, const char *folder, const char *searched, const char *between,
                              hc_error *error)
{
    const hc_spark_sink *sinks = (const hc_spark_sink *)search->sinks.data;
    for (size_t i = 0; i < search->sinks.size / sizeof *sinks; i++)
        if (strcmp(sinks[i].searched, searched) == 0)
            return HC_OK;
    HC_TRY(hc_buffer_append(&search->sinks, &(hc_spark_sink){0}, sizeof *sinks, error));
    hc_spark_sink *sink = (hc_spark_sink *)(search->sinks.data + search->sinks.size) - 1;
    *sink = (hc_spark_sink){strdup(folder), strdup(searched), strdup(between)};
    return sink->folder && sink->searched && sink->between ? HC_OK : hc_fail_no_memory(error);
}

void hc_advise_of_table(hc_log_kind kind, hc_error *error)
{
    hc_error_append(error,
                    " %s also holds %s files, so a count of its files may be wrong\n  %s\n"
                    "  To read the files as they are, with all their rows: --as-files",
                    hc_table_formats[kind].name, kind == HC_LOG_SPARK_SINK ? "uncommitted" : "replaced and deleted",
                    kind == HC_LOG_HUDI ? "Export the table's current rows to Parquet, and count those"
                                        : "Name the folder that holds its log, and choose partitions with --where");
}

hc_status hc_search_meet_log(hc_search *search, const char *folder, hc_log_kind kind, bool whole, bool *is_table,
                             hc_error *error)
{
    *is_table = whole && (kind == HC_LOG_DELTA || kind == HC_LOG_ICEBERG);
    if (*is_table)
        return hc_names_find(&search->tables, folder) == SIZE_MAX
                   ? hc_names_add(&search->tables, hc_view_of(folder), error)
                   : HC_OK;
    if (kind == HC_LOG_KINDS || (search->options->as_files && !(whole && kind == HC_LOG_SPARK_SINK)))
        return HC_OK;
    if (kind == HC_LOG_SPARK_SINK)
        return hc_search_meet_sink(search, folder, folder, "", error);
    hc_error_set(error, "%s: the folder of", hc_show_name(folder).text);
    hc_advise_of_table(kind, error);
    return HC_BAD_INPUT;
}

void hc_search_free(hc_search *search)
{
    hc_spark_sink *sinks = (hc_spark_sink *)search->sinks.data;
    for (size_t i = 0; i < search->sinks.size / sizeof *sinks; i++) {
        free(sinks[i].folder);
        free(sinks[i].searched);
        free(sinks[i].between);
    }
    hc_buffer_free(&search->sinks);
    hc_names_free(&search->tables);
    hc_names_free(&search->markers);
    hc_names_free(&search->keys);
    free(search->root);
}
