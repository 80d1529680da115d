/* From an add action that is live to a listed file: partition values, statistics and the deletion vector. */
#include "input/tables/delta/actions.h"

#include <xxhash.h>

#include "id/canonical.h"
#include "input/partitions.h"
#include "input/tables/snapshot.h"

enum {
    UUID_SIZE = 16,
    Z85_UUID_SIZE = 20,
    /* Some writers pass a decimal's bounds through a double. */
    MOST_EXACT_DIGITS = 15,
    MICROSECONDS_PER_MILLISECOND = 1000
};

/* Five characters give four bytes (ZeroMQ's RFC 32). */
static hc_status decode_z85(hc_arena *arena, hc_view text, hc_view *bytes, hc_error *error)
{
    static const char digits[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    uint8_t *into = HC_TRY_ALLOC(hc_arena_room(arena, text.size), error);
    *bytes = (hc_view){into, text.size / 5 * 4};
    uint64_t word = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = text.data[i] ? strchr(digits, text.data[i]) : NULL;
        word = word * strlen(digits) + (digit ? (size_t)(digit - digits) : 0);
        if (!digit || text.size % 5 || word > UINT32_MAX)
            return hc_fail(error, HC_BAD_INPUT, "its deletion vector is not valid Z85");
        if (i % 5 == 4) {
            uint32_t big_endian = __builtin_bswap32((uint32_t)word);
            memcpy(into + i / 5 * 4, &big_endian, sizeof big_endian);
            word = 0;
        }
    }
    return HC_OK;
}

/* The place is a folder's name, which may be empty, and then the UUID that names the file. */
static hc_status name_vector_file(hc_planner *planner, hc_view place, const char **path, hc_error *error)
{
    size_t folder_size = place.size - Z85_UUID_SIZE;
    hc_view uuid;
    HC_TRY(decode_z85(&planner->snapshot->arena, (hc_view){place.data + folder_size, Z85_UUID_SIZE}, &uuid, error));
    hc_buffer *name = &planner->text;
    name->size = 0;
    HC_TRY(hc_buffer_print(name, error, "%.*s%sdeletion_vector", (int)folder_size, place.data, folder_size ? "/" : ""));
    for (size_t i = 0; i < UUID_SIZE; i++)
        HC_TRY(hc_buffer_print(name, error, "%s%02x",
                               !i                                ? "_"
                               : i >= 4 && i <= 10 && i % 2 == 0 ? "-"
                                                                 : "",
                               uuid.data[i]));
    HC_TRY(hc_buffer_print(name, error, ".bin"));
    return hc_snapshot_resolve(planner->snapshot, hc_buffer_view(name), -1, path, error);
}

static hc_status read_vector(hc_planner *planner, const hc_delta_file_action *add, hc_snapshot_file *file,
                             hc_error *error)
{
    hc_arena *arena = &planner->snapshot->arena;
    hc_deletion_vector *vector = HC_TRY_ALLOC(hc_arena_room(arena, sizeof *vector), error);
    file->vector = vector;
    /* Without an offset it is the file's first, after the byte that holds the version. */
    *vector = (hc_deletion_vector){.offset = (uint64_t)HC_MAX(add->vector_offset, 1),
                                   .size = (uint32_t)add->vector_size,
                                   .cardinality = (uint64_t)add->vector_rows};
    hc_view place = add->vector_place;
    if (hc_view_equals(add->vector_kind, hc_view_of("u")) && place.size >= Z85_UUID_SIZE)
        return name_vector_file(planner, place, &vector->path, error);
    if (hc_view_equals(add->vector_kind, hc_view_of("p"))) {
        planner->text.size = 0;
        HC_TRY(hc_buffer_reserve(&planner->text, place.size, error));
        return hc_snapshot_resolve(planner->snapshot, hc_percent_decode(place, &planner->text), -1, &vector->path,
                                   error);
    }
    if (!hc_view_equals(add->vector_kind, hc_view_of("i")))
        return hc_fail(error, HC_BAD_INPUT, "its deletion vector, of the storage type '%s', is not understood",
                       hc_show(add->vector_kind).text);
    hc_view bytes;
    HC_TRY(decode_z85(arena, place, &bytes, error));
    vector->inline_bytes = bytes.data;
    vector->size = HC_MIN(vector->size, bytes.size);
    return HC_OK;
}

/* delta-rs writes each byte as the six characters \u00XX, and Spark writes the bytes themselves. */
static hc_status read_binary(hc_arena *arena, hc_type type, hc_view text, hc_values *value, hc_error *error)
{
    hc_view escape = hc_view_of("\\u00");
    size_t width = escape.size + 2;
    uint8_t *digits = HC_TRY_ALLOC(hc_arena_room(arena, text.size), error);
    for (size_t at = 0; at < text.size; at += width) {
        if (text.size % width || !hc_view_starts_with(hc_view_from(text, at), escape))
            return hc_literal_of_bytes(arena, type, text, value, error);
        memcpy(digits + at / width * 2, text.data + at + escape.size, 2);
    }
    return hc_literal_of_hex(arena, type, (hc_view){digits, text.size / width * 2}, value, error);
}

/* Some writers leave a null out of partitionValues. That cannot be so if the file's folder gives the key a value. */
static hc_status check_value_may_be_absent(const hc_delta_file_action *add, hc_view key, hc_error *error)
{
    HC_SCOPED(hc_partitions) folders = {0};
    HC_TRY(hc_partitions_of_file((const char *)add->path.data, &folders, error));
    bool is_lost = !add->partition_names.items;
    for (size_t i = 0; i < folders.count; i++)
        is_lost |= hc_loosely_equals(folders.names[i], key) && folders.values[i].size;
    if (is_lost)
        return hc_fail(error, HC_BAD_INPUT, "the log is damaged: this file has no partitionValues for '%s'",
                       hc_show(key).text);
    return HC_OK;
}

static hc_status read_partition(hc_planner *planner, const hc_delta_file_action *add, hc_partition_value *constant,
                                hc_error *error)
{
    const hc_table_column *column = constant->column;
    size_t count = HC_MIN(add->partition_names.count, add->partition_values.count);
    size_t at = 0;
    while (at < count && !hc_loosely_equals(add->partition_names.items[at], column->file_names[0]))
        at++;
    if (at == count)
        HC_TRY(check_value_may_be_absent(add, column->file_names[0], error));
    hc_view text = at < count && add->partition_values.items[at].size ? add->partition_values.items[at] : (hc_view){0};
    constant->value = (hc_values){.type = column->type};
    bool is_binary = strcmp(column->field.type_name, "binary") == 0;
    if (text.size)
        HC_TRY((is_binary ? read_binary : hc_literal_of_text)(&planner->snapshot->arena, column->type, text,
                                                              &constant->value, error));
    return hc_planner_add_partition(planner, column->field.name, text, error);
}

typedef struct {
    const hc_delta_file_action *add;
    hc_json json;
} statistics;

/* Leaves it in the planner's text, which is empty if there is none. Without a column, it is one of the whole file. */
static hc_status find_statistic(hc_planner *planner, const statistics *all, const char *kind,
                                const hc_table_column *column, hc_error *error)
{
    hc_buffer *text = &planner->text;
    text->size = 0;
    hc_json value = hc_json_member(all->json, kind);
    for (size_t i = 0; column && i < column->step_count; i++)
        value = hc_json_member(value, column->steps[i]);
    if (hc_json_is_given(value))
        return hc_json_append_text(value, text, error);
    HC_TRY(hc_buffer_print(text, error, "%s%s%s", kind, column ? "." : "",
                           column ? (const char *)column->file_names->data : ""));
    hc_view found = {0};
    for (size_t i = 0; i < all->add->statistic_names.count; i++)
        if (hc_view_equals(all->add->statistic_names.items[i], hc_buffer_view(text)))
            found = all->add->statistic_values.items[i];
    text->size = 0;
    return hc_buffer_append(text, found.data, found.size, error);
}

/* UINT64_MAX if it is not known. */
static hc_status read_count(hc_planner *planner, const statistics *all, const char *kind, const hc_table_column *column,
                            uint64_t *count, hc_error *error)
{
    HC_TRY(find_statistic(planner, all, kind, column, error));
    if (!hc_parse_count(hc_buffer_view(&planner->text), count))
        *count = UINT64_MAX;
    return HC_OK;
}

/* Writers cut texts short and timestamps to milliseconds, so the greatest is moved up. One that cannot be read is none.
 */
static hc_status read_bound(hc_planner *planner, const statistics *all, const hc_table_column *column, bool is_greatest,
                            hc_values *bound, hc_error *error)
{
    hc_type type = column->type;
    hc_buffer *text = &planner->text;
    HC_TRY(find_statistic(planner, all, is_greatest ? "maxValues" : "minValues", column, error));
    if (!text->size || (hc_is_real(type) && !hc_is_digit(text->data[text->size - 1])))
        return HC_OK;
    if (is_greatest && type.storage == HC_STORED_VIEW && type.meaning == HC_MEANS_ITSELF)
        HC_TRY(hc_buffer_append(text, "\xff", 1, error));
    hc_status status = hc_literal_of_text(&planner->passing, type, hc_buffer_view(text), bound, error);
    if (status != HC_OK || !is_greatest || type.meaning != HC_MEANS_TIMESTAMP)
        return status == HC_BAD_INPUT ? HC_OK : status;
    int64_t ticks = hc_signed_of_value(type, bound->data);
    ticks = HC_MIN(ticks, INT64_MAX - MICROSECONDS_PER_MILLISECOND) + MICROSECONDS_PER_MILLISECOND;
    return hc_literal_of_integer(&planner->passing, type, ticks, bound, error);
}

/* A double that was a float has a float's digits as bounds, and the protocol does not say how bytes are written. */
static bool has_exact_bounds(const hc_table_column *column)
{
    return !(column->type.storage == HC_STORED_DOUBLE && column->was_widened) &&
           column->precision <= MOST_EXACT_DIGITS && strcmp(column->field.type_name, "binary") != 0;
}

static hc_status read_statistics(hc_planner *planner, const hc_delta_file_action *add, hc_error *error)
{
    statistics all = {.add = add};
    if (!planner->tested_count || (add->statistics.size && hc_json_parse(add->statistics, &all.json, error) != HC_OK))
        return HC_OK;
    uint64_t rows;
    HC_TRY(read_count(planner, &all, "numRecords", NULL, &rows, error));
    for (size_t i = 0; i < planner->tested_count; i++) {
        const hc_table_column *column = planner->tested[i];
        hc_bounds *bounds = &planner->bounds[i];
        uint64_t nulls;
        HC_TRY(read_count(planner, &all, "nullCount", column, &nulls, error));
        /* Writers differ on whether the fields of a null struct count as nulls. */
        bounds->no_nulls = nulls == 0 && column->step_count == 1;
        bounds->only_nulls = nulls && nulls != UINT64_MAX && nulls == rows;
        if (!has_exact_bounds(column))
            continue;
        HC_TRY(read_bound(planner, &all, column, false, &bounds->least, error));
        HC_TRY(read_bound(planner, &all, column, true, &bounds->greatest, error));
    }
    return HC_OK;
}

hc_status hc_delta_add_file(hc_planner *planner, const hc_table_column *const *partition_columns,
                            size_t partition_count, const hc_delta_file_action *add, hc_error *error)
{
    hc_partition_value *constants =
        HC_TRY_ALLOC(hc_arena_room(&planner->snapshot->arena, partition_count * sizeof *constants), error);
    planner->partition.size = 0;
    for (size_t i = 0; i < partition_count; i++) {
        constants[i].column = partition_columns[i];
        HC_TRY(read_partition(planner, add, &constants[i], error));
    }
    hc_snapshot_file file = {.constants = constants, .constant_count = partition_count};
    bool wanted;
    HC_TRY(read_statistics(planner, add, error));
    HC_TRY(hc_planner_wants(planner, &file, &wanted, error));
    if (!wanted)
        return HC_OK;
    if (add->vector_kind.size || add->vector_place.size || add->vector_rows)
        HC_TRY(read_vector(planner, add, &file, error));
    const char *path;
    HC_TRY(hc_snapshot_resolve(planner->snapshot, add->path, add->size, &path, error));
    int64_t numbers[] = {add->size, add->modified, add->vector_offset};
    uint64_t changes = XXH64(add->vector_place.data, add->vector_place.size, XXH64(numbers, sizeof numbers, 0));
    return hc_planner_add_file(planner, path, (uint64_t)HC_MAX(add->size, 0), changes, &file, error);
}
