/* --time-format [COLUMN=]FORMAT: a unit since 1970, or a pattern with the directives of strptime. */
#ifndef HC_TIME_TIME_FORMAT_H
#define HC_TIME_TIME_FORMAT_H

#include "base/text/text.h"
#include "time/time_text.h"

enum {
    HC_LONGEST_TIME_PATTERN = 127
};

/* From coarse to fine. */
typedef enum {
    HC_UNIT_NONE,
    HC_UNIT_DAYS,
    HC_UNIT_S,
    HC_UNIT_MS,
    HC_UNIT_US,
    HC_UNIT_NS
} hc_time_unit;

typedef struct {
    uint8_t field;  /* which part of a time it reads */
    uint8_t letter; /* that must stand there, or how many digits a number may have */
    uint16_t greatest;
} hc_time_step;

/* A FORMAT, compiled. */
typedef struct {
    const char *text; /* borrowed */
    hc_time_unit unit;
    bool has_clock; /* the rest is for a pattern */
    bool has_offset;
    char order[8]; /* of its numbers, for hc_learn_layout; empty unless they are all that varies */
    size_t step_count;
    hc_time_step steps[HC_LONGEST_TIME_PATTERN];
} hc_time_format;

const char *hc_time_unit_name(hc_time_unit unit);

/* Returns why the text is no FORMAT; or NULL. */
const char *hc_time_format_compile(const char *text, hc_time_format *format);
bool hc_parse_by_pattern(hc_view text, const hc_time_format *format, hc_instant *instant);

/* Splits one of the flag's values, and returns its FORMAT. The column is empty if it names none. */
const char *hc_time_format_split(const char *text, hc_view *column);
/* `declared` are the flag's earlier values. */
hc_status hc_check_time_format(const char *text, const hc_names *declared, hc_error *error);

/* time_advice.c: what to tell a user whose value could not be read as a time. */

/* Adds to the message the flags that would read the ID's form. `format` is the column's declared one, or NULL. */
void hc_advise_on_time_format(hc_view form, hc_view column, const hc_time_format *format, hc_error *error);

#endif
