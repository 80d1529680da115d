/* JSON behind the interface of all readers. */
#ifndef HC_INPUT_JSON_READER_H
#define HC_INPUT_JSON_READER_H

#include "input/text/top.h"

/* Whether the text, below any comments, starts an object with a key, or an array of objects. */
hc_status hc_starts_json(hc_text_top *top, bool *is_json, hc_error *error);
/* It may take `top` over, and then leaves it empty. */
hc_status hc_json_reader_create(hc_text_top *top, hc_reader **reader, hc_error *error);

#endif
