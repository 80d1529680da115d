/* Leaves only the selected rows of a column. A selection is a byte for each row: 1 or 0. */
#ifndef HC_ENGINE_SCAN_COLUMNS_COMPACTION_H
#define HC_ENGINE_SCAN_COLUMNS_COMPACTION_H

#include "base/buffer.h"
#include "base/isa.h"
#include "input/batch.h"

/* What backs a compacted column. All zeros at first. */
typedef struct {
    hc_buffer items; /* values or indices */
    hc_buffer valid;
} hc_compaction;

/* `count` of the `rows` are selected. */
hc_status hc_compact(hc_isa isa, hc_compaction *memory, const uint8_t *selected, size_t rows, size_t count,
                     hc_column *column, hc_error *error);
void hc_compaction_free(hc_compaction *memory);

/* Keeps selected what `others` selects too, and returns how many rows that is. Both have HC_PADDING to spare. */
size_t hc_intersect(uint8_t *restrict selected, const uint8_t *restrict others, size_t rows);

#endif
