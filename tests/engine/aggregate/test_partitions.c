/* Random groupings through the whole engine, on 1 to 64 threads, against a plain count of the same rows. */
#include <stdio.h>
#include <stdlib.h>

#include "helpers/counting.h"

static hc_error error;

enum {
    MOST_KEYS = 5,
    NULL_VALUE = 0
};

typedef struct {
    uint32_t keys[MOST_KEYS];
    uint32_t id;
} row;

typedef struct {
    size_t rows;
    size_t key_count;
    uint32_t key_values;
    uint32_t id_values;
    const char *options;
} grouping;

/* They reach runs that are added at once, partitions that are combined early, wide rows of codes, pieces, and large
 * tables. */
static const grouping groupings[] = {
    {200000, 1, 3, 1500, "sketch=hll by=a"}, {70000, 1, 40000, 9, "sketch=ull memory=24M by=a"},
    {30000, 2, 50, 30, "sketch=kmv by=a,b"}, {9000, MOST_KEYS, 9000, 5, "sketch=hll by=a,b,c,d,e"},
    {60000, 0, 1, 40000, "sketch=exact"},    {60000, 1, 7, 9000, "sketch=exact memory=30M by=a"}};

static int compare_rows(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(row));
}

/* By its remainder, a value is a small number, a negative one, one that no code holds, or a long text. */
static void append_value(hc_buffer *text, uint32_t value, char end)
{
    static const char *const prefixes[] = {"", "-", "90000000000000",
                                           "a text that is longer than a key coder's memos: "};
    char spelled[80] = "";
    if (value != NULL_VALUE)
        snprintf(spelled, sizeof spelled, "%s%u", prefixes[value % HC_LENGTH(prefixes)], 10000 + value);
    if (hc_buffer_print(text, &error, "%s%c", spelled, end) != HC_OK)
        ck_abort_msg("%s", error.message);
}

static uint32_t value_of_label(const char *label, size_t size)
{
    return label ? (uint32_t)strtoul(label + size - 5, NULL, 10) - 10000 : NULL_VALUE;
}

static row *make_rows(const grouping *plan, uint64_t random, hc_buffer *text)
{
    row *rows = calloc(plan->rows, sizeof *rows);
    ASSERT_OK(hc_buffer_print(text, &error, "row,a,b,c,d,e,id\n"));
    for (row *next = rows; next < rows + plan->rows; next++) {
        append_value(text, 4, ','); /* a line of empty fields would be no row */
        for (size_t key = 0; key < MOST_KEYS; key++) {
            if (key < plan->key_count)
                next->keys[key] = (uint32_t)(next_random(&random) % plan->key_values);
            append_value(text, next->keys[key], ',');
        }
        next->id = (uint32_t)(next_random(&random) % plan->id_values);
        append_value(text, next->id, '\n');
    }
    qsort(rows, plan->rows, sizeof *rows, compare_rows);
    return rows;
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(row, id));
}

/* Returns how many rows the group has, or 0 if the report's row is wrong. */
static size_t check_group(const hc_table *report, size_t at, const grouping *plan, const row *rows)
{
    row wanted = {0};
    for (size_t key = 0; key < plan->key_count; key++) {
        size_t size;
        const char *label = hc_table_text(report, at, 1 + key, &size);
        wanted.keys[key] = value_of_label(label, size);
    }
    const row *first = bsearch(&wanted, rows, plan->rows, sizeof *rows, compare_keys);
    if (!first)
        return 0;
    while (first > rows && compare_keys(first - 1, first) == 0)
        first--;
    uint64_t ids = 0;
    uint64_t values = 0;
    const row *next = first;
    for (; next < rows + plan->rows && compare_keys(next, first) == 0; next++) {
        ids += next->id != NULL_VALUE && (next == first || next[-1].id != next->id);
        values += next->id != NULL_VALUE;
    }
    size_t count = (size_t)(next - first);
    bool is_right = hc_table_count(report, at, hc_table_find(report, "estimate")) == ids &&
                    hc_table_count(report, at, hc_table_find(report, "values")) == values &&
                    hc_table_count(report, at, hc_table_find(report, "nulls")) == count - values;
    return is_right ? count : 0;
}

START_TEST(every_group_has_its_own_rows_and_the_same_bytes_on_any_threads)
{
    static const int threads[] = {2, 64, 5, 16, 3, 9};
    const grouping *plan = &groupings[_i];
    hc_buffer text = {0};
    row *rows = make_rows(plan, (uint64_t)_i, &text);
    hc_sketches *sketches = count_text(
        hc_buffer_view(&text), options_of("column=id threads=%d chunk-size=64K %s", threads[_i], plan->options));
    hc_table *report = report_of(sketches, options_of("all-keys"));
    size_t rows_found = 0;
    for (size_t at = 0; at < hc_table_rows(report); at++)
        rows_found += check_group(report, at, plan, rows);
    ck_assert_uint_eq(rows_found, plan->rows);
    hc_table_destroy(report);

    report = report_of(sketches, NULL);
    ck_assert_uint_eq(count_at(report, 0, "values") + count_at(report, 0, "nulls"), plan->rows);
    hc_table_destroy(report);
    assert_same_bytes(copy_of(sketches),
                      count_text(hc_buffer_view(&text), options_of("column=id threads=1 %s", plan->options)));
    hc_sketches_destroy(sketches);
    hc_buffer_free(&text);
    free(rows);
}
END_TEST

START_TEST(halves_of_many_groups_merge_into_the_bytes_of_the_whole)
{
    const grouping *plan = &groupings[_i];
    hc_buffer texts[2] = {{0}};
    hc_sketches *halves[2];
    for (size_t i = 0; i < 2; i++) {
        grouping half = *plan;
        half.rows /= 3;
        free(make_rows(&half, i, &texts[i]));
        halves[i] = count_text(hc_buffer_view(&texts[i]), options_of("column=id threads=4 %s", plan->options));
    }
    ASSERT_OK(hc_merge(halves[0], halves[1], NULL, &error));
    hc_view body = hc_view_from(hc_buffer_view(&texts[1]), strlen("row,a,b,c,d,e,id\n"));
    ASSERT_OK(hc_buffer_append(&texts[0], body.data, body.size, &error));
    hc_sketches_destroy(halves[1]);
    assert_same_bytes(halves[0], count_text(hc_buffer_view(&texts[0]), options_of("column=id %s", plan->options)));
    hc_buffer_free(&texts[0]);
    hc_buffer_free(&texts[1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_group_has_its_own_rows_and_the_same_bytes_on_any_threads, 0, HC_LENGTH(groupings));
    tcase_add_loop_test(tests, halves_of_many_groups_merge_into_the_bytes_of_the_whole, 0, HC_LENGTH(groupings));
}
