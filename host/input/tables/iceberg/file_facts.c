#include "input/tables/iceberg/file_facts.h"

#include <inttypes.h>
#include <math.h>

#include "id/calendar.h"
#include "id/canonical.h"

enum {
    HOURS_PER_DAY = 24,
    FIRST_YEAR = 1970
};

static bool is_transform(const hc_partition_field *field, const char *name)
{
    return hc_view_equals(field->transform, hc_view_of(name));
}

hc_status hc_partition_spec_read(hc_snapshot *snapshot, hc_json metadata, int64_t id, hc_partition_spec *spec,
                                 hc_error *error)
{
    hc_json specs = hc_json_member(metadata, "partition-specs");
    hc_json list = hc_json_is_given(specs) ? (hc_json){0} : hc_json_member(metadata, "partition-spec");
    for (hc_json_item item = {0}; hc_json_next(specs, &item);)
        if (hc_json_integer_or(hc_json_member(item.value, "spec-id"), -1) == id)
            list = hc_json_member(item.value, "fields");
    if (!hc_json_is_given(list))
        return hc_fail(error, HC_BAD_INPUT, "the table has no partition spec %" PRId64, id);
    *spec = (hc_partition_spec){.id = id};
    for (hc_json_item item = {0}; hc_json_next(list, &item);)
        spec->count++;
    hc_partition_field *field = HC_TRY_ALLOC(hc_arena_room(&snapshot->arena, spec->count * sizeof *field), error);
    spec->fields = field;
    for (hc_json_item item = {0}; hc_json_next(list, &item); field++) {
        HC_TRY(hc_json_to_arena(&snapshot->arena, hc_json_member(item.value, "name"), &field->name, error));
        HC_TRY(hc_json_to_arena(&snapshot->arena, hc_json_member(item.value, "transform"), &field->transform, error));
        field->source =
            hc_table_column_by_id(&snapshot->schema, hc_json_integer_or(hc_json_member(item.value, "source-id"), -1));
        spec->is_partitioned |= !is_transform(field, "void");
    }
    return HC_OK;
}

static bool is_day(const hc_partition_field *field)
{
    return is_transform(field, "day") ||
           (is_transform(field, "identity") && field->source && field->source->type.meaning == HC_MEANS_DATE);
}

static hc_status spell_value(const hc_partition_field *field, avro_value_t value, hc_buffer *text, hc_error *error)
{
    int64_t whole;
    double real;
    hc_view bytes = hc_avro_bytes(value);
    if (hc_avro_integer(value, &whole) && is_day(field)) {
        hc_date date = hc_date_from_days((int32_t)whole);
        return hc_buffer_print(text, error, "%04" PRId64 "-%02d-%02d", date.year, date.month, date.day);
    }
    if (hc_avro_integer(value, &whole))
        return hc_buffer_print(text, error, "%" PRId64, whole);
    if (hc_avro_real(value, &real))
        return hc_buffer_print(text, error, "%.17g", isnan(real) ? NAN : real);
    if (!field->source || field->source->type.meaning != HC_MEANS_DECIMAL)
        return hc_buffer_append(text, bytes.data, bytes.size, error);
    /* A wider decimal has more bytes, which repeat the sign. */
    while (bytes.size > 1 && bytes.data[0] == (bytes.data[1] & 0x80 ? 0xff : 0))
        bytes = (hc_view){bytes.data + 1, bytes.size - 1};
    for (size_t i = 0; i < bytes.size; i++)
        HC_TRY(hc_buffer_print(text, error, "%s%02x", i ? "" : "0x", bytes.data[i]));
    return HC_OK;
}

hc_status hc_iceberg_name_partition(hc_planner *planner, const hc_partition_spec *spec, avro_value_t data_file,
                                    hc_error *error)
{
    avro_value_t tuple = hc_avro_field(data_file, "partition");
    if (spec->is_partitioned && hc_avro_size(tuple) != spec->count)
        return hc_fail(error, HC_BAD_INPUT, "a partition has %zu values, but its spec has %zu", hc_avro_size(tuple),
                       spec->count);
    planner->partition.size = 0;
    for (size_t i = 0; i < spec->count; i++) {
        avro_value_t value = hc_avro_item(tuple, i);
        planner->text.size = 0;
        HC_TRY(spell_value(&spec->fields[i], value, &planner->text, error));
        if (!is_transform(&spec->fields[i], "void"))
            HC_TRY(hc_planner_add_partition(planner, spec->fields[i].name,
                                            value.iface ? hc_buffer_view(&planner->text) : (hc_view){0}, error));
    }
    return HC_OK;
}

static hc_status read_constant(hc_arena *arena, avro_value_t value, hc_partition_value *constant, hc_error *error)
{
    hc_type type = constant->column->type;
    constant->value = (hc_values){.type = type};
    int64_t whole;
    double real;
    hc_view bytes = hc_avro_bytes(value);
    if (!value.iface)
        return HC_OK;
    if (hc_avro_integer(value, &whole))
        return hc_literal_of_integer(arena, type, whole, &constant->value, error);
    if (hc_avro_real(value, &real) && hc_is_real(type))
        return hc_literal_of_real(arena, type, real, &constant->value, error);
    if (!bytes.data)
        return hc_fail(error, HC_BAD_INPUT, "a partition's value does not have the type of column '%s'",
                       hc_show(constant->column->field.name).text);
    bool is_spelled = type.meaning == HC_MEANS_UUID && bytes.size != type.width;
    return (is_spelled ? hc_literal_of_hex : hc_literal_of_bytes)(arena, type, bytes, &constant->value, error);
}

avro_value_t hc_iceberg_metric(avro_value_t data_file, const char *name, int64_t field_id)
{
    avro_value_t pairs = hc_avro_field(data_file, name);
    for (size_t i = 0, count = hc_avro_size(pairs); i < count; i++) {
        avro_value_t pair = hc_avro_item(pairs, i);
        if (hc_avro_integer_or(hc_avro_item(pair, 0), -1) == field_id)
            return hc_avro_item(pair, 1);
    }
    return (avro_value_t){0};
}

/* A bound keeps the size of the type that its column had when it was written. Java has ordered UUIDs as signed. */
static hc_status read_bound(hc_arena *arena, hc_type type, hc_view bytes, hc_values *bound, hc_error *error)
{
    if (!bytes.size || type.meaning == HC_MEANS_UUID || type.storage == HC_STORED_BOOLEAN)
        return HC_OK;
    if (hc_is_real(type) && (bytes.size == sizeof(float) || bytes.size == type.width)) {
        double real = hc_real_of_value(
            (hc_type){.storage = bytes.size == sizeof(float) ? HC_STORED_FLOAT : HC_STORED_DOUBLE}, bytes.data);
        return isnan(real) ? HC_OK : hc_literal_of_real(arena, type, real, bound, error);
    }
    if (type.storage == HC_STORED_INT64 && type.meaning == HC_MEANS_ITSELF && bytes.size == sizeof(int32_t))
        return hc_literal_of_integer(arena, type, (int32_t)hc_load_le32(bytes.data), bound, error);
    return type.storage == HC_STORED_VIEW || bytes.size == type.width
               ? hc_literal_of_bytes(arena, type, bytes, bound, error)
               : HC_OK;
}

static hc_status read_metrics(hc_arena *arena, const hc_table_column *column, avro_value_t data_file, hc_bounds *bounds,
                              hc_error *error)
{
    int32_t id = column->field.id;
    int64_t nulls = hc_avro_integer_or(hc_iceberg_metric(data_file, "null_value_counts", id), -1);
    /* Writers differ on whether the fields of a null struct count as nulls. */
    bounds->no_nulls = nulls == 0 && !column->parent_id;
    bounds->only_nulls = nulls > 0 && nulls == hc_avro_integer_or(hc_avro_field(data_file, "record_count"), -1);
    bounds->no_nans = hc_avro_integer_or(hc_iceberg_metric(data_file, "nan_value_counts", id), -1) == 0;
    if (hc_starts_with(column->field.type_name, "geo"))
        return HC_OK;
    HC_TRY(read_bound(arena, column->type, hc_avro_bytes(hc_iceberg_metric(data_file, "lower_bounds", id)),
                      &bounds->least, error));
    return read_bound(arena, column->type, hc_avro_bytes(hc_iceberg_metric(data_file, "upper_bounds", id)),
                      &bounds->greatest, error);
}

/* The hour since 1970 at which a partition of years, months, days or hours starts; or -1. */
static int64_t first_hour(const hc_partition_field *field, int64_t number)
{
    if (is_transform(field, "year"))
        return hc_days_from_date((hc_date){FIRST_YEAR + number, 1, 1}) * HOURS_PER_DAY;
    if (is_transform(field, "month"))
        return hc_days_from_date((hc_date){FIRST_YEAR + number / 12, (int)(number % 12) + 1, 1}) * HOURS_PER_DAY;
    return is_transform(field, "day") ? number * HOURS_PER_DAY : is_transform(field, "hour") ? number : -1;
}

/* For a table that keeps no metrics. Old writers rounded times before 1970 up, so those partitions say nothing. */
static hc_status bound_by_period(hc_arena *arena, const hc_partition_field *field, int64_t number, hc_bounds *bounds,
                                 hc_error *error)
{
    hc_type type = field->source->type;
    if (bounds->least.count || number <= 0 || number > INT32_MAX || first_hour(field, number) < 0)
        return HC_OK;
    int64_t ends[] = {first_hour(field, number), first_hour(field, number + 1)};
    int64_t ticks_per_day = 1;
    if (type.meaning != HC_MEANS_DATE &&
        (type.meaning != HC_MEANS_TIMESTAMP || !hc_ticks_of_day(type, 1, &ticks_per_day)))
        return HC_OK;
    for (size_t i = 0; i < HC_LENGTH(ends); i++) {
        __int128 ticks = (__int128)ends[i] * ticks_per_day / HOURS_PER_DAY;
        if (ticks > (type.meaning == HC_MEANS_DATE ? INT32_MAX : INT64_MAX))
            return HC_OK;
        ends[i] = (int64_t)ticks;
    }
    HC_TRY(hc_literal_of_integer(arena, type, ends[0], &bounds->least, error));
    return hc_literal_of_integer(arena, type, HC_MAX(ends[0], ends[1] - 1), &bounds->greatest, error);
}

hc_status hc_iceberg_read_facts(hc_planner *planner, const hc_partition_spec *spec, avro_value_t data_file,
                                hc_snapshot_file *file, hc_error *error)
{
    for (size_t i = 0; i < planner->tested_count; i++)
        HC_TRY(read_metrics(&planner->passing, planner->tested[i], data_file, &planner->bounds[i], error));
    hc_arena *arena = &planner->snapshot->arena;
    hc_partition_value *constants = HC_TRY_ALLOC(hc_arena_room(arena, spec->count * sizeof *constants), error);
    file->constants = constants;
    avro_value_t tuple = hc_avro_field(data_file, "partition");
    for (const hc_partition_field *field = spec->fields; field < spec->fields + spec->count; field++) {
        avro_value_t value = hc_avro_item(tuple, (size_t)(field - spec->fields));
        if (field->source && is_transform(field, "identity")) {
            constants[file->constant_count].column = field->source;
            HC_TRY(read_constant(arena, value, &constants[file->constant_count++], error));
        }
        for (size_t i = 0; i < planner->tested_count; i++)
            if (planner->tested[i] == field->source)
                HC_TRY(bound_by_period(&planner->passing, field, hc_avro_integer_or(value, 0), &planner->bounds[i],
                                       error));
    }
    return HC_OK;
}
