/* The rules of docs/identity.md, value by value. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <xxhash.h>

#include "helpers/check_main.h"
#include "id/identity.h"
#include "kernels/hash.h"

#define TYPE(storage, meaning, width, scale) ((hc_type){HC_STORED_##storage, HC_MEANS_##meaning, width, scale})

typedef struct {
    uint64_t counter;
    bool is_rounded;
    uint8_t form[16]; /* its start */
    char label[400];
} judged;

static judged judge_by(hc_id_rule rule, hc_type type, const void *value)
{
    hc_error error;
    _Alignas(hc_view) uint8_t padded[256] = {0};
    memcpy(padded, value, type.width);
    hc_identifier identifier = {.rule = rule};
    hc_values values = {type, padded, 1};
    uint64_t space;
    const void *counters;
    ASSERT_OK(hc_id_counters(&identifier, &values, &space, &counters, &error));
    judged id = {.counter = hc_load_le64(counters)};
    hc_identifier strict = {.rule = rule, .refuses_rounded = true};
    id.is_rounded = hc_id_counters(&strict, &values, &space, &counters, &error) == HC_BAD_INPUT;
    hc_identifier_free(&strict);
    hc_buffer form = {0};
    hc_buffer label = {0};
    ASSERT_OK(hc_id_append_form(&identifier, &values, 0, &form, &error));
    ck_assert(hc_id_form_is_valid(hc_buffer_view(&form)));
    ck_assert_uint_eq(hc_id_form_counter(hc_buffer_view(&form)), id.counter);
    ASSERT_OK(hc_id_append_label(hc_buffer_view(&form), &label, &error));
    memcpy(id.form, form.data, HC_MIN(form.size, sizeof id.form));
    snprintf(id.label, sizeof id.label, "%.*s", (int)label.size, (const char *)label.data);
    hc_buffer_free(&form);
    hc_buffer_free(&label);
    hc_identifier_free(&identifier);
    return id;
}

static judged judge(hc_type type, const void *value)
{
    return judge_by(HC_ID_AUTO, type, value);
}

static judged text_by(hc_id_rule rule, const char *text)
{
    char padded[512] = {0};
    snprintf(padded, sizeof padded - HC_PADDING, "%s", text);
    hc_view view = hc_view_of(padded);
    return judge_by(rule, HC_TYPE_TEXT, &view);
}

static judged real(double number)
{
    return judge(TYPE(DOUBLE, ITSELF, 8, 0), &number);
}

static judged number(hc_type type, int64_t value)
{
    return judge(type, &value);
}

static void assert_is(judged id, const char *spelling)
{
    ck_assert_str_eq(id.label, spelling);
    ck_assert_uint_eq(id.counter, text_by(HC_ID_TEXT, spelling).counter);
}

START_TEST(the_published_hashes_hold)
{
    ck_assert_uint_eq(hc_philox(text_by(HC_ID_AUTO, "42").counter, 0), 0x48b7c649ba9696bd);
    ck_assert_uint_eq(hc_philox(text_by(HC_ID_AUTO, "abc").counter, 0), 0x20610619d3238216);
}
END_TEST

START_TEST(floats_times_and_tuples_hash_as_specified)
{
    ck_assert_uint_eq(real(1.5).counter, XXH64("\xbf\xf8\0\0\0\0\0\0", 8, 2));
    ck_assert_uint_eq(real(-NAN).counter, XXH64("\xff\xf8\0\0\0\0\0\0", 8, 2));
    ck_assert_uint_eq(number(TYPE(INT64, TIMESTAMP, 8, 9), 1000000002).counter,
                      XXH64("\x80\0\0\0\0\0\0\1\0\0\0\2", 12, 3));
    ck_assert_uint_eq(number(TYPE(INT64, TIME, 8, 9), 1000000002).counter, XXH64("\x80\0\0\0\0\0\0\1\0\0\0\2", 12, 4));
    const uint64_t parts[] = {1, 2};
    uint64_t counter;
    hc_id_tuple_counters(HC_ISA_PORTABLE, parts, 1, 2, 1, &counter);
    ck_assert_uint_eq(counter, XXH64("\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0", 16, 6));
    hc_id_tuple_counters(HC_ISA_PORTABLE, parts, 1, 1, 1, &counter);
    ck_assert_uint_eq(counter, 1);
    const uint64_t longer[] = {1, 2, 3, 4, 5};
    for (size_t count = 3; count <= HC_LENGTH(longer); count++) {
        hc_id_tuple_counters(HC_ISA_PORTABLE, longer, 1, count, 1, &counter);
        ck_assert_uint_eq(counter, XXH64(longer, count * sizeof *longer, 6));
    }
}
END_TEST

START_TEST(whole_numbers_in_text_fold_to_their_digits)
{
    ck_assert_uint_eq(text_by(HC_ID_AUTO, "0.0").counter, 0);
    ck_assert_uint_eq(text_by(HC_ID_AUTO, "420.000").counter, 420);
    ck_assert_uint_eq(text_by(HC_ID_AUTO, "-1").counter, UINT64_MAX);
    ck_assert_uint_eq(text_by(HC_ID_AUTO, "9223372036854775807").counter, INT64_MAX);
    ck_assert_uint_eq(text_by(HC_ID_AUTO, "-9223372036854775808.0").counter, (uint64_t)INT64_MIN);
    assert_is(text_by(HC_ID_AUTO, "123456789012345678901234567890.00"), "123456789012345678901234567890");
}
END_TEST

START_TEST(other_text_is_its_bytes)
{
    const char *texts[] = {"",
                           "-",
                           ".",
                           ".0",
                           "-.0",
                           "042",
                           "00",
                           "042.0",
                           "+42",
                           "-0",
                           "-0.0",
                           "42.",
                           "42.10",
                           "4.2.0",
                           "1e3",
                           "1,200",
                           " 42",
                           "42 ",
                           "--1",
                           "9223372036854775808",
                           "-9223372036854775809",
                           "18446744073709551658",
                           "TRUE",
                           "123E4567-E89B-12D3-A456-42661417400G",
                           "123E4567E-89B-12D3-A456-426614174000",
                           "123E4567E89B12D3A456426614174000"};
    for (size_t i = 0; i < HC_LENGTH(texts); i++) {
        judged id = text_by(HC_ID_AUTO, texts[i]);
        ck_assert_str_eq(id.label, texts[i]);
        ck_assert_uint_eq(id.counter, XXH64(texts[i], strlen(texts[i]), 0));
    }
}
END_TEST

START_TEST(a_uuid_is_its_lower_case_text)
{
    const char *lower = "123e4567-e89b-12d3-a456-42661417af00";
    const char *bytes = "\x12\x3e\x45\x67\xe8\x9b\x12\xd3\xa4\x56\x42\x66\x14\x17\xaf\x00";
    assert_is(text_by(HC_ID_AUTO, "123E4567-e89B-12D3-A456-42661417AF00"), lower);
    assert_is(judge(TYPE(FIXED, ITSELF, 36, 0), "123E4567-E89B-12D3-A456-42661417AF00"), lower);
    assert_is(judge(TYPE(FIXED, UUID, 16, 0), bytes), lower);
    assert_is(judge_by(HC_ID_TEXT, TYPE(FIXED, UUID, 16, 0), bytes), lower);
    ck_assert_uint_eq(judge(TYPE(FIXED, ITSELF, 16, 0), bytes).counter, XXH64(bytes, 16, 0));
}
END_TEST

START_TEST(the_text_rule_folds_no_text)
{
    ck_assert_uint_eq(text_by(HC_ID_TEXT, "42").counter, 42);
    ck_assert_uint_eq(text_by(HC_ID_TEXT, "42.0").counter, XXH64("42.0", 4, 0));
    const char *upper = "123E4567-E89B-12D3-A456-42661417AF00";
    ck_assert_uint_eq(text_by(HC_ID_TEXT, upper).counter, XXH64(upper, 36, 0));
}
END_TEST

START_TEST(integers_of_each_type_are_their_digits)
{
    assert_is(number(TYPE(INT32, ITSELF, 4, 0), -1), "-1");
    assert_is(number(TYPE(INT64, ITSELF, 8, 0), INT64_MIN), "-9223372036854775808");
    assert_is(number(TYPE(INT32, UNSIGNED, 4, 0), -1), "4294967295");
    assert_is(number(TYPE(INT64, UNSIGNED, 8, 0), INT64_MAX), "9223372036854775807");
    assert_is(number(TYPE(INT64, UNSIGNED, 8, 0), INT64_MIN), "9223372036854775808");
    assert_is(number(TYPE(INT64, UNSIGNED, 8, 0), -1), "18446744073709551615");
    assert_is(number(TYPE(BOOLEAN, ITSELF, 1, 0), 1), "true");
    assert_is(number(TYPE(BOOLEAN, ITSELF, 1, 0), 0), "false");
}
END_TEST

START_TEST(whole_doubles_are_their_exact_digits)
{
    assert_is(real(-0.0), "0");
    assert_is(real(-0x1p63), "-9223372036854775808");
    assert_is(real(1e23), "99999999999999991611392");
    uint64_t seed = 1;
    for (int exponent = 0; exponent <= DBL_MAX_EXP - 53; exponent++) {
        double whole = ldexp((double)(next_random(&seed) >> 11), exponent) * (exponent % 2 ? 1 : -1);
        char digits[400];
        snprintf(digits, sizeof digits, "%.0f", whole);
        assert_is(real(whole), digits);
    }
}
END_TEST

START_TEST(other_floats_are_the_same_double_and_never_text)
{
    ck_assert_uint_eq(judge(TYPE(FLOAT, ITSELF, 4, 0), &(float){1.5F}).counter, real(1.5).counter);
    ck_assert_uint_ne(judge(TYPE(FLOAT, ITSELF, 4, 0), &(float){0.1F}).counter, real(0.1).counter);
    ck_assert_uint_ne(real(1.5).counter, text_by(HC_ID_AUTO, "1.5").counter);
    ck_assert_uint_eq(number(TYPE(DOUBLE, ITSELF, 8, 0), -2).counter, real(NAN).counter);
    const struct {
        uint16_t bits;
        double value;
    } halves[] = {{0x3e00, 1.5}, {0xfbff, -65504}, {1, 0x1p-24}, {0x8000, 0}, {0xfc00, -INFINITY}, {0x7c01, NAN}};
    for (size_t i = 0; i < HC_LENGTH(halves); i++)
        ck_assert_uint_eq(judge(TYPE(FIXED, FLOAT16, 2, 0), &halves[i].bits).counter, real(halves[i].value).counter);
    ck_assert_str_eq(real(0.1).label, "0.1");
    ck_assert_str_eq(real(0.1 + 0.2).label, "0.30000000000000004");
    ck_assert_str_eq(real(-INFINITY).label, "-Infinity");
    ck_assert_str_eq(real(NAN).label, "NaN");
}
END_TEST

START_TEST(decimals_lose_their_trailing_zeros)
{
    assert_is(number(TYPE(INT32, DECIMAL, 4, 2), 4200), "42");
    assert_is(number(TYPE(INT32, DECIMAL, 4, 2), -4250), "-42.5");
    assert_is(number(TYPE(INT64, DECIMAL, 8, 4), -50), "-0.005");
    assert_is(number(TYPE(INT64, DECIMAL, 8, 30), 0), "0");
    assert_is(number(TYPE(INT64, DECIMAL, 8, 19), INT64_MIN), "-0.9223372036854775808");
    assert_is(number(TYPE(INT64, DECIMAL, 8, -3), 42), "42000");
    assert_is(number(TYPE(INT64, DECIMAL, 8, -20), -1), "-100000000000000000000");
    assert_is(judge(TYPE(FIXED, DECIMAL, 3, 1), "\xff\xff\x85"), "-12.3");
    assert_is(judge(TYPE(FIXED, DECIMAL, 9, 0), "\x00\xff\xff\xff\xff\xff\xff\xff\xff"), "18446744073709551615");
    assert_is(judge(TYPE(FIXED, DECIMAL, 9, 0), "\xff\x7f\xff\xff\xff\xff\xff\xff\xff"), "-9223372036854775809");
    assert_is(judge(TYPE(FIXED, DECIMAL, 9, 18), "\x02\x46\xdd\xf9\x79\x76\x68\x00\x00"), "42");
    uint8_t wide[32 + HC_PADDING] = {0x80};
    assert_is(judge(TYPE(FIXED, DECIMAL, 16, 38), wide), "-1.70141183460469231731687303715884105728");
    assert_is(judge(TYPE(VIEW, DECIMAL, sizeof(hc_view), 0), &(hc_view){wide, 32}),
              "-57896044618658097711785492504343953926634992332820282019728792003956564819968");
}
END_TEST

START_TEST(absurd_decimals_and_units_are_refused)
{
    static const uint8_t bytes[5000 + HC_PADDING] = {1};
    const hc_view views[] = {{bytes, 1}, {bytes, 0}, {bytes, 5000}};
    const hc_values cases[] = {{TYPE(VIEW, DECIMAL, sizeof(hc_view), 0), (const uint8_t *)views, 2},
                               {TYPE(VIEW, DECIMAL, sizeof(hc_view), 0), (const uint8_t *)(views + 2), 1},
                               {TYPE(INT32, DECIMAL, 4, INT32_MIN), bytes, 1},
                               {TYPE(INT64, TIMESTAMP, 8, 12), bytes, 1}};
    hc_identifier identifier = {0};
    for (size_t i = 0; i < HC_LENGTH(cases); i++) {
        hc_error error;
        uint64_t space[2];
        const void *counters;
        ck_assert_int_eq(hc_id_counters(&identifier, &cases[i], space, &counters, &error), HC_BAD_INPUT);
        ck_assert_uint_eq(identifier.failed_index, cases[i].count - 1);
    }
    hc_identifier_free(&identifier);
}
END_TEST

START_TEST(dates_are_iso_text)
{
    const hc_type date = TYPE(INT32, DATE, 4, 0);
    assert_is(number(date, 20484), "2026-01-31");
    assert_is(number(date, -1), "1969-12-31");
    assert_is(number(date, 11016), "2000-02-29");
    assert_is(number(date, -719528), "0000-01-01");
    assert_is(number(date, -719529), "-0001-12-31");
    assert_is(number(date, 2932897), "+10000-01-01");
    assert_is(number(date, INT32_MAX), "+5881580-07-11");
}
END_TEST

static judged int96(int32_t julian_day, int64_t nanoseconds)
{
    uint8_t bytes[12];
    memcpy(bytes, &nanoseconds, 8);
    memcpy(bytes + 8, &julian_day, 4);
    return judge(TYPE(INT96, TIMESTAMP, 12, 9), bytes);
}

START_TEST(an_instant_is_the_same_in_any_unit)
{
    judged id = number(TYPE(INT64, TIMESTAMP, 8, 3), -1500);
    ck_assert_str_eq(id.label, "1969-12-31T23:59:58.500Z");
    ck_assert_uint_eq(number(TYPE(INT64, TIMESTAMP, 8, 1), -15).counter, id.counter);
    ck_assert_uint_eq(number(TYPE(INT64, TIMESTAMP, 8, 6), -1500000).counter, id.counter);
    ck_assert_uint_eq(number(TYPE(INT64, TIMESTAMP, 8, 9), -1500000000).counter, id.counter);
    ck_assert_uint_eq(int96(2440587, 86398500000000).counter, id.counter);
    ck_assert_uint_ne(text_by(HC_ID_AUTO, id.label).counter, id.counter);
    ck_assert_str_eq(int96(5373484, 1).label, "9999-12-31T00:00:00.000000001Z");
    ck_assert_str_eq(number(TYPE(INT64, TIMESTAMP, 8, 0), INT64_MIN).label, "-292277022657-01-27T08:29:52Z");
}
END_TEST

START_TEST(a_time_is_the_same_in_any_unit_and_no_instant)
{
    judged id = number(TYPE(INT32, TIME, 4, 3), 3723004);
    ck_assert_str_eq(id.label, "01:02:03.004");
    ck_assert_uint_eq(number(TYPE(INT64, TIME, 8, 6), 3723004000).counter, id.counter);
    ck_assert_uint_ne(number(TYPE(INT64, TIMESTAMP, 8, 3), 3723004).counter, id.counter);
    ck_assert_str_eq(number(TYPE(INT32, TIME, 4, 3), -1250).label, "-00:00:01.250");
}
END_TEST

START_TEST(rounded_ids_are_noticed)
{
    ck_assert(!real(0x1p53 - 1).is_rounded && !real(INFINITY).is_rounded && !real(NAN).is_rounded);
    ck_assert(real(-0x1p53).is_rounded);
    ck_assert(!judge(TYPE(FLOAT, ITSELF, 4, 0), &(float){0x1p24F - 1}).is_rounded);
    ck_assert(judge(TYPE(FLOAT, ITSELF, 4, 0), &(float){0x1p24F}).is_rounded);
    const char *rounded[] = {"1.23457E+11", "1,23457E+11", "-1E+15", "1.2345678901234568e+16", "1.23457e+06", "1e+15"};
    for (size_t i = 0; i < HC_LENGTH(rounded); i++)
        ck_assert_msg(text_by(i % 2 ? HC_ID_TEXT : HC_ID_AUTO, rounded[i]).is_rounded, "%s", rounded[i]);
    const char *sound[] = {"+11",   "1E11",   "12E+11", "1.5E+01", "1.5E-11", "1.5X+11", "2026-01-31 08:00:00+11",
                           "1e+05", "1.2e+07"};
    for (size_t i = 0; i < HC_LENGTH(sound); i++)
        ck_assert_msg(!text_by(HC_ID_AUTO, sound[i]).is_rounded, "%s", sound[i]);
}
END_TEST

START_TEST(forms_sort_in_their_natural_order)
{
    const hc_type instant = TYPE(INT64, TIMESTAMP, 8, 3);
    const judged rising[] = {real(-0x1p63),
                             real(-1),
                             real(0),
                             real(256),
                             real(-INFINITY),
                             real(-1.5),
                             real(-0.5),
                             real(0.5),
                             real(INFINITY),
                             real(NAN),
                             number(instant, -1001),
                             number(instant, -1),
                             number(instant, 0),
                             number(instant, 999),
                             number(instant, 1000)};
    for (size_t i = 1; i < HC_LENGTH(rising); i++)
        ck_assert_int_lt(memcmp(rising[i - 1].form, rising[i].form, sizeof rising[i].form), 0);
}
END_TEST

START_TEST(forms_that_no_value_has_are_invalid)
{
#define FORM(bytes)                                 \
    {                                               \
        (const uint8_t *)(bytes), sizeof(bytes) - 1 \
    }
    const hc_view forms[] = {FORM(""),
                             FORM("\6a"),
                             FORM("\1short"),
                             FORM("\00542"),
                             FORM("\2\xbf\xf0\0\0\0\0\0\0"),
                             FORM("\2\xff\xf8\0\0\0\0\0\1"),
                             FORM("\3\x80\0\0\0\0\0\0\0\x3b\x9a\xca\x00")};
    for (size_t i = 0; i < HC_LENGTH(forms); i++)
        ck_assert(!hc_id_form_is_valid(forms[i]));
}
END_TEST

START_TEST(every_instruction_set_gives_a_tuple_the_same_counter)
{
    enum {
        ROWS = 37,
        MOST_PARTS = 5
    };
    uint64_t random = 1;
    uint64_t parts[MOST_PARTS * ROWS];
    for (size_t i = 0; i < HC_LENGTH(parts); i++)
        parts[i] = next_random(&random);
    for (size_t count = 2; count <= MOST_PARTS; count++) {
        uint64_t expected[ROWS];
        uint64_t counters[ROWS];
        hc_id_tuple_counters(HC_ISA_PORTABLE, parts, ROWS, count, ROWS, expected);
        hc_id_tuple_counters(hc_best_isa(), parts, ROWS, count, ROWS, counters);
        ck_assert_mem_eq(counters, expected, sizeof expected);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_instruction_set_gives_a_tuple_the_same_counter);
    tcase_add_test(tests, the_published_hashes_hold);
    tcase_add_test(tests, floats_times_and_tuples_hash_as_specified);
    tcase_add_test(tests, whole_numbers_in_text_fold_to_their_digits);
    tcase_add_test(tests, other_text_is_its_bytes);
    tcase_add_test(tests, a_uuid_is_its_lower_case_text);
    tcase_add_test(tests, the_text_rule_folds_no_text);
    tcase_add_test(tests, integers_of_each_type_are_their_digits);
    tcase_add_test(tests, whole_doubles_are_their_exact_digits);
    tcase_add_test(tests, other_floats_are_the_same_double_and_never_text);
    tcase_add_test(tests, decimals_lose_their_trailing_zeros);
    tcase_add_test(tests, absurd_decimals_and_units_are_refused);
    tcase_add_test(tests, dates_are_iso_text);
    tcase_add_test(tests, an_instant_is_the_same_in_any_unit);
    tcase_add_test(tests, a_time_is_the_same_in_any_unit_and_no_instant);
    tcase_add_test(tests, rounded_ids_are_noticed);
    tcase_add_test(tests, forms_sort_in_their_natural_order);
    tcase_add_test(tests, forms_that_no_value_has_are_invalid);
}
