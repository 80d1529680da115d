#include "input/tables/schema.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_NESTING = 64,
    MOST_FILE_NAMES = 256,
    MOST_SCALE = 38
};

#define INT32(meaning)                 \
    {                                  \
        HC_STORED_INT32, meaning, 4, 0 \
    }
#define INT64(meaning, scale)              \
    {                                      \
        HC_STORED_INT64, meaning, 8, scale \
    }
#define BYTES(meaning)                              \
    {                                               \
        HC_STORED_VIEW, meaning, sizeof(hc_view), 0 \
    }

/* Each may be followed by parameters in brackets. */
static const struct {
    const char *words[3];
    const char *shown;
    hc_type type;
} primitives[] = {
    {{"boolean"}, "boolean", {HC_STORED_BOOLEAN, HC_MEANS_ITSELF, 1, 0}},
    {{"byte"}, "int8", INT32(HC_MEANS_ITSELF)},
    {{"short"}, "int16", INT32(HC_MEANS_ITSELF)},
    {{"integer", "int"}, "int32", INT32(HC_MEANS_ITSELF)},
    {{"long"}, "int64", INT64(HC_MEANS_ITSELF, 0)},
    {{"float"}, "float", {HC_STORED_FLOAT, HC_MEANS_ITSELF, 4, 0}},
    {{"double"}, "double", {HC_STORED_DOUBLE, HC_MEANS_ITSELF, 8, 0}},
    {{"decimal"}, "decimal", BYTES(HC_MEANS_DECIMAL)},
    {{"date"}, "date", INT32(HC_MEANS_DATE)},
    {{"time"}, "time(us)", INT64(HC_MEANS_TIME, 6)},
    {{"timestamp", "timestamptz", "timestamp_ntz"}, "timestamp(us)", INT64(HC_MEANS_TIMESTAMP, 6)},
    {{"timestamp_ns", "timestamptz_ns"}, "timestamp(ns)", INT64(HC_MEANS_TIMESTAMP, 9)},
    {{"string", "varchar", "char"}, "string", BYTES(HC_MEANS_ITSELF)},
    {{"binary", "fixed"}, "binary", BYTES(HC_MEANS_ITSELF)},
    {{"geometry"}, "geometry", BYTES(HC_MEANS_ITSELF)},
    {{"geography"}, "geography", BYTES(HC_MEANS_ITSELF)},
    {{"uuid"}, "uuid", {HC_STORED_FIXED, HC_MEANS_UUID, 16, 0}},
    {{"void", "unknown"}, "null", BYTES(HC_MEANS_ITSELF)},
};

typedef struct {
    hc_arena *arena;
    bool is_delta;
    bool mapped;
    hc_buffer columns;
    hc_buffer text;
    const char *steps[MOST_NESTING];
} schema_walk;

/* A place in the tree: the column that it would be if it were a leaf. */
typedef struct {
    hc_table_column column;
    unsigned depth;
    unsigned list_depth;
    hc_json initial_default;
    hc_json mapping; /* of its children */
} place;

static hc_status join(schema_walk *walk, hc_view path, hc_view name, hc_view *joined, hc_error *error)
{
    walk->text.size = 0;
    HC_TRY(hc_buffer_append(&walk->text, path.data, path.size, error));
    HC_TRY(hc_buffer_append(&walk->text, ".", path.data != NULL, error));
    HC_TRY(hc_buffer_append(&walk->text, name.data, name.size, error));
    return hc_arena_copy(walk->arena, hc_buffer_view(&walk->text), joined, error);
}

/* Goes one name further, which files may spell in any of `spellings`. */
static hc_status extend(schema_walk *walk, hc_table_column *column, hc_view name, const hc_view *spellings,
                        size_t count, hc_error *error)
{
    size_t total = column->file_name_count * count;
    if (total > MOST_FILE_NAMES)
        return hc_fail(error, HC_BAD_INPUT, "a column has more than %d names", MOST_FILE_NAMES);
    hc_view *paths = HC_TRY_ALLOC(hc_arena_room(walk->arena, total * sizeof *paths), error);
    for (size_t i = 0; i < total; i++)
        HC_TRY(join(walk, column->file_names[i / count], spellings[i % count], &paths[i], error));
    column->file_names = paths;
    column->file_name_count = total;
    return join(walk, column->field.name, name, &column->field.name, error);
}

static hc_status read_primitive(const char *word, bool is_delta, hc_table_column *column, hc_error *error)
{
    hc_view name = {(const uint8_t *)word, strcspn(word, "([ ")};
    for (size_t i = 0; i < HC_LENGTH(primitives); i++)
        for (size_t j = 0; j < HC_LENGTH(primitives->words) && primitives[i].words[j]; j++)
            if (hc_view_equals(name, hc_view_of(primitives[i].words[j]))) {
                column->type = primitives[i].type;
                column->field.type_name = primitives[i].shown;
            }
    /* Delta names the timestamp that has no zone, and Iceberg the one that has. */
    if (column->type.meaning == HC_MEANS_TIMESTAMP && (is_delta ? strstr(word, "_ntz") != NULL : !strstr(word, "tz")))
        column->type.traits = HC_TRAIT_NO_ZONE;
    if (column->type.meaning == HC_MEANS_DECIMAL) {
        const char *comma = strchr(word, ',');
        unsigned long scale = comma ? strtoul(comma + 1, NULL, 10) : 0;
        column->precision = comma ? (int32_t)strtol(word + name.size + 1, NULL, 10) : MOST_SCALE;
        column->type.scale = (int32_t)scale;
        column->field.type_name = scale <= MOST_SCALE ? word : NULL;
    }
    if (!column->field.type_name)
        return hc_fail(error, HC_BAD_INPUT, "column '%s' has the type '%s', which is not understood",
                       hc_show(column->field.name).text, hc_show_name(word).text);
    return HC_OK;
}

static hc_status read_default(schema_walk *walk, hc_json json, hc_table_column *column, hc_error *error)
{
    hc_view text;
    HC_TRY(hc_json_to_arena(walk->arena, json, &text, error));
    bool is_hex = strcmp(column->field.type_name, "binary") == 0;
    return hc_at((is_hex ? hc_literal_of_hex : hc_literal_of_text)(walk->arena, column->type, text,
                                                                   &column->initial_default, error),
                 error, "the default of column '%s': ", hc_show(column->field.name).text);
}

static hc_status add_leaf(schema_walk *walk, hc_json type, const place *at, hc_error *error)
{
    hc_table_column column = at->column;
    hc_view word;
    HC_TRY(hc_json_to_arena(walk->arena, type, &word, error));
    HC_TRY(read_primitive((const char *)word.data, walk->is_delta, &column, error));
    if (hc_json_is_given(at->initial_default))
        HC_TRY(read_default(walk, at->initial_default, &column, error));
    for (unsigned i = 0; i < at->list_depth; i++) {
        walk->text.size = 0;
        HC_TRY(hc_buffer_print(&walk->text, error, "list<%s>", column.field.type_name));
        HC_TRY(hc_arena_text(walk->arena, hc_buffer_view(&walk->text), &column.field.type_name, error));
    }
    column.field.is_list = at->list_depth;
    const hc_table_column *before = (const hc_table_column *)walk->columns.data;
    for (size_t i = 0; at->list_depth && i < walk->columns.size / sizeof column; i++)
        column.id_repeat += before[i].field.id == column.field.id;
    hc_view steps;
    HC_TRY(hc_arena_copy(walk->arena, (hc_view){(const uint8_t *)walk->steps, column.step_count * sizeof(char *)},
                         &steps, error));
    column.steps = (const char *const *)steps.data;
    return hc_buffer_append(&walk->columns, &column, sizeof column, error);
}

static hc_json mapping_of(hc_json mappings, hc_json id)
{
    for (hc_json_item item = {0}; hc_json_next(mappings, &item);)
        if (hc_view_equals(hc_json_member(item.value, "field-id").text, id.text))
            return item.value;
    return (hc_json){0};
}

static hc_status visit(schema_walk *walk, hc_json type, place at, hc_error *error);

static hc_status name_delta_field(schema_walk *walk, hc_json field, hc_view name, place *at, hc_error *error)
{
    hc_json metadata = hc_json_member(field, "metadata");
    hc_view stored = name;
    if (walk->mapped) {
        hc_json physical = hc_json_member(metadata, "delta.columnMapping.physicalName");
        if (hc_json_kind_of(physical) != HC_JSON_STRING)
            return hc_fail(error, HC_BAD_INPUT, "column '%s' has no physical name", hc_show(name).text);
        HC_TRY(hc_json_to_arena(walk->arena, physical, &stored, error));
    }
    at->column.field.id = (int32_t)hc_json_integer_or(hc_json_member(metadata, "delta.columnMapping.id"), -1);
    at->column.was_widened = hc_json_is_given(hc_json_member(metadata, "delta.typeChanges"));
    walk->steps[at->column.step_count++] = (const char *)stored.data;
    return extend(walk, &at->column, name, &stored, 1, error);
}

static hc_status name_iceberg_field(schema_walk *walk, hc_json field, hc_view name, place *at, hc_error *error)
{
    hc_json id = hc_json_member(field, "id");
    if (hc_json_kind_of(id) != HC_JSON_NUMBER)
        return hc_fail(error, HC_BAD_INPUT, "column '%s' has no ID", hc_show(name).text);
    at->column.parent_id = at->column.field.id;
    at->column.field.id = (int32_t)hc_json_integer_or(id, -1);
    at->column.is_required = hc_json_kind_of(hc_json_member(field, "required")) == HC_JSON_TRUE;
    at->column.parents_have_defaults &= !at->column.parent_id || hc_json_is_given(at->initial_default);
    at->initial_default = hc_json_member(field, "initial-default");
    hc_json mapping = mapping_of(at->mapping, id);
    at->mapping = hc_json_member(mapping, "fields");
    hc_json names = hc_json_member(mapping, "names");
    hc_view spellings[MOST_FILE_NAMES];
    size_t count = 0;
    for (hc_json_item item = {0}; count < MOST_FILE_NAMES && hc_json_next(names, &item);)
        HC_TRY(hc_json_to_arena(walk->arena, item.value, &spellings[count++], error));
    return extend(walk, &at->column, name, spellings, count, error);
}

static hc_status visit_struct(schema_walk *walk, hc_json type, const place *at, hc_error *error)
{
    hc_json fields = hc_json_member(type, "fields");
    for (hc_json_item item = {0}; hc_json_next(fields, &item);) {
        place below = *at;
        hc_view name;
        HC_TRY(hc_json_to_arena(walk->arena, hc_json_member(item.value, "name"), &name, error));
        HC_TRY((walk->is_delta ? name_delta_field : name_iceberg_field)(walk, item.value, name, &below, error));
        HC_TRY(visit(walk, hc_json_member(item.value, "type"), below, error));
    }
    return HC_OK;
}

/* `part` is "element", "key" or "value". */
static hc_status visit_part(schema_walk *walk, hc_json type, const char *part, place at, hc_error *error)
{
    char member[sizeof "elementType"];
    snprintf(member, sizeof member, "%s-id", part);
    at.mapping = hc_json_member(mapping_of(at.mapping, hc_json_member(type, member)), "fields");
    at.list_depth++;
    /* A default of a whole list is only noted, and refused if it is ever needed. */
    if (hc_json_is_given(at.initial_default) && at.initial_default.text.size > strlen("[]"))
        at.column.initial_default.count = 1;
    at.initial_default = (hc_json){0};
    hc_view name = hc_view_of(part);
    if (strcmp(part, "element") != 0)
        HC_TRY(extend(walk, &at.column, name, &name, 1, error));
    snprintf(member, sizeof member, "%s%s", part, walk->is_delta ? "Type" : "");
    return visit(walk, hc_json_member(type, member), at, error);
}

static hc_status visit(schema_walk *walk, hc_json type, place at, hc_error *error)
{
    if (++at.depth >= MOST_NESTING)
        return hc_fail(error, HC_BAD_INPUT, "the schema nests deeper than the limit of %d levels", MOST_NESTING);
    hc_json kind = hc_json_member(type, "type");
    if (hc_json_equals(kind, "struct"))
        return visit_struct(walk, type, &at, error);
    if (at.depth == 1)
        return hc_fail(error, HC_BAD_INPUT, "the schema is missing, or is no struct");
    if (hc_json_equals(kind, walk->is_delta ? "array" : "list"))
        return visit_part(walk, type, "element", at, error);
    if (hc_json_equals(kind, "udt"))
        return visit(walk, hc_json_member(type, "sqlType"), at, error);
    if (hc_json_equals(kind, "map")) {
        HC_TRY(visit_part(walk, type, "key", at, error));
        return visit_part(walk, type, "value", at, error);
    }
    /* A variant has no one value to count, and an interval has no rule of identity. */
    bool is_interval = hc_view_starts_with(type.text, hc_view_of("\"interval"));
    return hc_json_equals(type, "variant") || is_interval ? HC_OK : add_leaf(walk, type, &at, error);
}

static hc_status read_schema(schema_walk *walk, hc_json root, hc_json mapping, hc_table_schema *schema, hc_error *error)
{
    static const hc_view no_path = {0};
    place top = {.column = {.file_names = &no_path, .file_name_count = 1, .parents_have_defaults = true},
                 .mapping = mapping};
    hc_view columns = {0};
    hc_status status = visit(walk, root, top, error);
    if (status == HC_OK)
        status = hc_arena_copy(walk->arena, hc_buffer_view(&walk->columns), &columns, error);
    *schema = (hc_table_schema){(const hc_table_column *)columns.data, columns.size / sizeof(hc_table_column)};
    hc_buffer_free(&walk->columns);
    hc_buffer_free(&walk->text);
    return status;
}

hc_status hc_delta_schema_read(hc_arena *arena, hc_json root, bool mapped, hc_table_schema *schema, hc_error *error)
{
    return read_schema(&(schema_walk){.arena = arena, .is_delta = true, .mapped = mapped}, root, (hc_json){0}, schema,
                       error);
}

hc_status hc_iceberg_schema_read(hc_arena *arena, hc_json root, hc_json name_mapping, hc_table_schema *schema,
                                 hc_error *error)
{
    return read_schema(&(schema_walk){.arena = arena}, root, name_mapping, schema, error);
}

const hc_table_column *hc_table_column_by_id(const hc_table_schema *schema, int64_t id)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].field.id == id && !schema->columns[i].field.is_list)
            return &schema->columns[i];
    return NULL;
}
