/* Reports as tables: their labels, their way to Arrow, and running out of memory on the way to them. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "base/table.h"
#include "engine/output/printer.h"
#include "helpers/counting.h"
#include "input/arrow/abi.h"

enum {
    THREADS = 4,
    DAYS = 28,
    FIRST_DAY = 20454 /* 2026-01-01 */
};

static hc_sketches *count_days(const char *kind)
{
    hc_buffer text = {0};
    hc_error error;
    ck_assert_int_eq(hc_buffer_print(&text, &error, "id,ts,land\n"), HC_OK);
    for (int row = 0; row < 3000; row++)
        ck_assert_int_eq(hc_buffer_print(&text, &error, "%d,2026-01-%02d,L%d\n", row % 700, 1 + row % DAYS, row % 3),
                         HC_OK);
    hc_sketches *sketches = count_text(hc_buffer_view(&text), options_of("column=id by=ts:day,land %s", kind));
    hc_buffer_free(&text);
    return sketches;
}

START_TEST(a_column_is_lent_without_a_copy_and_outlives_all_else)
{
    hc_sketches *sketches = count_days("");
    hc_table *table = report_of(sketches, options_of("window=ts:day:2"));
    hc_sketches_destroy(sketches);
    size_t complete = hc_table_find(table, "complete");
    ck_assert(!hc_table_boolean(table, 0, complete) && hc_table_boolean(table, 1, complete));
    ck_assert_str_eq(hc_table_text(table, 1, 1, NULL), "2026-01-02");

    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    struct ArrowArray end;
    hc_error error;
    ck_assert_int_eq(hc_table_to_arrow(table, &stream, &error), HC_OK);
    const void *cells = table->fields[1].cells.data;
    hc_table_destroy(table);
    ck_assert(!stream.get_schema(&stream, &schema) && !stream.get_next(&stream, &batch));
    ck_assert(!stream.get_next(&stream, &end) && !end.release);
    stream.release(&stream);
    ck_assert_str_eq(schema.children[1]->name, "ts:day");
    ck_assert_str_eq(schema.children[1]->format, "tdD");
    schema.release(&schema);
    ck_assert_uint_eq(*(const uint8_t *)batch.children[complete]->buffers[1], 0xfe);

    struct ArrowArray days = *batch.children[1];
    batch.children[1]->release = NULL;
    batch.release(&batch);
    ck_assert(days.length == DAYS && days.buffers[1] == cells);
    ck_assert_int_eq(((const int32_t *)days.buffers[1])[DAYS - 1], FIRST_DAY + DAYS - 1);
    days.release(&days);
}
END_TEST

static void *read_last_label(void *table)
{
    return (void *)hc_table_text(table, hc_table_rows(table) - 1, 1, NULL);
}

START_TEST(threads_that_share_a_table_get_the_same_labels)
{
    hc_sketches *sketches = count_days("");
    hc_table *table = report_of(sketches, options_of("all-keys"));
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, read_last_label, table), 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *label;
        pthread_join(threads[i], &label);
        ck_assert_ptr_eq(label, read_last_label(table));
        ck_assert_str_eq(label, "2026-01-28");
    }
    hc_table_destroy(table);
    hc_sketches_destroy(sketches);
}
END_TEST

START_TEST(a_report_is_whole_or_refused_under_any_limit)
{
    static const char question[] = "by=land cube window=ts:day:7 window=ts:day:all threads=3";
    hc_sketches *sketches = count_days(small_kinds[_i]);
    hc_table *wanted = report_of(sketches, options_of("%s", question));
    hc_status status = HC_OUT_OF_MEMORY;
    for (size_t limit = 1000; status == HC_OUT_OF_MEMORY; limit += limit / 8) {
        hc_options *options = options_of("%s memory=%zu", question, limit);
        hc_table *found;
        hc_error error;
        status = hc_report(sketches, options, &found, &error);
        ck_assert_msg(status == HC_OK ? limit > 1000 : status == HC_OUT_OF_MEMORY && !found, "%s", error.message);
        for (size_t row = 0; found && row < hc_table_rows(wanted); row++)
            ck_assert_uint_eq(count_at(found, row, "estimate"), count_at(wanted, row, "estimate"));
        hc_table_destroy(found);
        hc_options_destroy(options);
    }
    hc_table_destroy(wanted);
    hc_sketches_destroy(sketches);
}
END_TEST

static bool is_spelled_as_by_printf(double real)
{
    char found[HC_NUMBER_SPACE];
    char wanted[HC_NUMBER_SPACE];
    uint8_t *end = hc_spell_share((uint8_t *)found, real);
    snprintf(wanted, sizeof wanted, "%.9g", real);
    if (end)
        *end = '\0';
    return !end || strcmp(found, wanted) == 0;
}

START_TEST(shares_are_spelled_as_printf_spells_them)
{
    /* Powers of two give exact ties. */
    static const unsigned wholes[] = {1000, 1024, 8192, 16384, 30011};
    size_t wrong = 0;
    for (size_t i = 0; i < HC_LENGTH(wholes); i++)
        for (unsigned part = 0; part <= wholes[i]; part++)
            wrong += !is_spelled_as_by_printf((double)part / wholes[i]);
    for (int exponent = -6; exponent < 2; exponent++)
        for (int step = -20; step <= 20; step++)
            wrong += !is_spelled_as_by_printf(pow(10, exponent) * (1 + step * 1e-10));
    ck_assert_uint_eq(wrong, 0);
    ck_assert(is_spelled_as_by_printf(-0.0));
    ck_assert_ptr_nonnull(hc_spell_share((uint8_t[HC_NUMBER_SPACE]){0}, 0.3));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, shares_are_spelled_as_printf_spells_them);
    tcase_add_test(tests, a_column_is_lent_without_a_copy_and_outlives_all_else);
    tcase_add_test(tests, threads_that_share_a_table_get_the_same_labels);
    tcase_add_loop_test(tests, a_report_is_whole_or_refused_under_any_limit, 0, KINDS);
}
