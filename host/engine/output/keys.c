#include "engine/output/keys.h"

#include <assert.h>
#include <math.h>

#include "engine/output/printer.h"
#include "id/calendar.h"
#include "id/identity.h"
#include "id/text.h"

enum {
    MICROSECOND_SCALE = 6,
    NANOSECOND_SCALE = 9,
    MICROSECONDS_PER_SECOND = 1000000,
    MOST_DECIMAL_DIGITS = 38,
    DAYS_BEFORE_YEAR_10000 = 2932897,
    SHORT_TEXT = 48 /* is copied whole, with some of its padding */
};

static hc_status label_bucket(const hc_table_field *field, const uint8_t *cell, hc_buffer *label, hc_error *error)
{
    /* Days are the usual bucket, and these are the ones up to the year 9999. */
    if (field->bucket == HC_BUCKET_DAY && hc_load_le32(cell) < DAYS_BEFORE_YEAR_10000)
        return hc_append_date(hc_load_le32(cell), label, error);
    int64_t seconds = field->type == HC_CELL_DATE ? (int64_t)(int32_t)hc_load_le32(cell) * HC_SECONDS_PER_DAY
                                                  : (int64_t)hc_load_le64(cell) / MICROSECONDS_PER_SECOND;
    return hc_bucket_append_label(field->bucket, hc_bucket_of(field->bucket, seconds), label, error);
}

static hc_status label_integer(const hc_table_field *field, const uint8_t *cell, hc_buffer *label, hc_error *error)
{
    (void)field;
    HC_TRY(hc_buffer_reserve(label, label->size + HC_NUMBER_SPACE, error));
    label->size = (size_t)(hc_spell_integer(label->data + label->size, (int64_t)hc_load_le64(cell)) - label->data);
    return HC_OK;
}

static hc_status label_date(const hc_table_field *field, const uint8_t *cell, hc_buffer *label, hc_error *error)
{
    (void)field;
    return hc_append_date((int32_t)hc_load_le32(cell), label, error);
}

static hc_status label_boolean(const hc_table_field *field, const uint8_t *cell, hc_buffer *label, hc_error *error)
{
    (void)field;
    return hc_buffer_append(label, *cell ? "true" : "false", *cell ? strlen("true") : strlen("false"), error);
}

/* The identity rules give the value the form that it had when it was read from a file. */
static hc_status label_by_form(const hc_table_field *field, const uint8_t *cell, hc_buffer *label, hc_error *error)
{
    static const hc_type types[] = {[HC_CELL_UNSIGNED] = {HC_STORED_INT64, HC_MEANS_UNSIGNED, 8, 0},
                                    [HC_CELL_REAL] = {HC_STORED_DOUBLE, HC_MEANS_ITSELF, 8, 0},
                                    [HC_CELL_DECIMAL] = {HC_STORED_FIXED, HC_MEANS_DECIMAL, 16, 0},
                                    [HC_CELL_TIME] = {HC_STORED_INT64, HC_MEANS_TIME, 8, 0},
                                    [HC_CELL_INSTANT] = {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 0}};
    uint8_t value[sizeof(__int128_t) + HC_PADDING] = {0};
    for (size_t i = 0; i < field->width; i++)
        value[i] = cell[field->type == HC_CELL_DECIMAL ? field->width - 1 - i : i];
    hc_values values = {types[field->type], value, 1};
    values.type.scale = field->scale;
    HC_SCOPED(hc_identifier) identifier = {0};
    HC_SCOPED(hc_buffer) form = {0};
    HC_TRY(hc_id_append_form(&identifier, &values, 0, &form, error));
    return hc_id_append_label(hc_buffer_view(&form), label, error);
}

void hc_table_add_key(hc_table *table, const char *prefix, const char *name, hc_bucket bucket, hc_key_type type)
{
    static const struct {
        hc_cell_type cells;
        hc_labeller *label;
    } kinds[HC_KEY_KIND_COUNT] = {
        [HC_KEY_BOOLEAN] = {HC_CELL_BOOLEAN, label_boolean},   [HC_KEY_INTEGER] = {HC_CELL_INTEGER, label_integer},
        [HC_KEY_UNSIGNED] = {HC_CELL_UNSIGNED, label_by_form}, [HC_KEY_REAL] = {HC_CELL_REAL, label_by_form},
        [HC_KEY_DECIMAL] = {HC_CELL_DECIMAL, label_by_form},   [HC_KEY_DATE] = {HC_CELL_DATE, label_date},
        [HC_KEY_TIME] = {HC_CELL_TIME, label_by_form},         [HC_KEY_TIMESTAMP] = {HC_CELL_INSTANT, label_by_form}};
    hc_cell_type cells = bucket == HC_BUCKET_NONE   ? kinds[type.kind].cells
                         : bucket == HC_BUCKET_HOUR ? HC_CELL_LOCAL_TIME
                                                    : HC_CELL_DATE;
    hc_table_field *field = hc_table_add_typed_field(table, cells, "%s%s", prefix, name);
    if (!field)
        return;
    field->bucket = (uint8_t)bucket;
    field->label = bucket == HC_BUCKET_NONE ? kinds[type.kind].label : label_bucket;
    /* Parquet and Arrow both have times in these units. */
    if (cells == HC_CELL_DECIMAL)
        field->scale = type.scale;
    else if (cells == HC_CELL_LOCAL_TIME)
        field->scale = MICROSECOND_SCALE;
    else if (cells == HC_CELL_TIME || cells == HC_CELL_INSTANT)
        field->scale = type.scale > MICROSECOND_SCALE            ? NANOSECOND_SCALE
                       : type.scale > 3 || cells == HC_CELL_TIME ? MICROSECOND_SCALE
                                                                 : 3;
}

static __int128_t power_of_ten(unsigned exponent)
{
    __int128_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

/* Digits with perhaps a minus and a point, in units of 10^-scale. */
static bool parse_decimal(hc_view text, unsigned scale, __int128_t *value)
{
    bool is_negative = text.size && text.data[0] == '-';
    const uint8_t *point = memchr(text.data, '.', text.size);
    size_t places = point ? (size_t)(text.data + text.size - point) - 1 : 0;
    if (places > scale)
        return false;
    __int128_t limit = power_of_ten(MOST_DECIMAL_DIGITS - 1);
    *value = 0;
    for (size_t at = is_negative; at < text.size + scale - places; at++) {
        int digit = at < text.size ? text.data[at] : '0';
        if (at < text.size && text.data + at == point)
            continue;
        if (!hc_is_digit(digit) || *value >= limit)
            return false;
        *value = *value * 10 + (digit - '0');
    }
    *value = is_negative ? -*value : *value;
    return true;
}

static bool value_of_bucket(const hc_table_field *field, hc_view form, __int128_t *value)
{
    int64_t number;
    if (!hc_bucket_of_part(field->bucket, form, &number) || !hc_bucket_exists(field->bucket, number))
        return false;
    __int128_t seconds = hc_bucket_start(field->bucket, number);
    *value = field->type == HC_CELL_DATE ? (int64_t)seconds / HC_SECONDS_PER_DAY : seconds * MICROSECONDS_PER_SECOND;
    return true;
}

static bool value_of_clock(const hc_table_field *field, hc_view form, __int128_t *value)
{
    if (form.data[0] != (field->type == HC_CELL_TIME ? HC_TAG_TIME : HC_TAG_INSTANT))
        return false;
    int64_t seconds = hc_id_form_integer(form);
    uint32_t nanoseconds = hc_load_be32(form.data + HC_INTEGER_FORM_SIZE);
    uint32_t unit = (uint32_t)power_of_ten(NANOSECOND_SCALE - field->scale);
    *value = seconds * power_of_ten(field->scale) + nanoseconds / unit;
    return nanoseconds % unit == 0 && (field->type != HC_CELL_TIME || (seconds >= 0 && seconds < HC_SECONDS_PER_DAY));
}

static bool value_of_real(hc_view form, __int128_t *value)
{
    double real = form.data[0] == HC_TAG_FLOAT ? hc_id_form_float(form) : 0;
    if (form.data[0] == HC_TAG_INTEGER) {
        real = (double)hc_id_form_integer(form);
        if ((__int128_t)real != hc_id_form_integer(form))
            return false;
    } else if (form.data[0] != HC_TAG_FLOAT && !(hc_parse_real(hc_view_from(form, 1), &real) && fabs(real) >= 0x1p63)) {
        return false;
    }
    *value = (int64_t)hc_load_le64(&real);
    return true;
}

/* False if the form is not of the field's type. The value may still be too large for a cell. */
static bool value_of(const hc_table_field *field, hc_view form, __int128_t *value)
{
    if (field->bucket != HC_BUCKET_NONE)
        return value_of_bucket(field, form, value);
    hc_view text = form.data[0] == HC_TAG_TEXT ? hc_view_from(form, 1) : hc_view_of("?");
    int64_t days;
    switch (field->type) {
    case HC_CELL_BOOLEAN:
        *value = hc_view_equals(text, hc_view_of("true"));
        return *value || hc_view_equals(text, hc_view_of("false"));
    case HC_CELL_REAL:
        return value_of_real(form, value);
    case HC_CELL_DATE:
        if (text.size != strlen("2026-01-31") || !hc_parse_bucket_label(HC_BUCKET_DAY, text, &days))
            return false;
        *value = days;
        return true;
    case HC_CELL_TIME:
    case HC_CELL_INSTANT:
        return value_of_clock(field, form, value);
    default:
        if (form.data[0] != HC_TAG_INTEGER)
            return parse_decimal(text, field->scale, value);
        *value = hc_id_form_integer(form);
        if (field->scale && (*value < 0 ? -*value : *value) >= power_of_ten(MOST_DECIMAL_DIGITS - field->scale))
            return false;
        *value *= power_of_ten(field->scale);
        return true;
    }
}

static bool fits(const hc_table_field *field, __int128_t value)
{
    if (field->type == HC_CELL_UNSIGNED)
        return value == (uint64_t)value;
    return field->type == HC_CELL_DECIMAL || value == (field->type == HC_CELL_DATE ? (int32_t)value : (int64_t)value);
}

static __int128_t value_or_misfit(hc_table *table, hc_table_field *field, size_t row, hc_view form, bool *is_misfit)
{
    __int128_t value;
    *is_misfit = !value_of(field, form, &value) || !fits(field, value);
    if (!*is_misfit)
        return value;
    hc_buffer label = {0};
    hc_error ignored;
    table->failed |= hc_key_append_label((hc_key){.bucket = field->bucket}, form, &label, &ignored) != HC_OK;
    hc_table_mark_misfit(table, field, row, hc_buffer_view(&label));
    hc_buffer_free(&label);
    return 0;
}

static void write_values(hc_table *table, hc_table_field *field, const hc_view *forms, size_t count, uint8_t *cells)
{
    size_t width = field->width;
    bool holds_integers = field->type == HC_CELL_INTEGER;
    bool holds_days = field->bucket == HC_BUCKET_DAY;
    /* Groups are sorted, so most keys repeat the one before. */
    hc_view known = {0};
    __int128_t known_value = 0;
    for (size_t i = 0; i < count; i++) {
        hc_view form = forms[i];
        __int128_t value = 0;
        if (form.size && (holds_integers || holds_days) && form.data[0] == HC_TAG_INTEGER &&
            (holds_integers || hc_id_form_integer(form) == (int32_t)hc_id_form_integer(form))) {
            value = hc_id_form_integer(form);
        } else if (form.size && hc_view_equals(form, known)) {
            value = known_value;
        } else if (form.size) {
            bool is_misfit;
            value = known_value = value_or_misfit(table, field, field->length - count + i, form, &is_misfit);
            known = is_misfit ? (hc_view){0} : form;
        }
        /* The next cell, or the buffer's padding, takes what is beyond the field's width. */
        memcpy(cells + i * width, &(uint64_t){(uint64_t)value}, sizeof(uint64_t));
        memcpy(cells + i * width + sizeof(uint64_t), &(uint64_t){(uint64_t)(value >> 64)}, sizeof(uint64_t));
    }
}

static hc_status write_labels(hc_buffer *bytes, const hc_view *forms, size_t count, uint64_t *ends, hc_error *error)
{
    hc_buffer labels = *bytes; /* a copy, which can stay in registers */
    for (size_t i = 0; i < count; i++) {
        hc_view form = forms[i];
        if (form.size - 1 <= SHORT_TEXT && form.data[0] == HC_TAG_TEXT && labels.size + form.size <= labels.capacity) {
            memcpy(labels.data + labels.size, form.data + 1, SHORT_TEXT);
            labels.size += form.size - 1;
        } else if (form.size) {
            bytes->size = labels.size;
            HC_TRY(hc_id_append_label(form, bytes, error));
            labels = *bytes;
        }
        ends[i] = labels.size;
    }
    bytes->size = labels.size;
    return HC_OK;
}

void hc_table_put_forms(hc_table *table, const hc_view *forms, size_t count)
{
    hc_table_field *field = hc_table_next_field(table);
    void *cells = hc_table_put_cells(table, count);
    hc_error ignored;
    if (!cells)
        return;
    if (hc_field_has_texts(field))
        table->failed |= write_labels(&field->bytes, forms, count, cells, &ignored) != HC_OK;
    else
        write_values(table, field, forms, count, cells);
    for (size_t i = 0; i < count; i++)
        if (!forms[i].size)
            hc_table_mark_null(table, field, field->length - count + i);
}

void hc_table_add_keys(hc_table *table, const char *prefix, const hc_sketches *sketches)
{
    for (size_t i = 0; i < sketches->keys.count; i++) {
        hc_key key = hc_parse_labelled_key(hc_view_of(sketches->keys.items[i]));
        hc_table_add_key(table, prefix, hc_key_heading(sketches->keys.items[i]), key.bucket, sketches->key_types[i]);
    }
    if (table)
        hc_privacy_join(&table->privacy, &sketches->privacy);
}

void hc_table_put_keys(hc_table *table, hc_view *keys, size_t count)
{
    assert(count && count <= HC_BATCH_OF_ROWS);
    hc_view forms[HC_BATCH_OF_ROWS];
    while (keys->size) {
        for (size_t i = 0; i < count; i++)
            forms[i] = hc_key_take_part(&keys[i]);
        hc_table_put_forms(table, forms, count);
    }
}

void hc_table_repeat_keys(hc_table *table, hc_view key, size_t count)
{
    assert(count <= HC_BATCH_OF_ROWS);
    hc_view forms[HC_BATCH_OF_ROWS];
    while (key.size) {
        hc_view form = hc_key_take_part(&key);
        for (size_t i = 0; i < count; i++)
            forms[i] = form;
        hc_table_put_forms(table, forms, count);
    }
}
