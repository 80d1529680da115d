/* Gives each row of a batch a small number for its group. The numbers are one thread's own, and so is their memory,
 * which is bounded: only the first row of each number goes to the table of groups that all threads share. */
#ifndef HC_ENGINE_GROUPER_H
#define HC_ENGINE_GROUPER_H

#include "engine/count.h"
#include "engine/key_coder.h"

/* The number of a row that is not counted. */
enum {
    HC_DROPPED = 0
};

typedef struct {
    hc_group **groups; /* by number; NULL for one that no row has */
    size_t used;       /* all numbers given out are below this */
    size_t capacity;   /* and always will be below this */

    hc_count_plan *plan;
    size_t key_count;
    size_t coder_count; /* the keys, then the tests */
    hc_key_coder **coders;
    uint32_t (*codes)[HC_BATCH_ROWS];
    uint64_t *pairs; /* with several keys: (number so far, next code) to number, by open addressing */
    unsigned pair_bits;
    hc_buffer key;
} hc_grouper;

/* Needs hc_grouper_free even after a failure. */
hc_status hc_grouper_init(hc_grouper *grouper, hc_count_plan *plan, hc_error *error);
void hc_grouper_free(hc_grouper *grouper);

hc_status hc_grouper_number(hc_grouper *grouper, const hc_batch *batch, uint32_t *numbers, hc_tally *tally,
                            size_t *failed_row, hc_error *error);

/* A full grouper must be reset before the next batch, which makes the numbers so far meaningless. */
bool hc_grouper_is_full(const hc_grouper *grouper);
void hc_grouper_reset(hc_grouper *grouper);

#endif
