/* Which entries of a dictionary some row uses. Writers keep unused ones, so the dictionary alone is no answer. */
#ifndef HC_PARQUET_USED_ENTRIES_H
#define HC_PARQUET_USED_ENTRIES_H

#include "input/parquet/column.h"

/* All zeros at first. */
typedef struct {
    uint64_t uses;         /* values marked since the last hand-over */
    uint32_t first_unused; /* every entry before it is used, whatever its mark */
    hc_buffer marks;       /* a byte for each entry */
    hc_buffer gathered;
} hc_pq_used_entries;

/* Marks the entries that the column's open page uses. */
hc_status hc_pq_used_entries_mark(hc_pq_used_entries *used, hc_pq_column *column, hc_error *error);
/* Gives the sink each marked entry once, and starts afresh. */
hc_status hc_pq_used_entries_hand_over(hc_pq_used_entries *used, const hc_pq_column *column, hc_sink *sink,
                                       hc_error *error);
void hc_pq_used_entries_free(hc_pq_used_entries *used);

#endif
