/* Arrays that are on the device already: whole, and by rows that the host filters and groups for several metrics. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/device/device.h"
#include "helpers/device_decoding.h"

enum {
    SKIPPED = 3, /* rows before the first */
    GROUPS = 9,
    METRICS = 2,
    PAGE_ROWS = 700,
    ROWS_AT_ONCE = 100
};

static const struct {
    hc_device_array type;
    bool has_nulls;
    bool has_groups;
} cases[] = {
    {{.holds_texts = true, .width = 4}, true, true},
    {{.width = 8}, false, false},
    {{.is_unsigned = true, .width = 8}, true, false},
    {{.width = 8}, false, true},
    {{.width = 8}, true, true},
    {{.holds_texts = true, .width = 8}, false, false},
    {{.width = 4}, false, false},
    {{.is_unsigned = true, .width = 4}, false, true},
    {{.width = 2}, true, true},
    {{.is_unsigned = true, .width = 1}, false, false},
};

typedef struct {
    size_t rows;
    bool *is_present;
    uint64_t *counters; /* the host's, for each row */
    hc_buffer buffers[3];
    hc_memory memories[3];
} made_array;

/* A number's decimal spelling is the same ID, whatever the type. Texts are a letter longer. */
static void append_row(made_array *made, hc_device_array type, size_t row, bool is_present, uint64_t bits)
{
    hc_buffer *values = &made->buffers[0];
    hc_buffer *validity = &made->buffers[1];
    hc_buffer *bytes = &made->buffers[2];
    unsigned spare = 64 - 8 * type.width;
    char text[32 + HC_PADDING];
    if (type.is_unsigned)
        snprintf(text, sizeof text, "%" PRIu64, bits >> spare);
    else
        snprintf(text, sizeof text, "%" PRId64 "%s", (int64_t)bits >> spare, type.holds_texts ? "x" : "");
    append_number(values, type.holds_texts ? bytes->size : bits >> spare, type.width);
    append(bytes, text, strlen(text));
    append_number(validity, 0, row % 8 == 0);
    validity->data[row / 8] |= (uint8_t)(is_present << row % 8);
    if (row < SKIPPED)
        return;
    expectation one = {0};
    hc_identifier identifier = {.rule = HC_ID_AUTO};
    expect_value(&identifier, &one, HC_TYPE_TEXT, hc_view_of(text));
    made->is_present[row - SKIPPED] = is_present;
    made->counters[row - SKIPPED] = hc_load_le64(one.counters.data);
    hc_buffer_free(&one.counters);
    hc_identifier_free(&identifier);
}

static hc_device_array upload(hc_driver *driver, made_array *made, hc_device_array array, bool has_nulls)
{
    static const uint64_t note[2];
    hc_error error;
    hc_queue *queue;
    ASSERT_OK(driver->create_queue(driver, &queue, &error));
    append_number(&made->buffers[0], made->buffers[2].size, array.holds_texts ? array.width : 0);
    for (size_t i = 0; i < HC_LENGTH(made->buffers); i++) {
        hc_buffer *bytes = &made->buffers[i];
        append_number(bytes, 0, 8 - bytes->size % 8);
        ASSERT_OK(hc_memory_reserve(driver, &made->memories[i], bytes->size, &error));
        ASSERT_OK(queue->upload(queue, made->memories[i], 0, bytes->data, bytes->size, &error));
        ASSERT_OK(queue->wait(queue, &error));
        hc_buffer_free(bytes);
    }
    queue->destroy(queue);
    array.values = made->memories[0].address;
    array.validity = has_nulls ? made->memories[1].address : 0;
    array.bytes = made->memories[2].address;
    array.offset = SKIPPED;
    array.rows = made->rows;
    array.fallback.note = (hc_view){(const uint8_t *)note, sizeof note};
    return array;
}

static void expect_row(const made_array *made, size_t row, expectation *expected)
{
    append_number(&expected->counters, made->counters[row], made->is_present[row] ? sizeof(uint64_t) : 0);
    expected->nulls += !made->is_present[row];
}

/* A filter leaves gaps in two of three stretches. The second metric passes over more rows, or has one group for all. */
static void count_stretch(hc_decoder *decoder, const made_array *made, size_t first, uint32_t position,
                          expectation expected[][METRICS], uint64_t *random)
{
    hc_error error;
    uint32_t positions[ROWS_AT_ONCE];
    uint32_t groups[METRICS][ROWS_AT_ONCE];
    size_t count = 0;
    bool has_gaps = random_below(random, 3);
    bool is_one_group = random_below(random, 2);
    for (uint32_t i = 0; i < ROWS_AT_ONCE; i++) {
        if (has_gaps && random_below(random, 4) == 0)
            continue;
        /* The later groups are rare, and come late. */
        groups[0][count] = (uint32_t)random_below(random, 1 + random_below(random, 1 + first * GROUPS / made->rows));
        groups[1][count] = is_one_group ? 1 : random_below(random, 2) ? groups[0][count] : UINT32_MAX;
        for (size_t metric = 0; metric < METRICS; metric++)
            if (groups[metric][count] != UINT32_MAX)
                expect_row(made, first + i, &expected[groups[metric][count]][metric]);
        positions[count++] = position + i;
    }
    hc_values rows = {HC_TYPE_DEVICE_ROWS, (const uint8_t *)positions, count};
    ASSERT_OK(decoder->count_rows(decoder, &rows, (hc_row_groups){0, groups[0], 0}, &error));
    ASSERT_OK(decoder->count_rows(decoder, &rows, (hc_row_groups){1, is_one_group ? NULL : groups[1], 1}, &error));
}

static void count_in_groups(hc_decoder *decoder, const made_array *made, hc_device_array array,
                            expectation expected[][METRICS], uint64_t *random)
{
    hc_error error;
    hc_added_page added = {0};
    array.rows = 0;
    for (size_t first = 0; first < made->rows; first += ROWS_AT_ONCE) {
        bool has_room = decoder->has_room(decoder, (hc_batch_need){0});
        if (!has_room || first == array.first_row + array.rows) {
            array.first_row = first;
            array.rows = HC_MIN(made->rows - first, PAGE_ROWS);
            hc_batch_need need = {.pages = 1, .rows = array.rows};
            if (!decoder->has_room(decoder, need))
                ASSERT_OK(decoder->next_batch(decoder, need, &has_room, &error));
            ck_assert(has_room);
            ASSERT_OK(decoder->add_array(decoder, &array, &added, &error));
        }
        count_stretch(decoder, made, first, added.first_position + (uint32_t)(first - array.first_row), expected,
                      random);
    }
}

static void count_whole(hc_decoder *decoder, const made_array *made, hc_device_array array, expectation *expected)
{
    hc_error error;
    for (size_t row = 0; row < made->rows; row++)
        expect_row(made, row, expected);
    ASSERT_OK(decoder->add_array(decoder, &array, NULL, &error));
    ASSERT_OK(decoder->count_rows(decoder, &(hc_values){HC_TYPE_DEVICE_ROWS, NULL, made->rows},
                                  (hc_row_groups){.metric = 1, .group = 2}, &error));
}

START_TEST(arrays_on_the_device_give_the_cpus_groups)
{
    size_t kind = (size_t)_i % HC_LENGTH(cases);
    uint64_t random = (uint64_t)_i;
    made_array made = {.rows = sized(20000, 400)};
    made.is_present = calloc(made.rows, sizeof *made.is_present);
    made.counters = random_counters(made.rows, 0);
    for (size_t row = 0; row < SKIPPED + made.rows; row++)
        append_row(&made, cases[kind].type, row, !cases[kind].has_nulls || random_below(&random, 5),
                   next_random(&random));

    hc_error error;
    hc_driver *driver = borrow_driver();
    hc_device_array array = upload(driver, &made, cases[kind].type, cases[kind].has_nulls);
    hc_shape shape = {.kind = (size_t)_i < HC_LENGTH(cases) ? HC_KIND_HLL : HC_KIND_KMV, .precision = 7};
    hc_device_options options = {.shape = shape, .chunk_size = 1024, .metrics = METRICS};
    options.tuning = (hc_device_tuning){.most_pool_bytes = 12 << 7, .allocates_apart = true};
    hc_device *device;
    ASSERT_OK(hc_device_create_on(driver, &options, &device, &error));
    hc_channel *channel = open_channel(device);
    hc_target targets[GROUPS * METRICS] = {0};
    expectation expected[GROUPS][METRICS] = {0};
    for (size_t i = 0; i < HC_LENGTH(targets); i++)
        ASSERT_OK(channel->add_target(channel, &targets[i], &error));
    if (cases[kind].has_groups)
        count_in_groups(channel->decoder, &made, array, expected, &random);
    else
        count_whole(channel->decoder, &made, array, &expected[2][1]);
    close_device(device, channel);
    for (size_t i = 0; i < HC_LENGTH(targets); i++)
        check_target(&shape, &targets[i], &expected[i / METRICS][i % METRICS]);
    for (size_t i = 0; i < HC_LENGTH(made.memories); i++)
        hc_memory_free(driver, &made.memories[i]);
    return_driver(driver);
    free(made.is_present);
    free(made.counters);
}
END_TEST

void add_array_tests(TCase *tests)
{
    add_loop(tests, arrays_on_the_device_give_the_cpus_groups, sized(HC_LENGTH(cases) + 2, 3));
}
