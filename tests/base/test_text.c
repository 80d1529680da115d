/* Numbers, names and messages made from untrusted bytes. */
#include <locale.h>
#include <wchar.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/text/text.h"
#include "base/text/utf8.h"
#include "helpers/check_main.h"

START_TEST(varints_come_back_and_fail_when_cut)
{
    hc_error error;
    for (unsigned bits = 0; bits <= 64; bits++) {
        uint64_t value = bits ? UINT64_MAX >> (64 - bits) : 0;
        uint64_t found;
        hc_buffer bytes = {0};
        ASSERT_OK(hc_buffer_append_varint(&bytes, value, &error));
        hc_view cursor = hc_buffer_view(&bytes);
        ASSERT_OK(hc_take_shortest_varint(&cursor, &found, &error));
        ck_assert(found == value && cursor.size == 0 && bytes.size == HC_MAX((bits + 6) / 7, 1));
        ck_assert_int_eq(hc_take_varint(&(hc_view){bytes.data, bytes.size - 1}, &found, &error), HC_BAD_INPUT);
        hc_buffer_free(&bytes);
    }
}
END_TEST

START_TEST(varints_that_are_too_wide_or_padded_are_refused)
{
    hc_error error;
    uint64_t found;
    hc_view wide = hc_view_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02");
    ck_assert_int_eq(hc_take_varint(&wide, &found, &error), HC_BAD_INPUT);
    ck_assert_int_eq(hc_take_shortest_varint(&(hc_view){(const uint8_t *)"\x81", 2}, &found, &error), HC_BAD_INPUT);
}
END_TEST

START_TEST(numbers_are_parsed_whole_or_not_at_all)
{
    uint64_t count;
    double real;
    ck_assert(hc_parse_count(hc_view_of("18446744073709551615"), &count) && count == UINT64_MAX);
    ck_assert(hc_parse_real(hc_view_of("-1.5e2"), &real) && real == -150);
    const char *const no_counts[] = {"", "18446744073709551616", "-1", "+1", "1 ", "1.0"};
    for (size_t i = 0; i < HC_LENGTH(no_counts); i++)
        ck_assert_msg(!hc_parse_count(hc_view_of(no_counts[i]), &count), "'%s'", no_counts[i]);
    const char *const no_reals[] = {"", "1,5", "nan", "inf", "0x10", " 1", "1e", "-", "1-2"};
    for (size_t i = 0; i < HC_LENGTH(no_reals); i++)
        ck_assert_msg(!hc_parse_real(hc_view_of(no_reals[i]), &real), "'%s'", no_reals[i]);
}
END_TEST

START_TEST(an_exact_name_wins_and_loose_ones_are_counted)
{
    const hc_view names[] = {hc_view_of("ID"), hc_view_of("id"), hc_view_of(" Page ")};
    size_t index;
    ck_assert(hc_match_name(hc_view_of("id"), names, 3, &index) == 1 && index == 1);
    ck_assert(hc_match_name(hc_view_of("page"), names, 3, &index) == 1 && index == 2);
    ck_assert_uint_eq(hc_match_name(hc_view_of("Id"), names, 3, &index), 2);
    ck_assert_uint_eq(hc_match_name(hc_view_of("pag"), names, 3, &index), 0);
}
END_TEST

static size_t printable_length_by_libc(const uint8_t *bytes, size_t size)
{
    wchar_t code;
    size_t length = mbrtowc(&code, (const char *)bytes, size, &(mbstate_t){0});
    return length <= size && !hc_is_control_code((uint32_t)code) && code <= 0x10ffff ? length : 0;
}

START_TEST(printable_characters_are_those_of_libc)
{
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    uint64_t seed = 1;
    for (unsigned start = 0; start < 8 << 16; start++) {
        uint64_t random = next_random(&seed);
        uint8_t bytes[] = {start >> 8 & 0xff, start & 0xff, 0x70 + random % 0x60, 0x70 + (random >> 32) % 0x60};
        size_t size = 1 + (start >> 16) % 4;
        if (hc_printable_length(bytes, size) != printable_length_by_libc(bytes, size))
            ck_abort_msg("%zu bytes of %08x", size, hc_load_be32(bytes));
    }
}
END_TEST

START_TEST(messages_escape_and_cut_what_they_show)
{
    ck_assert_str_eq(hc_show(hc_view_of("\xc3\xa9\x1b\xff")).text, "\xc3\xa9\\x1b\\xff");
    char noise[5000] = "";
    memset(noise, '\n', sizeof noise - 1);
    hc_shown shown = hc_show_name(noise);
    ck_assert_str_eq(shown.text + strlen(shown.text) - 7, "\\x0a...");

    hc_error error;
    hc_error_set(&error, "%s", noise);
    hc_error_prepend(&error, "place: ");
    hc_error_append(&error, "more");
    ck_assert_uint_eq(strlen(error.message), sizeof error.message - 1);
    ck_assert_mem_eq(error.message, "place: \n", 8);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, varints_come_back_and_fail_when_cut);
    tcase_add_test(tests, varints_that_are_too_wide_or_padded_are_refused);
    tcase_add_test(tests, numbers_are_parsed_whole_or_not_at_all);
    tcase_add_test(tests, an_exact_name_wins_and_loose_ones_are_counted);
    tcase_add_test(tests, printable_characters_are_those_of_libc);
    tcase_add_test(tests, messages_escape_and_cut_what_they_show);
}
