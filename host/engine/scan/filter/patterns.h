/* A pattern on many texts at once. Each of its literals is looked for in the texts that are still left, and only those
 * that have them all are matched in full. */
#ifndef HC_ENGINE_SCAN_FILTER_PATTERNS_H
#define HC_ENGINE_SCAN_FILTER_PATTERNS_H

#include "engine/scan/filter/ordinals.h"

/* At most HC_ORDINALS_AT_ONCE. A text on which the match fails is undecided. */
void hc_match_texts(const hc_predicate *predicate, hc_isa isa, const hc_values *texts, hc_pattern_memory *memory,
                    uint8_t *verdicts);

#endif
