#include "input/listed_file.h"

#include <fnmatch.h>
#include <stdlib.h>

hc_status hc_listing_add(hc_listing *listing, const char *path, const char *version, hc_listed_file **file,
                         hc_error *error)
{
    if (listing->count == listing->capacity) {
        size_t capacity = 2 * listing->capacity + 8;
        hc_listed_file *files = HC_TRY_ALLOC(reallocarray(listing->files, capacity, sizeof *files), error);
        listing->files = files;
        listing->capacity = capacity;
    }
    *file = &listing->files[listing->count++];
    **file = (hc_listed_file){.path = strdup(path), .version = version ? strdup(version) : NULL};
    return (*file)->path && (!version || (*file)->version) ? HC_OK : hc_fail_no_memory(error);
}

void hc_listed_file_free(hc_listed_file *file)
{
    free(file->path);
    free(file->version);
    free(file->remote);
}

void hc_listing_drop(hc_listing *listing, size_t first, bool (*drops)(const void *context, const hc_listed_file *file),
                     const void *context)
{
    size_t kept = first;
    for (size_t i = first; i < listing->count; i++) {
        if (drops(context, &listing->files[i]))
            hc_listed_file_free(&listing->files[i]);
        else
            listing->files[kept++] = listing->files[i];
    }
    listing->count = kept;
}

static bool is_cleared(const void *context, const hc_listed_file *file)
{
    (void)context;
    return !file->path;
}

void hc_listing_drop_cleared(hc_listing *listing)
{
    hc_listing_drop(listing, 0, is_cleared, NULL);
}

const hc_listed_file *hc_stored_file(const hc_listed_file *file)
{
    while (file->archive)
        file = file->archive;
    return file;
}

static bool is_hidden(const char *name)
{
    return name[0] == '_' || name[0] == '.';
}

bool hc_name_matches(const char *pattern, const char *name, bool is_folder)
{
    bool is_partition = is_folder && name[0] == '_' && strchr(name, '=');
    if (is_hidden(name) && !is_partition && !is_hidden(pattern))
        return false;
    return strcmp(pattern, "*") == 0 || fnmatch(pattern, name, 0) == 0;
}
