#include "helpers/device_decoding.h"

/* It keeps every hash, so one wrong counter shows. */
static const hc_shape exact = {.kind = HC_KIND_EXACT};

decoding start_decoding(hc_id_rule rule)
{
    /* Small chunks, so that there are several batches, and some have to grow. */
    hc_device *device = open_device(&(hc_device_options){.shape = exact, .id_rule = rule, .chunk_size = 2048});
    hc_channel *channel = open_channel(device);
    return (decoding){device, channel, channel->decoder, .identifier.rule = rule};
}

void start_column(decoding *run, hc_type type, uint32_t value_level)
{
    hc_error error;
    ck_assert(run->decoder->knows_type(type) && run->column_count < MOST_COLUMNS);
    ASSERT_OK(run->channel->add_target(run->channel, &run->targets[run->column_count++], &error));
    run->type = type;
    run->value_level = value_level;
}

static hc_status note_return(hc_returned_page *page, hc_error *error)
{
    (void)error;
    **(bool *const *)page->note = true;
    return HC_OK;
}

static uint32_t add_page(decoding *run, hc_encoded_page page, hc_view bytes)
{
    hc_error error;
    hc_added_page added;
    bool *is_returned = &run->is_returned[run->column_count - 1];
    page.dictionary = run->dictionary_number;
    page.fallback = (hc_fallback){note_return, {(const uint8_t *)&is_returned, sizeof is_returned}};
    ASSERT_OK(run->decoder->add_page(run->decoder, &page, &added, &error));
    if (bytes.size)
        memcpy(added.room, bytes.data, bytes.size);
    return added.number;
}

void send_page(decoding *run, hc_encoded_page page, hc_view bytes)
{
    hc_error error;
    hc_decoder *decoder = run->decoder;
    page.type = run->type;
    page.value_level = run->value_level;
    page.body_size = page.body_size ? page.body_size : (uint32_t)bytes.size - page.levels_size;
    if (page.role == HC_DICTIONARY_PAGE) {
        run->dictionary = page;
        run->dictionary_batch = run->dictionary_bytes.size = 0;
        append(&run->dictionary_bytes, bytes.data, bytes.size);
        return;
    }
    hc_batch_need need = hc_add_needs(hc_need_of_page(&page), hc_need_of_page(&run->dictionary));
    bool has_room = decoder->has_room(decoder, need);
    if (!has_room)
        ASSERT_OK(decoder->next_batch(decoder, need, &has_room, &error));
    run->is_returned[run->column_count - 1] |= !has_room;
    if (!has_room)
        return;
    if (page.role == HC_INDEX_PAGE && run->dictionary_batch != decoder->batch) {
        run->dictionary_number = add_page(run, run->dictionary, hc_buffer_view(&run->dictionary_bytes));
        run->dictionary_batch = decoder->batch;
    }
    add_page(run, page, bytes);
    ASSERT_OK(decoder->count_rows(decoder, &(hc_values){HC_TYPE_DEVICE_ROWS, NULL, page.entries},
                                  (hc_row_groups){.group = (uint32_t)run->column_count - 1}, &error));
}

void end_decoding(decoding *run)
{
    close_device(run->device, run->channel);
    hc_identifier_free(&run->identifier);
    hc_buffer_free(&run->dictionary_bytes);
}

/* Check writes to a file at each assertion that holds, so the helpers that run for every value assert only on failure.
 */
static void require(hc_status status, const hc_error *error)
{
    if (status != HC_OK)
        ck_abort_msg("%s", error->message);
}

void append(hc_buffer *buffer, const void *bytes, size_t size)
{
    hc_error error;
    require(hc_buffer_append(buffer, bytes, size, &error), &error);
}

void append_number(hc_buffer *buffer, uint64_t number, size_t size)
{
    append(buffer, &number, size);
}

void append_varint(hc_buffer *buffer, uint64_t number)
{
    hc_error error;
    require(hc_buffer_append_varint(buffer, number, &error), &error);
}

void expect_value(hc_identifier *identifier, expectation *expected, hc_type type, hc_view stored)
{
    hc_buffer padded = {0};
    append(&padded, stored.data, stored.size);
    hc_view view = hc_buffer_view(&padded);
    hc_values one = {type, type.storage == HC_STORED_VIEW ? (const uint8_t *)&view : view.data, 1};
    uint64_t space[HC_PADDING];
    const void *counter;
    hc_error error;
    require(hc_id_counters(identifier, &one, space, &counter, &error), &error);
    append(&expected->counters, counter, sizeof(uint64_t));
    hc_buffer_free(&padded);
}

void check_target(const hc_shape *shape, hc_target *target, expectation *expected)
{
    size_t count = expected->counters.size / sizeof(uint64_t);
    ck_assert_uint_eq(target->values, count);
    ck_assert_uint_eq(target->nulls, expected->nulls);
    expect_sketch_of(shape, target, (const uint64_t *)expected->counters.data, count);
    hc_buffer_free(&expected->counters);
}

void check_column(decoding *run, size_t column, expectation *expected)
{
    ck_assert(!run->is_returned[column]);
    check_target(&exact, &run->targets[column], expected);
}
