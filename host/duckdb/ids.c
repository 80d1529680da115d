/* Copies DuckDB's values into the forms that Parquet has them in, so that the same identity rules judge both. */
#include "duckdb/ids.h"

#include "engine/counter/intake.h"

enum {
    WIDEST_VALUE = 17, /* a UHUGEINT, as a signed number */
    SMALLEST_PAGE = 4096,
    REMEMBERED_LABELS = 256
};

#define SIGN_BIT (UINT64_C(1) << 63)

/* Types that both systems store alike. */
static const hc_type same_types[] = {
    [DUCKDB_TYPE_BOOLEAN] = {HC_STORED_BOOLEAN, HC_MEANS_ITSELF, 1, 0},
    [DUCKDB_TYPE_INTEGER] = {HC_STORED_INT32, HC_MEANS_ITSELF, 4, 0},
    [DUCKDB_TYPE_BIGINT] = {HC_STORED_INT64, HC_MEANS_ITSELF, 8, 0},
    [DUCKDB_TYPE_UINTEGER] = {HC_STORED_INT32, HC_MEANS_UNSIGNED, 4, 0},
    [DUCKDB_TYPE_UBIGINT] = {HC_STORED_INT64, HC_MEANS_UNSIGNED, 8, 0},
    [DUCKDB_TYPE_FLOAT] = {HC_STORED_FLOAT, HC_MEANS_ITSELF, 4, 0},
    [DUCKDB_TYPE_DOUBLE] = {HC_STORED_DOUBLE, HC_MEANS_ITSELF, 8, 0},
    [DUCKDB_TYPE_DATE] = {HC_STORED_INT32, HC_MEANS_DATE, 4, 0},
    [DUCKDB_TYPE_TIME] = {HC_STORED_INT64, HC_MEANS_TIME, 8, 6},
    [DUCKDB_TYPE_TIME_NS] = {HC_STORED_INT64, HC_MEANS_TIME, 8, 9},
    [DUCKDB_TYPE_TIMESTAMP_S] = {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 0},
    [DUCKDB_TYPE_TIMESTAMP_MS] = {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 3},
    [DUCKDB_TYPE_TIMESTAMP] = {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 6},
    [DUCKDB_TYPE_TIMESTAMP_TZ] = {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 6},
    [DUCKDB_TYPE_TIMESTAMP_NS] = {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 9},
    [DUCKDB_TYPE_TIMESTAMP_TZ_NS] = {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 9},
};

hc_sql_ids hc_sql_ids_of(duckdb_vector vector, hc_identifier identifier)
{
    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    return (hc_sql_ids){type, duckdb_get_type_id(type), duckdb_vector_get_data(vector), identifier, {0}};
}

void hc_sql_ids_free(hc_sql_ids *ids)
{
    duckdb_destroy_logical_type(&ids->logical_type);
    hc_identifier_free(&ids->identifier);
    hc_buffer_free(&ids->copies);
}

typedef struct {
    const uint8_t *data;
    const uint32_t *rows;
    size_t count;
} selection;

HC_ALWAYS_INLINE void copy_rows(selection from, size_t width, uint8_t *to)
{
    for (size_t i = 0; i < from.count; i++)
        memcpy(to + width * i, from.data + width * from.rows[i], width);
}

static hc_type copy_same(selection from, hc_type type, uint8_t *to)
{
    if (type.width == 8)
        copy_rows(from, 8, to);
    else if (type.width == 4)
        copy_rows(from, 4, to);
    else
        copy_rows(from, 1, to);
    return type;
}

static int64_t narrow_integer(duckdb_type type, const void *data, size_t row)
{
    switch (type) {
    case DUCKDB_TYPE_TINYINT:
        return ((const int8_t *)data)[row];
    case DUCKDB_TYPE_UTINYINT:
        return ((const uint8_t *)data)[row];
    case DUCKDB_TYPE_SMALLINT:
        return ((const int16_t *)data)[row];
    case DUCKDB_TYPE_USMALLINT:
        return ((const uint16_t *)data)[row];
    default:
        return ((const uint32_t *)data)[row];
    }
}

static hc_type widen(selection from, duckdb_type type, uint8_t *to)
{
    for (size_t i = 0; i < from.count; i++)
        memcpy(to + 8 * i, &(int64_t){narrow_integer(type, from.data, from.rows[i])}, 8);
    return same_types[DUCKDB_TYPE_BIGINT];
}

/* DuckDB flips a UUID's first bit, so that it sorts as a signed number. */
static hc_type copy_big_endian(selection from, duckdb_type type, uint8_t *to)
{
    uint32_t width = type == DUCKDB_TYPE_UHUGEINT ? WIDEST_VALUE : 16;
    uint64_t flipped = type == DUCKDB_TYPE_UUID ? SIGN_BIT : 0;
    for (size_t i = 0; i < from.count; i++, to += width) {
        const uint8_t *value = from.data + (size_t)16 * from.rows[i];
        uint64_t halves[] = {__builtin_bswap64(hc_load_le64(value + 8) ^ flipped), hc_load_be64(value)};
        to[0] = 0;
        memcpy(to + width - sizeof halves, halves, sizeof halves);
    }
    return (hc_type){HC_STORED_FIXED, flipped ? HC_MEANS_UUID : HC_MEANS_DECIMAL, width, 0};
}

/* The result has no width if the type is not one of these. */
static hc_type copy_fixed(selection from, duckdb_type type, uint8_t *to)
{
    switch (type) {
    case DUCKDB_TYPE_TINYINT:
    case DUCKDB_TYPE_UTINYINT:
    case DUCKDB_TYPE_SMALLINT:
    case DUCKDB_TYPE_USMALLINT:
        return widen(from, type, to);
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_UHUGEINT:
    case DUCKDB_TYPE_UUID:
        return copy_big_endian(from, type, to);
    default:
        return type < HC_LENGTH(same_types) && same_types[type].width ? copy_same(from, same_types[type], to)
                                                                      : (hc_type){0};
    }
}

static hc_status count_values(hc_sql_ids *ids, hc_type type, const void *data, size_t count, uint64_t *counters,
                              hc_error *error)
{
    const void *found;
    hc_status status = hc_id_counters(&ids->identifier, &(hc_values){type, data, count}, counters, &found, error);
    /* SQL has no flags, and shows only a message's first line. */
    if (status == HC_BAD_INPUT && strstr(error->message, "--allow-rounded")) {
        error->message[strcspn(error->message, "\n")] = '\0';
        hc_error_append(error, ". To count them as they are, cast them, as in id::DOUBLE::HUGEINT");
    }
    HC_TRY(status);
    if (found != counters)
        memcpy(counters, found, count * sizeof *counters);
    return HC_OK;
}

static hc_status refuse_type(duckdb_type type, hc_error *error)
{
    bool has_elements = type == DUCKDB_TYPE_LIST || type == DUCKDB_TYPE_ARRAY;
    return hc_fail(error, HC_BAD_INPUT, "values of this type are no IDs. %s",
                   has_elements ? "To count a list's elements, unnest it"
                                : "Count a number, a text, a BLOB, a UUID or a time, or cast them to VARCHAR");
}

static hc_status count_fixed(hc_sql_ids *ids, selection from, uint64_t *counters, hc_error *error)
{
    uint8_t copies[HC_SQL_BLOCK * WIDEST_VALUE + HC_PADDING];
    bool is_decimal = ids->type == DUCKDB_TYPE_DECIMAL;
    hc_type type = copy_fixed(from, is_decimal ? duckdb_decimal_internal_type(ids->logical_type) : ids->type, copies);
    if (!type.width)
        return refuse_type(ids->type, error);
    if (is_decimal)
        type = (hc_type){type.storage, HC_MEANS_DECIMAL, type.width, duckdb_decimal_scale(ids->logical_type)};
    return count_values(ids, type, copies, from.count, counters, error);
}

/* The identity rules read past a text's end. That is safe within its page, so only the other texts are copied. */
static bool is_exposed(hc_view text)
{
    return ((uintptr_t)text.data + text.size - 1) % SMALLEST_PAGE >= SMALLEST_PAGE - HC_PADDING;
}

static hc_status count_strings(hc_sql_ids *ids, selection from, uint64_t *counters, hc_error *error)
{
    hc_view texts[HC_SQL_BLOCK + HC_PADDING / sizeof(hc_view)];
    uint32_t places[HC_SQL_BLOCK] = {0};
    size_t count = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < from.count; i++) {
        texts[i] = hc_sql_bytes((const duckdb_string_t *)(const void *)from.data + from.rows[i]);
        places[count] = (uint32_t)i;
        count += is_exposed(texts[i]);
    }
    hc_view exposed[HC_SQL_BLOCK];
    for (size_t i = 0; i < count; i++)
        exposed[i] = texts[places[i]];
    HC_TRY(hc_pad_texts(exposed, count, &ids->copies, error));
    for (size_t i = 0; i < count; i++)
        texts[places[i]] = exposed[i];
    return count_values(ids, HC_TYPE_TEXT, texts, from.count, counters, error);
}

static hc_status count_label(hc_sql_ids *ids, const char *label, uint64_t *counter, hc_error *error)
{
    hc_view text[1 + HC_PADDING / sizeof(hc_view)] = {hc_view_of(label)};
    HC_TRY(hc_pad_texts(text, 1, &ids->copies, error));
    return count_values(ids, HC_TYPE_TEXT, text, 1, counter, error);
}

/* An ENUM is its label. DuckDB allocates each one that is asked for, so the last ones are remembered. */
static hc_status count_labels(hc_sql_ids *ids, selection from, uint64_t *counters, hc_error *error)
{
    duckdb_type index_type = duckdb_enum_internal_type(ids->logical_type);
    int64_t indices[REMEMBERED_LABELS];
    uint64_t remembered[REMEMBERED_LABELS] = {0};
    memset(indices, -1, sizeof indices);
    for (size_t i = 0; i < from.count; i++) {
        int64_t index = narrow_integer(index_type, from.data, from.rows[i]);
        size_t slot = (size_t)index % REMEMBERED_LABELS;
        if (indices[slot] != index) {
            char *label = duckdb_enum_dictionary_value(ids->logical_type, (idx_t)index);
            hc_status status = label ? count_label(ids, label, &remembered[slot], error) : hc_fail_no_memory(error);
            duckdb_free(label);
            HC_TRY(status);
            indices[slot] = index;
        }
        counters[i] = remembered[slot];
    }
    return HC_OK;
}

hc_status hc_sql_counters(hc_sql_ids *ids, const uint32_t *rows, size_t count, uint64_t *space,
                          const uint64_t **counters, hc_error *error)
{
    selection from = {ids->data, rows, count};
    *counters = space;
    if (ids->type == DUCKDB_TYPE_BIGINT && rows[count - 1] - rows[0] == count - 1) {
        *counters = (const uint64_t *)(const void *)ids->data + rows[0];
        return HC_OK;
    }
    if (ids->type == DUCKDB_TYPE_VARCHAR || ids->type == DUCKDB_TYPE_BLOB)
        return count_strings(ids, from, space, error);
    return (ids->type == DUCKDB_TYPE_ENUM ? count_labels : count_fixed)(ids, from, space, error);
}
