/* JSON's grammar, and walking a document. */
#include "base/text/json.h"
#include "base/text/json_tokens.h"
#include "helpers/check_main.h"

static hc_json parse(const char *text)
{
    hc_error error;
    hc_json root;
    ASSERT_OK(hc_json_parse(hc_view_of(text), &root, &error));
    return root;
}

static hc_error fault_of(hc_view text)
{
    hc_error error;
    hc_json root;
    ck_assert_msg(hc_json_parse(text, &root, &error) == HC_BAD_INPUT, "%s", hc_show(text).text);
    return error;
}

static void assert_text(hc_json value, const char *wanted)
{
    hc_error error;
    hc_buffer text = {0};
    ASSERT_OK(hc_json_append_text(value, &text, &error));
    ck_assert_str_eq((const char *)text.data, wanted);
    hc_buffer_free(&text);
}

START_TEST(what_the_grammar_forbids_is_refused)
{
    static const char *const texts[] = {
        "",         " ",          "{",     "[1,]",  "[,1]",  "[1 2]",     "[1}",       "{\"a\"}",   "{\"a\":}",
        "{a:1}",    "{\"a\":1,}", "{,}",   "01",    "-",     "1.",        ".5",        "+1",        "1e",
        "1e+",      "NaN",        "tru",   "nulll", "'a'",   "\"a",       "\"\\x41\"", "\"\\u12\"", "\"\\u12g4\"",
        "\"a\tb\"", "{} {}",      "[[]]]", "\f1",   "{1:2}", "[\"a\":1]", "[{},]",     "12345678x",
    };
    for (size_t i = 0; i < HC_LENGTH(texts); i++)
        fault_of(hc_view_of(texts[i]));
    fault_of((hc_view){(const uint8_t *)"1\0", 2});
    ck_assert_str_eq(fault_of(hc_view_of("[1, x]")).message, "the JSON is not valid at byte 5: x]");
    ck_assert_str_eq(fault_of(hc_view_of("[1, \"x")).message, "the JSON is cut short");
}
END_TEST

START_TEST(every_byte_is_judged_alike_at_every_place_in_a_string_or_a_number)
{
    hc_error error;
    hc_json root;
    for (size_t place = 2; place < 38; place++) {
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
            uint8_t text[40];
            memset(text, '7', sizeof text);
            text[place] = (uint8_t)byte;
            bool valid = hc_json_parse((hc_view){text, sizeof text}, &root, &error) == HC_OK;
            ck_assert(valid == (byte && strchr("0123456789.eE", (int)byte)));
            text[0] = text[sizeof text - 1] = '"';
            valid = hc_json_parse((hc_view){text, sizeof text}, &root, &error) == HC_OK;
            ck_assert(valid == (byte >= ' ' && byte != '"' && byte != '\\'));
        }
    }
}
END_TEST

START_TEST(nesting_has_a_limit)
{
    char text[2 * HC_JSON_MOST_DEPTH + 3] = "";
    memset(text, '[', HC_JSON_MOST_DEPTH + 1);
    memset(text + HC_JSON_MOST_DEPTH + 1, ']', HC_JSON_MOST_DEPTH + 1);
    ck_assert_ptr_nonnull(strstr(fault_of(hc_view_of(text)).message, "deeper than the limit of 200"));
    text[strlen(text) - 1] = 0;
    ck_assert_int_eq(hc_json_kind_of(parse(text + 1)), HC_JSON_ARRAY);
}
END_TEST

START_TEST(members_and_elements_are_found)
{
    hc_json root = parse(" {\"x\": {\"id\": 1}, \"\\u0069d\" : [ 1 , {} , [ ], \"]\", null, true ] ,\r\n\"e\": { } } ");
    static const hc_json_kind kinds[] = {HC_JSON_NUMBER, HC_JSON_OBJECT, HC_JSON_ARRAY,
                                         HC_JSON_STRING, HC_JSON_NULL,   HC_JSON_TRUE};
    size_t count = 0;
    for (hc_json_item item = {0}; hc_json_next(hc_json_member(root, "id"), &item); count++)
        ck_assert(count < HC_LENGTH(kinds) && hc_json_kind_of(item.value) == kinds[count]);
    ck_assert_uint_eq(count, HC_LENGTH(kinds));
    assert_text(hc_json_member(hc_json_member(root, "x"), "id"), "1");
    ck_assert(!hc_json_next(hc_json_member(root, "e"), &(hc_json_item){0}));
    ck_assert_int_eq(hc_json_kind_of(hc_json_member(hc_json_member(root, "i"), "id")), HC_JSON_ABSENT);
    assert_text(hc_json_member(root, "idd"), "");
}
END_TEST

START_TEST(numbers_keep_their_digits)
{
    int64_t number;
    ck_assert(hc_json_integer(parse("-9223372036854775808"), &number) && number == INT64_MIN);
    ck_assert(hc_json_integer(parse("9223372036854775807"), &number) && number == INT64_MAX);
    ck_assert(!hc_json_integer(parse("9223372036854775808"), &number));
    ck_assert(!hc_json_integer(parse("1.5"), &number) && !hc_json_integer(parse("\"1\""), &number));
    assert_text(parse("123456789012345678901234567890.50E+999"), "123456789012345678901234567890.50E+999");
}
END_TEST

START_TEST(escapes_are_undone)
{
    static const char *const pairs[][2] = {
        {"\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\/\b\f\n\r\t"},
        {"\"a\\u007F\\u0080\\u00e9\\u20AC\\ud83d\\ude00z\"", "a\x7f\xc2\x80é€😀z"},
        {"\"\\ud83d\\u0041\\ude00\"", "\355\240\275A\355\270\200"},
    };
    for (size_t i = 0; i < HC_LENGTH(pairs); i++) {
        assert_text(parse(pairs[i][0]), pairs[i][1]);
        ck_assert(hc_json_equals(parse(pairs[i][0]), pairs[i][1]) && !hc_json_equals(parse(pairs[i][0]), "a"));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, what_the_grammar_forbids_is_refused);
    tcase_add_test(tests, every_byte_is_judged_alike_at_every_place_in_a_string_or_a_number);
    tcase_add_test(tests, nesting_has_a_limit);
    tcase_add_test(tests, members_and_elements_are_found);
    tcase_add_test(tests, numbers_keep_their_digits);
    tcase_add_test(tests, escapes_are_undone);
}
