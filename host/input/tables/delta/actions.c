#include "input/tables/delta/actions.h"

#include <stdlib.h>

#include "id/canonical.h"
#include "input/partitions.h"
#include "input/remote/storage.h"
#include "input/tables/leaf.h"
#include "input/tables/snapshot.h"

/* What one line or row says. */
typedef struct {
    hc_delta_file_action file;
    hc_view sidecar;
    hc_delta_actions table; /* only its protocol and metadata */
} action;

typedef enum {
    NUMBER,
    TEXT,
    TEXTS,
    KEYS,
    VALUES
} field_kind;

typedef enum {
    ADD,
    SIDECAR,
    PROTOCOL,
    METADATA,
    ACTION_KINDS
} action_kind;

static const char *const action_names[] = {"add", "sidecar", "protocol", "metaData"};

/* Both kinds of file are read by this table. */
static const struct {
    action_kind action;
    field_kind kind;
    const char *name;
    const char *inner_name; /* or NULL */
    size_t offset;
} fields[] = {
    {ADD, TEXT, "path", NULL, offsetof(action, file.path)},
    {ADD, NUMBER, "size", NULL, offsetof(action, file.size)},
    {ADD, NUMBER, "modificationTime", NULL, offsetof(action, file.modified)},
    {ADD, TEXT, "stats", NULL, offsetof(action, file.statistics)},
    {ADD, KEYS, "partitionValues", NULL, offsetof(action, file.partition_names)},
    {ADD, VALUES, "partitionValues", NULL, offsetof(action, file.partition_values)},
    {ADD, TEXT, "deletionVector", "storageType", offsetof(action, file.vector_kind)},
    {ADD, TEXT, "deletionVector", "pathOrInlineDv", offsetof(action, file.vector_place)},
    {ADD, NUMBER, "deletionVector", "offset", offsetof(action, file.vector_offset)},
    {ADD, NUMBER, "deletionVector", "sizeInBytes", offsetof(action, file.vector_size)},
    {ADD, NUMBER, "deletionVector", "cardinality", offsetof(action, file.vector_rows)},
    {SIDECAR, TEXT, "path", NULL, offsetof(action, sidecar)},
    {PROTOCOL, NUMBER, "minReaderVersion", NULL, offsetof(action, table.reader_version)},
    {PROTOCOL, TEXTS, "readerFeatures", NULL, offsetof(action, table.reader_features)},
    {METADATA, TEXT, "format", "provider", offsetof(action, table.provider)},
    {METADATA, TEXT, "schemaString", NULL, offsetof(action, table.schema)},
    {METADATA, TEXTS, "partitionColumns", NULL, offsetof(action, table.partition_columns)},
    {METADATA, KEYS, "configuration", NULL, offsetof(action, table.setting_names)},
    {METADATA, VALUES, "configuration", NULL, offsetof(action, table.setting_values)},
};

static bool is_wanted(const hc_delta_actions *actions, size_t field)
{
    return actions->wants_statistics || fields[field].offset != offsetof(action, file.statistics);
}

static hc_status decode_path(hc_delta_actions *actions, hc_view *path, hc_error *error)
{
    if (!memchr(path->data, '%', path->size))
        return HC_OK;
    actions->text.size = 0;
    HC_TRY(hc_buffer_reserve(&actions->text, path->size, error));
    return hc_arena_copy(&actions->arena, hc_percent_decode(*path, &actions->text), path, error);
}

static hc_status record(hc_delta_actions *actions, action *read, hc_error *error)
{
    const hc_delta_actions *table = &read->table;
    if (table->reader_version) {
        actions->reader_version = table->reader_version;
        actions->reader_features = table->reader_features;
    }
    if (table->schema.data) {
        actions->provider = table->provider;
        actions->schema = table->schema;
        actions->partition_columns = table->partition_columns;
        actions->setting_names = table->setting_names;
        actions->setting_values = table->setting_values;
    }
    if (read->sidecar.data) {
        HC_TRY(decode_path(actions, &read->sidecar, error));
        HC_TRY(hc_names_add(&actions->sidecars, read->sidecar, error));
    }
    if (!read->file.path.data)
        return HC_OK;
    read->file.step = actions->step;
    HC_TRY(decode_path(actions, &read->file.path, error));
    return hc_buffer_append(&actions->files, &read->file, sizeof read->file, error);
}

static hc_status text_of_json(hc_delta_actions *actions, hc_json value, hc_view *text, hc_error *error)
{
    if (!hc_json_is_given(value))
        return HC_OK;
    actions->text.size = 0;
    HC_TRY(hc_json_append_text(value, &actions->text, error));
    return hc_arena_copy(&actions->arena, hc_buffer_view(&actions->text), text, error);
}

static hc_status read_json_field(hc_delta_actions *actions, size_t field, hc_json value, action *read, hc_error *error)
{
    void *into = (uint8_t *)read + fields[field].offset;
    if (fields[field].inner_name && hc_json_is_given(value) && hc_json_kind_of(value) != HC_JSON_OBJECT)
        return hc_fail(error, HC_BAD_INPUT, "its %s is no object", fields[field].name);
    if (fields[field].inner_name)
        value = hc_json_member(value, fields[field].inner_name);
    if (fields[field].kind == TEXT)
        return text_of_json(actions, value, into, error);
    if (fields[field].kind == NUMBER)
        return !hc_json_is_given(value) || hc_json_integer(value, into)
                   ? HC_OK
                   : hc_fail(error, HC_BAD_INPUT, "its %s is no whole number", fields[field].name);
    hc_delta_texts *texts = into;
    *texts = (hc_delta_texts){0};
    if (!hc_json_is_given(value))
        return HC_OK;
    for (hc_json_item item = {0}; hc_json_next(value, &item);)
        texts->count++;
    hc_view *next = HC_TRY_ALLOC(texts->items = hc_arena_room(&actions->arena, texts->count * sizeof *next), error);
    for (hc_json_item item = {0}; hc_json_next(value, &item);)
        HC_TRY(text_of_json(actions, fields[field].kind == KEYS ? item.key : item.value, next++, error));
    return HC_OK;
}

static hc_status read_json_action(hc_delta_actions *actions, action_kind kind, hc_json object, bool is_add,
                                  hc_error *error)
{
    action read = {.file.is_add = is_add};
    for (hc_json_item item = {0}; hc_json_next(object, &item);)
        for (size_t field = 0; field < HC_LENGTH(fields); field++)
            if (fields[field].action == kind && is_wanted(actions, field) &&
                hc_json_equals(item.key, fields[field].name))
                HC_TRY(read_json_field(actions, field, item.value, &read, error));
    if (kind != METADATA && !read.file.path.data && !read.sidecar.data && !read.table.reader_version)
        return hc_fail(error, HC_BAD_INPUT, "an action lacks its %s", kind == PROTOCOL ? "minReaderVersion" : "path");
    return record(actions, &read, error);
}

static hc_status read_line(hc_delta_actions *actions, hc_view line, hc_delta_role role, hc_error *error)
{
    hc_json root;
    HC_TRY(hc_json_parse(line, &root, error));
    if (hc_json_kind_of(root) != HC_JSON_OBJECT)
        return hc_fail(error, HC_BAD_INPUT, "an action is no object");
    for (hc_json_item item = {0}; hc_json_next(root, &item);) {
        if (!hc_json_is_given(item.value))
            continue;
        if (role != HC_DELTA_CHECKPOINT && hc_json_equals(item.key, "remove"))
            HC_TRY(read_json_action(actions, ADD, item.value, false, error));
        for (action_kind kind = 0; kind < ACTION_KINDS && role != HC_DELTA_REMOVES; kind++)
            if (hc_json_equals(item.key, action_names[kind]))
                HC_TRY(read_json_action(actions, kind, item.value, true, error));
    }
    return HC_OK;
}

hc_status hc_delta_read_json(hc_delta_actions *actions, const char *path, hc_view lines, hc_delta_role role,
                             hc_error *error)
{
    if (!lines.size)
        return hc_fail(error, HC_BAD_INPUT, "%s: it is empty, so its commit is lost", hc_show_name(path).text);
    for (size_t number = 1; lines.size; number++) {
        hc_view line = hc_trim_spaces(hc_take_line(&lines));
        HC_TRY(hc_at(line.size ? read_line(actions, line, role, error) : HC_OK, error,
                     "%s:%zu: ", hc_show_name(path).text, number));
    }
    return HC_OK;
}

static hc_status open_leaf(hc_delta_actions *actions, hc_leaf_file *file, size_t field, hc_leaf *leaf, hc_error *error)
{
    field_kind kind = fields[field].kind;
    const char *inner = kind == KEYS ? "key" : kind == VALUES ? "value" : fields[field].inner_name;
    actions->text.size = 0;
    HC_TRY(hc_buffer_print(&actions->text, error, "%s.%s%s%s", action_names[fields[field].action], fields[field].name,
                           inner ? "." : "", inner ? inner : ""));
    const char *name = (const char *)actions->text.data;
    HC_TRY(hc_leaf_open(leaf, file, is_wanted(actions, field) ? hc_leaf_file_find(file, name) : SIZE_MAX, error));
    if (!hc_leaf_holds(leaf, kind != NUMBER) || (leaf->file && leaf->about.list_depth != (kind >= TEXTS)))
        return hc_fail(error, HC_BAD_INPUT, "%s: its column %s does not have the type of a checkpoint's",
                       hc_show_name(file->file.source->name).text, name);
    return HC_OK;
}

static hc_status take_text(hc_delta_actions *actions, hc_leaf *leaf, hc_view *text, hc_error *error)
{
    if (leaf->value)
        HC_TRY(hc_arena_copy(&actions->arena, hc_bytes_of_value(leaf->about.type, leaf->value), text, error));
    return hc_leaf_advance(leaf, error);
}

static hc_status take_field(hc_delta_actions *actions, hc_leaf *leaf, size_t field, action *read, hc_error *error)
{
    void *into = (uint8_t *)read + fields[field].offset;
    if (fields[field].kind == TEXT)
        return take_text(actions, leaf, into, error);
    if (fields[field].kind == NUMBER && leaf->value)
        *(int64_t *)into = hc_signed_of_value(leaf->about.type, leaf->value);
    static const hc_view no_items[1];
    if (fields[field].kind != NUMBER && leaf->has_entry && leaf->level + 1 == leaf->about.null_level)
        *(hc_delta_texts *)into = (hc_delta_texts){(hc_view *)no_items, 0};
    if (fields[field].kind == NUMBER || !leaf->has_entry || leaf->level < leaf->about.null_level)
        return hc_leaf_advance(leaf, error);
    actions->text.size = 0;
    do {
        hc_view text = {0};
        HC_TRY(take_text(actions, leaf, &text, error));
        HC_TRY(hc_buffer_append(&actions->text, &text, sizeof text, error));
    } while (leaf->has_entry && !leaf->starts_row);
    hc_view items;
    HC_TRY(hc_arena_copy(&actions->arena, hc_buffer_view(&actions->text), &items, error));
    *(hc_delta_texts *)into = (hc_delta_texts){(hc_view *)items.data, items.size / sizeof(hc_view)};
    return HC_OK;
}

/* The leaves of add.stats_parsed, which Databricks writes in place of add.stats. */
typedef struct {
    hc_leaf *leaves;
    hc_delta_texts names;
    hc_identifier identifier;
    hc_buffer form;
} parsed_statistics;

static hc_status open_statistics(hc_delta_actions *actions, hc_leaf_file *file, parsed_statistics *parsed,
                                 hc_error *error)
{
    if (!actions->wants_statistics || hc_leaf_file_find(file, "add.stats") != SIZE_MAX)
        return HC_OK;
    const hc_pq_schema *schema = &file->file.footer.schema;
    parsed->leaves = calloc(schema->count + 1, sizeof *parsed->leaves);
    parsed->names.items = hc_arena_room(&actions->arena, schema->count * sizeof(hc_view));
    if (!parsed->leaves || !parsed->names.items)
        return hc_fail_no_memory(error);
    hc_view prefix = hc_view_of("add.stats_parsed.");
    for (size_t field = 0; field < schema->count; field++) {
        hc_view name = schema->fields[field].name;
        if (!hc_view_starts_with(name, prefix) || schema->fields[field].is_list || schema->leaves[field].fault)
            continue;
        size_t at = parsed->names.count++;
        HC_TRY(hc_arena_copy(&actions->arena, (hc_view){name.data + prefix.size, name.size - prefix.size},
                             &parsed->names.items[at], error));
        HC_TRY(hc_leaf_open(&parsed->leaves[at], file, field, error));
    }
    return HC_OK;
}

/* Each becomes its label, which reads back as the same value. */
static hc_status take_statistics(hc_delta_actions *actions, parsed_statistics *parsed, hc_delta_file_action *add,
                                 hc_error *error)
{
    size_t count = parsed->names.count;
    add->statistic_names = parsed->names;
    add->statistic_values = (hc_delta_texts){hc_arena_room(&actions->arena, count * sizeof(hc_view)), count};
    if (!add->statistic_values.items)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        hc_leaf *leaf = &parsed->leaves[i];
        if (leaf->value) {
            parsed->form.size = actions->text.size = 0;
            HC_TRY(hc_id_append_form(&parsed->identifier, &(hc_values){leaf->about.type, leaf->value, 1}, 0,
                                     &parsed->form, error));
            HC_TRY(hc_id_append_label(hc_buffer_view(&parsed->form), &actions->text, error));
            HC_TRY(
                hc_arena_copy(&actions->arena, hc_buffer_view(&actions->text), &add->statistic_values.items[i], error));
        }
        HC_TRY(hc_leaf_advance(leaf, error));
    }
    return HC_OK;
}

static hc_status read_rows(hc_delta_actions *actions, hc_leaf_file *file, hc_leaf *leaves, parsed_statistics *parsed,
                           hc_error *error)
{
    HC_TRY(open_statistics(actions, file, parsed, error));
    for (size_t field = 0; field < HC_LENGTH(fields); field++)
        HC_TRY(open_leaf(actions, file, field, &leaves[field], error));
    for (;;) {
        bool has_row = false;
        action read = {.file.is_add = true};
        for (size_t field = 0; field < HC_LENGTH(fields); field++) {
            has_row |= leaves[field].has_entry;
            HC_TRY(take_field(actions, &leaves[field], field, &read, error));
        }
        if (!has_row)
            return HC_OK;
        if (parsed->names.count)
            HC_TRY(take_statistics(actions, parsed, &read.file, error));
        HC_TRY(record(actions, &read, error));
    }
}

hc_status hc_delta_read_parquet(hc_delta_actions *actions, hc_source *source, hc_error *error)
{
    hc_leaf *leaves = HC_TRY_ALLOC(calloc(HC_LENGTH(fields), sizeof *leaves), error);
    hc_leaf_file file;
    parsed_statistics parsed = {.identifier.rule = HC_ID_TEXT};
    hc_status status = hc_leaf_file_open(&file, source, error);
    if (status == HC_OK)
        status = read_rows(actions, &file, leaves, &parsed, error);
    for (size_t field = 0; field < HC_LENGTH(fields); field++)
        hc_leaf_free(&leaves[field]);
    free(leaves);
    for (size_t i = 0; i < parsed.names.count; i++)
        hc_leaf_free(&parsed.leaves[i]);
    free(parsed.leaves);
    hc_identifier_free(&parsed.identifier);
    hc_buffer_free(&parsed.form);
    hc_leaf_file_free(&file);
    return status;
}

hc_view hc_delta_setting(const hc_delta_actions *actions, const char *name)
{
    for (size_t i = 0; i < HC_MIN(actions->setting_names.count, actions->setting_values.count); i++)
        if (hc_view_equals(actions->setting_names.items[i], hc_view_of(name)) && actions->setting_values.items[i].data)
            return actions->setting_values.items[i];
    return hc_view_of("");
}

void hc_delta_actions_free(hc_delta_actions *actions)
{
    hc_buffer_free(&actions->files);
    hc_names_free(&actions->sidecars);
    hc_arena_free(NULL, &actions->arena);
    hc_buffer_free(&actions->text);
}
