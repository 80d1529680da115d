#include "helpers/parquet_samples.h"

/* Fields of a SchemaElement, in Thrift's long form: a type, twice the id, and twice the number. */
#define LENGTH_3 "\5\4\6"
#define CONVERTED_MAP_KEY_VALUE "\5\14\4"
#define CONVERTED_LIST "\5\14\6"
#define CONVERTED_UINT_32 "\5\14\32"
#define LOGICAL_TYPE_99 "\14\24\14\306\1\0\0"

#define INT32_COLUMN .nodes = {LEAF(INT32, REQUIRED)}
#define OPTIONAL_COLUMN .nodes = {LEAF(INT32, OPTIONAL)}
#define FIXED_COLUMN .nodes = {{.name = "id", .type = HC_PQ_FIXED_LEN_BYTE_ARRAY, .more_fields = BYTES(LENGTH_3)}}
#define WITH_DICTIONARY INT32_COLUMN, .pages = {{DICTIONARY_PAGE_OF_3}, {INDEX_PAGE_OF_4}}
#define REPETITIVE PAGE(DATA_PAGE, PLAIN, 9, ONE_TWO_THREE ONE_TWO_THREE ONE_TWO_THREE)
#define STORED(in, how)                                                                \
    "id int32", "1 2 3 1 2 3 1 2 3 9/0",                                               \
    {                                                                                  \
        INT32_COLUMN, .codec = HC_PQ_##in, .pages = { {REPETITIVE, .packing = (how)} } \
    }

/* Blocks of 128 in 4 miniblocks. */
#define DELTAS "\200\1\4"

/* The rows [1, 2], [] and [3], where a value has definition level 1. */
#define LIST_PAGE PAGE(DATA_PAGE, PLAIN, 4, ONE_TWO_THREE), .repetitions = BYTES("\3\2"), .definitions = BYTES("\3\13")
#define LIST(...) .nodes = {{"id", HC_PQ_REQUIRED, 1, 0, BYTES(CONVERTED_LIST)}, __VA_ARGS__}, .rows = 3
#define REPEATED_GROUP(called)                                        \
    {                                                                 \
        .name = (called), .repetition = HC_PQ_REPEATED, .children = 1 \
    }
#define ELEMENT(how)                                                \
    {                                                               \
        .name = "x", .repetition = HC_PQ_##how, .type = HC_PQ_INT32 \
    }

const sample samples[] = {
    {"Snappy", STORED(SNAPPY, AS_CODEC)},
    {"gzip", STORED(GZIP, AS_CODEC)},
    {"two gzip members", STORED(GZIP, AS_TWO_GZIP_MEMBERS)},
    {"Brotli", STORED(BROTLI, AS_CODEC)},
    {"zstd", STORED(ZSTD, AS_CODEC)},
    {"LZ4_RAW", STORED(LZ4_RAW, AS_CODEC)},
    {"LZ4 as a raw block", STORED(LZ4, AS_CODEC)},
    {"LZ4 as Hadoop frames it", STORED(LZ4, AS_HADOOP_LZ4)},
    {"LZ4 in its own frame", STORED(LZ4, AS_LZ4_FRAME)},
    {"Snappy literals that split a value",
     "id int32",
     "1 2 3 3/0",
     {INT32_COLUMN, .codec = HC_PQ_SNAPPY,
      .pages = {{PAGE(DATA_PAGE, PLAIN, 3, "\14\20\1\0\0\0\2\0\0\24\0\0\3\0\0\0"), .packing = AS_IT_IS,
                 .stated_size = 12}}}},

    {"an unused entry, and checksums", "id int32", "1 3 4/0", {WITH_DICTIONARY, .checksums = true}},
    {"no dictionary offset", "id int32", "1 3 4/0", {WITH_DICTIONARY, .offsets = NO_DICTIONARY_OFFSET}},
    {"a dictionary offset of 0", "id int32", "1 3 4/0", {WITH_DICTIONARY, .offsets = ZERO_DICTIONARY_OFFSET}},
    {"a data offset in the dictionary", "id int32", "1 3 4/0", {WITH_DICTIONARY, .offsets = DATA_OFFSET_IN_DICTIONARY}},
    {"a short chunk size", "id int32", "1 3 4/0", {WITH_DICTIONARY, .offsets = SIZE_WITHOUT_DICTIONARY_HEADER}},
    {"indices of no bits and no runs, then plain values",
     "id int32",
     "7 1 6/0",
     {INT32_COLUMN, .pages = {{DICTIONARY_PAGE_OF_3},
                              {PAGE(DATA_PAGE, PLAIN_DICTIONARY, 5, "\0")},
                              {PAGE(DATA_PAGE, PLAIN, 1, "\7\0\0\0")}}}},
    {"a last group of indices without padding",
     "id int32",
     "2 3 2/0",
     {INT32_COLUMN, .pages = {{DICTIONARY_PAGE_OF_3}, {PAGE(DATA_PAGE, RLE_DICTIONARY, 2, "\10\3\1\2")}}}},
    {"an empty dictionary for nulls alone",
     "id int32",
     "0/4",
     {OPTIONAL_COLUMN, .pages = {{PAGE(DICTIONARY_PAGE, PLAIN, 0, "")},
                                 {PAGE(DATA_PAGE, RLE_DICTIONARY, 4, ""), .definitions = BYTES("\10\0")}}}},
    {"an index page and an empty page",
     "id int32",
     "1 2 3 3/0",
     {INT32_COLUMN, .pages = {{PAGE(INDEX_PAGE, PLAIN, 0, "??")}, {PAGE(DATA_PAGE, PLAIN, 0, "")}, {PLAIN_PAGE}}}},

    {"a version 2 page of nulls with no compressed stream",
     "id int32",
     "0/4",
     {OPTIONAL_COLUMN, .codec = HC_PQ_ZSTD,
      .pages = {{PAGE(DATA_PAGE_V2, DELTA_BINARY_PACKED, 4, ""), .definitions = BYTES("\10\0"), .nulls = 4,
                 .packing = AS_IT_IS}}}},
    {"a version 2 page of nulls with a stream of nothing",
     "id int32",
     "0/4",
     {OPTIONAL_COLUMN, .codec = HC_PQ_ZSTD,
      .pages = {{PAGE(DATA_PAGE_V2, PLAIN, 4, ""), .definitions = BYTES("\10\0"), .nulls = 4}}}},
    {"a version 2 page that leaves its nulls uncounted",
     "id int32",
     "1 2 3 3/2",
     {OPTIONAL_COLUMN, .pages = {{PAGE(DATA_PAGE_V2, PLAIN, 5, ONE_TWO_THREE), .definitions = BYTES("\3\25")}}}},
    {"a version 2 page left uncompressed",
     "id int32",
     "1 2 3 3/0",
     {INT32_COLUMN, .codec = HC_PQ_GZIP,
      .pages = {{PAGE(DATA_PAGE_V2, PLAIN, 3, ONE_TWO_THREE), .marked_uncompressed = true, .packing = AS_IT_IS}}}},
    {"a version 2 page that early Arrow only marked as uncompressed",
     "id int32",
     "1 2 3 3/0",
     {INT32_COLUMN, .codec = HC_PQ_GZIP, .more_footer_fields = BYTES("\10\14\42parquet-cpp version 1.5.1-SNAPSHOT"),
      .pages = {{PAGE(DATA_PAGE_V2, PLAIN, 3, ONE_TWO_THREE), .marked_uncompressed = true}}}},
    /* 2, 1, 0, 2, 2, from the highest bit down. */
    {"bit-packed levels",
     "user.id int32",
     "1 2 3 3/2",
     {.nodes = {{.name = "user", .repetition = HC_PQ_OPTIONAL, .children = 1}, LEAF(INT32, OPTIONAL)},
      .pages = {{PAGE(DATA_PAGE, PLAIN, 5, ONE_TWO_THREE), .definitions = BYTES("\222\200"),
                 .bit_packed_levels = true}}}},

    {"plain booleans",
     "id boolean",
     "1 0 1 3/0",
     {.nodes = {LEAF(BOOLEAN, REQUIRED)}, .pages = {{PAGE(DATA_PAGE, PLAIN, 3, "\5")}}}},
    {"booleans in runs",
     "id boolean",
     "1 1 0 1 4/0",
     {.nodes = {LEAF(BOOLEAN, REQUIRED)}, .pages = {{PAGE(DATA_PAGE, RLE, 4, "\4\0\0\0\4\1\3\2")}}}},
    /* From 2^31 - 1, the deltas -(2^32 - 1) and 2^32 - 1. The unused miniblocks have widths that mean nothing. */
    {"33-bit deltas in INT32",
     "id int32",
     "2147483647 -2147483648 2147483647 3/0",
     {INT32_COLUMN, .pages = {{PAGE(DATA_PAGE, DELTA_BINARY_PACKED, 3,
                                    DELTAS "\3\376\377\377\377\17\375\377\377\377\37\41\377\377\377"
                                           "\0\0\0\0\374\377\377\377\3")}}}},
    {"plain byte arrays",
     "id binary",
     "ab cd  efg 4/0",
     {.nodes = {LEAF(BYTE_ARRAY, REQUIRED)},
      .pages = {{PAGE(DATA_PAGE, PLAIN, 4, "\2\0\0\0ab\2\0\0\0cd\0\0\0\0\3\0\0\0efg")}}}},
    {"lengths as deltas",
     "id binary",
     "a bc def 3/0",
     {.nodes = {LEAF(BYTE_ARRAY, REQUIRED)},
      .pages = {{PAGE(DATA_PAGE, DELTA_LENGTH_BYTE_ARRAY, 3, DELTAS "\3\2\2\0\0\0\0abcdef")}}}},
    {"shared prefixes",
     "id binary(3)",
     "abc ade adf 3/0",
     {FIXED_COLUMN,
      .pages = {{PAGE(DATA_PAGE, DELTA_BYTE_ARRAY, 3, DELTAS "\3\0\2\0\0\0\0" DELTAS "\3\6\1\0\0\0\0abcdef")}}}},
    {"split streams",
     "id binary(3)",
     "abc def 2/0",
     {FIXED_COLUMN, .pages = {{PAGE(DATA_PAGE, BYTE_STREAM_SPLIT, 2, "adbecf")}}}},
    /* The values of the specification's example: exponent 4, factor 3, 15 bits above 3335, and a NaN at place 1. */
    {"ALP doubles",
     "id double",
     "1500 nan 2500 333.5 4/0",
     {.nodes = {LEAF(DOUBLE, REQUIRED)},
      .pages = {{PAGE(DATA_PAGE, ALP, 4,
                      "\0\0\12\4\0\0\0\4\0\0\0\4\3\1\0\7\15\0\0\0\0\0\0\17\221\255\310\126\50\25\0\0"
                      "\1\0\0\0\0\0\0\0\370\177")}}}},
    /* Vectors of 8: one bit above -5 in tenths, then 7 in no bits. */
    {"ALP floats in two vectors",
     "id float",
     "-0.5 -0.400000006 -0.5 -0.5 -0.5 -0.5 -0.5 -0.400000006 7 9/0",
     {.nodes = {LEAF(FLOAT, REQUIRED)},
      .pages = {{PAGE(DATA_PAGE, ALP, 9,
                      "\0\0\3\11\0\0\0\10\0\0\0\22\0\0\0\1\0\0\0\373\377\377\377\1\202\0\0\0\0\7\0\0\0\0")}}}},

    {"a list of three levels",
     "id list<int32>",
     "1 2 3 3/0",
     {LIST(REPEATED_GROUP("list"), ELEMENT(REQUIRED)), .pages = {{LIST_PAGE}}}},
    {"a list of two levels", "id list<int32>", "1 2 3 3/0", {LIST(ELEMENT(REPEATED)), .pages = {{LIST_PAGE}}}},
    {"Avro's list of structs",
     "id.x list<int32>",
     "1 2 3 3/0",
     {LIST(REPEATED_GROUP("array"), ELEMENT(REQUIRED)), .pages = {{LIST_PAGE}}}},
    {"Thrift's list of structs",
     "id.x list<int32>",
     "1 2 3 3/0",
     {LIST(REPEATED_GROUP("id_tuple"), ELEMENT(REQUIRED)), .pages = {{LIST_PAGE}}}},
    {"Protobuf's repeated field",
     "id list<int32>",
     "1 2 3 3/0",
     {.nodes = {LEAF(INT32, REPEATED)}, .rows = 3, .pages = {{LIST_PAGE}}}},
    {"an old map with keys alone",
     "id.key list<int32>",
     "1 2 3 3/0",
     {.nodes = {{"id", HC_PQ_REQUIRED, 1, 0, BYTES(CONVERTED_MAP_KEY_VALUE)}, REPEATED_GROUP("map"), ELEMENT(REQUIRED)},
      .rows = 3,
      .pages = {{LIST_PAGE}}}},
    /* [1, null] and [], the first across two pages. */
    {"a row that goes on in the next page",
     "id list<int32>",
     "1 1/1",
     {.nodes = {{"id", HC_PQ_REQUIRED, 1, 0, BYTES(CONVERTED_LIST)}, REPEATED_GROUP("bag"), ELEMENT(OPTIONAL)},
      .rows = 2,
      .pages = {{PAGE(DATA_PAGE, PLAIN, 1, "\1\0\0\0"), .repetitions = BYTES("\2\0"), .definitions = BYTES("\2\2")},
                {PAGE(DATA_PAGE, PLAIN, 2, ""), .repetitions = BYTES("\3\1"), .definitions = BYTES("\3\1\0")}}}},

    {"a logical type of the future, beside a converted one",
     "id uint32",
     "1 2 3 3/0",
     {.nodes = {{.name = "id", .type = HC_PQ_INT32, .more_fields = BYTES(CONVERTED_UINT_32 LOGICAL_TYPE_99)}},
      .pages = {{PLAIN_PAGE}}}},
    /* A map of i32 to a list of booleans, a double, and the extension field 32767. */
    {"fields of the future",
     "id int32",
     "1 2 3 3/0",
     {INT32_COLUMN, .pages = {{PLAIN_PAGE, .more_fields = BYTES("\13\50\1\131\2\41\1\2\7\52\0\0\0\0\0\0\0\0")}},
      .more_footer_fields = BYTES("\10\377\377\1\3abc")}},
};

const size_t sample_count = HC_LENGTH(samples);
