/* A stream of Arrow batches as an hc_reader. */
#ifndef HC_ARROW_READER_H
#define HC_ARROW_READER_H

#include "input/arrow/device.h"

#define HC_ARROW_INPUT_NAME "Arrow data"

/* The stream is borrowed, and is called by one thread at a time. `fallback_name` is for a column that has none. */
hc_status hc_arrow_reader_create(struct ArrowArrayStream *stream, const char *fallback_name, hc_reader **reader,
                                 hc_error *error);
/* Before `select`: the batches come from the device, which is borrowed, and lie in its memory. */
void hc_arrow_reader_use_device(hc_reader *reader, hc_arrow_device *device);
/* For a call of the stream that returned `code`. */
hc_status hc_arrow_fail_producer(struct ArrowArrayStream *stream, int code, hc_error *error);

#endif
