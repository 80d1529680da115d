/* Parquet files of one row group and one leaf, put together by hand: for what no writer at hand will write. */
#ifndef HC_TESTS_PARQUET_BUILDING_H
#define HC_TESTS_PARQUET_BUILDING_H

#include "base/buffer.h"
#include "input/parquet/metadata/format.h"

/* A string literal as a view, NULs and all. */
#define BYTES(literal)                                  \
    {                                                   \
        (const uint8_t *)(literal), sizeof(literal) - 1 \
    }

/* How a page is stored, where that is not simply what its codec says. */
typedef enum {
    AS_CODEC,
    AS_IT_IS,
    AS_TWO_GZIP_MEMBERS,
    AS_HADOOP_LZ4,
    AS_LZ4_FRAME
} packing;

typedef struct {
    hc_pq_page_type type;
    int encoding;
    int entries;
    hc_view values;
    hc_view repetitions;
    hc_view definitions;
    bool bit_packed_levels;
    int nulls;
    bool marked_uncompressed;
    packing packing;
    int stated_size; /* 0: the true one */
    hc_view more_fields;
    int more_copies;
} page_plan;

typedef struct {
    const char *name;
    hc_pq_repetition repetition;
    int children;
    hc_pq_physical_type type; /* if it has no children */
    hc_view more_fields;
} node_plan;

typedef enum {
    TRUE_OFFSETS,
    NO_DICTIONARY_OFFSET,
    ZERO_DICTIONARY_OFFSET,
    DATA_OFFSET_IN_DICTIONARY,
    SIZE_WITHOUT_DICTIONARY_HEADER
} offsets;

typedef struct {
    node_plan nodes[4]; /* below the root, up to one with no name */
    page_plan pages[4]; /* up to one that is all zeros */
    hc_pq_codec codec;
    bool checksums;
    offsets offsets;
    int rows;    /* 0: one for each entry */
    int entries; /* 0: those of the pages */
    hc_view more_chunk_fields;
    hc_view more_footer_fields;
} file_plan;

/* The caller frees it. */
hc_buffer build_file(const file_plan *plan);

/* For footers that no plan describes. Fields are written in Thrift's long form, which names each id in full. */
void put_bytes(hc_buffer *out, hc_view bytes);
void put_number(hc_buffer *out, int id, int64_t number);
void put_struct_list(hc_buffer *out, int id, size_t count);
void put_node(hc_buffer *out, node_plan node);
/* Ends the footer that began at `footer_start`, and the file. */
void put_trailer(hc_buffer *out, size_t footer_start);

#endif
