#include "input/tables/delta/delta.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "input/remote/storage.h"
#include "input/tables/delta/actions.h"

enum {
    NEWEST_READER_VERSION = 3
};

typedef struct {
    hc_planner *planner;
    const char *log;
    const hc_names *names; /* the log's */
    hc_names empty_checkpoints;
    hc_delta_segment segment;
    hc_delta_actions actions;
    const hc_table_column **partition_columns;
    hc_names commits; /* their paths */
    hc_buffer path;
    hc_buffer bytes;
} replay;

static const hc_delta_log_file *segment_file(const replay *self, size_t index)
{
    return (const hc_delta_log_file *)self->segment.files.data + index;
}

static hc_status read_log_file(replay *self, const char *name, hc_error *error)
{
    HC_TRY(hc_path_join(self->log, name, &self->path, error));
    return hc_storage_read(&self->planner->snapshot->remote, (const char *)self->path.data, &self->bytes, error);
}

/* A writer that dies leaves a checkpoint of zero bytes. Unless `is_empty` is NULL, that is no error. */
static hc_status read_checkpoint_file(replay *self, const char *name, bool *is_empty, hc_error *error)
{
    if (fnmatch("*.json", name, 0) == 0) {
        HC_TRY(read_log_file(self, name, error));
        if (is_empty && (*is_empty = !self->bytes.size))
            return HC_OK;
        return hc_delta_read_json(&self->actions, (const char *)self->path.data, hc_buffer_view(&self->bytes),
                                  HC_DELTA_CHECKPOINT, error);
    }
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_path_join(self->log, name, &self->path, error));
    HC_TRY(hc_storage_open(&self->planner->snapshot->remote, (const char *)self->path.data, false, &source, error));
    return is_empty && (*is_empty = !source->size) ? HC_OK : hc_delta_read_parquet(&self->actions, source, error);
}

static hc_status read_newest_checkpoint(replay *self, hc_error *error)
{
    for (bool is_empty = true; is_empty;) {
        hc_delta_actions_free(&self->actions);
        self->actions = (hc_delta_actions){.wants_statistics = self->planner->search->filter != NULL};
        HC_TRY(hc_at_path(hc_delta_segment_choose(self->names, &self->empty_checkpoints, &self->segment, error),
                          self->log, error));
        is_empty = false;
        for (size_t i = 0; i < self->segment.checkpoint_parts && !is_empty; i++) {
            HC_TRY(read_checkpoint_file(self, segment_file(self, i)->name, &is_empty, error));
            if (is_empty)
                HC_TRY(hc_names_add(&self->empty_checkpoints, hc_view_of(segment_file(self, i)->name), error));
        }
    }
    return HC_OK;
}

/* A compacted log should name each file once, but some writers leave older actions after the newer ones. */
static void order_newest_first(hc_delta_actions *actions, size_t first)
{
    hc_delta_file_action *files = (hc_delta_file_action *)actions->files.data;
    for (size_t i = actions->files.size / sizeof *files; i > first; i--)
        files[i - 1].step = actions->step++;
}

static hc_status read_commit(void *context, size_t index, hc_view lines, hc_error *error)
{
    replay *self = context;
    const char *path = self->commits.items[index];
    size_t first = self->actions.files.size / sizeof(hc_delta_file_action);
    self->actions.step++;
    hc_delta_role role = segment_file(self, self->segment.checkpoint_parts + index)->role;
    HC_TRY(hc_delta_read_json(&self->actions, path, lines, role, error));
    if (role == HC_DELTA_COMPACTED)
        order_newest_first(&self->actions, first);
    return HC_OK;
}

static hc_status read_segment(replay *self, hc_error *error)
{
    const hc_delta_segment *segment = &self->segment;
    HC_TRY(read_newest_checkpoint(self, error));
    hc_buffer *name = &self->planner->text;
    for (size_t i = 0, count = self->actions.sidecars.count; i < count; i++) {
        HC_TRY(hc_path_join("_sidecars", basename(self->actions.sidecars.items[i]), name, error));
        HC_TRY(read_checkpoint_file(self, (const char *)name->data, NULL, error));
    }
    for (size_t i = segment->checkpoint_parts; i < segment->files.size / sizeof(hc_delta_log_file); i++) {
        HC_TRY(hc_path_join(self->log, segment_file(self, i)->name, &self->path, error));
        HC_TRY(hc_names_add(&self->commits, hc_buffer_view(&self->path), error));
    }
    return hc_storage_read_each(&self->planner->snapshot->remote, &self->commits, read_commit, self, error);
}

static hc_status check_feature(hc_view feature, hc_error *error)
{
    static const char *const understood[] = {"columnMapping",       "deletionVectors",      "timestampNtz",
                                             "typeWidening",        "typeWidening-preview", "v2Checkpoint",
                                             "vacuumProtocolCheck", "variantShredding",     "variantShredding-preview",
                                             "variantType",         "variantType-preview"};
    for (size_t i = 0; i < HC_LENGTH(understood); i++)
        if (hc_view_equals(feature, hc_view_of(understood[i])))
            return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "the table needs the reader feature '%s', which %s\n"
                   "  Export the table's current rows to Parquet, and count those",
                   hc_show(feature).text,
                   hc_view_starts_with(feature, hc_view_of("catalog")) ? "keeps its latest commits in a catalog service"
                                                                       : "is not understood");
}

static hc_status check_protocol(const hc_delta_actions *actions, hc_error *error)
{
    if (actions->reader_version < 1 || !actions->schema.data)
        return hc_fail(error, HC_BAD_INPUT, "the log has no %s", actions->schema.data ? "protocol" : "metadata");
    if (actions->reader_version > NEWEST_READER_VERSION)
        return hc_fail(error, HC_BAD_INPUT,
                       "the table needs reader version %" PRId64 ", and only up to %d is understood",
                       actions->reader_version, NEWEST_READER_VERSION);
    for (size_t i = 0; i < actions->reader_features.count; i++)
        HC_TRY(check_feature(actions->reader_features.items[i], error));
    if (actions->provider.size && !hc_loosely_equals(actions->provider, hc_view_of("parquet")))
        return hc_fail(error, HC_BAD_INPUT, "the table's files are '%s', not Parquet", hc_show(actions->provider).text);
    return HC_OK;
}

/* The setting counts only where the protocol has the feature. */
static hc_view column_mapping_mode(const hc_delta_actions *actions)
{
    bool is_supported = actions->reader_version == 2;
    for (size_t i = 0; i < actions->reader_features.count; i++)
        is_supported |= hc_view_equals(actions->reader_features.items[i], hc_view_of("columnMapping"));
    hc_view mode = hc_delta_setting(actions, "delta.columnMapping.mode");
    return is_supported && mode.size ? mode : hc_view_of("none");
}

static hc_status read_schema(replay *self, hc_error *error)
{
    hc_snapshot *snapshot = self->planner->snapshot;
    hc_view mode = column_mapping_mode(&self->actions);
    snapshot->matches_ids = hc_loosely_equals(mode, hc_view_of("id"));
    snapshot->matches_names = !snapshot->matches_ids;
    bool mapped = snapshot->matches_ids || hc_loosely_equals(mode, hc_view_of("name"));
    if (!mapped && !hc_loosely_equals(mode, hc_view_of("none")))
        return hc_fail(error, HC_BAD_INPUT, "the column mapping mode '%s' is not understood", hc_show(mode).text);
    hc_json root;
    HC_TRY(hc_at_path(hc_json_parse(self->actions.schema, &root, error), "the schema", error));
    HC_TRY(hc_delta_schema_read(&snapshot->arena, root, mapped, &snapshot->schema, error));

    const hc_delta_texts *names = &self->actions.partition_columns;
    HC_TRY_ALLOC(self->partition_columns = hc_arena_room(&snapshot->arena, names->count * sizeof(hc_table_column *)),
                 error);
    for (size_t i = 0; i < names->count; i++) {
        for (size_t j = 0; j < snapshot->schema.count; j++) {
            const hc_table_column *column = &snapshot->schema.columns[j];
            if (column->step_count == 1 && !column->field.is_list &&
                hc_loosely_equals(column->field.name, names->items[i]))
                self->partition_columns[i] = column;
        }
        if (!self->partition_columns[i])
            return hc_fail(error, HC_BAD_INPUT, "the partition column '%s' is not in the schema",
                           hc_show(names->items[i]).text);
    }
    return hc_planner_start(self->planner, error);
}

static hc_status add_live_files(replay *self, int64_t *live_count, hc_error *error)
{
    HC_TRY(hc_delta_keep_live_files(&self->actions, self->planner->snapshot, error));
    const hc_delta_file_action *adds = (const hc_delta_file_action *)self->actions.files.data;
    *live_count = (int64_t)(self->actions.files.size / sizeof *adds);
    for (int64_t i = 0; i < *live_count; i++)
        HC_TRY(hc_at_path(hc_delta_add_file(self->planner, self->partition_columns,
                                            self->actions.partition_columns.count, &adds[i], error),
                          (const char *)adds[i].path.data, error));
    return HC_OK;
}

/* From a small JSON file that the log need not have. One that is half written says nothing. */
static hc_status read_stated_number(replay *self, const char *name, const char *member, int64_t *number,
                                    hc_error *error)
{
    if (hc_names_find(self->names, name) == SIZE_MAX)
        return HC_OK;
    HC_TRY(read_log_file(self, name, error));
    hc_json root;
    if (hc_json_parse(hc_buffer_view(&self->bytes), &root, error) == HC_OK)
        *number = hc_json_integer_or(hc_json_member(root, member), *number);
    return HC_OK;
}

/* A version's checksum file, if it has one, shows up a commit that has lost lines. */
static hc_status check_file_count(replay *self, int64_t live_count, hc_error *error)
{
    char name[32];
    snprintf(name, sizeof name, "%020" PRId64 ".crc", self->segment.version);
    int64_t expected = live_count;
    HC_TRY(read_stated_number(self, name, "numFiles", &expected, error));
    if (expected != live_count)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: the checksum file counts %" PRId64 " live files, but the log has %" PRId64,
                       hc_show_name((const char *)self->path.data).text, expected, live_count);
    return HC_OK;
}

static hc_status check_log_is_whole(replay *self, hc_error *error)
{
    int64_t latest = self->segment.version;
    int64_t checkpointed = latest;
    HC_TRY(read_stated_number(self, "_last_checkpoint", "version", &checkpointed, error));
    if (checkpointed <= latest)
        return HC_OK;
    /* A writer may have gone on since the log was listed. */
    hc_names names = {0};
    hc_status status = hc_storage_list(&self->planner->snapshot->remote, self->log, &names, error);
    latest = hc_delta_latest_version(&names);
    hc_names_free(&names);
    if (status == HC_OK && checkpointed > latest)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: it names version %" PRId64 ", but the log ends at %" PRId64 "\n"
                       "  This is only a part of the table: copy all of it. Or name a version with --snapshot",
                       hc_show_name((const char *)self->path.data).text, checkpointed, latest);
    return status;
}

static hc_status choose_version(replay *self, int64_t wanted, hc_error *error)
{
    int64_t latest = hc_delta_latest_version(self->names);
    if (latest < 0)
        return hc_fail(error, HC_BAD_INPUT, "%s: the log of this Delta table has no commit",
                       hc_show_name(self->log).text);
    if (wanted > latest)
        return hc_fail(error, HC_BAD_INPUT, "%s: there is no version %" PRId64 ": the latest is %" PRId64,
                       hc_show_name(self->log).text, wanted, latest);
    self->planner->snapshot->number = self->segment.version = wanted < 0 ? latest : wanted;
    return wanted < 0 ? check_log_is_whole(self, error) : HC_OK;
}

static hc_status plan(replay *self, int64_t version, hc_error *error)
{
    hc_snapshot *snapshot = self->planner->snapshot;
    HC_TRY(choose_version(self, version, error));
    HC_TRY(read_segment(self, error));
    HC_TRY(hc_at_path(check_protocol(&self->actions, error), self->log, error));
    HC_TRY(hc_arena_text(&snapshot->arena, hc_delta_setting(&self->actions, "delta.universalFormat.enabledFormats"),
                         &self->planner->derived_logs, error));
    HC_TRY(hc_at_path(read_schema(self, error), self->log, error));
    int64_t live_count = 0;
    HC_TRY(hc_at_path(add_live_files(self, &live_count, error), self->log, error));
    return check_file_count(self, live_count, error);
}

hc_status hc_delta_plan(hc_planner *planner, const char *log, const hc_names *names, int64_t version, hc_error *error)
{
    planner->snapshot->format = "delta";
    planner->snapshot->constants_win = true;
    replay self = {.planner = planner, .log = log, .names = names};
    hc_status status = plan(&self, version, error);
    hc_names_free(&self.empty_checkpoints);
    hc_buffer_free(&self.segment.files);
    hc_delta_actions_free(&self.actions);
    hc_names_free(&self.commits);
    hc_buffer_free(&self.path);
    hc_buffer_free(&self.bytes);
    return status;
}
