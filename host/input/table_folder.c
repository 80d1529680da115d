#include "input/table_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

const hc_table_format hc_table_formats[] = {
    {"Delta", "_delta_log", "*"}, {"Iceberg", "metadata", "*.metadata.json*"}, {"Hudi", ".hoodie", "*"}};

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

hc_status hc_fail_table_folder(const char *folder, const hc_table_format *format, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: the folder of %s %s table also holds replaced and deleted files, so its count would be wrong\n"
                   "  Export the table's current rows to Parquet, and count those",
                   hc_show_name(folder).text, format->name[0] == 'I' ? "an" : "a", format->name);
}

hc_status hc_refuse_table_folder(const char *folder, hc_error *error)
{
    for (size_t i = 0; i < HC_LENGTH(hc_table_formats); i++)
        if (has_log(folder, hc_table_formats[i].log_name, hc_table_formats[i].entry_pattern))
            return hc_fail_table_folder(folder, &hc_table_formats[i], error);
    return HC_OK;
}

hc_status hc_refuse_part_of_table(const char *folder, hc_error *error)
{
    char path[PATH_MAX];
    if (!realpath(folder, path))
        return HC_OK; /* the walk reports it */
    for (char *slash; (slash = strrchr(path, '/')) && hc_may_be_part_of_table(slash + 1);) {
        *slash = '\0';
        HC_TRY(hc_refuse_table_folder(path, error));
    }
    return HC_OK;
}
