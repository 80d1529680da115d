/* Ranges, lists, patterns, bounds and the selection's vector routines, against their definitions. */
#include "engine/query/parser/parser.h"
#include "engine/scan/filter/selection.h"
#include "helpers/agreement.h"
#include "helpers/check_main.h"

static const char *const constants[] = {"0",
                                        "1",
                                        "-1.5",
                                        "1.50",
                                        "'1.5'",
                                        "01",
                                        "1e3",
                                        "1000",
                                        "'1'",
                                        "0.1",
                                        "9007199254740993",
                                        "9223372036854775808",
                                        "1e400",
                                        "true",
                                        "yes",
                                        "'false'",
                                        "2026-01-31",
                                        "20260131",
                                        "1769846400",
                                        "31 Jan 2026",
                                        "2026-01-31T08:00Z",
                                        "08:00",
                                        "2026-01",
                                        "DE",
                                        "DEUTSCHLAND",
                                        "''",
                                        "de",
                                        "f",
                                        "0a000000-0000-0000-0000-00000000000B"};

#define PICK(random, array) (array)[next_random(random) % HC_LENGTH(array)]

/* Constants that stand close in the list are of one kind, so that many conditions suit some type. */
static void print_test(uint64_t *random, size_t kind, hc_buffer *text)
{
    static const char *const symbols[] = {"=", "!=", "<", "<=", ">", ">="};
    static const char *const others[] = {"x IS NULL",          "x LIKE 'DE%'",
                                         "x LIKE '_t_'",       "x LIKE '1.%0'",
                                         "x:day = 2026-01-31", "x:hour >= 2026-01-31T08",
                                         "x:month < 2026-02",  "x LIKE '%UTS%'",
                                         "x LIKE '%0'",        "x:day IN (2026-01-30, 2026-02-01)"};
    hc_error error;
    const char *first = constants[(kind + next_random(random) % 2) % HC_LENGTH(constants)];
    const char *second = constants[(kind + next_random(random) % 3) % HC_LENGTH(constants)];
    uint64_t shape = next_random(random) % 9;
    ASSERT_OK(hc_buffer_print(text, &error, "%s", next_random(random) % 4 ? "" : "NOT "));
    if (shape == 0)
        ASSERT_OK(hc_buffer_print(text, &error, "%s", PICK(random, others)));
    else if (shape == 1)
        ASSERT_OK(hc_buffer_print(text, &error, "x IN (%s, %s)", first, second));
    else if (shape == 8)
        ASSERT_OK(hc_buffer_print(text, &error, "x IN (%s, %s, %s, %s, %s)", first, second, first, second, first));
    else if (shape == 2)
        ASSERT_OK(hc_buffer_print(text, &error, "x BETWEEN %s AND %s", first, second));
    else
        ASSERT_OK(hc_buffer_print(text, &error, "x %s %s", PICK(random, symbols), first));
}

static void check_condition(char *text, const hc_options *settings, hc_isa isa, size_t *decided)
{
    hc_error error;
    hc_expressions expressions = {0};
    hc_condition condition;
    ASSERT_OK(hc_condition_parse(&(hc_names){&text, 1}, HC_ID_AUTO, &expressions, &condition, &error));
    ASSERT_OK(hc_condition_prepare(&condition, settings, NULL, &error));
    size_t type = find_disagreement(&condition, isa, decided);
    ck_assert_msg(type == SIZE_MAX, "%s: type %zu, instruction set %d", text, type, isa);
    hc_condition_free(&condition);
    hc_expressions_free(&expressions);
}

START_TEST(the_quick_ways_give_the_verdicts_of_the_definition)
{
    hc_error error;
    uint64_t random = 1;
    const hc_options settings[] = {{.threads = 1},
                                   {.time_zone = {&(char *){"Pacific/Kiritimati"}, 1}},
                                   {.time_zone = {&(char *){"-11:30"}, 1}, .time_formats = {&(char *){"ms"}, 1}},
                                   {.data_zone = {&(char *){"Europe/Oslo"}, 1}, .decimal_mark = ','},
                                   {.time_formats = {&(char *){"x=%Y%m%d"}, 1}}};
    hc_buffer text = {0};
    size_t decided = 0;
    for (size_t trial = 0; trial < 1000; trial++) {
        text.size = 0;
        for (size_t test = 0; test <= trial % 3; test++) {
            ASSERT_OK(hc_buffer_print(&text, &error, "%s", !test ? "" : next_random(&random) % 2 ? " AND " : " OR "));
            print_test(&random, trial, &text);
        }
        check_condition((char *)text.data, &settings[trial / 3 % HC_LENGTH(settings)],
                        (hc_isa)(next_random(&random) % (hc_best_isa() + 1)), &decided);
    }
    ck_assert_uint_gt(decided, 50000);
    hc_buffer_free(&text);
}
END_TEST

static hc_condition prepare_list(const char *const *listed, size_t count, hc_buffer *text, hc_expressions *expressions)
{
    static const hc_options settings = {.threads = 1};
    hc_error error;
    hc_condition condition;
    text->size = 0;
    for (size_t i = 0; i < count; i++)
        ASSERT_OK(hc_buffer_print(text, &error, "%s%s%s", i ? ", " : "x IN (", listed[i], i + 1 < count ? "" : ")"));
    ASSERT_OK(hc_condition_parse(&(hc_names){(char **)&text->data, 1}, HC_ID_AUTO, expressions, &condition, &error));
    ASSERT_OK(hc_condition_prepare(&condition, &settings, NULL, &error));
    return condition;
}

/* A list of three is walked, and a longer one is looked up by the value's readings. */
START_TEST(a_long_list_gives_the_verdicts_of_a_short_one)
{
    hc_buffer texts[2] = {0};
    for (size_t trial = 0; trial < HC_LENGTH(constants) * HC_LENGTH(sample_types); trial++) {
        const char *listed[6];
        for (size_t i = 0; i < HC_LENGTH(listed); i++)
            listed[i] = constants[(trial + i / 3) % HC_LENGTH(constants)];
        uint8_t verdicts[2][MOST_SAMPLES] = {{0}};
        for (size_t is_long = 0; is_long < 2; is_long++) {
            hc_expressions expressions = {0};
            hc_condition condition =
                prepare_list(is_long ? listed : listed + 2, is_long ? 6 : 2, &texts[is_long], &expressions);
            sample_memory memory = {0};
            hc_values values = samples_of(sample_types[trial / HC_LENGTH(constants)], &memory);
            define_verdicts(&condition, &values, (uint8_t *)memory.values, verdicts[is_long]);
            hc_condition_free(&condition);
            hc_expressions_free(&expressions);
        }
        ck_assert_msg(memcmp(verdicts[0], verdicts[1], MOST_SAMPLES) == 0, "%s: type %zu", texts[0].data,
                      trial / HC_LENGTH(constants));
    }
    hc_buffer_free(&texts[0]);
    hc_buffer_free(&texts[1]);
}
END_TEST

START_TEST(every_instruction_set_keeps_spreads_and_looks_up_alike)
{
    enum {
        ROWS = 300,
        WIDEST = 16
    };
    static const size_t widths[] = {1, 4, 8, 12, WIDEST};
    uint64_t random = 2;
    for (size_t trial = 0; trial < 600; trial++) {
        size_t rows = next_random(&random) % ROWS;
        size_t width = PICK(&random, widths);
        size_t table_size = trial % 2 ? 16 : ROWS;
        uint8_t items[ROWS * WIDEST + HC_PADDING];
        uint8_t selected[ROWS];
        uint32_t indices[ROWS];
        for (size_t i = 0; i < sizeof items; i++)
            items[i] = (uint8_t)next_random(&random);
        for (size_t i = 0; i < ROWS; i++) {
            selected[i] = next_random(&random) % 64 < trial % 65;
            indices[i] = (uint32_t)(next_random(&random) % table_size);
        }
        hc_isa isa = (hc_isa)(next_random(&random) % (hc_best_isa() + 1));
        uint8_t kept[sizeof items];
        uint8_t spread[ROWS + HC_PADDING];
        uint8_t found[ROWS + HC_PADDING];
        size_t count = hc_keep_selected(isa, items, width, selected, rows, kept);
        hc_spread_bytes(isa, items, selected, rows, 7, spread);
        hc_look_up_bytes(isa, items, table_size, indices, rows, found);
        size_t taken = 0;
        bool right = true;
        for (size_t row = 0; row < rows; taken += selected[row++])
            right &= found[row] == items[indices[row]] && spread[row] == (selected[row] ? items[taken] : 7) &&
                     (!selected[row] || memcmp(kept + taken * width, items + row * width, width) == 0);
        ck_assert_msg(right && taken == count, "trial %zu", trial);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_quick_ways_give_the_verdicts_of_the_definition);
    tcase_add_test(tests, a_long_list_gives_the_verdicts_of_a_short_one);
    tcase_add_test(tests, every_instruction_set_keeps_spreads_and_looks_up_alike);
}
