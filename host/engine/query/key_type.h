/* The type of a plain key: that of its column, whatever values it happens to hold. A bucket's type follows from the
 * bucket, and is not kept here. */
#ifndef HC_ENGINE_QUERY_KEY_TYPE_H
#define HC_ENGINE_QUERY_KEY_TYPE_H

#include "id/values.h"

/* Sketch files store these numbers. The comments name the forms (id/identity.h) that such a key's values have. */
typedef enum {
    HC_KEY_TEXT = 0,      /* any */
    HC_KEY_UNSEEN = 1,    /* no input has had the column, so every value is null; a result shows it as text */
    HC_KEY_BOOLEAN = 2,   /* the text true or false */
    HC_KEY_INTEGER = 3,   /* an integer */
    HC_KEY_UNSIGNED = 4,  /* an integer, or from 2^63 up a text of digits */
    HC_KEY_REAL = 5,      /* a float; if it is whole, an integer or a text of digits */
    HC_KEY_DECIMAL = 6,   /* an integer, or a text such as 1.5 */
    HC_KEY_DATE = 7,      /* a text such as 2026-01-31 */
    HC_KEY_TIME = 8,      /* a time of day */
    HC_KEY_TIMESTAMP = 9, /* an instant */
    HC_KEY_KIND_COUNT
} hc_key_kind;

/* All zeros is text. */
typedef struct {
    uint8_t kind;
    uint8_t scale; /* the digits after the point of a decimal, or of the seconds of a time or a timestamp */
} hc_key_type;

enum {
    HC_MOST_KEY_SCALE = 38
};

static inline hc_key_type hc_key_type_of(hc_type type)
{
    bool has_scale = type.scale >= 0 && type.scale <= HC_MOST_KEY_SCALE;
    uint8_t scale = type.storage == HC_STORED_INT96 ? 9 : (uint8_t)type.scale;
    switch (type.meaning) {
    case HC_MEANS_UNSIGNED:
        return (hc_key_type){type.storage == HC_STORED_INT64 ? HC_KEY_UNSIGNED : HC_KEY_INTEGER, 0};
    case HC_MEANS_DECIMAL:
        return has_scale ? (hc_key_type){HC_KEY_DECIMAL, scale} : (hc_key_type){HC_KEY_TEXT, 0};
    case HC_MEANS_DATE:
        return (hc_key_type){HC_KEY_DATE, 0};
    case HC_MEANS_TIME:
        return (hc_key_type){HC_KEY_TIME, scale};
    case HC_MEANS_TIMESTAMP:
        return (hc_key_type){HC_KEY_TIMESTAMP, scale};
    case HC_MEANS_FLOAT16:
        return (hc_key_type){HC_KEY_REAL, 0};
    case HC_MEANS_UUID:
    case HC_MEANS_ITSELF:
        break;
    }
    bool is_integer = type.storage == HC_STORED_INT32 || type.storage == HC_STORED_INT64;
    bool is_real = type.storage == HC_STORED_FLOAT || type.storage == HC_STORED_DOUBLE;
    return (hc_key_type){type.storage == HC_STORED_BOOLEAN ? HC_KEY_BOOLEAN
                         : is_integer                      ? HC_KEY_INTEGER
                         : is_real                         ? HC_KEY_REAL
                                                           : HC_KEY_TEXT,
                         0};
}

/* The type of a key that comes from both. Neither the order nor the grouping of several joins matters. */
static inline hc_key_type hc_key_type_join(hc_key_type a, hc_key_type b)
{
    if (a.kind == HC_KEY_UNSEEN || b.kind == HC_KEY_UNSEEN)
        return a.kind == HC_KEY_UNSEEN ? b : a;
    return a.kind == b.kind ? (hc_key_type){a.kind, HC_MAX(a.scale, b.scale)} : (hc_key_type){HC_KEY_TEXT, 0};
}

#endif
