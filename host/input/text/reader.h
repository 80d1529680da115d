/* What the readers of CSV and of JSON have in common. Each starts with an hc_text_reader. */
#ifndef HC_INPUT_TEXT_READER_H
#define HC_INPUT_TEXT_READER_H

#include "input/text/body.h"
#include "input/text/top.h"

struct hc_text_reader {
    hc_reader base;
    hc_text_top top; /* it ends up at the first row */
    hc_text_body body;
    uint32_t traits; /* that the format gives the types of all columns */
    hc_buffer types; /* an hc_type for each place in the selection */
};

/* Takes `top` over, and sets the reader's `step`. */
void hc_text_reader_init(hc_text_reader *reader, const hc_text_format *format, hc_text_top *top);
/* The end of a `select`, when the format is ready to scan. */
hc_status hc_text_reader_start(hc_text_reader *reader, const hc_selection *selection, hc_error *error);
void hc_text_reader_free(hc_text_reader *reader);

#endif
