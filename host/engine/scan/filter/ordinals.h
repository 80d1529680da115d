/* Numbers, dates and times each get an int64 that keeps their order: their ordinal. Tests of a column then become
 * comparisons of integers, which run a vector at a time. */
#ifndef HC_ENGINE_SCAN_FILTER_ORDINALS_H
#define HC_ENGINE_SCAN_FILTER_ORDINALS_H

#include "engine/query/condition.h"

/* Of a value that must be evaluated by itself. It lies below every `least`. */
#define HC_NO_ORDINAL HC_NO_INSTANT

enum {
    HC_ORDINALS_AT_ONCE = 1024
};

typedef enum {
    HC_ORDINALS_OF_TYPE,
    HC_ORDINALS_OF_NUMBER_TEXTS, /* those of the nearest doubles, so a value may differ from a constant that ties with
                                    it */
    HC_ORDINALS_OF_INSTANTS      /* of values that must be read as times first */
} hc_ordinal_kind;

typedef struct {
    hc_ordinal_kind kind;
    const hc_reading *reading;
    hc_type type;  /* of the values that the ordinals stand for */
    int64_t least; /* between these two, the predicates follow the order */
    int64_t greatest;
} hc_ordinals;

/* False if the verdict of the node, which tests one column, does not follow any order of the type. */
bool hc_ordinals_choose(const hc_node *node, hc_type type, hc_ordinals *ordinals);

/* Of at most HC_ORDINALS_AT_ONCE values. It writes up to 7 more. */
void hc_ordinals_find(const hc_ordinals *ordinals, hc_isa isa, const hc_values *values, int64_t *found);
/* Those that equal the constant: none, one, or the two zeros of a float. Returns how many. */
size_t hc_ordinals_of_constant(const hc_ordinals *ordinals, const hc_constant *constant, int64_t found[2]);
/* The value of `type` that has the ordinal, in `space`. */
hc_values hc_value_of_ordinal(const hc_ordinals *ordinals, int64_t ordinal, int64_t space[1 + HC_PADDING / 8]);

typedef struct {
    int64_t least;
    int64_t greatest;
    bool may_hold_others; /* values without an ordinal, which must not pass unseen */
} hc_ordinal_span;

/* From a column's bounds. False if they tell nothing. */
bool hc_ordinals_between(const hc_ordinals *ordinals, const hc_values *least, const hc_values *greatest,
                         hc_ordinal_span *span);

#endif
