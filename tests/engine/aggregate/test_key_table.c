/* Threads number the same forms at once, while the table grows under them. */
#include <stdlib.h>

#include "base/parallel.h"
#include "engine/aggregate/codes/key_table.h"
#include "helpers/check_main.h"

static hc_error error;

enum {
    THREADS = 3,
    STEP = 1000,
    FORMS = 420 * STEP /* enough that several tasks move the slots */
};

typedef struct {
    hc_key_table table;
    uint64_t numbers[THREADS][FORMS];
} numbering;

static hc_status number_all(void *context, size_t task, size_t thread, hc_error *failure)
{
    (void)thread;
    numbering *run = context;
    for (size_t first = 0; first < FORMS; first += STEP) {
        uint64_t ids[STEP];
        hc_view forms[STEP];
        for (size_t i = 0; i < STEP; i++) {
            ids[i] = first + i;
            forms[i] = (hc_view){(const uint8_t *)&ids[i], 4 + ids[i] % 5};
        }
        HC_TRY(hc_key_table_number(&run->table, forms, STEP, run->numbers[task] + first, failure));
    }
    return HC_OK;
}

START_TEST(each_form_gets_one_number_on_every_thread)
{
    numbering *run = calloc(1, sizeof *run);
    hc_budget budget = {.limit = UINT64_MAX};
    ASSERT_OK(hc_key_table_init(&run->table, THREADS, &budget, &error));
    ASSERT_OK(hc_parallel_for(THREADS, THREADS, number_all, run, &error));
    hc_key_table_freeze(&run->table);
    ck_assert_uint_eq(run->table.count, FORMS);
    for (size_t task = 1; task < THREADS; task++)
        ck_assert(memcmp(run->numbers[0], run->numbers[task], sizeof run->numbers[0]) == 0);
    bool *is_given = calloc(run->table.numbers_end, sizeof *is_given);
    size_t right = 0;
    for (size_t chunk = 0; chunk < run->table.chunk_count; chunk++) {
        size_t position = 0;
        for (const uint8_t *entry; (entry = hc_next_key_entry(&run->table.chunks[chunk], &position));) {
            uint32_t number = hc_number_of_entry(entry);
            right += !is_given[number] && number == run->numbers[0][hc_load_le32(hc_form_of_entry(entry).data)];
            is_given[number] = true;
        }
    }
    ck_assert_uint_eq(right, FORMS);
    hc_key_table_free(&run->table);
    ck_assert_uint_eq(budget.used, 0);
    free(is_given);
    free(run);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_form_gets_one_number_on_every_thread);
}
