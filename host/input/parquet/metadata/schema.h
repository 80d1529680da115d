/* The schema's tree, flattened to its leaves. */
#ifndef HC_PARQUET_SCHEMA_H
#define HC_PARQUET_SCHEMA_H

#include "input/parquet/metadata/format.h"
#include "input/parquet/metadata/thrift.h"
#include "input/reader.h"

typedef struct {
    hc_type type;
    hc_pq_widening widening; /* from what is stored to `type` */
    int32_t physical_type;
    uint32_t value_level; /* the definition level of a value */
    uint32_t null_level;  /* the least definition level of a null; below it, a list is null or empty */
    uint32_t list_depth;  /* the greatest repetition level */
    bool has_bounds;      /* its statistics' least and greatest values can be trusted */
    const char *fault;    /* why it cannot be counted, or NULL */
} hc_pq_leaf;

static inline bool hc_pq_sorts_as_signed(const hc_pq_leaf *leaf)
{
    return leaf->type.storage != HC_STORED_VIEW && leaf->type.storage != HC_STORED_FIXED &&
           leaf->type.meaning != HC_MEANS_UNSIGNED;
}

typedef struct {
    size_t count;
    const hc_pq_leaf *leaves;
    const hc_field *fields;
    hc_buffer leaf_memory;
    hc_buffer field_memory;
    hc_buffer names;
} hc_pq_schema;

/* Reads the list of SchemaElements. A fault of the encoding is left in `thrift`. */
hc_status hc_pq_schema_read(hc_thrift *thrift, hc_thrift_field field, hc_pq_schema *schema, hc_error *error);
void hc_pq_schema_free(hc_pq_schema *schema);

/* The Arrow schema that some writers keep in the footer. Only it says that Polars' 16 bytes are an integer.
 * `metadata` stands before the footer's list of keys and values. A schema that makes no sense is passed over. */
hc_status hc_pq_find_wide_integers(hc_thrift metadata, hc_pq_schema *schema, hc_error *error);

#endif
