/* What to tell a user whose value could not be read as a time. */
#ifndef HC_TIME_TIME_ADVICE_H
#define HC_TIME_TIME_ADVICE_H

#include "time/time_format.h"

/* Adds to the message the flags that would read the ID's form. `format` is the column's declared one, or NULL. */
void hc_advise_on_time_format(hc_view form, hc_view column, const hc_time_format *format, hc_error *error);

#endif
