/* The footer: what the file holds, and where its column chunks lie. Errors do not name the file, but for those of
 * hc_pq_footer_read. */
#ifndef HC_PARQUET_FOOTER_H
#define HC_PARQUET_FOOTER_H

#include "input/parquet/metadata/format.h"
#include "input/parquet/metadata/schema.h"

typedef struct {
    hc_pq_schema schema;
    uint64_t rows;
    size_t row_group_count;
    unsigned codecs; /* bit N for codec N; bit HC_PQ_CODEC_COUNT for any unknown one */
    hc_view created_by;
    bool has_null_counts; /* that can be trusted */

    uint64_t start; /* where the pages end */
    hc_view tail;   /* the file's last bytes, with the whole footer; all of a small file */
    hc_buffer tail_memory;
    hc_view row_groups; /* still encoded, since few of their chunks will be wanted */
} hc_pq_footer;

/* Where a part of the page index lies, as the footer states it. */
typedef struct {
    int64_t offset;
    int64_t size;
} hc_pq_extent;

/* The pages of one column in one row group. */
typedef struct hc_pq_chunk {
    const hc_pq_leaf *leaf;
    size_t field;  /* in the schema */
    size_t column; /* in the selection */
    size_t row_group;
    hc_pq_codec codec;
    bool always_compressed; /* whatever a version 2 page says of itself */
    uint64_t first_row;     /* in the file */
    uint64_t rows;
    uint64_t entries; /* values, nulls and empty lists */
    uint64_t start;
    uint64_t end;           /* no page reaches past this */
    uint64_t expanded_size; /* as the footer states it, unchecked */
    hc_view statistics;     /* still encoded; perhaps none */
    hc_pq_extent offset_index;
    hc_pq_extent column_index;
    const struct hc_pq_chunk *keys; /* these two stand for the pages of a lookup (lookup.h), and are NULL otherwise */
    const struct hc_pq_chunk *values;
} hc_pq_chunk;

/* `footer` starts as zeros, and needs freeing even after a failure. */
hc_status hc_pq_footer_read(hc_source *source, hc_pq_footer *footer, hc_error *error);
void hc_pq_footer_free(hc_pq_footer *footer);

/* Appends an hc_pq_chunk for each selected column, in the selection's order, of each row group that has rows and
 * belongs to this shard. */
hc_status hc_pq_footer_chunks(const hc_pq_footer *footer, const hc_read_options *options, const hc_selection *selection,
                              hc_buffer *chunks, hc_error *error);

/* A shredded VARIANT keeps a value in its typed_value if it has that type, and otherwise in the `value` beside it.
 * Fails for a typed_value, unless the statistics say that it holds all the values. */
hc_status hc_pq_check_variant(const hc_pq_footer *footer, size_t field, hc_error *error);

#endif
