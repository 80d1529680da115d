/* Gives each row of a batch its group's code, on one thread. */
#ifndef HC_ENGINE_AGGREGATE_CODES_GROUP_CODER_H
#define HC_ENGINE_AGGREGATE_CODES_GROUP_CODER_H

#include "engine/aggregate/codes/key_coder.h"
#include "id/staged_forms.h"

typedef struct {
    /* Of the last batch. */
    hc_row_codes coded;
    size_t skipped; /* rows that have HC_CODE_FAULT, under --on-bad-row skip */

    uint64_t codes[HC_BATCH_ROWS];
    uint64_t list[HC_BATCH_ROWS / HC_ROWS_PER_LISTED];
    uint32_t places[HC_BATCH_ROWS];
    hc_group_codes *shared;
    hc_isa isa;
    bool skips_bad_rows;
    hc_key_coder *coders[HC_MOST_KEYS];
    uint64_t (*key_codes)[HC_BATCH_ROWS];
    hc_staged_forms wide_rows;
} hc_group_coder;

/* `coder` starts as zeros, and needs hc_group_coder_free even after a failure. The plan is borrowed. */
hc_status hc_group_coder_init(hc_group_coder *coder, hc_group_codes *shared, const hc_plan *plan, hc_error *error);
void hc_group_coder_free(hc_group_coder *coder);

/* `keys` has a column for each key. */
hc_status hc_group_coder_code(hc_group_coder *coder, const hc_column *keys, size_t rows, size_t *failed_row,
                              hc_error *error);
/* Turns a list into a code for each row. A constant batch stays so. */
void hc_group_coder_drop_list(hc_group_coder *coder, size_t rows);

#endif
