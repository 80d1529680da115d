/* Checks rows of JSON, all of each, and stages their wanted values in the same pass. */
#ifndef HC_INPUT_JSON_SCAN_H
#define HC_INPUT_JSON_SCAN_H

#include <stdatomic.h>

#include "input/json/paths.h"
#include "input/json/splitter.h"

typedef struct {
    hc_json_layout layout;
    hc_json_paths paths;
    const hc_selection *selection;
    const hc_read_options *options;
    atomic_bool *has_met; /* for each selected column: some row has its key */
} hc_json_scanner;

typedef enum {
    HC_JSON_MALFORMED,
    HC_JSON_NO_OBJECT,
    HC_JSON_DOUBLED_KEY,
    HC_JSON_MALFORMED_IN_STRING,
    /* These are faults of the question, so no such row is skipped. */
    HC_JSON_OBJECT_AS_VALUE,
    HC_JSON_LIST_IN_ROW,
    HC_JSON_LIST_IN_WALK
} hc_json_fault_kind;

typedef struct {
    hc_json_fault_kind kind;
    const uint8_t *at;
    hc_view path; /* for all but the first two kinds */
} hc_json_fault;

/* The staging has just begun. Stops at an unfinished row; or at a bad one, and says in `fault` why it is. */
hc_status hc_json_scan(const hc_json_scanner *scanner, hc_staging *staging, hc_json_fault *fault, hc_error *error);

#endif
