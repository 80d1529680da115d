#include "input/tables/iceberg/metadata.h"

#include <fnmatch.h>

#include "input/remote/storage.h"
#include "input/tables/iceberg/inflate.h"
#include "input/tables/snapshot.h"

#define HINT_NAME "version-hint.text"

enum {
    NO_VERSION = -1,
    NO_METADATA = -2,
    UUID_LENGTH = 36,
    MOST_SHOWN = 8
};

typedef struct {
    hc_remote **remote;
    const char *folder;
    const hc_names *names;
    hc_names candidates;
    hc_buffer path;
    hc_buffer bytes;
    hc_buffer uuid;
} chooser;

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

/* A file system's tables have v7.metadata.json, and a catalog's 00007-UUID.metadata.json. */
static int64_t version_of(const char *name)
{
    if (*name == '.' || (fnmatch("*.metadata.json", name, 0) != 0 && fnmatch("*.metadata.json.gz", name, 0) != 0))
        return NO_METADATA;
    /* A file system's writer leaves a bare UUID behind if it fails. */
    if (strcspn(name, ".") == UUID_LENGTH)
        return NO_VERSION;
    name += *name == 'v';
    uint64_t version;
    bool has_one =
        hc_parse_count((hc_view){(const uint8_t *)name, strcspn(name, "-.")}, &version) && version <= INT64_MAX;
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

static hc_status read_uuid(chooser *self, const char *name, hc_view *uuid, hc_error *error)
{
    hc_json root;
    HC_TRY(hc_path_join(self->folder, name, &self->path, error));
    HC_TRY(hc_iceberg_metadata_read(self->remote, (const char *)self->path.data, &self->bytes, &root, error));
    *uuid = hc_json_member(root, "table-uuid").text;
    return HC_OK;
}

/* A file that cannot be read shows nothing: a writer may just have cleaned it up. */
static hc_status add_if_of_another_table(chooser *self, const char *name, hc_error *error)
{
    hc_view uuid;
    if (!self->uuid.data) {
        HC_TRY(read_uuid(self, self->candidates.items[0], &uuid, error));
        HC_TRY(hc_buffer_append(&self->uuid, uuid.data, uuid.size, error));
    }
    bool is_other =
        read_uuid(self, name, &uuid, error) == HC_OK && uuid.size && !hc_view_equals(uuid, hc_buffer_view(&self->uuid));
    return is_other ? add_candidate(self, name, error) : HC_OK;
}

/* A table that is dropped and made again in the same folder counts from 0 again, perhaps not as far as before. Then
 * some version has two files; or, if the old table's first ones were cleaned up, the lowest is the new table's. */
static hc_status look_for_another_table(chooser *self, hc_error *error)
{
    const char *before = NULL;
    for (size_t i = 0; i < self->names->count && self->candidates.count == 1; i++) {
        const char *name = self->names->items[i];
        if (*name == 'v' || version_of(name) < 0)
            continue;
        bool is_twin = before && version_of(before) == version_of(name);
        if (is_twin)
            HC_TRY(add_if_of_another_table(self, before, error));
        if (is_twin || (!before && strcmp(name, self->candidates.items[0]) != 0))
            HC_TRY(add_if_of_another_table(self, name, error));
        before = name;
    }
    return HC_OK;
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
    HC_TRY(look_for_another_table(self, error));
    *chosen = names->items[hc_names_find(names, self->candidates.items[0])];
    if (self->candidates.count == 1)
        return HC_OK;
    hc_error_set(error,
                 "%s: it is not certain which metadata file is current\n"
                 "  Name the one that the table's catalog gives as its metadata location. The candidates%s:",
                 hc_show_name(self->folder).text, self->uuid.data ? " are of different tables" : "");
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
    hc_buffer_free(&self.uuid);
    return status;
}
