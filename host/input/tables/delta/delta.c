#include "input/tables/delta/delta.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/remote/storage.h"
#include "input/tables/delta/add_file.h"
#include "input/tables/delta/segment.h"

enum {
    NEWEST_READER_VERSION = 3
};

typedef struct {
    hc_planner *planner;
    const char *log;
    hc_delta_segment segment;
    hc_delta_actions actions;
    const hc_table_column **partition_columns;
    hc_names commits; /* their paths */
    hc_buffer path;
    hc_buffer bytes;
} replay;

static hc_status read_checkpoint_file(replay *self, const char *name, hc_error *error)
{
    hc_remote **remote = &self->planner->snapshot->remote;
    HC_TRY(hc_path_join(self->log, name, &self->path, error));
    const char *path = (const char *)self->path.data;
    if (fnmatch("*.json", name, 0) == 0) {
        HC_TRY(hc_storage_read(remote, path, &self->bytes, error));
        return hc_delta_read_json(&self->actions, path, hc_buffer_view(&self->bytes), true, error);
    }
    hc_source *source;
    HC_TRY(hc_storage_open(remote, path, false, &source, error));
    hc_status status = hc_delta_read_parquet(&self->actions, source, error);
    hc_source_destroy(source);
    return status;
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
    HC_TRY(hc_delta_read_json(&self->actions, path, lines, false, error));
    if (strstr(basename(path), ".compacted."))
        order_newest_first(&self->actions, first);
    return HC_OK;
}

static hc_status read_segment(replay *self, hc_error *error)
{
    const hc_delta_segment *segment = &self->segment;
    for (size_t i = 0; i < segment->checkpoint_parts; i++)
        HC_TRY(read_checkpoint_file(self, segment->names.items[i], error));
    hc_buffer *name = &self->planner->text;
    for (size_t i = 0, count = self->actions.sidecars.count; i < count; i++) {
        HC_TRY(hc_path_join("_sidecars", basename(self->actions.sidecars.items[i]), name, error));
        HC_TRY(read_checkpoint_file(self, (const char *)name->data, error));
    }
    for (size_t i = segment->checkpoint_parts; i < segment->names.count; i++) {
        HC_TRY(hc_path_join(self->log, segment->names.items[i], &self->path, error));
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
    for (size_t i = 0; is_supported && i < HC_MIN(actions->setting_names.count, actions->setting_values.count); i++)
        if (hc_view_equals(actions->setting_names.items[i], hc_view_of("delta.columnMapping.mode")))
            return actions->setting_values.items[i];
    return hc_view_of("none");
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
    self->partition_columns = hc_arena_room(&snapshot->arena, names->count * sizeof(hc_table_column *));
    if (!self->partition_columns)
        return hc_fail_no_memory(error);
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

/* By path, then the newest first. One commit may remove a file and add it again with other deleted rows. */
static int compare_actions(const void *first, const void *second)
{
    const hc_delta_file_action *a = first;
    const hc_delta_file_action *b = second;
    int order = hc_view_compare(a->path, b->path);
    return order ? order : a->step != b->step ? (a->step < b->step) - (a->step > b->step) : b->is_add - a->is_add;
}

/* A path's newest add, unless a later remove names it with the same deletion vector. */
static const hc_delta_file_action *live_add(const hc_delta_file_action *newest, const hc_delta_file_action *end)
{
    const hc_delta_file_action *add = newest;
    while (add < end && !add->is_add)
        add++;
    for (const hc_delta_file_action *remove = newest; add < end && remove < add; remove++)
        if (hc_view_equals(remove->vector_place, add->vector_place) && remove->vector_offset == add->vector_offset)
            return NULL;
    return add < end ? add : NULL;
}

static hc_status add_live_files(replay *self, int64_t *live_count, hc_error *error)
{
    hc_delta_file_action *actions = (hc_delta_file_action *)self->actions.files.data;
    size_t count = self->actions.files.size / sizeof *actions;
    if (count)
        qsort(actions, count, sizeof *actions, compare_actions);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hc_view_equals(actions[end].path, actions[first].path))
            end++;
        const hc_delta_file_action *add = live_add(actions + first, actions + end);
        *live_count += add != NULL;
        if (add)
            HC_TRY(hc_at_path(hc_delta_add_file(self->planner, self->partition_columns,
                                                self->actions.partition_columns.count, add, error),
                              (const char *)add->path.data, error));
    }
    return HC_OK;
}

/* A version's checksum file, if it has one, shows up a commit that has lost lines. */
static hc_status check_file_count(replay *self, const hc_names *names, int64_t live_count, hc_error *error)
{
    char name[32];
    snprintf(name, sizeof name, "%020" PRId64 ".crc", self->segment.version);
    if (hc_names_find(names, name) == SIZE_MAX)
        return HC_OK;
    HC_TRY(hc_path_join(self->log, name, &self->path, error));
    const char *path = (const char *)self->path.data;
    HC_TRY(hc_storage_read(&self->planner->snapshot->remote, path, &self->bytes, error));
    hc_json root;
    if (hc_json_parse(hc_buffer_view(&self->bytes), &root, error) != HC_OK)
        return HC_OK;
    int64_t expected = hc_json_integer_or(hc_json_member(root, "numFiles"), live_count);
    if (expected != live_count)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: the checksum file counts %" PRId64 " live files, but the log has %" PRId64,
                       hc_show_name(path).text, expected, live_count);
    return HC_OK;
}

static hc_status plan(replay *self, const hc_names *names, hc_error *error)
{
    const hc_listing_options *options = self->planner->options;
    int64_t wanted = options->has_snapshot ? options->snapshot : -1;
    HC_TRY(hc_at_path(hc_delta_segment_choose(names, wanted, &self->segment, error), self->log, error));
    self->planner->snapshot->number = self->segment.version;
    HC_TRY(read_segment(self, error));
    HC_TRY(hc_at_path(check_protocol(&self->actions, error), self->log, error));
    HC_TRY(hc_at_path(read_schema(self, error), self->log, error));
    int64_t live_count = 0;
    HC_TRY(hc_at_path(add_live_files(self, &live_count, error), self->log, error));
    return check_file_count(self, names, live_count, error);
}

hc_status hc_delta_plan(hc_planner *planner, const char *log, const hc_names *names, hc_error *error)
{
    planner->snapshot->format = "delta";
    planner->snapshot->constants_win = true;
    replay self = {.planner = planner, .log = log, .actions.wants_statistics = planner->search->filter != NULL};
    hc_status status = plan(&self, names, error);
    hc_names_free(&self.segment.names);
    hc_delta_actions_free(&self.actions);
    hc_names_free(&self.commits);
    hc_buffer_free(&self.path);
    hc_buffer_free(&self.bytes);
    return status;
}
