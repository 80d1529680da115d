/* Globs, matched against the keys of a bucket or the paths in an archive, as they would be against a tree of folders.
 */
#include "input/search.h"

#include <stdio.h>

/* S3 allows keys of 1,024 bytes. */
enum {
    LONGEST_PART = 2048
};

static bool part_matches(const char *glob, size_t glob_size, const char *path, size_t name_size)
{
    if (strcspn(glob, HC_GLOB_CHARACTERS) >= glob_size)
        return glob_size == name_size && memcmp(glob, path, name_size) == 0;
    char pattern[LONGEST_PART];
    char name[LONGEST_PART];
    snprintf(pattern, sizeof pattern, "%.*s", (int)glob_size, glob);
    snprintf(name, sizeof name, "%.*s", (int)name_size, path);
    return hc_name_matches(pattern, name, path[name_size] == '/');
}

bool hc_glob_reaches(const char *glob, const char *path)
{
    if (!*path)
        return true;
    size_t name_size = strcspn(path, "/");
    const char *below = path[name_size] ? path + name_size + 1 : NULL;
    if (!*glob)
        return part_matches("*", 1, path, name_size) && (!below || hc_glob_reaches(glob, below));
    size_t size = strcspn(glob, "/");
    const char *rest = glob + size + strspn(glob + size, "/");
    if (size == 2 && strncmp(glob, "**", 2) == 0)
        return hc_glob_reaches(rest, path) ||
               (*rest && below && part_matches("*", 1, path, name_size) && hc_glob_reaches(glob, below));
    return part_matches(glob, size, path, name_size) && (below ? hc_glob_reaches(rest, below) : !*rest);
}
