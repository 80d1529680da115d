/* Lists the live files of Delta and Iceberg tables. docs/tables.md says what is read. */
#include "input/listing/steps.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "input/remote/storage.h"
#include "input/remote/url.h"
#include "input/search.h"
#include "input/tables/delete_files.h"
#include "input/tables/delta/delta.h"
#include "input/tables/delta/segment.h"
#include "input/tables/iceberg/iceberg.h"

static bool is_iceberg_metadata(const char *path)
{
    return fnmatch("*.metadata.json", path, 0) == 0 || fnmatch("*.metadata.json.gz", path, 0) == 0;
}

/* Where "_delta_log" starts, if the path names that folder or one of its commits; or NULL. */
static const char *find_delta_log(const char *path, int64_t *version)
{
    const char *log_name = hc_table_formats[HC_LOG_DELTA].log_name;
    for (const char *log = path; (log = strstr(log, log_name)); log++) {
        const char *end = log + strlen(log_name);
        const char *below = end + strspn(end, "/");
        *version = hc_delta_commit_version(below);
        if ((log == path || log[-1] == '/') && (!*below || (below > end && *version >= 0)))
            return log;
    }
    return NULL;
}

bool hc_names_table_log(const char *input, const hc_listing_options *options)
{
    if (hc_is_url(input) && (!hc_url_has_scheme(input, "s3://") || strpbrk(input, HC_GLOB_CHARACTERS)))
        return false;
    int64_t version;
    if (find_delta_log(input, &version))
        return !options->as_files;
    return is_iceberg_metadata(input) && (hc_is_url(input) || !hc_is_absent(input));
}

static hc_status add_snapshot(hc_listing *listing, hc_view folder, hc_snapshot **made, hc_error *error)
{
    size_t count = listing->tables.count;
    hc_snapshot **snapshots = HC_TRY_ALLOC(reallocarray(listing->snapshots, count + 1, sizeof(hc_snapshot *)), error);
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
    hc_view folder = hc_folder_of(whole);
    hc_view usual = hc_view_of("/metadata/");
    bool is_usual = folder.size > usual.size && hc_view_ends_with(folder, usual);
    folder.size -= is_usual ? usual.size : 0;
    HC_TRY(add_snapshot(planner->search->listing, folder, &planner->snapshot, error));
    planner->was_named = true;
    return hc_iceberg_plan_version(planner, path, error);
}

typedef struct {
    const char *path;
    hc_names names;
    bool exists;
} table_log;

static hc_status list_log(hc_planner *planner, hc_log_kind kind, table_log *log, hc_error *error)
{
    hc_snapshot *snapshot = planner->snapshot;
    HC_TRY(hc_path_join(snapshot->folder, hc_table_formats[kind].log_name, &planner->text, error));
    HC_TRY(hc_arena_text(&snapshot->arena, hc_buffer_view(&planner->text), &log->path, error));
    HC_TRY(hc_storage_list(&snapshot->remote, log->path, &log->names, error));
    for (size_t i = 0; i < log->names.count && !log->exists; i++)
        log->exists = fnmatch(hc_table_formats[kind].entry_pattern, log->names.items[i], 0) == 0;
    return HC_OK;
}

static hc_status fail_two_logs(const table_log *logs, hc_log_kind one, hc_log_kind other, hc_error *error)
{
    hc_error_set(error, "it is not certain which log is current: %s or %s\n  To read the first, name ",
                 hc_show_name(logs[one].path).text, hc_show_name(logs[other].path).text);
    hc_error_append(error, one == HC_LOG_DELTA ? "that folder" : "its current metadata.json file");
    if (other == HC_LOG_ICEBERG)
        hc_error_append(error, "; to read the second, name its current metadata.json file");
    return HC_BAD_INPUT;
}

/* A table that was converted keeps its old log. Only where Delta writes the other log too (UniForm) is there no doubt.
 */
static hc_status read_sole_log(hc_planner *planner, table_log *logs, int64_t version, hc_error *error)
{
    static const char *const derived_names[] = {[HC_LOG_ICEBERG] = "iceberg", [HC_LOG_HUDI] = "hudi"};
    for (hc_log_kind kind = HC_LOG_DELTA; kind <= HC_LOG_HUDI; kind++)
        HC_TRY(list_log(planner, kind, &logs[kind], error));
    hc_log_kind own = logs[HC_LOG_DELTA].exists ? HC_LOG_DELTA : HC_LOG_ICEBERG;
    if (!logs[own].exists)
        return hc_fail(error, HC_BAD_INPUT, "%s: the table's log is empty",
                       hc_show_name(planner->snapshot->folder).text);
    planner->derived_logs = "";
    hc_status status = own == HC_LOG_DELTA ? hc_delta_plan(planner, logs[own].path, &logs[own].names, version, error)
                                           : hc_iceberg_plan(planner, logs[own].path, &logs[own].names, error);
    for (hc_log_kind other = own + 1; other <= HC_LOG_HUDI; other++)
        if (logs[other].exists && !strcasestr(planner->derived_logs, derived_names[other]))
            return fail_two_logs(logs, own, other, error);
    return status;
}

static hc_status list_table(hc_planner *planner, const char *path, table_log *logs, hc_error *error)
{
    if (is_iceberg_metadata(path))
        return list_named_version(planner, path, error);
    int64_t version = -1;
    const char *named_log = find_delta_log(path, &version);
    hc_view folder = {(const uint8_t *)path, named_log ? (size_t)(named_log - path) : strlen(path)};
    HC_TRY(add_snapshot(planner->search->listing, folder.size ? folder : hc_view_of("."), &planner->snapshot, error));
    if (planner->options->has_snapshot)
        version = planner->options->snapshot;
    if (!named_log)
        return read_sole_log(planner, logs, version, error);
    HC_TRY(list_log(planner, HC_LOG_DELTA, logs, error));
    HC_TRY(hc_delta_plan(planner, logs->path, &logs->names, version, error));
    planner->text.size = 0;
    HC_TRY(hc_buffer_print(&planner->text, error, "%s/%020" PRId64 ".json", logs->path, planner->snapshot->number));
    return hc_arena_text(&planner->snapshot->arena, hc_buffer_view(&planner->text), &planner->snapshot->metadata_path,
                         error);
}

hc_status hc_list_table(hc_search *search, const char *path, hc_error *error)
{
    hc_planner planner = {.search = search, .options = search->options};
    table_log logs[HC_LOG_KINDS] = {0};
    hc_status status = list_table(&planner, path, logs, error);
    if (planner.snapshot)
        search->listing->remote = planner.snapshot->remote;
    for (size_t i = 0; i < HC_LENGTH(logs); i++)
        hc_names_free(&logs[i].names);
    hc_planner_free(&planner);
    return status;
}

void hc_snapshot_destroy(hc_snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (hc_delete_set *set = snapshot->delete_sets; set; set = set->next) {
        hc_buffer_free(&set->content);
        hc_loan_end(&set->loan);
    }
    hc_arena_free(NULL, &snapshot->arena);
    free(snapshot);
}
