/* Works out expressions from single values, such as a folder's keys, where there are no rows to read. */
#ifndef HC_ENGINE_QUERY_FUNCTIONS_CONSTANTS_H
#define HC_ENGINE_QUERY_FUNCTIONS_CONSTANTS_H

#include "engine/query/functions/functions.h"

typedef struct {
    bool is_known;
    hc_values value; /* a count of 0 is null */
    hc_function_memory memory;
} hc_folded;

/* Set the first two fields, and leave the rest zero. */
typedef struct {
    const hc_expressions *expressions;
    hc_identifier identifier;
    hc_folded *folded; /* by the expressions' numbers */
    hc_buffer arguments;
} hc_constants;

/* Forgets all values. The caller then sets those of columns and of filename() that it knows. */
hc_status hc_constants_reset(hc_constants *constants, hc_error *error);
/* Makes the expression known if it can. Where a function fails, it stays unknown, unless the caller `insists`. */
hc_status hc_constants_fold(hc_constants *constants, const hc_expression *expression, bool insists, hc_error *error);
void hc_constants_free(hc_constants *constants);

#endif
