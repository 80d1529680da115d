#include "engine/store/parts/folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/replace_file.h"
#include "engine/store/save.h"
#include "engine/store/sketch_file.h"
#include "input/remote/storage.h"
#include "input/remote/url.h"

#define INDEX_NAME ".index"

static hc_status path_to(hc_store_folder *folder, const char *name, const char **path, hc_error *error)
{
    HC_TRY(hc_path_join(folder->name, name, &folder->path, error));
    *path = (const char *)folder->path.data;
    return HC_OK;
}

/* Under the lock, a temporary file is a killed run's. */
static hc_status remove_leftovers(hc_store_folder *folder, hc_error *error)
{
    hc_names names = {0};
    hc_status status = hc_storage_list(&folder->remote, folder->name, &names, error);
    for (size_t i = 0; status == HC_OK && i < names.count; i++) {
        const char *path;
        if (fnmatch(HC_TEMPORARY_NAME_GLOB, names.items[i], 0) == 0 &&
            (status = path_to(folder, names.items[i], &path, error)) == HC_OK)
            unlink(path);
    }
    hc_names_free(&names);
    return status;
}

hc_status hc_store_folder_open(const char *name, bool may_create, const hc_options *options, hc_store_folder *folder,
                               hc_error *error)
{
    *folder = (hc_store_folder){.name = name};
    /* There is no lock on S3: a part is replaced only if it is still the one that the run has seen. */
    if (hc_is_on_s3(name))
        return hc_store_folder_list(folder, error);
    if (!*name || strcmp(name, "-") == 0 || hc_is_url(name))
        return hc_fail(error, HC_BAD_USAGE, "a store is a folder, on a disk or on S3");
    if (may_create && mkdir(name, ACCESSPERMS) != 0 && errno != EEXIST)
        return hc_fail_errno(error, name, "make the folder");
    struct stat facts;
    if (stat(name, &facts) != 0)
        return hc_fail_errno(error, name, "open");
    if (!S_ISDIR(facts.st_mode))
        return hc_fail(error, HC_BAD_INPUT, "%s: a store is a folder, and this is a file", hc_show_name(name).text);
    const char *path;
    HC_TRY(path_to(folder, "store", &path, error));
    HC_TRY(hc_file_lock_take(path, name, options, &folder->lock, error));
    HC_TRY(remove_leftovers(folder, error));
    return hc_store_folder_list(folder, error);
}

hc_status hc_store_folder_list(hc_store_folder *folder, hc_error *error)
{
    hc_listing_destroy(&folder->listing);
    return hc_listing_search(&folder->name, 1, &(hc_listing_options){.may_be_empty = true}, &folder->listing, error);
}

void hc_store_folder_close(hc_store_folder *folder)
{
    hc_file_lock_release(&folder->lock);
    hc_listing_destroy(&folder->listing);
    hc_remote_destroy(folder->remote);
    hc_buffer_free(&folder->path);
}

hc_status hc_read_listed_sketches(const hc_listed_file *file, const hc_options *options, hc_sketches **sketches,
                                  hc_buffer *ledger, hc_error *error)
{
    hc_source *source;
    *sketches = NULL;
    HC_TRY(hc_listed_file_open(file, false, &source, error));
    hc_status status = hc_sketch_file_read(source, options, sketches, ledger, error);
    hc_source_destroy(source);
    return status;
}

static hc_object_version version_of(const hc_listed_file *file)
{
    hc_object_version version;
    snprintf(version.etag, sizeof version.etag, "%s", file && file->version ? file->version : "");
    return version;
}

hc_status hc_store_folder_save(hc_store_folder *folder, const char *name, const hc_listed_file *old,
                               const hc_sketches *sketches, hc_view ledger, hc_error *error)
{
    hc_destination to = {.remote = &folder->remote, .version = version_of(old)};
    HC_TRY(path_to(folder, name, &to.path, error));
    return hc_save(sketches, ledger, &to, error);
}

hc_status hc_store_folder_remove(hc_store_folder *folder, const hc_listed_file *old, hc_error *error)
{
    hc_object_version version = version_of(old);
    if (hc_is_on_s3(old->path))
        return hc_remote_remove(&folder->remote, old->path, &version, error);
    return unlink(old->path) == 0 ? HC_OK : hc_fail_errno(error, old->path, "remove");
}

void hc_store_read_index(const char *folder, hc_buffer *bytes)
{
    hc_buffer path = {0};
    hc_remote *remote = NULL;
    hc_error ignored;
    if ((hc_is_url(folder) && !hc_is_on_s3(folder)) || hc_path_join(folder, INDEX_NAME, &path, &ignored) != HC_OK ||
        hc_storage_read(&remote, (const char *)path.data, bytes, &ignored) != HC_OK)
        bytes->size = 0;
    hc_remote_destroy(remote);
    hc_buffer_free(&path);
}

hc_status hc_store_folder_save_index(hc_store_folder *folder, hc_view bytes, hc_error *error)
{
    const char *path;
    HC_TRY(path_to(folder, INDEX_NAME, &path, error));
    if (hc_is_on_s3(path)) {
        hc_object_version version;
        HC_TRY(hc_remote_get(&folder->remote, path, NULL, &version, error));
        return hc_remote_put(&folder->remote, path, bytes, &version, error);
    }
    hc_replacement file;
    hc_status status = hc_replacement_begin(&file, path, error);
    return hc_replacement_end(&file, status == HC_OK ? hc_replacement_write(&file, bytes, error) : status, error);
}
