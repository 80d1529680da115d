#include "input/tables/projection.h"

/* Without IDs or a mapping, Java numbers a file's columns from 1, and others go by name. Mostly those agree. */
static bool names_fit_places(const hc_projection *projection)
{
    for (size_t i = 0; i < projection->field_count; i++) {
        const hc_table_column *column = hc_table_column_by_id(&projection->file->snapshot->schema, (int64_t)i + 1);
        if (!column || !hc_loosely_equals(column->field.name, projection->fields[i].name))
            return false;
    }
    return true;
}

hc_status hc_projection_start(hc_projection *projection, const hc_snapshot_file *file, hc_source *source,
                              const hc_field *fields, size_t field_count, hc_error *error)
{
    *projection = (hc_projection){.file = file, .source = source, .fields = fields, .field_count = field_count};
    for (size_t i = 0; i < field_count && file->snapshot->matches_ids; i++)
        projection->has_ids |= fields[i].id != 0;
    projection->goes_by_place = !projection->has_ids && !file->snapshot->matches_names;
    if (projection->goes_by_place && (file->snapshot->constants_win || !names_fit_places(projection)))
        return hc_fail(error, HC_BAD_INPUT, "%s: its columns have no field IDs, and the table has no name mapping",
                       hc_show_name(source->name).text);
    return HC_OK;
}

static size_t find_by_id(const hc_projection *projection, const hc_table_column *column)
{
    size_t start = column->field.is_list ? 0 : projection->next;
    unsigned repeat = 0;
    for (size_t i = 0; i < projection->field_count; i++) {
        size_t field = (start + i) % projection->field_count;
        if (projection->fields[field].id == column->field.id && repeat++ == column->id_repeat)
            return field;
    }
    return SIZE_MAX;
}

static size_t find_by_name(const hc_projection *projection, const hc_table_column *column,
                           bool (*equals)(hc_view, hc_view))
{
    for (size_t i = 0; i < projection->field_count; i++) {
        size_t field = (projection->next + i) % projection->field_count;
        for (size_t j = 0; j < column->file_name_count; j++)
            if (equals(projection->fields[field].name, column->file_names[j]))
                return field;
    }
    return SIZE_MAX;
}

static size_t find_field(hc_projection *projection, const hc_table_column *column)
{
    if (projection->goes_by_place)
        return (size_t)column->field.id - 1 < projection->field_count ? (size_t)column->field.id - 1 : SIZE_MAX;
    size_t field =
        projection->has_ids ? find_by_id(projection, column) : find_by_name(projection, column, hc_view_equals);
    /* Delta ignores the case of names. Iceberg's name mapping does not: its columns id and ID are two. */
    if (field == SIZE_MAX && !projection->has_ids && !projection->file->snapshot->matches_ids)
        field = find_by_name(projection, column, hc_loosely_equals);
    if (field != SIZE_MAX)
        projection->next = field + 1;
    return field;
}

static hc_status scan_for_null_structs(hc_projection *projection, hc_leaf *leaf, bool is_required, hc_error *error)
{
    while (leaf->has_entry) {
        bool is_there = leaf->level + !is_required >= leaf->about.value_level;
        projection->has_structs |= is_there;
        projection->has_null_structs |= !is_there;
        HC_TRY(hc_leaf_advance(leaf, error));
    }
    return HC_OK;
}

/* A field's default holds only where its struct is not null, which the levels of a field beside it tell. */
static hc_status judge_struct(hc_projection *projection, const hc_table_column *column, hc_error *error)
{
    const hc_table_schema *schema = &projection->file->snapshot->schema;
    projection->judged_struct = column->parent_id;
    projection->has_structs = projection->has_null_structs = false;
    for (const hc_table_column *other = schema->columns; other < schema->columns + schema->count; other++) {
        size_t field =
            other->parent_id == column->parent_id && !other->field.is_list ? find_field(projection, other) : SIZE_MAX;
        if (field == SIZE_MAX)
            continue;
        HC_SCOPED(hc_leaf_file) file = {0};
        HC_SCOPED(hc_leaf) leaf = {0};
        HC_TRY(hc_leaf_file_open(&file, projection->source, error));
        HC_TRY(hc_leaf_open(&leaf, &file, field, error));
        return scan_for_null_structs(projection, &leaf, other->is_required, error);
    }
    projection->has_structs = column->parents_have_defaults;
    return HC_OK;
}

static hc_status project_default(hc_projection *projection, const hc_table_column *column, hc_projected *projected,
                                 hc_error *error)
{
    if (!column->initial_default.count)
        return HC_OK;
    if (column->field.is_list) {
        projected->fault = "it is a list, or in one, and has a default that this file would need";
        return HC_OK;
    }
    if (column->parent_id && column->parent_id != projection->judged_struct)
        HC_TRY(judge_struct(projection, column, error));
    if (!column->parent_id || projection->has_structs)
        projected->constant = column->initial_default;
    if (column->parent_id && projection->has_structs && projection->has_null_structs)
        projected->fault = "this file would need its default, in a struct that is null in some rows";
    return HC_OK;
}

hc_status hc_project(hc_projection *projection, const hc_table_column *column, hc_projected *projected, hc_error *error)
{
    static const uint64_t nothing[HC_PADDING];
    *projected = (hc_projected){.field = SIZE_MAX, .constant = {column->type, (const uint8_t *)nothing, 0}};
    const hc_snapshot_file *file = projection->file;
    const hc_partition_value *constant = NULL;
    for (size_t i = 0; i < file->constant_count; i++)
        if (file->constants[i].column == column)
            constant = &file->constants[i];
    if (!constant || (projection->has_ids && !file->snapshot->constants_win))
        projected->field = find_field(projection, column);
    if (projected->field != SIZE_MAX)
        return HC_OK;
    if (constant && constant->value.count)
        projected->constant = constant->value;
    return constant ? HC_OK : project_default(projection, column, projected, error);
}

bool hc_needs_converting(hc_type stored, hc_type wanted)
{
    return (stored.meaning == HC_MEANS_DATE && wanted.meaning == HC_MEANS_TIMESTAMP) ||
           (wanted.meaning == HC_MEANS_UUID && stored.meaning == HC_MEANS_ITSELF && stored.storage == HC_STORED_FIXED &&
            stored.width == wanted.width);
}

hc_status hc_convert(hc_values *values, hc_type wanted, void *room, hc_error *error)
{
    if (!hc_needs_converting(values->type, wanted))
        return HC_OK;
    if (wanted.meaning == HC_MEANS_TIMESTAMP) {
        int64_t *ticks = room;
        for (size_t i = 0; i < values->count; i++)
            if (!hc_ticks_of_day(wanted, (int32_t)hc_load_le32(values->data + i * sizeof(int32_t)), &ticks[i]))
                return hc_fail(error, HC_BAD_INPUT, "a date lies outside the range of its column's timestamps");
        values->data = room;
    }
    values->type = wanted;
    return HC_OK;
}
