/* An Iceberg table's metadata files, and which of them is current. Only a catalog knows that for sure. */
#include "input/tables/iceberg/iceberg.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/remote/storage.h"
#include "input/tables/iceberg/inflate.h"
#include "input/tables/snapshot.h"

#define HINT_NAME "version-hint.text"

enum {
    NO_VERSION = -1,
    NO_METADATA = -2,
    MOST_SHOWN = 8
};

typedef struct {
    hc_remote **remote;
    const char *folder;
    const hc_names *names;
    hc_names candidates;
    hc_buffer path;
    hc_buffer bytes;
} chooser;

/* What the file of the highest version says of itself. */
typedef struct {
    int64_t updated; /* in milliseconds */
    hc_buffer uuid;
    hc_names ancestors;     /* the names in its metadata-log */
    int64_t oldest_version; /* of those, and of itself */
} lineage;

hc_status hc_iceberg_metadata_read(hc_remote **remote, const char *path, hc_buffer *bytes, hc_json *root,
                                   hc_error *error)
{
    HC_TRY(hc_storage_read(remote, path, bytes, error));
    if (hc_view_starts_with(hc_buffer_view(bytes), hc_view_of("\x1f\x8b"))) {
        hc_buffer packed = *bytes;
        *bytes = (hc_buffer){0};
        hc_status status = hc_inflate(HC_PACKED_GZIP, hc_buffer_view(&packed), bytes, error);
        hc_buffer_free(&packed);
        HC_TRY(hc_at_path(status, path, error));
    }
    return hc_at_path(hc_json_parse(hc_buffer_view(bytes), root, error), path, error);
}

/* A file system's tables have v7.metadata.json, and a catalog's 00007-UUID.metadata.json. Another name has no
 * version: it is someone's copy, or the bare UUID that a writer leaves behind if it fails. */
static int64_t version_of(const char *name)
{
    if (*name == '.' || (fnmatch("*.metadata.json", name, 0) != 0 && fnmatch("*.metadata.json.gz", name, 0) != 0))
        return NO_METADATA;
    const char *digits = name + (*name == 'v');
    const char *rest = digits + strspn(digits, "0123456789");
    const char *uuid = *name == 'v' ? "" : "-" HC_UUID_GLOB;
    char pattern[80];
    snprintf(pattern, sizeof pattern, "%s?(.gz).metadata.json?(.gz)", uuid);
    uint64_t version;
    bool has_one = fnmatch(pattern, rest, FNM_EXTMATCH) == 0 &&
                   hc_parse_count((hc_view){(const uint8_t *)digits, (size_t)(rest - digits)}, &version) &&
                   version < INT64_MAX;
    return has_one ? (int64_t)version : NO_VERSION;
}

static hc_status add_candidate(chooser *self, const char *name, hc_error *error)
{
    return hc_names_find(&self->candidates, name) == SIZE_MAX ? hc_names_add(&self->candidates, hc_view_of(name), error)
                                                              : HC_OK;
}

static bool is_hinted(const char *name, hc_view hint)
{
    uint64_t version;
    if (hc_parse_count(hint, &version))
        return version_of(name) >= 0 && (uint64_t)version_of(name) == version;
    return version_of(name) != NO_METADATA && hc_view_starts_with(hc_view_of(name), hint) &&
           strchr(".", name[hint.size]);
}

/* The hint is written after the commit. On a file system the commit is the next file itself, so it may lag there. */
static hc_status follow_hint(chooser *self, hc_error *error)
{
    if (hc_names_find(self->names, HINT_NAME) == SIZE_MAX)
        return HC_OK;
    HC_TRY(hc_path_join(self->folder, HINT_NAME, &self->path, error));
    HC_TRY(hc_storage_read(self->remote, (const char *)self->path.data, &self->bytes, error));
    hc_view rest = hc_buffer_view(&self->bytes);
    hc_view hint = hc_trim_spaces(hc_take_line(&rest));
    const char *highest = self->candidates.items[0];
    uint64_t version;
    if (!hint.size || (*highest == 'v' && hc_parse_count(hint, &version) && (int64_t)version < version_of(highest)))
        return HC_OK;
    bool is_found = false;
    for (char **name = self->names->items; name < self->names->items + self->names->count; name++) {
        if (!is_hinted(*name, hint))
            continue;
        if (!is_found && hc_names_find(&self->candidates, *name) != SIZE_MAX)
            hc_names_free(&self->candidates);
        is_found = true;
        HC_TRY(add_candidate(self, *name, error));
    }
    if (!is_found)
        return hc_fail(error, HC_BAD_INPUT, "%s: it names the version '%s', whose metadata file is missing",
                       hc_show_name((const char *)self->path.data).text, hc_show(hint).text);
    return HC_OK;
}

static hc_status read_named(chooser *self, const char *name, hc_json *root, hc_error *error)
{
    HC_TRY(hc_path_join(self->folder, name, &self->path, error));
    return hc_iceberg_metadata_read(self->remote, (const char *)self->path.data, &self->bytes, root, error);
}

static int64_t time_of_update(hc_json root)
{
    return hc_json_integer_or(hc_json_member(root, "last-updated-ms"), 0);
}

static hc_status read_lineage(chooser *self, lineage *line, hc_error *error)
{
    hc_json root;
    HC_TRY(read_named(self, self->candidates.items[0], &root, error));
    line->updated = time_of_update(root);
    line->oldest_version = version_of(self->candidates.items[0]);
    hc_view uuid = hc_json_member(root, "table-uuid").text;
    HC_TRY(hc_buffer_append(&line->uuid, uuid.data, uuid.size, error));
    hc_json log = hc_json_member(root, "metadata-log");
    for (hc_json_item item = {0}; hc_json_next(log, &item);) {
        self->path.size = 0;
        HC_TRY(hc_json_append_text(hc_json_member(item.value, "metadata-file"), &self->path, error));
        const char *name = basename((const char *)self->path.data);
        HC_TRY(hc_names_add(&line->ancestors, hc_view_of(name), error));
        if (version_of(name) >= 0)
            line->oldest_version = HC_MIN(line->oldest_version, version_of(name));
    }
    return HC_OK;
}

/* A file that cannot be read shows nothing: a writer may just have cleaned it up. */
static hc_status add_if_newer(chooser *self, const lineage *line, const char *name, hc_error *error)
{
    hc_json root;
    if (hc_names_find(&line->ancestors, name) != SIZE_MAX || hc_names_find(&self->candidates, name) != SIZE_MAX ||
        read_named(self, name, &root, error) != HC_OK)
        return HC_OK;
    hc_view uuid = hc_json_member(root, "table-uuid").text;
    bool is_of_another_table = uuid.size && !hc_view_equals(uuid, hc_buffer_view(&line->uuid));
    int64_t updated = time_of_update(root);
    bool is_newer =
        updated && line->updated && updated != line->updated ? updated > line->updated : is_of_another_table;
    return is_newer ? add_candidate(self, name, error) : HC_OK;
}

typedef struct {
    int64_t version;
    const char *name;
} numbered_file;

static int compare_versions(const void *first, const void *second)
{
    const numbered_file *a = first;
    const numbered_file *b = second;
    return a->version != b->version ? (a->version > b->version) - (a->version < b->version) : strcmp(a->name, b->name);
}

/* There may be many thousands of files, so only those are read that could show another line of commits: the
 * lowest, one that shares its version, one whose next version is missing, or one of a version that the metadata-log
 * covers. */
static hc_status compare_with_lineage(chooser *self, const lineage *line, numbered_file *files, hc_error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < self->names->count; i++) {
        files[count] = (numbered_file){version_of(self->names->items[i]), self->names->items[i]};
        count += files[count].version >= 0;
    }
    qsort(files, count, sizeof *files, compare_versions);
    for (size_t i = 0; i < count; i++) {
        int64_t version = files[i].version;
        bool has_sole_successor = i + 1 < count && files[i + 1].version == version + 1 &&
                                  (*files[i + 1].name == 'v') == (*files[i].name == 'v');
        if (!i || files[i - 1].version == version || !has_sole_successor || version + 1 >= line->oldest_version)
            HC_TRY(add_if_newer(self, line, files[i].name, error));
    }
    return HC_OK;
}

/* A table that is registered again from an older file, or dropped and made again in the same folder, counts its
 * versions from there, and perhaps not as far as before. The highest version is then not the newest file. */
static hc_status look_for_newer_files(chooser *self, hc_error *error)
{
    if (self->candidates.count > 1)
        return HC_OK;
    lineage line = {0};
    numbered_file *files = calloc(self->names->count, sizeof *files);
    hc_status status = files ? read_lineage(self, &line, error) : hc_fail_no_memory(error);
    if (status == HC_OK)
        status = compare_with_lineage(self, &line, files, error);
    free(files);
    hc_buffer_free(&line.uuid);
    hc_names_free(&line.ancestors);
    return status;
}

static hc_status choose(chooser *self, const char **chosen, hc_error *error)
{
    const hc_names *names = self->names;
    int64_t highest = NO_VERSION;
    for (size_t i = 0; i < names->count; i++)
        highest = HC_MAX(highest, version_of(names->items[i]));
    for (size_t i = 0; i < names->count; i++)
        if (version_of(names->items[i]) == highest)
            HC_TRY(add_candidate(self, names->items[i], error));
    if (!self->candidates.count)
        return hc_fail(error, HC_BAD_INPUT, "%s: this Iceberg table has no metadata file",
                       hc_show_name(self->folder).text);
    HC_TRY(follow_hint(self, error));
    HC_TRY(look_for_newer_files(self, error));
    *chosen = names->items[hc_names_find(names, self->candidates.items[0])];
    if (self->candidates.count == 1)
        return HC_OK;
    hc_error_set(error,
                 "%s: it is not certain which metadata file is current\n"
                 "  Name the one that the table's catalog gives as its metadata location. The candidates:",
                 hc_show_name(self->folder).text);
    for (size_t i = 0; i < HC_MIN(self->candidates.count, MOST_SHOWN); i++)
        hc_error_append(error, "\n    %s", hc_show_name(self->candidates.items[i]).text);
    if (self->candidates.count > MOST_SHOWN)
        hc_error_append(error, "\n    and %zu more", self->candidates.count - MOST_SHOWN);
    return HC_BAD_INPUT;
}

hc_status hc_iceberg_metadata_choose(hc_remote **remote, const char *folder, const hc_names *names, const char **chosen,
                                     hc_error *error)
{
    chooser self = {.remote = remote, .folder = folder, .names = names};
    hc_status status = choose(&self, chosen, error);
    hc_names_free(&self.candidates);
    hc_buffer_free(&self.path);
    hc_buffer_free(&self.bytes);
    return status;
}
