/* The search for a pattern's literals never changes which texts match. */
#include "engine/scan/filter/vector_test.h"
#include "helpers/check_main.h"

#define PICK(random, array) (array)[next_random(random) % HC_LENGTH(array)]

enum {
    TEXTS = 300
};

/* They lie side by side, a few bytes apart, or far apart, with letters in the gaps. */
static hc_values make_texts(uint64_t *random, hc_buffer *bytes, hc_view *texts)
{
    static const char *const pieces[] = {"a", "a", "b", "b",      "k",      "A",
                                         "B", ".", "?", "\u00e9", "\u212a", "abababababababababab"};
    static const size_t gaps[] = {0, 4, 4, 4, 40};
    hc_error error;
    size_t starts[TEXTS];
    bytes->size = 0;
    ASSERT_OK(hc_buffer_reserve(bytes, 1, &error));
    for (size_t i = 0; i < TEXTS; i++) {
        starts[i] = bytes->size;
        for (size_t left = next_random(random) % 12; left; left--)
            ASSERT_OK(hc_buffer_print(bytes, &error, "%s", PICK(random, pieces)));
        texts[i].size = bytes->size - starts[i];
        for (size_t gap = PICK(random, gaps); gap; gap--)
            ASSERT_OK(hc_buffer_append(bytes, gap % 2 ? "b" : "a", 1, &error));
    }
    for (size_t i = 0; i < TEXTS; i++)
        texts[i].data = bytes->data + starts[i];
    return (hc_values){HC_TYPE_TEXT, (const uint8_t *)texts, TEXTS};
}

static bool make_predicate(uint64_t *random, hc_predicate_kind kind, hc_buffer *text, hc_predicate *predicate)
{
    static const char *const of_like[] = {
        "%", "%", "%", "_", "a", "b", "A", "k", "ab", "\u00e9", "abababababababababab"};
    static const char *const of_regex[] = {"a",
                                           "b",
                                           "ab",
                                           "k",
                                           "\u00e9",
                                           "?",
                                           "*",
                                           "+",
                                           "{0,2}",
                                           "{2}",
                                           ".",
                                           "\\.",
                                           "[?]",
                                           "[ab]",
                                           "[^]a]",
                                           "(a|b)",
                                           "(?:ab)",
                                           "(?!a)",
                                           "|",
                                           "|",
                                           "|",
                                           "^",
                                           "$",
                                           "\\w",
                                           "\\x61",
                                           "(?i)",
                                           "[[:upper:]]",
                                           "\\Qa.\\E",
                                           "abababababababababab"};
    hc_error error;
    text->size = 0;
    for (size_t left = 1 + next_random(random) % 5; left; left--)
        ASSERT_OK(
            hc_buffer_print(text, &error, "%s", kind == HC_REGEX ? PICK(random, of_regex) : PICK(random, of_like)));
    *predicate = (hc_predicate){.kind = kind, .outcomes = HC_EQUAL};
    hc_view view = hc_buffer_view(text);
    return (kind == HC_REGEX ? hc_pattern_of_regex(view, &predicate->pattern, &error)
                             : hc_pattern_of_like(view, kind == HC_ILIKE, &predicate->pattern, &error)) == HC_OK;
}

START_TEST(many_texts_match_as_each_does_alone)
{
    static const hc_predicate_kind kinds[] = {HC_LIKE, HC_ILIKE, HC_REGEX, HC_REGEX};
    hc_error error;
    uint64_t random = 1;
    hc_buffer bytes = {0};
    hc_buffer pattern = {0};
    hc_pattern_memory memory = {0};
    hc_view views[TEXTS];
    hc_values texts = make_texts(&random, &bytes, views);
    size_t matched = 0;
    for (size_t trial = 0; trial < 4000; trial++) {
        hc_predicate predicate;
        if (!make_predicate(&random, PICK(&random, kinds), &pattern, &predicate))
            continue;
        uint8_t verdicts[TEXTS];
        hc_match_texts(&predicate, (hc_isa)(trial % (hc_best_isa() + 1)), &texts, &memory, verdicts);
        for (size_t i = 0; i < TEXTS; i++) {
            bool matches;
            if (hc_pattern_match(&predicate.pattern, views[i], &memory, &matches, &error) != HC_OK ||
                matches != (verdicts[i] == HC_PASSES))
                ck_abort_msg("kind %d: %s on %s", predicate.kind, pattern.data, hc_show(views[i]).text);
            matched += matches;
        }
        hc_pattern_free(&predicate.pattern);
    }
    ck_assert_uint_gt(matched, 100000);
    hc_pattern_memory_free(&memory);
    hc_buffer_free(&bytes);
    hc_buffer_free(&pattern);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, many_texts_match_as_each_does_alone);
}
