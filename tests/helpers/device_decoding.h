/* A device's decoder under test, with what the host makes of the same values. */
#ifndef HC_TESTS_DEVICE_DECODING_H
#define HC_TESTS_DEVICE_DECODING_H

#include "helpers/device_fixture.h"

enum {
    MOST_COLUMNS = 256
};

/* The values that a target should get. All zeros is none. */
typedef struct {
    hc_buffer counters;
    uint64_t nulls;
} expectation;

/* Each column is counted whole, in a group of its own. */
typedef struct {
    hc_device *device;
    hc_channel *channel;
    hc_decoder *decoder;
    hc_identifier identifier;

    size_t column_count;
    hc_target targets[MOST_COLUMNS];
    bool is_returned[MOST_COLUMNS]; /* the device has left a page of it to the host */

    /* Of the last column. */
    hc_type type;
    uint32_t value_level;
    hc_encoded_page dictionary;
    hc_buffer dictionary_bytes;
    uint64_t dictionary_batch;
    uint32_t dictionary_number;
} decoding;

decoding start_decoding(hc_id_rule rule);
void start_column(decoding *run, hc_type type, uint32_t value_level);
/* Fills in the page's type, and its size unless that is given. */
void send_page(decoding *run, hc_encoded_page page, hc_view bytes);
/* After this, the columns can be checked. */
void end_decoding(decoding *run);

void append(hc_buffer *buffer, const void *bytes, size_t size);
void append_number(hc_buffer *buffer, uint64_t number, size_t size);
void append_varint(hc_buffer *buffer, uint64_t number);

void expect_value(hc_identifier *identifier, expectation *expected, hc_type type, hc_view stored);
/* Both fail unless there are exactly those IDs, values and nulls, and then free `expected` and the sketch. */
void check_target(const hc_shape *shape, hc_target *target, expectation *expected);
void check_column(decoding *run, size_t column, expectation *expected);

static inline size_t random_below(uint64_t *state, size_t limit)
{
    return next_random(state) % limit;
}

#endif
