/* One thread's way through a slice of a column that is resident on a device. Errors name the column. */
#ifndef HC_ARROW_RESIDENT_H
#define HC_ARROW_RESIDENT_H

#include "input/arrow/device.h"

/* All zeros at first. */
typedef struct {
    hc_arrow_device_rows rows; /* of the slice */
    bool stays;                /* on the device, whose decoder reads it */
    hc_device_array array;
    uint64_t batch;          /* the decoder's that holds `array`; or 0 */
    uint32_t first_position; /* of the array there */
    hc_buffer positions;
    hc_arrow_copy copy;
} hc_resident_column;

/* After `rows` has been set. */
hc_status hc_resident_column_start(hc_resident_column *column, bool may_stay, hc_error *error);
void hc_resident_column_free(hc_resident_column *column);

/* Unless the column stays: starts `reading` on a copy of those rows of the batch. */
hc_status hc_resident_column_copy(hc_resident_column *column, uint64_t first, size_t rows, hc_arrow_column *reading,
                                  hc_error *error);
/* For one that stays: has the sink count all of the slice, as the column at that place in the selection. */
hc_status hc_resident_column_send(const hc_resident_column *column, size_t place, hc_decoder *decoder, hc_sink *sink,
                                  hc_error *error);
/* For each column that stays: the positions of up to HC_BATCH_ROWS rows of the batch. */
hc_status hc_resident_positions(hc_resident_column *columns, size_t count, hc_decoder *decoder, uint64_t first,
                                size_t rows, hc_column *aligned, hc_error *error);

#endif
