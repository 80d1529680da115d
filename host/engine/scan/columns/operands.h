/* One thread's columns for a batch, by their origins. Each is decoded or worked out when it is first asked for. */
#ifndef HC_ENGINE_SCAN_COLUMNS_OPERANDS_H
#define HC_ENGINE_SCAN_COLUMNS_OPERANDS_H

#include <stdatomic.h>

#include "engine/query/plan.h"
#include "engine/scan/open_input.h"

/* Set the first two fields, and leave the rest zero. */
typedef struct {
    const hc_plan *plan;
    atomic_bool *has_warned; /* of a function's odd value; the run's */

    const hc_open_input *input;
    hc_candidates *candidates;
    size_t rows;
    uint64_t batch;        /* counts the batches */
    uint64_t dictionaries; /* and the dictionaries */
    struct hc_operand *slots;
    size_t slot_count;
} hc_operands;

hc_status hc_operands_start(hc_operands *operands, const hc_open_input *input, hc_error *error);
void hc_operands_free(hc_operands *operands);

void hc_operands_from_batch(hc_operands *operands, const hc_batch *batch);
void hc_operands_from_candidates(hc_operands *operands, hc_candidates *candidates);
/* Lends a column for the batch. `*dictionary` is a number, never 0, that changes when its dictionary does. */
hc_status hc_operands_fetch(hc_operands *operands, const hc_origin *origin, const hc_column **column,
                            uint64_t *dictionary, hc_error *error);
/* The error, if the column has been fetched and a function has failed in that row; or else HC_OK. */
hc_status hc_operands_explain(hc_operands *operands, const hc_origin *origin, size_t row, hc_error *error);

/* `of_places` may be NULL, if nothing is known of the fields. */
hc_bounds hc_origin_bounds(const hc_origin *origin, const hc_bounds *of_places);
/* Sets the flags of the selected fields that it draws on. */
void hc_origin_mark_places(const hc_origin *origin, bool *places);

#endif
