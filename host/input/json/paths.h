/* The wanted columns as a tree of keys. A dot in a column's name may lead into an object or be part of a key, so a node
 * has an edge to every node below it. */
#ifndef HC_INPUT_JSON_PATHS_H
#define HC_INPUT_JSON_PATHS_H

#include "input/text/staging.h"

typedef struct hc_json_node hc_json_node;

typedef struct {
    hc_view key;
    const hc_json_node *node;
} hc_json_edge;

struct hc_json_node {
    hc_view path;
    size_t number;
    size_t column; /* in the selection; or HC_NOWHERE */
    hc_json_edge *edges;
    size_t edge_count;
    const hc_json_node **below; /* the columns whose paths go on from here */
    size_t below_count;
    bool has_subscripts; /* some of those go on with ['key'] */
    uint64_t key_sizes;  /* a bit for each edge's, modulo 64, which rules most other keys out */
};

typedef struct {
    hc_json_node *nodes; /* the first is a row's object */
    size_t node_count;
    bool are_nested; /* some path has several steps */
} hc_json_paths;

/* `paths` starts as zeros, and is to be freed after a failure too. The fields' names outlive it. */
hc_status hc_json_paths_init(hc_json_paths *paths, const hc_field *fields, const hc_selection *selection,
                             hc_error *error);
void hc_json_paths_free(hc_json_paths *paths);

static inline uint64_t hc_json_size_bit(hc_view key)
{
    return UINT64_C(1) << key.size % 64;
}

#endif
