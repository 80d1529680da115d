/* Counters for batches of decimals, floats and times, without the detour through an hc_id for each. */
#ifndef HC_ID_BLOCKS_NUMBERS_H
#define HC_ID_BLOCKS_NUMBERS_H

#include "id/identity.h"

enum {
    HC_NUMBER_BLOCK = 64
};

/* Each takes up to HC_NUMBER_BLOCK values, and returns a bit for each one that it leaves to hc_id_of_value. */
uint64_t hc_count_real_block(hc_isa isa, const hc_values *values, uint64_t *counters);
uint64_t hc_count_time_block(const hc_values *values, uint64_t *counters);
uint64_t hc_count_decimal_block(hc_isa isa, const hc_values *values, uint64_t *counters);

/* For a whole block, without gaps. It shares its multiplies with the texts' routine, and stands in that file. */
uint64_t hc_count_real_block_avx2(const hc_values *values, uint64_t *counters);

#endif
