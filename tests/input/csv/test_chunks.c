/* The vector scanner, chunks, threads and shards, against the state machine. */
#include <stdlib.h>

#include "helpers/check_main.h"
#include "helpers/text_reading.h"
#include "input/csv/rows/grammar.h"

static void append(hc_buffer *text, const char *piece, size_t times)
{
    hc_error error;
    size_t size = strlen(piece);
    if (hc_buffer_reserve(text, text->size + size * times, &error) != HC_OK)
        abort();
    uint8_t *start = text->data + text->size;
    text->size += size * times;
    memcpy(start, piece, times ? size : 0);
    for (size_t done = size; done < size * times; done *= 2)
        memcpy(start + done, start, HC_MIN(done, size * times - done));
}

#define PICK(choices, limit) (choices)[next_random(random) % HC_MIN((size_t)(limit), HC_LENGTH(choices))]

/* The higher `variety`, the odder the fields; the last ones make rows bad. */
static hc_buffer random_table(uint64_t *random, size_t rows, size_t variety)
{
    static const char *const fields[] = {"7",
                                         "8",
                                         "NaN",
                                         "",
                                         "a longer text with spaces",
                                         "\"quoted\"",
                                         "NULL",
                                         "NA",
                                         "\"\"",
                                         "\"a,b\"",
                                         "\"x\n1,2,3\n\"",
                                         "\"\"\"\"",
                                         "12\" wide",
                                         "  \"padded\"  ",
                                         " left",
                                         "right ",
                                         "\\N",
                                         "\",\"",
                                         "\"\n\"",
                                         "a\"\"",
                                         "\"\r\n\"\"\r\"",
                                         "a\\b",
                                         "\"a\\\\\"",
                                         "\"a\\\"\"",
                                         "a\\,b",
                                         "\"bad\"ly",
                                         "\"a\" \"",
                                         "\"",
                                         ",",
                                         "\n",
                                         "\\"};
    static const char *const line_ends[] = {"\n", "\r\n", "\r", ",\n", "\n\n", "\n \n"};
    static const char *const non_rows[] = {",,\n",   "# x\n",     "(2 rows),,\n", "Total,,7\n",
                                           ",Sum\n", "a Total\n", ",,\"Total\"\n"};
    /* The first of each is the header, and all may come later. */
    static const char *const headers[][4] = {
        {"a", "A", "\"a\"", "a "},
        {"a,b", "b,a", "\xef\xbb\xbf\x61,b", "a,b,"},
        {"id,b,page", "\"ID\", \"b\",\"page\"", "\xef\xbb\xbf\"id\",b,Page", "id,page,b"},
    };
    hc_buffer text = {0};
    size_t columns = 1 + next_random(random) % HC_LENGTH(headers);
    for (size_t row = 0; row < rows; row++) {
        if (row == 0 || next_random(random) % 200 == 0) {
            append(&text, headers[columns - 1][row ? next_random(random) % HC_LENGTH(*headers) : 0], 1);
            append(&text, "\n", 1);
        }
        append(&text, PICK(non_rows, SIZE_MAX), variety % 2 && next_random(random) % 300 == 0);
        for (size_t column = 0; column < columns; column++) {
            append(&text, " ", variety > 9 && next_random(random) % 50 == 0 ? next_random(random) % 140 : 0);
            append(&text, PICK(fields, variety), 1);
            append(&text, " ", variety > 9 && next_random(random) % 50 == 0 ? next_random(random) % 140 : 0);
            append(&text, column + 1 < columns ? "," : PICK(line_ends, variety), 1);
        }
    }
    text.size -= next_random(random) % 2;
    if (variety > 9 && next_random(random) % 4 == 0) {
        append(&text, "\x1a", 1);
        text.data[text.size - 1] *= next_random(random) % 2; /* or a zero */
    }
    return text;
}

static hc_read_options random_options(uint64_t *random, hc_buffer text)
{
    uint64_t bits = next_random(random);
    /* A stream shows zeros in its footer only after the faults above them. */
    bool has_footer = bits % 5 == 0 && !memchr(text.data, 0, text.size);
    return (hc_read_options){.escape = bits % 4 ? 0 : '\\',
                             .skip_bad_rows = bits & 4,
                             .no_header = bits % 7 == 0,
                             .comment = bits % 3 ? 0 : '7',
                             .no_quote = bits % 11 == 0,
                             .skip_footer = has_footer ? bits >> 62 : 0};
}

static void expect_agreement(const outcome *plain, outcome other, int seed)
{
    if (!outcomes_agree(plain, &other))
        ck_abort_msg("seed %d: %ju rows, not %ju; \"%s\", not \"%s\"", seed, (uintmax_t)other.rows,
                     (uintmax_t)plain->rows, other.error.message, plain->error.message);
}

START_TEST(every_instruction_set_agrees_at_every_chunk_size)
{
    for (int seed = 0; seed < 90; seed++) {
        uint64_t random = (uint64_t)seed;
        hc_buffer text = random_table(&random, 12, 1 + (size_t)seed % 30);
        reading how = {.options = random_options(&random, text), .unwanted = next_random(&random) % 8};
        outcome plain = read_plainly(hc_buffer_view(&text), &how);
        for (how.options.chunk_size = 1; how.options.chunk_size <= text.size; how.options.chunk_size++) {
            how.options.isa = how.options.chunk_size % (hc_best_isa() + 1);
            how.through_pipe = next_random(&random) % 2;
            expect_agreement(&plain, read_text(hc_buffer_view(&text), &how), seed);
        }
        hc_buffer_free(&text);
    }
}
END_TEST

START_TEST(threads_and_shards_agree_on_long_tables)
{
    for (int seed = 0; seed < 30; seed++) {
        uint64_t random = (uint64_t)seed;
        hc_buffer text = random_table(&random, 9000, 1 + (size_t)seed);
        reading how = {
            .options = random_options(&random, text), .unwanted = next_random(&random) % 8, .unaligned = seed % 2};
        outcome plain = read_plainly(hc_buffer_view(&text), &how);
        for (how.options.isa = 0; how.options.isa < hc_best_isa(); how.options.isa++)
            expect_agreement(&plain, read_text(hc_buffer_view(&text), &how), seed);
        expect_agreement(&plain, read_in_shards(hc_buffer_view(&text), how, 2 + (uint64_t)seed % 5), seed);
        how.options.threads = 4;
        how.options.chunk_size = 2000 + next_random(&random) % 9000;
        how.through_pipe = seed % 3 == 0;
        expect_agreement(&plain, read_text(hc_buffer_view(&text), &how), seed);
        hc_buffer_free(&text);
    }
}
END_TEST

/* Each reads as a fine table from inside its quotes too, so nothing near a border tells the state. */
START_TEST(text_that_is_valid_either_way_is_not_misread)
{
    static const char *const repeated[] = {"\"\n\"\n", "\"\"\n", "1\n"};
    hc_buffer text = {0};
    append(&text, "id\n\"", 1);
    append(&text, repeated[_i], _i ? 100000 : 0);
    append(&text, "\"\n", 1);
    append(&text, repeated[_i], 50000);
    reading how = {.options = {.isa = hc_best_isa(), .threads = 3, .chunk_size = 30001}, .unaligned = true};
    outcome plain = read_plainly(hc_buffer_view(&text), &how);
    ck_assert_uint_eq(plain.rows, 50001);
    expect_agreement(&plain, read_text(hc_buffer_view(&text), &how), _i);
    expect_agreement(&plain, read_in_shards(hc_buffer_view(&text), how, 7), _i);
    hc_buffer_free(&text);
}
END_TEST

START_TEST(rows_longer_than_a_strip_are_read)
{
    hc_buffer text = {0};
    append(&text, "a,b\n", 1);
    for (size_t size = 1000; size < 200000; size *= 3) {
        append(&text, "1,\"", 1);
        append(&text, "x\"\",\n", size);
        append(&text, "\"\n2,3\n", 1);
    }
    reading how = {.options = {.isa = hc_best_isa(), .chunk_size = 1 << 20}};
    outcome plain = read_plainly(hc_buffer_view(&text), &how);
    ck_assert_uint_eq(plain.rows, 10);
    expect_agreement(&plain, read_text(hc_buffer_view(&text), &how), 0);
    hc_buffer_free(&text);
}
END_TEST

START_TEST(a_row_that_the_sink_refuses_is_named_by_its_line)
{
    hc_buffer text = {0};
    append(&text, "a,b\r\n", 1);
    append(&text, "\"1\n\",\r\n\r\n", 10000);
    append(&text, "2,wrong\r\n3,4\r\n", 1);
    static const size_t chunk_sizes[] = {0, 1001, 90008, 90003};
    for (size_t i = 0; i < 2 * HC_LENGTH(chunk_sizes); i++) {
        reading how = {.options.chunk_size = chunk_sizes[i / 2], .through_pipe = i % 2, .refused_value = "wrong"};
        outcome got = read_text(hc_buffer_view(&text), &how);
        ck_assert_str_eq(got.error.message, "t.csv:30002: refused");
    }
    hc_buffer_free(&text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_instruction_set_agrees_at_every_chunk_size);
    tcase_add_test(tests, threads_and_shards_agree_on_long_tables);
    tcase_add_loop_test(tests, text_that_is_valid_either_way_is_not_misread, 0, 3);
    tcase_add_test(tests, rows_longer_than_a_strip_are_read);
    tcase_add_test(tests, a_row_that_the_sink_refuses_is_named_by_its_line);
}
