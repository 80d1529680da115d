/* Finds the elements that a lookup (input/lookup.h) picks in an Arrow list or map. */
#ifndef HC_ARROW_LOOKUP_H
#define HC_ARROW_LOOKUP_H

#include "input/arrow/gather.h"

/* Set the first two fields, and leave the rest zero. */
typedef struct {
    const hc_arrow_leaf *keys; /* NULL if there is no lookup */
    hc_view wanted;
    hc_arrow_gatherer gatherer;
    struct hc_arrow_key_block *block;
} hc_arrow_lookup;

/* Why the values' leaf cannot be read by those keys, or NULL. */
const char *hc_arrow_lookup_fault(const hc_arrow_leaf *keys, const hc_arrow_leaf *values);
/* Moves the picks of some rows, on the way to the values' leaf, down into the list: each becomes its row's element. */
hc_status hc_arrow_look_up(hc_arrow_lookup *lookup, const hc_arrow_leaf *values, hc_arrow_picks *picks,
                           hc_error *error);
void hc_arrow_lookup_free(hc_arrow_lookup *lookup);

#endif
