#include "input/json/columns.h"

#include <stdlib.h>

#include "base/text/json.h"
#include "base/text/json_tokens.h"

enum {
    /* Objects that are used as maps have keys without end. */
    MOST_FOUND = 4096,
    LONGEST_FOUND_PATH = 1024
};

typedef struct {
    hc_json_columns *columns;
    hc_buffer path;
    size_t last; /* the field met last; lines tend to have their keys in one order */
} survey;

hc_status hc_json_columns_add(hc_json_columns *columns, hc_view name, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&columns->fields, columns->fields.size + sizeof(hc_field), error));
    HC_TRY(hc_buffer_reserve(&columns->kinds, columns->count + 1, error));
    hc_buffer copy = {0};
    HC_TRY(hc_buffer_append(&copy, name.data, name.size, error));
    columns->kinds.data[columns->count] = 0;
    hc_json_fields(columns)[columns->count++] = (hc_field){.name = hc_buffer_view(&copy), .type_name = "null"};
    columns->fields.size += sizeof(hc_field);
    return HC_OK;
}

static hc_status note_path(survey *self, hc_json_kind kind, bool in_list, hc_error *error)
{
    hc_json_columns *columns = self->columns;
    hc_view path = hc_buffer_view(&self->path);
    size_t tried = 0;
    while (tried < columns->count && !hc_view_equals(hc_json_fields(columns)[self->last].name, path)) {
        self->last = (self->last + 1) % columns->count;
        tried++;
    }
    if (tried == columns->count) {
        HC_TRY(hc_json_columns_add(columns, path, error));
        self->last = columns->count - 1;
    }
    columns->kinds.data[self->last] |= (uint8_t)(1U << kind);
    hc_json_fields(columns)[self->last].is_list |= in_list;
    return HC_OK;
}

static hc_status survey_value(survey *self, hc_json value, bool in_list, hc_error *error);

static hc_status survey_members(survey *self, hc_json object, bool is_line, bool in_list, hc_error *error)
{
    size_t size = self->path.size;
    for (hc_json_item item = {0}; self->columns->count < MOST_FOUND && hc_json_next(object, &item);) {
        HC_TRY(hc_buffer_append(&self->path, ".", !is_line, error));
        HC_TRY(hc_json_append_text(item.key, &self->path, error));
        if (self->path.size <= LONGEST_FOUND_PATH)
            HC_TRY(survey_value(self, item.value, in_list, error));
        self->path.size = size;
    }
    return HC_OK;
}

static hc_status survey_value(survey *self, hc_json value, bool in_list, hc_error *error)
{
    hc_json_kind kind = hc_json_kind_of(value);
    HC_TRY(note_path(self, kind, in_list, error));
    for (hc_json_item item = {0}; kind == HC_JSON_ARRAY && hc_json_next(value, &item);)
        HC_TRY(survey_value(self, item.value, true, error));
    return kind == HC_JSON_OBJECT ? survey_members(self, value, false, in_list, error) : HC_OK;
}

static const char *type_name(unsigned kinds, bool is_list)
{
    const unsigned booleans = 1U << HC_JSON_FALSE | 1U << HC_JSON_TRUE;
    kinds &= ~(1U << HC_JSON_NULL | 1U << HC_JSON_ARRAY);
    if (!kinds)
        return is_list ? "list<null>" : "null";
    if (kinds == 1U << HC_JSON_STRING)
        return is_list ? "list<string>" : "string";
    if (kinds == 1U << HC_JSON_NUMBER)
        return is_list ? "list<number>" : "number";
    if (!(kinds & ~booleans))
        return is_list ? "list<boolean>" : "boolean";
    return is_list ? "list<mixed>" : "mixed";
}

/* A path that holds an object somewhere is no column, though those below it are. */
static void name_types(hc_json_columns *columns)
{
    hc_field *fields = hc_json_fields(columns);
    size_t kept = 0;
    for (size_t i = 0; i < columns->count; i++) {
        unsigned kinds = columns->kinds.data[i];
        fields[i].type_name = type_name(kinds, fields[i].is_list);
        if (kinds & 1U << HC_JSON_OBJECT)
            free((void *)fields[i].name.data);
        else
            fields[kept++] = fields[i];
    }
    columns->count = kept;
    columns->fields.size = kept * sizeof *fields;
}

hc_status hc_json_columns_find(hc_json_columns *columns, hc_json_layout layout, hc_view rows, hc_error *error)
{
    survey self = {.columns = columns};
    hc_status status = HC_OK;
    while (status == HC_OK && (rows = hc_view_from(rows, hc_json_skip_gap(layout, rows, 0))).size) {
        hc_json_cursor cursor = {rows.data, rows.data + rows.size, layout == HC_JSON_LINES, .is_lenient = true};
        bool is_object = rows.data[0] == '{' && hc_json_pass_value(&cursor, 0);
        size_t size = is_object ? (size_t)(cursor.at - rows.data)
                                : hc_json_finish_row(layout, &(hc_row_state){HC_AT_ROW_START}, rows);
        if (is_object)
            status = survey_members(&self, (hc_json){{rows.data, size}}, true, false, error);
        rows = hc_view_from(rows, size);
    }
    hc_buffer_free(&self.path);
    name_types(columns);
    return status;
}

void hc_json_columns_free(hc_json_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        free((void *)hc_json_fields(columns)[i].name.data);
    hc_buffer_free(&columns->fields);
    hc_buffer_free(&columns->kinds);
}
