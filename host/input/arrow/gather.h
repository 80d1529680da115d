/* The values of a leaf's picks. They stay where the producer has them if they are in a row and stored as ours are,
 * and texts always do. Arrow promises no padding, though, so whatever is near the end of a buffer is copied. */
#ifndef HC_ARROW_GATHER_H
#define HC_ARROW_GATHER_H

#include "input/arrow/picks.h"

/* All zeros at first. */
typedef struct {
    hc_buffer values;
    hc_buffer unpadded;     /* which texts are near an end */
    hc_buffer tails;        /* their bytes */
    hc_buffer text_buffers; /* an hc_view of each that an array of views has, and one more that is empty */
    hc_buffer copies;       /* of the small ones among them */
} hc_arrow_gatherer;

/* None of the picks may be null. The values are lent until the gatherer's next use. */
hc_status hc_arrow_gather(hc_arrow_gatherer *gatherer, const hc_arrow_picks *picks, hc_type type, hc_values *values,
                          hc_error *error);
void hc_arrow_gatherer_free(hc_arrow_gatherer *gatherer);

#endif
