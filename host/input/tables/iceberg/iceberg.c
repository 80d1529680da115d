#include "input/tables/iceberg/iceberg.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "input/remote/storage.h"

enum {
    NEWEST_FORMAT_VERSION = 3
};

/* Some writers' IDs take all 64 bits. */
static bool read_id(hc_json value, int64_t *id)
{
    return hc_json_integer(value, id) || hc_parse_count(value.text, (uint64_t *)id);
}

static hc_json find_by_id(hc_json list, const char *id_name, int64_t id)
{
    int64_t its_id;
    for (hc_json_item item = {0}; hc_json_next(list, &item);)
        if (read_id(hc_json_member(item.value, id_name), &its_id) && its_id == id)
            return item.value;
    return (hc_json){0};
}

static hc_status find_snapshot(hc_planner *planner, hc_json root, hc_json *found, hc_error *error)
{
    int64_t version = hc_json_integer_or(hc_json_member(root, "format-version"), 0);
    if (version < 1)
        return hc_fail(error, HC_BAD_INPUT, "it is not the metadata of an Iceberg table: it has no format-version");
    if (version > NEWEST_FORMAT_VERSION)
        return hc_fail(error, HC_BAD_INPUT, "the table has format version %" PRId64 ", and only up to %d is understood",
                       version, NEWEST_FORMAT_VERSION);
    if (hc_json_is_given(hc_json_member(root, "view-uuid")))
        return hc_fail(error, HC_BAD_INPUT, "it is a view, which has no files of its own");
    const hc_listing_options *options = planner->options;
    hc_json stated = hc_json_member(root, "current-snapshot-id");
    int64_t current = -1;
    if (hc_json_is_given(stated) && !read_id(stated, &current))
        return hc_fail(error, HC_BAD_INPUT, "its current-snapshot-id, %s, is no 64-bit number",
                       hc_show(stated.text).text);
    int64_t id = planner->snapshot->number = options->has_snapshot ? options->snapshot : current;
    *found = id == -1 ? (hc_json){0} : find_by_id(hc_json_member(root, "snapshots"), "snapshot-id", id);
    if (id != -1 && !hc_json_is_given(*found))
        return hc_fail(error, HC_BAD_INPUT, "there is no snapshot %" PRId64 ": the current one is %" PRId64, id,
                       current);
    return HC_OK;
}

static size_t shared_ending(hc_view a, hc_view b)
{
    size_t size = 0;
    while (size < HC_MIN(a.size, b.size) && a.data[a.size - 1 - size] == b.data[b.size - 1 - size])
        size++;
    return size;
}

/* Sets where the snapshot's folder was when the table was written. The metadata files lie in the folder "metadata" of
 * the table's location, unless write.metadata.path puts them apart; the data are then found from there. */
static hc_status find_location(hc_planner *planner, hc_json root, const char *path, hc_error *error)
{
    hc_snapshot *snapshot = planner->snapshot;
    hc_view location;
    hc_view apart;
    HC_TRY(hc_json_to_arena(&snapshot->arena, hc_json_member(root, "location"), &location, error));
    HC_TRY(hc_json_to_arena(&snapshot->arena, hc_json_member(hc_json_member(root, "properties"), "write.metadata.path"),
                            &apart, error));
    char real[PATH_MAX];
    const char *whole = realpath(path, real) ? real : path;
    hc_view here = hc_without_last_slashes(hc_folder_of(whole));
    hc_view usual = hc_view_of("/metadata");
    location = hc_without_last_slashes(location);
    apart = hc_without_last_slashes(apart);
    bool is_usual = hc_view_ends_with(here, usual);
    size_t like_location =
        is_usual ? usual.size + shared_ending((hc_view){here.data, here.size - usual.size}, location) : 0;
    if (apart.size && shared_ending(here, apart) >= like_location) {
        apart.size -= is_usual && hc_view_ends_with(apart, usual) ? usual.size : 0;
        return hc_arena_text(&snapshot->arena, apart, &snapshot->location, error);
    }
    if (apart.size && !planner->was_named)
        return hc_fail(error, HC_BAD_INPUT,
                       "it is not certain which metadata file is current: later ones are written to '%s'\n"
                       "  Name the one that the table's catalog gives as its metadata location",
                       hc_show(apart).text);
    snapshot->location = is_usual || !planner->was_named ? (const char *)location.data : NULL;
    return HC_OK;
}

/* A snapshot that is asked for has the columns of its time. */
static hc_status read_schema(hc_planner *planner, hc_json root, hc_json chosen, hc_json *name_mapping, hc_error *error)
{
    hc_snapshot *snapshot = planner->snapshot;
    hc_view text;
    hc_json mapping = hc_json_member(hc_json_member(root, "properties"), "schema.name-mapping.default");
    snapshot->matches_names = hc_json_is_given(mapping);
    if (snapshot->matches_names) {
        HC_TRY(hc_json_to_arena(&snapshot->arena, mapping, &text, error));
        HC_TRY(hc_at_path(hc_json_parse(text, name_mapping, error), "its name mapping", error));
    }

    int64_t id = hc_json_integer_or(hc_json_member(root, "current-schema-id"), -1);
    if (planner->options->has_snapshot)
        id = hc_json_integer_or(hc_json_member(chosen, "schema-id"), id);
    hc_json schema = find_by_id(hc_json_member(root, "schemas"), "schema-id", id);
    if (!hc_json_is_given(schema))
        schema = hc_json_member(root, "schema");
    HC_TRY(hc_iceberg_schema_read(&snapshot->arena, schema, *name_mapping, &snapshot->schema, error));
    return hc_planner_start(planner, error);
}

static hc_status plan(hc_planner *planner, const char *path, hc_error *error)
{
    HC_SCOPED(hc_buffer) bytes = {0};
    hc_json root;
    hc_json chosen = {0};
    hc_json name_mapping = {0};
    HC_TRY(hc_iceberg_metadata_read(&planner->snapshot->remote, path, &bytes, &root, error));
    HC_TRY(hc_at_path(find_snapshot(planner, root, &chosen, error), path, error));
    HC_TRY(hc_at_path(find_location(planner, root, path, error), path, error));
    HC_TRY(hc_at_path(read_schema(planner, root, chosen, &name_mapping, error), path, error));
    return hc_json_is_given(chosen) ? hc_iceberg_read_manifests(planner, root, name_mapping, chosen, error) : HC_OK;
}

hc_status hc_iceberg_plan_version(hc_planner *planner, const char *path, hc_error *error)
{
    planner->snapshot->format = "iceberg";
    planner->snapshot->matches_ids = true;
    HC_TRY(hc_arena_text(&planner->snapshot->arena, hc_view_of(path), &planner->snapshot->metadata_path, error));
    return plan(planner, planner->snapshot->metadata_path, error);
}

hc_status hc_iceberg_plan(hc_planner *planner, const char *folder, const hc_names *names, hc_error *error)
{
    hc_snapshot *snapshot = planner->snapshot;
    const char *name;
    HC_TRY(hc_iceberg_metadata_choose(&snapshot->remote, folder, names, &name, error));
    HC_TRY(hc_path_join(folder, name, &planner->text, error));
    return hc_iceberg_plan_version(planner, (const char *)planner->text.data, error);
}
