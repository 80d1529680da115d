/* The text of one --where as a tree. docs/groups.md has the grammar. */
#ifndef HC_ENGINE_QUERY_CONDITION_PARSER_H
#define HC_ENGINE_QUERY_CONDITION_PARSER_H

#include "engine/query/predicate.h"

/* Of brackets and NOT. docs/groups.md states it. */
enum {
    HC_MOST_CONDITION_DEPTH = 100
};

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
    hc_predicate predicate;
    size_t column; /* among the condition's: the one that all its predicates test, or SIZE_MAX */
    size_t number; /* of a predicate, among the condition's */
};

hc_status hc_node_create(hc_node_kind kind, hc_node **node, hc_error *error);
/* With its children, and the nodes that follow it. */
void hc_node_destroy(hc_node *node);

/* `names` are those of the real columns, which win over keywords; NULL if they are not known yet. The text is borrowed.
 * The tree must be destroyed even after a failure. */
hc_status hc_parse_condition(const char *text, const hc_names *names, hc_node **tree, hc_error *error);
/* Whether knowing the columns' names could turn it into an error: a bare key or value holds a connective. */
bool hc_predicate_needs_names(const hc_predicate *predicate);

#endif
