/* Works out calls for a stored group, whose keys stand in for columns. */
#ifndef HC_ENGINE_QUERY_FUNCTIONS_STORED_KEYS_H
#define HC_ENGINE_QUERY_FUNCTIONS_STORED_KEYS_H

#include "engine/query/functions/constants.h"
#include "engine/query/predicate/compare.h"

/* An expression whose value a stored key gives. */
typedef struct {
    const hc_expression *expression;
    hc_key key;
    size_t part;
} hc_stored_argument;

/* Gives the expression its value in one group: the key's label, or for a call of a bucket the bucket's number. */
hc_status hc_constants_set_key(hc_constants *constants, const hc_stored_argument *argument, const hc_subject *stored,
                               hc_error *error);
/* The value of a call whose columns have all been set. It lasts as long as the constants do. */
hc_status hc_constants_subject(hc_constants *constants, const hc_expression *call, hc_subject *subject,
                               hc_error *error);

#endif
