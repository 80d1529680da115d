/* Checks rows and finds their wanted fields, 64 bytes at a time. */
#ifndef HC_INPUT_CSV_ROWS_INDEX_H
#define HC_INPUT_CSV_ROWS_INDEX_H

#include "input/csv/rows/grammar.h"
#include "input/text/masks.h"

enum {
    HC_CSV_INDEX_SLACK = 2 * HC_MASK_BYTES
};

/* A separator is a delimiter or a line end, outside quotes. For a place in a row, this tells of the next 64 of them,
 * one bit each, what they are if all rows have the same number of fields. With four fields, of which the first is
 * wanted, at a row's start:
 *
 *   separator   ,  ,  ,  \n ,  ,  ,  \n   from the lowest bit on
 *   row_ends    0  0  0  1  0  0  0  1
 *   wanted      1  0  0  1  1  0  0  1    those on both sides of a wanted field, and each row's end
 */
typedef struct hc_csv_pattern {
    uint64_t row_ends;
    uint64_t wanted;
    const struct hc_csv_pattern *first; /* the first entry for this place in a row */
} hc_csv_pattern;

typedef struct {
    uint32_t *marks; /* offsets of the wanted separators; the caller gives room for one per byte, and the slack */
    size_t mark_count;
    bool stopped;     /* early, in a row with another number of fields, or with text after a closing quote */
    bool has_escapes; /* or doubled quotes: a value may need rewriting */
    bool has_quoted_line_end;
} hc_csv_index;

/* `text` starts at a row start. `pattern` has an entry for each field of a row, and for 64 more. */
void hc_csv_index_text(hc_isa isa, const hc_csv_dialect *dialect, const hc_csv_pattern *pattern, hc_view text,
                       hc_csv_index *index);

#endif
