/* --time-format [COLUMN=]FORMAT: s, ms, us or ns since 1970, or a pattern for strptime. */
#ifndef HC_TIME_TIME_FORMAT_H
#define HC_TIME_TIME_FORMAT_H

#include "base/text/text.h"
#include "time/time_text.h"

enum {
    HC_LONGEST_TIME_PATTERN = 127 /* and text that one reads */
};

extern const char *const hc_epoch_units[4];

/* Why a FORMAT cannot be; or NULL. */
const char *hc_time_format_fault(const char *format);
/* `declared` are the flag's earlier values. */
hc_status hc_check_time_format(const char *text, const hc_names *declared, hc_error *error);
/* The COLUMN of one of the flag's values; empty if it has none. */
hc_view hc_time_format_column(const char *text);
/* The column's own format, or else the one for all columns; or NULL. `is_own` may be NULL. */
const char *hc_time_format_of(const hc_names *declared, hc_view column, bool *is_own);

/* What a count since 1970 may be: a time in the years 0 to 9999. */
typedef struct {
    int32_t scale; /* decimal places of a second */
    int64_t least;
    int64_t greatest;
} hc_epoch;

/* False for a pattern, or for NULL. */
bool hc_epoch_of_format(const char *format, hc_epoch *epoch);
bool hc_text_by_pattern(hc_view text, const char *pattern, hc_instant *instant);
bool hc_form_by_format(hc_view form, const char *format, hc_instant *instant);

#endif
