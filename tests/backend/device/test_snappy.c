/* The Snappy kernel against the host's decoder, on streams with every form of tag, whole and damaged. */
#include "helpers/device_decoding.h"
#include "input/parquet/encodings/snappy.h"

static const hc_type int64 = {HC_STORED_INT64, HC_MEANS_ITSELF, 8, 0};

static void add_literal(hc_buffer *tags, size_t length, uint64_t *random)
{
    size_t extra = length > 256 ? 2 + random_below(random, 3) : length > 60 ? 1 : random_below(random, 8) == 0;
    append_number(tags, (extra ? 59 + extra : length - 1) << 2, 1);
    append_number(tags, length - 1, extra);
    for (size_t i = 0; i < length; i++)
        append_number(tags, next_random(random), 1);
}

static void add_copy(hc_buffer *tags, size_t length, size_t distance, uint64_t *random)
{
    bool is_short = length >= 4 && length < 12 && distance < 2048;
    size_t extra = is_short ? 1 : distance > UINT16_MAX || random_below(random, 8) == 0 ? 4 : 2;
    append_number(tags, is_short ? distance >> 8 << 5 | (length - 4) << 2 | 1 : (length - 1) << 2 | (1 + extra / 2), 1);
    append_number(tags, distance, extra);
}

static const struct {
    size_t longest_literal;
    size_t longest_copy;
    size_t farthest;
} styles[] = {
    {70, 64, SIZE_MAX},
    {1, 4, 40},   /* as many tags as a tile can hold */
    {3, 64, 3},   /* copies that overlap themselves, in long chains */
    {9000, 8, 99} /* literals that span tiles */
};

static hc_buffer random_stream(size_t size, size_t style, uint64_t *random)
{
    hc_buffer stream = {0};
    append_varint(&stream, size);
    for (size_t made = 0, length; made < size; made += length) {
        bool is_literal = !made || random_below(random, 2);
        length = 1 + random_below(random, is_literal ? styles[style].longest_literal : styles[style].longest_copy);
        length = HC_MIN(length, size - made);
        if (is_literal)
            add_literal(&stream, length, random);
        else
            add_copy(&stream, length, 1 + random_below(random, HC_MIN(made, styles[style].farthest)), random);
    }
    return stream;
}

/* Each stream is a column of its own. Returns how many the host finds damaged, and frees them all. */
static size_t compare_with_the_host(hc_buffer *streams, size_t count, size_t size)
{
    hc_error error;
    decoding run = start_decoding(HC_ID_AUTO);
    for (size_t i = 0; i < count; i++) {
        hc_encoded_page page = {
            .entries = (uint32_t)size / 8, .snappy_size = (uint32_t)streams[i].size, .body_size = (uint32_t)size};
        start_column(&run, int64, 0);
        send_page(&run, page, hc_buffer_view(&streams[i]));
    }
    end_decoding(&run);
    size_t damaged = 0;
    for (size_t i = 0; i < count; i++) {
        expectation expected = {0};
        ASSERT_OK(hc_buffer_reserve(&expected.counters, size + HC_PQ_SNAPPY_SLACK, &error));
        expected.counters.size = size;
        bool is_sound = hc_pq_snappy_expand(hc_buffer_view(&streams[i]), expected.counters.data, size);
        ck_assert_int_eq(run.is_returned[i], !is_sound);
        if (is_sound)
            check_column(&run, i, &expected);
        damaged += !is_sound;
        hc_buffer_free(&expected.counters);
        hc_buffer_free(&streams[i]);
    }
    return damaged;
}

START_TEST(snappy_expands_as_on_the_host)
{
    uint64_t random = (uint64_t)_i;
    size_t size = sized(100000, 5000);
    hc_buffer stream = random_stream(size, (size_t)_i % HC_LENGTH(styles), &random);
    ck_assert_uint_eq(compare_with_the_host(&stream, 1, size), 0);
}
END_TEST

START_TEST(damaged_streams_are_refused_exactly_when_the_host_refuses_them)
{
    uint64_t random = 1;
    hc_buffer streams[200];
    size_t count = sized(HC_LENGTH(streams), 12);
    size_t size = sized(_i ? 6000 : 200, 200);
    for (size_t i = 0; i < count; i++) {
        hc_buffer *stream = &streams[i];
        *stream = random_stream(size, i % HC_LENGTH(styles), &random);
        if (i % 3 == 0)
            stream->size -= 1 + random_below(&random, 5);
        else if (i % 11 == 1)
            append_number(stream, 0xfffffffffc, 1 + random_below(&random, 5)); /* a literal of 4 GiB */
        else
            stream->data[random_below(&random, stream->size)] = (uint8_t)next_random(&random);
    }
    size_t damaged = compare_with_the_host(streams, count, size);
    ck_assert(damaged > count / 3 && damaged < count);
}
END_TEST

void add_snappy_tests(TCase *tests)
{
    add_loop(tests, snappy_expands_as_on_the_host, sized(2 * HC_LENGTH(styles), 2));
    add_loop(tests, damaged_streams_are_refused_exactly_when_the_host_refuses_them, sized(2, 1));
}
