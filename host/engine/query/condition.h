/* All of --where, or a metric's FILTER, as one tree, and the verdict that it gives: for rows, stored groups and folders
 * alike.
 *
 * Each NOT is pushed down into the predicates while parsing. Above them, SQL's "unknown" then acts just as "false"
 * does, which leaves the third verdict for what is not known, or cannot be compared. */
#ifndef HC_ENGINE_QUERY_CONDITION_H
#define HC_ENGINE_QUERY_CONDITION_H

#include "engine/query/predicate.h"

typedef enum {
    HC_NODE_PREDICATE,
    HC_NODE_ALL,
    HC_NODE_ANY
} hc_node_kind;

typedef struct hc_node hc_node;

struct hc_node {
    hc_node_kind kind;
    hc_node *children; /* the first */
    hc_node *next;     /* of its parent's */
    hc_view text;      /* as typed, if that says the same by itself; it does not within a NOT or a BETWEEN */
    hc_predicate predicate;
    size_t column; /* among the condition's: the one that all its predicates test, or SIZE_MAX */
    size_t number; /* of a predicate, among the condition's */
};

hc_status hc_node_create(hc_node_kind kind, hc_node **node, hc_error *error);
/* With its children, and the nodes that follow it. */
void hc_node_destroy(hc_node *node);

typedef struct {
    hc_node *root; /* NULL if all rows pass */
    hc_predicate **predicates;
    size_t predicate_count;
    hc_names columns;                  /* the texts of what it tests, */
    const hc_expression **expressions; /* and those expressions */
    hc_id_rule rule;
    bool holds_times; /* all that it tests are known to be times */
    hc_readings readings;
} hc_condition;

/* Lists and numbers the predicates and columns of its tree. */
hc_status hc_condition_index(hc_condition *condition, hc_error *error);
/* Whether it tests the expression, or a call that reads it. */
bool hc_condition_reads(const hc_condition *condition, const hc_expression *expression);
/* Reads the values, which must come before any verdict. `zone` is a name, or NULL for that of the options. */
hc_status hc_condition_prepare(hc_condition *condition, const hc_options *options, const char *zone, hc_error *error);
void hc_condition_free(hc_condition *condition);

/* Says how a predicate fares. `node` is of that kind. */
typedef hc_status hc_predicate_judge(void *context, hc_node *node, hc_verdict *verdict, hc_error *error);
/* If the verdict is undecided, `*cause` is a predicate that makes it so. */
hc_status hc_node_judge(hc_node *node, hc_predicate_judge *judge, void *context, hc_verdict *verdict, hc_node **cause,
                        hc_error *error);

typedef enum {
    HC_TO_DECIDE, /* a value that cannot be compared leaves its predicate undecided */
    HC_TO_INSIST  /* an undecided verdict is the error that says why */
} hc_purpose;

/* Gives the value that a predicate tests. */
typedef const hc_subject *hc_subject_finder(const void *context, const hc_node *node);

typedef struct {
    hc_purpose purpose;
    hc_subject_finder *find; /* NULL if `context` is the one subject of all predicates */
    const void *context;
    hc_buffer *scratch;
} hc_evaluation;

/* Safe on any thread. */
hc_status hc_node_evaluate(hc_node *node, hc_evaluation evaluation, hc_verdict *verdict, hc_error *error);

#endif
