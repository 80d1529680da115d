/* One selected column, as one thread reads it. */
#ifndef HC_ARROW_COLUMN_H
#define HC_ARROW_COLUMN_H

#include "input/arrow/lookup.h"

/* All zeros at first. */
typedef struct {
    const hc_arrow_leaf *leaf;
    size_t number; /* in the selection */
    const struct ArrowArray *batch;
    size_t most_entries;   /* in a dictionary that is worth preparing */
    bool dictionary_known; /* `seen` or `dictionary` belongs to the batch's dictionary */
    hc_buffer seen;
    hc_values dictionary;
    hc_arrow_gatherer gatherer;
    hc_arrow_lookup lookup;
    hc_buffer lists[HC_ARROW_MOST_LEVELS]; /* for the picks of the rows, and of each list's elements */
    uint8_t valid[HC_BATCH_ROWS + HC_PADDING];
    hc_arrow_indices indices;
} hc_arrow_column;

/* Before a slice of a batch is read. A dictionary is prepared, entry by entry, once the thread has had as many rows of
 * it as it has entries. Until then each row fetches its own. */
void hc_arrow_column_start(hc_arrow_column *column, const struct ArrowArray *batch, size_t slice_rows);
/* The same, if any dictionary is the one that the thread's last slice had. */
void hc_arrow_column_resume(hc_arrow_column *column, const struct ArrowArray *batch, size_t slice_rows);
/* Both take up to HC_BATCH_ROWS rows of the slice, numbered within the batch. */
hc_status hc_arrow_column_send(hc_arrow_column *column, int64_t first, size_t rows, hc_sink *sink, hc_error *error);
hc_status hc_arrow_column_align(hc_arrow_column *column, int64_t first, size_t rows, hc_column *aligned,
                                hc_error *error);
void hc_arrow_column_free(hc_arrow_column *column);

#endif
