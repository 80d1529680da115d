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

typedef struct {
    hc_storage storage;
    hc_meaning meaning;
    uint32_t width; /* bytes from one value to the next, for every storage */
    int32_t scale;
} hc_type;

#define HC_TYPE_TEXT ((hc_type){HC_STORED_VIEW, HC_MEANS_ITSELF, sizeof(hc_view), 0})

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
