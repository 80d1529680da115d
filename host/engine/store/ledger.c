#include "engine/store/ledger.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "engine/store/sketch_file.h"

/* Two pairs that are no flags. The first leads a part's options. The second may end those of an older file, and no
 * longer means anything. */
#define PART "store"
#define OLD_MARK "where-sql"

/* No version holds a zero byte, so one at its end can say that the file is gone. */
static hc_status append_entry(const hc_ledger_entry *file, hc_buffer *bytes, hc_error *error)
{
    HC_TRY(hc_append_sized(bytes, file->name, error));
    HC_TRY(hc_buffer_append_varint(bytes, file->size, error));
    HC_TRY(hc_buffer_append_varint(bytes, file->version.size + file->is_gone, error));
    HC_TRY(hc_buffer_append(bytes, file->version.data, file->version.size, error));
    return hc_buffer_append(bytes, "", file->is_gone, error);
}

hc_status hc_ledger_encode(const hc_ledger *ledger, hc_buffer *bytes, hc_error *error)
{
    HC_SCOPED(hc_buffer) pairs = {0};
    if (ledger->part.size) {
        HC_TRY(hc_append_sized(&pairs, hc_view_of(PART), error));
        HC_TRY(hc_append_sized(&pairs, ledger->part, error));
    }
    HC_TRY(hc_buffer_append(&pairs, ledger->flags.data, ledger->flags.size, error));
    HC_TRY(hc_append_sized(bytes, hc_buffer_view(&pairs), error));
    for (size_t i = 0; i < ledger->count; i++)
        HC_TRY(append_entry(&ledger->entries[i], bytes, error));
    return HC_OK;
}

static hc_status copy_ledger(const hc_frame *frame, hc_buffer *bytes, hc_error *error)
{
    const hc_section *section = hc_frame_find(frame, "file");
    if (!section)
        return hc_frame_check_complete(frame, error);
    hc_section_space space = {0};
    hc_view payload;
    hc_status status = hc_frame_view(frame, section, NULL, 1, &space, &payload, error);
    if (status == HC_OK)
        status = hc_buffer_append(bytes, payload.data, payload.size, error);
    hc_section_space_free(&space, NULL);
    return status;
}

hc_status hc_ledger_read(hc_source *source, hc_buffer *bytes, hc_error *error)
{
    bool is_sketch_file;
    HC_TRY(hc_is_sketch_file(source, &is_sketch_file, error));
    /* An empty file may have been one, and the frame says that it is damaged. */
    if (!is_sketch_file && (source->size || !source->view))
        return HC_OK;
    hc_frame frame;
    hc_status status = hc_frame_read(source, &frame, error);
    if (status == HC_OK)
        status = copy_ledger(&frame, bytes, error);
    free(frame.sections);
    return status;
}

static hc_status take_entries(hc_view cursor, hc_buffer *entries, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(entries, 0, error));
    for (hc_ledger_entry file = {0}, before = {0}; cursor.size; before = file) {
        HC_TRY(hc_take_sized(&cursor, &file.name, error));
        HC_TRY(hc_take_shortest_varint(&cursor, &file.size, error));
        HC_TRY(hc_take_sized(&cursor, &file.version, error));
        file.is_gone = file.version.size && !file.version.data[file.version.size - 1];
        file.version.size -= file.is_gone;
        if (hc_ledger_by_name(&before, &file) >= 0)
            return hc_fail(error, HC_BAD_INPUT, "its list of files is out of order");
        HC_TRY(hc_buffer_append(entries, &file, sizeof file, error));
    }
    return HC_OK;
}

hc_status hc_ledger_parse(hc_view bytes, hc_ledger *ledger, hc_error *error)
{
    *ledger = (hc_ledger){0};
    HC_TRY(hc_take_sized(&bytes, &ledger->flags, error));
    hc_view pairs = ledger->flags;
    hc_view first_name = {0};
    if (pairs.size)
        HC_TRY(hc_take_sized(&pairs, &first_name, error));
    if (hc_view_equals(first_name, hc_view_of(PART))) {
        HC_TRY(hc_take_sized(&pairs, &ledger->part, error));
        ledger->flags = pairs;
    }
    pairs = ledger->flags;
    for (hc_view name, value, rest = pairs; pairs.size; rest = pairs) {
        HC_TRY(hc_take_sized(&pairs, &name, error));
        HC_TRY(hc_take_sized(&pairs, &value, error));
        if (!pairs.size && hc_view_equals(name, hc_view_of(OLD_MARK)))
            ledger->flags.size -= rest.size;
    }
    hc_buffer entries = {0};
    hc_status status = take_entries(bytes, &entries, error);
    ledger->entries = (hc_ledger_entry *)entries.data;
    ledger->count = entries.size / sizeof *ledger->entries;
    return status;
}

bool hc_ledger_is_of_part(hc_view bytes)
{
    hc_error ignored;
    hc_view pairs;
    hc_view name;
    return bytes.size && hc_take_sized(&bytes, &pairs, &ignored) == HC_OK &&
           hc_take_sized(&pairs, &name, &ignored) == HC_OK && hc_view_equals(name, hc_view_of(PART));
}

hc_status hc_check_has_version(const hc_listed_file *file, hc_error *error)
{
    if (file->version)
        return HC_OK;
    return hc_fail(error, HC_BAD_USAGE,
                   "%s: --update and --store cannot tell later whether it has changed, as it has no date or tag",
                   hc_show_name(file->path).text);
}

int hc_ledger_by_name(const void *a, const void *b)
{
    return hc_view_compare(((const hc_ledger_entry *)a)->name, ((const hc_ledger_entry *)b)->name);
}

int hc_ledger_by_content(const hc_ledger_entry *a, const hc_ledger_entry *b)
{
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size) : hc_view_compare(a->version, b->version);
}

bool hc_counted_file_is_gone(const char *path, hc_named_inputs inputs)
{
    struct stat facts;
    if (path[0] == '/')
        return stat(path, &facts) == 0 ? !facts.st_size : errno == ENOENT || errno == ENOTDIR;
    for (size_t i = 0; i < inputs.count; i++) {
        const char *input = inputs.names[i];
        size_t fixed = strcspn(input, HC_GLOB_CHARACTERS);
        if (fixed && strncmp(path, input, fixed) == 0 &&
            (input[fixed] || input[fixed - 1] == '/' || path[fixed] == '/'))
            return true;
    }
    return false;
}

size_t hc_partition_start(hc_view path)
{
    size_t start = 0;
    for (const uint8_t *slash; (slash = memchr(path.data + start, '/', path.size - start));) {
        size_t size = (size_t)(slash - path.data) - start;
        const uint8_t *equals = memchr(path.data + start, '=', size);
        if (equals && equals != path.data + start)
            break;
        start += size + 1;
    }
    return start;
}

/* So that a//b and a/./b are a/b. */
static hc_status append_plainly(hc_buffer *path, const char *tail, hc_error *error)
{
    for (size_t size; *tail; tail += size + (tail[size] == '/')) {
        size = strcspn(tail, "/");
        if (size > 1 || (size && *tail != '.'))
            HC_TRY(hc_buffer_print(path, error, "/%.*s", (int)size, tail));
    }
    return HC_OK;
}

void hc_last_root_free(hc_last_root *last)
{
    free(last->typed);
    free(last->real);
    *last = (hc_last_root){0};
}

/* NULL, with errno, if it cannot be resolved. */
static const char *real_root(hc_last_root *last, hc_view typed)
{
    if (last->real && hc_view_equals(typed, hc_view_of(last->typed)))
        return last->real;
    hc_last_root_free(last);
    last->typed = strndup((const char *)typed.data, typed.size);
    return last->real = last->typed ? realpath(typed.size ? last->typed : ".", NULL) : NULL;
}

hc_status hc_partitioned_path(const hc_listed_file *file, hc_last_root *last, char **path, size_t *root_size,
                              hc_error *error)
{
    if (file->archive) {
        char *outer;
        HC_TRY(hc_partitioned_path(file->archive, last, &outer, root_size, error));
        hc_buffer whole = {0};
        hc_status status = hc_buffer_print(&whole, error, "%s%s", outer, file->path + strlen(file->archive->path));
        free(outer);
        *path = (char *)whole.data;
        return status;
    }
    size_t start = hc_partition_start(hc_view_of(file->path));
    if (file->remote || !strchr(file->path + start, '/')) {
        HC_TRY(hc_listed_file_identity(file, path, error));
        const char *slash = strrchr(*path, '/');
        *root_size = file->remote || !slash ? start : (size_t)(slash + 1 - *path);
        return HC_OK;
    }
    const char *root = real_root(last, (hc_view){(const uint8_t *)file->path, start});
    hc_buffer whole = {0};
    hc_status status = root ? hc_buffer_print(&whole, error, "%s", root[1] ? root : "")
                            : hc_fail_errno(error, file->path, "resolve the path");
    *root_size = whole.size + 1;
    if (status == HC_OK)
        status = append_plainly(&whole, file->path + start, error);
    if (status != HC_OK)
        hc_buffer_free(&whole);
    *path = (char *)whole.data;
    return status;
}
