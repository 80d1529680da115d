/* Values as their source stores them. Readers make these; the identity rules give them meaning. */
#ifndef HC_ID_VALUES_H
#define HC_ID_VALUES_H

#include "base/view.h"

typedef enum {
    HC_STORED_BOOLEAN, /* a byte, 0 or 1 */
    HC_STORED_INT32,
    HC_STORED_INT64,
    HC_STORED_INT96, /* Parquet's old timestamp: 8 bytes of nanoseconds in the day, then 4 of Julian day */
    HC_STORED_FLOAT,
    HC_STORED_DOUBLE,
    HC_STORED_FIXED, /* `width` bytes */
    HC_STORED_VIEW   /* an aligned hc_view of any length */
} hc_storage;

typedef enum {
    HC_MEANS_ITSELF,    /* a signed integer, a float, a boolean, text or bytes */
    HC_MEANS_UNSIGNED,  /* on INT32 and INT64 */
    HC_MEANS_DECIMAL,   /* times 10^-scale; FIXED and VIEW hold big-endian two's complement */
    HC_MEANS_DATE,      /* INT32: days since 1970 */
    HC_MEANS_TIME,      /* INT32 or INT64: 10^-scale seconds since midnight */
    HC_MEANS_TIMESTAMP, /* INT64: 10^-scale seconds since 1970; also INT96 */
    HC_MEANS_UUID,      /* FIXED, 16 bytes */
    HC_MEANS_FLOAT16    /* FIXED, 2 bytes */
} hc_meaning;

/* What a file says of a column beyond its type. It decides how values read as times and numbers, and never which of
 * them are the same ID. */
enum {
    /* Of timestamps. With neither, they are instants that nobody has tied to a zone. */
    HC_TRAIT_NO_ZONE = 1 << 0,  /* they are readings of some local clock */
    HC_TRAIT_OWN_ZONE = 1 << 1, /* the column names a zone other than UTC */

    /* Of texts, from the values in the file's head. */
    HC_TRAIT_MONTH_FIRST = 1 << 2,   /* one is like 01/31/2026 */
    HC_TRAIT_DAY_FIRST = 1 << 3,     /* like 31/01/2026 */
    HC_TRAIT_DECIMAL_POINT = 1 << 4, /* like 12.50 */
    HC_TRAIT_DECIMAL_COMMA = 1 << 5, /* like 12,50 */
    HC_TRAIT_SEMICOLONS = 1 << 6,    /* the file's separator, which is usual where 1.200 is a thousand and more */

    /* All of the first values are so small that, counted in this unit, they fall into January 1970. */
    HC_TRAIT_1970_IN_DAYS = 1 << 7,
    HC_TRAIT_1970_IN_S = 1 << 8,
    HC_TRAIT_1970_IN_MS = 1 << 9,
    HC_TRAIT_1970_IN_US = 1 << 10,
    HC_TRAIT_1970_IN_NS = 1 << 11,

    HC_TRAIT_FROM_TEXT_FILE = 1 << 16 /* so bytes that are not UTF-8 are text in another encoding */
};

typedef struct {
    hc_storage storage;
    hc_meaning meaning;
    uint32_t width; /* bytes from one value to the next, for every storage */
    int32_t scale;
    uint32_t traits;
} hc_type;

#define HC_TYPE_TEXT ((hc_type){HC_STORED_VIEW, HC_MEANS_ITSELF, sizeof(hc_view), 0})

static inline bool hc_type_is_text(hc_type type)
{
    return type.storage == HC_STORED_VIEW && type.meaning == HC_MEANS_ITSELF;
}

static inline bool hc_type_is_integer(hc_type type)
{
    return (type.storage == HC_STORED_INT32 || type.storage == HC_STORED_INT64) && type.meaning == HC_MEANS_ITSELF;
}

static inline bool hc_type_is_real(hc_type type)
{
    return type.storage == HC_STORED_FLOAT || type.storage == HC_STORED_DOUBLE || type.meaning == HC_MEANS_FLOAT16;
}

/* No nulls. Numbers are little-endian and may be unaligned. HC_PADDING bytes may be read past the last value, and
 * past the end of each view. */
typedef struct {
    hc_type type;
    const uint8_t *data;
    size_t count;
} hc_values;

static inline hc_values hc_values_slice(const hc_values *values, size_t first, size_t count)
{
    return (hc_values){values->type, values->data + first * values->type.width, count};
}

#endif
