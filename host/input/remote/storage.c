#include "input/remote/storage.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/text/text_cursor.h"
#include "input/remote/remote.h"
#include "input/remote/url.h"

static int is_file(const struct dirent *entry)
{
    return entry->d_type != DT_DIR;
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

hc_status hc_storage_list(hc_remote **remote, const char *folder, hc_names *names, hc_error *error)
{
    if (hc_is_url(folder))
        return hc_remote_list_names(remote, folder, names, error);
    struct dirent **entries;
    int count = scandir(folder, &entries, is_file, compare_entries);
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR ? HC_OK : hc_fail_errno(error, folder, "list the folder");
    hc_status status = HC_OK;
    for (int i = 0; i < count; i++) {
        if (status == HC_OK)
            status = hc_names_add(names, hc_view_of(entries[i]->d_name), error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

hc_status hc_storage_open(hc_remote **remote, const char *path, bool may_map, hc_source **source, hc_error *error)
{
    HC_TRY(hc_is_url(path) ? hc_remote_open_url(remote, path, source, error)
                           : hc_file_source_create(path, may_map, source, error));
    if (*source && (*source)->view)
        return HC_OK;
    hc_source_destroy(*source);
    *source = NULL;
    return hc_fail(error, HC_BAD_INPUT, "%s: not a regular file", hc_show_name(path).text);
}

hc_status hc_storage_read(hc_remote **remote, const char *path, hc_buffer *bytes, hc_error *error)
{
    bytes->size = 0;
    HC_TRY(hc_buffer_reserve(bytes, 0, error));
    if (hc_is_url(path))
        return hc_remote_get(remote, path, bytes, NULL, error);
    hc_source *source;
    HC_TRY(hc_storage_open(remote, path, false, &source, error));
    hc_view all = {0};
    hc_status status = source->size ? source->view(source, 0, source->size, bytes, &all, error) : HC_OK;
    if (status == HC_OK && all.data == bytes->data)
        bytes->size = all.size;
    else if (status == HC_OK)
        status = hc_buffer_append(bytes, all.data, all.size, error);
    hc_source_destroy(source);
    return status;
}

typedef struct {
    hc_remote **remote;
    const hc_names *paths;
    hc_file_visitor *visit;
    void *context;
    hc_buffer bytes[HC_FETCHED_AT_ONCE];
} fetcher;

static hc_status fetch(void *context, size_t index, size_t thread, hc_error *error)
{
    fetcher *self = context;
    return hc_storage_read(self->remote, self->paths->items[index], &self->bytes[thread], error);
}

static hc_status visit_fetched(void *context, size_t index, size_t thread, hc_error *error)
{
    const fetcher *self = context;
    return self->visit(self->context, index, hc_buffer_view(&self->bytes[thread]), error);
}

hc_status hc_storage_read_each(hc_remote **remote, const hc_names *paths, hc_file_visitor *visit, void *context,
                               hc_error *error)
{
    fetcher self = {.remote = remote, .paths = paths, .visit = visit, .context = context};
    size_t threads = paths->count && hc_is_url(paths->items[0]) ? HC_FETCHED_AT_ONCE : 1;
    hc_status status = hc_parallel_in_order(threads, paths->count, fetch, visit_fetched, &self, error);
    for (size_t i = 0; i < threads; i++)
        hc_buffer_free(&self.bytes[i]);
    return status;
}

hc_status hc_path_join(const char *folder, const char *name, hc_buffer *path, hc_error *error)
{
    path->size = 0;
    return hc_buffer_print(path, error, "%s%s%s", folder, *folder && folder[strlen(folder) - 1] != '/' ? "/" : "",
                           name);
}

hc_view hc_take_line(hc_view *rest)
{
    hc_view line = hc_take_until(rest, '\n');
    line.size -= line.size && line.data[line.size - 1] == '\r';
    return line;
}
