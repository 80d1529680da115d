/* Hexadecimal digits, against printf and isxdigit. */
#include <ctype.h>
#include <stdio.h>

#include "base/text/hex.h"
#include "helpers/check_main.h"

enum {
    LONGEST = 300
};

START_TEST(bytes_of_any_length_come_back_from_either_letter_case)
{
    uint8_t bytes[LONGEST + HC_PADDING] = {0};
    char wanted[2 * LONGEST + 1];
    for (size_t i = 0; i < LONGEST; i++) {
        bytes[i] = (uint8_t)(37 * i);
        snprintf(wanted + 2 * i, sizeof "ff", "%02x", bytes[i]);
    }
    for (size_t size = 0; size <= LONGEST; size++) {
        uint8_t digits[2 * LONGEST + HC_PADDING];
        uint8_t again[LONGEST + HC_PADDING];
        hc_hex_encode((hc_view){bytes, size}, digits);
        ck_assert(memcmp(digits, wanted, 2 * size) == 0);
        for (size_t i = 0; i < 2 * size; i += 3)
            digits[i] = (uint8_t)toupper(digits[i]);
        hc_hex_decode((hc_view){digits, 2 * size}, again);
        ck_assert(memcmp(again, bytes, size) == 0);
    }
}
END_TEST

START_TEST(any_other_byte_is_found_in_any_place)
{
    uint8_t text[40];
    for (size_t place = 0; place < sizeof text; place++)
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            memset(text, 'c', sizeof text);
            text[place] = (uint8_t)byte;
            if (hc_is_hex((hc_view){text, sizeof text}) != (isxdigit(byte) != 0) || !hc_is_hex((hc_view){text, place}))
                ck_abort_msg("byte %d at %zu", byte, place);
        }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, bytes_of_any_length_come_back_from_either_letter_case);
    tcase_add_test(tests, any_other_byte_is_found_in_any_place);
}
