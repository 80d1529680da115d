/* Vector routines over a selection of rows, which is a byte for each: 1 or 0, as in a column's `valid`.
 * Each may read and write HC_PADDING bytes past the end of its arrays, but for `selected` and `indices`. */
#ifndef HC_ENGINE_SCAN_FILTER_SELECTION_H
#define HC_ENGINE_SCAN_FILTER_SELECTION_H

#include "base/isa.h"
#include "base/view.h"

/* Selects the rows whose bit is clear, from bit `first` on, and returns how many they are. It writes into the padding.
 */
size_t hc_select_clear_bits(hc_isa isa, const uint64_t *bits, uint64_t first, size_t count, uint8_t *selected);
/* Copies the selected ones of `count` items side by side, and returns how many they are. */
size_t hc_keep_selected(hc_isa isa, const void *items, size_t width, const uint8_t *selected, size_t count, void *kept);
/* The reverse, for bytes: the rows that are not selected get `filler`. */
void hc_spread_bytes(hc_isa isa, const uint8_t *bytes, const uint8_t *selected, size_t count, uint8_t filler,
                     uint8_t *spread);
void hc_look_up_bytes(hc_isa isa, const uint8_t *table, size_t table_size, const uint32_t *indices, size_t count,
                      uint8_t *found);
/* AND if `needs_all`, and else OR, of two arrays of hc_verdict. */
void hc_join_verdicts(bool needs_all, uint8_t *restrict verdicts, const uint8_t *restrict more, size_t count);
void hc_gather(const void *table, size_t width, const uint32_t *indices, size_t count, void *found);

#endif
