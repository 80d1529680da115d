#include "engine/scan/filter/vector_test.h"

#include "id/text.h"

static bool may_start_a_number(uint8_t byte)
{
    return hc_is_digit(byte) || byte == '-' || byte == '+';
}

bool hc_orders_by_bytes(const hc_predicate *predicate)
{
    return predicate->kind == HC_COMPARISON && hc_asks_for_order(predicate) && !predicate->readings;
}

/* A number, a date or a UUID with capitals is left to the definition. */
static inline bool is_plain_word(hc_view text)
{
    uint8_t lower[HC_UUID_LENGTH];
    int64_t number;
    hc_instant instant;
    if (hc_fold_uuid(text, lower))
        return memcmp(text.data, lower, sizeof lower) == 0;
    return !text.size || !may_start_a_number(text.data[0]) ||
           (hc_without_zero_fraction(text).size == text.size && !hc_parse_plain_int64(text, &number) &&
            !hc_parse_instant(text, &instant));
}

void hc_order_texts(const hc_predicate *predicate, const hc_values *texts, uint8_t *verdicts)
{
    hc_view word = hc_buffer_view(&predicate->constants->text);
    for (size_t i = 0; i < texts->count; i++) {
        hc_view text = ((const hc_view *)texts->data)[i];
        bool is_word = is_plain_word(text);
        int order = is_word ? hc_view_compare(text, word) : 0;
        verdicts[i] = is_word ? (uint8_t)hc_verdict_of(predicate, HC_OUTCOME(order, 0)) : HC_UNDECIDED;
    }
}

typedef struct {
    hc_view least;
    hc_view greatest;
} span;

/* A UUID's spellings reach from all capitals to none. */
static bool may_hold(const span *texts, hc_view word)
{
    uint8_t lower[HC_UUID_LENGTH];
    uint8_t upper[HC_UUID_LENGTH];
    span spellings = {word, word};
    if (hc_fold_uuid(word, lower)) {
        for (size_t i = 0; i < HC_UUID_LENGTH; i++)
            upper[i] = lower[i] >= 'a' ? lower[i] - 'a' + 'A' : lower[i];
        spellings = (span){{upper, sizeof upper}, {lower, sizeof lower}};
    }
    return hc_view_compare(spellings.least, texts->greatest) <= 0 &&
           hc_view_compare(spellings.greatest, texts->least) >= 0;
}

/* Numbers, dates and UUIDs are not ordered by the bytes that the file has. */
static bool may_hold_folded_ids(const span *texts)
{
    hc_view least = texts->least;
    hc_view greatest = texts->greatest;
    if (least.size && may_start_a_number(least.data[0]))
        return true;
    for (size_t i = 0; i < HC_MIN(least.size, greatest.size) && least.data[i] == greatest.data[i]; i++)
        if (!strchr("0123456789abcdefABCDEF.-", least.data[i]))
            return false;
    return !least.size || !greatest.size || (least.data[0] <= 'f' && (least.data[0] <= 'F' || greatest.data[0] >= 'a'));
}

static unsigned outcomes_of_order(const span *texts, hc_view word)
{
    int of_least = hc_view_compare(texts->least, word);
    int of_greatest = hc_view_compare(texts->greatest, word);
    return (of_least < 0 ? HC_LESS : 0) | (of_least <= 0 && of_greatest >= 0 ? HC_EQUAL : 0) |
           (of_greatest > 0 ? HC_GREATER : 0);
}

static unsigned outcomes_of_pattern(const span *texts, hc_view pattern)
{
    hc_view prefix = {pattern.data, 0};
    while (prefix.size < pattern.size && pattern.data[prefix.size] != '%' && pattern.data[prefix.size] != '_')
        prefix.size++;
    if (!hc_view_starts_with(texts->least, prefix))
        return outcomes_of_order(texts, prefix) & HC_EQUAL ? HC_EQUAL | HC_UNORDERED : HC_UNORDERED;
    bool takes_any_end = prefix.size + 1 == pattern.size && pattern.data[prefix.size] == '%';
    return takes_any_end && hc_view_starts_with(texts->greatest, prefix) ? HC_EQUAL : HC_EQUAL | HC_UNORDERED;
}

static unsigned possible_outcomes(const hc_predicate *predicate, const span *texts)
{
    hc_view first = hc_buffer_view(&predicate->constants->text);
    if (predicate->kind == HC_LIKE)
        return outcomes_of_pattern(texts, first);
    if (hc_orders_by_bytes(predicate) && !may_hold_folded_ids(texts))
        return outcomes_of_order(texts, first);
    if (predicate->kind != HC_COMPARISON || hc_asks_for_order(predicate) || predicate->readings ||
        predicate->has_integer_ids)
        return HC_EQUAL | HC_DIFFERENT;
    for (size_t i = 0; i < predicate->count; i++)
        if (may_hold(texts, hc_buffer_view(&predicate->constants[i].text)))
            return HC_EQUAL | HC_UNORDERED;
    return HC_UNORDERED;
}

hc_verdict hc_judge_texts(const hc_predicate *predicate, hc_view least, hc_view greatest)
{
    if (hc_view_compare(least, greatest) > 0)
        return HC_UNDECIDED;
    unsigned possible = possible_outcomes(predicate, &(span){least, greatest});
    return !(possible & predicate->outcomes) ? HC_FAILS : possible & ~predicate->outcomes ? HC_UNDECIDED : HC_PASSES;
}
