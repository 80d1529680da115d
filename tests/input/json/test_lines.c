/* JSON Lines in any chunks, on any threads and in any shards. */
#include "helpers/check_main.h"
#include "helpers/text_reading.h"

static const char lines[] = "{\"a\":1,\"b\":{\"a rather long key\":\"x\"}}\r\n"
                            "{\"a\":2,\"b\":{\"a rather long kez\":\"y\"}}\n \n"
                            "{\"a\":3,\"b\":{\"a rather long key\":\"cut\n"
                            "{ \"b.a rather long key\" : \"\\u00e9\\n\", \"a\" : null }\r"
                            "\xef\xbb\xbf{\"a\":-4.50e1,\"b\":{}}\n";

START_TEST(rows_are_the_same_at_every_chunk_size)
{
    reading how = {.options.skip_bad_rows = true, .through_pipe = _i};
    /* The third column is the misspelt key. */
    how.unwanted = 1 << 2;
    for (how.options.chunk_size = 1; how.options.chunk_size < sizeof lines; how.options.chunk_size++) {
        outcome got = read_text((hc_view){(const uint8_t *)lines, sizeof lines - 2}, &how);
        ck_assert_msg(got.status == HC_OK, "%s", got.error.message);
        ck_assert_str_eq(got.listing, "1|x/2|-/-|é\n/-4.50e1|-/");
        ck_assert_uint_eq(got.skipped_rows, 1);
    }
}
END_TEST

START_TEST(an_object_that_is_never_closed_is_named_by_its_line_at_every_chunk_size)
{
    hc_view text = hc_view_of("[{\"a\":1},\n\n{\"a\":[[2]\n");
    reading how = {.through_pipe = _i};
    for (how.options.chunk_size = 1; how.options.chunk_size < text.size; how.options.chunk_size++)
        ck_assert_mem_eq(read_text(text, &how).error.message, "t.csv:3: the JSON is cut short", 30);
}
END_TEST

START_TEST(threads_and_shards_agree)
{
    hc_error error;
    hc_buffer text = {0};
    for (unsigned i = 0; i < 3000; i++)
        ASSERT_OK(hc_buffer_print(&text, &error, "{\"a\":%u}\n%s", i, lines));
    reading how = {.options.skip_bad_rows = true, .unaligned = _i};
    outcome whole = read_text(hc_buffer_view(&text), &how);
    ck_assert(whole.status == HC_OK && whole.rows == 15000 && whole.skipped_rows == 3000);
    how.options.threads = 4;
    how.options.chunk_size = 3001;
    outcome pieces = read_in_shards(hc_buffer_view(&text), how, 5);
    ck_assert(outcomes_agree(&whole, &pieces));
    how.options.skip_bad_rows = false;
    ck_assert_mem_eq(read_text(hc_buffer_view(&text), &how).error.message, "t.csv:5: the JSON is cut short", 30);
    hc_buffer_free(&text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rows_are_the_same_at_every_chunk_size, 0, 2);
    tcase_add_loop_test(tests, an_object_that_is_never_closed_is_named_by_its_line_at_every_chunk_size, 0, 2);
    tcase_add_loop_test(tests, threads_and_shards_agree, 0, 2);
}
