/* Arrow data in a device's memory. The host can look into its structures, but not into their buffers. A column that is
 * only hashed stays where it is, for the device's decoder. Any other is copied to the host, some rows at a time. */
#ifndef HC_ARROW_DEVICE_H
#define HC_ARROW_DEVICE_H

#include "input/arrow/column.h"

/* The stream as a plain one, which it only is on the CPU; on other devices that gives just the schema. Releasing it
 * leaves the device stream alone. */
struct ArrowArrayStream hc_arrow_plain_stream(struct ArrowDeviceArrayStream *stream);

/* The address of any buffer in the array or below it, or 0. */
uint64_t hc_arrow_any_buffer(const struct ArrowArray *array);

typedef struct hc_arrow_device hc_arrow_device;

struct hc_arrow_device {
    /* In place of the stream's get_next. The batch is ready to be read. */
    hc_status (*next_batch)(hc_arrow_device *device, struct ArrowArray *batch, hc_error *error);
    /* These two are safe on any thread. The first fails unless the decoders' kernels can read that memory. */
    hc_status (*check_reach)(hc_arrow_device *device, uint64_t address, hc_error *error);
    hc_status (*download)(hc_arrow_device *device, void *to, uint64_t address, size_t size, hc_error *error);
};

/* Why the leaf cannot be read in a device's memory, or NULL. */
const char *hc_arrow_device_fault(const hc_arrow_leaf *leaf);

/* Some rows of one column of a batch on a device. */
typedef struct {
    uint64_t first; /* these two come first, as in every note of an hc_device_array */
    uint64_t count;
    hc_arrow_device *device;
    const struct ArrowArray *batch;
    const hc_arrow_leaf *leaf;
    hc_view name;
    uint64_t rows_before; /* in the stream's earlier batches */
} hc_arrow_device_rows;

/* A copy on the host of the arrays on the way to one leaf. All zeros at first. */
typedef struct {
    struct hc_arrow_copied_level {
        struct ArrowArray array;
        const void *buffers[3];
        hc_buffer memory[3];
        hc_buffer children;
    } levels[HC_ARROW_MOST_LEVELS];
} hc_arrow_copy;

/* `copy->levels[0].array` becomes a batch of just those rows. */
hc_status hc_arrow_download(const hc_arrow_device_rows *rows, hc_arrow_copy *copy, hc_error *error);
void hc_arrow_copy_free(hc_arrow_copy *copy);

/* Whether a decoder may be able to read such a column. */
bool hc_arrow_suits_a_decoder(const hc_arrow_leaf *leaf);
/* Describes the rows to a decoder, or leaves `array->rows` 0 if it cannot read them. The array points to `rows`. */
hc_status hc_arrow_describe(const hc_arrow_device_rows *rows, hc_device_array *array, hc_error *error);

#endif
