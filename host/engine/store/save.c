#include "engine/store/save.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/store/sketch_file.h"
#include "input/remote/storage.h"
#include "input/remote/url.h"

bool hc_is_on_s3(const char *path)
{
    return hc_url_has_scheme(path, "s3://");
}

hc_status hc_begin_upload(hc_replacement *file, const char *url, hc_error *error)
{
    *file = (hc_replacement){.name = url, .descriptor = memfd_create("sketches", MFD_CLOEXEC)};
    return file->descriptor < 0 ? hc_fail_errno(error, url, "write") : HC_OK;
}

static hc_status take_last_step(const hc_sketches *sketches, const hc_destination *to, hc_error *error)
{
    return to->last_step.run ? to->last_step.run(to->last_step.context, sketches, error) : HC_OK;
}

hc_status hc_finish_upload(const hc_replacement *file, hc_destination *to, hc_error *error)
{
    size_t size = (size_t)lseek(file->descriptor, 0, SEEK_CUR);
    void *bytes = mmap(NULL, size + 1, PROT_READ, MAP_SHARED, file->descriptor, 0);
    if (bytes == MAP_FAILED)
        return hc_fail_no_memory(error);
    hc_status status = hc_remote_put(to->remote, to->path, (hc_view){bytes, size}, &to->version, error);
    munmap(bytes, size + 1);
    return status;
}

static hc_status upload(const hc_sketches *sketches, hc_view ledger, hc_destination *to, hc_replacement *draft,
                        hc_error *error)
{
    HC_TRY(hc_sketch_file_write(sketches, ledger, draft, error));
    HC_TRY(take_last_step(sketches, to, error));
    return hc_finish_upload(draft, to, error);
}

hc_status hc_save(const hc_sketches *sketches, hc_view ledger, hc_destination *to, hc_error *error)
{
    hc_replacement file;
    if (hc_is_on_s3(to->path)) {
        HC_TRY(hc_begin_upload(&file, to->path, error));
        return hc_replacement_end(&file, upload(sketches, ledger, to, &file, error), error);
    }
    hc_status status = hc_replacement_begin_for(&file, to->path, hc_audience_at(&sketches->privacy, to->path), error);
    if (status == HC_OK)
        status = hc_sketch_file_write(sketches, ledger, &file, error);
    if (status == HC_OK && to->last_step.run)
        status = hc_replacement_sync(&file, error);
    return hc_replacement_end(&file, status == HC_OK ? take_last_step(sketches, to, error) : status, error);
}

/* Nothing is validated, so a damaged file may still be replaced. */
static hc_status look_for_ledger(hc_source *source, bool *has_ledger, hc_error *error)
{
    hc_frame frame;
    hc_status status = hc_frame_read(source, &frame, error);
    *has_ledger = hc_frame_find(&frame, "file") != NULL;
    free(frame.sections);
    return status == HC_BAD_INPUT ? HC_OK : status;
}

/* An object is replaced only if it is a sketch file without a ledger. */
static hc_status look_at_object(hc_destination *to, hc_error *error)
{
    HC_TRY(hc_remote_get(to->remote, to->path, NULL, &to->version, error));
    if (!*to->version.etag)
        return HC_OK;
    hc_source *source;
    HC_TRY(hc_storage_open(to->remote, to->path, false, &source, error));
    bool is_sketch_file;
    bool has_ledger = false;
    hc_status status = hc_is_sketch_file(source, &is_sketch_file, error);
    if (status == HC_OK)
        status = look_for_ledger(source, &has_ledger, error);
    hc_source_destroy(source);
    if (status != HC_OK || (is_sketch_file && !has_ledger))
        return status;
    return hc_fail(error, HC_IO_FAILED, "%s: it %s, so it is not replaced\n  Choose another name",
                   hc_show_name(to->path).text,
                   has_ledger ? "holds the earlier runs of --update or --store" : "is not a sketch file");
}

/* The exports behind such a file may be long gone, so a forgotten --update would lose their rows for good. */
static hc_status refuse_to_replace_history(const char *path, hc_error *error)
{
    struct stat old;
    hc_source *source;
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode) || hc_file_source_create(path, false, &source, error) != HC_OK)
        return HC_OK;
    bool has_ledger;
    hc_status status = look_for_ledger(source, &has_ledger, error);
    hc_source_destroy(source);
    if (status != HC_OK || !has_ledger)
        return status;
    return hc_fail(error, HC_IO_FAILED,
                   "%s: it holds the earlier runs of --update, so it is not replaced\n"
                   "  Add to it with count --update, choose another name, or remove it to start again",
                   hc_show_name(path).text);
}

hc_status hc_save_after(const hc_sketches *sketches, const char *path, hc_last_step step, hc_error *error)
{
    HC_OWNED(hc_remote) remote = NULL;
    hc_destination to = {.path = path, .remote = &remote, .last_step = step};
    HC_TRY(hc_is_on_s3(path) ? look_at_object(&to, error) : refuse_to_replace_history(path, error));
    return hc_save(sketches, (hc_view){0}, &to, error);
}

hc_status hc_sketches_save(const hc_sketches *sketches, const char *path, hc_error *error)
{
    return hc_save_after(sketches, path, (hc_last_step){0}, error);
}
