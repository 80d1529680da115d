/* One test of one key, and how a value of each type fares under it. This is the definition; whatever is quicker is
 * derived from it. docs/groups.md has the rules. */
#ifndef HC_ENGINE_QUERY_PREDICATE_H
#define HC_ENGINE_QUERY_PREDICATE_H

#include "engine/query/keys.h"
#include "id/identity.h"

/* How a value stands to a constant. A NaN is unordered, and so is whatever only differs. */
enum {
    HC_LESS = 1,
    HC_EQUAL = 2,
    HC_GREATER = 4,
    HC_UNORDERED = 8,
    HC_DIFFERENT = HC_LESS | HC_GREATER | HC_UNORDERED
};

/* A VALUE, and its readings. */
typedef struct {
    hc_buffer text;
    bool quoted;

    hc_buffer form;
    int64_t bucket_number;
    bool is_instant;       /* in ISO 8601, or by the column's format */
    bool is_other_instant; /* in another spelling, which as text is equal only to itself */
    hc_instant instant;    /* to compare with dates */
    hc_instant zoned;      /* and with all other times */
    bool is_clock;
    hc_instant clock;
    hc_bucket period; /* if it is a week or a month */
    bool is_number;
    bool is_boolean; /* true or false, bare */
    bool is_word;    /* none of those: it equals only the values that have its form */
} hc_constant;

typedef enum {
    HC_COMPARISON, /* equal to a list if equal to any of it */
    HC_LIKE,       /* a match counts as equal, */
    HC_ILIKE,
    HC_REGEX,
    HC_IS_NULL /* and so does a null */
} hc_predicate_kind;

typedef struct {
    const char *text; /* the whole condition as typed; borrowed */
    hc_key key;
    hc_predicate_kind kind;
    unsigned outcomes; /* those that pass */
    hc_constant *constants;
    size_t count;
    bool is_sorted;          /* the constants are words and whole numbers, in the order of their forms */
    _Atomic(char *) warning; /* about the first value that raised a doubt */
} hc_predicate;

/* The value of a key in a row, a folder or a stored group. */
typedef struct {
    hc_view form;     /* before any bucket, unless it is a stored one; empty for null */
    hc_type type;     /* its column's; text if that is not known */
    hc_view spelling; /* of a text before it was folded; or NULL */
    bool is_stored;
    hc_stored_time stored;
} hc_subject;

/* Why a verdict may not be the one that the user means. */
typedef enum {
    HC_NO_DOUBT,
    HC_DOUBT_SPELLING,
    HC_DOUBT_BOOLEAN,
    HC_DOUBT_FLOAT,
    HC_DOUBT_FOLDED,
    HC_DOUBT_DATE
} hc_doubt;

typedef struct {
    unsigned outcome; /* 0 for a null that is compared */
    hc_doubt doubt;
} hc_finding;

/* Reads the constants' texts. `holds_times` says that digits are a date if they can be. */
hc_status hc_predicate_prepare(hc_predicate *predicate, hc_id_rule rule, bool holds_times, hc_error *error);
void hc_predicate_free(hc_predicate *predicate);

static inline bool hc_asks_for_order(const hc_predicate *predicate)
{
    return predicate->outcomes != HC_EQUAL && predicate->outcomes != HC_DIFFERENT;
}

/* Bad input if the value cannot be compared. */
hc_status hc_predicate_test(const hc_predicate *predicate, const hc_subject *subject, hc_buffer *scratch,
                            hc_finding *finding, hc_error *error);
/* Whether it reads its column's values as times. */
bool hc_predicate_wants_time(const hc_predicate *predicate);
/* Adds advice to the message of a test that failed. */
void hc_predicate_advise(const hc_predicate *predicate, const hc_subject *subject, hc_error *error);
/* Keeps the warning for a doubt, unless there is one. Safe on any thread. */
hc_status hc_predicate_note(hc_predicate *predicate, const hc_subject *subject, hc_doubt doubt, hc_error *error);

bool hc_is_like(hc_view text, hc_view pattern);
/* Puts the condition's text before the message, if `status` is a failure. */
hc_status hc_name_condition(const char *text, hc_status status, hc_error *error);
/* A view of `form` and of the value. */
hc_status hc_subject_of_value(hc_identifier *identifier, const hc_values *values, size_t index, hc_buffer *form,
                              hc_subject *subject, hc_error *error);

#endif
