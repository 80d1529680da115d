/* What each way of writing a row means. */
#include "helpers/check_main.h"
#include "helpers/text_reading.h"
#include "input/csv/rows/grammar.h"

static const char *const null_texts[] = {"NULL", "n/a"};

static const struct {
    const char *text;
    const char *rows;
    hc_read_options options;
} readable[] = {
    {"a,b\n1,2\n3,4", "1|2/3|4/", {0}},
    {"a,b\r\n1,2\r3,4\n\n\r\n  \n5,6\r\r\n", "1|2/3|4/5|6/", {0}},
    {"a,b\n\"x,\r\ny\",\"say \"\"hi\"\"\"\n", "x,\r\ny|say \"hi\"/", {0}},
    {"a,b\n 1 ,  \" 2 \"  \n", "1| 2 /", {0}},
    {"a,b\n12\" screen,x\"\"y\n\"\"\"\",\"\"\"\"\"\"\n", "12\" screen|x\"\"y/\"|\"\"/", {0}},
    {"a,b,c,d\n,\"\",\\N,\"\\N\"\n", "-|-|-|\\N/", {0}},
    {"a\n1,200\n \n\"\"\n\\N\nx;y\n", "1,200/-/-/x;y/", {0}},
    {"a,b\n1,2,\n3,4,,\"\", \n", "1|2/3|4/", {0}},
    {"a,b,\n1,2,\n3,4\n", "1|2/3|4/", {0}},
    {"a,b,\n1,2,x\n", "1|2|x/", {0}},
    {"a;\"b,c,d\"\n1,5;2\n", "1,5|2/", {0}},
    {"a\tb, c\td\n1\t\t3\n", "1|-|3/", {0}},
    {"\xef\xbb\xbfsep=|\r\na,x|b,y\r\n1,2|3\r\n", "1,2|3/", {0}},
    {"a,b\n1,2\na,b\n\xef\xbb\xbf"
     "a,b\na,bb\n",
     "1|2/a|bb/",
     {0}},
    {"7\n8\n7\n", "7/8/7/", {0}},
    {"1,2\n3,4\n", "1|2/3|4/", {.no_header = true}},
    {"\"a title\r\n\r\n\r\na,b\r\n1,2\r\n", "1|2/", {.skip_rows = 1}},
    {"a b\n1 \"2 3\"\n \n", "1|2 3/", {.delimiter = ' '}},
    {"a,b\nNULL,\"n/a\"\nnull, NULL \n", "-|-/-|-/", {.null_texts = null_texts, .null_text_count = 2}},
    {"a,b\n\"x\\\",\\\\\",y\\,z\\\nw\n\\\\N,\\N\nc:\\d,\\\"q\n", "x\",\\|y,z\nw/\\N|-/c:\\d|\"q/", {.escape = '\\'}},
    {"a,b\n1\n\"2\"x,3\n4,5\n6,7,8", "4|5/", {.skip_bad_rows = true}},
};

static const struct {
    const char *text;
    const char *message;
    hc_read_options options;
} unreadable[] = {
    {"a,b\n1,2\n1,2,3\n", "t.csv:3: 3 fields, but the header has 2: 1,2,3", {0}},
    {"a,b\r\n\"1\r\n\r\",2\r\n\r\n1", "t.csv:6: 1 field, but the header has 2", {0}},
    {"a,b\n\"1\",\"2\" \"3\"\n", "t.csv:2: text follows the closing quote of field 2", {0}},
    {"a,b\n1,2\n3,\"4\n5,6\n", "t.csv:3: a quote opens in this row and is never closed", {.skip_bad_rows = true}},
    {"\n\"a,b\n1,2\n", "t.csv:2: a quote opens in this row and is never closed", {0}},
    {"\"a\"b,c\n1,\"2\"\n", "t.csv:1: text follows the closing quote of field 1", {0}},
    {"a\nx\\", "t.csv:2: the file ends with the escape character", {.escape = '\\'}},
    {"x,b;c\n", "t.csv:1: the separator could be comma or semicolon", {0}},
};

/* The same at each chunk size, so with a border after every byte. */
static void expect_everywhere(const char *text, hc_read_options options, const char *rows, const char *message)
{
    reading how = {.options = options};
    for (how.options.isa = 0; how.options.isa <= hc_best_isa(); how.options.isa++) {
        for (size_t turn = 2; turn < 2 * strlen(text) + 4; turn++) {
            how.options.chunk_size = turn / 2;
            how.through_pipe = turn % 2;
            outcome got = read_text(hc_view_of(text), &how);
            ck_assert_msg(got.status == (rows ? HC_OK : HC_BAD_INPUT), "%s: %s", text, got.error.message);
            if (rows)
                ck_assert_str_eq(got.listing, rows);
            else
                ck_assert_msg(strstr(got.error.message, message) == got.error.message, "%s", got.error.message);
        }
    }
}

START_TEST(each_spelling_gives_its_values)
{
    expect_everywhere(readable[_i].text, readable[_i].options, readable[_i].rows, NULL);
}
END_TEST

START_TEST(each_fault_is_named_with_its_line)
{
    expect_everywhere(unreadable[_i].text, unreadable[_i].options, NULL, unreadable[_i].message);
}
END_TEST

START_TEST(leaping_between_quotes_ends_in_the_state_of_single_steps)
{
    uint64_t random = 1;
    for (unsigned trial = 0; trial < 20000; trial++) {
        hc_read_options options = {.escape = trial % 2 ? '\\' : 0, .comment = trial % 5 ? 0 : 'a'};
        hc_csv_dialect dialect = hc_csv_dialect_of(&options, trial % 3 ? ',' : ' ');
        uint8_t text[12];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (uint8_t) "aa  ,\n\"\\"[next_random(&random) % 8];
        hc_csv_state start = next_random(&random) % HC_CSV_STATE_COUNT;
        hc_csv_state stepped = start;
        for (size_t i = 0; i < sizeof text; i++)
            hc_csv_finish_row(&dialect, &stepped, (hc_view){text + i, 1});
        if (hc_csv_advance(&dialect, start, (hc_view){text, sizeof text}) != stepped)
            ck_abort_msg("trial %u", trial);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_spelling_gives_its_values, 0, HC_LENGTH(readable));
    tcase_add_loop_test(tests, each_fault_is_named_with_its_line, 0, HC_LENGTH(unreadable));
    tcase_add_test(tests, leaping_between_quotes_ends_in_the_state_of_single_steps);
}
