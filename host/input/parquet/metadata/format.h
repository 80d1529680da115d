/* The numbers of the format (parquet.thrift in apache/parquet-format), and the limits that this reader adds. */
#ifndef HC_PARQUET_FORMAT_H
#define HC_PARQUET_FORMAT_H

typedef enum {
    HC_PQ_BOOLEAN,
    HC_PQ_INT32,
    HC_PQ_INT64,
    HC_PQ_INT96,
    HC_PQ_FLOAT,
    HC_PQ_DOUBLE,
    HC_PQ_BYTE_ARRAY,
    HC_PQ_FIXED_LEN_BYTE_ARRAY
} hc_pq_physical_type;

typedef enum {
    HC_PQ_REQUIRED,
    HC_PQ_OPTIONAL,
    HC_PQ_REPEATED
} hc_pq_repetition;

typedef enum {
    HC_PQ_PLAIN = 0,
    HC_PQ_PLAIN_DICTIONARY = 2,
    HC_PQ_RLE = 3,
    HC_PQ_BIT_PACKED = 4,
    HC_PQ_DELTA_BINARY_PACKED = 5,
    HC_PQ_DELTA_LENGTH_BYTE_ARRAY = 6,
    HC_PQ_DELTA_BYTE_ARRAY = 7,
    HC_PQ_RLE_DICTIONARY = 8,
    HC_PQ_BYTE_STREAM_SPLIT = 9,
    HC_PQ_ALP = 10
} hc_pq_encoding;

typedef enum {
    HC_PQ_UNCOMPRESSED,
    HC_PQ_SNAPPY,
    HC_PQ_GZIP,
    HC_PQ_LZO,
    HC_PQ_BROTLI,
    HC_PQ_LZ4,
    HC_PQ_ZSTD,
    HC_PQ_LZ4_RAW,
    HC_PQ_CODEC_COUNT
} hc_pq_codec;

typedef enum {
    HC_PQ_DATA_PAGE,
    HC_PQ_INDEX_PAGE,
    HC_PQ_DICTIONARY_PAGE,
    HC_PQ_DATA_PAGE_V2
} hc_pq_page_type;

/* Polars stores integers of 128 bits as plain little-endian bytes. They are read as decimals with one byte more. */
typedef enum {
    HC_PQ_NOT_WIDENED,
    HC_PQ_FROM_INT128,
    HC_PQ_FROM_UINT128
} hc_pq_widening;

enum {
    HC_PQ_WIDE_INTEGER_SIZE = 16
};

/* Stands for a field that the file leaves out. */
enum {
    HC_PQ_ABSENT = -1
};

/* docs/parquet.md states these. */
enum {
    HC_PQ_MOST_FOOTER_BYTES = 512 << 20,
    HC_PQ_MOST_PAGE_BYTES = 1536 << 20,
    HC_PQ_MOST_HEADER_BYTES = 16 << 20,
    HC_PQ_MOST_INDEX_BYTES = 64 << 20,
    HC_PQ_MOST_SCHEMA_NODES = 1000000,
    HC_PQ_MOST_NAME_BYTES = 64 << 20,
    HC_PQ_MOST_NESTING = 200,
    HC_PQ_MOST_DECIMAL_SCALE = 1000
};

#endif
