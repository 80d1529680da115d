/* How a value stands to a constant, or to another value. */
#ifndef HC_ENGINE_QUERY_PREDICATE_COMPARE_H
#define HC_ENGINE_QUERY_PREDICATE_COMPARE_H

#include "engine/query/keys.h"
#include "engine/query/predicate/constant.h"

/* The outcomes. A NaN is unordered, and so is whatever only differs. */
enum {
    HC_LESS = 1,
    HC_EQUAL = 2,
    HC_GREATER = 4,
    HC_UNORDERED = 8,
    HC_DIFFERENT = HC_LESS | HC_GREATER | HC_UNORDERED
};

#define HC_OUTCOME(a, b) ((a) < (b) ? HC_LESS : (a) > (b) ? HC_GREATER : (a) == (b) ? HC_EQUAL : HC_UNORDERED)

/* The value of a key in a row, a folder or a stored group. */
typedef struct {
    hc_view form;     /* before any bucket, unless it is a stored one; empty for null */
    hc_type type;     /* its column's; text if that is not known */
    hc_view spelling; /* of a text before it was folded; or NULL */
    hc_stored_time stored;
} hc_subject;

/* A view of `form` and of the value. */
hc_status hc_subject_of_value(hc_identifier *identifier, const hc_values *values, size_t index, hc_buffer *form,
                              hc_subject *subject, hc_error *error);

/* One value that is not null, made ready to be compared. */
typedef struct {
    const hc_subject *subject;
    hc_reading reading; /* with the traits of the value's column */
    hc_view label;      /* as --by prints it; only for a text or a whole number */
    bool is_ordered;
    bool is_only_constant; /* the test has no list */
    uint8_t digits[24];    /* of a whole number's label */
} hc_comparison;

void hc_comparison_start(hc_comparison *comparison, const hc_subject *subject, const hc_reading *reading);
/* Fails as hc_predicate_test does. */
hc_status hc_compare_with_constant(const hc_comparison *value, hc_constant *constant, unsigned *outcome,
                                   hc_error *error);

/* For a test such as a != column(b). Numbers, times and booleans compare as such, whatever their types and spellings.
 * The outcome is 0 if either is null. */
hc_status hc_compare_values(const hc_subject *a, const hc_reading *reading_of_a, const hc_subject *b,
                            const hc_reading *reading_of_b, bool is_ordered, unsigned *outcome, hc_error *error);

#endif
