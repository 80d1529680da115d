/* Random conditions on whole files, against a plain model of SQL's three-valued logic. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "helpers/check_main.h"
#include "helpers/indexed_file.h"

/* In this order, AND is the least of two and OR the greatest. */
enum {
    NO,
    UNKNOWN,
    YES
};

enum {
    VALUES = 100,
    ID_COLUMN = COLUMNS - 1
};

static table rows;

/* Sorted, in clusters with a stretch of nulls, at random, and an ID for each row. */
static void make_rows(uint64_t *random)
{
    for (int64_t row = 0; row < ROWS; row++) {
        rows.cells[0][row] = row * VALUES / ROWS;
        rows.cells[1][row] = row > 900 && row < 2200 ? NULL_CELL : row / 200 * 37 % VALUES + row % 2;
        for (size_t column = 2; column < COLUMNS; column++)
            rows.cells[column][row] = next_random(random) % 10 == 0 ? NULL_CELL
                                      : column == ID_COLUMN         ? row
                                                                    : (int64_t)(next_random(random) % VALUES);
    }
}

static hc_buffer write_text(void)
{
    hc_error error;
    hc_buffer text = {0};
    hc_status status = hc_buffer_print(&text, &error, "a,b,c,d");
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS && status == HC_OK; i++) {
        int64_t cell = rows.cells[i % COLUMNS][i / COLUMNS];
        status = hc_buffer_print(&text, &error, "%c%.*" PRId64, i % COLUMNS ? ',' : '\n', cell != NULL_CELL,
                                 cell == NULL_CELL ? 0 : cell);
    }
    ASSERT_OK(status);
    return text;
}

static void make_test(uint64_t *random, hc_buffer *text, uint8_t *truth)
{
    hc_error error;
    size_t column = next_random(random) % COLUMNS;
    int64_t low = (int64_t)(next_random(random) % VALUES);
    int64_t high = low + (int64_t)(next_random(random) % 20);
    uint64_t shape = next_random(random) % 5;
    static const char *const operators[] = {"IS NULL", "<", "!=", "IN (", "BETWEEN"};
    ASSERT_OK(hc_buffer_print(text, &error, "%c %s", "abcd"[column], operators[shape]));
    if (shape)
        ASSERT_OK(hc_buffer_print(text, &error, " %" PRId64, low));
    if (shape >= 3)
        ASSERT_OK(
            hc_buffer_print(text, &error, "%s %" PRId64 "%s", shape == 3 ? "," : " AND", high, shape == 3 ? ")" : ""));
    for (size_t row = 0; row < ROWS; row++) {
        int64_t cell = rows.cells[column][row];
        bool holds[] = {cell == NULL_CELL, cell < low, cell != low, cell == low || cell == high,
                        cell >= low && cell <= high};
        truth[row] = cell == NULL_CELL && shape ? UNKNOWN : holds[shape] ? YES : NO;
    }
}

static void make_condition(uint64_t *random, unsigned depth, hc_buffer *text, uint8_t *truth)
{
    hc_error error;
    if (!depth || next_random(random) % 4 == 0) {
        make_test(random, text, truth);
        return;
    }
    bool negated = next_random(random) % 3 == 0;
    bool both = next_random(random) % 2;
    uint8_t second[ROWS];
    ASSERT_OK(hc_buffer_print(text, &error, "%s(", negated ? "NOT " : ""));
    make_condition(random, depth - 1, text, truth);
    ASSERT_OK(hc_buffer_print(text, &error, " %s ", both ? "AND" : "OR"));
    make_condition(random, depth - 1, text, second);
    ASSERT_OK(hc_buffer_print(text, &error, ")"));
    for (size_t row = 0; row < ROWS; row++) {
        uint8_t joined = both ? HC_MIN(truth[row], second[row]) : HC_MAX(truth[row], second[row]);
        truth[row] = negated ? YES - joined : joined;
    }
}

typedef struct {
    uint64_t estimate;
    uint64_t nulls;
    uint64_t bytes;
} totals;

static uint64_t sum_of(const hc_table *from, const char *field)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < hc_table_rows(from); row++)
        sum += hc_table_count(from, row, hc_table_find(from, field));
    return sum;
}

static hc_status count_ids(hc_view content, const char *where, size_t trial, totals *found, hc_error *error)
{
    static const char *const threads[] = {"1", "2", "5", "64", "3", "1", "2"};
    const char *const settings[][2] = {{"column", "d"},
                                       {"sketch", "exact"},
                                       {"where", where},
                                       {"threads", threads[trial % HC_LENGTH(threads)]},
                                       {"chunk-size", trial % 3 ? "1M" : "2000"},
                                       {"by", "b"}};
    hc_options *options;
    HC_TRY(hc_options_create(&options, error));
    for (size_t i = 0; i < HC_LENGTH(settings) - trial % 2; i++)
        ck_assert_int_eq(hc_options_set(options, settings[i][0], settings[i][1], error), HC_OK);
    int file = memfd_create("rows", 0);
    ck_assert_int_eq(write(file, content.data, content.size), content.size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    hc_sketches *sketches;
    hc_table *stats = NULL;
    hc_table *report = NULL;
    hc_status status = hc_count(&(const char *){path}, 1, options, &sketches, &stats, error);
    if (status == HC_OK)
        status = hc_report(sketches, NULL, &report, error);
    if (status == HC_OK)
        *found = (totals){sum_of(report, "estimate"), sum_of(report, "nulls"), sum_of(stats, "bytes")};
    hc_table_destroy(report);
    hc_table_destroy(stats);
    hc_sketches_destroy(sketches);
    hc_options_destroy(options);
    close(file);
    return status;
}

START_TEST(the_rows_that_count_are_those_for_which_the_condition_is_true)
{
    hc_error error;
    uint64_t random = 3;
    size_t index_start;
    make_rows(&random);
    hc_buffer files[] = {write_indexed_file(&rows, &index_start), write_text()};
    hc_buffer text = {0};
    for (size_t trial = 0; trial < 60; trial++) {
        uint8_t truth[ROWS];
        text.size = 0;
        make_condition(&random, 3, &text, truth);
        totals wanted = {0};
        for (size_t row = 0; row < ROWS; row++)
            *(rows.cells[ID_COLUMN][row] == NULL_CELL ? &wanted.nulls : &wanted.estimate) += truth[row] == YES;
        for (size_t i = 0; i < HC_LENGTH(files); i++) {
            totals found = {0};
            ASSERT_OK(count_ids(hc_buffer_view(&files[i]), (const char *)text.data, trial, &found, &error));
            ck_assert_msg(found.estimate == wanted.estimate && found.nulls == wanted.nulls, "file %zu: %s", i,
                          text.data);
        }
    }
    hc_buffer_free(&text);
    hc_buffer_free(&files[0]);
    hc_buffer_free(&files[1]);
}
END_TEST

START_TEST(the_page_index_saves_reading_and_its_damage_does_no_harm_to_memory)
{
    hc_error error;
    uint64_t random = 4;
    size_t index_start;
    make_rows(&random);
    hc_buffer file = write_indexed_file(&rows, &index_start);
    const char *where = "a = 10 OR a = 90 AND b > 0";
    totals found = {0};
    ASSERT_OK(count_ids(hc_buffer_view(&file), where, 5, &found, &error));
    ck_assert_uint_lt(found.bytes, file.size / 15);
    size_t refused = 0;
    for (size_t trial = 0; trial < 400; trial++) {
        uint8_t *byte = &file.data[index_start + next_random(&random) % (file.size - index_start)];
        uint8_t bit = (uint8_t)(1U << trial % 8);
        *byte ^= bit;
        hc_status status = count_ids(hc_buffer_view(&file), where, 5, &found, &error);
        ck_assert(status == HC_OK || status == HC_BAD_INPUT);
        refused += status != HC_OK;
        *byte ^= bit;
    }
    ck_assert_uint_gt(refused, 0);
    hc_buffer_free(&file);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_rows_that_count_are_those_for_which_the_condition_is_true);
    tcase_add_test(tests, the_page_index_saves_reading_and_its_damage_does_no_harm_to_memory);
}
