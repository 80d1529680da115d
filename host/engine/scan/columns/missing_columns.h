/* Which columns no input has had so far: under --missing-column null, or among the keys of JSON. */
#ifndef HC_ENGINE_SCAN_COLUMNS_MISSING_COLUMNS_H
#define HC_ENGINE_SCAN_COLUMNS_MISSING_COLUMNS_H

#include "engine/query/plan.h"
#include "engine/scan/open_input.h"

/* All zeros at first. */
typedef struct {
    bool has_inputs;
    bool are_keys; /* of JSON, where a shard sees only its own rows' */
    hc_names names;
    hc_error known;      /* what an input has instead */
    hc_error other_file; /* empty, or the stop for a file of JSON that has none of the wanted keys */
} hc_missing_columns;

/* After an input's last row; on one thread at a time. */
hc_status hc_missing_columns_add(hc_missing_columns *missing, const hc_open_input *input, hc_error *error);
/* After the last input. */
hc_status hc_missing_columns_check(const hc_missing_columns *missing, const hc_plan *plan, hc_error *error);
void hc_missing_columns_free(hc_missing_columns *missing);

/* Adds to a message, which may be `error` itself, what the user may have meant by a column that the input lacks. */
hc_status hc_advise_on_missing_column(const hc_open_input *input, const hc_expression *column, hc_error *message,
                                      hc_error *error);

/* After its last row. */
bool hc_open_input_lacks(const hc_open_input *input, const char *name);

#endif
