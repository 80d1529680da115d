/* The functions that make nulls, and that pass over them. */
#include "engine/query/functions/functions.h"
#include "engine/query/predicate/compare.h"
#include "id/calendar.h"
#include "id/text.h"

enum {
    INT96_SIZE = 12,
    SPELLING_SIZE = 24
};

static bool is_same(hc_type a, hc_type b)
{
    a.traits = b.traits;
    return memcmp(&a, &b, sizeof a) == 0;
}

/* A type in which values of both types are the IDs that they were, if there is one; or else text. Only INT96 holds
 * every timestamp, whatever its unit. */
static hc_type common_type(hc_type a, hc_type b)
{
    if (is_same(a, b))
        return a;
    if (hc_type_is_integer(a) && hc_type_is_integer(b))
        return HC_TYPE_INTEGER;
    if (a.meaning == HC_MEANS_TIMESTAMP && b.meaning == HC_MEANS_TIMESTAMP)
        return (hc_type){.storage = HC_STORED_INT96, .meaning = HC_MEANS_TIMESTAMP, .width = INT96_SIZE, .scale = 9};
    return HC_TYPE_TEXT;
}

/* A text that was made for a row. It is pointed at only once the buffer has stopped moving. */
typedef struct {
    size_t row;
    size_t size;
} made_text;

/* Eight digits at a time. */
HC_ALWAYS_INLINE hc_view spell_integer(int64_t number, uint8_t space[SPELLING_SIZE])
{
    const uint64_t eight_digits = 100000000;
    uint64_t size = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    uint64_t high = size / eight_digits;
    uint64_t top = high < eight_digits ? 0 : hc_spell_eight_digits(high / eight_digits);
    uint64_t middle = hc_spell_eight_digits(high % eight_digits);
    uint64_t low = hc_spell_eight_digits(size % eight_digits);
    memcpy(space, &top, sizeof top);
    memcpy(space + 8, &middle, sizeof middle);
    memcpy(space + 16, &low, sizeof low);
    uint64_t nonzero = (top ? top : high ? middle : low) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    size_t start = (top ? 0 : high ? 8 : 16) + (size_t)__builtin_ctzll(nonzero | UINT64_C(1) << 56) / 8;
    space[start - 1] = '-';
    start -= number < 0;
    return (hc_view){space + start, SPELLING_SIZE - start};
}

static hc_status convert(const hc_values *from, size_t index, hc_type type, size_t row, hc_function_memory *memory,
                         hc_error *error)
{
    uint8_t *into = memory->values.data + row * type.width;
    uint8_t digits[SPELLING_SIZE];
    hc_id id;
    memory->identifier.rule = HC_ID_TEXT;
    HC_TRY(hc_id_of_value(&memory->identifier, from->type, from->data + index * from->type.width, &id, error));
    if (type.storage == HC_STORED_INT64) {
        memcpy(into, &id.whole, sizeof id.whole);
        return HC_OK;
    }
    int64_t days = id.tag == HC_TAG_INSTANT ? hc_floor_divide(id.whole, HC_SECONDS_PER_DAY) : 0;
    if (type.storage == HC_STORED_INT96 && days + HC_JULIAN_DAY_OF_1970 == (int32_t)(days + HC_JULIAN_DAY_OF_1970)) {
        int64_t in_day = (id.whole - days * HC_SECONDS_PER_DAY) * HC_NANOSECONDS_PER_SECOND + id.nanoseconds;
        memcpy(into, &in_day, sizeof in_day);
        memcpy(into + sizeof in_day, &(int32_t){(int32_t)(days + HC_JULIAN_DAY_OF_1970)}, sizeof(int32_t));
        return HC_OK;
    }
    if (id.tag == HC_TAG_INTEGER) {
        id.text = spell_integer(id.whole, digits);
    } else if (id.tag != HC_TAG_TEXT) {
        return hc_fail(error, HC_BAD_INPUT,
                       "coalesce cannot join a %s with a column of another type\n  Export the columns with one type",
                       id.tag == HC_TAG_FLOAT ? "float" : "time");
    }
    HC_TRY(hc_buffer_append(&memory->scratch, &(made_text){row, id.text.size}, sizeof(made_text), error));
    return hc_buffer_append(&memory->text, id.text.data, id.text.size, error);
}

/* From the last argument to the first, each overwrites the rows in which it has a value. No branch depends on which
 * those are: a row without one writes to `spare` instead. */
HC_ALWAYS_INLINE void overwrite(hc_column from, size_t rows, size_t width, uint8_t *values, uint8_t *spare)
{
    if (from.present == rows && !from.indices) {
        memcpy(values, from.values.data, rows * width);
        return;
    }
    for (size_t row = 0, place = 0; place < from.present; row++) {
        bool has_value = !from.valid || from.valid[row];
        size_t index = from.indices ? from.indices[place] : place;
        size_t to_row = (size_t)(values + row * width - spare);
        memcpy(spare + (to_row & (0 - (size_t)has_value)), from.values.data + index * width, width);
        place += has_value;
    }
}

/* For arguments that all have the result's type. */
static void join_alike(hc_call *call)
{
    size_t rows = call->count;
    size_t width = call->result.type.width;
    uint8_t *values = call->memory->values.data;
    uint8_t *spare = values + rows * width;
    size_t needed = 1;
    while (needed < call->argument_count && call->arguments[needed - 1].present < rows)
        needed++;
    for (const hc_column *from = call->arguments + needed; from-- > call->arguments;) {
        if (width == 8)
            overwrite(*from, rows, 8, values, spare);
        else if (width == 16)
            overwrite(*from, rows, 16, values, spare);
        else
            overwrite(*from, rows, width, values, spare);
        if (from->present == rows)
            memset(call->states, HC_IS_VALUE, rows);
        else if (call->arguments[needed - 1].present < rows)
            for (size_t row = 0; row < rows; row++)
                call->states[row] |= from->valid[row];
    }
}

/* The rows that an argument fills, and where it has their values. */
typedef struct {
    uint16_t rows[HC_BATCH_ROWS];
    uint32_t indices[HC_BATCH_ROWS];
    size_t count;
} filled_rows;

/* Without a branch, since nulls come at random. */
static void claim_null_rows(hc_column argument, uint8_t *states, filled_rows *filled)
{
    size_t count = 0;
    for (size_t row = 0, place = 0; place < argument.present; row++) {
        uint8_t has_value = argument.valid ? argument.valid[row] : 1;
        filled->rows[count] = (uint16_t)row;
        filled->indices[count] = argument.indices ? argument.indices[place] : (uint32_t)place;
        count += has_value & ~states[row];
        states[row] |= has_value;
        place += has_value;
    }
    filled->count = count;
}

/* Fills the rows that are still null. Behind the results, each row has room for the digits of an integer. */
static hc_status fill_from(hc_call *call, const hc_column *argument, hc_error *error)
{
    const hc_type type = call->result.type;
    const hc_values from = argument->values;
    hc_view *texts = (hc_view *)call->memory->values.data;
    uint8_t *spellings = (uint8_t *)(texts + call->count);
    filled_rows filled;
    claim_null_rows(*argument, call->states, &filled);
    bool is_alike = is_same(type, from.type);
    bool makes_text = type.storage == HC_STORED_VIEW;
    bool is_integer = hc_type_is_integer(from.type);
    for (size_t i = 0; i < filled.count; i++) {
        size_t row = filled.rows[i];
        const uint8_t *value = from.data + (size_t)filled.indices[i] * from.type.width;
        if (makes_text && is_alike)
            memcpy(&texts[row], value, sizeof *texts);
        else if (makes_text && is_integer)
            texts[row] = spell_integer(hc_signed_of_value(from.type, value), spellings + row * SPELLING_SIZE);
        else if (is_alike)
            memcpy(call->memory->values.data + row * type.width, value, type.width);
        else
            HC_TRY(convert(&from, filled.indices[i], type, row, call->memory, error));
    }
    return HC_OK;
}

static hc_status coalesce(hc_call *call, hc_error *error)
{
    hc_function_memory *memory = call->memory;
    hc_type type = call->arguments->values.type;
    for (size_t i = 1; i < call->argument_count; i++)
        type = common_type(type, call->arguments[i].values.type);
    HC_TRY(hc_buffer_reserve(&memory->values, (call->count + 1) * (type.width + SPELLING_SIZE), error));
    HC_TRY(hc_call_start(call, type, error));
    memory->text.size = memory->scratch.size = 0;
    memset(call->states, HC_IS_NULL_RESULT, call->count);
    bool are_alike = true;
    for (size_t i = 0; i < call->argument_count; i++)
        are_alike &= is_same(type, call->arguments[i].values.type);
    if (are_alike) {
        join_alike(call);
        return HC_OK;
    }
    for (size_t i = 0; i < call->argument_count && memchr(call->states, HC_IS_NULL_RESULT, call->count); i++)
        HC_TRY(fill_from(call, &call->arguments[i], error));
    const made_text *made = (const made_text *)memory->scratch.data;
    for (size_t i = 0, start = 0; i < memory->scratch.size / sizeof *made; start += made[i++].size)
        ((hc_view *)memory->values.data)[made[i].row] = (hc_view){memory->text.data + start, made[i].size};
    return HC_OK;
}

/* A UUID in braces is none. */
static bool is_json_object(hc_view text)
{
    size_t at = 1;
    while (at < text.size && text.data[at] <= ' ')
        at++;
    return at < text.size && (text.data[at] == '"' || text.data[at] == '}') && text.data[text.size - 1] == '}';
}

static inline bool is_blank(hc_view text)
{
    static const char zeros[] = "00000000-0000-0000-0000-000000000000";
    return !text.size || (text.data[0] == '{' && is_json_object(text)) ||
           (hc_load_le64(text.data) == hc_load_le64(zeros) && hc_view_equals(text, hc_view_of(zeros)));
}

static hc_status drop_blanks(hc_call *call, hc_error *error)
{
    static const uint8_t zeros[HC_UUID_BYTES];
    (void)error;
    const hc_values values = call->result = call->arguments->values;
    uint8_t *states = call->states;
    for (size_t i = 0; values.type.meaning == HC_MEANS_UUID && i < values.count; i++)
        states[i] = memcmp(values.data + i * HC_UUID_BYTES, zeros, HC_UUID_BYTES) != 0;
    for (size_t i = 0; hc_is_bytes(values.type) && i < values.count; i++)
        states[i] = !is_blank(hc_bytes_at(&values, i));
    return HC_OK;
}

/* What exports write where they have no ID. */
static const hc_function blanks_as_null = {
    .parameters = {{.use = HC_USE_IN_COALESCE}}, .passes_values = true, .apply = drop_blanks};

const hc_function hc_coalesce_function = {"coalesce",
                                          "a, b, ...",
                                          1,
                                          SIZE_MAX,
                                          {{.through = &blanks_as_null},
                                           {.through = &blanks_as_null, .may_be_number = true},
                                           {.through = &blanks_as_null, .may_be_number = true}},
                                          .passes_values = true,
                                          .takes_nulls = true,
                                          .apply = coalesce};

/* What cannot be compared is not equal. */
static hc_status drop_if_equal(hc_call *call, size_t index, const hc_values *literal, hc_error *error)
{
    unsigned outcome;
    hc_status status = hc_call_compare(call, &call->arguments->values, index, literal, 0, false, &outcome, error);
    if (status == HC_OK && outcome == HC_EQUAL)
        call->states[index] = HC_IS_NULL_RESULT;
    return status == HC_BAD_INPUT ? HC_OK : status;
}

static hc_status nullif(hc_call *call, hc_error *error)
{
    call->result = call->arguments->values;
    hc_values literal = {HC_TYPE_TEXT, (const uint8_t *)&call->expression->arguments[1]->value, 1};
    for (size_t i = 0; i < call->count; i++)
        HC_TRY(drop_if_equal(call, i, &literal, error));
    return HC_OK;
}

static hc_status drop_where_zero(hc_call *call, hc_error *error)
{
    (void)error;
    const hc_values *signs = &call->arguments[1].values;
    call->result = call->arguments->values;
    for (size_t i = 0; i < call->count; i++)
        call->states[i] = hc_real_of_value(signs->type, signs->data + i * signs->type.width) != 0;
    return HC_OK;
}

const hc_function hc_nullif_zero_function = {.name = "nullif", .passes_values = true, .apply = drop_where_zero};

const hc_function hc_nullif_function = {
    "nullif", "a, b", 2, 2, {{0}, {.is_literal = true, .may_be_number = true}}, .passes_values = true, .apply = nullif};

/* Texts are null letter for letter, as in a text file. Of other types, only digits and NaN can spell a value. */
static hc_status drop_null_text(hc_call *call, const hc_values *padded, hc_error *error)
{
    const hc_values *values = &call->arguments->values;
    hc_view text = hc_bytes_at(padded, 0);
    bool is_real = values->type.storage == HC_STORED_FLOAT || values->type.storage == HC_STORED_DOUBLE;
    if (hc_is_bytes(values->type))
        for (size_t i = 0; i < call->count; i++)
            call->states[i] &= !hc_view_equals(hc_bytes_at(values, i), text);
    else if (is_real && hc_loosely_equals(text, hc_view_of("NaN")))
        for (size_t i = 0; i < call->count; i++)
            call->states[i] &= !isnan(hc_real_of_value(values->type, values->data + i * values->type.width));
    else if (hc_is_digit(text.data[text.data[0] == '-']))
        for (size_t i = 0; i < call->count; i++)
            HC_TRY(drop_if_equal(call, i, padded, error));
    return HC_OK;
}

static hc_status drop_null_texts(hc_call *call, hc_error *error)
{
    const hc_read_options *options = call->context;
    hc_buffer *text = &call->memory->text;
    call->result = call->arguments->values;
    for (size_t i = 0; i < options->null_text_count; i++) {
        text->size = 0;
        HC_TRY(hc_buffer_append(text, options->null_texts[i], strlen(options->null_texts[i]) + 1, error));
        hc_view padded[1 + HC_PADDING / sizeof(hc_view)] = {{text->data, text->size - 1}};
        HC_TRY(drop_null_text(call, &(hc_values){HC_TYPE_TEXT, (const uint8_t *)padded, 1}, error));
    }
    return HC_OK;
}

const hc_function hc_null_text_function = {.apply = drop_null_texts};
