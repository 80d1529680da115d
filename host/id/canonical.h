/* One value at a time, reduced to what makes it an ID. This is the definition; the batch routines are shortcuts. */
#ifndef HC_ID_CANONICAL_H
#define HC_ID_CANONICAL_H

#include <math.h>

#include "id/identity.h"

/* A form before it is written out. */
typedef struct {
    hc_id_tag tag;
    int64_t whole;        /* INTEGER; the seconds of an INSTANT or a TIME */
    uint32_t nanoseconds; /* INSTANT, TIME */
    double real;          /* FLOAT */
    hc_view text;         /* TEXT: in the value or in the identifier's scratch, so only until its next use */
} hc_id;

hc_status hc_id_of_value(hc_identifier *identifier, hc_type type, const uint8_t *value, hc_id *id, hc_error *error);
uint64_t hc_id_counter(const hc_id *id);

/* The bytes of a FIXED or VIEW value. */
static inline hc_view hc_bytes_of_value(hc_type type, const uint8_t *value)
{
    hc_view view = {value, type.width};
    if (type.storage == HC_STORED_VIEW)
        memcpy(&view, value, sizeof view);
    return view;
}

/* An INT32 or INT64 value, read as signed. */
static inline int64_t hc_signed_of_value(hc_type type, const uint8_t *value)
{
    return type.storage == HC_STORED_INT32 ? (int32_t)hc_load_le32(value) : (int64_t)hc_load_le64(value);
}

/* A FLOAT or DOUBLE value. */
static inline double hc_real_of_value(hc_type type, const uint8_t *value)
{
    if (type.storage == HC_STORED_FLOAT) {
        float narrow;
        memcpy(&narrow, value, sizeof narrow);
        return narrow;
    }
    double wide;
    memcpy(&wide, value, sizeof wide);
    return wide;
}

static inline unsigned hc_damage_of_real(hc_type type, double number)
{
    if (type.storage == HC_STORED_FLOAT)
        return isfinite(number) && fabs(number) >= 0x1p24 ? HC_DAMAGE_FLOAT : 0;
    return isfinite(number) && fabs(number) >= 0x1p53 ? HC_DAMAGE_DOUBLE : 0;
}

#endif
