/* What readers hand out, and to whom. */
#ifndef HC_INPUT_BATCH_H
#define HC_INPUT_BATCH_H

#include "base/buffer.h"
#include "offload/decoder.h"

/* The most rows in a batch, so that the stages after a reader work in cache. */
enum {
    HC_BATCH_ROWS = HC_MOST_NUMBERED_ROWS
};

/* Nulls take no place in `values` or `indices`. */
typedef struct {
    hc_values values;        /* those of the batch, or the whole dictionary if there are indices */
    const uint32_t *indices; /* NULL without a dictionary; all within it */
    const uint8_t *valid;    /* for each row, 1, or 0 for a null; NULL if there is no null */
    size_t present;          /* rows that are not null */
    bool new_dictionary;     /* the dictionary is not the one that this sink last got for this column */
    const uint8_t *faults;   /* only in a function's result: NULL, or for each row 1 if the function has failed there */
} hc_column;

/* What stands in for rows that only a device has decoded: their positions there. They are written to `memory`. */
static inline hc_status hc_column_of_positions(uint32_t first, size_t rows, hc_buffer *memory, hc_column *column,
                                               hc_error *error)
{
    enum {
        STEP = 8 /* a fixed number, so that compilers use vectors */
    };
    HC_TRY(hc_buffer_reserve(memory, (rows + STEP) * sizeof first, error));
    uint32_t *positions = (uint32_t *)memory->data;
    for (size_t row = 0; row < rows; row += STEP, first += STEP)
        for (uint32_t i = 0; i < STEP; i++)
            positions[row + i] = first + i;
    *column = (hc_column){.values = {HC_TYPE_DEVICE_ROWS, memory->data, rows}, .present = rows};
    return HC_OK;
}

/* The row that holds a column's n-th value that is not null. */
static inline size_t hc_row_of_value(const uint8_t *valid, size_t index)
{
    size_t row = 0;
    for (; valid && (index || !valid[row]); row++)
        index -= valid[row];
    return row + index;
}

/* Where in `values` a row that is not null has its own. */
static inline size_t hc_value_of_row(const hc_column *column, size_t row)
{
    size_t place = row;
    for (size_t before = 0; column->valid && before < row; before++)
        place -= !column->valid[before];
    return column->indices ? column->indices[place] : place;
}

typedef struct {
    size_t rows;
    const hc_column *columns; /* in the order of the selection */
    /* Only after a scan's filters: NULL, or for each of the plan's selections a byte for each row, 1 if it is selected.
     * NULL in place of these selects all. */
    const uint8_t *const *selections;
} hc_batch;

/* Each thread has its own. What it is given is lent for the call, and cannot be taken back. The reader puts the
 * place before a sink's error. */
typedef struct hc_sink hc_sink;

struct hc_sink {
    /* For a selection that is not aligned: one column's values, without their rows. `values` (of any length) holds each
     * ID of `value_count` non-null values at least once, and no other: a dictionary's used entries need come only once.
     */
    hc_status (*take_values)(hc_sink *sink, size_t column, const hc_values *values, uint64_t value_count,
                             uint64_t null_count, hc_error *error);
    /* For an aligned selection. If one row is at fault, its index is left in `failed_row`, which starts as SIZE_MAX. */
    hc_status (*take_rows)(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error);
    size_t failed_value; /* take_values leaves here the index of a value that is at fault */
    /* NULL, or gives a device's decoder, or NULL; that may start the device. The sink then takes HC_TYPE_DEVICE_ROWS
     * for a column that it only hashes. A device would save `saved_per_byte` seconds for each byte of this input. */
    hc_status (*find_decoder)(hc_sink *sink, double saved_per_byte, hc_decoder **decoder, hc_error *error);
    struct hc_row_filter *filter; /* NULL unless rows are filtered */
    bool from_text;               /* the input is a text file, which does not say what type its values have */
};

#endif
