/* An Arrow schema as a list of leaves, with the names and the types that they would have in Parquet. */
#ifndef HC_ARROW_SCHEMA_H
#define HC_ARROW_SCHEMA_H

#include "input/arrow/abi.h"
#include "input/reader.h"

enum {
    HC_ARROW_MOST_LEVELS = 32
};

/* A flag of our own, for the ArrowSchema of an array that has no validity bitmap, as those of NumPy and pandas have
 * none. Its values mark the nulls: NaN among floats, and -1 among a dictionary's indices. */
#define HC_ARROW_FLAG_MARKS_NULLS (INT64_C(1) << 62)

typedef enum {
    HC_ARROW_UNREADABLE,

    HC_ARROW_STRUCT,
    HC_ARROW_DICTIONARY, /* indices of `width` bytes */
    HC_ARROW_RUNS,       /* run ends of `width` bytes */
    HC_ARROW_LIST,       /* offsets of `width` bytes; a map is a list of structs */
    HC_ARROW_LIST_VIEW,  /* offsets and sizes of `width` bytes */
    HC_ARROW_FIXED_LIST, /* of `width` elements */

    HC_ARROW_NULLS, /* the first of the leaves */
    HC_ARROW_BITS,
    HC_ARROW_PLAIN,        /* values of `width` bytes, which are stored as ours are */
    HC_ARROW_NARROW,       /* integers of 1 or 2 bytes */
    HC_ARROW_WIDE,         /* little-endian integers of 16 or 32 bytes */
    HC_ARROW_MILLISECONDS, /* dates of 8 bytes */
    HC_ARROW_OFFSETS,      /* texts between offsets of `width` bytes */
    HC_ARROW_VIEWS
} hc_arrow_layout;

/* One array on the way from a batch down to a leaf. */
typedef struct {
    hc_arrow_layout layout;
    uint32_t width;
    bool is_unsigned;
    int64_t child; /* where the way goes on */
    bool marks_nulls;
} hc_arrow_level;

typedef struct {
    hc_arrow_level levels[HC_ARROW_MOST_LEVELS];
    hc_type type;
    const char *fault; /* why it cannot be read, or NULL */
} hc_arrow_leaf;

typedef struct {
    hc_field *fields; /* `type_name` is the format string, which the ArrowSchema owns */
    const hc_arrow_leaf *leaves;
    size_t count;
    hc_buffer field_memory;
    hc_buffer leaf_memory;
    hc_buffer names;
} hc_arrow_schema;

/* The children of a struct are the columns. Anything else is one column, called `fallback_name` if it has no name.
 * `schema` starts as zeros, and must be freed after a failure too. */
hc_status hc_arrow_schema_read(const struct ArrowSchema *root, const char *fallback_name, hc_arrow_schema *schema,
                               hc_error *error);
void hc_arrow_schema_free(hc_arrow_schema *schema);

#endif
