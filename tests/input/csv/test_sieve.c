/* The sieve against the index that it stands in for. */
#include <stdio.h>

#include "helpers/check_main.h"
#include "input/csv/rows/scanner.h"
#include "input/csv/rows/sieve.h"

enum {
    TIDY_FIELDS = 9,
    MOST_MARKS = 1 + HC_CSV_LONGEST_SIEVED + HC_CSV_INDEX_SLACK
};

#define LONG_FIELD "\"a text that is longer than a block, so that some blocks have no marks\""

/* The higher `variety`, the odder the fields; past the tidy ones, they are rare. */
static void fill_with_rows(uint64_t *random, size_t columns, size_t variety, uint8_t *text)
{
    static const char *const fields[] = {
        "",         "7",         "a b",    "1234567890123456", "\"q\"", "\"\"", "\"a,\r\n\n\"", "\"\"\"\"",
        LONG_FIELD, "12\" wide", "\"a\"b", " \"a\"",           ",",     "\n",   "a\\,b"};
    static const char *const line_ends[] = {"\n", "\r\n", "\r", "\n\n\n"};
    for (size_t size = 0, field = 1; size < HC_CSV_LONGEST_SIEVED; field++) {
        size_t most = next_random(random) % 500 ? TIDY_FIELDS : HC_LENGTH(fields);
        size_t choices = HC_MIN(variety, most);
        const char *end = field % columns ? "," : line_ends[next_random(random) % (1 + variety % 4)];
        size += (size_t)sprintf((char *)text + size, "%s%s", fields[next_random(random) % choices], end);
    }
}

static bool sieves_as_the_index_does(uint64_t *random, size_t variety)
{
    static uint8_t bytes[HC_CSV_LONGEST_SIEVED + 4 * HC_PADDING];
    static uint32_t sieved_marks[MOST_MARKS];
    static uint32_t indexed_marks[MOST_MARKS];
    size_t columns = 1 + next_random(random) % (next_random(random) % 4 ? 5 : 150);
    size_t wanted = next_random(random) % columns;
    fill_with_rows(random, columns, variety, bytes);
    hc_view text = {bytes, HC_CSV_LONGEST_SIEVED - (next_random(random) % 2 ? next_random(random) % 16000 : 0)};

    hc_csv_layout layout = {.least_fields = columns, .most_fields = columns, .usual_fields = columns};
    layout.dialect = hc_csv_dialect_of(&(hc_read_options){.escape = next_random(random) % 2 ? '\\' : 0}, ',');
    hc_selection selection = {.fields = &wanted, .count = 1};
    hc_read_options options = {0};
    hc_csv_scanner scanner;
    hc_error error;
    ck_assert_int_eq(hc_csv_scanner_init(&scanner, &layout, &selection, &options, &error), HC_OK);
    hc_csv_index sieved = {.marks = sieved_marks};
    hc_csv_index indexed = {.marks = indexed_marks};
    bool accepted = hc_csv_sieve_text(hc_best_isa(), &layout.dialect, scanner.pattern, text, &sieved);
    hc_csv_index_text(HC_ISA_PORTABLE, &layout.dialect, scanner.pattern, text, &indexed);
    hc_csv_scanner_free(&scanner);
    if (accepted) {
        ck_assert_uint_eq(sieved.mark_count, indexed.mark_count);
        ck_assert(memcmp(sieved_marks, indexed_marks, sieved.mark_count * sizeof *sieved_marks) == 0);
    }
    return accepted;
}

START_TEST(tidy_text_is_accepted_and_other_text_is_not_misread)
{
    for (uint64_t seed = 0; seed < 400; seed++) {
        uint64_t random = seed;
        size_t variety = 1 + seed % 20;
        bool accepted = sieves_as_the_index_does(&random, variety);
        ck_assert(variety > TIDY_FIELDS || accepted);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    if (hc_csv_can_sieve(hc_best_isa()))
        tcase_add_test(tests, tidy_text_is_accepted_and_other_text_is_not_misread);
}
