/* One node of the schema's tree, and the type that its annotations give it. */
#ifndef HC_PARQUET_NODE_H
#define HC_PARQUET_NODE_H

#include "id/values.h"
#include "input/parquet/metadata/format.h"
#include "input/parquet/metadata/thrift.h"

/* Logical types and the older converted types, in one set. */
typedef enum {
    HC_PQ_AS_STORED,
    HC_PQ_AS_LIST,
    HC_PQ_AS_MAP,
    HC_PQ_AS_STRING,
    HC_PQ_AS_ENUM,
    HC_PQ_AS_JSON,
    HC_PQ_AS_BSON,
    HC_PQ_AS_GEOMETRY,
    HC_PQ_AS_GEOGRAPHY,
    HC_PQ_AS_INTERVAL,
    HC_PQ_AS_NULL,
    HC_PQ_AS_SIGNED,
    HC_PQ_AS_UNSIGNED,
    HC_PQ_AS_DECIMAL,
    HC_PQ_AS_DATE,
    HC_PQ_AS_TIME,
    HC_PQ_AS_TIMESTAMP,
    HC_PQ_AS_UUID,
    HC_PQ_AS_FLOAT16
} hc_pq_annotation_kind;

typedef struct {
    hc_pq_annotation_kind kind;
    int32_t scale; /* decimal places, of a decimal or of a second */
    int32_t size;  /* an integer's bits, or a decimal's digits */
    bool is_local; /* a time that is not adjusted to UTC */
} hc_pq_annotation;

typedef struct {
    hc_view name;
    int32_t physical_type; /* may be HC_PQ_ABSENT */
    int32_t type_length;
    int32_t repetition;
    int32_t child_count;
    int32_t field_id;
    hc_pq_annotation annotation;
    bool has_unknown_type;
} hc_pq_node;

typedef struct {
    hc_type type;
    char name[40];
    bool has_order;    /* the format defines one for it, and that is the order of `type` */
    const char *fault; /* why a column of this type cannot be counted, or NULL */
} hc_pq_leaf_type;

/* Reads a SchemaElement. */
hc_pq_node hc_pq_read_node(hc_thrift *thrift);
hc_pq_leaf_type hc_pq_type_of_leaf(const hc_pq_node *node);

#endif
