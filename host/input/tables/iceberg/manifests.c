/* From an Iceberg snapshot's manifests to its live files. */
#include "input/tables/iceberg/iceberg.h"

#include <inttypes.h>
#include <xxhash.h>

#include "input/remote/storage.h"
#include "input/tables/iceberg/delete_index.h"
#include "input/tables/iceberg/file_facts.h"
#include "input/tables/snapshot.h"

enum {
    STATUS_DELETED = 2,
    FILE_PATH_ID = 2147483546,
    VECTOR_FRAME_SIZE = 8
};

typedef enum {
    DATA,
    POSITION_DELETES,
    EQUALITY_DELETES
} content;

typedef struct {
    const char *path;
    int64_t spec_id;
    int64_t sequence;
    bool holds_deletes;
    int64_t live_count; /* or -1 if the list does not say */
} manifest;

typedef struct {
    hc_planner *planner;
    hc_snapshot *snapshot;
    hc_json metadata;
    hc_json name_mapping;
    hc_buffer manifests;
    hc_delete_index deletes;
    hc_buffer old_schemas; /* hc_table_schema; read when deletes compare a column that has been dropped */
    hc_buffer bytes;

    bool reads_deletes;
    hc_names paths; /* of the manifests of that kind */
    const manifest *current;
    hc_partition_spec spec;
    int64_t live_count;
} manifest_reader;

static hc_status visit_manifest(void *context, avro_value_t record, hc_error *error)
{
    manifest_reader *self = context;
    /* The counts had other names at first. */
    int64_t added = hc_avro_integer_or(hc_avro_field(record, "added_files_count"),
                                       hc_avro_integer_or(hc_avro_field(record, "added_data_files_count"), -1));
    int64_t kept = hc_avro_integer_or(hc_avro_field(record, "existing_files_count"),
                                      hc_avro_integer_or(hc_avro_field(record, "existing_data_files_count"), -1));
    manifest read = {.spec_id = hc_avro_integer_or(hc_avro_field(record, "partition_spec_id"), 0),
                     .sequence = hc_avro_integer_or(hc_avro_field(record, "sequence_number"), 0),
                     .holds_deletes = hc_avro_integer_or(hc_avro_field(record, "content"), DATA) != DATA,
                     .live_count = (uint64_t)(added | kept) > INT32_MAX ? -1 : added + kept};
    HC_TRY(hc_snapshot_resolve(self->snapshot, hc_avro_bytes(hc_avro_field(record, "manifest_path")), -1, &read.path,
                               error));
    return hc_buffer_append(&self->manifests, &read, sizeof read, error);
}

static hc_status find_compared_column(manifest_reader *self, int64_t id, const hc_table_column **column,
                                      hc_error *error)
{
    *column = hc_table_column_by_id(&self->snapshot->schema, id);
    hc_json schemas = *column || self->old_schemas.size ? (hc_json){0} : hc_json_member(self->metadata, "schemas");
    for (hc_json_item item = {0}; hc_json_next(schemas, &item);) {
        hc_table_schema schema;
        HC_TRY(hc_iceberg_schema_read(&self->snapshot->arena, item.value, self->name_mapping, &schema, error));
        HC_TRY(hc_buffer_append(&self->old_schemas, &schema, sizeof schema, error));
    }
    for (size_t i = self->old_schemas.size / sizeof(hc_table_schema); i-- && !*column;)
        *column = hc_table_column_by_id((const hc_table_schema *)self->old_schemas.data + i, id);
    if (!*column)
        return hc_fail(error, HC_BAD_INPUT,
                       "equality deletes compare field %" PRId64 ", which is no single value of any schema", id);
    return HC_OK;
}

static hc_status read_compared_columns(manifest_reader *self, avro_value_t ids, hc_delete_entry *entry, hc_error *error)
{
    size_t count = hc_avro_size(ids);
    if (!count)
        return hc_fail(error, HC_BAD_INPUT, "a file of equality deletes names no columns");
    const hc_table_column **columns =
        HC_TRY_ALLOC(hc_arena_room(&self->snapshot->arena, count * sizeof(hc_table_column *)), error);
    for (size_t i = 0; i < count; i++)
        HC_TRY(find_compared_column(self, hc_avro_integer_or(hc_avro_item(ids, i), -1), &columns[i], error));
    entry->columns = (hc_view){(const uint8_t *)columns, count * sizeof(hc_table_column *)};
    return HC_OK;
}

static hc_status read_vector(manifest_reader *self, avro_value_t file, hc_delete_entry *entry, hc_error *error)
{
    int64_t offset = hc_avro_integer_or(hc_avro_field(file, "content_offset"), -1);
    int64_t size = hc_avro_integer_or(hc_avro_field(file, "content_size_in_bytes"), -1);
    if (offset < 0 || size < VECTOR_FRAME_SIZE || size > INT32_MAX || entry->scope != HC_DELETES_IN_FILE)
        return hc_fail(error, HC_BAD_INPUT, "a deletion vector lacks its place or its data file");
    hc_deletion_vector *vector = HC_TRY_ALLOC(hc_arena_room(&self->snapshot->arena, sizeof *vector), error);
    *vector =
        (hc_deletion_vector){.path = entry->file.path,
                             .offset = (uint64_t)offset,
                             .size = (uint64_t)size - VECTOR_FRAME_SIZE,
                             .cardinality = (uint64_t)hc_avro_integer_or(hc_avro_field(file, "record_count"), -1)};
    entry->vector = vector;
    return HC_OK;
}

/* The one data file that all of its positions are in, or no data. */
static hc_view only_target(avro_value_t file)
{
    hc_view named = hc_avro_bytes(hc_avro_field(file, "referenced_data_file"));
    hc_view least = hc_avro_bytes(hc_iceberg_metric(file, "lower_bounds", FILE_PATH_ID));
    hc_view greatest = hc_avro_bytes(hc_iceberg_metric(file, "upper_bounds", FILE_PATH_ID));
    return named.size ? named : least.size && hc_view_equals(least, greatest) ? least : (hc_view){0};
}

static hc_status add_delete_file(manifest_reader *self, avro_value_t file, content kind, hc_delete_file about,
                                 bool is_vector, hc_error *error)
{
    hc_delete_entry entry = {.file = about};
    hc_view target = kind == POSITION_DELETES ? only_target(file) : (hc_view){0};
    if (target.size) {
        entry.scope = HC_DELETES_IN_FILE;
        entry.place = hc_path_without_host(target);
    } else if (kind == POSITION_DELETES || self->spec.is_partitioned) {
        entry.scope = HC_DELETES_IN_PARTITION;
        entry.place = hc_buffer_view(&self->planner->partition);
        entry.spec_id = self->spec.id;
    } else {
        entry.scope = HC_DELETES_EVERYWHERE;
    }
    HC_TRY(hc_arena_copy(&self->snapshot->arena, entry.place, &entry.place, error));
    if (kind == EQUALITY_DELETES)
        HC_TRY(read_compared_columns(self, hc_avro_field(file, "equality_ids"), &entry, error));
    if (is_vector)
        HC_TRY(read_vector(self, file, &entry, error));
    return hc_buffer_append(&self->deletes.entries, &entry, sizeof entry, error);
}

static hc_status check_format(avro_value_t file, hc_view path, bool is_vector, hc_error *error)
{
    hc_view format = hc_avro_bytes(hc_avro_field(file, "file_format"));
    bool is_encrypted = hc_avro_bytes(hc_avro_field(file, "key_metadata")).size;
    if (!is_encrypted && (is_vector || hc_loosely_equals(format, hc_view_of("parquet"))))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "'%s' is %s, and only plain Parquet files are read\n"
                   "  Export the table's current rows to Parquet, and count those",
                   hc_show(path).text, is_encrypted ? "encrypted" : hc_show(format).text);
}

static hc_status add_data_file(manifest_reader *self, avro_value_t file, hc_view logged, int64_t sequence,
                               hc_error *error)
{
    hc_planner *planner = self->planner;
    hc_snapshot_file data = {.sequence = sequence};
    bool wanted;
    HC_TRY(hc_iceberg_read_facts(planner, &self->spec, file, &data, error));
    HC_TRY(hc_planner_wants(planner, &data, &wanted, error));
    if (!wanted)
        return HC_OK;
    HC_TRY(check_format(file, logged, false, error));
    int64_t size = hc_avro_integer_or(hc_avro_field(file, "file_size_in_bytes"), 0);
    const char *path;
    HC_TRY(hc_snapshot_resolve(self->snapshot, logged, size, &path, error));
    HC_TRY(hc_arena_copy(&self->snapshot->arena, hc_path_without_host(logged), &data.logged_path, error));
    uint64_t changes = XXH64(&size, sizeof size, (uint64_t)sequence);
    HC_TRY(hc_delete_index_attach(&self->deletes, self->snapshot, self->spec.id, hc_buffer_view(&planner->partition),
                                  &data, &changes, error));
    return hc_planner_add_file(planner, path, (uint64_t)HC_MAX(size, 0), changes, &data, error);
}

static hc_status visit_entry(void *context, avro_value_t record, hc_error *error)
{
    manifest_reader *self = context;
    int64_t status = hc_avro_integer_or(hc_avro_field(record, "status"), -1);
    if (status == STATUS_DELETED)
        return HC_OK;
    avro_value_t file = hc_avro_field(record, "data_file");
    int64_t kind = hc_avro_integer_or(hc_avro_field(file, "content"), DATA);
    int64_t sequence = hc_avro_integer_or(hc_avro_field(record, "sequence_number"), self->current->sequence);
    if ((uint64_t)status > STATUS_DELETED || (uint64_t)kind > EQUALITY_DELETES || sequence < 0 ||
        (kind != DATA) != self->current->holds_deletes)
        return hc_fail(error, HC_BAD_INPUT, "an entry's status, content or sequence number is not understood");
    self->live_count++;
    hc_view logged = hc_avro_bytes(hc_avro_field(file, "file_path"));
    HC_TRY(hc_iceberg_name_partition(self->planner, &self->spec, file, error));
    if (kind == DATA)
        return add_data_file(self, file, logged, sequence, error);
    bool is_vector = kind == POSITION_DELETES &&
                     hc_loosely_equals(hc_avro_bytes(hc_avro_field(file, "file_format")), hc_view_of("puffin"));
    hc_delete_file about = {.sequence = sequence};
    HC_TRY(check_format(file, logged, is_vector, error));
    HC_TRY(hc_snapshot_resolve(self->snapshot, logged, -1, &about.path, error));
    return add_delete_file(self, file, (content)kind, about, is_vector, error);
}

/* An Avro file that is cut off between two blocks looks whole, so the counts are checked. */
static hc_status check_count(const char *path, int64_t found, int64_t expected, hc_error *error)
{
    if (expected <= found)
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: it leads to %" PRId64 " live files, but should to %" PRId64 "\n  It may be cut short",
                   hc_show_name(path).text, found, expected);
}

/* Moves on to the next manifest of the kind that is being read. */
static hc_status read_manifest(void *context, size_t index, hc_view bytes, hc_error *error)
{
    manifest_reader *self = context;
    const manifest *next = index ? self->current + 1 : (const manifest *)self->manifests.data;
    while (next->holds_deletes != self->reads_deletes)
        next++;
    self->current = next;
    self->live_count = 0;
    if (!self->spec.fields || self->spec.id != next->spec_id)
        HC_TRY(hc_at_path(hc_partition_spec_read(self->snapshot, self->metadata, next->spec_id, &self->spec, error),
                          next->path, error));
    HC_TRY(hc_at_path(hc_avro_file_read(bytes, visit_entry, self, error), next->path, error));
    return check_count(next->path, self->live_count, next->live_count, error);
}

static hc_status read_manifests(manifest_reader *self, bool deletes, hc_error *error)
{
    const manifest *all = (const manifest *)self->manifests.data;
    if (!all)
        return HC_OK;
    self->reads_deletes = deletes;
    hc_names_free(&self->paths);
    for (size_t i = 0; i < self->manifests.size / sizeof *all; i++)
        if (all[i].holds_deletes == deletes)
            HC_TRY(hc_names_add(&self->paths, hc_view_of(all[i].path), error));
    return hc_storage_read_each(&self->snapshot->remote, &self->paths, read_manifest, self, error);
}

static hc_status resolve_text(manifest_reader *self, hc_json logged, const char **path, hc_error *error)
{
    self->bytes.size = 0;
    HC_TRY(hc_json_append_text(logged, &self->bytes, error));
    return hc_at_path(hc_snapshot_resolve(self->snapshot, hc_buffer_view(&self->bytes), -1, path, error),
                      self->snapshot->folder, error);
}

static int64_t summary_total(hc_json snapshot, const char *name)
{
    hc_view text = hc_json_member(hc_json_member(snapshot, "summary"), name).text;
    uint64_t total;
    return text.size > 2 && hc_parse_count((hc_view){text.data + 1, text.size - 2}, &total) ? (int64_t)total : 0;
}

static hc_status read_snapshot(manifest_reader *self, hc_json snapshot, hc_error *error)
{
    /* Version 1 may list the manifests in the metadata itself. */
    hc_json named = hc_json_member(snapshot, "manifests");
    hc_json list = hc_json_member(snapshot, "manifest-list");
    const char *list_path = self->snapshot->folder;
    if (hc_json_is_given(list) || !hc_json_is_given(named)) {
        named = (hc_json){0};
        HC_TRY(resolve_text(self, list, &list_path, error));
        HC_TRY(hc_storage_read(&self->snapshot->remote, list_path, &self->bytes, error));
        HC_TRY(
            hc_at_path(hc_avro_file_read(hc_buffer_view(&self->bytes), visit_manifest, self, error), list_path, error));
    }
    for (hc_json_item item = {0}; hc_json_next(named, &item);) {
        manifest one = {.spec_id = hc_json_integer_or(hc_json_member(self->metadata, "default-spec-id"), 0),
                        .live_count = -1};
        HC_TRY(resolve_text(self, item.value, &one.path, error));
        HC_TRY(hc_buffer_append(&self->manifests, &one, sizeof one, error));
    }
    HC_TRY(read_manifests(self, true, error));
    HC_TRY(hc_delete_index_finish(&self->deletes, self->snapshot, error));
    HC_TRY(read_manifests(self, false, error));
    /* Some writers' totals drift, so they only tell a list that has lost all its blocks. */
    return self->manifests.size ? HC_OK : check_count(list_path, 0, summary_total(snapshot, "total-data-files"), error);
}

hc_status hc_iceberg_read_manifests(hc_planner *planner, hc_json metadata, hc_json name_mapping, hc_json snapshot,
                                    hc_error *error)
{
    manifest_reader self = {
        .planner = planner, .snapshot = planner->snapshot, .metadata = metadata, .name_mapping = name_mapping};
    hc_status status = read_snapshot(&self, snapshot, error);
    hc_buffer_free(&self.manifests);
    hc_names_free(&self.paths);
    hc_delete_index_free(&self.deletes);
    hc_buffer_free(&self.old_schemas);
    hc_buffer_free(&self.bytes);
    return status;
}
