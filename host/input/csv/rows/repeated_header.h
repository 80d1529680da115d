/* Files that were joined end to end bring their headers along. This knows such a repeat of the first header, also in
 * another order, quoting or letter case. */
#ifndef HC_INPUT_CSV_ROWS_REPEATED_HEADER_H
#define HC_INPUT_CSV_ROWS_REPEATED_HEADER_H

#include "input/csv/rows/grammar.h"

enum {
    HC_CSV_TAIL_SIZE = sizeof(uint32_t),
    HC_CSV_TAIL_HASH_BITS = 12
};

/* All zeros matches no row. */
typedef struct {
    hc_view header;    /* as written */
    hc_view subheader; /* a line of types or a rule, which comes again with it; or empty */
    uint8_t delimiter;
    bool is_strict;    /* one column, or names of one letter: data can look like them, so only the same bytes match */
    uint64_t name_sum; /* of the names' hashes, which is the same in any order */
    uint64_t is_name[(1 << HC_CSV_TAIL_HASH_BITS) /
                     64]; /* a bit for each name's hash, so that a row of data fails at its first field */
    uint32_t tail_mask;
    bool ends_name[1 << HC_CSV_TAIL_HASH_BITS];
} hc_csv_header_matcher;

/* `matcher` starts as zeros, and `header` outlives it. */
void hc_csv_header_matcher_init(hc_csv_header_matcher *matcher, hc_view header, uint8_t delimiter);
/* Only the same bytes match it. */
void hc_csv_header_matcher_add(hc_csv_header_matcher *matcher, hc_view subheader);
/* `row` is without its line end. */
bool hc_csv_repeats_header(const hc_csv_header_matcher *matcher, hc_view row);
/* Whether a repeat has another name than the header in one of these fields. */
bool hc_csv_repeat_moves_field(const hc_csv_header_matcher *matcher, hc_view repeat, const size_t *fields,
                               size_t field_count);

static inline uint32_t hc_csv_tail_hash(uint32_t tail, uint32_t mask)
{
    return (tail & mask) * 0x9e3779b1U >> (32 - HC_CSV_TAIL_HASH_BITS);
}

/* False for most rows that are no repeat, going by the HC_CSV_TAIL_SIZE bytes before `row_end`. */
static inline bool hc_csv_may_end_header(const hc_csv_header_matcher *matcher, const uint8_t *row_end)
{
    return matcher->ends_name[hc_csv_tail_hash(hc_load_le32(row_end - HC_CSV_TAIL_SIZE), matcher->tail_mask)];
}

#endif
