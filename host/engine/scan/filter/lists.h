/* Tests of equality with a list, by hashing. Most values are in no list, so each routine first marks those that the
 * index's bitmap lets through, without a branch, and then looks only at these. */
#ifndef HC_ENGINE_SCAN_FILTER_LISTS_H
#define HC_ENGINE_SCAN_FILTER_LISTS_H

#include "engine/scan/filter/ordinals.h"

/* The ordinals of a predicate's constants. */
typedef struct {
    const hc_predicate *predicate;
    int64_t least; /* an ordinal outside these two is undecided */
    int64_t greatest;
    bool decides_all;  /* even those, as in no list */
    hc_buffer members; /* int64 */
    hc_hash_index index;
    uint64_t *dense; /* NULL, or a bit for each of `dense_span` ordinals from `first_member` on */
    uint64_t dense_span;
    int64_t first_member;
} hc_ordinal_list;

/* Needs hc_ordinal_list_free even after a failure. */
hc_status hc_ordinal_list_bind(hc_ordinal_list *list, const hc_predicate *predicate, const hc_ordinals *ordinals,
                               hc_error *error);
void hc_ordinal_list_free(hc_ordinal_list *list);
void hc_ordinal_list_look_up(const hc_ordinal_list *list, const int64_t *ordinals, size_t count, uint8_t *verdicts);
/* Of all ordinals from one to the other. */
hc_verdict hc_ordinal_list_judge(const hc_ordinal_list *list, int64_t least, int64_t greatest);

/* Whether the predicate asks only for equality with IDs and numbers. */
bool hc_is_list_for_texts(const hc_predicate *predicate);
/* At most HC_ORDINALS_AT_ONCE. */
void hc_look_up_texts(const hc_predicate *predicate, hc_isa isa, const hc_values *texts, uint8_t *verdicts);

#endif
