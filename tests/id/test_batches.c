/* Every shortcut for a batch, on every instruction set, against the rules for one value. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "helpers/check_main.h"
#include "id/canonical.h"
#include "id/identity.h"
#include "id/packed_uuid.h"

enum {
    MOST_VALUES = 200,
    MOST_BYTES = 300
};

static void assert_batch_agrees_with_forms(const hc_values *values, hc_id_rule rule)
{
    hc_error error;
    hc_identifier plain = {.rule = rule};
    hc_identifier strict = {.rule = rule, .refuses_rounded = true};
    hc_status of_rounding = HC_OK;
    hc_buffer form = {0};
    uint64_t expected[MOST_VALUES];
    for (size_t i = 0; i < values->count; i++) {
        form.size = 0;
        hc_id id;
        if (hc_id_of_value(&strict, values->type, values->data + i * values->type.width, &id, &error) != HC_OK)
            of_rounding = HC_BAD_INPUT;
        if (hc_id_append_form(&plain, values, i, &form, &error) != HC_OK || !hc_id_form_is_valid(hc_buffer_view(&form)))
            ck_abort_msg("value %zu has no valid form", i);
        expected[i] = hc_id_form_counter(hc_buffer_view(&form));
    }
    for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++) {
        hc_identifier identifier = {.rule = rule, .isa = isa};
        uint64_t *space = malloc(values->count * sizeof *space);
        const void *counters;
        ASSERT_OK(hc_id_counters(&identifier, values, space, &counters, &error));
        for (size_t i = 0; i < values->count; i++)
            if (hc_load_le64((const uint8_t *)counters + 8 * i) != expected[i])
                ck_abort_msg("%s, value %zu: %s", hc_isa_name(isa), i,
                             values->type.storage == HC_STORED_VIEW
                                 ? hc_show(((const hc_view *)(const void *)values->data)[i]).text
                                 : "");
        identifier.refuses_rounded = true;
        ck_assert_int_eq(hc_id_counters(&identifier, values, space, &counters, &error), of_rounding);
        free(space);
        hc_identifier_free(&identifier);
    }
    hc_buffer_free(&form);
    hc_identifier_free(&strict);
    hc_identifier_free(&plain);
}

static size_t fill(char *text, size_t size, const char *alphabet, uint64_t *seed)
{
    for (size_t i = 0; i < size; i++)
        text[i] = alphabet[next_random(seed) % strlen(alphabet)];
    return size;
}

static size_t make_uuid(char *text, const char *alphabet, uint64_t *seed)
{
    fill(text, 36, alphabet, seed);
    text[8] = text[13] = text[18] = text[23] = '-';
    return 36;
}

enum {
    STYLES = 10
};

static size_t make_text(char *text, unsigned style, size_t usual_size, uint64_t *seed)
{
    static const char *const edges[] = {"9223372036854775807",
                                        "9223372036854775808",
                                        "-9223372036854775808",
                                        "-9223372036854775809",
                                        "9999999999999999999",
                                        "18446744073709551616",
                                        "10000000000000000000",
                                        "0",
                                        "-0",
                                        "00",
                                        "-",
                                        "1.23457E+11",
                                        "-1,2345678901E+20",
                                        "1.234567E+11",
                                        "1.234567890123456e+21",
                                        "1E+15"};
    static const char *const fractions[] = {"", ".0", ".00", ".000", ".", ".000000000000000000000000000000"};
    uint64_t random = next_random(seed);
    int64_t number = (int64_t)next_random(seed) / (INT64_C(1) << random % 63);
    const char *fraction = fractions[(random >> 8) % HC_LENGTH(fractions)];
    switch (style) {
    case 0:
        return (size_t)snprintf(text, MOST_BYTES, "%" PRId64, number);
    case 1:
        return (size_t)snprintf(text, MOST_BYTES, "%" PRId64 "%s", number, fraction);
    case 2:
        return (size_t)snprintf(text, MOST_BYTES, "%s%s", edges[random % HC_LENGTH(edges)], fraction);
    case 3:
        return make_uuid(text, "0123456789abcdef", seed);
    case 4:
        return make_uuid(text, "0123456789abcdefABCDEF", seed);
    case 5:
        return fill(text, random % 8, "001-.+E", seed);
    case 6:
        return fill(text, random % 40, "0123456789", seed);
    case 7:
        return fill(text, usual_size, "0123456789abcdefXYZ\xff\x01", seed);
    case 8:
        return fill(text, random % (usual_size + 1), "abcdefXYZ\x80", seed);
    default:
        return (size_t)snprintf(text, MOST_BYTES, "%" PRId64 ".0", number);
    }
}

/* Each text has an allocation of its own, so that a sanitizer sees any read beyond the padding. What lies in the
 * padding looks like more of the text. */
static hc_view padded_copy(const char *text, size_t size, uint64_t *seed)
{
    char *copy = malloc(size + HC_PADDING);
    memcpy(copy, text, size);
    memset(copy + size, "0.-A"[next_random(seed) % 4], HC_PADDING);
    return (hc_view){(const uint8_t *)copy, size};
}

/* A block of short numbers has a way of its own, which one other text anywhere in it must close. */
START_TEST(one_odd_text_among_short_numbers_is_noticed)
{
    static const char *const odd_ones[] = {"0",
                                           "00",
                                           "07",
                                           "",
                                           "-1",
                                           "+1",
                                           "1.0",
                                           "1 ",
                                           "1:",
                                           "/1",
                                           "1\xb1",
                                           "1E+15",
                                           "9999999999999999",
                                           "0999999999999999",
                                           "999999999999999x",
                                           "99999999x9999999",
                                           "10000000000000000"};
    uint64_t seed = 3;
    for (size_t trial = 0; trial < 64 * HC_LENGTH(odd_ones); trial++) {
        hc_view views[64];
        for (size_t i = 0; i < HC_LENGTH(views); i++) {
            char digits[17] = "";
            fill(digits, 1, "123456789", &seed);
            fill(digits + 1, next_random(&seed) % 16, "0123456789", &seed);
            const char *text = i == trial % 64 ? odd_ones[trial / 64] : digits;
            views[i] = padded_copy(text, strlen(text), &seed);
        }
        assert_batch_agrees_with_forms(&(hc_values){HC_TYPE_TEXT, (const uint8_t *)views, HC_LENGTH(views)},
                                       HC_ID_AUTO);
        for (size_t i = 0; i < HC_LENGTH(views); i++)
            free((void *)views[i].data);
    }
}
END_TEST

START_TEST(texts_count_alike_on_every_instruction_set)
{
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 3000; trial++) {
        hc_view views[MOST_VALUES];
        size_t count = 1 + next_random(&seed) % MOST_VALUES;
        bool is_mixed = next_random(&seed) % 4 == 0;
        bool is_mangled = next_random(&seed) % 2;
        for (size_t i = 0; i < count; i++) {
            char text[MOST_BYTES];
            size_t size = make_text(text, (is_mixed ? next_random(&seed) : trial) % STYLES, trial / STYLES, &seed);
            uint64_t random = next_random(&seed);
            if (is_mangled && size && random % 2)
                text[(random >> 16) % size] = (char)(random >> 8);
            views[i] = padded_copy(text, size, &seed);
        }
        hc_values values = {HC_TYPE_TEXT, (const uint8_t *)views, count};
        assert_batch_agrees_with_forms(&values, next_random(&seed) % 3 ? HC_ID_AUTO : HC_ID_TEXT);
        for (size_t i = 0; i < count; i++)
            free((void *)views[i].data);
    }
}
END_TEST

START_TEST(every_byte_in_every_place_of_a_uuid_or_a_number_is_judged_alike)
{
    const char *originals[] = {"123E4567-E89B-12D3-A456-42661417AF00", "-1234567890123456789"};
    static uint8_t texts[128 * 36 + HC_PADDING];
    for (size_t i = 0; i < HC_LENGTH(originals); i++) {
        size_t size = strlen(originals[i]);
        for (size_t trial = 0; trial < 2 * size; trial++) {
            for (size_t byte = 0; byte < 128; byte++) {
                memcpy(texts + byte * size, originals[i], size);
                texts[byte * size + trial / 2] = (uint8_t)(byte + trial % 2 * 128);
            }
            hc_values values = {{HC_STORED_FIXED, HC_MEANS_ITSELF, (uint32_t)size, 0}, texts, 128};
            assert_batch_agrees_with_forms(&values, HC_ID_AUTO);
        }
    }
}
END_TEST

static bool is_lower_case_uuid(hc_view form)
{
    const char *pattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; i < HC_UUID_LENGTH; i++)
        if (!form.data[1 + i] || !strchr(pattern[i] == '-' ? "-" : "0123456789abcdef", form.data[1 + i]))
            return false;
    return true;
}

START_TEST(a_text_is_packed_just_when_its_form_is_a_uuid_and_unpacks_to_that_form)
{
    hc_error error;
    hc_buffer form = {0};
    for (size_t trial = 0; trial < (size_t)2 * 256 * HC_UUID_LENGTH; trial++) {
        uint8_t text[HC_UUID_LENGTH + HC_PADDING] = "123e4567-e89b-12d3-a456-42661417cf00";
        text[trial / 512] = (uint8_t)trial;
        hc_identifier plain = {.rule = trial / 256 % 2 ? HC_ID_AUTO : HC_ID_TEXT};
        hc_values values = {{HC_STORED_FIXED, HC_MEANS_ITSELF, HC_UUID_LENGTH, 0}, text, 1};
        form.size = 0;
        ASSERT_OK(hc_id_append_form(&plain, &values, 0, &form, &error));
        hc_identifier_free(&plain);
        hc_packed_uuid packed;
        hc_uuid_form spelled;
        bool is_packed = hc_pack_uuid(plain.rule, values.type, text, &packed);
        ck_assert_msg(is_packed == is_lower_case_uuid(hc_buffer_view(&form)), "trial %zu", trial);
        if (is_packed)
            ck_assert_int_eq(hc_view_compare(hc_form_of_packed_uuid(packed, &spelled), hc_buffer_view(&form)), 0);
    }
    hc_buffer_free(&form);
}
END_TEST

START_TEST(every_fixed_width_type_counts_as_its_forms_do)
{
#define TYPE(storage, meaning, width, scale)                  \
    {                                                         \
        HC_STORED_##storage, HC_MEANS_##meaning, width, scale \
    }
    const hc_type types[] = {TYPE(INT32, ITSELF, 4, 0),   TYPE(INT64, ITSELF, 8, 0),    TYPE(INT32, UNSIGNED, 4, 0),
                             TYPE(INT64, UNSIGNED, 8, 0), TYPE(FLOAT, ITSELF, 4, 0),    TYPE(DOUBLE, ITSELF, 8, 0),
                             TYPE(INT32, DECIMAL, 4, 0),  TYPE(INT64, DECIMAL, 8, 0),   TYPE(INT64, DECIMAL, 8, 1),
                             TYPE(FIXED, DECIMAL, 16, 0), TYPE(FIXED, DECIMAL, 5, 2),   TYPE(INT32, DATE, 4, 0),
                             TYPE(INT32, TIME, 4, 3),     TYPE(INT64, TIMESTAMP, 8, 6), TYPE(INT96, TIMESTAMP, 12, 9),
                             TYPE(FIXED, UUID, 16, 0),    TYPE(FIXED, FLOAT16, 2, 0),   TYPE(FIXED, ITSELF, 0, 0),
                             TYPE(FIXED, ITSELF, 1, 0),   TYPE(FIXED, ITSELF, 16, 0)};
    uint64_t seed = 2;
    for (size_t trial = 0; trial < 20 * HC_LENGTH(types); trial++) {
        uint64_t words[2 * MOST_VALUES + HC_PADDING];
        for (size_t i = 0; i < HC_LENGTH(words); i++) {
            words[i] = next_random(&seed);
            double whole = (int32_t)words[i];
            if (i % 2)
                memcpy(&words[i], &whole, sizeof whole);
            else if (words[i] % 3 == 0)
                words[i] = 0 - (words[i] >> 63); /* the sign of a wide decimal that may fit int64 */
        }
        const uint8_t *start = (const uint8_t *)words + next_random(&seed) % 2;
        hc_values values = {types[trial % HC_LENGTH(types)], start, 1 + next_random(&seed) % MOST_VALUES};
        assert_batch_agrees_with_forms(&values, HC_ID_AUTO);
    }
}
END_TEST

START_TEST(reals_of_every_size_count_as_their_forms_do)
{
    uint64_t seed = 5;
    for (int exponent = -80; exponent < 70; exponent++) {
        double wide[MOST_VALUES + HC_PADDING] = {0, -0.0, 0x1p-1074, 1 - 0x1p53, 0x1p24 - 1};
        float narrow[MOST_VALUES + HC_PADDING] = {0};
        for (size_t i = 5; i < MOST_VALUES; i++) {
            int64_t digits = (int64_t)next_random(&seed) / (INT64_C(1) << (10 + next_random(&seed) % 53));
            wide[i] = ldexp((double)digits, exponent);
        }
        wide[7] = exponent % 3 ? 0.5 : exponent % 2 ? NAN : -INFINITY;
        for (size_t i = 0; i < MOST_VALUES; i++)
            narrow[i] = (float)wide[i];
        assert_batch_agrees_with_forms(&(hc_values){TYPE(DOUBLE, ITSELF, 8, 0), (const uint8_t *)wide, MOST_VALUES},
                                       HC_ID_AUTO);
        assert_batch_agrees_with_forms(&(hc_values){TYPE(FLOAT, ITSELF, 4, 0), (const uint8_t *)narrow, MOST_VALUES},
                                       HC_ID_AUTO);
    }
}
END_TEST

/* Few digits and many zeros, so that whole numbers, short fractions and both signs all occur. */
START_TEST(decimals_of_every_length_and_scale_count_as_their_digits_do)
{
    uint64_t seed = 4;
    for (int32_t trial = 0; trial < 600; trial++) {
        int64_t numbers[MOST_VALUES + HC_PADDING] = {0};
        uint64_t wide[2 * MOST_VALUES + HC_PADDING] = {0};
        for (size_t i = 0; i < MOST_VALUES; i++) {
            for (uint64_t digits = next_random(&seed) % 19; digits; digits--)
                numbers[i] = numbers[i] * 10 + (next_random(&seed) % 3 ? 0 : (int64_t)(next_random(&seed) % 10));
            numbers[i] *= next_random(&seed) % 4 ? 1 : -1;
            wide[2 * i] = numbers[i] < 0 ? UINT64_MAX : 0;
            wide[2 * i + 1] = __builtin_bswap64((uint64_t)numbers[i]);
        }
        size_t count = 1 + next_random(&seed) % MOST_VALUES;
        int32_t scale = trial % 20 - 1;
        assert_batch_agrees_with_forms(&(hc_values){TYPE(INT64, DECIMAL, 8, scale), (const uint8_t *)numbers, count},
                                       HC_ID_AUTO);
        assert_batch_agrees_with_forms(&(hc_values){TYPE(FIXED, DECIMAL, 16, scale), (const uint8_t *)wide, count},
                                       HC_ID_TEXT);
        assert_batch_agrees_with_forms(
            &(hc_values){TYPE(INT64, TIMESTAMP, 8, trial % 10), (const uint8_t *)numbers, count}, HC_ID_AUTO);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, decimals_of_every_length_and_scale_count_as_their_digits_do);
    tcase_add_test(tests, one_odd_text_among_short_numbers_is_noticed);
    tcase_add_test(tests, reals_of_every_size_count_as_their_forms_do);
    tcase_add_test(tests, texts_count_alike_on_every_instruction_set);
    tcase_add_test(tests, every_byte_in_every_place_of_a_uuid_or_a_number_is_judged_alike);
    tcase_add_test(tests, a_text_is_packed_just_when_its_form_is_a_uuid_and_unpacks_to_that_form);
    tcase_add_test(tests, every_fixed_width_type_counts_as_its_forms_do);
}
