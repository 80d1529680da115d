/* Parquet pages on a device: identity, plain values, levels and dictionaries, and pages that lie. */
#include "helpers/device_decoding.h"

static const hc_type types[] = {
    {HC_STORED_VIEW, HC_MEANS_ITSELF, sizeof(hc_view), 0},
    {HC_STORED_INT32, HC_MEANS_ITSELF, 4, 0},
    {HC_STORED_INT32, HC_MEANS_UNSIGNED, 4, 0},
    {HC_STORED_INT64, HC_MEANS_DECIMAL, 8, 0},
    {HC_STORED_FIXED, HC_MEANS_UUID, 16, 0},
    {HC_STORED_FIXED, HC_MEANS_ITSELF, 5, 0},
};

static void append_plain(hc_buffer *page, hc_type type, hc_view value)
{
    append_number(page, value.size, type.storage == HC_STORED_VIEW ? 4 : 0);
    append(page, value.data, value.size);
}

/* Every beginning of each is an ID, which covers the lengths that XXH64 treats apart, and a near miss of each rule. */
static const char *const spellings[] = {
    "92233720368547758070.00",
    "9223372036854775808.0",
    "-9223372036854775808.00",
    "-9223372036854775809.0",
    "18446744073709551658.0",
    "0.000001",
    "-0.0",
    "042.0",
    "+42.0",
    "42.0.0",
    "1e3",
    "0A1B2C3D-4e5f-6071-8293-A4B5C6D7E8:9",
    "0A1B2C3D-4e5f-6071-8293-A4B5C6D7E8@9",
    "0A1B2C3D-4e5f06071-8293-A4B5C6D7E8F9",
    "0A1B2C3D-4e5f-6071-8293-\3014B5C6D7E8F9",
    "0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8F9",
    "1.50E+02",
    "0A1B2C3D-4e5f-6071-8293-A4B5C6D7E8F9 ",
    "0A1B2C3D-4e5f-6071-8293-A4B5C6D7E8FG",
    "0A1B2C3D-4e5f-6071-8293\rA4B5C6D7E8F9",
    "0A1B2C3D-4e5f-6071-8293-A4B5C6D7E8F\x19",
    "\xff\xfe a text that is long enough to fill two stripes, and every size of remainder after them too, and more",
};

START_TEST(texts_are_the_same_ids_as_on_the_host)
{
    decoding run = start_decoding(_i ? HC_ID_TEXT : HC_ID_AUTO);
    expectation expected[HC_LENGTH(spellings)] = {0};
    for (size_t i = 0; i < HC_LENGTH(spellings); i++) {
        hc_buffer page = {0};
        hc_view text = hc_view_of(spellings[i]);
        for (size_t size = 0; size <= text.size; size++) {
            append_plain(&page, HC_TYPE_TEXT, (hc_view){text.data, size});
            expect_value(&run.identifier, &expected[i], HC_TYPE_TEXT, (hc_view){text.data, size});
        }
        start_column(&run, HC_TYPE_TEXT, 0);
        send_page(&run, (hc_encoded_page){.entries = (uint32_t)text.size + 1}, hc_buffer_view(&page));
        hc_buffer_free(&page);
    }
    end_decoding(&run);
    for (size_t i = 0; i < HC_LENGTH(spellings); i++)
        check_column(&run, i, &expected[i]);
}
END_TEST

/* The last two pages have the size that they would have with one length, and differ only near their ends. */
START_TEST(texts_of_one_length_and_of_nearly_one_are_told_apart)
{
    static const uint32_t lengths[][4] = {{0, 0, 0, 0}, {9, 9, 9, 9}, {36, 36, 36, 36}, {9, 9, 8, 10}, {9, 22, 0, 5}};
    uint64_t random = 1;
    decoding run = start_decoding(HC_ID_AUTO);
    expectation expected[HC_LENGTH(lengths)] = {0};
    for (size_t i = 0; i < HC_LENGTH(lengths); i++) {
        hc_buffer page = {0};
        for (size_t row = 0; row < 80; row++) {
            uint64_t bytes[5] = {next_random(&random)};
            hc_view text = {(const uint8_t *)bytes, lengths[i][row < 76 ? 0 : row % 4]};
            append_plain(&page, HC_TYPE_TEXT, text);
            expect_value(&run.identifier, &expected[i], HC_TYPE_TEXT, text);
        }
        start_column(&run, HC_TYPE_TEXT, 0);
        send_page(&run, (hc_encoded_page){.entries = 80}, hc_buffer_view(&page));
        hc_buffer_free(&page);
    }
    end_decoding(&run);
    for (size_t i = 0; i < HC_LENGTH(lengths); i++)
        check_column(&run, i, &expected[i]);
}
END_TEST

/* Makes up numbers below `limit`, and appends them as runs of both kinds. */
static void append_runs(hc_buffer *page, uint32_t *numbers, size_t count, unsigned width, size_t limit,
                        uint64_t *random)
{
    for (size_t done = 0, length; done < count; done += length) {
        bool is_packed = random_below(random, 2);
        length = is_packed ? 8 + 8 * random_below(random, 50) : 1 + random_below(random, 20);
        append_varint(page, is_packed ? length / 8 << 1 | 1 : length << 1);
        length = HC_MIN(length, count - done);
        uint64_t bits = 0;
        unsigned filled = 0;
        for (size_t i = 0; i < length; i++) {
            numbers[done + i] = i && !is_packed ? numbers[done] : (uint32_t)random_below(random, limit);
            if (i && !is_packed)
                continue;
            bits |= (uint64_t)numbers[done + i] << filled;
            for (filled += width; filled >= 8; filled -= 8, bits >>= 8)
                append_number(page, bits, 1);
        }
        append_number(page, bits, filled > 0);
    }
}

enum {
    DICTIONARY = 300,
    MOST_ENTRIES = 3000,
    LONGEST_VALUE = 90
};

typedef struct {
    hc_type type;
    uint32_t value_level;
    uint8_t bytes[DICTIONARY + LONGEST_VALUE];
    expectation expected;
} column;

static hc_view value_of(const column *made, size_t number)
{
    return (hc_view){made->bytes + number,
                     made->type.storage == HC_STORED_VIEW ? number % LONGEST_VALUE : made->type.width};
}

/* Returns the number of values. */
static size_t append_levels(hc_buffer *bytes, hc_encoded_page *page, uint32_t top, uint64_t *random)
{
    if (!top)
        return page->entries;
    uint32_t levels[MOST_ENTRIES];
    hc_buffer runs = {0};
    append_runs(&runs, levels, page->entries, top == 1 ? 1 : 2, top + 1, random);
    page->levels_size = page->has_levels_apart ? (uint32_t)runs.size : 0;
    append_number(bytes, runs.size, page->has_levels_apart ? 0 : 4);
    append(bytes, runs.data, runs.size);
    hc_buffer_free(&runs);
    size_t values = 0;
    for (size_t i = 0; i < page->entries; i++)
        values += levels[i] == top;
    return values;
}

static void send_data_page(decoding *run, column *made, hc_page_role role, uint64_t *random)
{
    static const unsigned widths[] = {0, 1, 7, 9, 17, 32};
    hc_encoded_page page = {.role = role,
                            .entries = (uint32_t)random_below(random, sized(MOST_ENTRIES, 100)),
                            .has_levels_apart = random_below(random, 2)};
    hc_buffer bytes = {0};
    size_t values = append_levels(&bytes, &page, made->value_level, random);
    made->expected.nulls += page.entries - values;
    /* Plain pages and indices share no value, and some entries are never used. */
    uint32_t numbers[MOST_ENTRIES];
    if (role == HC_INDEX_PAGE) {
        unsigned width = widths[random_below(random, HC_LENGTH(widths))];
        append_number(&bytes, width, 1);
        append_runs(&bytes, numbers, values, width, HC_MIN(UINT64_C(1) << width, DICTIONARY / 2), random);
    }
    for (size_t i = 0; i < values; i++) {
        hc_view value = value_of(made, role == HC_INDEX_PAGE ? numbers[i] : DICTIONARY - random_below(random, 100));
        if (role == HC_PLAIN_PAGE)
            append_plain(&bytes, made->type, value);
        expect_value(&run->identifier, &made->expected, made->type, value);
    }
    send_page(run, page, hc_buffer_view(&bytes));
    hc_buffer_free(&bytes);
}

static void send_column(decoding *run, column *made, uint64_t *random)
{
    for (size_t i = 0; i < sizeof made->bytes; i++)
        made->bytes[i] = (uint8_t)next_random(random);
    hc_buffer dictionary = {0};
    for (size_t i = 0; i < DICTIONARY; i++)
        append_plain(&dictionary, made->type, value_of(made, i));
    start_column(run, made->type, made->value_level);
    send_page(run, (hc_encoded_page){.role = HC_DICTIONARY_PAGE, .entries = DICTIONARY}, hc_buffer_view(&dictionary));
    hc_buffer_free(&dictionary);
    for (size_t i = 0; i < sized(4, 2); i++)
        send_data_page(run, made, i % 2 ? HC_PLAIN_PAGE : HC_INDEX_PAGE, random);
}

START_TEST(pages_of_every_type_give_their_values_and_nulls)
{
    uint64_t random = (uint64_t)_i;
    decoding run = start_decoding(HC_ID_AUTO);
    column columns[3 * HC_LENGTH(types)];
    size_t count = sized(HC_LENGTH(columns), HC_LENGTH(types));
    for (size_t i = 0; i < count; i++) {
        columns[i] =
            (column){.type = types[i % HC_LENGTH(types)], .value_level = (uint32_t)(i + i / HC_LENGTH(types) + 1) % 3};
        send_column(&run, &columns[i], &random);
    }
    end_decoding(&run);
    for (size_t i = 0; i < count; i++)
        check_column(&run, i, &columns[i].expected);
}
END_TEST

#define BYTES(text)                               \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

static const struct {
    const char *fault;
    size_t type;
    uint32_t value_level;
    hc_page_role role;
    uint32_t entries;
    hc_view bytes;
} faulty_pages[] = {
    {"too few bytes", 1, 0, HC_PLAIN_PAGE, 2, BYTES("1234567")},
    {"a huge count", 1, 0, HC_PLAIN_PAGE, 1 << 12, BYTES("1234")},
    {"a text past the end", 0, 0, HC_PLAIN_PAGE, 1, BYTES("\3\0\0\0ab")},
    {"a text of 4 GiB", 0, 0, HC_PLAIN_PAGE, 2, BYTES("\xfc\xff\xff\xff\0\0\0\0")},
    {"a cut length", 0, 0, HC_PLAIN_PAGE, 2, BYTES("\3\0\0\0abc\0\0")},
    {"a text to warn of", 0, 0, HC_PLAIN_PAGE, 1, BYTES("\7\0\0\0001.2E+11")},
    {"no levels", 1, 1, HC_PLAIN_PAGE, 1, BYTES("\2\0")},
    {"levels past the end", 1, 1, HC_PLAIN_PAGE, 1, BYTES("\xff\xff\xff\xff\2\0")},
    {"too few levels", 1, 1, HC_PLAIN_PAGE, 9, BYTES("\2\0\0\0\3\0")},
    {"a repeated level that is too high", 1, 1, HC_PLAIN_PAGE, 1, BYTES("\2\0\0\0\2\2abcd")},
    {"a packed level that is too high", 1, 2, HC_PLAIN_PAGE, 8, BYTES("\3\0\0\0\3\0\xc0")},
    {"no indices", 1, 0, HC_INDEX_PAGE, 1, BYTES("")},
    {"an index past the dictionary", 1, 0, HC_INDEX_PAGE, 8, BYTES("\2\3\0\x80")},
    {"an index of 16 million", 1, 0, HC_INDEX_PAGE, 1, BYTES("\x20\2\xff\xff\xff\0")},
    {"indices of 33 bits", 1, 0, HC_INDEX_PAGE, 1, BYTES("\x21\2\0\0\0\0\0")},
    {"a run past the end", 1, 0, HC_INDEX_PAGE, 900, BYTES("\1\xff\1\0")},
    {"an endless run header", 1, 0, HC_INDEX_PAGE, 1, BYTES("\1\x80\x80\x80\x80\x80\x80")},
};

START_TEST(a_faulty_page_spoils_only_its_own_column)
{
    static const hc_view sound = BYTES("abcdefgh");
    decoding run = start_decoding(HC_ID_AUTO);
    for (size_t i = 0; i < HC_LENGTH(faulty_pages); i++) {
        start_column(&run, types[faulty_pages[i].type], faulty_pages[i].value_level);
        if (faulty_pages[i].role == HC_INDEX_PAGE)
            send_page(&run, (hc_encoded_page){.role = HC_DICTIONARY_PAGE, .entries = 2}, sound);
        send_page(&run, (hc_encoded_page){.role = faulty_pages[i].role, .entries = faulty_pages[i].entries},
                  faulty_pages[i].bytes);
        start_column(&run, types[3], 0);
        send_page(&run, (hc_encoded_page){.entries = 1}, sound);
    }
    end_decoding(&run);
    for (size_t i = 0; i < HC_LENGTH(faulty_pages); i++) {
        ck_assert_msg(run.is_returned[2 * i], "the device takes a page with %s", faulty_pages[i].fault);
        expectation expected = {0};
        append(&expected.counters, sound.data, sound.size);
        ck_assert(!run.targets[2 * i].sketch.state);
        check_column(&run, 2 * i + 1, &expected);
    }
}
END_TEST

START_TEST(a_header_must_state_the_nulls_that_the_levels_have)
{
    decoding run = start_decoding(HC_ID_AUTO);
    for (uint32_t stated = 1; stated <= 2; stated++) {
        start_column(&run, types[1], 1);
        send_page(&run, (hc_encoded_page){.entries = 2, .nulls = stated, .has_levels_apart = true, .levels_size = 2},
                  (hc_view)BYTES("\3\1abcd"));
    }
    end_decoding(&run);
    ck_assert(!run.is_returned[0] && run.is_returned[1]);
    expectation expected = {.nulls = 1};
    append_number(&expected.counters, hc_load_le32((const uint8_t *)"abcd"), sizeof(uint64_t));
    check_column(&run, 0, &expected);
}
END_TEST

void add_page_tests(TCase *tests)
{
    add_loop(tests, texts_are_the_same_ids_as_on_the_host, sized(2, 1));
    add_loop(tests, texts_of_one_length_and_of_nearly_one_are_told_apart, 1);
    add_loop(tests, pages_of_every_type_give_their_values_and_nulls, sized(2, 1));
    add_loop(tests, a_faulty_page_spoils_only_its_own_column, 1);
    add_loop(tests, a_header_must_state_the_nulls_that_the_levels_have, 1);
}
