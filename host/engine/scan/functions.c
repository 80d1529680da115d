#include "engine/scan/functions.h"

#include "base/text/letter_case.h"
#include "engine/scan/filter/selection.h"
#include "id/calendar.h"
#include "id/canonical.h"
#include "id/text.h"
#include "time/times.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

enum {
    JULIAN_DAY_OF_1970 = 2440588,
    INT96_SIZE = 12,
    UUID_DIGITS = 2 * HC_UUID_BYTES
};

void hc_function_memory_free(hc_function_memory *memory)
{
    hc_buffer_free(&memory->values);
    hc_buffer_free(&memory->text);
    hc_buffer_free(&memory->valid);
    hc_buffer_free(&memory->scratch);
    hc_identifier_free(&memory->identifier);
}

static bool is_bytes(hc_type type)
{
    return type.meaning == HC_MEANS_ITSELF && (type.storage == HC_STORED_VIEW || type.storage == HC_STORED_FIXED);
}

static hc_view bytes_at(const hc_values *values, size_t index)
{
    return hc_bytes_of_value(values->type, values->data + index * values->type.width);
}

hc_status hc_lower(const hc_values *values, hc_function_memory *memory, hc_values *result, hc_error *error)
{
    *result = *values;
    if (!is_bytes(values->type))
        return HC_OK;
    size_t size = 0;
    for (size_t i = 0; i < values->count; i++)
        size += bytes_at(values, i).size;
    /* A few letters of two bytes have small ones of three. */
    HC_TRY(hc_buffer_reserve(&memory->text, size + size / 2, error));
    HC_TRY(hc_buffer_reserve(&memory->values, values->count * sizeof(hc_view), error));
    hc_view *views = (hc_view *)memory->values.data;
    uint8_t *at = memory->text.data;
    for (size_t i = 0; i < values->count; at += views[i++].size) {
        hc_view text = bytes_at(values, i);
        views[i] = (hc_view){at, hc_lower_text(text, at)};
    }
    *result = (hc_values){HC_TYPE_TEXT, memory->values.data, values->count};
    return HC_OK;
}

static bool spell_as_uuid(hc_view value, uint8_t *uuid)
{
    uint8_t grouped[HC_UUID_LENGTH + HC_PADDING] = "........-....-....-....-";
    if (value.size == HC_UUID_BYTES) {
        hc_spell_uuid(value.data, uuid);
        return true;
    }
    if (value.size == UUID_DIGITS) {
        memcpy(grouped, value.data, 8);
        for (size_t group = 0; group < 3; group++)
            memcpy(grouped + 9 + 5 * group, value.data + 8 + 4 * group, 4);
        memcpy(grouped + 24, value.data + 20, 12);
        value = (hc_view){grouped, HC_UUID_LENGTH};
    }
    return hc_fold_uuid(value, uuid);
}

hc_status hc_uuid(const hc_values *values, hc_function_memory *memory, hc_values *result, size_t *other,
                  hc_error *error)
{
    *result = *values;
    *other = is_bytes(values->type) || values->type.meaning == HC_MEANS_UUID || !values->count ? SIZE_MAX : 0;
    if (!is_bytes(values->type))
        return HC_OK;
    HC_TRY(hc_buffer_reserve(&memory->text, values->count * HC_UUID_LENGTH, error));
    HC_TRY(hc_buffer_reserve(&memory->values, values->count * sizeof(hc_view), error));
    hc_view *views = (hc_view *)memory->values.data;
    for (size_t i = 0; i < values->count; i++) {
        uint8_t *uuid = memory->text.data + i * HC_UUID_LENGTH;
        views[i] = bytes_at(values, i);
        if (spell_as_uuid(views[i], uuid))
            views[i] = (hc_view){uuid, HC_UUID_LENGTH};
        else
            *other = HC_MIN(*other, i);
    }
    *result = (hc_values){HC_TYPE_TEXT, memory->values.data, values->count};
    return HC_OK;
}

static bool is_integer(hc_type type)
{
    return type.meaning == HC_MEANS_ITSELF && (type.storage == HC_STORED_INT32 || type.storage == HC_STORED_INT64);
}

static bool is_same(hc_type a, hc_type b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Only INT96 holds every timestamp, whatever its unit. */
hc_type hc_common_type(hc_type a, hc_type b)
{
    if (is_same(a, b))
        return a;
    if (is_integer(a) && is_integer(b))
        return (hc_type){HC_STORED_INT64, HC_MEANS_ITSELF, sizeof(int64_t), 0};
    if (a.meaning == HC_MEANS_TIMESTAMP && b.meaning == HC_MEANS_TIMESTAMP)
        return (hc_type){HC_STORED_INT96, HC_MEANS_TIMESTAMP, INT96_SIZE, 9};
    return HC_TYPE_TEXT;
}

/* Until it is finished, the result has a place for each row. The second half of the memory is for closing the gaps. */
hc_status hc_coalesce_start(hc_type type, size_t rows, hc_function_memory *memory, hc_column *result, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&memory->values, 2 * rows * type.width + HC_PADDING, error));
    HC_TRY(hc_buffer_reserve(&memory->valid, rows, error));
    memory->text.size = memory->scratch.size = 0;
    *result = (hc_column){.values = {type, memory->values.data, 0}, .valid = memset(memory->valid.data, 0, rows)};
    return HC_OK;
}

/* A text that was made for a row. It is pointed at only once the buffer has stopped moving. */
typedef struct {
    size_t row;
    size_t size;
} made_text;

static hc_status convert(const hc_values *from, size_t index, hc_type type, size_t row, hc_function_memory *memory,
                         hc_error *error)
{
    uint8_t *into = memory->values.data + row * type.width;
    uint8_t digits[HC_LARGE_SPELLING_SIZE];
    hc_id id;
    memory->identifier.rule = HC_ID_TEXT;
    HC_TRY(hc_id_of_value(&memory->identifier, from->type, from->data + index * from->type.width, &id, error));
    if (type.storage == HC_STORED_INT64) {
        memcpy(into, &id.whole, sizeof id.whole);
        return HC_OK;
    }
    int64_t days = id.tag == HC_TAG_INSTANT ? hc_floor_divide(id.whole, HC_SECONDS_PER_DAY) : 0;
    if (type.storage == HC_STORED_INT96 && days + JULIAN_DAY_OF_1970 == (int32_t)(days + JULIAN_DAY_OF_1970)) {
        int64_t in_day = (id.whole - days * HC_SECONDS_PER_DAY) * HC_NANOSECONDS_PER_SECOND + id.nanoseconds;
        memcpy(into, &in_day, sizeof in_day);
        memcpy(into + sizeof in_day, &(int32_t){(int32_t)(days + JULIAN_DAY_OF_1970)}, sizeof(int32_t));
        return HC_OK;
    }
    if (id.tag == HC_TAG_INTEGER) {
        uint8_t *start =
            hc_spell_unsigned(id.whole < 0 ? 0 - (uint64_t)id.whole : (uint64_t)id.whole, digits + sizeof digits);
        if (id.whole < 0)
            *--start = '-';
        id.text = (hc_view){start, (size_t)(digits + sizeof digits - start)};
    } else if (id.tag != HC_TAG_TEXT) {
        return hc_fail(error, HC_BAD_INPUT,
                       "coalesce cannot join a %s with a column of another type\n  Export the columns with one type",
                       id.tag == HC_TAG_FLOAT ? "float" : "time");
    }
    HC_TRY(hc_buffer_append(&memory->scratch, &(made_text){row, id.text.size}, sizeof(made_text), error));
    return hc_buffer_append(&memory->text, id.text.data, id.text.size, error);
}

/* Without a branch on which rows are null. A row that is not filled gets its own bytes again. */
HC_ALWAYS_INLINE size_t fill_nulls(const hc_column *argument, size_t rows, size_t width, uint8_t *values,
                                   uint8_t *valid)
{
    size_t filled = 0;
    for (size_t row = 0, place = 0; row < rows && place < argument->present; row++) {
        uint8_t has_value = argument->valid ? argument->valid[row] : 1;
        uint8_t fills = has_value & ~valid[row];
        size_t index = argument->indices ? argument->indices[place] : place;
        const uint8_t *const sources[] = {values + row * width, argument->values.data + index * width};
        memmove(values + row * width, sources[fills], width);
        valid[row] |= fills;
        filled += fills;
        place += has_value;
    }
    return filled;
}

hc_status hc_coalesce_add(const hc_column *argument, size_t rows, hc_function_memory *memory, hc_column *result,
                          hc_error *error)
{
    hc_type type = result->values.type;
    uint8_t *valid = memory->valid.data;
    if (is_same(type, argument->values.type)) {
        uint8_t *values = memory->values.data;
        result->present += type.width == 8    ? fill_nulls(argument, rows, 8, values, valid)
                           : type.width == 16 ? fill_nulls(argument, rows, 16, values, valid)
                                              : fill_nulls(argument, rows, type.width, values, valid);
        return HC_OK;
    }
    for (size_t row = 0, place = 0; row < rows && place < argument->present; row++) {
        if (argument->valid && !argument->valid[row])
            continue;
        if (!valid[row])
            HC_TRY(convert(&argument->values, argument->indices ? argument->indices[place] : place, type, row, memory,
                           error));
        result->present += !valid[row];
        valid[row] = 1;
        place++;
    }
    return HC_OK;
}

void hc_coalesce_finish(size_t rows, hc_isa isa, hc_function_memory *memory, hc_column *result)
{
    const made_text *made = (const made_text *)memory->scratch.data;
    for (size_t i = 0, start = 0; i < memory->scratch.size / sizeof *made; start += made[i++].size)
        ((hc_view *)memory->values.data)[made[i].row] = (hc_view){memory->text.data + start, made[i].size};
    result->values.count = result->present;
    if (result->present == rows) {
        result->valid = NULL;
        return;
    }
    size_t width = result->values.type.width;
    uint8_t *kept = memory->values.data + rows * width;
    hc_keep_selected(isa, memory->values.data, width, result->valid, rows, kept);
    result->values.data = kept;
}
