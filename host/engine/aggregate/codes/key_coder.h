/* Gives each row the code of one key (group_codes.h), on one thread. Whole numbers and the buckets of timestamps are
 * worked out. Any other value is looked up once, and then found by its dictionary index or by its raw bytes. */
#ifndef HC_ENGINE_AGGREGATE_CODES_KEY_CODER_H
#define HC_ENGINE_AGGREGATE_CODES_KEY_CODER_H

#include "engine/aggregate/codes/group_codes.h"
#include "engine/aggregate/codes/words.h"
#include "engine/query/plan.h"

typedef struct hc_key_coder hc_key_coder;

hc_status hc_key_coder_create(hc_group_codes *shared, size_t index, hc_key key, const hc_plan *plan,
                              hc_key_coder **coder, hc_error *error);
void hc_key_coder_destroy(hc_key_coder *coder);

/* For a key whose values are IDs, and so have more rules. */
hc_identifier *hc_key_coder_identifier(hc_key_coder *coder);

/* Must see every batch, to learn of new dictionaries. The codes lie in `space`, or else are a list that lasts until the
 * next call. */
hc_status hc_key_coder_code(hc_key_coder *coder, const hc_column *values, size_t rows, uint64_t *space,
                            hc_row_codes *coded, hc_error *error);
/* The error for a row that got HC_CODE_FAULT. */
hc_status hc_key_coder_explain(hc_key_coder *coder, const hc_column *column, size_t row, hc_error *error);

#endif
