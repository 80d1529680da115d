/* The columns of JSON: the dotted paths that its first rows show, and those that are asked for by name. */
#ifndef HC_INPUT_JSON_COLUMNS_H
#define HC_INPUT_JSON_COLUMNS_H

#include "input/json/splitter.h"

/* All zeros is none. */
typedef struct {
    hc_buffer fields; /* of hc_field, each of which owns its name */
    hc_buffer kinds;  /* for each field, a byte with a bit for each hc_json_kind that it has shown */
    size_t count;
} hc_json_columns;

/* Malformed rows are passed over. */
hc_status hc_json_columns_find(hc_json_columns *columns, hc_json_layout layout, hc_view rows, hc_error *error);
hc_status hc_json_columns_add(hc_json_columns *columns, hc_view name, hc_error *error);
void hc_json_columns_free(hc_json_columns *columns);

static inline hc_field *hc_json_fields(const hc_json_columns *columns)
{
    return (hc_field *)columns->fields.data;
}

#endif
