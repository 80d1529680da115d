#include "engine/store/parts/folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "engine/aggregate/count.h"
#include "engine/query/warnings.h"
#include "engine/store/parts/index.h"
#include "engine/store/save.h"
#include "engine/store/sketch_file.h"
#include "input/remote/storage.h"
#include "input/remote/url.h"

/* Release it with free(). */
static hc_status path_to(const hc_store_folder *folder, const char *name, char **path, hc_error *error)
{
    hc_buffer joined = {0};
    hc_status status = hc_path_join(folder->name, name, &joined, error);
    *path = (char *)joined.data;
    return status;
}

/* Under the lock, a temporary file is a killed run's. */
static hc_status remove_leftovers(hc_store_folder *folder, hc_error *error)
{
    hc_names names = {0};
    hc_status status = hc_storage_list(&folder->remote, folder->name, &names, error);
    for (size_t i = 0; status == HC_OK && i < names.count; i++) {
        char *path = NULL;
        if (fnmatch(HC_TEMPORARY_NAME_GLOB, names.items[i], 0) == 0 &&
            (status = path_to(folder, names.items[i], &path, error)) == HC_OK)
            unlink(path);
        free(path);
    }
    hc_names_free(&names);
    return status;
}

static hc_status list_parts(const hc_store_folder *folder, hc_listing *listing, hc_error *error)
{
    return hc_listing_search(&folder->name, 1, &(hc_listing_options){.may_be_empty = true}, listing, error);
}

static hc_status lock(hc_store_folder *folder, bool may_create, const hc_options *options, hc_error *error)
{
    const char *name = folder->name;
    if (!*name || strcmp(name, "-") == 0 || hc_is_url(name))
        return hc_fail(error, HC_BAD_USAGE, "a store is a folder, on a disk or on S3");
    if (may_create && mkdir(name, ACCESSPERMS) != 0 && errno != EEXIST)
        return hc_fail_errno(error, name, "make the folder");
    struct stat facts;
    if (stat(name, &facts) != 0)
        return hc_fail_errno(error, name, "open");
    if (!S_ISDIR(facts.st_mode))
        return hc_fail(error, HC_BAD_INPUT, "%s: a store is a folder, and this is a file", hc_show_name(name).text);
    char *path;
    hc_status status = path_to(folder, "store", &path, error);
    if (status == HC_OK)
        status = hc_file_lock_take(path, name, options, &folder->lock, error);
    free(path);
    return status == HC_OK ? remove_leftovers(folder, error) : status;
}

hc_status hc_store_folder_open(const char *name, bool may_create, const hc_options *options, hc_store_folder *folder,
                               hc_error *error)
{
    *folder = (hc_store_folder){
        .name = name, .mutex = PTHREAD_MUTEX_INITIALIZER, .uploads = {.name = name, .descriptor = -1}};
    /* There is no lock on S3: a part is replaced only if it is still the one that the run has seen. */
    if (!hc_is_on_s3(name))
        HC_TRY(lock(folder, may_create, options, error));
    return list_parts(folder, &folder->listing, error);
}

void hc_store_folder_close(hc_store_folder *folder)
{
    hc_error ignored;
    (void)hc_early_sync_end(&folder->early, folder->name, &ignored);
    for (hc_draft *draft = folder->drafts, *next; draft; draft = next) {
        next = draft->next;
        (void)hc_replacement_end(&draft->file, HC_CANCELLED, &ignored);
        hc_buffer_free(&draft->description);
        free(draft->path);
        free(draft);
    }
    if (folder->name)
        (void)hc_replacement_end(&folder->uploads, HC_CANCELLED, &ignored);
    hc_file_lock_release(&folder->lock);
    hc_listing_free(&folder->listing);
    hc_remote_destroy(folder->remote);
}

static hc_status add_draft(hc_store_folder *folder, const hc_part *stored, hc_draft **draft, hc_error *error)
{
    HC_TRY_ALLOC(*draft = malloc(sizeof **draft), error);
    pthread_mutex_lock(&folder->mutex);
    **draft = (hc_draft){.next = folder->drafts, .old = stored ? stored->files : NULL, .file.descriptor = -1};
    folder->drafts = *draft;
    pthread_mutex_unlock(&folder->mutex);
    return HC_OK;
}

/* With the mutex held. */
static hc_status append_upload(hc_replacement *uploads, hc_draft *draft, const hc_sketches *sketches, hc_view ledger,
                               hc_error *error)
{
    if (uploads->descriptor < 0)
        HC_TRY(hc_begin_upload(uploads, uploads->name, error));
    draft->start = (uint64_t)lseek(uploads->descriptor, 0, SEEK_CUR);
    HC_TRY(hc_sketch_file_write(sketches, ledger, uploads, error));
    draft->size = (uint64_t)lseek(uploads->descriptor, 0, SEEK_CUR) - draft->start;
    return HC_OK;
}

static hc_status write_draft(hc_store_folder *folder, hc_draft *draft, const hc_sketches *sketches, hc_view ledger,
                             hc_error *error)
{
    if (hc_is_on_s3(folder->name)) {
        pthread_mutex_lock(&folder->mutex);
        hc_status status = append_upload(&folder->uploads, draft, sketches, ledger, error);
        pthread_mutex_unlock(&folder->mutex);
        return status;
    }
    HC_TRY(hc_replacement_begin_for(&draft->file, draft->path, folder->audience, error));
    HC_TRY(hc_sketch_file_write(sketches, ledger, &draft->file, error));
    pthread_mutex_lock(&folder->mutex);
    hc_early_sync_add(&folder->early, draft->file.descriptor, draft->file.early.waiting);
    pthread_mutex_unlock(&folder->mutex);
    return hc_replacement_set_aside(&draft->file, error);
}

hc_status hc_draft_part(hc_store_folder *folder, const hc_part *part, const hc_part *stored,
                        const hc_sketches *sketches, hc_error *error)
{
    hc_draft *draft;
    HC_TRY(add_draft(folder, stored, &draft, error));
    HC_TRY(path_to(folder, hc_name_of_part(part).text, &draft->path, error));
    HC_TRY(hc_describe_part(sketches, &draft->description, error));
    HC_SCOPED(hc_buffer) ledger = {0};
    HC_TRY(hc_part_encode(part, &ledger, error));
    return write_draft(folder, draft, sketches, hc_buffer_view(&ledger), error);
}

hc_status hc_draft_removal(hc_store_folder *folder, const hc_part *stored, hc_error *error)
{
    hc_draft *draft;
    HC_TRY(add_draft(folder, stored, &draft, error));
    draft->removes = true;
    return HC_OK;
}

/* A store is as private as the most private of its inputs, so tonight's may close the parts of earlier nights. The
 * folder may be someone else's, and what it hides is only the names. */
static hc_status restrict_parts(const hc_store_folder *folder, const char *index, hc_error *error)
{
    if (hc_is_on_s3(folder->name) || folder->audience.kind == HC_EVERYONE)
        return HC_OK;
    (void)hc_restrict_file(folder->name, folder->audience);
    for (size_t i = 0; i <= folder->listing.count; i++) {
        const char *path = i < folder->listing.count ? folder->listing.files[i].path : index;
        if (!hc_restrict_file(path, folder->audience))
            return hc_fail_not_private(path, error);
    }
    return HC_OK;
}

static hc_object_version version_of(const hc_listed_file *file)
{
    hc_object_version version;
    snprintf(version.etag, sizeof version.etag, "%s", file && file->version ? file->version : "");
    return version;
}

/* The drafts that have something to put in place. */
typedef struct {
    hc_store_folder *folder;
    hc_draft **drafts;
    size_t count;
    const uint8_t *uploads;
} new_parts;

static hc_status upload_draft(void *context, size_t index, size_t thread, hc_error *error)
{
    (void)thread;
    const new_parts *parts = context;
    hc_draft *draft = parts->drafts[index];
    draft->version = version_of(draft->old);
    return hc_remote_put(&parts->folder->remote, draft->path, (hc_view){parts->uploads + draft->start, draft->size},
                         &draft->version, error);
}

static hc_status upload_drafts(new_parts *parts, hc_error *error)
{
    int uploads = parts->folder->uploads.descriptor;
    size_t size = (size_t)lseek(uploads, 0, SEEK_CUR);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, uploads, 0);
    if (bytes == MAP_FAILED)
        return hc_fail_no_memory(error);
    parts->uploads = bytes;
    /* Threads may share the connections only once they have been used. */
    hc_status status = upload_draft(parts, parts->count - 1, 0, error);
    if (status == HC_OK)
        status = hc_parallel_for(HC_FETCHED_AT_ONCE, parts->count - 1, upload_draft, parts, error);
    munmap(bytes, size);
    return status;
}

static hc_status rename_drafts(const new_parts *parts, hc_error *error)
{
    HC_TRY(hc_early_sync_end(&parts->folder->early, parts->folder->name, error));
    hc_replacement **files = HC_TRY_ALLOC(calloc(parts->count, sizeof(hc_replacement *)), error);
    for (size_t i = 0; i < parts->count; i++)
        files[i] = &parts->drafts[i]->file;
    hc_status status = hc_replacements_end(files, parts->count, HC_OK, error);
    free((void *)files);
    hc_sync_folder(parts->folder->name);
    return status;
}

static hc_status put_drafts_in_place(hc_store_folder *folder, hc_error *error)
{
    HC_SCOPED(hc_buffer) drafts = {0};
    for (hc_draft *draft = folder->drafts; draft; draft = draft->next)
        if (!draft->removes)
            HC_TRY(hc_buffer_append(&drafts, (const void *)&draft, sizeof(hc_draft *), error));
    new_parts parts = {folder, (hc_draft **)drafts.data, drafts.size / sizeof(hc_draft *), NULL};
    if (parts.count)
        HC_TRY(hc_is_on_s3(folder->name) ? upload_drafts(&parts, error) : rename_drafts(&parts, error));
    return HC_OK;
}

/* These come last, after what takes their place. */
static hc_status remove_parts(hc_store_folder *folder, hc_error *error)
{
    bool has_unlinked = false;
    for (const hc_draft *draft = folder->drafts; draft; draft = draft->next) {
        hc_object_version version = version_of(draft->old);
        if (draft->removes && hc_is_on_s3(folder->name))
            HC_TRY(hc_remote_remove(&folder->remote, draft->old->path, &version, error));
        else if (draft->removes && !(has_unlinked = unlink(draft->old->path) == 0))
            return hc_fail_errno(error, draft->old->path, "remove");
    }
    if (has_unlinked)
        hc_sync_folder(folder->name);
    return HC_OK;
}

static hc_status save_index(hc_store_folder *folder, const char *path, const hc_listing *parts, hc_view bytes,
                            hc_error *error)
{
    if (hc_is_on_s3(path)) {
        hc_object_version version;
        HC_TRY(hc_remote_get(&folder->remote, path, NULL, &version, error));
        return hc_remote_put(&folder->remote, path, bytes, &version, error);
    }
    hc_privacy privacy = hc_listing_privacy(parts);
    hc_replacement file;
    hc_status status = hc_replacement_begin_for(&file, path, hc_audience_at(&privacy, path), error);
    return hc_replacement_end(&file, status == HC_OK ? hc_replacement_write(&file, bytes, error) : status, error);
}

static hc_status refresh_index(hc_store_folder *folder, const char *path, hc_index *index, const hc_sketches *sample,
                               const hc_options *options, hc_error *error)
{
    HC_SCOPED(hc_listing) changed = {0};
    const hc_listing *parts = folder->drafts ? &changed : &folder->listing;
    if (folder->drafts)
        HC_TRY(list_parts(folder, &changed, error));
    for (const hc_draft *draft = folder->drafts; draft; draft = draft->next)
        if (!draft->removes)
            HC_TRY(hc_index_learn(index, basename(draft->path), draft->version.etag,
                                  hc_buffer_view(&draft->description), error));
    HC_SCOPED(hc_buffer) bytes = {0};
    if (parts->count)
        HC_TRY(hc_index_encode(index, parts, sample, options, &bytes, error));
    if (!hc_view_equals(hc_buffer_view(&bytes), hc_buffer_view(&index->bytes)))
        HC_TRY(save_index(folder, path, parts, hc_buffer_view(&bytes), error));
    return HC_OK;
}

static hc_status change_parts(hc_store_folder *folder, const char *index_path, bool erases, hc_error *error)
{
    HC_TRY(restrict_parts(folder, index_path, error));
    if (erases)
        HC_TRY(save_index(folder, index_path, &folder->listing, hc_view_of(""), error));
    HC_TRY(put_drafts_in_place(folder, error));
    return remove_parts(folder, error);
}

hc_status hc_store_commit(hc_store_folder *folder, const hc_sketches *sample, bool erases, const hc_options *options,
                          hc_error *error)
{
    hc_index index = hc_index_read(folder->name, options);
    char *index_path;
    hc_status status = path_to(folder, HC_INDEX_NAME, &index_path, error);
    if (status == HC_OK)
        status = change_parts(folder, index_path, erases, error);
    /* The index is only a cache, and the run has done its work. */
    hc_error lack;
    if (status == HC_OK && refresh_index(folder, index_path, &index, sample, options, &lack) != HC_OK) {
        hc_error_append(&lack, "\n  The store is up to date, but reports may be slower until the next run");
        hc_warn_once(options, lack.message);
    }
    hc_index_free(&index);
    free(index_path);
    return status;
}
