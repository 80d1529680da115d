/* What only C can show of hc_count_arrow: buffers without a byte to spare (for ASan), who releases what, threads (for
 * TSan), and damaged arrays. tests/e2e/test_arrow.py has the types, from real producers. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/view.h"
#include "headcount.h"
#include "helpers/check_main.h"
#include "input/arrow/abi.h"

enum {
    MOST_BLOCKS = 8,
    VIEW_SIZE = 16,
    MOST_INLINE_BYTES = 12
};

/* Sends one array again and again. */
typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[4];
    int batches;
    int last_code;
    int unreleased; /* not atomic, since one call at a time is promised */
    void *blocks[MOST_BLOCKS];
    size_t block_count;
} producer;

static void release_schema(struct ArrowSchema *schema)
{
    ((producer *)schema->private_data)->unreleased--;
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    ((producer *)array->private_data)->unreleased--;
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    ((producer *)stream->private_data)->unreleased--;
    stream->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    producer *source = stream->private_data;
    *schema = source->schema;
    schema->release = release_schema;
    schema->private_data = source;
    source->unreleased++;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    producer *source = stream->private_data;
    *array = (struct ArrowArray){0};
    if (source->batches-- <= 0)
        return source->last_code;
    *array = source->array;
    array->buffers = source->buffers;
    array->release = release_array;
    array->private_data = source;
    source->unreleased++;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the disk is gone\nand a long trace follows";
}

static void *exact_copy(producer *source, const void *bytes, size_t size)
{
    void *block = source->blocks[source->block_count++] = malloc(size);
    ck_assert_ptr_nonnull(block);
    return memcpy(block, bytes, size);
}

/* With one option. Checks that everything is released, and frees the blocks. */
static hc_status count(producer *source, const char *name, const char *value, uint64_t *estimate, hc_error *failure)
{
    hc_error error;
    hc_options *options;
    ASSERT_OK(hc_options_create(&options, &error));
    ASSERT_OK(hc_options_set(options, "threads", "3", &error));
    ASSERT_OK(hc_options_set(options, name, value, &error));
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, source};
    source->unreleased = 1;
    hc_sketches *sketches;
    hc_status status = hc_count_arrow(&stream, options, &sketches, NULL, failure);
    ck_assert_int_eq(source->unreleased, 0);
    ck_assert_int_eq(sketches != NULL, status == HC_OK);
    if (sketches) {
        hc_table *report;
        ASSERT_OK(hc_report(sketches, NULL, &report, &error));
        *estimate = hc_table_count(report, 0, hc_table_find(report, "estimate"));
        hc_table_destroy(report);
    }
    hc_sketches_destroy(sketches);
    hc_options_destroy(options);
    while (source->block_count)
        free(source->blocks[--source->block_count]);
    return status;
}

/* The short way, and whole rows. */
static const char *const ways[][2] = {{"column", "id"}, {"by", "id"}};

static uint64_t distinct(producer *source, int way)
{
    hc_error error;
    uint64_t estimate = 0;
    ASSERT_OK(count(source, ways[way][0], ways[way][1], &estimate, &error));
    return estimate;
}

static void expect_refusal(producer *source, hc_status status, const char *cause)
{
    hc_error error;
    uint64_t estimate;
    ck_assert_int_eq(count(source, "column", "id", &estimate, &error), status);
    ck_assert_msg(strstr(error.message, cause), "%s", error.message);
}

static producer producer_of(const char *format, int64_t length, int64_t buffers)
{
    return (producer){.schema = {.format = format}, .array = {.length = length, .n_buffers = buffers}, .batches = 1};
}

enum {
    TEXTS = 200,
    LONGEST_TEXT = 100
};

/* Different texts, short and long. The last is of `last_size` bytes. */
static void make_texts(size_t last_size, char bytes[TEXTS * LONGEST_TEXT], int32_t offsets[TEXTS + 1])
{
    offsets[0] = 0;
    for (int i = 0; i < TEXTS; i++) {
        int size = i + 1 < TEXTS ? 4 + i * 7 % 40 : (int)last_size;
        snprintf(bytes + offsets[i], LONGEST_TEXT, "%03d%080d", i, 0);
        bytes[offsets[i]] += 'a' - '0';
        offsets[i + 1] = offsets[i] + size;
    }
}

static const size_t last_sizes[] = {0, 1, 12, 13, 36, 80};

START_TEST(no_byte_past_a_buffer_of_texts_is_read)
{
    char bytes[TEXTS * LONGEST_TEXT];
    int32_t offsets[TEXTS + 1];
    make_texts(last_sizes[_i / 2], bytes, offsets);
    producer source = producer_of("u", TEXTS, 3);
    source.buffers[1] = exact_copy(&source, offsets, sizeof offsets);
    source.buffers[2] = exact_copy(&source, bytes, (size_t)offsets[TEXTS]);
    ck_assert_uint_eq(distinct(&source, _i % 2), TEXTS);

    int32_t views[TEXTS][VIEW_SIZE / sizeof(int32_t)] = {{0}};
    for (size_t i = 0; i < TEXTS; i++) {
        int32_t size = views[i][0] = offsets[i + 1] - offsets[i];
        if (size <= MOST_INLINE_BYTES)
            memcpy(&views[i][1], bytes + offsets[i], (size_t)size);
        else
            views[i][3] = offsets[i];
    }
    source = producer_of("vu", TEXTS, 4);
    source.buffers[1] = exact_copy(&source, views, sizeof views);
    source.buffers[2] = exact_copy(&source, bytes, (size_t)offsets[TEXTS]);
    source.buffers[3] = exact_copy(&source, &(int64_t){offsets[TEXTS]}, sizeof(int64_t));
    ck_assert_uint_eq(distinct(&source, _i % 2), TEXTS);
}
END_TEST

static const struct {
    const char *format;
    size_t width;
} fixed_widths[] = {{"S", 2}, {"i", 4}, {"l", 8}, {"w:3", 3}, {"w:100", 100}, {"d:38,0", 16}};

START_TEST(no_byte_past_a_buffer_of_fixed_values_is_read)
{
    enum {
        ROWS = 8192 + 3,
        DIFFERENT = 1000
    };
    size_t width = fixed_widths[_i / 2].width;
    uint8_t *bytes = calloc(ROWS, width);
    for (size_t i = 0; i < ROWS; i++)
        memcpy(bytes + i * width, &(uint16_t){i % DIFFERENT}, sizeof(uint16_t));
    producer source = producer_of(fixed_widths[_i / 2].format, ROWS - 1, 2);
    source.array.offset = 1;
    source.buffers[1] = exact_copy(&source, bytes, ROWS * width);
    free(bytes);
    ck_assert_uint_eq(distinct(&source, _i % 2), DIFFERENT);
}
END_TEST

START_TEST(threads_share_batches_and_release_each_once)
{
    enum {
        ROWS = 300000
    };
    int8_t *numbers = malloc(ROWS);
    for (size_t i = 0; i < ROWS; i++)
        numbers[i] = (int8_t)(i % 100);
    producer source = producer_of("c", _i ? ROWS : 70, 2);
    source.buffers[1] = numbers;
    source.batches = _i ? 2 : 500;
    ck_assert_uint_eq(distinct(&source, 0), _i ? 100 : 70);

    source.batches = 3;
    source.last_code = EIO;
    expect_refusal(&source, HC_IO_FAILED, "its producer failed: the disk is gone");
    ck_assert_int_eq(source.batches, -1);
    free(numbers);
}
END_TEST

START_TEST(a_stream_is_released_after_a_wrong_request)
{
    hc_error error;
    uint64_t estimate;
    producer source = producer_of("l", 0, 2);
    ck_assert_int_eq(count(&source, "by", "absent", &estimate, &error), HC_BAD_INPUT);
    ck_assert_int_eq(count(&source, "shard", "0/2", &estimate, &error), HC_BAD_USAGE);
    hc_sketches *sketches;
    ck_assert_int_eq(hc_count_arrow(&(struct ArrowArrayStream){0}, NULL, &sketches, NULL, &error), HC_BAD_USAGE);
}
END_TEST

/* Each is an array of two over a child or a dictionary of three integers. */
static const struct {
    const char *format;
    int64_t buffers;
    int32_t numbers[8];
    const char *cause;
} damages[] = {
    {"u", 3, {0, 3, 2}, "offsets are out of order"},
    {"u", 3, {-1, 0, 2}, "offsets are out of order"},
    {"u", 2, {0, 1, 2}, "does not fit its schema"},
    {"vu", 3, {20, 0, 0, 0, 0, 0, 0, 0}, "a view lies outside"},
    {"vu", 4, {20, 0, 0, 1 << 20, 0, 0, 0, 0}, "a view lies outside"},
    {"i", 2, {0, 3}, "an index lies outside"},
    {"i", 2, {-1, 0}, "an index lies outside"},
    {"+l", 2, {0, 2, 4}, "a list lies outside"},
    {"+l", 2, {0, 2, 1}, "a list lies outside"},
    {"+w:2", 1, {0}, "a list lies outside"},
    {"tdm", 2, {0, INT32_MAX, 0, 0}, "millions of years"},
    {"w:0", 2, {0}, "cannot be read"},
    {"d:38", 2, {0}, "cannot be read"},
    {"d:38,0,100", 2, {0}, "cannot be read"},
    {"", 2, {0}, "cannot be read"},
};

START_TEST(damaged_arrays_are_refused)
{
    static const int64_t three[] = {24, 2, 3};
    struct ArrowSchema inner_schema = {.format = "l"};
    struct ArrowArray inner = {.length = 3, .n_buffers = 2, .buffers = (const void *[]){NULL, three}};
    struct ArrowSchema *schemas[] = {&inner_schema};
    struct ArrowArray *arrays[] = {&inner};
    producer source = producer_of(damages[_i].format, 2, damages[_i].buffers);
    source.buffers[1] = damages[_i].numbers;
    source.buffers[2] = source.buffers[3] = three;
    source.schema.n_children = source.array.n_children = *damages[_i].format == '+';
    source.schema.children = schemas;
    source.array.children = arrays;
    if (*damages[_i].format == 'i') {
        source.schema.dictionary = &inner_schema;
        source.array.dictionary = &inner;
    }
    expect_refusal(&source, HC_BAD_INPUT, damages[_i].cause);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, no_byte_past_a_buffer_of_texts_is_read, 0, 2 * HC_LENGTH(last_sizes));
    tcase_add_loop_test(tests, no_byte_past_a_buffer_of_fixed_values_is_read, 0, 2 * HC_LENGTH(fixed_widths));
    tcase_add_loop_test(tests, threads_share_batches_and_release_each_once, 0, 2);
    tcase_add_test(tests, a_stream_is_released_after_a_wrong_request);
    tcase_add_loop_test(tests, damaged_arrays_are_refused, 0, HC_LENGTH(damages));
}
