/* Counters for a block of texts at a time, on each instruction set. */
#ifndef HC_ID_BLOCKS_TEXT_BLOCK_H
#define HC_ID_BLOCKS_TEXT_BLOCK_H

#include "id/identity.h"

#define HC_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

enum {
    HC_TEXT_BLOCK = 64
};

/* Writes HC_TEXT_BLOCK counters, and returns a bit for each text whose counter is not to be trusted: a very long
 * one, or one that may be like "42.000" or "1.2E+11". Those are left to hc_id_of_value. */
uint64_t hc_count_text_block_portable(const hc_view *texts, hc_id_rule rule, uint64_t *counters);
uint64_t hc_count_text_block_avx2(const hc_view *texts, hc_id_rule rule, uint64_t *counters);
uint64_t hc_count_text_block_avx512(const hc_view *texts, hc_id_rule rule, uint64_t *counters);

/* hc_spell_uuid for `count` UUIDs, without gaps. */
void hc_spell_uuids_avx2(const uint8_t *uuids, size_t count, uint8_t *texts);

#endif
