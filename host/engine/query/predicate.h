/* One test of one key, and how a value of each type fares under it. This is the definition, and scan/filter/ has the
 * quick ways to the same verdicts. docs/groups.md has the rules. */
#ifndef HC_ENGINE_QUERY_PREDICATE_H
#define HC_ENGINE_QUERY_PREDICATE_H

#include "engine/query/keys.h"
#include "engine/query/predicate/compare.h"
#include "engine/query/predicate/hash_index.h"
#include "engine/query/predicate/pattern.h"
#include "input/filter.h"

/* For the three kinds of pattern, a match counts as equal. For HC_IS_NULL, a null does. */
typedef enum {
    HC_COMPARISON, /* equal to a list if equal to any of it */
    HC_LIKE,
    HC_ILIKE,
    HC_REGEX,
    HC_IS_NULL
} hc_predicate_kind;

typedef struct {
    hc_flag_text typed_in;
    hc_key key;
    hc_predicate_kind kind;
    unsigned outcomes; /* those that pass */
    hc_constant *constants;
    size_t count;

    /* hc_predicate_prepare fills in the rest. */
    hc_pattern pattern;
    hc_hash_index index;       /* leads from a value's readings to the constants that it may equal */
    hc_buffer representatives; /* uint32 places: a constant of each make, to find a value that cannot be compared */
    unsigned readings;         /* those that its constants have for texts, all together */
    bool has_ids;              /* some constant has none, and equals only its own ID */
    bool has_integer_ids;
} hc_predicate;

/* Reads the constants' texts. `holds_times` says that digits are a date if they can be. */
hc_status hc_predicate_prepare(hc_predicate *predicate, hc_id_rule rule, bool holds_times, hc_error *error);
void hc_predicate_free(hc_predicate *predicate);

static inline bool hc_asks_for_order(const hc_predicate *predicate)
{
    return predicate->outcomes != HC_EQUAL && predicate->outcomes != HC_DIFFERENT;
}

static inline hc_verdict hc_verdict_of(const hc_predicate *predicate, unsigned outcome)
{
    return predicate->outcomes & outcome ? HC_PASSES : HC_FAILS;
}

static inline bool hc_has_pattern(const hc_predicate *predicate)
{
    return predicate->kind != HC_COMPARISON && predicate->kind != HC_IS_NULL;
}

/* The outcome is 0 for a null that is compared. A value that cannot be compared is bad input. It is a usage error if no
 * value of its type could be, or if its row must not be passed over. Safe on any thread. */
hc_status hc_predicate_test(const hc_predicate *predicate, const hc_subject *subject, hc_buffer *scratch,
                            unsigned *outcome, hc_error *error);

#endif
