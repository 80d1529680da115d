/* What a column's name may mean in a typed file that has no field of that name. */
#ifndef HC_ENGINE_SCAN_COLUMNS_PATHS_H
#define HC_ENGINE_SCAN_COLUMNS_PATHS_H

#include "engine/query/expression.h"
#include "engine/scan/columns/field_index.h"

typedef struct {
    bool is_found;
    size_t field;
    hc_lookup lookup;       /* if the path goes through a map, or a list of keys and values */
    const char *json_steps; /* the end of the name, if the path goes on into the field's text; or NULL */
} hc_found_path;

/* Finds the longest start of the path that leads to one value in each row. `memory` backs the lookup's key. */
hc_status hc_find_path(const hc_reader *reader, const hc_field_index *index, const char *path, hc_expressions *memory,
                       hc_found_path *found, hc_error *error);

#endif
