/* Names what is not delimited text, so that it is never counted as such. The caller puts the file before the error. */
#ifndef HC_INPUT_TEXT_FOREIGN_H
#define HC_INPUT_TEXT_FOREIGN_H

#include "base/error.h"

/* `start` is the first kilobyte or more, after decompression and conversion. */
hc_status hc_refuse_other_formats(hc_view start, hc_error *error);
/* `text` starts where the header should. */
hc_status hc_refuse_markup(hc_view text, hc_error *error);
hc_status hc_refuse_control_codes(hc_view header, uint8_t escape, hc_error *error);

#endif
