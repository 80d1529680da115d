/* A VALUE of a test, and all the ways in which it can be read. Which of them applies depends on the column. */
#ifndef HC_ENGINE_QUERY_PREDICATE_CONSTANT_H
#define HC_ENGINE_QUERY_PREDICATE_CONSTANT_H

#include <stdatomic.h>

#include "id/identity.h"
#include "time/buckets.h"

enum {
    HC_READS_AS_NUMBER = 1 << 0,
    HC_READS_AS_TIME = 1 << 1,
    HC_READS_AS_CLOCK = 1 << 2,
    HC_READS_AS_BOOLEAN = 1 << 3,
    HC_READS_AS_PERIOD = 1 << 4 /* a week, a month or a quarter */
};

typedef struct {
    hc_buffer text;
    bool quoted;

    uint8_t readings;      /* all that it has, for a typed column */
    uint8_t text_readings; /* those that apply to texts. Under equality, quotes leave only the ID. */
    bool is_integer;       /* its ID is a whole number */
    bool is_uuid;          /* its ID has any letter case */
    bool truth;
    bool has_twin;      /* its list has the same number in another spelling, so both are meant */
    uint8_t period;     /* an hc_bucket */
    uint32_t id_size;   /* of its text, without the .0 that its ID lacks */
    int64_t whole;      /* that ID, or the number of the key's bucket */
    hc_number number;   /* borrows the text */
    double real;        /* the nearest to that */
    hc_instant instant; /* as it is written, to compare with dates; or the clock */
    int64_t zoned;      /* the seconds of that in the run's zone, to compare with other times */
    /* The first text that has equalled it as a number, with a NUL; or NULL. Any thread may set it. */
    _Atomic(char *) spelling;
} hc_constant;

/* What the constant's test asks of it. */
typedef struct {
    const hc_reading *reading;
    hc_id_rule rule;
    bool is_ordered;
    bool holds_times; /* digits are a time if they can be */
} hc_constant_use;

hc_status hc_constant_read(hc_constant *constant, const hc_constant_use *use, hc_error *error);
void hc_constant_free(hc_constant *constant);

/* Whether a text is true, t, yes, y, 1, false, f, no, n or 0, in any letter case. */
bool hc_parse_boolean(hc_view text, bool *truth);

static inline hc_view hc_constant_id(const hc_constant *constant)
{
    return (hc_view){constant->text.data, constant->id_size};
}

#endif
