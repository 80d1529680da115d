/* columns/ gets the plan's columns from one input: binds them to its fields once, and works them out for each batch. */
#ifndef HC_ENGINE_SCAN_COLUMNS_BINDING_H
#define HC_ENGINE_SCAN_COLUMNS_BINDING_H

#include "engine/query/key_type.h"
#include "engine/query/plan.h"
#include "engine/scan/open_input.h"

/* What a run asks of each input. */
typedef struct {
    const hc_plan *plan;
    bool aligned;                 /* the sink takes whole rows, and not each column by itself */
    bool elements_as_rows;        /* for one column alone: it may be a list */
    const hc_names *first_fields; /* the first file's, if there are several; or NULL */
} hc_request;

/* Finds each expression's origin, and selects the fields that these take. `ordinal` is the input's in the listing. */
hc_status hc_bind(hc_open_input *input, const hc_request *request, uint64_t ordinal, hc_error *error);

/* key_types.c: the types of the plan's keys, from the inputs' schemas and never from their values. */

/* As they are before any input. */
void hc_key_types_start(const hc_plan *plan, hc_key_type *types);
/* After an input's last row, since only then does JSON show which keys it lacks. */
hc_status hc_key_types_add(const hc_plan *plan, const hc_open_input *input, hc_key_type *types, hc_error *error);

#endif
