#include "input/tables/tables.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "input/remote/storage.h"
#include "input/remote/url.h"
#include "input/search.h"
#include "input/tables/delete_files.h"
#include "input/tables/delta/delta.h"
#include "input/tables/iceberg/iceberg.h"

bool hc_is_iceberg_metadata(const char *path)
{
    if (hc_is_url(path) ? !hc_url_has_scheme(path, "s3://") || strpbrk(path, HC_GLOB_CHARACTERS) : hc_is_absent(path))
        return false;
    return fnmatch("*.metadata.json", path, 0) == 0 || fnmatch("*.metadata.json.gz", path, 0) == 0;
}

static hc_status add_snapshot(hc_listing *listing, hc_view folder, hc_snapshot **made, hc_error *error)
{
    size_t count = listing->tables.count;
    hc_snapshot **snapshots = reallocarray(listing->snapshots, count + 1, sizeof(hc_snapshot *));
    if (!snapshots)
        return hc_fail_no_memory(error);
    listing->snapshots = snapshots;
    while (folder.size > 1 && folder.data[folder.size - 1] == '/')
        folder.size--;
    HC_TRY(hc_names_add(&listing->tables, folder, error));
    *made = snapshots[count] = malloc(sizeof **made);
    if (!*made)
        return hc_fail_no_memory(error);
    **made = (hc_snapshot){.folder = listing->tables.items[count], .number = -1, .remote = listing->remote};
    return HC_OK;
}

/* A metadata file usually lies in the folder "metadata" of its table. One that does not says nothing of a move. */
static hc_status list_named_version(hc_planner *planner, const char *path, hc_error *error)
{
    char resolved[PATH_MAX];
    const char *whole = !hc_is_url(path) && !strstr(path, "/metadata/") && realpath(path, resolved) ? resolved : path;
    hc_view folder = {(const uint8_t *)whole, (size_t)(basename(whole) - whole)};
    hc_view usual = hc_view_of("/metadata/");
    bool is_usual = folder.size > usual.size &&
                    hc_view_equals((hc_view){folder.data + folder.size - usual.size, usual.size}, usual);
    folder.size -= is_usual ? usual.size : 0;
    HC_TRY(add_snapshot(planner->search->listing, folder, &planner->snapshot, error));
    planner->has_metadata_apart = !is_usual;
    hc_status status = hc_iceberg_plan_version(planner, path, error);
    planner->search->listing->remote = planner->snapshot->remote;
    return status;
}

/* A table may have both logs, and Delta's is then the one that is written first. */
static hc_status list_folder(hc_planner *planner, const char *folder, hc_names *names, hc_error *error)
{
    HC_TRY(add_snapshot(planner->search->listing, hc_view_of(folder), &planner->snapshot, error));
    hc_snapshot *snapshot = planner->snapshot;
    for (hc_log_kind kind = HC_LOG_DELTA; kind <= HC_LOG_ICEBERG; kind++) {
        const char *log;
        HC_TRY(hc_path_join(snapshot->folder, hc_table_formats[kind].log_name, &planner->text, error));
        HC_TRY(hc_arena_text(&snapshot->arena, hc_buffer_view(&planner->text), &log, error));
        hc_names_free(names);
        HC_TRY(hc_storage_list(&snapshot->remote, log, names, error));
        for (size_t i = 0; i < names->count; i++)
            if (fnmatch(hc_table_formats[kind].entry_pattern, names->items[i], 0) == 0)
                return (kind == HC_LOG_DELTA ? hc_delta_plan : hc_iceberg_plan)(planner, log, names, error);
    }
    return hc_fail(error, HC_BAD_INPUT, "%s: the table's log is empty", hc_show_name(folder).text);
}

hc_status hc_list_table(hc_search *search, const char *path, const hc_listing_options *options, hc_error *error)
{
    hc_planner planner = {.search = search, .options = options};
    hc_names names = {0};
    hc_status status = hc_is_iceberg_metadata(path) ? list_named_version(&planner, path, error)
                                                    : list_folder(&planner, path, &names, error);
    hc_names_free(&names);
    hc_planner_free(&planner);
    return status;
}

void hc_snapshot_destroy(hc_snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (hc_delete_set *set = snapshot->delete_sets; set; set = set->next)
        hc_buffer_free(&set->content);
    hc_arena_free(NULL, &snapshot->arena);
    free(snapshot);
}
